"""Climbs from the starting flags, a choice at a time, while the model gets faster."""

from __future__ import annotations

import hashlib
import math
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import rewire
from rewire._events import copy_stats
from rewire._run import Run
from rewire.tune._measure import OutOfTime, Timing, Unfit
from rewire.tune._settings import Choice, Settings

# Takes the rival, the candidate, the seconds to aim for, and the seconds that it must not pass.
Measure = Callable[[Path, Path, float, float], Timing]

# Two loads of one file differ by about this much, which the rounds of one load do not show.
LEAST_NOISE = 0.01
# A gain must show again after a fresh load, unless it is this large and this many times its noise.
PLAIN_GAIN, PLAIN_RATIO = 0.1, 3
LONGEST_TRIAL = 10  # seconds


@dataclass(frozen=True)
class Trial:
    what: str
    verdict: str
    share: float | None = None  # of the original's time
    noise: float = 0


@dataclass
class Candidate:
    what: str
    settings: Settings | None  # None for the original
    chosen: dict[Choice, bool] = field(default_factory=dict)
    path: Path = Path()
    share: float = 1


class Variant(NamedTuple):
    choice: Choice
    changes: int  # the rewrites that it adds or takes away
    candidate: Candidate


def _gain(timing: Timing) -> float:
    return -math.log(timing.share)


def _noise(timing: Timing) -> float:
    return max(timing.noise, LEAST_NOISE)


def _digest(folder: Path) -> bytes:
    """Of a model and its external data."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()


class Search:
    def __init__(
        self,
        model: Path,
        start: Settings,
        scratch: Path,
        measure: Measure,
        seconds: float,
        tell: Callable[[str], object] = len,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`tell` is told of each trial as it begins."""
        self.start, self.scratch, self.measure = start, scratch, measure
        self.tell, self.clock, self.end = tell, clock, clock() + seconds
        self.original = Candidate("the original", None, path=model)
        self.best = self.original  # among Rewire's results, once one of them agrees
        self.trials: list[Trial] = []
        self.finished = False
        self.pending = 0  # trials that are known to follow this one
        self.saving = 0.0  # the seconds that it takes to write a result
        self.seen: set[bytes] = set()
        self.counted: dict[Settings, Counter[str]] = {}

    def run(self) -> Settings | None:
        """Returns the settings of the fastest result, or None if that is the original."""
        with suppress(OutOfTime):
            self.climb()
            self.weigh_the_original()
            self.finished = True
        slower = self.best.share > 1 + LEAST_NOISE + self.noise_of(self.best)
        return None if slower and not self.finished else self.best.settings

    def climb(self) -> None:
        choices = self.start.choices()
        tried: dict[Choice, Candidate] = {}  # against which best result
        start = Candidate("the starting flags", self.start)
        self.pending = len(list(self.variants(start, choices)))
        self.challenge(start)
        while True:
            base = start if self.best is self.original else self.best
            variants = list(self.variants(base, [c for c in choices if tried.get(c) is not base]))
            if not variants:
                return
            # Time may run out, so what has never been tried goes first, and then what changes most.
            variants.sort(key=lambda variant: (variant.choice in tried, -variant.changes))
            before = self.best
            for number, (choice, _, candidate) in enumerate(variants, 1):
                self.pending = len(variants) - number
                tried[choice] = base
                self.challenge(candidate)
                if self.best is not before:
                    break

    def variants(self, base: Candidate, choices: list[Choice]) -> Iterator[Variant]:
        """Switches each choice in the ways that change what is rewritten."""
        rewrites = self.rewrites(self.start.choosing(base.chosen))
        for choice in choices:
            fired = any(rewrites[rule] for rule in choice.rules)
            all_on = base.chosen.get(choice, choice.on)
            for on in [False] * fired + [True] * (not all_on):
                chosen = base.chosen | {choice: on}
                settings = self.start.choosing(chosen)
                try:
                    others = self.rewrites(settings)
                except rewire.LimitError:  # the rules then undo each other
                    continue
                if changes := ((others - rewrites) + (rewrites - others)).total():
                    what = f"{choice.name} {'on' if on else 'off'}"
                    yield Variant(choice, changes, Candidate(what, settings, chosen))

    def weigh_the_original(self) -> None:
        """If it wins, a run without rules is as good, and flags can give that."""
        self.pending = 0
        if self.best is not self.original:
            if self.best.share <= 1 + LEAST_NOISE:
                return
            self.challenge(self.original)
        if self.best is self.original:
            self.challenge(Candidate("no rules", self.start.without_rules()), tie_wins=True)

    def challenge(self, candidate: Candidate, *, tie_wins: bool = False) -> None:
        """The first result that agrees becomes the best, however slow, as it may be bettered."""
        if candidate.settings and not self.write_if_new(candidate, candidate.settings):
            return
        rival = self.best
        try:
            timing = self.duel(candidate)
            if rival is self.original:
                wins = not tie_wins or _gain(timing) > -_noise(timing)
            else:
                timing = self.confirmed(candidate, timing)
                wins = _gain(timing) > _noise(timing)
        except Unfit as fault:
            wins = False
            self.trials.append(Trial(candidate.what, str(fault)))
        else:
            candidate.share = rival.share * timing.share if candidate.settings else 1
            same = abs(_gain(timing)) <= _noise(timing)
            verdict = "no different" if same else "faster" if timing.share < 1 else "slower"
            self.trials.append(Trial(candidate.what, verdict, candidate.share, _noise(timing)))
        self.best, loser = (candidate, rival) if wins else (rival, candidate)
        if loser.settings:
            shutil.rmtree(loser.path.parent)

    def confirmed(self, candidate: Candidate, first: Timing) -> Timing:
        """A gain that is neither plain nor unlikely is measured again, and the two are pooled."""
        unlikely = max(LEAST_NOISE, first.noise / 2)
        if not unlikely < _gain(first) <= max(PLAIN_GAIN, PLAIN_RATIO * first.noise):
            return first
        second = self.duel(candidate)
        in_rounds = math.hypot(first.noise, second.noise) / 2
        between_loads = abs(_gain(first) - _gain(second)) / 2 + LEAST_NOISE
        return Timing(math.sqrt(first.share * second.share), max(in_rounds, between_loads))

    def duel(self, candidate: Candidate) -> Timing:
        left = self.time_left()
        self.tell(f"{candidate.what}, against {self.best.what}")
        # Half of the time is kept for confirming gains, and for what they bring into play.
        seconds = min(left / (2 * self.pending + 2), LONGEST_TRIAL)
        return self.measure(self.best.path, candidate.path, seconds, left)

    def noise_of(self, candidate: Candidate) -> float:
        return max((t.noise for t in self.trials if t.what == candidate.what), default=0)

    def time_left(self) -> float:
        """Keeps enough to write the result."""
        left = self.end - self.clock() - self.saving
        if left <= 0:
            raise OutOfTime
        return left

    def rewrites(self, settings: Settings) -> Counter[str]:
        """Weights are not touched until a model is saved, so this is quick at any size."""
        if settings not in self.counted:
            with Run(guesses=False) as run:
                run.configure(settings.options())
                stats = copy_stats(run.optimize(self.original.path))
            self.counted[settings] = Counter(stats.rewrites)
            self.time_left()
        return self.counted[settings]

    def write_if_new(self, candidate: Candidate, settings: Settings) -> bool:
        if self.time_left() < self.saving:
            raise OutOfTime
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        candidate.path = folder / "model.onnx"
        began = self.clock()
        rewire.optimize(self.original.path, output=candidate.path, **settings.options())
        digest = _digest(folder)
        self.saving = max(self.saving, self.clock() - began)
        if digest in self.seen:
            shutil.rmtree(folder)
            return False
        self.seen.add(digest)
        return True
