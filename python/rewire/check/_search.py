"""Looks for a graph that a rule gets wrong, among its examples, generated graphs, and mutants."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from onnx import ModelProto

from rewire.check import _graph, _private
from rewire.check._bench import Bench, Steps
from rewire.check._coverage import Coverage
from rewire.check._examples import Example, Rule, Setting
from rewire.check._generator.graphs import BROKEN_GUARD, Decisions, Generated, Generator
from rewire.check._generator.loans import collect as collect_loans
from rewire.check._generator.solver import Dice
from rewire.check._goals import Goal
from rewire.check._mutate import keep_form, mutated, with_operator
from rewire.check._outcome import Kind, Outcome, Request
from rewire.check._trial import Trial

_GOALS_PER_SHARE = 16  # a rule gets another share of graphs for each so many parts
_MOST_SHARES = 3
_GRAPHS_PER_TRY = 6  # for each so many, a part that no graph has reached gets another try
_FIRST_MUTANTS = 20  # the rest wait for the generated graphs, which find most faults sooner
_MOST_SHRINKS = 150
_LARGE_EXAMPLE = 1 << 16  # bytes; past this, one gets fewer mutants in proportion


@dataclass(frozen=True)
class Settings:
    seed: int
    mutants: int
    graphs: int
    import_folders: tuple[str, ...]
    shrinks: bool = True  # whether to look for a plainer graph with a fault that was generated


class Fault(NamedTuple):
    outcome: Outcome
    model: ModelProto
    target: str
    line: int
    # Only rules make private operators, and it may be that none makes one of this form.
    doubtful: bool


@dataclass
class Finding:
    fault: Fault | None = None
    examples: list[tuple[Example, Outcome]] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)  # how .rw spells each domain
    compared: int = 0
    parts: int = 0
    unreached: list[tuple[Goal, str]] = field(default_factory=list)  # with what stood in the way


def _root(example: Example) -> ModelProto:
    return _graph.loosened(ModelProto.FromString(example.model))


def _suited(setting: Setting, model: ModelProto) -> Setting:
    """A rule for many operators may have no example of those that only ONNX Runtime has."""
    needs_ort = any(node.domain == "com.microsoft" for node in model.graph.node)
    return setting._replace(target="ort") if needs_ort and setting.target == "onnx" else setting


class _Search(ExitStack):
    def __init__(self, rule: Rule, settings: Settings) -> None:
        super().__init__()
        self.rule, self.settings = rule, settings
        self.benches: dict[Setting, Bench] = {}
        self.rng = self.seeded(b"")
        trial = self.bench(rule.settings()[0]).trial
        self.finding = Finding(aliases=trial.tables.aliases())
        self.forms, self.goals = trial.forms, trial.goals
        loans = collect_loans(example.model for example in rule.examples if example.fires)
        self.generator = Generator(trial.tables, self.forms, loans)
        self.precedents = _private.Precedents(map(_root, rule.examples))
        self.coverage = Coverage(self.goals)
        self.fired: list[Decisions] = []

    def seeded(self, salt: bytes) -> Random:
        """A rule meets the same graphs whatever else is checked, and wherever it is written."""
        return Random(zlib.crc32(f"{self.settings.seed} {self.rule.name}".encode() + salt))

    def bench(self, setting: Setting) -> Bench:
        if setting not in self.benches:
            trial = Trial(self.rule, setting, self.settings.import_folders, self.settings.seed)
            self.benches[setting] = Bench(self.enter_context(trial))
            self.callback(self.benches[setting].sandbox.close)
        return self.benches[setting]

    def tried_count(self) -> int:
        return sum(len(bench.tried) for bench in self.benches.values())

    def fault(self, outcome: Outcome, model: ModelProto, setting: Setting, line: int) -> Fault:
        return Fault(outcome, model, setting.target, line, not self.precedents.cover(model))

    # ---- Examples

    def example_faults(self) -> Iterator[Fault]:
        for example in self.rule.examples:
            root = _root(example)
            request = Request(root.SerializeToString(), {}, probes=(*self.coverage.unreached,))
            outcome = self.bench(example.setting).outcome(request, is_example=True)
            self.finding.examples.append((example, outcome))
            self.coverage.note_reached(outcome.reached)
            if outcome.kind is Kind.FAULT:
                yield self.fault(outcome, root, example.setting, example.line)

    def mutant_faults(self, count: int, salt: bytes) -> Iterator[Fault]:
        for example in (e for e in self.rule.examples if not e.setting.assumptions):
            bench, rng = self.bench(example.setting), self.seeded(example.model + salt)
            root = _root(example)
            share = min(_LARGE_EXAMPLE / len(example.model), 1)
            for steps in bench.faulty_mutants(root, {}, math.ceil(count * share), rng):
                outcome, model = bench.mutant(root, steps, {}), mutated(root, steps)
                fault = self.fault(outcome, model, example.setting, example.line)
                yield fault._replace(doubtful=fault.doubtful and not keep_form(steps))

    def transplant_faults(self) -> Iterator[Fault]:
        """Each operator of a `for` takes the place of the others in the examples."""
        family = {goal.operator.name for goal in self.goals if goal.operator}
        for number, goal in enumerate(self.goals if self.settings.graphs else ()):
            for example in (e for e in self.rule.examples if e.fires):
                if goal.operator and number in self.coverage.unreached:
                    root = _root(example)
                    model = with_operator(root, family, goal.operator)
                    setting = _suited(example.setting, model)
                    request = Request(model.SerializeToString(), {}, (number,))
                    outcome = self.bench(setting).outcome(request)
                    self.coverage.note_reached(outcome.reached)
                    if outcome.kind is Kind.FAULT:
                        yield self.fault(outcome, model, setting, example.line)

    # ---- Generated graphs

    def dice(self) -> Dice:
        """Many graphs take after one that fired, as large patterns seldom do by luck."""
        rng, given = self.rng, {}
        if self.fired and rng.random() < 0.6:
            kept = rng.choice((0.5, 0.7, 0.9, 0.95))
            given = {k: v for k, v in rng.choice(self.fired).items() if rng.random() < kept}
            given.pop(BROKEN_GUARD, None)
        return Dice(Random(rng.getrandbits(32)), given, rng.choice((0.2, 0.5, 0.8, 0.95)))

    def aims(self) -> Iterator[int]:
        """Any goal and an unreached one in turn, and at last the unreached ones alone."""
        shares = min(1 + len(self.goals) / _GOALS_PER_SHARE, _MOST_SHARES) if self.goals else 0
        patience = self.settings.graphs // _GRAPHS_PER_TRY
        for turn in range(round(self.settings.graphs * shares)):
            unreached = self.coverage.least_tried(max(patience, 1)) if turn % 2 else None
            yield self.rng.randrange(len(self.goals)) if unreached is None else unreached
        while (unreached := self.coverage.least_tried(patience)) is not None:
            yield unreached

    def try_graph(self, setting: Setting, graph: Generated) -> Outcome:
        unreached = self.coverage.unreached
        claims = (n for n in unreached if self.goals[n].is_claimed_by(graph, self.forms))
        model = graph.model.SerializeToString()
        request = Request(model, graph.sizes, (*claims,), graph.node_count)
        outcome = self.bench(setting).outcome(request)
        self.coverage.note_reached(outcome.reached)
        return outcome

    def aim_at(self, goal: Goal, setting: Setting) -> tuple[Generated, Outcome] | None:
        aim, tried = goal.aim(self.forms, self.rng.choice(goal.places)), None
        for graph in self.generator.graphs(self.dice(), aim, self.rule.opsets(setting)):
            tried = graph, self.try_graph(_suited(setting, graph.model), graph)
            if tried[1].kind in (Kind.SOUND, Kind.FAULT):
                break
        return tried

    def generated_faults(self) -> Iterator[Fault]:
        for number in self.aims():
            settings = self.rule.settings(widely=number in self.coverage.unreached)
            setting = self.rng.choice(settings)
            count, tried = self.tried_count(), self.aim_at(self.goals[number], setting)
            self.coverage.note_try(number, tried and tried[1])
            if not tried or self.tried_count() == count:
                continue
            graph, outcome = tried
            bench = self.bench(setting := _suited(setting, graph.model))
            steps: Steps | None = None
            if outcome.kind is Kind.FAULT:
                graph, steps = self.simplest(setting, graph), ()
            elif outcome.kind is Kind.SOUND:
                self.fired.append(graph.decisions)
                if not setting.assumptions and not _private.is_in(graph.model):
                    steps = next(bench.faulty_mutants(graph.model, graph.sizes, 1, self.rng), None)
            if steps is not None:
                model = mutated(graph.model, steps)
                if not _private.is_in(model):  # whose operands might no longer fit
                    model = bench.with_small_inputs(model, graph.sizes)
                outcome = bench.mutant(model, (), graph.sizes)
                yield self.fault(outcome, model, setting, self.rule.line)

    def simplest(self, setting: Setting, graph: Generated) -> Generated:
        """Leaves out one decision after another, for the plain one, where the fault stays."""
        if not self.settings.shrinks or (self.finding.fault and _private.is_in(graph.model)):
            return graph  # it will not be shown
        opsets, first = self.rule.opsets(setting), Dice(Random(0), graph.decisions, plainness=1)
        self.generator.again(first, opsets)
        unusual = [label for label, plain in first.plain.items() if first.made[label] != plain]
        for label in unusual[:_MOST_SHRINKS]:
            plainer = Dice(Random(0), graph.decisions | {label: first.plain[label]}, plainness=1)
            other = self.generator.again(plainer, opsets)
            is_smaller = other and len(other.model.graph.node) <= len(graph.model.graph.node)
            if other and is_smaller and self.try_graph(setting, other).kind is Kind.FAULT:
                graph = other
        return graph

    def run(self) -> Finding:
        finding = self.finding
        searches = (
            self.example_faults(),
            self.mutant_faults(first := min(self.settings.mutants, _FIRST_MUTANTS), b""),
            self.transplant_faults(),
            self.generated_faults(),
            self.mutant_faults(self.settings.mutants - first, b"later"),
        )
        for fault in (fault for faults in searches for fault in faults):
            if not (finding.fault and fault.doubtful):
                finding.fault = fault
            if not fault.doubtful:
                break
        outcomes = (outcome for bench in self.benches.values() for outcome in bench.tried.values())
        finding.compared = sum(outcome.kind is Kind.SOUND for outcome in outcomes)
        finding.parts = len(self.goals)
        finding.unreached = self.coverage.gaps()
        return finding


def check(rule: Rule, settings: Settings) -> Finding:
    with _Search(rule, settings) as search:
        return search.run()
