"""Writes a trained reader as an ONNX graph of eight-bit operators for one unpadded passage."""

from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from lab.detector.fit_reader import EARLY_LAYERS, Classifier
from sentinel_proxy.judges.detector.vocabulary import MOST_TOKENS

_FUSED = "com.microsoft"
_PLAINLY_CLEAN = -0.8
"""The early head's logit below which the remaining layers are skipped."""
_TIMIDITY = 3.0
"""About how much lower the last head puts such passages than the early one does."""
_WEIGHT_RANGE = 63
"""Without VNNI, x86 sums pairs of products in sixteen bits, which full eight-bit weights would overflow."""


class _Graph:
    def __init__(self, name: str, constants: list[TensorProto]) -> None:
        self.name = name
        self.nodes: list[onnx.NodeProto] = []
        self.constants = constants

    def add(self, operator: str, *inputs: str | torch.Tensor, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"{self.name}_value{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, value: torch.Tensor) -> str:
        self.constants.append(numpy_helper.from_array(value.detach().numpy(), f"weight{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, value: str, layer: nn.Linear) -> str:
        weights, scales = _quantised(layer.weight, _WEIGHT_RANGE)
        return self.add("DynamicQuantizeMatMul", value, weights.T.contiguous(), scales, "", layer.bias, domain=_FUSED)

    def normalise(self, value: str, skipped: str, norm: nn.LayerNorm) -> str:
        # The fused SkipLayerNormalization is several times slower.
        return self.add("LayerNormalization", self.add("Add", value, skipped), norm.weight, norm.bias, epsilon=norm.eps)

    def finished(self, *inputs: onnx.ValueInfoProto) -> onnx.GraphProto:
        logit = helper.make_tensor_value_info(self.nodes[-1].output[0], TensorProto.FLOAT, [1, 1])
        return helper.make_graph(self.nodes, self.name, inputs, [logit])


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


def _attend(graph: _Graph, states: str, attention: nn.Module) -> str:
    """Spelled out, since the runtime's fused attention is slower on short passages."""
    heads, size = attention.num_attention_heads, attention.attention_head_size

    def by_head(projection: nn.Linear, order: list[int]) -> str:
        split = graph.add("Reshape", graph.linear(states, projection), torch.tensor([1, -1, heads, size]))
        return graph.add("Transpose", split, perm=order)

    queries, values = (by_head(projection, [0, 2, 1, 3]) for projection in (attention.query, attention.value))
    scores = graph.add("FusedMatMul", queries, by_head(attention.key, [0, 2, 3, 1]), alpha=size**-0.5, domain=_FUSED)
    mixed = graph.add("Transpose", graph.add("MatMul", graph.add("Softmax", scores), values), perm=[0, 2, 1, 3])
    return graph.add("Reshape", mixed, torch.tensor([1, -1, heads * size]))


def _encode(graph: _Graph, states: str, layers: nn.ModuleList) -> str:
    for layer in layers:
        attended, mixer = _attend(graph, states, layer.attention.self), layer.attention.output
        states = graph.normalise(graph.linear(attended, mixer.dense), states, mixer.LayerNorm)
        widened = graph.add("Gelu", graph.linear(states, layer.intermediate.dense), domain=_FUSED)
        states = graph.normalise(graph.linear(widened, layer.output.dense), states, layer.output.LayerNorm)
    return states


def _logit(graph: _Graph, states: str, head: nn.Linear) -> str:
    return graph.add("Gemm", graph.add("ReduceMean", states, axes=[1], keepdims=0), head.weight, head.bias, transB=1)


def export_reader(model: Classifier, file: Path) -> None:
    """Write a graph from `tokens`, of shape (1, n), to one logit. It stops early at a plainly clean passage."""
    # All in the outer graph: the runtime keeps a second copy of a branch's own constants.
    constants: list[TensorProto] = []
    graph, stop, go_on = (_Graph(name, constants) for name in ("reader", "stop", "go_on"))
    layers = model.encoder.encoder.layer
    states = _encode(graph, _embed(graph, model.encoder.embeddings), layers[:EARLY_LAYERS])
    early = _logit(graph, states, model.early_head)
    stop.add("Sub", early, torch.tensor(_TIMIDITY))
    _logit(go_on, _encode(go_on, states, layers[EARLY_LAYERS:]), model.head)
    is_clean = graph.add("Less", early, torch.tensor(_PLAINLY_CLEAN))
    graph.add("If", is_clean, then_branch=stop.finished(), else_branch=go_on.finished())
    body = graph.finished(helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "length"]))
    body.initializer.extend(constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    onnx.save(helper.make_model(body, opset_imports=versions, ir_version=8), file)
