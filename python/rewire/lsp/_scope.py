"""What the names in a file mean, and which of them fit at a cursor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rewire.lsp._compiler import Place, Symbol
from rewire.lsp._manual import manual
from rewire.lsp._text import Cursor

_CALLED = ("op", "pattern", "fn", "builtin")

# The kinds of name that follow a keyword.
_AFTER = {
    "import": ("file",),
    "phase": ("phase",),
    "before": ("phase",),
    "target": ("target",),
    "extends": ("target",),
    "assume": ("assumption",),
    "rule": ("rule",),
}


def _is_call(symbol: Symbol) -> bool:
    """Whether it is written with arguments, as a constant is not."""
    return symbol.kind in _CALLED and not symbol.head.partition("(")[0].count("=")


def _distinct(symbols: Iterable[Symbol]) -> list[Symbol]:
    first: dict[str, Symbol] = {}
    for symbol in symbols:
        first.setdefault(symbol.name, symbol)
    return list(first.values())


def _newest_versions(symbols: list[Symbol]) -> Iterator[Symbol]:
    """An operator's versions become its last, with the parameters and the comment of any."""
    versions: dict[tuple[str, str], list[Symbol]] = {}
    for symbol in symbols:
        if symbol.kind == "op" and symbol.place:
            versions.setdefault((symbol.place.file, symbol.name), []).insert(0, symbol)
    for symbol in symbols:
        if symbol.kind != "op" or not symbol.place:
            yield symbol
        elif symbol is (same := versions[symbol.place.file, symbol.name])[0]:
            parameters = _distinct(parameter for each in same for parameter in each.parameters)
            doc = next((each.doc for each in same if each.doc), "")
            yield replace(symbol, parameters=parameters, doc=doc)


class Scope:
    def __init__(self, path: str, text: bytes, outline: list[Symbol]) -> None:
        self.path, self.text = path, text
        # In order of precedence: a user's names hide the shipped ones, and those the built-in.
        declared = sorted(_newest_versions(outline), key=lambda symbol: symbol.is_shipped)
        self.symbols = [*declared, *manual()]

    def callee(self, name: str | None) -> Symbol | None:
        names = (name, (name or "").removeprefix("onnx."))
        return next((s for s in self.symbols if s.name in names and _is_call(s)), None)

    def _local_names(self, cursor: Cursor) -> list[Symbol]:
        """Each name of the declaration that is not called, where it first stands."""
        return _distinct(
            Symbol("name", token.name, "", "", Place(self.path, self.text, token.start, token.end))
            for token, following in zip(cursor.tokens, cursor.tokens[1:], strict=False)
            if token.kind == "name" and following.text != "("
        )

    def meaning(self, cursor: Cursor) -> Symbol | None:
        if not cursor.word:
            return None
        name = cursor.word.name
        if cursor.following == "=" and (call := cursor.call_of_argument()):
            callee = self.callee(call.callee)
            candidates = callee.parameters if callee else []
        elif kinds := _AFTER.get(cursor.previous):
            # A phase or a target is opened again by the files that import it.
            candidates = [s for s in self.symbols if s.kind in kinds]
            candidates.sort(key=lambda s: s.place is not None and s.place.file == self.path)
        elif cursor.following == "(" and (callee := self.callee(name)):
            return callee
        else:
            candidates = [s for s in self.symbols if _stands_alone(s)] + self._local_names(cursor)
        return next((symbol for symbol in candidates if symbol.name == name), None)

    def completions(self, cursor: Cursor) -> list[Symbol]:
        """The likeliest first."""
        if cursor.in_prose:
            return []
        if kinds := _AFTER.get(cursor.previous):
            return _distinct(s for s in self.symbols if s.kind in kinds and s.kind != "rule")
        known = [s for s in self.symbols if _stands_alone(s) or _is_call(s)]
        if cursor.word and "." in cursor.word.text:
            domain = cursor.word.name.partition(".")[0] + "."
            return _distinct(symbol for symbol in known if symbol.name.startswith(domain))
        call = cursor.call_of_argument()
        callee = self.callee(call.callee) if call else None
        parameters = []
        if call and callee and callee.kind != "builtin":
            parameters = [p for p in callee.parameters if p.name not in call.named]
        typed = cursor.word.start if cursor.word else -1
        own = [s for s in self._local_names(cursor) if s.place and s.place.start != typed]
        taken = {symbol.name for symbol in known}
        return [*parameters, *(s for s in own if s.name not in taken), *_distinct(known)]


def _stands_alone(symbol: Symbol) -> bool:
    """Whether its bare name means it, where no keyword says what kind of name to expect."""
    if symbol.kind == "fn":
        return not _is_call(symbol)
    return symbol.kind in ("op", "set", "type", "assumption", "keyword")
