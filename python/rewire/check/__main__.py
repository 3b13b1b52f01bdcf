"""Test rules for soundness: run each example, and mutants of it, before and after its rule.

Exits with 0 if it finds nothing, 1 if it finds a fault, and 2 if the rules cannot be checked.
"""

from __future__ import annotations

import argparse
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

from rewire.check import _examples, _notation, _sandbox, _search
from rewire.check._examples import Example
from rewire.check._trial import Kind

_MUTANTS, _QUICK_MUTANTS = 500, 20


def _say(line: str) -> None:
    """Names come from users' files, and must not drive the terminal."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), flush=True)


def _remarks(example: Example, finding: _search.Finding) -> Iterator[str]:
    outcome, place = finding.outcome, f"{example.source}:{example.line}: {example.rule}"
    if finding.counterexample:
        doubt = ": note: unsound if a rule can make this private operator"
        yield f"{place}{doubt if finding.doubtful else ' is unsound'}: {outcome.why}"
        yield from (
            f"    {line}" for line in _notation.example(finding.counterexample, example.target)
        )
        if outcome.feed:
            yield from (f"    // {line}" for line in _notation.feed(outcome.feed))
    elif outcome.kind is Kind.UNCHECKED:
        yield f"{place}: note: the example was not compared, as {outcome.why}"
    elif outcome.kind is Kind.IDLE and example.fires:
        yield f"{place}: note: the rule does not fire on its example; see `rewire test`"


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="rewire check", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE.rw")
    add("--rule", default="*", metavar="GLOB", help="check only these rules")
    add("-I", action="append", default=[], metavar="DIR", help="look for imports here too")
    add("--seed", type=int, default=0, metavar="N", help="another seed gives other mutants")
    add("--mutants", type=int, metavar="N", help=f"how many of each example; by default {_MUTANTS}")
    add(
        "--quick",
        action="store_const",
        dest="mutants",
        const=_QUICK_MUTANTS,
        help="%(const)s of each, for CI",
    )
    parser.set_defaults(mutants=_MUTANTS)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(argv)
    try:
        examples = _examples.read(args.files, args.rule, args.I)
    except _examples.CannotCheck as error:
        print(f"rewire.check: {error}", file=sys.stderr)
        return 2
    check = partial(_search.check, settings=_search.Settings(args.seed, args.mutants, (*args.I,)))
    unsound: set[tuple[str, str]] = set()
    compared = 0
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), _sandbox.CONTEXT) as pool:
        for example, finding in zip(examples, pool.map(check, examples), strict=True):
            compared += finding.compared
            if (example.source, example.rule) not in unsound:
                for line in _remarks(example, finding):
                    _say(line)
            if finding.counterexample and not finding.doubtful:
                unsound.add((example.source, example.rule))
    rules = len({(example.source, example.rule) for example in examples})
    counts = f"rules: {rules}; examples: {len(examples)}; graphs that agree: {compared}"
    _say(f"{counts}; unsound rules: {len(unsound)}")
    if not unsound and not compared:
        print("rewire.check: nothing could be compared", file=sys.stderr)
        return 2
    return 1 if unsound else 0


if __name__ == "__main__":
    sys.exit(main())
