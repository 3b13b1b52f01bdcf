"""Small questions about an example's graph. Examples have no subgraphs."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, ValueInfoProto

from rewire._feeds import Array

Dims = list[int | str]


def dims_of(value: ValueInfoProto) -> Dims:
    """A dimension with no name gets one of its own."""
    return [
        dim.dim_value if dim.HasField("dim_value") else dim.dim_param or f"{value.name}_{axis}"
        for axis, dim in enumerate(value.type.tensor_type.shape.dim)
    ]


def dtype_of(value: ValueInfoProto) -> np.dtype[np.generic]:
    return onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)


def declare(name: str, dtype: np.dtype[np.generic], dims: Dims) -> ValueInfoProto:
    element = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    return onnx.helper.make_tensor_value_info(name, element, dims)


def initializers(model: ModelProto) -> dict[str, Array]:
    return {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}


def add_initializer(model: ModelProto, array: Array) -> str:
    graph = model.graph
    taken = {*computed(model), *(v.name for v in graph.input), *(t.name for t in graph.initializer)}
    name = next(n for i in range(len(taken) + 1) if (n := f"c{i}") not in taken)
    graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return name


def computed(model: ModelProto) -> list[str]:
    return [name for node in model.graph.node for name in node.output if name]


def uses(model: ModelProto, name: str) -> Iterator[tuple[NodeProto, int]]:
    for node in model.graph.node:
        yield from ((node, index) for index, operand in enumerate(node.input) if operand == name)


def opset(model: ModelProto) -> onnx.OperatorSetIdProto:
    standard: onnx.OperatorSetIdProto = next(o for o in model.opset_import if not o.domain)
    return standard


def expose(model: ModelProto, name: str) -> None:
    if all(output.name != name for output in model.graph.output):
        model.graph.output.add(name=name)


def copy(model: ModelProto) -> ModelProto:
    twin = ModelProto()
    twin.CopyFrom(model)
    return twin


def loosened(model: ModelProto) -> ModelProto:
    """Without the declared types of computed values, which a mutation would make untrue."""
    model = copy(model)
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.ClearField("type")
    return model
