"""Feeds that bring out faults: sizes of 0 and 1, and values at many scales."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from onnx import ModelProto

from rewire import _feeds
from rewire._feeds import Array, Arrays, Filler, Shape, Sizes
from rewire.check import _graph

_FLOAT_EDGES = (0.0, 0.0, 1.0, -1.0, 0.5, -2.5, 3.0, -6.0)
_INTEGER_EDGES = (0, 1, -1, 127, -128, 255, 2049, -40001, 70001, 2**24 + 1, 2**33 + 1)
_DISTINCT_SIZES = (2, 3, 5, 4, 7, 6)
_RANDOM_SIZINGS = 2


def _normal(scale: float) -> Filler:
    return lambda rng, shape: rng.normal(0, scale, shape)


def _between(low: int, high: int) -> Filler:
    return lambda rng, shape: rng.integers(low, high, shape, endpoint=True)


def _one_of(*values: float) -> Filler:
    return lambda rng, shape: rng.choice(values, shape)


def _positive(rng: Generator, shape: Shape) -> Array:
    return rng.uniform(0.25, 2, shape)


@dataclass(frozen=True)
class _Style:
    floats: Filler
    integers: Filler
    masked: bool = False


_TAME = (_Style(_positive, _one_of(1)), _Style(_positive, _one_of(0)))
_PLAIN = _Style(_normal(1), _between(0, 1))
_STYLES = (
    _Style(_normal(1), _between(0, 3)),
    _Style(_normal(1), _between(-3, 3)),
    _Style(_normal(1e-3), _between(0, 1)),  # an epsilon counts at these two scales
    _Style(_normal(1e-9), _between(1, 4)),
    _Style(_normal(8), _between(-9, 9)),
    _Style(_normal(300), _between(-300, 300)),
    _Style(_one_of(*_FLOAT_EDGES), _one_of(*_INTEGER_EDGES)),
    _Style(_normal(1), _between(0, 1), masked=True),
)


@dataclass(frozen=True)
class Feed:
    arrays: Arrays
    sizes: Sizes

    def has_empty_input(self) -> bool:
        return any(array.size == 0 for array in self.arrays.values())


class Feeds:
    def __init__(self, model: ModelProto, sizes: Sizes, rng: Generator) -> None:
        """`sizes` are known to suit some of the model's symbols."""
        self.sizes, self.rng = sizes, rng
        self.inputs = [
            _feeds.Input(value.name, _graph.dtype_of(value), _graph.dims_of(value))
            for value in model.graph.input
        ]
        self.symbols = _feeds._symbols(self.inputs)
        self.masks = _masks(model)

    def fill(self, value: _feeds.Input, shape: Shape, style: _Style) -> Array:
        if value.dtype.kind == "b":
            return np.asarray(style.integers(self.rng, shape) % 2, bool)
        if value.dtype.kind in "iu":
            integers = np.asarray(style.integers(self.rng, shape))
            may_be_sizes = all(isinstance(dim, int) for dim in value.dims) and len(shape) < 2
            integers = integers.clip(-9, 9) if may_be_sizes else integers
            return np.asarray(integers).astype(value.dtype)
        if style.masked and value.name in self.masks and value.dtype.kind == "f":
            return np.where(self.rng.random(shape) < 0.6, np.finfo(value.dtype).min, 0).astype(
                value.dtype
            )
        return np.asarray(style.floats(self.rng, shape)).astype(value.dtype)

    def make(self, sizes: Sizes, *styles: _Style) -> Iterator[Feed]:
        shapes = [(value, value.shape(sizes)) for value in self.inputs]
        for style in styles:
            yield Feed({v.name: self.fill(v, shape, style) for v, shape in shapes}, sizes)

    def relations(self) -> Iterator[Callable[[Sizes], Sizes]]:
        """Ways in which sizes may depend on each other, which a graph does not declare."""

        def as_sum(total: str, *terms: str) -> Callable[[Sizes], Sizes]:
            return lambda sizes: sizes | {total: sum(sizes[term] for term in terms)}

        yield lambda sizes: sizes
        for total, *terms in itertools.permutations(self.symbols, 3):
            if terms == sorted(terms):
                yield as_sum(total, *terms)
        yield from (as_sum(*pair) for pair in itertools.combinations(self.symbols, 2))
        yield from (as_sum(a, b, b) for a, b in itertools.permutations(self.symbols, 2))
        for size in (2, 4, 1):
            yield lambda sizes, size=size: dict.fromkeys(sizes, size)  # type: ignore[misc]

    def corners(self, usual: Sizes) -> Iterator[Sizes]:
        yield from (usual | {symbol: size} for size in (1, 0) for symbol in self.symbols)
        yield from (dict.fromkeys(self.symbols, size) for size in (1, 2))
        for _ in range(_RANDOM_SIZINGS):
            yield {symbol: int(self.rng.integers(1, 5)) for symbol in self.symbols}

    def all(self, accepts: Callable[[Arrays], bool]) -> Iterator[Feed]:
        """The first is one that the model accepts. It may reject any of the others."""
        usual = dict(zip(self.symbols, itertools.cycle(_DISTINCT_SIZES), strict=False))
        usual = {symbol: self.sizes.get(symbol, size) for symbol, size in usual.items()}
        for relation, style in itertools.product(self.relations(), (_PLAIN, *_TAME)):
            (first,) = self.make(relation(usual), style)
            if accepts(first.arrays):
                break
        else:
            return
        yield first
        yield from self.make(first.sizes, *_STYLES, *_TAME)
        corners = {
            tuple(sizes.values()): sizes
            for corner in self.corners(usual)
            for sizes in (relation(corner), corner)
        }
        for sizes in corners.values():
            yield from self.make(sizes, style)


def _masks(model: ModelProto) -> set[str]:
    """The values whose one use is to be added to the scores of a Softmax."""
    scores = {node.input[0] for node in model.graph.node if node.op_type == "Softmax"}
    sums = (n for n in model.graph.node if n.op_type == "Add" and n.output[0] in scores)
    return {name for node in sums for name in node.input if len([*_graph.uses(model, name)]) == 1}
