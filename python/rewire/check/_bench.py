"""Tries graphs and their mutants in the sandbox, each once."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from onnx import ModelProto

from rewire._feeds import Sizes
from rewire.check import _shrink
from rewire.check._mutate import mutated
from rewire.check._outcome import ORIGINAL_DIES, Kind, Outcome, Request
from rewire.check._sandbox import Sandbox
from rewire.check._trial import Trial

Steps = tuple[int, ...]

_MOST_STEPS = 6
_DRAWS_PER_MUTANT = 4  # a tiny example has few mutants, and they repeat


class Bench:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.sandbox = trial, Sandbox(trial)
        self.empty_inputs = True
        self.tried: dict[bytes, Outcome] = {}

    def attempt(self, request: Request) -> Outcome:
        request = request._replace(empty_inputs=self.empty_inputs)
        return self.sandbox.call(request, Outcome(Kind.UNCHECKED))

    def outcome(self, request: Request, is_example: bool = False) -> Outcome:
        if request.model not in self.tried:
            outcome = self.attempt(request)
            if outcome == ORIGINAL_DIES and is_example:  # as some fused operators do when empty
                self.empty_inputs = False
                outcome = self.attempt(request)
            if outcome.kind is Kind.FAULT:  # an earlier invalid graph may have corrupted memory
                self.sandbox.restart()
                outcome = self.attempt(request)
            self.tried[request.model] = outcome
        return self.tried[request.model]

    def mutant(self, root: ModelProto, steps: Steps, sizes: Sizes) -> Outcome:
        return self.outcome(Request(mutated(root, steps).SerializeToString(), sizes))

    def shrunk(self, root: ModelProto, steps: Steps, sizes: Sizes) -> Steps:
        fewer = (steps[:index] + steps[index + 1 :] for index in range(len(steps)))
        faulty = (rest for rest in fewer if self.mutant(root, rest, sizes).kind is Kind.FAULT)
        return steps if (rest := next(faulty, None)) is None else self.shrunk(root, rest, sizes)

    def with_small_inputs(self, model: ModelProto, sizes: Sizes) -> ModelProto:
        return _shrink.shrunk(model, lambda m: self.mutant(m, (), sizes).kind is Kind.FAULT)

    def faulty_mutants(
        self, root: ModelProto, sizes: Sizes, count: int, rng: Random
    ) -> Iterator[Steps]:
        """Goes on from the mutants where the rule still fires, as some faults take two changes."""
        firing: list[Steps] = [()]
        enough = len(self.tried) + count
        for _ in range(_DRAWS_PER_MUTANT * count):
            if (tried := len(self.tried)) >= enough:
                break
            steps = rng.choice([(), rng.choice(firing)])
            steps += tuple(rng.getrandbits(32) for _ in range(rng.choice((1, 1, 1, 2))))
            kind = self.mutant(root, steps, sizes).kind
            if kind is Kind.FAULT:
                yield self.shrunk(root, steps, sizes)
            if kind is Kind.SOUND and len(self.tried) > tried and len(steps) < _MOST_STEPS:
                firing.append(steps)
