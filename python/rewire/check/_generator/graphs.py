"""Makes up graphs that a rule's pattern should match."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto

from rewire._feeds import Sizes
from rewire.check._generator.conditions import Conditions
from rewire.check._generator.loans import Loans
from rewire.check._generator.node import Context, Literals
from rewire.check._generator.sketch import SIDE, Sketch
from rewire.check._generator.solver import Conflict, Dice, Label, Solver, Unknown
from rewire.check._generator.writer import Writer
from rewire.check._tables import Expr, ExprKind, Form, Operator, StepKind, Tables

Decisions = dict[Label, Any]

FORM: Label = ("form",)
BROKEN_GUARD: Label = ("broken guard",)
_SYMBOLS: Label = ("symbols",)

_FLOATS = (2.0, 0.5, 1.0, 0.0, -1.0, 3.0, -2.5, 0.25, 1e-3, 1e-5, 6.0)
_EXTREME_FLOATS = (math.inf, -math.inf, 1e-20, 1e20, 1e4, -1e4, -3.4e38)
_THRESHOLDS = range(8, 258)  # the sizes that a guard may ask for, beyond the usual ones
_EVERY_SIZE = 99
_SYMBOL_COUNTS = (1, 0, 1, 2, 3, _EVERY_SIZE)
_EFFORT = 160  # how many conflicts one graph may cost
_FRESH_START = 12  # what that costs, in conflicts


class Generated(NamedTuple):
    model: ModelProto
    sizes: Sizes  # at which it is sure to run
    form: Form
    sides: set[tuple[int, bool]]
    node_count: int  # of the pattern
    decisions: Decisions  # that make it again


def expressions(tables: Tables, form: Form) -> Iterator[Expr]:
    """All that a form may evaluate."""
    evaluating = (StepKind.EQUAL, StepKind.LET, StepKind.GUARD)
    for row in (*(step.b for step in form.steps if step.kind in evaluating), *form.rewrites):
        yield from tables.expr(row).all()


def _literals(tables: Tables, forms: Sequence[Form]) -> Literals:
    written = [expr for form in forms for expr in expressions(tables, form)]
    integers, floats, strings = (
        sorted({expr.a for expr in written if expr.kind == kind and expr.a == expr.a})
        for kind in (ExprKind.INT, ExprKind.FLOAT, ExprKind.STRING)
    )
    near = sorted({n + step for n in integers for step in (-1, 0, 1)})
    around = [sign * x * factor for x in floats for factor in (1, 0.5, 2) for sign in (1, -1)]
    usual = _FLOATS * (1 + len(around) // 10)
    return Literals(
        integers=[n for n in near if abs(n) <= 10],
        sizes=[n for n in near if n in _THRESHOLDS],
        floats=[*usual, *around, *_EXTREME_FLOATS],
        strings=strings,
    )


def _sure_operators(tables: Tables, form: Form) -> Iterator[Operator]:
    """Those that stand in no alternative."""
    end = 0
    for at, step in enumerate(form.steps):
        if step.kind in (StepKind.CHOICE, StepKind.JUMP, StepKind.IF_NONE):
            end = max(end, step.b)
        elif step.kind == StepKind.NODE and at >= end:
            yield tables.operator(step.b)


def _mended(dice: Dice, aim: Decisions, culprit: int) -> Dice:
    """Keeps the way through the pattern, but for one turn near the step that met a conflict."""
    rng = dice.rng
    kept = {k: v for k, v in dice.made.items() if k[0] == SIDE or k == FORM}
    turns: list[Any] = [label for label in kept if label[0] == SIDE and label not in aim]
    turns.sort(
        key=lambda turn: culprit - turn[1] if turn[1] <= culprit else 3 * (turn[1] - culprit)
    )
    if (place := int(rng.expovariate(0.7))) < len(turns):
        kept[turns[place]] = not kept[turns[place]]
    others = {k: v for k, v in dice.given.items() if rng.random() < 0.7}
    return Dice(rng, others | kept | aim, dice.plainness)


class Generator:
    def __init__(self, tables: Tables, forms: Sequence[Form], loans: Loans) -> None:
        self.tables, self.forms, self.loans = tables, forms, loans
        self.literals = _literals(tables, forms)

    def opset(self, dice: Dice, form: Form, opsets: Sequence[int]) -> int:
        """One that has the operators, and often the last before one of them changes."""
        needed = [op for op in _sure_operators(self.tables, form) if not op.domain]
        fitting = [n for n in opsets if all(op.exists_at(n) for op in needed)] or [*opsets]
        ends = [v.opsets[-1] for op in needed for v in op.versions if v.opsets[-1] in fitting]
        is_early = ends and dice.draw(("early version",), (False, False, False, True), even=True)
        return int(dice.draw(("opset",), ends if is_early else fitting, even=bool(is_early)))

    def sketch(self, dice: Dice, opsets: Sequence[int]) -> Sketch:
        form = self.forms[dice.draw(FORM, range(len(self.forms)), even=True)]
        opset, broken = self.opset(dice, form, opsets), dice.given.get(BROKEN_GUARD)
        conditions = Conditions(self.tables, Solver(dice, self.literals.sizes), opset, broken)
        return Sketch(Context(conditions, self.literals), form, self.loans)

    def graphs(self, dice: Dice, aim: Decisions, opsets: Sequence[int]) -> Iterator[Generated]:
        """One graph with some symbols, then with none, then with all that it can have; or nothing.

        It keeps to the decisions of `aim`.
        """
        dice.given |= aim
        effort = 0
        while effort < _EFFORT:
            sketch = self.sketch(dice, opsets)
            try:
                sketch.draw()
            except (Conflict, Unknown):
                effort += _FRESH_START + sketch.solver.conflicts
                dice = _mended(dice, aim, sketch.solver.origin)
            else:
                for count in dict.fromkeys((dice.draw(_SYMBOLS, _SYMBOL_COUNTS), 0, _EVERY_SIZE)):
                    yield from _written(sketch, count)
                return

    def again(self, dice: Dice, opsets: Sequence[int]) -> Generated | None:
        """The graph of these very decisions, as far as they fit."""
        sketch = self.sketch(dice, opsets)
        with suppress(Conflict, Unknown):
            sketch.draw()
            return next(_written(sketch, dice.draw(_SYMBOLS, _SYMBOL_COUNTS)), None)
        return None


def _written(sketch: Sketch, symbols: int) -> Iterator[Generated]:
    try:
        writer = Writer(sketch, symbols)
        with np.errstate(all="ignore"):
            model = writer.model()
    except (Conflict, Unknown):
        return
    decisions = sketch.dice.made | {_SYMBOLS: symbols, BROKEN_GUARD: sketch.conditions.broken}
    yield Generated(model, writer.sizes, sketch.form, sketch.sides, len(sketch.nodes), decisions)
