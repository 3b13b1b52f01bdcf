"""Shapes and parameters for the operators that have no relation: as declared, or as in examples."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import onnx
from onnx import ModelProto

from rewire.check import _graph
from rewire.check._generator.conditions import with_lets
from rewire.check._generator.node import Node, is_tensor
from rewire.check._generator.solver import Stage, Tensor, fresh, is_open
from rewire.check._tables import Param, ParamKind, Role

_SYMBOL_SIZES = (2, 3, 5, 4)
_MOST_CONTENTS = 16
_MOST_NODES = 40  # a longer example is there to pass some limit


class _Value(NamedTuple):
    type: int
    shape: list[int] | None
    contents: list[Any] | None = None
    is_constant: bool = False


class Loan(NamedTuple):
    """A node of an example."""

    operands: list[_Value | None]
    attributes: dict[str, Any]
    results: list[_Value | None]

    def given(self, node: Node, param: Param) -> Any:
        if param.kind != ParamKind.OPERAND:
            return self.attributes.get(param.name)
        position = node.version.params.index(param)
        return self.operands[position] if position < len(self.operands) else None


Loans: TypeAlias = dict[tuple[str, str], list[Loan]]


def _values(model: ModelProto) -> dict[str, _Value]:
    sizes: dict[str, int] = defaultdict(itertools.cycle(_SYMBOL_SIZES).__next__)
    model = _graph.copy(model)
    for value in model.graph.input:
        fixed = [sizes[dim] if isinstance(dim, str) else dim for dim in _graph.dims_of(value)]
        if value.type.tensor_type.elem_type:
            value.CopyFrom(_graph.declare(value.name, _graph.dtype_of(value), [*fixed]))
    with suppress(onnx.shape_inference.InferenceError):
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    values = {}
    for value in (*model.graph.input, *model.graph.value_info, *model.graph.output):
        tensor, dims = value.type.tensor_type, _graph.dims_of(value)
        shape = [sizes.get(dim, 0) if isinstance(dim, str) else dim for dim in dims]
        has_shape = tensor.HasField("shape") and all(shape)
        values[value.name] = _Value(tensor.elem_type, shape if has_shape else None)
    for tensor in model.graph.initializer:
        array = onnx.numpy_helper.to_array(tensor)
        contents = array.ravel().tolist() if array.size <= _MOST_CONTENTS else None
        values[tensor.name] = _Value(tensor.data_type, [*array.shape], contents, True)
    for node in model.graph.node:
        if all(name in values and values[name].is_constant for name in node.input if name):
            values |= {n: values[n]._replace(is_constant=True) for n in node.output if n in values}
    return values


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def collect(models: Iterable[bytes]) -> Loans:
    loans: Loans = defaultdict(list)
    for model in map(ModelProto.FromString, models):
        values, unknown = _values(model), _Value(0, None)
        for node in model.graph.node[:_MOST_NODES]:
            operands, results = (
                [values.get(name, unknown) if name else None for name in names]
                for names in (node.input, node.output)
            )
            loan = Loan(operands, {a.name: _attribute(a) for a in node.attribute}, results)
            if loan not in loans[node.domain, node.op_type]:
                loans[node.domain, node.op_type].append(loan)
    return loans


def _lend_tensor(n: Node, tensor: Tensor, value: _Value, name: object, exact: bool) -> None:
    if value.type:
        n.offer(tensor.type, (str(name), "lent"), Stage.PARAMETER, [value.type])
    if value.is_constant:
        n.offer(tensor.constant, (str(name), "constant"), Stage.NUMBER, [True] * 5 + [False])
    is_float = value.type in (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16)
    if value.shape is not None:
        n.unify(tensor.shape, value.shape if exact or not is_float else fresh(len(value.shape)))
    if value.contents is not None and (exact or not is_float) and is_open(tensor.fill):
        n.offer(tensor.contents, (str(name), "contents"), Stage.NUMBER, [value.contents])


def _lend_each(
    n: Node,
    tensors: Sequence[Tensor | None],
    values: Sequence[_Value | None],
    exact: bool,
    name: str = "operand",
) -> None:
    for place, (tensor, value) in enumerate(zip(tensors, values, strict=False)):
        if tensor and value:
            _lend_tensor(n, tensor, value, (name, place), exact)


def _lend(n: Node, loan: Loan, exact: bool) -> None:
    for param in n.version.params:
        term, given = n[param.name], loan.given(n, param)
        if param.variadic:
            _lend_each(n, n.terms(param), loan.operands[n.version.params.index(param) :], exact)
        if term is None or param.variadic or param.kind == ParamKind.TENSOR:
            continue
        if given is None:
            given = n.default(param)
        elif is_tensor(param):
            _lend_tensor(n, term, given, param.name, exact)
            continue
        elif param.kind == ParamKind.OPERAND:
            given = given.contents
            given = given[0] if given and param.role == Role.AXIS else given
        if given is not None and param.kind != ParamKind.FLOAT:
            n.offer(term, (param.name, "lent"), Stage.PARAMETER, [given])
    if exact:
        _lend_each(n, n.results, loan.results, exact, "result")


def borrow(n: Node, loan: Loan | None) -> None:
    """Sizes are borrowed too, unless the declaration says how they fit."""
    operands: Sequence[Any] = n.operands
    for declared, result in zip(n.version.results, n.results, strict=False):
        if result and declared.like is not None and operands[declared.like]:
            like = operands[declared.like]
            n.unify([result.type, result.shape], [like.type, like.shape])
    shapes, conditions = n.version.shapes, n.context.conditions
    if loan:
        is_declared = shapes or n.version.results[0].like is not None
        _lend(n, loan, not is_declared or n.choose("borrows", (True, False), Stage.COUNT))
    if shapes:
        params = dict(enumerate(n[param.name] for param in n.version.params))
        slots = with_lets(shapes, params)
        fits, *stated = shapes.children[-1].children
        conditions.steer(fits, slots, True, n.label)
        for result, shape in zip(n.results, stated, strict=False):
            if result and shape.children:
                conditions.equate(result.shape, shape, slots)
