"""Copies of what the library hands out, which stay valid once the model is gone."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from rewire import _native
from rewire._errors import OptionError
from rewire._graph import Node, copy_node, described, texts
from rewire._native import decode, library

Kind = Literal["phase", "miss", "match", "rewrite"]  # in the order of rw_event_kind
EVERY_KIND: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Event:
    """What a tracer receives. Members that do not apply to its kind are empty."""

    kind: Kind
    phase: str
    rule: str
    file: str  # of the step that failed, or of the rule's name
    line: int
    root: Node | None
    matched: tuple[Node, ...]
    made: tuple[Node, ...]  # by a rewrite
    bindings: dict[str, str]  # of a match, in .rw notation
    cause: str  # of a miss, as are the rest
    node: Node | None
    other_user: Node | None
    expected: str
    found: str
    message: str
    notes: tuple[str, ...] = ()  # where facts were lost, and what the names such as _d12 mean


@dataclass(frozen=True)
class Stats:
    """Constant nodes are not counted. Operators outside the standard are named DOMAIN.NAME."""

    nodes_before: int
    nodes_after: int
    rewrites: dict[str, int]  # by rule
    withheld: dict[str, int]  # by assumption: the matches that it would have let a rule rewrite
    operators_before: dict[str, int]
    operators_after: dict[str, int]
    notes: tuple[str, ...] = field(default=(), compare=False)  # that end the summary


def kind_mask(kinds: Kind | Iterable[Kind]) -> int:
    chosen = {kinds} if isinstance(kinds, str) else {*kinds}
    if unknown := chosen.difference(EVERY_KIND):
        raise OptionError(f"there is no event {min(unknown)!r}; there are: {', '.join(EVERY_KIND)}")
    return sum(1 << EVERY_KIND.index(kind) for kind in chosen)


def _optional_node(node: int | None) -> Node | None:
    return copy_node(node) if node else None


def _notes(event: _native.Event, copy: Event) -> tuple[str, ...]:
    nodes = (*copy.matched, *copy.made, copy.node, copy.other_user)
    shown = " ".join([copy.expected, copy.found, *copy.bindings.values(), *map(str, nodes)])
    loss = described(library().rw_value_explain, event.lost) if event.lost else ""
    legend = described(library().rw_model_legend, event.model, shown.encode())
    return tuple(filter(None, [loss, *legend.split("\n")]))


def copy_event(event: _native.Event) -> Event:
    kind = EVERY_KIND[event.kind]
    copy = Event(
        kind=kind,
        phase=decode(event.phase),
        rule=decode(event.rule),
        file=decode(event.span.file),
        line=event.span.line,
        root=_optional_node(event.root),
        matched=tuple(map(copy_node, event.matched[: event.matched_count])),
        made=tuple(map(copy_node, event.made[: event.made_count])),
        bindings={decode(b.name): decode(b.text) for b in event.bindings[: event.binding_count]},
        cause=decode(library().rw_cause_name(event.cause)) if kind == "miss" else "",
        node=_optional_node(event.node),
        other_user=_optional_node(event.other_user),
        expected=decode(event.expected),
        found=decode(event.found),
        message=decode(event.message),
    )
    return replace(copy, notes=_notes(event, copy))


def _items(get: Callable[[int, int], Any], handle: int) -> Iterator[Any]:
    """The structs of a function that returns NULL past the last index."""
    pointers = itertools.takewhile(bool, (get(handle, index) for index in itertools.count()))
    return (pointer.contents for pointer in pointers)


def copy_stats(stats: int) -> Stats:
    c = library()
    rules = list(_items(c.rw_stats_rule, stats))
    withheld: dict[str, int] = {}
    for rule in rules:
        if rule.withheld:
            assumption = decode(rule.assumption)
            withheld[assumption] = withheld.get(assumption, 0) + rule.withheld
    operators = {
        f"{decode(op.domain)}.{decode(op.name)}".removeprefix("."): op
        for op in _items(c.rw_stats_operator, stats)
    }
    return Stats(
        nodes_before=c.rw_stats_nodes_before(stats),
        nodes_after=c.rw_stats_nodes_after(stats),
        rewrites={decode(rule.name): rule.rewrites for rule in rules if rule.rewrites},
        withheld=withheld,
        operators_before={name: op.before for name, op in operators.items() if op.before},
        operators_after={name: op.after for name, op in operators.items() if op.after},
        notes=tuple(decode(note).rstrip() for note in texts(c.rw_stats_note, stats)),
    )
