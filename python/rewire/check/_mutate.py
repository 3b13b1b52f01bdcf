"""Random small changes to an example. Most results are invalid, and the runtime weeds those out."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from random import Random
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import AttributeProto, ModelProto, NodeProto, TensorProto
from onnx.helper import get_attribute_value, make_attribute, tensor_dtype_to_np_dtype
from onnx.numpy_helper import from_array, to_array

from rewire._feeds import Array
from rewire.check import _graph
from rewire.check._graph import Dims
from rewire.check._tables import Operator

T = TypeVar("T")

_TYPE_NAMES = "FLOAT FLOAT16 DOUBLE BFLOAT16 INT8 UINT8 INT16 INT32 UINT32 INT64 BOOL"
_TYPES = [TensorProto.DataType.Value(name) for name in _TYPE_NAMES.split()]
_LIST_TYPES = (onnx.defs.OpSchema.AttrType.FLOATS, onnx.defs.OpSchema.AttrType.INTS)
_LARGEST_CONSTANT = 1 << 16
_OPSETS = range(11, 25)
_INTEGERS = (0, 0, 1, 1, -1, -1, 2, -2, 3, 4, -100, 100)
_FLOATS = (0.0, 1.0, -1.0, 0.5, 2.0, 3.0, -7.0, 20.0, 1e-2, 1e-10)
WORDS = {
    "approximate": ("none", "tanh"),
    "auto_pad": ("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"),
    "coordinate_transformation_mode": (
        *("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"),
        *("tf_crop_and_resize", "tf_half_pixel_for_nn"),
    ),
    "nearest_mode": ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
    "mode": ("constant", "reflect", "edge", "wrap", "nearest", "linear", "DCR", "CRD"),
    "reduction": ("none", "add", "mul", "max", "min"),
}
# Only as their operands are huge numbers usual. Elsewhere they just make activations overflow.
_BOUNDING = {"Clip", "Max", "Min", "Pad", "Slice", "Where"}


class _NothingToChange(Exception):
    pass


def _pick(rng: Random, items: Iterable[T]) -> T:
    if choices := list(items):
        return rng.choice(choices)
    raise _NothingToChange


def _schema(node: NodeProto, opset: int) -> onnx.defs.OpSchema | None:
    known = onnx.defs.has(node.op_type, opset, node.domain)
    return onnx.defs.get_schema(node.op_type, opset, node.domain) if known else None


def _other_integer(rng: Random, number: int) -> int:
    near = (number + 1, number - 1, -number) if abs(number) < 100 else ()
    return rng.choice((*near, *_INTEGERS))


def _other_float(rng: Random, number: float) -> float:
    near = (-number, number * 2, number * 1.01, number + 1e-3) if abs(number) < 1e4 else ()
    return rng.choice((*near, *_FLOATS))


def _other_list(rng: Random, items: list[T], other: Callable[[Random, T], T]) -> list[T]:
    """A list of the same length, with one item changed, or all, or their order.

    The new item is now and then one that the list has already.
    """
    if not items:
        raise _NothingToChange
    index, how = rng.randrange(len(items)), rng.randrange(5)
    if how == 0 and len(items) > 1:
        return rng.sample(items, len(items))
    repeats = len(items) > 1 and rng.random() < 0.2
    item = rng.choice(items) if repeats else other(rng, items[index])
    return [item] * len(items) if how == 1 else [*items[:index], item, *items[index + 1 :]]


def _other_dims(rng: Random, dims: Dims, sizes: Sequence[int | str]) -> Dims:
    """Another rank, or one other size."""
    index, size = rng.randint(0, len(dims)), rng.choice(sizes)
    changed = [*dims[:index], size, *dims[index + 1 :]]
    return rng.choice(
        [
            *(changed, changed, [size, *dims], [1, *dims], [*dims, 1], dims[1:], dims[::-1]),
            [*dims[:index], *dims[index + 1 :]],
            [size, *[1] * rng.randint(0, 4)],
        ]
    )


def _resized(array: Array, dims: Dims) -> Array:
    shape = [int(dim) for dim in dims]
    # With an empty weight, ONNX Runtime's Conv and Gemm are no oracle.
    if math.prod(shape) > max(array.size, _LARGEST_CONSTANT) or (len(shape) > 1 and 0 in shape):
        raise _NothingToChange
    return np.resize(array, shape)


def _attribute(node: NodeProto, name: str) -> Any:
    return next((get_attribute_value(a) for a in node.attribute if a.name == name), None)


def _set_attribute(node: NodeProto, name: str, value: Any) -> None:
    """None removes it."""
    kept = [attribute for attribute in node.attribute if attribute.name != name]
    del node.attribute[:]
    node.attribute.extend(kept)
    if value is not None:
        kind = AttributeProto.INTS if isinstance(value, list) and not value else None
        node.attribute.append(make_attribute(name, value, attr_type=kind))


def change_attribute(model: ModelProto, rng: Random) -> None:
    """It may be absent, and may change in all the nodes that agree on it."""
    slots: list[tuple[NodeProto, str, int]] = []
    for node in model.graph.node:
        schema = _schema(node, _graph.opset(model).version)
        attributes: Iterable[Any] = schema.attributes.values() if schema else node.attribute
        slots += [(node, attribute.name, int(attribute.type)) for attribute in attributes]
    # ONNX Runtime leaves a Cast's result unwritten if `saturate` is set for an ordinary type.
    node, name, kind = _pick(rng, (slot for slot in slots if slot[1] != "saturate"))
    old = _attribute(node, name)
    new: Any
    if old is not None and rng.random() < 0.1:
        new = None
    elif name in ("to", "dtype", "stash_type"):
        new = rng.choice(_TYPES)
    elif kind == AttributeProto.INT:
        new = _other_integer(rng, old or 0)
    elif kind == AttributeProto.FLOAT:
        new = _other_float(rng, old or 0.0)
    elif kind == AttributeProto.INTS:
        new = _other_list(rng, old or [1] * rng.choice((1, 2, 2, 4)), _other_integer)
    elif kind == AttributeProto.TENSOR and old is not None:
        new = from_array(_other_elements(rng, to_array(old), huge=False))
    else:
        new = _pick(rng, WORDS.get(name, ()))
    alike = [n for n in model.graph.node if old is not None and _attribute(n, name) == old]
    for changed in rng.choice([[node], [node], alike or [node]]):
        _set_attribute(changed, name, new)


def _other_elements(rng: Random, array: Array, huge: bool) -> Array:
    items = array.ravel().tolist()
    if array.dtype.kind == "f":
        extremes = [-np.inf, np.inf, float(np.finfo(array.dtype).min)]
        new = _other_list(
            rng, items, lambda r, x: r.choice(extremes) if huge else _other_float(r, x)
        )
    elif array.dtype.kind in "iu":
        most = int(np.iinfo(array.dtype).max)
        ends = [most, -most]
        new = _other_list(rng, items, lambda r, x: r.choice(ends) if huge else _other_integer(r, x))
        new = new if array.dtype.kind == "i" else [abs(item) for item in new]
    elif array.dtype.kind == "b":
        new = _other_list(rng, items, lambda _, truth: not truth)
    else:
        raise _NothingToChange
    return np.array(new, array.dtype).reshape(array.shape)


def _edit_constant(model: ModelProto, rng: Random, edit: Callable[[Array, str], Array]) -> None:
    """Edits one use or all, as equal constants were merged. `edit` is told the user's operator."""
    tensor = _pick(rng, model.graph.initializer)
    uses = list(_graph.uses(model, tensor.name))
    node, index = _pick(rng, uses)
    array = edit(to_array(tensor), node.op_type)
    if len(uses) > 1 and rng.random() < 0.6:
        node.input[index] = _graph.add_initializer(model, array)
    else:
        tensor.CopyFrom(from_array(array, tensor.name))


def change_constant(model: ModelProto, rng: Random) -> None:
    huge = rng.random() < 0.2
    _edit_constant(model, rng, lambda a, op: _other_elements(rng, a, huge and op in _BOUNDING))


def reshape_constant(model: ModelProto, rng: Random) -> None:
    sizes = [0, 1, 1, 2, 3, *(size for size in _sizes(model) if isinstance(size, int))]
    _edit_constant(model, rng, lambda a, _: _resized(a, _other_dims(rng, list(a.shape), sizes)))


def _sizes(model: ModelProto) -> Dims:
    return [dim for value in model.graph.input for dim in _graph.dims_of(value)]


def _redeclare(value: onnx.ValueInfoProto, dims: Dims) -> None:
    value.CopyFrom(_graph.declare(value.name, _graph.dtype_of(value), dims))


def reshape_input(model: ModelProto, rng: Random) -> None:
    value = _pick(rng, model.graph.input)
    sizes = [0, 1, 1, 3, f"{value.name}_size", *_sizes(model)]
    _redeclare(value, _other_dims(rng, _graph.dims_of(value), sizes))


def reshape_inputs_alike(model: ModelProto, rng: Random) -> None:
    dims = _graph.dims_of(_pick(rng, model.graph.input))
    new = _other_dims(rng, dims, [0, 1, 3, "Size"])
    for value in model.graph.input:
        if _graph.dims_of(value) == dims:
            _redeclare(value, new)


def change_size(model: ModelProto, rng: Random) -> None:
    """Wherever it stands, so that the operands still fit each other."""
    old = _pick(rng, _sizes(model))
    new = _pick(rng, [0, 1, 1, 2, 3, 6, f"Size{old}", *_sizes(model)])
    for value in model.graph.input:
        _redeclare(value, [new if dim == old else dim for dim in _graph.dims_of(value)])
    if isinstance(old, str) or isinstance(new, str):
        return
    in_lists = rng.random() < 0.5
    for tensor in model.graph.initializer:
        array = to_array(tensor)
        if array.dtype != np.int64 or array.ndim > 1:
            array = _resized(array, [new if dim == old else dim for dim in array.shape])
        elif in_lists:
            array = np.where(array == old, new, array)
        tensor.CopyFrom(from_array(array, tensor.name))


def change_type(model: ModelProto, rng: Random) -> None:
    """Wherever it stands, so that the operands still fit each other."""
    graph = model.graph
    old, new = _pick(rng, graph.input).type.tensor_type.elem_type, rng.choice(_TYPES)
    for value in graph.input:
        if value.type.tensor_type.elem_type == old:
            value.type.tensor_type.elem_type = new
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in (*graph.initializer, *(a.t for a in attributes)):
        if tensor.data_type == old != TensorProto.STRING:
            with np.errstate(all="ignore"):
                array = to_array(tensor).astype(tensor_dtype_to_np_dtype(new))
            tensor.CopyFrom(from_array(array, tensor.name))
    for attribute in attributes:
        if (attribute.name, attribute.i) == ("to", old) and rng.random() < 0.7:
            attribute.i = new


def _move_parameters(model: ModelProto, node: NodeProto, old: int, new: int) -> None:
    """Turns attributes into operands or back, where the two opsets differ in that."""
    source, target = _schema(node, old), _schema(node, new)
    if not source or not target:
        return
    constants = _graph.initializers(model)
    for index, formal in reversed(list(enumerate(source.inputs[: len(node.input)]))):
        if formal.name in target.attributes and node.input[index] in constants:
            is_list = target.attributes[formal.name].type in _LIST_TYPES
            if constants[node.input[index]].ndim != is_list:
                raise _NothingToChange
            _set_attribute(node, formal.name, constants[node.input.pop(index)].tolist())
    for index, formal in enumerate(target.inputs):
        for attribute in [a for a in node.attribute if a.name == formal.name]:
            array = np.array(attribute.f, "f4") if attribute.f else np.array(attribute.ints, "i8")
            node.input.extend([""] * (index - len(node.input)))
            node.input.insert(index, _graph.add_initializer(model, array))
            _set_attribute(node, formal.name, None)


def change_opset(model: ModelProto, rng: Random) -> None:
    opset, new = _graph.opset(model), rng.choice(_OPSETS)
    for node in model.graph.node:
        _move_parameters(model, node, opset.version, new)
    opset.version = new


def add_user(model: ModelProto, rng: Random) -> None:
    _graph.expose(model, _pick(rng, _graph.computed(model)))


def make_overridable(model: ModelProto, rng: Random) -> None:
    inputs = {value.name for value in model.graph.input}
    name, array = _pick(rng, (c for c in _graph.initializers(model).items() if c[0] not in inputs))
    model.graph.input.append(_graph.declare(name, array.dtype, list(array.shape)))


def change_operands(model: ModelProto, rng: Random) -> None:
    """Swaps two, drops the last, adds one, or reads an earlier value in place of one."""
    position, node = _pick(rng, ((i, n) for i, n in enumerate(model.graph.node) if n.input))
    earlier = [name for other in model.graph.node[: position + 1] for name in other.input]
    first, second = (rng.randrange(len(node.input)) for _ in range(2))
    how = rng.randrange(4)
    if how == 0:
        node.input[first], node.input[second] = node.input[second], node.input[first]
    elif how == 1:
        node.input.pop()
    elif how == 2:
        node.input.append(rng.choice(earlier))
    else:
        node.input[first] = rng.choice(earlier)


_WEIGHTS = {
    change_attribute: 5,
    change_constant: 6,
    reshape_constant: 3,
    reshape_input: 3,
    reshape_inputs_alike: 1,
    change_size: 2,
    change_type: 2,
    change_opset: 1,
    add_user: 1,
    make_overridable: 0.5,
    change_operands: 2,
}


_KEEP_FORM = {change_constant, change_type, change_opset, add_user, make_overridable}


def _change(rng: Random) -> Callable[[ModelProto, Random], None]:
    return rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()))[0]


def keep_form(steps: Iterable[int]) -> bool:
    """Whether every node still has its attributes, and its operands their shapes."""
    return all(_change(Random(step)) in _KEEP_FORM for step in steps)


def with_operator(model: ModelProto, old: Container[str], new: Operator) -> ModelProto:
    """The last node whose operator is one of the `old` gets another, at an opset that has it."""
    model = _graph.copy(model)
    for node in [node for node in model.graph.node if node.op_type in old][-1:]:
        node.op_type, node.domain = new.name, new.domain
    if new.domain and all(opset.domain != new.domain for opset in model.opset_import):
        model.opset_import.add(domain=new.domain, version=new.opset)
    elif not new.domain and not new.exists_at(_graph.opset(model).version):
        _graph.opset(model).version = new.versions[0].opsets[0]
    return model


def mutated(model: ModelProto, steps: Iterable[int]) -> ModelProto:
    """Each step is the seed of one change, so a mutant can be remade with some left out."""
    model = _graph.copy(model)
    for rng in map(Random, steps):
        with suppress(_NothingToChange, OverflowError):
            _change(rng)(model, rng)
    return model
