"""The built-in functions and the keywords, as the tables of the language's manual give them."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from rewire.lsp._compiler import Symbol

_KIND_BY_HEADING = {"Function": "builtin", "Declaration": "keyword", "Clause": "keyword"}


def _read() -> str:
    installed = Path(__file__).with_name("language.md")
    in_checkout = Path(__file__).parents[3] / "docs" / "language.md"
    return (installed if installed.exists() else in_checkout).read_text(encoding="utf-8")


@cache
def manual() -> list[Symbol]:
    symbols: dict[tuple[str, str], Symbol] = {}
    for table in re.findall(r"(?:^\|.*\n)+", _read(), re.MULTILINE):
        headings, _, *rows = (re.split(r"(?<!\\)\|", row)[1:-1] for row in table.splitlines())
        kind = _KIND_BY_HEADING.get(headings[0].strip())
        for forms, *_, meaning in rows if kind else ():
            doc = re.sub(r"\[(.*?)\]\([\w.#-]*\)", r"\1", meaning.strip().replace("\\|", "|"))
            for form, name in re.findall(r"`((\w+).*?)`", forms.replace("\\|", "|")):
                names = re.findall(r"\w+", form)[1:] if kind == "builtin" else []
                parameters = [Symbol("parameter", each, "", each) for each in names]
                symbol = Symbol(kind or "", name, doc, form, parameters=parameters)
                symbols.setdefault((symbol.kind, name), symbol)
    return list(symbols.values())
