"""Only rules make private operators, so a fault counts only on a node that some rule might make."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

import onnx
from onnx import ModelProto, NodeProto

from rewire.check import _graph
from rewire.check._tables import PRIVATE_DOMAIN


def _nodes(model: ModelProto) -> list[NodeProto]:
    return [node for node in model.graph.node if node.domain.startswith(PRIVATE_DOMAIN)]


def is_in(model: ModelProto) -> bool:
    return bool(_nodes(model))


def _forms(model: ModelProto) -> Iterator[Hashable]:
    """Of each private node: the operator, its attributes, and the shapes of its operands."""
    if not (nodes := _nodes(model)):
        return
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    symbols = {dim for value in graph.input for dim in _graph.dims_of(value)}
    shapes: dict[str, Hashable] = {tensor.name: (*tensor.dims,) for tensor in graph.initializer}
    for value in (*graph.input, *graph.value_info, *graph.output):
        dims = _graph.dims_of(value)
        if value.type.tensor_type.HasField("shape"):
            shapes[value.name] = (
                *(d if isinstance(d, int) or d in symbols else None for d in dims),
            )
    # Where ONNX cannot infer a shape, those that it may follow from stand for it.
    sources = frozenset(shapes[value.name] for value in graph.input if value.name in shapes)
    for node in nodes:
        attributes = frozenset(attribute.SerializeToString() for attribute in node.attribute)
        operands = (name and shapes.get(name, sources) for name in node.input)
        yield node.domain, node.op_type, attributes, (*operands,)


class Precedents:
    """The private nodes of a rule's examples, for which its author vouches."""

    def __init__(self, examples: Iterable[ModelProto]) -> None:
        self.forms = {form for model in examples for form in _forms(model)}

    def cover(self, model: ModelProto) -> bool:
        return self.forms.issuperset(_forms(model))
