"""The rules of a run, as `rewire rules --json` lists them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Unpack

from rewire import _native
from rewire._native import decode
from rewire._run import Options, Run


@dataclass(frozen=True)
class Rule:
    name: str
    group: str
    phase: str
    doc: str
    on: bool  # under the options that were given
    off: str | None  # why it ships switched off
    tunable: str | None  # the choice that it is part of, if it is a matter of speed
    tolerance: float | None


def _copy(entry: _native.Entry) -> Rule:
    return Rule(
        name=decode(entry.name),
        group=decode(entry.group),
        phase=decode(entry.phase),
        doc=decode(entry.doc),
        on=entry.is_on,
        off=None if entry.off is None else decode(entry.off),
        tunable=None if entry.tunable is None else decode(entry.tunable),
        tolerance=entry.tolerance or None,
    )


def rules(**options: Unpack[Options]) -> list[Rule]:
    """The rules that are on under these options, or that `enable` could switch on."""
    found: list[Rule] = []

    def note(entry: Any) -> None:
        found.append(_copy(entry.contents))

    with Run() as run:
        run.configure(options)
        run.call(run.c.rw_options_list, run.options, run.lend(_native.Lister, note), None)
    return found
