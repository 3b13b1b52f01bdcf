"""Rewrites one graph by one rule, and notes which parts of it fired. This runs in the sandbox."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from onnx import ModelProto

import rewire
from rewire._events import EVERY_KIND, kind_mask
from rewire._native import FINDER, Tracer, checked, decode, encode, library
from rewire._run import Run, Search
from rewire.check._examples import Rule, Setting
from rewire.check._goals import Goal, Part, goals_of
from rewire.check._judge import Judge, without_body
from rewire.check._outcome import Kind, Outcome, Request, Will
from rewire.check._tables import Tables


@dataclass
class _Trace:
    """What the engine said in one run."""

    matches: list[frozenset[str]] = field(default_factory=list)  # the results of their nodes
    failed_guards: set[tuple[int, int, str]] = field(default_factory=set)
    nearest_miss: tuple[tuple[int, bool], str] = ((0, False), "")  # how near, and why

    def note(self, pointer: Any) -> None:
        event, c = pointer.contents, library()
        if EVERY_KIND[event.kind] == "rewrite":
            results = (c.rw_node_output(node, 0) for node in event.matched[: event.matched_count])
            self.matches.append(frozenset(decode(r and c.rw_value_name(r)) for r in results))
            return
        span, cause = event.span, decode(c.rw_cause_name(event.cause))
        if cause in ("guard", "unproved"):
            self.failed_guards.add((span.line, span.start, decode(span.file)))
        if (nearness := (event.matched_count, cause != "structure")) >= self.nearest_miss[0]:
            text = decode(span.text[span.start : span.start + span.width])
            why = decode(event.message) or f"it misses at `{text}` ({cause})"
            self.nearest_miss = (nearness, why)


class Trial(ExitStack):
    """It holds the compiled rules until it is closed."""

    def __init__(
        self, rule: Rule, setting: Setting, import_folders: Sequence[str], seed: int
    ) -> None:
        super().__init__()
        self.rule, self.setting, self.import_folders = rule, setting, import_folders
        self.judge = Judge(seed, rule.tolerance, bool(setting.assumptions), self.is_switched_off)
        self.trace = _Trace()
        self.rule_alone, self.tables = self.configured(rule.name)
        # Operators get their bodies in a run that has some rule, and this one rewrites nothing.
        self.no_rule, _ = self.configured(FINDER)
        self.no_rule.add_rules((), (), Search("Identity(_)", None))
        forms = map(self.tables.form, self.tables.rules()[rule.name][1])
        self.forms = [form for form in forms if form.rewrites]
        self.goals = goals_of(self.tables, self.forms)

    def configured(self, only: str) -> tuple[Run, Tables]:
        run, (target, assumptions, opset) = self.enter_context(Run()), self.setting
        run.configure({"target": target, "assume": assumptions, "with_bodies": True, "only": only})
        if opset:
            run.c.rw_options_set_opset(run.options, opset)
        with warnings.catch_warnings(action="ignore"):  # they are for `rewire test` to show
            pack = run.add_rules([encode(self.rule.source)], map(encode, self.import_folders))
        tracer = run.lend(Tracer, lambda event: self.trace.note(event))
        events = kind_mask(("miss", "rewrite"))
        run.c.rw_options_add_tracer_for(run.options, events, encode(self.rule.name), tracer, None)
        return run, Tables(pack)

    def rewrite(self, configured: Run, data: bytes) -> tuple[bytes, _Trace]:
        """Borrows the options of `configured`, so that its rules are compiled only once."""
        self.trace = _Trace()
        with Run() as run:
            run.load(data)
            checked(run.c.rw_optimize, run.model, configured.options)
            is_wanted = self.trace.matches or configured is self.no_rule
            return run.to_bytes() if is_wanted else b"", self.trace

    def is_switched_off(self, data: bytes) -> bool:
        """A name with a wildcard does not switch a rule on."""
        by_glob, _ = self.configured(f"[{self.rule.name[0]}]{self.rule.name[1:]}")
        return not self.rewrite(by_glob, data)[1].matches

    def reaches(self, goal: Goal, request: Request, rewritten: bytes, trace: _Trace) -> bool:
        if goal.part in (Part.GIVEN, Part.LEFT_OUT):  # the generator knows, if all of it matched
            return any(len(match) == request.node_count for match in trace.matches)
        if goal.part is Part.FAILING:
            return False
        with goal.switched_off(self.tables, self.forms), suppress(rewire.Error):
            without, other = self.rewrite(self.rule_alone, request.model)
            return (without, other.matches) != (rewritten, trace.matches)
        return True

    def failed_guards(self, trace: _Trace) -> list[int]:
        return [
            number
            for number, goal in enumerate(self.goals)
            if goal.part is Part.FAILING
            and (goal.span.line, goal.span.start, goal.span.file) in trace.failed_guards
        ]

    def __call__(self, request: Request, will: Will) -> Outcome:
        will(Outcome(Kind.FAULT, "Rewire crashes or hangs"))
        try:
            rewritten, trace = self.rewrite(self.rule_alone, request.model)
            original = request.model
            if trace.matches and without_body(ModelProto.FromString(original)):
                original, _ = self.rewrite(self.no_rule, original)
        except rewire.LimitError as error:
            return Outcome(Kind.FAULT, str(error))
        except rewire.Error as error:
            if not self.setting.opset:
                return Outcome(Kind.UNCHECKED, str(error))
            # A node that cannot be raised stops the run, with the message of the guard.
            named = (n for n, g in enumerate(self.goals) if g.message and g.message in str(error))
            return Outcome(Kind.IDLE, str(error), reached=(*named,))
        reached = self.failed_guards(trace)
        if not trace.matches:
            return Outcome(Kind.IDLE, trace.nearest_miss[1], reached=(*reached,))
        outcome = self.judge(original, rewritten, request, will)
        if outcome.kind is Kind.SOUND:
            will(outcome)
            goals = self.goals
            reached += (
                n for n in request.probes if self.reaches(goals[n], request, rewritten, trace)
            )
        return replace(outcome, reached=(*reached,))
