"""A node of a graph that is being made up, and the choices that every operator leaves open."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from onnx import TensorProto

from rewire.check._generator.conditions import Conditions
from rewire.check._generator.solver import (
    SIZES,
    Conflict,
    Label,
    Stage,
    Tensor,
    Term,
    Unknown,
    Var,
    fresh,
    is_open,
    known,
    resolve,
)
from rewire.check._mutate import WORDS
from rewire.check._tables import Operator, Param, ParamKind, Role, Version

RANKS = (2, 3, 4, 2, 3, 4, 1, 1, 0, 5, 6)
_LARGEST_SIZE = 64
_USUAL_TYPES = "FLOAT FLOAT FLOAT FLOAT FLOAT16 FLOAT16 DOUBLE INT64 INT32 UINT8 INT8 BOOL"
_RARE_TYPES = "INT16 UINT16 UINT32 UINT64 BFLOAT16 FLOAT8E4M3FN FLOAT8E5M2 INT4 UINT4 STRING"
_TYPES = [TensorProto.DataType.Value(name) for name in f"{_USUAL_TYPES} {_RARE_TYPES}".split()]
_ANY_TYPE = ~0
_ONLY_OTHER = 1


@dataclass(frozen=True)
class Literals:
    """What a rule compares with, and the values to each side of that."""

    integers: Sequence[int]
    sizes: Sequence[int]  # larger than the usual ones
    floats: Sequence[float]
    strings: Sequence[str]


@dataclass(frozen=True)
class Context:
    conditions: Conditions
    literals: Literals


def is_tensor(param: Param) -> bool:
    """An operand with a role is a number or a list to rules, and so it is here."""
    operand = param.kind == ParamKind.OPERAND and param.role == Role.PLAIN
    return bool(operand or param.kind == ParamKind.TENSOR)


class Node:
    def __init__(self, context: Context, op: Operator, version: Version, label: Label) -> None:
        self.context, self.solver = context, context.conditions.solver
        self.op, self.version, self.label = op, version, label
        self.args: dict[str, Term] = {}  # None is absent; what is not in it is still open
        self.results: list[Tensor | None] = []
        self.choices: dict[Hashable, Var] = {}
        self.unify = self.solver.unify

    # ---- Parameters and results

    def param(self, key: int) -> Param | None:
        """One that this version lacks is as another version has it."""
        versions = (self.version, *reversed(self.op.versions))
        return next((p for v in versions for p in v.params if p.key == key), None)

    def default(self, param: Param) -> Term:
        if param.default is None:
            return None
        return self.context.conditions.value(param.default, {})

    def may_lack(self, param: Param) -> bool:
        return param.optional and param.default is None and param in self.version.params

    def argument(self, param: Param, present: bool = True) -> Term:
        if param.name not in self.args:
            if not present or param not in self.version.params or param.kind == ParamKind.OTHER:
                self.args[param.name] = self.default(param)
            else:
                is_one = is_tensor(param) and not param.variadic
                self.args[param.name] = Tensor() if is_one else Var()
        return self.args[param.name]

    def result(self, index: int) -> Tensor:
        self.results += [None] * (index + 1 - len(self.results))
        if (tensor := self.results[index]) is None:
            tensor = self.results[index] = Tensor()
            self.unify(tensor.source, (self, index))
        return tensor

    def __getitem__(self, name: str) -> Term:
        return resolve(self.args.get(name))

    @property
    def operands(self) -> list[Any]:
        """Those that are tensors or absent, by position."""
        params = (p for p in self.version.params if p.kind == ParamKind.OPERAND)
        return [term for param in params for term in self.terms(param)]

    def terms(self, param: Param) -> list[Term]:
        term = self[param.name]
        return [*map(resolve, known(term))] if param.variadic else [term]

    @property
    def step(self) -> int:
        assert isinstance(self.label[0], int)
        return self.label[0]

    @property
    def x(self) -> Any:
        return self.operands[0]

    @property
    def y(self) -> Tensor:
        return self.result(0)

    # ---- Decisions

    def offer(
        self,
        term: Term,
        name: Hashable,
        stage: Stage,
        options: Sequence[Any],
        make: Callable[[Any], Term] | None = None,
    ) -> None:
        self.solver.offer(term, (*self.label, name), stage, options, make)

    def pick(self, term: Term, name: Hashable, options: Sequence[Any]) -> Term:
        """Waits for a parameter to be decided."""
        self.offer(term, name, Stage.PARAMETER, options)
        return known(term)

    def choose(self, name: Hashable, options: Sequence[Any], stage: Stage) -> Term:
        """Waits for a decision that is no parameter."""
        var = self.choices.setdefault(name, Var())
        self.offer(var, name, stage, options)
        return known(var)

    def items(self, term: Term, name: Hashable, lengths: Sequence[int]) -> list[Term]:
        """Waits for the length of a list."""
        self.offer(term, (name, "length"), Stage.RANK, [n for n in lengths if n >= 0], fresh)
        items: list[Term] = known(term)
        if type(items) is not list:
            raise Conflict
        return items

    def ranks(self, x: Tensor, y: Tensor, gains: Sequence[int]) -> tuple[list[Term], list[Term]]:
        """The shapes of x and y, where y has as many more axes as one of the `gains`."""
        if is_open(x.shape) and is_open(y.shape):
            raise Unknown(resolve(x.shape), resolve(y.shape))
        if is_open(x.shape):
            self.items(x.shape, "from", [len(known(y.shape)) - gain for gain in gains])
        xs = known(x.shape)
        return xs, self.items(y.shape, "to", [len(xs) + gain for gain in gains])

    def axis(self, rank: int, name: str = "axis") -> int:
        axis = self.pick(self[name], name, range(rank - 1, -1, -1))
        if type(axis) is not int or not -rank <= axis < rank:
            raise Conflict
        return axis % rank

    def function(
        self,
        name: Hashable,
        result: Term,
        compute: Callable[..., int],
        *arguments: tuple[Term, Sequence[int]],
    ) -> None:
        """Makes a size the positive result of some integers, each given with its usual values."""

        def run() -> None:
            values = [resolve(term) for term, _ in arguments]
            unknown = [i for i, value in enumerate(values) if type(value) is Var]
            if not unknown:
                if not 0 < (size := compute(*values)) <= 4 * _LARGEST_SIZE:
                    raise Conflict
                return self.unify(result, size)
            for i in reversed(unknown):  # the first is a size, which is best worked out last
                options = arguments[i][1]
                if len(unknown) == 1 and not is_open(result):
                    wide = range(1, _LARGEST_SIZE + 1) if i == 0 or options is SIZES else options
                    fits = (
                        n for n in wide if compute(*values[:i], n, *values[i + 1 :]) == wanted()
                    )
                    if not (options := list(fits)):
                        raise Conflict
                self.offer(values[i], (name, i), Stage.SIZE, options)
            raise Unknown(*(values[i] for i in unknown), *filter(is_open, [resolve(result)]))

        def wanted() -> Term:
            return resolve(result)

        if self.solver.common_size:
            self.offer(
                result, (name, "common"), Stage.BROADCAST, (True, False), self.common_or_open
            )
        self.solver.post(run)

    def common_or_open(self, is_common: bool) -> Term:
        return self.solver.common_size if is_common else Var()

    # ---- What is left open

    def tensors(self) -> Iterator[tuple[Param, Tensor, Label]]:
        for param in self.version.params:
            for place, term in enumerate(self.terms(param) if is_tensor(param) else ()):
                if type(term) is Tensor:
                    yield param, term, (param.name, place)
        for place, result in enumerate(self.results):
            if result:
                yield (
                    self.version.results[min(place, len(self.version.results) - 1)],
                    result,
                    (place,),
                )

    def leave_open(self) -> None:
        """Offers a value for whatever neither the pattern nor the operator settles."""
        for param in self.version.params:
            if param.variadic:
                self.offer(self[param.name], param.name, Stage.COUNT, (2, 2, 1, 3, 4, 5), fresh)
                for item in filter(is_open, self.terms(param)):
                    self.unify(item, Tensor())
            elif is_open(self[param.name]):
                label = (param.name, "any")
                self.offer(self[param.name], label, Stage.ATTRIBUTE, self.values(param))
        groups: dict[int, Term] = {}
        for param, tensor, name in self.tensors():
            if param.types == _ONLY_OTHER:
                self.unify(tensor.shape, [])
                self.unify(tensor.type, TensorProto.UNDEFINED)
                continue
            if param.group:
                self.unify(tensor.type, groups.setdefault(param.group, tensor.type))
            self.leave_tensor_open(tensor, name, param.types or _ANY_TYPE)

    def leave_tensor_open(self, tensor: Tensor, name: Label, types: int) -> None:
        def check_type() -> None:
            if type(element := known(tensor.type)) is not int or not types >> element & 1:
                raise Conflict

        def offer_sizes() -> None:
            for axis, size in enumerate(known(tensor.shape)):
                self.offer(size, (*name, axis), Stage.ANY_SIZE, SIZES)

        def offer_fill() -> None:
            known(tensor.is_uniform)
            self.offer(tensor.fill, (*name, "fill"), Stage.NUMBER, self.context.literals.floats)

        self.offer(tensor.type, (*name, "type"), Stage.TYPE, [t for t in _TYPES if types >> t & 1])
        self.offer(tensor.shape, (*name, "rank"), Stage.ANY_RANK, RANKS, fresh)
        for constraint in (check_type, offer_sizes, offer_fill):
            self.solver.post(constraint)

    def values(self, param: Param) -> list[Term]:
        literals, default = self.context.literals, self.default(param)
        usual = [] if default is None else [default] * 3
        if param.role == Role.TYPE:
            return [*usual, *_TYPES]
        if param.kind == ParamKind.FLOAT:
            return [*usual, *literals.floats]
        if param.kind == ParamKind.STRING:
            return [*usual, *WORDS.get(param.name, ()), *literals.strings]
        if param.kind == ParamKind.INT or param.role == Role.AXIS:
            # ONNX Runtime leaves a Cast's result unwritten if `saturate` is set for most types.
            return usual if param.name == "saturate" else [*usual, 1, 0, 1, 0, *literals.integers]
        return usual or [None]
