"""A small constraint solver: unification, constraints that wait for their variables, and search.

A term is None, a number, a string, a list or dict of terms, a Tensor, a Var, or any other object,
which equals only itself.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum, auto
from random import Random
from typing import Any, NamedTuple, TypeAlias

Term: TypeAlias = Any
Label: TypeAlias = tuple[Hashable, ...]  # names a decision alike in every graph of one pattern

_UNBOUND = object()
_MOST_CONFLICTS = 60
SIZES = (2, 3, 4, 2, 3, 4, 6, 1, 5, 8)


class Var:
    __slots__ = ("value", "watchers")

    def __init__(self) -> None:
        self.value: Term = _UNBOUND
        self.watchers: list[_Constraint] = []


class Tensor:
    __slots__ = ("bounds", "constant", "contents", "fill", "is_uniform", "shape", "source", "type")

    def __init__(self) -> None:
        self.source = Var()  # (node, result); two tensors are one if they share this
        self.type = Var()
        self.shape = Var()
        self.constant = Var()
        self.is_uniform = Var()
        self.fill = Var()  # the number that all its elements then equal
        self.contents = Var()  # the list of its elements
        self.bounds = Var()  # (least, greatest) of the elements that its user accepts


class Conflict(Exception):
    """The constraints cannot all hold."""


class Unknown(Exception):
    """A constraint must wait for one of its arguments to be bound; with none, for ever."""


class Stage(IntEnum):
    """The order of decisions. The early ones settle the most."""

    COUNT = auto()
    RANK = auto()
    ANY_RANK = auto()
    PARAMETER = auto()
    ATTRIBUTE = auto()
    BROADCAST = auto()
    SIZE = auto()
    ANY_SIZE = auto()
    TYPE = auto()
    NUMBER = auto()


def fresh(count: int) -> list[Term]:
    return [Var() for _ in range(count)]


def resolve(term: Term) -> Term:
    while type(term) is Var and term.value is not _UNBOUND:
        term = term.value
    return term


def is_open(term: Term) -> bool:
    return type(resolve(term)) is Var


def known(term: Term) -> Term:
    """Its outermost value."""
    if type(term := resolve(term)) is Var:
        raise Unknown(term)
    return term


def ground(term: Term) -> Term:
    """Its value, with those of all its items."""
    term = known(term)
    return [*map(ground, term)] if type(term) is list else term


class Dice:
    """Makes decisions at random, except that it repeats those that it is given."""

    def __init__(self, rng: Random, given: dict[Label, Any], plainness: float) -> None:
        self.rng, self.given, self.plainness = rng, given, plainness
        self.made: dict[Label, Any] = {}
        self.plain: dict[Label, Any] = {}

    def order(self, label: Label, options: Sequence[Any], even: bool) -> Iterator[Any]:
        """Each option once. The first is the plain one, and is favoured unless odds are `even`."""
        if not options:
            return
        self.plain[label] = options[0]
        firsts = [self.given[label]] if self.given.get(label, _UNBOUND) in options else []
        if not even and self.rng.random() < self.plainness:
            firsts.append(options[0])
        left, tried = list(options), []
        while left:
            option = firsts.pop(0) if firsts else left.pop(self.rng.randrange(len(left)))
            if option not in tried:
                tried.append(option)
                self.made[label] = option
                yield option

    def draw(self, label: Label, options: Sequence[Any], even: bool = False) -> Any:
        """The same label gets the same answer again."""
        if self.made.get(label, _UNBOUND) in options:
            return self.made[label]
        for option in self.order(label, options, even):
            return option
        raise Conflict


class _Constraint:
    __slots__ = ("is_pending", "origin", "run", "steers")

    def __init__(self, run: Callable[[], object], steers: bool, origin: int) -> None:
        self.run, self.steers, self.origin, self.is_pending = run, steers, origin, False


class _Offer(NamedTuple):
    var: Var
    stage: Stage
    options: Sequence[Any]
    make: Callable[[Any], Term] | None


class _GivenUp(Exception):
    pass


def _is_steered(var: Var) -> bool:
    return any(watcher.steers and watcher.is_pending for watcher in var.watchers)


class Solver:
    def __init__(self, dice: Dice, thresholds: Sequence[int]) -> None:
        """A size that a steering constraint waits for may also be one of the `thresholds`."""
        self.dice, self.thresholds = dice, thresholds
        # Where sizes are all alike, a rewrite that mixes up axes still keeps the shape.
        self.common_size = dice.draw(("common size",), (None, None, None, None, 2, 3), even=True)
        self.origin = 0  # of the constraint that runs, or ran last; those that it posts inherit it
        self.offers: dict[Label, _Offer | None] = {}
        self.trail: list[tuple[Callable[..., None], Any, Any, Any]] = []
        self.woken: list[_Constraint] = []
        self.posted: list[_Constraint] = []
        self.conflicts = 0

    def set(self, target: object, name: str, value: object) -> None:
        self.trail.append((setattr, target, name, getattr(target, name)))
        setattr(target, name, value)

    def undo(self, mark: int) -> None:
        while len(self.trail) > mark:
            restore, target, name, value = self.trail.pop()
            restore(target, name, value)
        self.woken.clear()
        self.posted.clear()

    def unify(self, a: Term, b: Term) -> None:
        a, b = resolve(a), resolve(b)
        if a is b:
            return
        # Binding the variable that nothing waits for lets a constraint run again without effect.
        if type(b) is Var and (type(a) is not Var or not b.watchers):
            a, b = b, a
        if type(a) is Var:
            self.set(a, "value", b)
            self.woken += a.watchers
        elif type(a) is Tensor or type(b) is Tensor:
            self.unify_tensor(*((a, b) if type(a) is Tensor else (b, a)))
        elif type(a) is type(b) is list and len(a) == len(b):
            for pair in zip(a, b, strict=True):
                self.unify(*pair)
        elif type(a) is type(b) is dict:
            for key in sorted(a.keys() & b.keys()):
                self.unify(a[key], b[key])
        elif a != b:
            raise Conflict

    def unify_tensor(self, tensor: Tensor, other: Term) -> None:
        if type(other) is Tensor:
            for name in Tensor.__slots__:
                self.unify(getattr(tensor, name), getattr(other, name))
        elif type(other) is list:
            self.unify([tensor.shape, tensor.contents], [[len(other)], other])
        elif isinstance(other, int | float):
            self.unify([tensor.constant, tensor.fill], [True, other])
            self.make_single(tensor)
        else:
            raise Conflict

    def make_single(self, tensor: Tensor) -> None:
        self.post(lambda: self.unify(tensor.shape, [1] * len(known(tensor.shape))))

    def post(self, run: Callable[[], object], steers: bool = False) -> None:
        """`run` is called until it no longer raises Unknown, and only then do its posts count.

        What a constraint that `steers` waits for is decided before the rest of its stage.
        """
        self.posted.append(_Constraint(run, steers, self.origin))

    def offer(
        self,
        term: Term,
        label: Label,
        stage: Stage,
        options: Sequence[Any],
        make: Callable[[Any], Term] | None = None,
    ) -> None:
        """Unless it is bound first, `term` will be one of the options, or made of one."""
        if type(var := resolve(term)) is Var:
            self.put(label, _Offer(var, stage, options, make))

    def put(self, label: Label, offer: _Offer | None) -> None:
        self.trail.append((dict.__setitem__, self.offers, label, self.offers.get(label)))
        self.offers[label] = offer

    def propagate(self) -> None:
        while self.posted or self.woken:
            for constraint in self.posted:
                self.set(constraint, "is_pending", True)
            batch = dict.fromkeys((*self.woken, *self.posted))
            self.woken, self.posted = [], []
            for constraint in batch:
                if constraint.is_pending:
                    self.attempt(constraint)

    def attempt(self, constraint: _Constraint) -> None:
        posted, self.origin = len(self.posted), constraint.origin
        try:
            constraint.run()
        except Unknown as waiting:
            del self.posted[posted:]
            for var in waiting.args:
                if constraint not in var.watchers:
                    var.watchers.append(constraint)
        else:
            self.set(constraint, "is_pending", False)

    def next_offer(self) -> tuple[Label, _Offer] | None:
        best, least = None, 2 * len(Stage) + 2
        for label, offer in self.offers.items():
            if offer and 2 * offer.stage < least and type(var := resolve(offer.var)) is Var:
                key = 2 * offer.stage + (not _is_steered(var))
                if key < least:
                    best, least = (label, offer), key
        return best

    def options(self, label: Label, offer: _Offer) -> Iterator[Any]:
        options = offer.options
        if options is SIZES and _is_steered(resolve(offer.var)):
            options = (*options, *self.thresholds)
        if offer.stage in (Stage.SIZE, Stage.ANY_SIZE) and self.common_size in options:
            yield self.common_size
        even = offer.stage in (Stage.SIZE, Stage.ANY_SIZE, Stage.NUMBER, Stage.ANY_RANK)
        yield from self.dice.order(label, options, even)

    def search(self) -> None:
        self.propagate()
        if not (found := self.next_offer()):
            return
        label, offer = found
        self.put(label, None)  # as an option may leave its variable open
        mark = len(self.trail)
        for option in self.options(label, offer):
            with suppress(Conflict):
                self.unify(offer.var, offer.make(option) if offer.make else option)
                self.search()
                return
            self.undo(mark)
            self.conflicts += 1
            if self.conflicts > _MOST_CONFLICTS:
                raise _GivenUp
        raise Conflict

    def solve(self) -> None:
        """Decides all that was offered. Starting afresh is quicker than a long search."""
        try:
            self.search()
        except (_GivenUp, RecursionError):
            raise Conflict from None
