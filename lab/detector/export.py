"""Writes a trained reader as an ONNX graph of fused, eight-bit operators for one unpadded passage."""

from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from lab.detector.fit_reader import Classifier
from sentinel_proxy.judges.detector.vocabulary import MOST_TOKENS

_FUSED = "com.microsoft"
_WEIGHT_RANGE = 63
"""Without VNNI, x86 sums pairs of products in sixteen bits, which full eight-bit weights would overflow."""


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | torch.Tensor, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"value{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, value: torch.Tensor) -> str:
        self.constants.append(numpy_helper.from_array(value.detach().numpy(), f"weight{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, value: str, *layers: nn.Linear) -> str:
        weights, scales = _quantised(torch.cat([layer.weight for layer in layers]), _WEIGHT_RANGE)
        bias = torch.cat([layer.bias for layer in layers])
        return self.add("DynamicQuantizeMatMul", value, weights.T.contiguous(), scales, "", bias, domain=_FUSED)

    def normalise(self, value: str, skipped: str, norm: nn.LayerNorm) -> str:
        return self.add(
            "SkipLayerNormalization", value, skipped, norm.weight, norm.bias, epsilon=norm.eps, domain=_FUSED
        )


def _quantised(rows: torch.Tensor, largest: int) -> tuple[torch.Tensor, torch.Tensor]:
    scales = rows.abs().amax(1).clamp(min=1e-8) / largest
    return (rows / scales[:, None]).round().to(torch.int8), scales


def _embed(graph: _Graph, embeddings: nn.Module) -> str:
    table, scales = _quantised(embeddings.word_embeddings.weight, 127)
    words = graph.add("Cast", graph.add("Gather", table, "tokens"), to=TensorProto.FLOAT)
    words = graph.add("Mul", words, graph.add("Gather", scales[:, None], "tokens"))
    places = embeddings.position_embeddings.weight[None, :MOST_TOKENS] + embeddings.token_type_embeddings.weight[0]
    places = graph.add("Slice", places, torch.tensor([0]), graph.add("Shape", "tokens", start=1), torch.tensor([1]))
    return graph.normalise(words, places, embeddings.LayerNorm)


def _encode(graph: _Graph, states: str, layer: nn.Module, heads: int) -> str:
    attention, mixer = layer.attention.self, layer.attention.output
    projected = [graph.linear(states, part) for part in (attention.query, attention.key, attention.value)]
    attended = graph.add("MultiHeadAttention", *projected, num_heads=heads, domain=_FUSED)
    states = graph.normalise(graph.linear(attended, mixer.dense), states, mixer.LayerNorm)
    widened = graph.add("Gelu", graph.linear(states, layer.intermediate.dense), domain=_FUSED)
    return graph.normalise(graph.linear(widened, layer.output.dense), states, layer.output.LayerNorm)


def export_reader(model: Classifier, file: Path) -> None:
    """Write a graph from `tokens`, of shape (1, n), to one logit."""
    graph = _Graph()
    states = _embed(graph, model.encoder.embeddings)
    for layer in model.encoder.encoder.layer:
        states = _encode(graph, states, layer, model.encoder.config.num_attention_heads)
    mean = graph.add("ReduceMean", states, axes=[1], keepdims=0)
    logit = graph.add("Gemm", mean, model.head.weight, model.head.bias, transB=1)
    inputs = [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "length"])]
    outputs = [helper.make_tensor_value_info(logit, TensorProto.FLOAT, [1, 1])]
    body = helper.make_graph(graph.nodes, "reader", inputs, outputs, graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    onnx.save(helper.make_model(body, opset_imports=versions, ir_version=8), file)
