"""Nodes and values, as tracers and guards see them."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from rewire._errors import BY_STATUS
from rewire._native import Failure, decode, library

Guard: TypeAlias = Callable[..., object]

# Of AttributeProto.AttributeType.
_FLOAT, _INT, _STRING, _TENSOR, _FLOATS, _INTS, _STRINGS = 1, 2, 3, 4, 6, 7, 8


@dataclass(frozen=True)
class Node:
    name: str
    operator: str
    domain: str
    inputs: tuple[str, ...]  # the names of values; "" if omitted
    outputs: tuple[str, ...]
    text: str  # one line of .rw notation
    attributes: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    metadata: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def __str__(self) -> str:
        return self.text


def texts(get: Callable[..., bytes | None], *arguments: object) -> Iterator[bytes]:
    """The results of a function that takes an index last, and returns NULL past the last one."""
    for index in itertools.count():
        if (text := get(*arguments, index)) is None:
            return
        yield text


def described(describe: Callable[..., int], *arguments: object) -> str:
    """The text of a function that returns it as snprintf does."""
    text = ctypes.create_string_buffer(describe(*arguments, None, 0) + 1)
    describe(*arguments, text, len(text))
    return decode(text.value)


def _filled(fill: Callable[..., int], item: Any, *arguments: object) -> tuple[Any, ...]:
    array = (item * fill(*arguments, None, 0))()
    fill(*arguments, array, len(array))
    return tuple(array)


def _attribute(node: int, name: bytes) -> Any:
    c = library()
    kind = c.rw_node_attribute_type(node, name)
    if kind in (_STRING, _STRINGS):
        items = tuple(map(decode, texts(c.rw_node_attribute_text, node, name)))
    else:
        items = _filled(c.rw_node_attribute_ints, ctypes.c_int64, node, name)
        items = items or _filled(c.rw_node_attribute_floats, ctypes.c_double, node, name)
    if kind in (_FLOATS, _INTS, _STRINGS):
        return items
    return None if not items else items if kind == _TENSOR else items[0]


def _metadata(key_at: Callable[..., Any], get: Callable[..., Any], owner: int) -> dict[str, str]:
    return {decode(key): decode(get(owner, key)) for key in texts(key_at, owner)}


def _value_names(node: int, get: Callable[[int, int], int | None], count: int) -> tuple[str, ...]:
    values = (get(node, index) for index in range(count))
    return tuple(decode(library().rw_value_name(value)) if value else "" for value in values)


def copy_node(node: int) -> Node:
    c = library()
    names = texts(c.rw_node_attribute_name, node)
    return Node(
        name=decode(c.rw_node_name(node)),
        operator=decode(c.rw_node_operator(node)),
        domain=decode(c.rw_node_domain(node)),
        inputs=_value_names(node, c.rw_node_input, c.rw_node_input_count(node)),
        outputs=_value_names(node, c.rw_node_output, c.rw_node_output_count(node)),
        text=described(c.rw_node_describe, node),
        attributes={decode(name): _attribute(node, name) for name in names},
        metadata=_metadata(c.rw_node_metadata_key, c.rw_node_metadata, node),
    )


class Value:
    """A tensor that a guard is asked about. It can be read only until the guard returns."""

    def __init__(self, handle: int) -> None:
        self._handle: int | None = handle

    @property
    def _value(self) -> int:
        if self._handle is None:
            raise ValueError("a Value can be read only until its guard returns")
        return self._handle

    @property
    def name(self) -> str:
        return decode(library().rw_value_name(self._value))

    @property
    def type(self) -> int:
        """A TensorProto.DataType; 0 if unknown."""
        return int(library().rw_value_type(self._value))

    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """None for a size that is no known number, or in place of all if the rank is unknown."""
        rank = library().rw_value_rank(self._value)
        sizes = (library().rw_value_dim(self._value, axis) for axis in range(rank))
        return None if rank < 0 else tuple(None if size < 0 else size for size in sizes)

    @property
    def producer(self) -> Node | None:
        node = library().rw_value_producer(self._value)
        return copy_node(node) if node else None

    @property
    def users(self) -> tuple[Node, ...]:
        return tuple(
            map(copy_node, _filled(library().rw_value_users, ctypes.c_void_p, self._value))
        )

    @property
    def model_metadata(self) -> dict[str, str]:
        c = library()
        return _metadata(
            c.rw_model_metadata_key, c.rw_model_metadata, c.rw_value_model(self._value)
        )

    @property
    def is_constant(self) -> bool:
        return bool(library().rw_value_is_constant(self._value))

    def data(self) -> bytes | None:
        """A constant's elements, laid out as TensorProto.raw_data. None if it has no numbers."""
        read, failure = library().rw_value_data, Failure()
        if (size := read(self._value, None, 0, None)) < 0:
            return None
        buffer = ctypes.create_string_buffer(size)
        if read(self._value, buffer, size, failure) < 0:
            raise BY_STATUS[failure.status](decode(failure.message))
        return buffer.raw


def ask(guard: Guard | bool, handles: Any, count: int) -> object:
    if not callable(guard):
        return guard
    values = [Value(handle) if handle else None for handle in handles[:count]]
    try:
        return guard(*values)
    finally:
        for value in filter(None, values):
            value._handle = None
