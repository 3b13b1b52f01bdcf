"""Compares a graph with what a rule made of it, on many feeds. This runs in the sandbox."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from onnx import ModelProto

from rewire._feeds import Arrays
from rewire.check import _oracle
from rewire.check._inputs import Feed, Feeds
from rewire.check._oracle import Rejected, Runner
from rewire.check._outcome import ORIGINAL_DIES, Kind, Outcome, Request, Will
from rewire.check._sandbox import CPU_SECONDS

_RUNTIME_DOMAINS = ("", "ai.onnx", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc")


def without_body(model: ModelProto) -> str:
    """An operator that ONNX Runtime cannot know and that the model does not define, or ""."""
    defined = {(function.domain, function.name) for function in model.functions}
    for node in model.graph.node:
        if node.domain not in _RUNTIME_DOMAINS and (node.domain, node.op_type) not in defined:
            return f"{node.domain}.{node.op_type}"
    return ""


def _answered_feeds(
    original: Runner, request: Request, rng: Generator
) -> Iterator[tuple[Feed, Arrays]]:
    """The feeds that the promise covers, each with the original's outputs."""
    for feed in Feeds(original.model, request.sizes, rng).all(original.accepts):
        with suppress(Rejected):
            if not feed.has_empty_input() or (
                request.empty_inputs and not _oracle.attends_to_nothing(original, feed.arrays)
            ):
                yield feed, original.run(feed.arrays)


@dataclass(frozen=True)
class Judge:
    seed: int
    tolerance: float
    assumes: bool
    is_switched_off: Callable[[bytes], bool]

    def __call__(self, data: bytes, rewritten: bytes, request: Request, will: Will) -> Outcome:
        will(ORIGINAL_DIES)
        before, after = (ModelProto.FromString(model) for model in (data, rewritten))
        if unknown := without_body(before) or without_body(after):
            return Outcome(Kind.UNCHECKED, f"{unknown} has no body to run")
        try:
            original = Runner(before)
        except Rejected as error:
            return Outcome(Kind.UNCHECKED, f"ONNX Runtime does not load the original: {error}")
        if not _oracle.is_valid(before):
            return Outcome(Kind.UNCHECKED, "the original is not valid ONNX")
        with np.errstate(all="ignore"):
            return self.compare(original, after, request, will)

    def compare(self, original: Runner, after: ModelProto, request: Request, will: Will) -> Outcome:
        rng = np.random.default_rng(self.seed)
        start = time.process_time()
        feeds = list(_answered_feeds(original, request, rng))
        if time.process_time() - start > CPU_SECONDS / 5:  # the result would seem to hang
            return Outcome(Kind.UNCHECKED, "the original takes too long")
        if all(
            f.has_empty_input() and _oracle.is_meaningless(original, f.arrays) for f, _ in feeds
        ):
            return Outcome(Kind.UNCHECKED, "no made-up input suits the original")

        crash = Outcome(Kind.FAULT, "ONNX Runtime crashes or hangs on the result")
        will(crash)
        try:
            result = Runner(after)
        except Rejected as error:
            # Such a rule ships switched off because its operator needs another provider.
            elsewhere = "NOT_IMPLEMENTED" in str(error) and self.is_switched_off(request.model)
            kind = Kind.UNCHECKED if elsewhere or not original.loads_as_written() else Kind.FAULT
            return Outcome(kind, f"the result does not load: {error}")

        def fault(feed: Feed, wanted: Arrays) -> Outcome | None:
            why = _oracle.difference(original, result, feed.arrays, wanted, rng, self.tolerance)
            return Outcome(Kind.FAULT, why, feed) if why else None

        if self.assumes:
            # An assumption's meaning is prose, so any feed may break it. One that agrees is enough.
            doubt = Outcome(Kind.UNCHECKED, "no made-up input agrees: none may meet the assumption")
            will(doubt)
            return doubt if all(fault(*feed) for feed in feeds) else Outcome(Kind.SOUND)
        for feed, wanted in sorted(feeds, key=lambda pair: pair[0].has_empty_input()):
            # Empty inputs are what crashes it, and the report should show them.
            will(replace(crash, feed=feed) if feed.has_empty_input() else crash)
            if outcome := fault(feed, wanted):
                return outcome
        return Outcome(Kind.SOUND)
