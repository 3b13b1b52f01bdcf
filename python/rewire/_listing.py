"""The rules of a run, as `rewire rules --json` lists them."""

from __future__ import annotations

from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p, cast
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


class _Entry(Structure):
    _fields_ = (
        ("kind", c_int),
        *((name, c_char_p) for name in ("name", "doc", "group", "phase", "off")),
        ("roots", c_void_p),
        ("root_count", c_size_t),
        ("takes_number", c_bool),
        ("target", c_char_p),
        ("is_on", c_bool),
        ("tunable", c_char_p),
        ("tolerance", c_double),
    )


def _copy(entry: _Entry) -> Rule:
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
        found.append(_copy(cast(entry, POINTER(_Entry)).contents))

    with Run() as run:
        run.configure(options)
        lister = run.c.rw_options_list
        lister.restype = c_bool
        lister.argtypes = (c_void_p, _native.Lister, c_void_p, POINTER(_native.Failure))
        run.call(lister, run.options, run.lend(_native.Lister, note), None)
    return found
