"""What is done to rule files, with no model."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from rewire import _native
from rewire._native import decode, encode
from rewire._session import Session, StrPath, encode_each

# In the order of rw_test_result_kind.
Outcome = Literal["passed", "failed", "untried_rule", "untried_guard"]


@dataclass(frozen=True)
class ExampleResult:
    outcome: Outcome
    rule: str
    file: str
    line: int  # of the example, the rule's name or the guard
    columns: tuple[int, int]  # as a slice of that line
    problem: str
    explanation: str  # what the rule of a failed example did


def _copy(result: _native.ExampleResult) -> ExampleResult:
    span = result.span
    start, end = (len(decode(span.text[:at])) for at in (span.start, span.start + span.width))
    return ExampleResult(
        outcome=get_args(Outcome)[result.kind],
        rule=decode(result.rule),
        file=os.fsdecode(span.file),
        line=span.line,
        columns=(start, end),
        problem=decode(result.problem),
        explanation=decode(result.explanation),
    )


def results_of(session: Session, pack: int, rule: str | None = None) -> list[ExampleResult]:
    results: list[ExampleResult] = []

    def listen(result: Any) -> None:
        results.append(_copy(result.contents))

    glob = None if rule is None else encode(rule)
    listener = session.lend(_native.ExampleListener, listen)
    session.call(session.c.rw_pack_test, pack, glob, 0, listener, None)
    return results


def run_examples(
    rules: StrPath | Iterable[StrPath],
    rule: str | None = None,
    *,
    import_folders: StrPath | Iterable[StrPath] = (),
) -> list[ExampleResult]:
    """Runs the examples in rule files, as `rewire test` does, and lists what they leave untried."""
    files = encode_each(rules)
    with Session() as session:
        compiler = session.new_compiler(files, encode_each(import_folders))
        session.c.rw_compiler_keep_examples(compiler, True)
        results = results_of(session, session.compile(session.c.rw_compiler_run, compiler), rule)
    given = {os.path.basename(os.fsdecode(file)) for file in files}
    return [result for result in results if os.path.basename(result.file) in given]


def format_rules(text: str, name: str = "<text>") -> str:
    """Lays out the text of a .rw file, as `rewire fmt` does. `name` is for the errors."""
    data = text.encode(errors="surrogatepass")
    with Session() as session:
        compiler = session.new_compiler()
        return decode(
            session.compile(session.c.rw_compiler_format, compiler, encode(name), data, len(data))
        )
