"""The parts of a rule that graphs should reach, and how to aim at each."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from rewire.check._generator.graphs import BROKEN_GUARD, FORM, Generated
from rewire.check._generator.sketch import presence, side_label
from rewire.check._generator.solver import Label
from rewire.check._tables import ExprKind, Form, Operator, Span, StepKind, Tables


class Part(Enum):
    FORM = "fired this"
    ALTERNATIVE = "fired by the alternative at"
    GIVEN = "fired with"
    LEFT_OUT = "fired without"
    HOLDING = "fired past the guard"
    FAILING = "was stopped by the guard"


@dataclass
class Goal:
    """A sub-pattern is inlined in many places, and reaching any of them is enough."""

    part: Part
    span: Span
    text: str
    side: bool = True
    message: str = ""  # of a guard
    operator: Operator | None = None  # of a FORM: the one that its `for` chose
    places: list[tuple[int, int]] = field(default_factory=list)  # a form's number, and its step
    guards: set[int] = field(default_factory=set)  # their expressions

    def is_claimed_by(self, graph: Generated, forms: Sequence[Form]) -> bool:
        """Whether the graph was made by way of this part."""
        steps = [at for number, at in self.places if forms[number] is graph.form]
        if self.part in (Part.FORM, Part.HOLDING):
            return bool(steps)
        return any((at, self.side) in graph.sides for at in steps)

    def switched_off(self, tables: Tables, forms: Sequence[Form]) -> ExitStack:
        """A graph has reached the part if the engine treats it otherwise in this `with` block."""
        stack = ExitStack()
        for number, at in self.places:
            if self.part is Part.FORM:
                stack.enter_context(tables.without_form(forms[number].row))
            elif self.part is Part.ALTERNATIVE:
                stack.enter_context(tables.without_side(forms[number].row, at, self.side))
        for guard in self.guards:
            stack.enter_context(tables.with_failing(guard))
        return stack

    def aim(self, forms: Sequence[Form], place: tuple[int, int]) -> dict[Label, Any]:
        """The decisions that lead to one of its places."""
        number, goal = place
        steps, decisions = forms[number].steps, dict[Label, Any]({FORM: number})
        for at, step in enumerate(steps[:goal]):
            if step.kind == StepKind.CHOICE and goal < steps[step.b - 1].b:
                decisions[side_label(at)] = goal < step.b
        if self.part is Part.FAILING:
            decisions[BROKEN_GUARD] = self.span
        elif self.part not in (Part.FORM, Part.HOLDING):
            decisions[side_label(goal)] = self.side
        return decisions


def _form_goal(tables: Tables, form: Form, forms: Sequence[Form]) -> Goal:
    def operators(form: Form) -> list[int]:
        return [step.b for step in form.steps if step.kind == StepKind.NODE]

    span = form.steps[-1].span
    siblings = [operators(other) for other in forms if other.steps[-1].span == span]
    own = (row for row in operators(form) if not all(row in rows for rows in siblings))
    op = next(map(tables.operator, own), None)
    return Goal(Part.FORM, tables.span(span), f"arm for {op.name}" if op else "arm", operator=op)


def _alternatives(tables: Tables, form: Form, at: int) -> Iterator[Goal]:
    choice = form.steps[at]
    ends = {True: choice.b - 1, False: form.steps[choice.b - 1].b}
    for left, start in ((True, at + 1), (False, choice.b)):
        first = form.steps[start] if start < ends[left] else None
        holds_more = (
            first and first.kind == StepKind.CHOICE and (form.steps[first.b - 1].b == ends[left])
        )
        if not holds_more:
            span = tables.span((first or choice).span)
            yield Goal(Part.ALTERNATIVE, span, f"`{span.text if first else '_'}`", left)


def _operands(tables: Tables, form: Form, at: int) -> Iterator[Goal]:
    step = form.steps[at]
    node = next(s for s in form.steps if s.kind == StepKind.NODE and s.c == step.a)
    op = tables.operator(node.b)
    params = [param for param in op.versions[-1].params if param.key == step.b]
    is_optional = params and params[0].optional and params[0].default is None
    if is_optional and presence(tables, form, at) is None:
        for part in (Part.GIVEN, Part.LEFT_OUT):
            text = f"the `{params[0].name}` of {op.name}"
            yield Goal(part, tables.span(step.span), text, part is Part.GIVEN)


def _guards(tables: Tables, rows: Sequence[int]) -> Iterator[Goal]:
    for expr in (expr for row in rows for expr in tables.expr(row).all()):
        if expr.kind == ExprKind.WHERE:
            span = tables.span(expr.span)
            yield Goal(Part.HOLDING, span, f"`{span.text}`", guards={expr.row})
            yield Goal(Part.FAILING, span, f"`{span.text}`", message=expr.a)


def _goals_at(tables: Tables, form: Form, forms: Sequence[Form], at: int) -> Iterator[Goal]:
    step = form.steps[at]
    if step.kind == StepKind.CHOICE:
        yield from _alternatives(tables, form, at)
    elif step.kind == StepKind.PARAM:
        yield from _operands(tables, form, at)
    elif step.kind in (StepKind.GUARD, StepKind.LET):
        yield from _guards(tables, [step.b])
    elif step.kind == StepKind.ACCEPT:
        yield _form_goal(tables, form, forms)
        yield from _guards(tables, form.rewrites)


def goals_of(tables: Tables, forms: Sequence[Form]) -> list[Goal]:
    goals: dict[Hashable, Goal] = {}
    for number, form in enumerate(forms):
        for at, step in enumerate(form.steps):
            for goal in _goals_at(tables, form, forms, at):
                apart = {Part.FORM: number, Part.ALTERNATIVE: tables.span(step.span)}.get(goal.part)
                merged = goals.setdefault((goal.part, goal.span, goal.side, apart), goal)
                merged.places.append((number, at))
                merged.guards |= goal.guards
    return [*goals.values()]
