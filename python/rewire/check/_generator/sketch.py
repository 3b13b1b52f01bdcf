"""Runs a pattern backwards: each step states of a new graph what it would test of an old one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from rewire.check._generator.conditions import Slots
from rewire.check._generator.loans import Loan, Loans, borrow
from rewire.check._generator.node import Context, Node
from rewire.check._generator.relations import RELATIONS, Relation
from rewire.check._generator.solver import (
    Conflict,
    Label,
    Stage,
    Tensor,
    Term,
    Var,
    fresh,
    is_open,
    known,
    resolve,
)
from rewire.check._tables import STEP_TAKES_MATCHED, ExprKind, Form, Param, Step, StepKind, Tables

# A step of these kinds fails on a parameter that is absent.
_NEED_A_VALUE = (
    *(StepKind.PRESENT, StepKind.NODE, StepKind.CONSTANT),
    *(StepKind.LIST, StepKind.TYPE, StepKind.SHAPE),
)
_FIRST_RELATED_OPSET = 11  # earlier versions have other parameters
_HANDLERS = [f"on_{kind.name.lower()}" for kind in StepKind]

SIDE = "side"


def side_label(step: int) -> Label:
    """Of the decision whether to take the left side of a CHOICE, or to give an optional operand."""
    return (SIDE, step)


def _relation(node: Node) -> Relation | None:
    is_early = node.version.opsets[-1] < _FIRST_RELATED_OPSET
    return None if node.op.domain or is_early else RELATIONS.get(node.op.name)


class Sketch:
    def __init__(self, context: Context, form: Form, loans: Loans) -> None:
        self.context, self.form, self.loans = context, form, loans
        self.tables, self.conditions = context.conditions.tables, context.conditions
        self.solver, self.dice = self.conditions.solver, self.conditions.solver.dice
        self.unify = self.solver.unify
        self.root = Tensor()
        self.nodes: list[Node] = []
        self.item: Label = ()  # the places in the lists that are being walked
        self.sides: set[tuple[int, bool]] = set()  # the steps that had two ways, and the way taken

    def draw(self) -> None:
        """Leaves every term of `nodes` decided, or raises Conflict."""
        slots: Slots = {0: self.root}
        self.walk(0, len(self.form.steps), slots)
        rewrites = self.form.rewrites
        if rewrites and self.dice.draw(("steers the rewrite",), (True, True, True, False)):
            rewrite = self.tables.expr(self.dice.draw(("rewrite",), rewrites))
            self.conditions.keep_shapes(rewrite, slots)
            self.conditions.steer_guards(rewrite, slots, ())
            if self.dice.draw(("steers branches",), (False, False, True), even=True):
                self.conditions.steer_branches(rewrite, slots)
        for node in self.nodes:
            self.solver.origin = node.step
            self.complete(node)
        self.solver.solve()

    def loan(self, node: Node) -> Loan | None:
        loans = [] if _relation(node) else self.loans.get((node.op.domain, node.op.name), [])
        label = (*node.label, "loan")
        return loans[self.dice.draw(label, range(len(loans)), even=True)] if loans else None

    def presences(self, node: Node, param: Param) -> tuple[bool, ...]:
        """Mostly, an optional parameter is given if it is in the example."""
        usual = (loan := self.loan(node)) is not None and loan.given(node, param) is not None
        return (*[usual] * 5, not usual) if loan else (False, True)

    def complete(self, node: Node) -> None:
        for param in node.version.params:
            if param.name in node.args or not node.may_lack(param):
                node.argument(param)
            else:
                options = self.presences(node, param)
                node.argument(param, self.dice.draw((*node.label, param.name), options))
        # Some operators take all of their optional results or none.
        has_all = len(node.results) > 1 and self.dice.draw((*node.label, "all"), (0, 1), even=True)
        for place, result in enumerate(node.version.results):
            if has_all or not result.optional:
                node.result(place)
        self.solver.post(node.leave_open)
        self.solver.post(partial(self.relate, node, self.loan(node)))

    def relate(self, node: Node, loan: Loan | None) -> None:
        for param in filter(lambda param: param.variadic, node.version.params):
            for operand in node.terms(param):
                known(operand)
        try:
            if relation := _relation(node):
                relation(node)
            else:
                borrow(node, loan)
        except IndexError:  # a shape was drawn with too few axes for this operator
            raise Conflict from None

    def walk(self, at: int, end: int, slots: Slots) -> None:
        while at < end:
            step, self.solver.origin = self.form.steps[at], at
            jumps = getattr(self, _HANDLERS[step.kind])(step, (at, *self.item), slots)
            at = step.b if jumps else at + 1
            self.solver.propagate()

    def take_side(self, label: Label, options: tuple[bool, ...] = (True, False)) -> bool:
        at, *item = label
        assert isinstance(at, int)
        side = bool(self.dice.draw((*side_label(at), *item), options, even=True))
        self.sides.add((at, side))
        return side

    def tensor(self, term: Term) -> Tensor:
        if is_open(term):
            self.unify(term, Tensor())
        if type(tensor := resolve(term)) is not Tensor:
            raise Conflict
        return tensor

    # ---- Nodes

    def on_node(self, step: Step, label: Label, slots: Slots) -> None:
        op, tensor = self.tables.operator(step.b), self.tensor(slots.get(step.a))
        if is_open(tensor.source):
            versions = (v for v in op.versions if op.domain or self.conditions.opset in v.opsets)
            if (version := next(versions, None)) is None:
                raise Conflict
            self.nodes.append(Node(self.context, op, version, label))
            self.unify(tensor, self.nodes[-1].result(step.d))
        node, result = known(tensor.source)
        if node.op is not op or result != step.d:
            raise Conflict
        slots[step.c] = node

    def on_user(self, step: Step, label: Label, slots: Slots) -> None:
        slots[step.c] = Tensor()  # the steps that follow match it from above

    def on_result(self, step: Step, label: Label, slots: Slots) -> None:
        node = slots[step.a]
        results = node.version.results
        exists = step.b < len(results) or results[-1].variadic
        is_made = exists and (
            not results[min(step.b, len(results) - 1)].optional
            or any(node.results[step.b : step.b + 1])
            or self.dice.draw(label, (True, False), even=True)
        )
        slots[step.c] = node.result(step.b) if is_made else None
        for index in range(step.d):
            node.result(index)

    def on_results(self, step: Step, label: Label, slots: Slots) -> None:
        count = max(self.dice.draw(label, (2, 2, 3, 1)), len(slots[step.a].results))
        slots[step.c] = [slots[step.a].result(index) for index in range(count)]

    def on_param(self, step: Step, label: Label, slots: Slots) -> None:
        node = slots[step.a]
        if (param := node.param(step.b)) is None:
            slots[step.c] = None
        elif param.name in node.args or not node.may_lack(param):
            slots[step.c] = node.argument(param)
        else:
            slots[step.c] = node.argument(param, self.is_present(node, param, label, slots))

    def is_present(self, node: Node, param: Param, label: Label, slots: Slots) -> bool:
        assert isinstance(label[0], int)
        verdict = presence(self.tables, self.form, label[0])
        following = self.form.steps[label[0] + 1]
        if verdict is None and following.kind == StepKind.UNIFY and following.c in slots:
            return resolve(slots[following.c]) is not None
        return self.take_side(label, self.presences(node, param)) if verdict is None else verdict

    def on_pair(self, step: Step, label: Label, slots: Slots) -> None:
        node = slots[step.a]
        first, second = node.version.params[0], node.version.params[1:2]
        if first.variadic:
            self.unify(node.argument(first), pair := [Tensor(), Tensor()])
        else:
            pair = [node.argument(first), node.argument(second[0])]
        slots[step.b], slots[step.c] = pair[:: self.dice.draw(label, (1, -1))]

    def others(self, step: Step, node: Node) -> Iterator[Param]:
        return (param for param in node.version.params if not step.b >> param.key & 1)

    def on_others(self, step: Step, label: Label, slots: Slots) -> None:
        node = slots[step.a]
        for param in self.others(step, node):
            self.unify(node.argument(param, present=False), node.default(param))

    def on_rest(self, step: Step, label: Label, slots: Slots) -> None:
        slots[step.c] = slots[step.a].op  # the rests of two nodes are rarely compared

    # ---- Values

    def on_unify(self, step: Step, label: Label, slots: Slots) -> None:
        self.unify(slots.setdefault(step.c, slots.get(step.a)), slots.get(step.a))

    def on_present(self, step: Step, label: Label, slots: Slots) -> None:
        if resolve(slots.get(step.a)) is None:
            raise Conflict

    def on_constant(self, step: Step, label: Label, slots: Slots) -> None:
        if type(term := resolve(slots.get(step.a))) is Tensor:
            self.unify(term.constant, True)

    def on_type(self, step: Step, label: Label, slots: Slots) -> None:
        slots[step.c] = self.tensor(slots.get(step.a)).type

    def on_shape(self, step: Step, label: Label, slots: Slots) -> None:
        slots[step.c] = self.tensor(slots.get(step.a)).shape

    def on_equal(self, step: Step, label: Label, slots: Slots) -> None:
        expr, subject = self.tables.expr(step.b), slots.get(step.a)
        # An absent parameter may have a default that depends on the node, which the engine knows.
        if resolve(subject) is not None:
            self.conditions.equate(subject, expr, slots)

    def on_let(self, step: Step, label: Label, slots: Slots) -> None:
        expr = self.tables.expr(step.b)
        self.conditions.equate(slots.setdefault(step.c, Var()), expr, dict(slots))
        self.conditions.steer_guards(expr, dict(slots), label)

    def on_guard(self, step: Step, label: Label, slots: Slots) -> None:
        self.conditions.steer_guards(self.tables.expr(step.b), slots, label)

    # ---- Lists

    def on_list(self, step: Step, label: Label, slots: Slots) -> None:
        if (subject := resolve(slots.get(step.a))) is None:
            raise Conflict
        items = slots[step.c] = subject.contents if type(subject) is Tensor else subject

        def check() -> None:
            if type(found := known(items)) is not list or len(found) < step.b:
                raise Conflict
            self.unify(subject, found)

        if not step.d:
            self.unify(items, fresh(step.b))
        self.solver.post(check)

    def on_item(self, step: Step, label: Label, slots: Slots) -> None:
        items, item = slots[step.a], Var()
        slots[step.c] = item

        def take() -> None:
            if len(known(items)) <= step.b:
                raise Conflict
            self.unify(item, known(items)[-1 - step.b if step.d else step.b])

        self.solver.post(take)

    def on_sublist(self, step: Step, label: Label, slots: Slots) -> None:
        whole, part = slots[step.a], Var()
        slots[step.c] = part

        def narrow() -> None:
            items = known(whole)
            self.unify(part, items[step.b : max(len(items) - step.d, 0)])

        self.solver.post(narrow)
        self.solver.post(lambda: self.unify(whole, [*fresh(step.b), *known(part), *fresh(step.d)]))

    def on_split(self, step: Step, label: Label, slots: Slots) -> None:
        whole, front, back, cut = slots[step.a], Var(), Var(), Var()
        slots[step.b], slots[step.c] = front, back

        def divide() -> None:
            items = known(whole)
            self.solver.offer(cut, label, Stage.COUNT, range(len(items) - step.d + 1))
            self.unify([front, back], [items[: known(cut)], items[known(cut) :]])

        self.solver.post(divide)

    def on_gather(self, step: Step, label: Label, slots: Slots) -> bool:
        assert isinstance(label[0], int)
        has_root = any(
            inner.kind == StepKind.USER and inner.flags & STEP_TAKES_MATCHED
            for inner in self.form.steps[label[0] : step.b]
        )
        siblings = [Tensor() for _ in range(self.dice.draw(label, (1, 1, 2, 2, 0)))]
        slots[step.c] = [self.root, *siblings] if has_root else siblings
        return True

    def on_each(self, step: Step, label: Label, slots: Slots) -> bool:
        assert isinstance(label[0], int)
        if is_open(slots[step.a]):
            self.unify(slots[step.a], fresh(self.dice.draw(label, (2, 2, 1, 3))))
        kept, outer, turns = self.form.steps[step.d + 1 : step.b], self.item, []
        for place, item in enumerate(known(slots[step.a])):
            self.item = (*outer, place) if place else outer
            turns.append(own := slots | {step.c: item})
            self.walk(label[0] + 1, step.d, own)
            slots |= {s.a: own[s.a] for s in kept if s.kind == StepKind.SHARE and s.a in own}
        self.item = outer
        slots |= {s.c: [own.get(s.a) for own in turns] for s in kept if s.kind == StepKind.COLLECT}
        return True

    # ---- Control. These return whether to go to the step's b.

    def on_choice(self, step: Step, label: Label, slots: Slots) -> bool:
        return not self.take_side(label)

    def on_jump(self, step: Step, label: Label, slots: Slots) -> bool:
        return True

    def on_if_none(self, step: Step, label: Label, slots: Slots) -> bool:
        return resolve(slots.get(step.a)) is None

    def on_accept(self, step: Step, label: Label, slots: Slots) -> None:
        pass


def presence(tables: Tables, form: Form, at: int) -> bool | None:
    """Whether the pattern wants the parameter that a PARAM step reads, or None if it takes both."""
    following = form.steps[at + 1]
    if following.a != form.steps[at].c:
        return None
    if following.kind == StepKind.EQUAL:
        return bool(tables.expr(following.b).kind != ExprKind.NONE)
    return True if following.kind in _NEED_A_VALUE else None
