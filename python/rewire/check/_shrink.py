"""Makes the inputs of a counterexample smaller, for as long as it stays one."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from onnx import ModelProto

from rewire.check import _graph
from rewire.check._graph import Dims

_SMALL = 2


def _with_shapes(model: ModelProto, shapes: list[Dims]) -> ModelProto:
    model = _graph.copy(model)
    for value, dims in zip(model.graph.input, shapes, strict=True):
        value.CopyFrom(_graph.declare(value.name, _graph.dtype_of(value), dims))
    return model


def _smaller(model: ModelProto) -> Iterator[ModelProto]:
    shapes = [_graph.dims_of(value) for value in model.graph.input]
    rank = max(map(len, shapes), default=0)
    if rank:
        yield _with_shapes(model, [dims[len(dims) == rank :] for dims in shapes])
    for size in dict.fromkeys(size for dims in shapes for size in dims):
        if isinstance(size, str) or size > _SMALL:
            yield _with_shapes(model, [[_SMALL if n == size else n for n in s] for s in shapes])


def shrunk(model: ModelProto, is_faulty: Callable[[ModelProto], bool]) -> ModelProto:
    while smaller := next(filter(is_faulty, _smaller(model)), None):
        model = smaller
    return model
