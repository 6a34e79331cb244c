"""BERT's uncased WordPiece tokens. Training uses the same code, so the two cannot drift apart."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

MOST_TOKENS = 128
_IDEOGRAPHS = "\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_IDEOGRAPHS}]++|\S")
_LONGEST_PIECE = 18


class Vocabulary:
    """Turns text into the reader's input."""

    def __init__(self, folder: Path) -> None:
        pieces = (folder / "vocab.txt").read_text(encoding="utf-8").split("\n")
        self.numbers = {piece: number for number, piece in enumerate(pieces)}

    def tokens(self, text: str) -> list[int]:
        """Return at most `MOST_TOKENS` numbers, with the marks for start and end."""
        if not text.isascii():
            text = "".join(sign for sign in unicodedata.normalize("NFD", text) if unicodedata.category(sign) != "Mn")
        pieces = [piece for word in _WORD.findall(text.lower()) for piece in self._pieces(word)]
        return [self.numbers[piece] for piece in ("[CLS]", *pieces[: MOST_TOKENS - 2], "[SEP]")]

    def _pieces(self, word: str) -> Iterator[str]:
        prefix = ""
        while word:
            lengths = range(min(len(word), _LONGEST_PIECE), 0, -1)
            length = next((length for length in lengths if prefix + word[:length] in self.numbers), 0)
            yield prefix + word[:length] if length else "[UNK]"
            word, prefix = word[length or 1 :], "##"
