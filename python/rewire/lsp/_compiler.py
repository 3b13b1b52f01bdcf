"""What the compiler says of a file, as the editor has it."""

from __future__ import annotations

import ctypes
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rewire import _native
from rewire._native import decode, encode
from rewire._rules import ExampleResult, results_of
from rewire._session import Session
from rewire.lsp._text import without_fault

_MOST_FAULTS = 50  # that are left out, each at the cost of a compilation


class Place(NamedTuple):
    file: str
    text: bytes
    start: int
    end: int

    def __str__(self) -> str:
        return decode(self.text[self.start : self.end])


class Remark(NamedTuple):
    is_error: bool
    code: str
    message: str
    place: Place
    reached_from: Place


@dataclass
class Symbol:
    kind: str
    name: str
    doc: str
    head: str
    place: Place | None = None
    is_shipped: bool = True
    parameters: list[Symbol] = field(default_factory=list)


class _Compilation(Session):
    def __init__(self, path: str, texts: Mapping[str, bytes], folders: Sequence[str]) -> None:
        super().__init__()
        self.texts: dict[int | None, bytes] = {None: b""}  # by their address
        self.compiler = self.new_compiler([encode(path)], map(encode, folders))
        for name, text in texts.items():
            self.c.rw_compiler_overlay(self.compiler, encode(name), text, len(text))
        self.c.rw_compiler_keep_examples(self.compiler, True)
        self.pack = self.c.rw_compiler_run(self.compiler, None)

    def place(self, place: _native.Place) -> Place:
        if place.text not in self.texts:
            self.texts[place.text] = ctypes.string_at(place.text)
        return Place(os.fsdecode(place.file or b""), self.texts[place.text], place.start, place.end)

    def remarks(self) -> list[Remark]:
        pointers = (self.c.rw_compiler_remark(self.compiler, i) for i in itertools.count())
        return [
            Remark(
                remark.is_error,
                decode(remark.code),
                decode(remark.message),
                self.place(remark.place),
                self.place(remark.reached_from),
            )
            for remark in (pointer.contents for pointer in itertools.takewhile(bool, pointers))
        ]

    def symbols(self) -> list[Symbol]:
        symbols: list[Symbol] = []

        def note(pointer: Any) -> None:
            item = pointer.contents
            kind, name, head = decode(item.kind), decode(item.name), str(self.place(item.head))
            if head.startswith(("private", "commutative private")):
                name = name.rpartition(".")[2]
            place = self.place(item.place) if item.place.file else None
            symbol = Symbol(kind, name, decode(item.doc), head or name, place, item.is_shipped)
            (symbols[-1].parameters if kind == "parameter" else symbols).append(symbol)

        lister = self.lend(_native.OutlineLister, note)
        self.call(self.c.rw_compiler_outline, self.compiler, lister, None)
        return symbols


def check(
    path: str, texts: Mapping[str, bytes], folders: Sequence[str]
) -> tuple[list[Remark], list[ExampleResult]]:
    """Compiles a file, and runs its examples if it can."""
    with _Compilation(path, texts, folders) as compilation:
        results = results_of(compilation, compilation.pack) if compilation.pack else []
        return compilation.remarks(), results


def outline(path: str, texts: Mapping[str, bytes], folders: Sequence[str]) -> list[Symbol]:
    """What a file and its imports declare, leaving out its declarations that do not parse."""
    attempts = 0
    while True:
        with _Compilation(path, texts, folders) as compilation:
            text, remarks = texts[path], compilation.remarks()
            faults = [r.place.start for r in remarks if r.code == "syntax" and r.place.file == path]
            if faults and attempts < _MOST_FAULTS:
                text = without_fault(text, faults[0])
            if text == texts[path]:
                return compilation.symbols()
        texts = {**texts, path: text}
        attempts += 1
