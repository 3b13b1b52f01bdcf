"""Writes a graph as a .rw example, to be pasted into its rule."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, ModelProto, NodeProto

from rewire._feeds import Array
from rewire.check import _graph
from rewire.check._inputs import Feed

_MOST_ELEMENTS = 64
_SHOWN_ELEMENTS = 6
_TYPE_WORDS = {"FLOAT": "f32", "DOUBLE": "f64", "STRING": "str"}
_TYPE_STEMS = (("float", "f"), ("uint", "u"), ("int", "i"), ("complex", "c"))


def _type(element: int) -> str:
    name = onnx.TensorProto.DataType.Name(element)
    word = _TYPE_WORDS.get(name, name.lower())
    for long, short in _TYPE_STEMS:
        word = word.replace(long, short)
    return word


def _type_of(array: Array) -> str:
    return _type(onnx.helper.np_dtype_to_tensor_dtype(array.dtype))


def _quoted(text: bytes, quote: str) -> str:
    plain = (
        chr(c) if 32 <= c < 127 and chr(c) not in f"\\{quote}" else f"\\x{c:02x}" for c in text
    )
    return quote + "".join(plain) + quote


def _name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else _quoted(name.encode(), "`")


def _literal(value: Any) -> str:
    if isinstance(value, list | np.ndarray):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, bytes):
        return _quoted(value, '"')
    if isinstance(value, onnx.TensorProto):
        return _constant(onnx.numpy_helper.to_array(value))
    return str(np.float32(value) if type(value) is float else value).lower()


def _constant(array: Array) -> str:
    data = _literal(array.ravel() if array.ndim else array[()])
    flat = f"tensor({data}, {_type_of(array)})"
    zeros = ", allowzero = 1" if array.size == 0 else ""
    return flat if array.ndim < 2 else f"fold(Reshape({flat}, {list(array.shape)}{zeros}))"


def _attribute(attribute: AttributeProto) -> str:
    value = onnx.helper.get_attribute_value(attribute)
    is_type = attribute.name in ("to", "dtype", "stash_type")
    return f"{attribute.name} = {_type(attribute.i) if is_type else _literal(value)}"


def _call(node: NodeProto, names: dict[str, str], aliases: dict[str, str]) -> str:
    arguments = [*(names[name] for name in node.input), *map(_attribute, node.attribute)]
    alias = aliases.get(node.domain) if node.domain else ""
    return f"{alias + '.' if alias else ''}{node.op_type}({', '.join(arguments)})"


def _dims(dims: Sequence[int | str]) -> str:
    return f"[{', '.join(_name(d) if isinstance(d, str) else str(d) for d in dims)}]"


def example(model: ModelProto, target: str, aliases: dict[str, str]) -> list[str]:
    """Returns its lines. A large constant is given by its shape only."""
    names = {"": "none"} | {value.name: _name(value.name) for value in model.graph.input}
    inputs = [
        f"{names[v.name]}: {_type(v.type.tensor_type.elem_type)}{_dims(_graph.dims_of(v))}"
        for v in model.graph.input
    ]
    body = []
    for name, array in _graph.initializers(model).items():
        if name in names:
            body.append(f"// {names[name]} is an initializer that a caller may override")
        elif array.size <= _MOST_ELEMENTS:
            names[name] = _constant(array)
        else:
            names[name] = f"w{len(inputs)}"
            inputs.append(f"{names[name]}: const {_type_of(array)}{_dims(array.shape)}")
    fresh = (f"v{n}" for n in range(1, 1 << 30) if f"v{n}" not in names.values())
    for node in model.graph.node:
        names |= {name: next(fresh) for name in node.output if name}
        results = ", ".join(names[name] if name else "_" for name in node.output)
        body.append(f"{results} = {_call(node, names, aliases)};")
    outputs = ", ".join(names[output.name] for output in model.graph.output)
    body.append(outputs if len(model.graph.output) == 1 else f"[{outputs}]")
    head = f"refuses opset {_graph.opset(model).version} target {target} ({', '.join(inputs)}) {{"
    return [head, *(f"    {line}" for line in body), "}"]


def feed(feed: Feed) -> Iterator[str]:
    if feed.sizes:
        yield ", ".join(f"{_name(symbol)} = {size}" for symbol, size in feed.sizes.items())
    for name, array in feed.arrays.items():
        items = [*map(_literal, array.ravel()[:_SHOWN_ELEMENTS]), "..."][: array.size]
        yield f"{_name(name)} = [{', '.join(items)}]"
