"""What is asked of the sandbox about one graph, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from rewire._feeds import Sizes
from rewire.check._inputs import Feed


class Kind(Enum):
    IDLE = auto()  # the rule does not fire
    UNCHECKED = auto()  # there is nothing to compare the result with
    SOUND = auto()
    FAULT = auto()


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    why: str = ""
    feed: Feed | None = None
    reached: tuple[int, ...] = ()  # goals


class Request(NamedTuple):
    model: bytes
    sizes: Sizes  # that suit its symbols
    probes: tuple[int, ...] = ()  # the goals that it may reach
    node_count: int = 0  # of the pattern from which it was generated, if it was
    empty_inputs: bool = True  # whether to try them


# Says what the outcome is, should the process die next.
Will = Callable[[Outcome], None]

ORIGINAL_DIES = Outcome(Kind.UNCHECKED, "ONNX Runtime crashes on the original")
