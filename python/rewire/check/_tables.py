"""Reads the tables of a compiled pack. rewire/tables.h says what each member means."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import POINTER, Structure, c_char_p, c_uint8, c_uint16, c_uint32
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from rewire._native import decode

NO_INDEX = 0xFFFFFFFF


def _enumeration(name: str, members: str) -> Any:
    return IntEnum(name, members, start=0)


StepKind = _enumeration(
    "StepKind",
    """NODE USER RESULT PARAM PAIR OTHERS REST UNIFY PRESENT CONSTANT TYPE SHAPE LIST ITEM SUBLIST
    SPLIT EQUAL LET GUARD CHOICE JUMP IF_NONE ACCEPT RESULTS GATHER EACH SHARE COLLECT NEXT""",
)
ExprKind = _enumeration(
    "ExprKind",
    """NONE BOOL INT FLOAT STRING TYPE SLOT LIST SPREAD FOR IF FIRST BUILTIN HOST NODE ARG REST FOLD
    OFFERED SETTING BLOCK LET WHERE ASSUME REPLACE INPUT LOWERED RESULTS""",
)
Builtin = _enumeration(
    "Builtin",
    """ADD SUBTRACT MULTIPLY DIVIDE REMAINDER NEGATE EQUAL UNEQUAL LESS AT_MOST GREATER AT_LEAST AND
    OR NOT OTHERWISE IN ITEM SLICE MIN MAX SQRT FLOAT LEN RANGE SUM PRODUCT ALL ANY SORTED REVERSED
    INDEX BROADCAST PROVED KNOWN STATIC TYPE RANK SHAPE CONTENTS VALUE UNIFORM REPEATS TENSOR
    HOLDS_ALL OPSET USERS SPLIT RESHAPE_TARGET ZERO_SIGN_MATTERS MADE_BY PLACE
    NEAREST BORDER LEAST_MAGNITUDE""",
)
ParamKind = _enumeration("ParamKind", "OPERAND INT FLOAT STRING INTS FLOATS STRINGS TENSOR OTHER")
Role = _enumeration("Role", "PLAIN TYPE INTS AXIS AXES AXIS_SET RESULT_AXIS_SET")

PRIVATE_DOMAIN = "rewire.private"
RULE_IS_EXPANSION = 2
STEP_TAKES_MATCHED = 64
_OPTIONAL, _VARIADIC = 1, 2


def _row(*members: tuple[Any, str]) -> Any:
    fields = [(name, kind) for kind, names in members for name in names.split()]
    return type("Row", (Structure,), {"_fields_": fields})


_Range = _row((c_uint32, "first count"))
_TABLES = {
    "strings": c_char_p,
    "integers": ctypes.c_int64,
    "floats": ctypes.c_double,
    "indices": c_uint32,
    "spans": _row((c_uint32, "file text line start width")),
    "params": _row(
        (c_uint8, "kind role flags key group"), (c_uint32, "name extra"), (ctypes.c_uint64, "types")
    ),
    "versions": _row((c_uint32, "since until target"), (_Range, "params results")),
    "ops": _row((c_uint32, "domain name alias opset flags"), (_Range, "versions")),
    "exprs": _row((c_uint32, "kind a b"), (_Range, "children"), (c_uint32, "span")),
    "steps": _row((c_uint8, "kind flags"), (c_uint16, "nodes_left"), (c_uint32, "a b c d span")),
    "variables": c_uint32,
    "rewrites": _row((c_uint32, "expr"), (_Range, "replaced")),
    "forms": _row((_Range, "roots steps rewrites variables"), (c_uint32, "slot_count")),
    "examples": c_uint32,
    "rules": _row(
        (c_uint32, "name group doc phase off flags"), (_Range, "forms examples"), (c_uint32, "span")
    ),
    "phases": c_uint32,
    "assumptions": c_uint32,
    "targets": c_uint32,
    "meanings": _row((c_uint32, "op version shapes slot_count body")),
}
_Pack = _row(
    (c_uint32, "abi"),
    (c_char_p, "name"),
    *(
        member
        for name, row in _TABLES.items()
        for member in ((POINTER(row), name), (c_uint32, f"{name}_count"))
    ),
)


class Span(NamedTuple):
    file: str
    line: int
    start: int  # in bytes of the line
    text: str  # as far as it is on that line


class Expr(NamedTuple):
    kind: int
    row: int
    a: Any  # of a literal, its value
    children: tuple[Expr, ...]
    span: int
    has_guard: bool

    def calls(self, builtin: int) -> bool:
        return bool(self.kind == ExprKind.BUILTIN and self.a == builtin)

    def all(self) -> Iterator[Expr]:
        """Itself, and each expression within it once."""
        pending, seen = [self], set()
        while pending:
            if id(expr := pending.pop()) not in seen:
                seen.add(id(expr))
                pending += expr.children
                yield expr


class Step(NamedTuple):
    kind: int
    flags: int
    a: int
    b: int
    c: int
    d: int
    span: int


class Form(NamedTuple):
    row: int
    steps: tuple[Step, ...]
    rewrites: tuple[int, ...]  # their expressions


class Param(NamedTuple):
    name: str
    kind: int
    role: int
    key: int
    group: int
    types: int
    optional: bool
    variadic: bool
    default: Expr | None
    like: int | None  # of a result: the operand whose type and shape it has


class Version(NamedTuple):
    opsets: range
    params: tuple[Param, ...]
    results: tuple[Param, ...]
    shapes: Expr | None


class Operator(NamedTuple):
    domain: str
    name: str
    alias: str
    opset: int
    versions: tuple[Version, ...]

    def exists_at(self, opset: int) -> bool:
        return any(opset in version.opsets for version in self.versions)


def _span_of(rows: Any) -> range:
    return range(rows.first, rows.first + rows.count)


@contextmanager
def _changed(row: Any, **members: int) -> Iterator[None]:
    saved = {name: getattr(row, name) for name in members}
    for name, value in members.items():
        setattr(row, name, value)
    try:
        yield
    finally:
        for name, value in saved.items():
            setattr(row, name, value)


class Tables:
    """It must not outlive the pack."""

    def __init__(self, pack: int) -> None:
        self.pack = _Pack.from_address(pack)
        self.expr = cache(self._expr)
        self.operator = cache(self._operator)
        self.span = cache(self._span)
        self.form = cache(self._form)
        self.shapes = {m.version: m.shapes for m in self.pack.meanings[: self.pack.meanings_count]}

    def string(self, index: int) -> str:
        return "" if index == NO_INDEX else decode(self.pack.strings[index])

    def _span(self, index: int) -> Span:
        row = self.pack.spans[index]
        text = decode(self.pack.strings[row.text][row.start : row.start + row.width])
        return Span(self.string(row.file), row.line, row.start, text)

    def _expr(self, index: int) -> Expr:
        row = self.pack.exprs[index]
        a = row.a
        if row.kind == ExprKind.INT:
            a = self.pack.integers[a]
        elif row.kind == ExprKind.FLOAT:
            a = self.pack.floats[a]
        elif row.kind in (ExprKind.STRING, ExprKind.WHERE):
            a = self.string(a)
        children = tuple(self.expr(self.pack.indices[i]) for i in _span_of(row.children))
        has_guard = row.kind == ExprKind.WHERE or any(child.has_guard for child in children)
        return Expr(row.kind, index, a, children, row.span, has_guard)

    def _params(self, rows: Any, are_results: bool) -> tuple[Param, ...]:
        return tuple(
            Param(
                *(self.string(p.name), p.kind, p.role, p.key, p.group, p.types),
                *(bool(p.flags & _OPTIONAL), bool(p.flags & _VARIADIC)),
                default=None if are_results or p.extra == NO_INDEX else self.expr(p.extra),
                like=p.extra if are_results and p.extra != NO_INDEX else None,
            )
            for p in (self.pack.params[i] for i in _span_of(rows))
        )

    def _version(self, index: int) -> Version:
        row, shapes = self.pack.versions[index], self.shapes.get(index, NO_INDEX)
        return Version(
            range(row.since, row.until + 1),
            self._params(row.params, False),
            self._params(row.results, True),
            None if shapes == NO_INDEX else self.expr(shapes),
        )

    def _operator(self, index: int) -> Operator:
        row = self.pack.ops[index]
        domain, name, alias = map(self.string, (row.domain, row.name, row.alias))
        versions = tuple(map(self._version, _span_of(row.versions)))
        return Operator(domain, name, alias, row.opset, versions)

    def aliases(self) -> dict[str, str]:
        """How .rw spells each domain that it must spell."""
        rows = self.pack.ops[: self.pack.ops_count]
        return {self.string(row.domain): self.string(row.alias) for row in rows}

    def rules(self) -> dict[str, tuple[Span, range]]:
        """Where each is named, and its forms."""
        return {
            self.string(row.name): (self.span(row.span), _span_of(row.forms))
            for row in self.pack.rules[: self.pack.rules_count]
            if not row.flags & RULE_IS_EXPANSION
        }

    def _form(self, index: int) -> Form:
        row = self.pack.forms[index]
        steps = (self.pack.steps[i] for i in _span_of(row.steps))
        return Form(
            index,
            tuple(Step(s.kind, s.flags, s.a, s.b, s.c, s.d, s.span) for s in steps),
            tuple(self.pack.rewrites[i].expr for i in _span_of(row.rewrites)),
        )

    def without_form(self, form: int) -> AbstractContextManager[None]:
        """For the length of a `with` block, the engine does not try it."""
        return _changed(self.pack.forms[form].roots, count=0)

    def without_side(self, form: int, choice: int, left: bool) -> AbstractContextManager[None]:
        """The same for one side of a CHOICE step."""
        step = self.pack.steps[self.pack.forms[form].steps.first + choice]
        return _changed(step, kind=StepKind.JUMP, b=step.b if left else choice + 1)

    def with_failing(self, guard: int) -> AbstractContextManager[None]:
        """The same for what follows a `where`, which becomes an assumption that is not granted."""
        return _changed(self.pack.exprs[guard], kind=ExprKind.ASSUME, a=self.pack.rules[0].name)
