"""The original as the flags that change an interface describe it, for a result to be held to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np

from rewire import _referee
from rewire._feeds import Array, Arrays
from rewire._referee import CannotVerifyError

if TYPE_CHECKING:
    from rewire._referee import Model

Size = int | str | None
Index = tuple[int | slice | EllipsisType, ...]


class Changes(TypedDict, total=False):
    """The options of `optimize` that bear on what its result is to give."""

    shape: str | Iterable[str] | Mapping[str, Iterable[Size]]
    dim: str | Iterable[str] | Mapping[str, int]
    freeze_defaults: bool
    keep: str | Iterable[str]
    slice: str | Iterable[str]
    assume: str | Iterable[str] | Mapping[str, int]


class Value(NamedTuple):
    """An input or output, as a session describes it."""

    name: str
    type: str
    shape: Sequence[Size]


def each(names: str | Iterable[str]) -> list[str]:
    """The strings of an option, or the names that a mapping does not set to False."""
    if isinstance(names, Mapping):
        return [name for name, value in names.items() if value is not False]
    return [names] if isinstance(names, str) else list(names)


def _item(text: str) -> int | slice | EllipsisType:
    if text.strip() == "...":
        return ...
    bounds = [int(bound) if bound.strip() else None for bound in text.split(":")]
    return slice(*bounds) if len(bounds) > 1 else int(text)


def _parse_slice(text: str) -> tuple[str, Index]:
    name, _, inside = text.strip().removesuffix("]").rpartition("[")
    try:
        return name.strip(), tuple(map(_item, inside.split(",")))
    except (TypeError, ValueError):
        raise CannotVerifyError(f'"{text}" is not like "logits[:, -1:]"') from None


def _narrowed(inputs: Sequence[Value], result: Sequence[Value]) -> list[Value]:
    """The inputs with the result's sizes. A name stands for the same size wherever it is."""
    shapes = {value.name: value.shape for value in result}
    renamed = {
        old: str(new)
        for value in inputs
        for old, new in zip(value.shape, shapes.get(value.name, ()), strict=False)
        if isinstance(old, str) and new not in (old, None)
    }

    def follow(size: Size) -> Size:
        if not isinstance(size, str):
            return size
        return renamed.get(size) or re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), size)

    return [v._replace(shape=[*map(follow, shapes.get(v.name, v.shape))]) for v in inputs]


def _open_exposing(model: Model, names: Sequence[str], **options: Any) -> Any:
    """A session that has these values among its outputs."""
    session = _referee.open_original(model, **options)
    if not (inner := set(names) - {output.name for output in session.get_outputs()}):
        return session
    import onnx

    if isinstance(model, str | os.PathLike):
        options["folder"] = os.path.dirname(os.path.abspath(model))
        exposed = onnx.load(model, load_external_data=False)
    else:
        exposed = onnx.load_from_string(_referee.serialized(model))
    for name in sorted(inner):
        exposed.graph.output.add(name=name)
    return _referee.open_original(exposed, **options)


class Original:
    """Stands in for a session of the original model."""

    def __init__(self, model: Model, changes: Changes, **options: Any) -> None:
        kept = [*dict.fromkeys(each(changes.get("keep", ())))]
        self.session = _open_exposing(model, kept, **options)
        self.inputs = [Value(i.name, i.type, i.shape) for i in self.session.get_inputs()]
        outputs = {output.name: output for output in self.session.get_outputs()}
        self.outputs = [outputs[name] for name in kept or outputs]
        self.slices = [*map(_parse_slice, each(changes.get("slice", ())))]
        for name, _ in self.slices:
            if name not in (kept or outputs):
                raise CannotVerifyError(f"there is no output {name} to slice")

    def narrow(self, result: Any) -> None:
        self.inputs = _narrowed(self.inputs, result.get_inputs())

    def get_inputs(self) -> list[Value]:
        return self.inputs

    def get_outputs(self) -> list[Any]:
        return self.outputs

    def run(self, _: None, feed: Arrays) -> list[Any]:
        names = [output.name for output in self.outputs]
        results: list[Any] = self.session.run(names, feed)
        for name, index in self.slices:
            results[names.index(name)] = results[names.index(name)][index]
        return results


@dataclass
class Padding:
    """The positions of a feed at which outputs are not read."""

    hidden: Array

    def blank(self, outputs: Arrays) -> Arrays:
        """The outputs, with zeros at those positions."""
        blanked = {name: array.copy() for name, array in outputs.items()}
        for array in blanked.values():
            if array.shape[:2] == self.hidden.shape:
                array[self.hidden] = 0
        return blanked


def _guesses(feed: Arrays) -> Iterator[tuple[str, Array]]:
    """Each input that could be a mask, or tokens with a pad of 0 or 1, and what it would hide."""
    for name, array in feed.items():
        for pad in (0, 1) if np.ndim(array) == 2 else ():
            if (array == pad).any() and not (array == pad).all():
                yield name, array == pad


def find_padding(original: Original, feed: Arrays, wanted: Arrays) -> Padding | None:
    """Asks the original: positions are hidden if what they hold has no effect on the others."""
    found = []
    for mask, hidden in _guesses(feed):
        changed = dict(feed)
        for name, array in feed.items():
            if name != mask and np.shape(array)[:2] == hidden.shape:
                changed[name] = array.copy()
                changed[name][hidden] = array[hidden] == 0
        try:
            outputs = _referee.run(original, changed)
        except Exception:  # the guess changed an input in a way that the model rejects
            continue
        guess = Padding(hidden)
        rows = [name for name, array in wanted.items() if array.shape[:2] == hidden.shape]
        before, after = (guess.blank({name: o[name] for name in rows}) for o in (wanted, outputs))
        if not _referee.compare_outputs(feed, before, after, None)[1]:
            found.append(hidden)
    alike = [hidden for hidden in found if hidden.shape == found[0].shape]
    return Padding(np.logical_or.reduce(alike)) if found else None
