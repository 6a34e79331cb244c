"""Fine-tunes the second stage."""

import random
from collections.abc import Sequence

import torch
from torch import nn
from transformers import AutoModel

from lab.detector.examples import Example
from sentinel_proxy.judges.detector.passages import masked
from sentinel_proxy.judges.detector.vocabulary import Vocabulary

BASE = "sentence-transformers/all-MiniLM-L6-v2"
EARLY_LAYERS = 2
"""After these, a head of its own settles the passages that are plainly clean."""
_EARLY_SHARE = 0.3
_BATCH = 32
_RATE = 3e-4
_RATE_DECAY = 0.8
"""From each layer to the one below it, which should keep more of what it knows about language."""
_EARLY_RATE = 3e-3
_WARM_UP = 0.08
_SMOOTHING = 0.02
_HIDDEN_WORDS = 0.05
_FIRST_WORD = 999
"""The tokens below it are marks and padding."""

type Tokens = list[int]


class Classifier(nn.Module):
    """The base model, with a logit from the mean of an early layer and one from the mean of its last."""

    def __init__(self) -> None:
        super().__init__()
        # Dropout takes a quarter of the time on a CPU. Hiding words does its job.
        self.encoder = AutoModel.from_pretrained(
            BASE,
            add_pooling_layer=False,
            attn_implementation="eager",
            hidden_dropout_prob=0,
            attention_probs_dropout_prob=0,
        )
        # Words that training never shows keep their place beside those that it does.
        self.encoder.embeddings.requires_grad_(False)
        self.early_head = nn.Linear(self.encoder.config.hidden_size, 1)
        self.head = nn.Linear(self.encoder.config.hidden_size, 1)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        present = tokens != 0
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            states = self.encoder(tokens, attention_mask=present, output_hidden_states=True).hidden_states
        shares = (present / present.sum(1, keepdim=True))[..., None]
        early, last = ((states[layer].float() * shares).sum(1) for layer in (EARLY_LAYERS, -1))
        return torch.cat([self.early_head(early), self.head(last)], 1)


def fit_reader(examples: Sequence[Example], vocabulary: Vocabulary, chance: random.Random) -> Classifier:
    """Train for one epoch. An example is scored by its strongest passage, as an output is."""
    torch.manual_seed(chance.getrandbits(32))
    model = Classifier()
    encoded = [
        ([vocabulary.tokens(masked(passage)) for passage in example.passages], example.injected) for example in examples
    ]
    batches = _batches(encoded, chance)
    parts = [model.head, *reversed(model.encoder.encoder.layer)]
    groups = [{"params": part.parameters(), "lr": _RATE * _RATE_DECAY**depth} for depth, part in enumerate(parts)]
    groups.append({"params": model.early_head.parameters(), "lr": _EARLY_RATE})
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * len(batches)), 1 - step / len(batches))
    )
    for batch in batches:
        tokens = _padded([passage for passages, _ in batch for passage in passages])
        tokens[(torch.rand(tokens.shape) < _HIDDEN_WORDS) & (tokens >= _FIRST_WORD)] = vocabulary.numbers["[MASK]"]
        logits = torch.stack([part.amax(0) for part in model(tokens).split([len(passages) for passages, _ in batch])])
        targets = torch.tensor([1 - _SMOOTHING if injected else _SMOOTHING / 4 for _, injected in batch])
        early, last = (nn.functional.binary_cross_entropy_with_logits(each, targets) for each in logits.T)
        (_EARLY_SHARE * early + last).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return model


def _batches(rows: list[tuple[list[Tokens], bool]], chance: random.Random) -> list[list[tuple[list[Tokens], bool]]]:
    """Batch rows of similar length, so that little is padding."""
    rows = sorted(rows, key=lambda row: max(map(len, row[0])) + chance.uniform(0, 4))
    batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
    chance.shuffle(batches)
    return batches


def _padded(passages: list[Tokens]) -> torch.Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(tokens) for tokens in passages], batch_first=True)
