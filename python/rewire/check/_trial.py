"""Rewrites one graph by one rule, and compares it before and after. This runs in the sandbox."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from numpy.random import Generator
from onnx import ModelProto

import rewire
from rewire._events import copy_stats
from rewire._feeds import Arrays
from rewire._native import FINDER, encode
from rewire._run import Options, Run, Search
from rewire.check import _oracle
from rewire.check._examples import Example
from rewire.check._inputs import Feed, Feeds
from rewire.check._oracle import Rejected, Runner
from rewire.check._sandbox import CPU_SECONDS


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


@dataclass(frozen=True)
class Request:
    model: bytes
    empty_inputs: bool  # whether to try them


# Says what the outcome is, should the process die next.
Will = Callable[[Outcome], None]

_RUNTIME_DOMAINS = ("", "ai.onnx", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc")

ORIGINAL_DIES = Outcome(Kind.UNCHECKED, "ONNX Runtime crashes on the original")


def _rewrite(configured: Run, data: bytes) -> tuple[bytes, bool]:
    """Borrows the options of `configured`, so that its rules are compiled only once."""
    with Run() as run:
        run.options = configured.options
        stats = copy_stats(run.optimize(data))
        return run.to_bytes(), any(stats.rewrites.values())


def _without_body(model: ModelProto) -> str:
    """An operator that ONNX Runtime cannot know and that the model does not define, or ""."""
    defined = {(function.domain, function.name) for function in model.functions}
    for node in model.graph.node:
        if node.domain not in _RUNTIME_DOMAINS and (node.domain, node.op_type) not in defined:
            return f"{node.domain}.{node.op_type}"
    return ""


def _answered_feeds(original: Runner, empty: bool, rng: Generator) -> Iterator[tuple[Feed, Arrays]]:
    """The feeds that the promise covers, each with the original's outputs."""
    for feed in Feeds(original.model, rng).all(original.accepts):
        with suppress(Rejected):
            if not feed.has_empty_input() or (
                empty and not _oracle.attends_to_nothing(original, feed.arrays)
            ):
                yield feed, original.run(feed.arrays)


class Trial(ExitStack):
    """It holds the compiled rules until it is closed."""

    def __init__(self, example: Example, import_folders: Sequence[str], seed: int) -> None:
        super().__init__()
        self.example, self.import_folders, self.seed = example, import_folders, seed
        self.rule_alone = self.configured({"only": example.rule, "assume": example.assumptions})
        # Operators get their bodies in a run that has some rule, and this one rewrites nothing.
        self.no_rule = self.configured({"only": FINDER})
        self.no_rule.add_rules((), (), Search("Identity(_)", None))

    def configured(self, options: Options) -> Run:
        run = self.enter_context(Run())
        run.configure({"target": self.example.target, "with_bodies": True, **options})
        with warnings.catch_warnings(action="ignore"):  # they are for `rewire test` to show
            run.add_rules([encode(self.example.source)], folders=map(encode, self.import_folders))
        return run

    def is_switched_off(self, data: bytes) -> bool:
        """A name with a wildcard does not switch a rule on."""
        name, assumptions = self.example.rule, self.example.assumptions
        by_glob = self.configured({"only": f"[{name[0]}]{name[1:]}", "assume": assumptions})
        return not _rewrite(by_glob, data)[1]

    def __call__(self, request: Request, will: Will) -> Outcome:
        data = request.model
        will(Outcome(Kind.FAULT, "Rewire crashes or hangs"))
        try:
            rewritten, fired = _rewrite(self.rule_alone, data)
            if not fired:
                return Outcome(Kind.IDLE)
            if _without_body(ModelProto.FromString(data)):
                data, _ = _rewrite(self.no_rule, data)
        except rewire.LimitError as error:
            return Outcome(Kind.FAULT, str(error))
        except rewire.Error as error:
            return Outcome(Kind.UNCHECKED, str(error))

        will(ORIGINAL_DIES)
        before, after = (ModelProto.FromString(model) for model in (data, rewritten))
        if unknown := _without_body(before) or _without_body(after):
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
        feeds = list(_answered_feeds(original, request.empty_inputs, rng))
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
            why = _oracle.difference(
                original, result, feed.arrays, wanted, rng, self.example.tolerance
            )
            return Outcome(Kind.FAULT, why, feed) if why else None

        if self.example.assumptions:
            # An assumption's meaning is prose, so any feed may break it. One that agrees is enough.
            doubt = Outcome(Kind.UNCHECKED, "no made-up input agrees: none may meet the assumption")
            will(doubt)
            return doubt if all(fault(*feed) for feed in feeds) else Outcome(Kind.SOUND)
        for feed, wanted in sorted(feeds, key=lambda pair: pair[0].has_empty_input()):
            if feed.has_empty_input():  # these are what crashes it, and the report should show them
                will(replace(crash, feed=feed))
            if outcome := fault(feed, wanted):
                return outcome
        return Outcome(Kind.SOUND)
