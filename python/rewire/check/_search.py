"""Walks from an example through its mutants, looking for one that the rule gets wrong."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from random import Random

from onnx import ModelProto

from rewire.check import _graph
from rewire.check._examples import Example
from rewire.check._mutate import keep_form, mutated
from rewire.check._sandbox import Sandbox
from rewire.check._trial import ORIGINAL_DIES, Kind, Outcome, Request, Trial

Steps = tuple[int, ...]

_MOST_STEPS = 6
_DRAWS_PER_MUTANT = 4  # a tiny example has few mutants, and they repeat


@dataclass(frozen=True)
class Settings:
    seed: int
    mutants: int
    import_folders: tuple[str, ...]


@dataclass
class Finding:
    """`outcome` is that of the counterexample if there is one, or else of the example itself."""

    outcome: Outcome
    counterexample: ModelProto | None = None
    # Only rules make private operators, and it may be that none makes one of this form.
    doubtful: bool = False
    compared: int = 0


class _Search:
    def __init__(self, example: Example, settings: Settings) -> None:
        self.root = _graph.loosened(ModelProto.FromString(example.model))
        # An example meets the same mutants whatever else is checked, and wherever it is written.
        seed = zlib.crc32(f"{settings.seed} {example.rule}".encode() + example.model)
        self.rng = Random(seed)
        self.trial = Trial(example, settings.import_folders, seed)
        self.sandbox = Sandbox(self.trial)
        self.empty_inputs = True
        self.tried: dict[bytes, Outcome] = {}

    def close(self) -> None:
        self.sandbox.close()
        self.trial.close()

    def attempt(self, data: bytes) -> Outcome:
        return self.sandbox.call(Request(data, self.empty_inputs), Outcome(Kind.UNCHECKED))

    def outcome(self, steps: Steps) -> Outcome:
        data = mutated(self.root, steps).SerializeToString()
        if data not in self.tried:
            outcome = self.attempt(data)
            if outcome == ORIGINAL_DIES and not steps:  # as some fused operators do when empty
                self.empty_inputs = False
                outcome = self.attempt(data)
            if outcome.kind is Kind.FAULT:  # an earlier invalid graph may have corrupted memory
                self.sandbox.restart()
                outcome = self.attempt(data)
            self.tried[data] = outcome
        return self.tried[data]

    def faults(self, mutants: int) -> Iterator[Steps]:
        """Goes on from the mutants where the rule still fires, as some faults take two changes."""
        if self.outcome(()).kind is Kind.FAULT:
            yield ()
        firing: list[Steps] = [()]
        for _ in range(_DRAWS_PER_MUTANT * mutants):
            tried = len(self.tried)
            if tried > mutants:
                break
            steps = self.rng.choice([(), self.rng.choice(firing)])
            steps += tuple(self.rng.getrandbits(32) for _ in range(self.rng.choice((1, 1, 1, 2))))
            kind = self.outcome(steps).kind
            if kind is Kind.FAULT:
                yield self.shrunk(steps)
            if kind is Kind.SOUND and len(self.tried) > tried and len(steps) < _MOST_STEPS:
                firing.append(steps)

    def shrunk(self, steps: Steps) -> Steps:
        fewer = (steps[:index] + steps[index + 1 :] for index in range(len(steps)))
        faulty = next((rest for rest in fewer if self.outcome(rest).kind is Kind.FAULT), None)
        return steps if faulty is None else self.shrunk(faulty)


def check(example: Example, settings: Settings) -> Finding:
    with closing(_Search(example, settings)) as search:
        finding = Finding(search.outcome(()))
        for steps in search.faults(0 if example.assumptions else settings.mutants):
            doubtful = example.has_private_operators and not keep_form(steps)
            finding = Finding(search.outcome(steps), mutated(search.root, steps), doubtful)
            if not doubtful:
                break
        finding.compared = sum(outcome.kind is Kind.SOUND for outcome in search.tried.values())
        return finding
