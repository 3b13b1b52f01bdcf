"""Checks a candidate and times it beside a rival, in a process that may crash or be cut short."""

from __future__ import annotations

import math
import multiprocessing
import pickle
import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rewire import _referee, verify
from rewire._feeds import Arrays
from rewire._race import race

T = TypeVar("T")

FEWEST_ROUNDS = 5
MOST_ROUNDS = 300


class Unfit(Exception):
    """A model crashed, failed or disagreed."""


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Timing:
    share: float  # the candidate's time over the rival's
    noise: float  # as a fraction of that share


def summarize(races: Sequence[NDArray[np.float64]]) -> Timing:
    """Takes each feed's seconds by round, the rival's before the candidate's. Feeds count alike.

    The noise is half the width of a 95% confidence interval for the median of the rounds' ratios.
    """
    medians, margins = [], []
    for seconds in races:
        ratios = np.sort(np.log(seconds[:, 1] / seconds[:, 0]))
        outside = max(0, int((len(ratios) - 1.96 * math.sqrt(len(ratios))) / 2) - 1)
        medians.append(np.median(ratios))
        margins.append((ratios[-1 - outside] - ratios[outside]) / 2)
    return Timing(math.exp(np.mean(medians)), math.hypot(*margins) / len(margins))


def _serve(pipe: Connection, function: Callable[[], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends this process
    try:
        pipe.send(function())
    except (Unfit, verify.CannotVerifyError) as error:
        pipe.send(error)


def isolated(function: Callable[[], T], timeout: float) -> T:
    """The child is not forked, which the runtime's threads and a GPU's context forbid."""
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(far_end, function), daemon=True)
    end = time.monotonic() + timeout
    child.start()
    far_end.close()
    try:
        if not pipe.poll(max(0, end - time.monotonic())):
            raise OutOfTime
        answer: T = pipe.recv()
    except EOFError:
        raise Unfit("it crashes the runtime") from None
    finally:
        child.kill()
        child.join()
        pipe.close()
    if isinstance(answer, Exception):
        raise answer
    return answer


@dataclass
class _Answers:
    feeds: list[Arrays]
    timed: list[Arrays]
    # By feed, what the original gives as it is run here. The runtime's passes move a quantized
    # model's outputs by whole steps, so those without them are no better to compare with.
    outputs: list[Arrays]


@dataclass(frozen=True)
class Bench:
    original: Path
    answers: Path  # a scratch file, which the first duel writes for the others
    feeds: Path | None = None
    provider: str = _referee.CPU
    threads: int = 0
    tolerance: float | None = None

    def measure(self, rival: Path, candidate: Path, seconds: float, timeout: float) -> Timing:
        """Aims to take `seconds`. The first rival must be the original."""
        try:
            return isolated(partial(self._duel, rival, candidate, time.time() + seconds), timeout)
        except Unfit:
            if self.answers.exists():
                raise
            raise verify.CannotVerifyError("the original crashes the runtime") from None

    def _options(self) -> dict[str, Any]:
        return {"optimized": True, "threads": self.threads, "provider": self.provider}

    def _ask_original(self) -> tuple[Any, _Answers]:
        given = verify.load_feeds(self.feeds) if self.feeds else None
        session = _referee.open_original(self.original, **self._options())
        feeds = given or _referee.make_up_feeds(session)
        # Made-up feeds are small, and the largest is the nearest to real use.
        timed = given or [max(feeds, key=lambda feed: sum(a.size for a in feed.values()))]
        answers = _Answers(feeds, timed, list(_referee.answers(session, feeds)))
        self.answers.write_bytes(pickle.dumps(answers))
        return session, answers

    def _check(self, session: Any, answers: _Answers) -> None:
        for feed, wanted in zip(answers.feeds, answers.outputs, strict=True):
            outputs = _referee.run(session, feed)
            if faults := _referee.compare_outputs(feed, wanted, outputs, self.tolerance)[1]:
                raise Unfit(f"it disagrees: {faults[0]}")

    def _duel(self, rival: Path, candidate: Path, end: float) -> Timing:
        first, answers = (
            (None, pickle.loads(self.answers.read_bytes()))
            if self.answers.exists()
            else self._ask_original()
        )
        try:
            second = _referee.open_session(candidate, **self._options())
            self._check(second, answers)
            sessions = first or _referee.open_session(rival, **self._options()), second
            races = []
            for left, feed in zip(range(len(answers.timed), 0, -1), answers.timed, strict=True):
                runners = [partial(session.run, None, feed) for session in sessions]
                races.append(race(runners, (end - time.time()) / left, FEWEST_ROUNDS, MOST_ROUNDS))
        except Unfit:
            raise
        except Exception as error:  # ONNX Runtime's errors have no other base class
            raise Unfit(f"it fails: {_referee.one_line(error)}") from error
        return summarize(races)
