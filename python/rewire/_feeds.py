"""Makes up inputs for a model, knowing only their types and shapes.

A model does not declare that one dimension is the sum of two others, or that an input holds only 0
and 1. So candidates are tried on the model, and those that it accepts are kept.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Shape = tuple[int, ...]
Sizes = dict[str, int]
Filler = Callable[[np.random.Generator, Shape], Array]
# Runs the model: the number of its outputs that are not finite, or None if it rejects the inputs.
Probe = Callable[[Arrays], int | None]

# The first size is the batch's, and the other dimensions take the rest in turn.
_PROFILES = ((2, 5, 3, 7, 4, 6), (3, 8, 16, 12, 4), (1, 1), (2, 32, 64))
# Image and speech models often declare open dimensions, yet accept one size.
_LAST_RESORTS = ((1, 3, 224, 224), (1, 224), (1, 80, 3000), (1, 128, 3000))
_MOST_SUMS = 64
_POLYNOMIAL = re.compile(r"\s*\w+(\s*[+*]\s*\w+)*\s*")


@dataclass(frozen=True)
class Input:
    name: str
    dtype: np.dtype[Any]
    dims: Sequence[int | str | None]

    def polynomials(self) -> list[list[list[str]]]:
        """Each dimension as a sum of products: exporters write names like "past + sequence"."""
        texts = [f"axis {axis}" if dim is None else str(dim) for axis, dim in enumerate(self.dims)]
        return [
            [re.findall(r"\w+", term) for term in text.split("+")]
            if _POLYNOMIAL.fullmatch(text)
            else [[text]]
            for text in texts
        ]

    def shape(self, sizes: Sizes) -> Shape:
        return tuple(
            sum(math.prod(int(f) if f.isdecimal() else sizes[f] for f in term) for term in terms)
            for terms in self.polynomials()
        )


def _symbols(inputs: Sequence[Input]) -> list[str]:
    factors = (f for i in inputs for terms in i.polynomials() for term in terms for f in term)
    return [factor for factor in dict.fromkeys(factors) if not factor.isdecimal()]


def _size_families(symbols: list[str], profile: Shape) -> list[Iterable[Sizes]]:
    """Sizes where one is the sum of two others, where all are free, and where they are equal."""
    batch, *others = profile
    free = dict(zip(symbols, itertools.chain([batch], itertools.cycle(others)), strict=False))
    sums = (
        free | {total: free[first] + free[second]}
        for total in symbols[1:]
        for first, second in itertools.combinations(symbols[1:], 2)
        if total not in (first, second)
    )
    equal_but_batch = free | dict.fromkeys(symbols[1:], others[0])
    all_equal = dict.fromkeys(symbols, others[0])
    return [itertools.islice(sums, _MOST_SUMS), [free, equal_but_batch, all_equal]]


def _ones(_: np.random.Generator, shape: Shape) -> Array:
    return np.ones(shape)


def _zeros(_: np.random.Generator, shape: Shape) -> Array:
    return np.zeros(shape)


def _positive(rng: np.random.Generator, shape: Shape) -> Array:
    return rng.uniform(0.25, 1, shape)


def _normal(rng: np.random.Generator, shape: Shape) -> Array:
    return rng.standard_normal(shape)


def _tokens(rng: np.random.Generator, shape: Shape) -> Array:
    return rng.integers(1, 16, shape)


def _padded(rng: np.random.Generator, shape: Shape) -> Array:
    """Rows of at least one 1, then zeros."""
    if not shape or not shape[-1]:
        return np.ones(shape)
    return np.arange(shape[-1]) <= rng.integers(0, shape[-1], (*shape[:-1], 1))


class _Search:
    def __init__(self, inputs: Sequence[Input], probe: Probe) -> None:
        self.inputs = inputs
        self.floats = [i for i in inputs if i.dtype.kind == "f"]
        self.integers = [i for i in inputs if i.dtype.kind != "f"]
        self.probe = probe
        self.rng = np.random.default_rng(0)
        self.seen: set[Shape] = set()

    def fill(self, inputs: Sequence[Input], sizes: Sizes, filler: Filler) -> Arrays:
        return {i.name: np.asarray(filler(self.rng, i.shape(sizes)), i.dtype) for i in inputs}

    def first_accepted(self, family: Iterable[Sizes]) -> tuple[Sizes, Arrays, int] | None:
        """Tries each size with the values that are most likely to be valid."""
        for sizes, filler in itertools.product(family, (_ones, _zeros)):
            feed = self.fill(self.floats, sizes, _positive)
            feed |= self.fill(self.integers, sizes, filler)
            if (not_finite := self.probe(feed)) is not None:
                return sizes, feed, not_finite
        return None

    def enrich(self, sizes: Sizes, feed: Arrays, not_finite: int, fillers: list[Filler]) -> Arrays:
        """Varies the values, an input at a time, as far as the model stays well behaved."""
        steps: list[tuple[list[Input], list[Filler]]] = [(self.floats, [_normal])]
        steps += (([i], fillers) for i in self.integers)
        for inputs, choices in steps:
            for filler in choices:
                richer = feed | self.fill(inputs, sizes, filler)
                if (count := self.probe(richer)) is not None and count <= not_finite:
                    feed = richer
                    break
        return feed

    def feeds(self, profiles: Iterable[Shape]) -> Iterator[Arrays]:
        symbols = _symbols(self.inputs)
        for family in (f for profile in profiles for f in _size_families(symbols, profile)):
            found = self.first_accepted(family)
            if found and (key := tuple(found[0].values())) not in self.seen:
                self.seen.add(key)
                yield self.enrich(*found, [_tokens, _padded])
                if self.integers:
                    yield self.enrich(*found, [_padded])


def generate(inputs: Sequence[Input], probe: Probe) -> list[Arrays]:
    """Returns the same feeds each time, or none if the model rejected every candidate."""
    search = _Search(inputs, probe)
    return list(search.feeds(_PROFILES)) or list(search.feeds(_LAST_RESORTS))
