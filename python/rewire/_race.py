"""Times several things in turn, so that the machine's changes of pace fall on all of them alike."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray


def race(
    runners: Sequence[Callable[[], object]],
    seconds: float,
    fewest_rounds: int,
    most_rounds: float = math.inf,
) -> NDArray[np.float64]:
    """Returns seconds by round and runner. Each has run once before, to warm up."""
    for run in runners:
        run()
    order = np.random.default_rng(0)
    rounds: list[NDArray[np.float64]] = []
    end = time.perf_counter() + seconds
    while len(rounds) < fewest_rounds or (len(rounds) < most_rounds and time.perf_counter() < end):
        rounds.append(np.empty(len(runners)))
        for turn in order.permutation(len(runners)):
            start = time.perf_counter()
            runners[turn]()
            rounds[-1][turn] = time.perf_counter() - start
    return np.array(rounds)
