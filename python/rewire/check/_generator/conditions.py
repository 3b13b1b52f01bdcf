"""Steers a graph that is being made up by the expressions of its rule.

This is guidance only: what it cannot evaluate is left to chance, and the engine has the last word.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from rewire.check._generator.solver import (
    Conflict,
    Label,
    Solver,
    Stage,
    Tensor,
    Term,
    Unknown,
    fresh,
    ground,
    is_open,
    known,
    resolve,
)
from rewire.check._tables import Builtin, Expr, ExprKind, Span, Tables

Slots: TypeAlias = dict[int, Term]

_PURE: dict[int, Callable[..., Any]] = {
    Builtin.ADD: operator.add,
    Builtin.SUBTRACT: operator.sub,
    Builtin.MULTIPLY: operator.mul,
    Builtin.DIVIDE: lambda a, b: a // b if type(a) is type(b) is int else a / b,
    Builtin.REMAINDER: operator.mod,
    Builtin.NEGATE: operator.neg,
    Builtin.LESS: operator.lt,
    Builtin.AT_MOST: operator.le,
    Builtin.GREATER: operator.gt,
    Builtin.AT_LEAST: operator.ge,
    Builtin.NOT: operator.not_,
    Builtin.MIN: min,
    Builtin.MAX: max,
    Builtin.SQRT: math.sqrt,
    Builtin.FLOAT: float,
    Builtin.RANGE: lambda count: list(range(min(count, 256))),
    Builtin.SUM: sum,
    Builtin.PRODUCT: math.prod,
    Builtin.ALL: all,
    Builtin.ANY: any,
    Builtin.SORTED: sorted,
    Builtin.INDEX: lambda items, item: items.index(item) if item in items else -1,
    Builtin.PLACE: lambda items, item: items.index(item) if item in items else -1,
    Builtin.PROVED: bool,
}
_LITERALS = (ExprKind.INT, ExprKind.FLOAT, ExprKind.STRING, ExprKind.TYPE)
_FACTS = {Builtin.TYPE: "type", Builtin.SHAPE: "shape", Builtin.CONTENTS: "contents"}


class _Lazy(NamedTuple):
    """A `let` within an expression, which may be of something that cannot be evaluated."""

    expr: Expr
    slots: Slots


def _equal(a: Term, b: Term) -> bool:
    a, b = resolve(a), resolve(b)
    if a is b or a is None or b is None:
        return a is b
    if type(a) is type(b) is Tensor:
        return resolve(a.source) is resolve(b.source)
    a, b = known(a), known(b)
    if type(a) is type(b) is list:
        return len(a) == len(b) and all(map(_equal, a, b))
    if Tensor in (type(a), type(b)):
        raise Unknown
    return bool(a == b)


def _items(term: Term) -> list[Term]:
    term = known(term)
    items = known(term.contents) if type(term) is Tensor else term
    if type(items) is not list:
        raise Unknown
    return items


class Conditions:
    def __init__(self, tables: Tables, solver: Solver, opset: int, broken: Span | None) -> None:
        self.tables, self.solver, self.opset = tables, solver, opset
        self.broken = broken  # the guard that is to fail
        self.static: dict[bool, list[Term]] = {True: [], False: []}  # sizes to stay so, or not

    def value(self, expr: Expr, slots: Slots) -> Term:
        """A term, whose variables are left open where they can be, so that it may bind them."""
        kind, children = expr.kind, expr.children
        if kind == ExprKind.SLOT:
            term = slots.get(expr.a)
            return self.value(*term) if type(term) is _Lazy else resolve(term)
        if kind in _LITERALS:
            return expr.a
        if kind == ExprKind.BUILTIN:
            try:
                return self.builtin(expr, slots)
            except (ArithmeticError, LookupError, TypeError, ValueError):
                raise Unknown from None  # as the engine finds it unproved
        if kind in (ExprKind.NONE, ExprKind.BOOL):
            return bool(expr.a) if kind == ExprKind.BOOL else None
        if kind == ExprKind.LIST:
            return [item for child in children for item in self.spread(child, slots)]
        if kind == ExprKind.FOR:
            return [self.value(children[1], each) for each in self.turns(expr, slots)]
        if kind == ExprKind.IF:
            return self.value(self.branch(expr, slots), slots)
        if kind == ExprKind.BLOCK:
            return self.value(children[-1], with_lets(expr, slots))
        if kind == ExprKind.FIRST:
            return self.value(children[0], slots)
        raise Unknown

    def spread(self, expr: Expr, slots: Slots) -> list[Term]:
        if expr.kind == ExprKind.SPREAD:
            return _items(self.value(expr.children[0], slots))
        return [self.value(expr, slots)]

    def branch(self, expr: Expr, slots: Slots) -> Expr:
        return expr.children[1 if known(self.value(expr.children[0], slots)) else 2]

    def turns(self, expr: Expr, slots: Slots) -> list[Slots]:
        turns = (slots | {expr.a: item} for item in _items(self.value(expr.children[0], slots)))
        return [t for t in turns if all(known(self.value(c, t)) for c in expr.children[2:])]

    def builtin(self, expr: Expr, slots: Slots) -> Term:
        name = expr.a
        if name == Builtin.OPSET:
            return self.opset
        first = self.value(expr.children[0], slots)
        if name in (Builtin.AND, Builtin.OR):
            settled = bool(known(first)) == (name == Builtin.OR)
            return first if settled else self.value(expr.children[1], slots)
        if name == Builtin.OTHERWISE:
            return self.value(expr.children[1], slots) if first is None else first
        rest = [self.value(child, slots) for child in expr.children[1:]]
        if name in _PURE:
            return _PURE[name](*ground([first, *rest]))
        if name == Builtin.STATIC and type(first) is not Tensor:
            return ground(first) is not None  # sizes become symbols only later
        if name == Builtin.KNOWN:
            return first is not None
        if name in (Builtin.EQUAL, Builtin.UNEQUAL):
            return _equal(first, rest[0]) == (name == Builtin.EQUAL)
        if name == Builtin.IN:
            return any(_equal(first, item) for item in _items(rest[0]))
        if name == Builtin.LEN:
            return len(_items(first))
        if name == Builtin.ITEM:
            return resolve(_items(first)[known(rest[0])])
        if name == Builtin.SLICE:
            return _items(first)[slice(*ground(rest))]
        if name == Builtin.REVERSED:
            return _items(first)[::-1]
        return self.fact(expr, self.tensor(expr, slots))

    def tensor(self, call: Expr, slots: Slots) -> Tensor:
        if type(tensor := known(self.value(call.children[0], slots))) is not Tensor:
            raise Unknown
        return tensor

    def fact(self, expr: Expr, tensor: Tensor) -> Term:
        if expr.a in _FACTS:
            return resolve(getattr(tensor, _FACTS[expr.a]))
        if expr.a == Builtin.RANK:
            return len(known(tensor.shape))
        if expr.a not in (Builtin.VALUE, Builtin.UNIFORM):
            raise Unknown
        self.solver.unify(tensor.constant, True)
        self.solver.unify(tensor.is_uniform, True)
        if expr.a == Builtin.VALUE:
            self.solver.make_single(tensor)
        return resolve(tensor.fill)

    def equate(self, term: Term, expr: Expr, slots: Slots) -> None:
        self.solver.post(lambda: self.solver.unify(term, self.value(expr, slots)), steers=True)

    def steer(self, expr: Expr, slots: Slots, truth: bool, label: Label) -> None:
        """Makes a condition hold or fail, by one of its parts where one is enough."""
        self.solver.post(partial(self.settle, expr, slots, truth, label), steers=True)

    def settle(self, expr: Expr, slots: Slots, truth: bool, label: Label) -> None:
        children, label = expr.children, (*label, expr.row)
        if expr.kind == ExprKind.BLOCK:
            self.steer(children[-1], with_lets(expr, slots), truth, label)
        elif expr.kind == ExprKind.IF:
            self.steer(self.branch(expr, slots), slots, truth, label)
        elif expr.calls(Builtin.NOT) or expr.calls(Builtin.PROVED):
            self.steer(children[0], slots, truth != expr.calls(Builtin.NOT), label)
        elif expr.calls(Builtin.AND) or expr.calls(Builtin.OR):
            parts = [(child, slots) for child in children]
            self.settle_parts(parts, truth, expr.calls(Builtin.AND), label)
        elif (expr.calls(Builtin.ALL) or expr.calls(Builtin.ANY)) and (
            parts := self.parts(children[0], slots)
        ):
            self.settle_parts(parts, truth, expr.calls(Builtin.ALL), label)
        elif expr.calls(Builtin.EQUAL if truth else Builtin.UNEQUAL):
            left, right = children[0], self.value(children[1], slots)
            if left.calls(Builtin.RANK) and type(right) is int:
                self.solver.unify(self.tensor(left, slots).shape, fresh(right))
            else:
                self.solver.unify(self.value(left, slots), right)
        elif truth and expr.calls(Builtin.IN) and is_open(item := self.value(children[0], slots)):
            members = _items(self.value(children[1], slots))
            self.solver.offer(
                item, label, Stage.PARAMETER, range(len(members)), members.__getitem__
            )
            known(item)
        elif expr.calls(Builtin.STATIC):
            if type(subject := self.value(children[0], slots)) is Tensor:
                self.solver.unify(subject.constant, truth)
            else:
                self.static[truth] += subject if type(subject) is list else [subject]
        elif bool(known(self.value(expr, slots))) != truth:
            raise Conflict

    def parts(self, items: Expr, slots: Slots) -> list[tuple[Expr, Slots]]:
        """The items of a list, unevaluated, if it is written so that they can be told apart."""
        if items.kind == ExprKind.FOR:
            return [(items.children[1], each) for each in self.turns(items, slots)]
        is_plain = items.kind == ExprKind.LIST and all(
            child.kind != ExprKind.SPREAD for child in items.children
        )
        return [(child, slots) for child in items.children] if is_plain else []

    def settle_parts(
        self, parts: list[tuple[Expr, Slots]], truth: bool, needs_all: bool, label: Label
    ) -> None:
        places = list(range(len(parts)))
        if truth != needs_all:
            hopeful = [place for place in places if self.may_be(*parts[place], truth)]
            places = [self.solver.dice.draw(label, hopeful, even=True)]
        for place in places:
            self.steer(*parts[place], truth, (*label, place))

    def may_be(self, expr: Expr, slots: Slots, truth: bool) -> bool:
        """Evaluating `value(t)` would make t a constant, so such a part is not looked into."""
        if any(e.calls(Builtin.VALUE) or e.calls(Builtin.UNIFORM) for e in expr.all()):
            return True
        try:
            return bool(known(self.value(expr, slots))) == truth
        except Unknown:
            return True

    def keep_shapes(self, rewrite: Expr, slots: Slots) -> None:
        """The engine wants a value that takes another's place to be of its type and shape."""
        for expr in rewrite.all():
            if expr.kind == ExprKind.REPLACE and expr.children[0].kind == ExprKind.SLOT:
                old, new = (resolve(slots.get(slot)) for slot in (expr.a, expr.children[0].a))
                if type(old) is type(new) is Tensor:
                    self.solver.unify([old.type, old.shape], [new.type, new.shape])

    def steer_branches(self, expr: Expr, slots: Slots) -> None:
        """Now and then decides an `if`, as chance seldom takes some branches."""
        if expr.kind == ExprKind.IF:
            truth = self.solver.dice.draw(("if", expr.row), (None, True, False), even=True)
            if truth is not None:
                self.steer(expr.children[0], slots, truth, ())
        elif expr.kind in (ExprKind.BLOCK, ExprKind.REPLACE, ExprKind.NODE, ExprKind.ARG):
            slots = with_lets(expr, slots)
            for child in expr.children:
                self.steer_branches(child, slots)

    def steer_guards(self, expr: Expr, slots: Slots, label: Label) -> None:
        """Makes each `where` that evaluation would meet hold, but for the `broken` one."""
        if not expr.has_guard:
            return
        if expr.kind == ExprKind.WHERE:
            self.steer(expr.children[0], slots, self.tables.span(expr.span) != self.broken, label)
        elif expr.kind == ExprKind.IF:
            self.solver.post(lambda: self.steer_guards(self.branch(expr, slots), slots, label))
        elif expr.kind not in (ExprKind.FOR, ExprKind.FIRST):
            slots = with_lets(expr, slots)
            for child in expr.children:
                self.steer_guards(child, slots, label)


def with_lets(block: Expr, slots: Slots) -> Slots:
    for child in block.children:
        if child.kind == ExprKind.LET:
            slots = slots | {child.a: _Lazy(child.children[0], slots)}
    return slots
