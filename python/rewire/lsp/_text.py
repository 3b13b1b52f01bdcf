"""Text that is being typed, and so may not parse. Offsets are in bytes, as the compiler's are."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_WORD = rb"(?: [A-Za-z_]\w* | `(?:[^`\\\n]|\\.)*` )"
_TOKEN = re.compile(
    rb"""(?P<prose> //.* | "(?:[^"\\\n]|\\.)*"? )
       | (?P<name> %s (?: \.%s | \.(?!\.) )? )
       | \d[\w.]* | [=!<>]= | \.\.\.? | \S"""
    % (_WORD, _WORD),
    re.VERBOSE,
)
_DECLARATION_START = re.compile(rb"^[a-z]", re.MULTILINE)


def normalized(text: str) -> bytes:
    """As the compiler holds it, with every line and column where the editor has it."""
    return re.sub("\r\n?", "\n", re.sub("^\ufeff", " ", text)).encode(errors="replace")


class Token(NamedTuple):
    kind: str | None  # "prose", "name" or None
    text: str
    start: int
    end: int

    @property
    def name(self) -> str:
        return self.text.replace("`", "")


@dataclass
class Bracket:
    callee: str | None  # if it opens a call
    position: int = 0  # of the argument that is being written
    keyword: str | None = None  # its name
    named: set[str] = field(default_factory=set)


def declaration_around(text: bytes, offset: int) -> slice:
    """Declarations are taken to start at the margin, as they do in a formatted file."""
    start = 0
    for match in _DECLARATION_START.finditer(text):
        if match.start() > offset:
            return slice(start, match.start())
        start = match.start()
    return slice(start, len(text))


def _is_finished(declaration: bytes) -> bool:
    tokens = [match[0] for match in _TOKEN.finditer(declaration) if match.lastgroup != "prose"]
    return not tokens or (
        tokens.count(b"{") == tokens.count(b"}")
        and (tokens[-1] == b";" or (tokens[-1] == b"}" and tokens[0] in (b"rule", b"target")))
    )


def without_fault(text: bytes, offset: int) -> bytes:
    """Blanks out the declaration that has a syntax error, but for comments and whole imports."""
    part = declaration_around(text, offset)
    # What is missing from the end of one declaration is noticed in the next.
    if part.start and not _is_finished(text[earlier := declaration_around(text, part.start - 1)]):
        part = earlier
    blank = re.sub(rb"(//.*|import \w+;)|.", lambda match: match[1] or b" ", text[part])
    return text[: part.start] + blank + text[part.stop :]


class Cursor:
    """An offset, and the tokens of the declaration around it."""

    def __init__(self, text: bytes, offset: int) -> None:
        part = declaration_around(text, offset)
        found = [
            Token(match.lastgroup, match[0].decode(errors="replace"), *match.span())
            for match in _TOKEN.finditer(text, part.start, part.stop)
        ]
        self.offset = offset
        self.in_prose = any(_is_inside_prose(token, offset) for token in found)
        self.tokens = [token for token in found if not token.text.startswith("//")]
        touched = (t for t in self.tokens if t.kind == "name" and t.start <= offset <= t.end)
        self.word = next(touched, None)
        start, end = (self.word.start, self.word.end) if self.word else (offset, offset)
        self.before = [token for token in self.tokens if token.end <= start]
        self.previous = self.before[-1].text if self.before else ""
        self.following = next((token.text for token in self.tokens if token.start >= end), "")

    def brackets(self) -> list[Bracket]:
        """Those that are open, the innermost last."""
        opened: list[Bracket] = []
        for last, token in zip([None, *self.before], self.before, strict=False):
            name = last.name if last and last.kind == "name" else None
            if token.text in ("(", "[", "{"):
                is_call = token.text == "(" and last and last.end == token.start
                opened.append(Bracket(name if is_call else None))
            elif opened and token.text in (")", "]", "}"):
                opened.pop()
            elif opened and token.text == ",":
                opened[-1].position += 1
                opened[-1].keyword = None
            elif opened and token.text == "=" and name and not opened[-1].keyword:
                opened[-1].keyword = name
                opened[-1].named.add(name)
        return opened

    def call_of_argument(self) -> Bracket | None:
        """The call, if the cursor is where the name of one of its arguments would be."""
        opened = self.brackets()
        return opened[-1] if opened and opened[-1].callee and self.previous in ("(", ",") else None


def _is_inside_prose(token: Token, offset: int) -> bool:
    is_closed = token.text.startswith('"') and len(token.text) > 1 and token.text.endswith('"')
    return token.kind == "prose" and token.start < offset <= token.end - is_closed
