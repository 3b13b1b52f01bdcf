"""Test rules for soundness: run examples, generated graphs and mutants before and after each.

Exits with 0 if it finds nothing, 1 if it finds a fault, and 2 if the rules cannot be checked.
"""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

try:
    import onnx  # noqa: F401
    import onnxruntime  # noqa: F401
except ImportError as error:
    raise ImportError(f"{error}: pip install 'onnx-rewire[verify]'") from None

from rewire.check import _examples, _notation, _oracle, _sandbox, _search
from rewire.check._examples import Rule
from rewire.check._outcome import Kind

_MUTANTS, _QUICK_MUTANTS = 500, 20
_MUTANTS_PER_GRAPH = 4


def _say(line: str) -> None:
    """Names come from users' files, and must not drive the terminal."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), flush=True)


def _remarks(rule: Rule, finding: _search.Finding) -> Iterator[str]:
    for example, outcome in finding.examples:
        place = f"{rule.source}:{example.line}: {rule.name}"
        if outcome.kind is Kind.UNCHECKED:
            yield f"{place}: note: the example was not compared, as {outcome.why}"
        elif outcome.kind is Kind.IDLE and example.fires and finding.parts:
            yield f"{place}: note: the rule does not fire on its example; see `rewire test`"
    if fault := finding.fault:
        doubt = ": note: unsound if a rule can make this private operator"
        verdict = doubt if fault.doubtful else " is unsound"
        yield f"{rule.source}:{fault.line}: {rule.name}{verdict}: {fault.outcome.why}"
        lines = _notation.example(fault.model, fault.target, finding.aliases)
        yield from (f"    {line}" for line in lines)
        if fault.outcome.feed:
            yield from (f"    // {line}" for line in _notation.feed(fault.outcome.feed))


def _gaps(rule: Rule, finding: _search.Finding) -> Iterator[str]:
    for goal, why in finding.unreached:
        is_own = os.path.basename(goal.span.file) == os.path.basename(rule.source)
        place = f"{rule.source if is_own else goal.span.file}:{goal.span.line}: {rule.name}"
        yield f"{place}: untried: no graph {goal.part.value} {goal.text}{why and ': '}{why}"


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="rewire check", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE.rw")
    add("--rule", default="*", metavar="GLOB", help="check only these rules")
    add("-I", action="append", default=[], metavar="DIR", help="look for imports here too")
    add("--seed", type=int, default=0, metavar="N", help="another seed gives other graphs")
    add("--mutants", type=int, metavar="N", help=f"how many of each example; by default {_MUTANTS}")
    add("--graphs", type=int, metavar="N", help="how many to generate; by default mutants / 4")
    add("--quick", action="store_true", help=f"{_QUICK_MUTANTS} mutants, and no untried parts")
    return parser.parse_args(argv)


def _settings(args: argparse.Namespace) -> _search.Settings:
    usual = _QUICK_MUTANTS if args.quick else _MUTANTS
    mutants = usual if args.mutants is None else args.mutants
    graphs = mutants // _MUTANTS_PER_GRAPH if args.graphs is None else args.graphs
    return _search.Settings(args.seed, mutants, graphs, (*args.I,))


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(argv)
    try:
        rules = _examples.read(args.files, args.rule, args.I)
    except _examples.CannotCheck as error:
        print(f"rewire.check: {error}", file=sys.stderr)
        return 2
    settings = _settings(args)
    check = partial(_search.check, settings=settings)
    unsound = compared = parts = reached = 0
    lists_gaps = settings.graphs and not args.quick
    _oracle.warm_up()
    gc.freeze()  # or each child would copy every page that the collector visits
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), _sandbox.CONTEXT) as pool:
        for rule, finding in zip(rules, pool.map(check, rules), strict=True):
            is_unsound = bool(finding.fault and not finding.fault.doubtful)
            gaps = _gaps(rule, finding) if lists_gaps and not is_unsound else ()
            for line in (*_remarks(rule, finding), *gaps):
                _say(line)
            unsound += is_unsound
            compared += finding.compared
            if not is_unsound:  # the search of that one ended early
                parts += finding.parts
                reached += finding.parts - len(finding.unreached)
    if lists_gaps and parts:
        _say(f"parts reached: {reached} of {parts}")
    examples = sum(len(rule.examples) for rule in rules)
    counts = f"rules: {len(rules)}; examples: {examples}; graphs that agree: {compared}"
    _say(f"{counts}; unsound rules: {unsound}")
    if not unsound and not compared:
        print("rewire.check: nothing could be compared", file=sys.stderr)
        return 2
    return 1 if unsound else 0


if __name__ == "__main__":
    sys.exit(main())
