"""Writes a finished sketch as a model, and decides which of its tensors and sizes vary."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, ModelProto, TensorProto, helper
from onnx.numpy_helper import from_array

from rewire._feeds import Array, Sizes
from rewire.check._generator.node import Node, is_tensor
from rewire.check._generator.sketch import Sketch
from rewire.check._generator.solver import (
    Conflict,
    Label,
    Tensor,
    Term,
    Unknown,
    ground,
    is_open,
    known,
    resolve,
)
from rewire.check._tables import Param, ParamKind, Role

_MOST_ELEMENTS = 1 << 15
_IR_VERSION = 10
# ONNX Runtime does not exchange the others with NumPy, so they are cast on the way in and out.
_FED_TYPES = frozenset(range(TensorProto.FLOAT, TensorProto.UINT64 + 1)) - {TensorProto.STRING}
_ATTRIBUTE_TYPES = {
    ParamKind.INT: AttributeProto.INT,
    ParamKind.FLOAT: AttributeProto.FLOAT,
    ParamKind.STRING: AttributeProto.STRING,
    ParamKind.INTS: AttributeProto.INTS,
    ParamKind.FLOATS: AttributeProto.FLOATS,
    ParamKind.STRINGS: AttributeProto.STRINGS,
    ParamKind.TENSOR: AttributeProto.TENSOR,
}


def _leaves(sketch: Sketch) -> list[Tensor]:
    tensors = (tensor for node in sketch.nodes for _, tensor, _ in node.tensors())
    return [tensor for tensor in tensors if is_open(tensor.source)]


def _freest(leaves: list[Tensor]) -> Term:
    """The source of one that may hold anything, or nearly so."""
    free = [t for t in leaves if all(map(is_open, (t.constant, t.contents, t.fill)))]
    return resolve(max(free, key=lambda t: is_open(t.bounds)).source) if free else None


def _settled(term: Any) -> Any:
    """None if any part of it is open."""
    try:
        return ground(term)
    except Unknown:
        return None


class Writer:
    def __init__(self, sketch: Sketch, symbols: int) -> None:
        """So many of its sizes become `symbols`, as far as they can."""
        self.sketch, self.dice = sketch, sketch.dice
        self.graph = onnx.GraphProto(name="generated")
        self.names: dict[object, str] = {}
        self.written: dict[Node, bool] = {}  # False while its operands are being written
        self.read: set[str] = set()
        self.sizes: Sizes = {}  # the symbols, and the sizes for which the graph was made
        self.symbolic = self.choose_symbols(symbols)
        self.sure_input = _freest(_leaves(sketch))  # or the whole graph might fold

    def choose_symbols(self, count: int) -> list[int]:
        """A size becomes a symbol wherever an input has it, and no constant may."""
        leaves = _leaves(self.sketch)
        fixed = {n for t in leaves if resolve(t.constant) is True for n in ground(t.shape)}
        static = self.sketch.conditions.static
        fixed |= {size for size in map(resolve, static[True]) if type(size) is int}
        shapes = (t.shape for n in self.sketch.nodes for _, t, _ in n.tensors())
        free = [*dict.fromkeys(n for shape in shapes for n in ground(shape) if n not in fixed)]
        first = self.dice.draw(("first symbol",), (0, 0, 1, 2))
        varying = [*map(resolve, static[False])]
        return sorted(free[first:] + free[:first], key=lambda size: size not in varying)[:count]

    def model(self) -> ModelProto:
        for node in self.sketch.nodes:
            self.write(node)
        # A user of a further result would block most matches.
        shown = self.dice.draw(("shown results",), (None, None, 1), even=True)
        for node in self.sketch.nodes:
            for result in [*filter(None, node.results)][:shown]:
                if (name := self.names[resolve(result.source)]) not in self.read:
                    if known(result.type) and known(result.type) not in _FED_TYPES:
                        name = self.add("Cast", name, to=TensorProto.FLOAT)
                    self.graph.output.add(name=name)
        opsets = {node.op.domain: node.op.opset for node in self.sketch.nodes}
        opsets[""] = self.sketch.conditions.opset
        imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
        return ModelProto(ir_version=_IR_VERSION, opset_import=imports, graph=self.graph)

    def add(self, op: str, *operands: str, **attributes: Any) -> str:
        name = f"s{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(op, operands, [name], **attributes))
        return name

    def write(self, node: Node) -> None:
        if node in self.written:
            if not self.written[node]:
                raise Conflict  # a cycle
            return
        self.written[node] = False
        operands, attributes = [], []
        for param in node.version.params:
            if param.kind == ParamKind.OPERAND:
                terms = enumerate(node.terms(param))
                operands += [self.operand(node, param, term, place) for place, term in terms]
            elif (value := self.attribute(node, param)) is not None:
                kind = _ATTRIBUTE_TYPES[param.kind]
                attributes.append(helper.make_attribute(param.name, value, attr_type=kind))
        while operands and not operands[-1]:
            operands.pop()
        number = len(self.graph.node)
        results = [f"v{number}_{i}" if result else "" for i, result in enumerate(node.results)]
        self.names |= {(node, index): name for index, name in enumerate(results)}
        self.graph.node.add(
            name=f"pattern{number}",
            op_type=node.op.name,
            domain=node.op.domain,
            input=operands,
            output=results,
            attribute=attributes,
        )
        self.read.update(operands)
        self.written[node] = True

    def spelled(self, node: Node, param: Param) -> Any:
        """A number or a list, with its axes counted from either end."""
        value = _settled(node[param.name])
        has_axes = param.role in (Role.AXIS, Role.AXES, Role.AXIS_SET, Role.RESULT_AXIS_SET)
        if value is not None and has_axes and self.dice.draw((*node.label, "back"), (0, 0, 1)):
            tensor = node.y if param.role == Role.RESULT_AXIS_SET else node.x
            rank = len(known(tensor.shape))
            return np.where(np.less(value, 0), value, np.subtract(value, rank)).tolist()
        return value

    def attribute(self, node: Node, param: Param) -> Any:
        if type(tensor := node[param.name]) is Tensor:
            return from_array(self.elements(tensor, (*node.label, param.name)))
        value = self.spelled(node, param)
        if value is None or value == node.default(param):
            return None
        return float(value) if param.kind == ParamKind.FLOAT else value

    def operand(self, node: Node, param: Param, term: Any, place: int) -> str:
        if term is None:
            return ""
        if not is_tensor(param):
            return self.constant(np.array(self.spelled(node, param), np.int64))
        source = resolve(term.source)
        if not is_open(source):
            self.write(source[0])
        elif source not in self.names:
            self.names[source] = self.leaf(term, (*node.label, param.name, place))
        return self.names[source]

    def constant(self, array: Array) -> str:
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(from_array(array, name))
        return name

    def input(self, element: int, shape: Sequence[int]) -> str:
        name = f"x{len(self.graph.input)}"
        symbols = {size: f"N{size}" for size in shape if size in self.symbolic}
        self.sizes |= {symbol: size for size, symbol in symbols.items()}
        fed = element if element in _FED_TYPES else TensorProto.FLOAT
        dims = [symbols.get(size, size) for size in shape]
        self.graph.input.append(helper.make_tensor_value_info(name, fed, dims))
        return name if fed == element else self.add("Cast", name, to=element)

    def leaf(self, tensor: Tensor, label: Label) -> str:
        element, shape, contents = (
            known(tensor.type),
            ground(tensor.shape),
            _settled(tensor.contents),
        )
        if not element or min(shape, default=0) < 0 or math.prod(shape) > _MOST_ELEMENTS:
            raise Conflict
        is_constant = resolve(tensor.constant)
        holds_sizes = is_constant is not True and element == TensorProto.INT64
        if holds_sizes and contents and {*contents} & {*self.symbolic}:
            return self.computed(contents, shape)
        if resolve(tensor.source) is self.sure_input:
            is_constant = False
        elif is_open(is_constant):
            is_bounded = not is_open(tensor.bounds)
            odds = (True, True, False) if is_bounded else (False, False, False, True)
            is_fixed = contents is not None or not is_open(tensor.fill)
            is_constant = is_fixed or self.dice.draw((*label, "constant"), odds)
        return (
            self.constant(self.elements(tensor, label))
            if is_constant
            else self.input(element, shape)
        )

    def computed(self, contents: list[int], shape: list[int]) -> str:
        """Sizes that are read from inputs, so that what they shape is not folded."""

        def piece(size: int) -> str:
            if size not in self.symbolic:
                return self.constant(np.array([size], np.int64))
            if size not in self.names:
                self.names[size] = self.add("Shape", self.input(TensorProto.FLOAT, [size]))
            return self.names[size]

        pieces = [*map(piece, contents)]
        joined = self.add("Concat", *pieces, axis=0) if len(pieces) > 1 else pieces[0]
        return joined if shape else self.add("Squeeze", joined)

    def elements(self, tensor: Tensor, label: Label) -> Array:
        element, shape, contents = (
            known(tensor.type),
            ground(tensor.shape),
            _settled(tensor.contents),
        )
        if element == TensorProto.STRING:
            raise Conflict
        dtype = helper.tensor_dtype_to_np_dtype(element)
        if contents is not None:
            array = np.array(contents).reshape(shape)
        elif not is_open(tensor.fill):
            array = np.full(shape, known(tensor.fill))
        else:
            array = self.random_elements(tensor, shape, dtype.kind, label)
        if dtype.kind in "iu":
            array = np.clip(np.nan_to_num(array), np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.asarray(array).astype(dtype)

    def random_elements(self, tensor: Tensor, shape: list[int], kind: str, label: Label) -> Array:
        rng = np.random.default_rng(zlib.crc32(repr(label).encode()) + len(self.graph.node))
        low, high = (-3, 3) if is_open(tensor.bounds) else known(tensor.bounds)
        if kind in "biu":
            low, high = (0, 1) if kind == "b" else (max(low, 0) if kind == "u" else low, high)
            return rng.integers(
                math.ceil(low), max(math.ceil(low), int(high)), shape, endpoint=True
            )
        if self.dice.draw((*label, "uniform"), (False,) * 7 + (True,)):
            return np.full(
                shape, self.dice.draw((*label, "number"), self.sketch.context.literals.floats)
            )
        return np.asarray(rng.uniform(low, high, shape)).round(2)
