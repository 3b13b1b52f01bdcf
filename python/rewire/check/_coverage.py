"""Which parts of a rule no graph has reached, and what stood in the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from rewire.check._goals import Goal, Part
from rewire.check._outcome import Kind, Outcome

_NO_GRAPH = "no sizes and types were found that fit it"
_NO_TRY = "none was aimed at it; give more --graphs"


def _obstacle(goal: Goal, outcome: Outcome | None) -> str:
    if outcome is None:
        return _NO_GRAPH
    if outcome.kind is not Kind.SOUND:
        return outcome.why or "the graph is folded before the rule sees it"
    return "it held each time" if goal.part is Part.FAILING else "the rule fires without it"


def _commonest(obstacles: Counter[str]) -> str:
    """What stopped the most graphs, of those that came to be."""
    ranked = (why for why, _ in obstacles.most_common() if why != _NO_GRAPH)
    return next(ranked, _NO_GRAPH) if obstacles else _NO_TRY


class Coverage:
    """Goals go by their numbers."""

    def __init__(self, goals: Sequence[Goal]) -> None:
        self.goals = goals
        self.unreached = {number: Counter[str]() for number in range(len(goals))}

    def note_reached(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.unreached.pop(number, None)

    def note_try(self, number: int, outcome: Outcome | None) -> None:
        """`outcome` is that of a graph that was aimed at the goal, if one could be made."""
        if number in self.unreached:
            self.unreached[number][_obstacle(self.goals[number], outcome)] += 1

    def least_tried(self, patience: int) -> int | None:
        """An unreached goal that has had fewer tries than that."""
        tries, number = min(((c.total(), n) for n, c in self.unreached.items()), default=(0, None))
        return number if tries < patience else None

    def gaps(self) -> list[tuple[Goal, str]]:
        return [(self.goals[number], _commonest(why)) for number, why in self.unreached.items()]
