"""Takes each guard out of each rule in turn, and counts how often the checker notices.

A guard's own examples are the `refuses` examples that it stops. It is needed for soundness if, once
it is gone, the rule is wrong on one of them or on a mutant of one. The checker must then find a
fault without those examples. Every other guard is set aside, and listed.
"""

from __future__ import annotations

import argparse
import gc
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from rewire.check import _examples, _oracle, _sandbox, _search
from rewire.check._examples import Example, Rule
from rewire.check._goals import Part
from rewire.check._outcome import Request
from rewire.check._tables import Span
from rewire.check._trial import Trial

PATTERNS = Path(__file__).resolve().parents[1] / "patterns"
TOKEN = re.compile(rb'"(?:\\.|[^"\\])*"|//.*|[][(){};]')
WITNESS_MUTANTS = 10
FOUND, MISSED, SET_ASIDE = "found", "missed", "set aside"
NOTED = "noted"  # as unsound if a rule can make its private operator


class Guard(NamedTuple):
    rule: Rule
    span: Span
    own: tuple[Example, ...]

    def __str__(self) -> str:
        return f"{Path(self.span.file).name}:{self.span.line}: {self.rule.name}: {self.span.text}"


def guards_of(rule: Rule) -> Iterator[Guard]:
    own = defaultdict(list)
    refused = [example for example in rule.examples if not example.fires]
    for setting in dict.fromkeys(example.setting for example in refused):
        with Trial(rule, setting, (), 0) as trial:
            for example in (e for e in refused if e.setting == setting):
                for number in trial(Request(example.model, {}), lambda _: None).reached:
                    if trial.goals[number].part is Part.FAILING:
                        own[trial.goals[number].span].append(example)
    return (Guard(rule, span, (*examples,)) for span, examples in own.items())


def without(text: bytes, guard: Span) -> bytes:
    """The source with `where true` in place of a guard, and every line where it was."""
    place = sum(map(len, text.splitlines(keepends=True)[: guard.line - 1])) + guard.start
    start, depth = text.rindex(b"where", 0, place + len(b"where")), 0
    for token in TOKEN.finditer(text, start):
        depth += (token[0] in b"([{") - (token[0] in b")]}")
        if depth < 0 or (depth == 0 and token[0] == b";"):
            lines = b"\n" * text.count(b"\n", start, token.start())
            return text[:start] + b"where true" + lines + text[token.start() :]
    raise ValueError(f"the guard at {guard.file}:{guard.line} has no end")


def searched(rule: Rule, settings: _search.Settings) -> str:
    fault = _search.check(rule, settings).fault
    return MISSED if fault is None else NOTED if fault.doubtful else FOUND


def verdict(guard: Guard, settings: _search.Settings) -> str:
    home = Path(guard.span.file)
    home = home if home.exists() else next(PATTERNS.rglob(home.name))
    with tempfile.TemporaryDirectory() as folder:
        rule = replace(guard.rule, source=shutil.copy(guard.rule.source, folder))
        Path(folder, home.name).write_bytes(without(home.read_bytes(), guard.span))
        settings = replace(settings, import_folders=(folder,))
        witness = replace(settings, mutants=WITNESS_MUTANTS, graphs=0)
        if searched(replace(rule, examples=guard.own), witness) != FOUND:
            return SET_ASIDE
        others = tuple(example for example in rule.examples if example not in guard.own)
        return searched(replace(rule, examples=others), settings)


def verdicts(rule: Rule, settings: _search.Settings) -> list[tuple[str, str]]:
    return [(verdict(guard, settings), str(guard)) for guard in guards_of(rule)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE.rw")
    parser.add_argument("--rule", default="*", metavar="GLOB")
    parser.add_argument("--sample", type=int, metavar="N", help="take so many rules, at random")
    for name, default in {"seed": 0, "mutants": 500, "graphs": 125, "jobs": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default, metavar="N")
    args = parser.parse_args(argv)
    settings = _search.Settings(args.seed, args.mutants, args.graphs, (), shrinks=False)
    rules = _examples.read(args.files, args.rule, ())
    rules.sort(key=lambda rule: Random(f"{args.seed} {rule.name}").random())
    sample = rules[: args.sample]
    _oracle.warm_up()
    gc.freeze()
    counts = Counter[str]()
    with ProcessPoolExecutor(args.jobs, _sandbox.CONTEXT) as pool:
        for number, found in enumerate(pool.map(partial(verdicts, settings=settings), sample), 1):
            for word, guard in found:
                counts[word] += 1
                print(f"[{number}/{len(sample)}] {word}: {guard}", flush=True)
    print("; ".join(f"{word}: {counts[word]}" for word in (FOUND, NOTED, MISSED, SET_ASIDE)))


if __name__ == "__main__":
    main()
