"""The protocol's requests, answered from the compiler."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

import rewire
from rewire.lsp import _compiler
from rewire.lsp._compiler import Place, Remark, Symbol
from rewire.lsp._scope import Scope
from rewire.lsp._text import Cursor, normalized

_TYPING_PAUSE = 0.15  # seconds
_Kind, _Severity = lsp.CompletionItemKind, lsp.DiagnosticSeverity
_KINDS = {
    "op": _Kind.Class,
    "pattern": _Kind.Interface,
    "fn": _Kind.Function,
    "builtin": _Kind.Function,
    "parameter": _Kind.Property,
    "set": _Kind.Enum,
    "type": _Kind.TypeParameter,
    "keyword": _Kind.Keyword,
    "file": _Kind.Module,
    "name": _Kind.Variable,
}


def _path_of(uri: str) -> str:
    """A buffer that has never been saved is in a folder that holds nothing else."""
    return to_fs_path(uri) or os.path.join("unsaved buffers", re.sub(r"\W", "_", uri) + ".rw")


def _markdown(text: str) -> lsp.MarkupContent:
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, text)


class Server(LanguageServer):
    def __init__(self, import_folders: list[str], shipped_folder: Path) -> None:
        super().__init__("rewire", rewire.__version__, lsp.TextDocumentSyncKind.Full)
        self.import_folders, self.shipped_folder = import_folders, shipped_folder
        self.edits = 0
        self.checking = asyncio.Lock()
        self.scopes: dict[str, Scope] = {}  # by URI, since the last edit
        for method, handler, options in (
            (lsp.TEXT_DOCUMENT_DID_OPEN, _edited, None),
            (lsp.TEXT_DOCUMENT_DID_CHANGE, _edited, None),
            (lsp.TEXT_DOCUMENT_DID_SAVE, _edited, None),
            (lsp.TEXT_DOCUMENT_DID_CLOSE, _closed, None),
            (lsp.TEXT_DOCUMENT_COMPLETION, _complete, lsp.CompletionOptions(["."])),
            (lsp.TEXT_DOCUMENT_SIGNATURE_HELP, _signature, lsp.SignatureHelpOptions(["(", ","])),
            (lsp.TEXT_DOCUMENT_HOVER, _hover, None),
            (lsp.TEXT_DOCUMENT_DEFINITION, _definition, None),
            (lsp.TEXT_DOCUMENT_FORMATTING, _format, None),
        ):
            self.feature(method, options)(handler)

    def texts(self) -> dict[str, bytes]:
        documents = self.workspace.text_documents.values()
        return {_path_of(document.uri): normalized(document.source) for document in documents}

    def look(self, uri: str, position: lsp.Position) -> tuple[Scope, Cursor]:
        if uri not in self.scopes:
            path, texts = _path_of(uri), self.texts()
            texts[path] = normalized(self.workspace.get_text_document(uri).source)
            outline = _compiler.outline(path, texts, self.import_folders)
            self.scopes[uri] = Scope(path, texts[path], outline)
        scope = self.scopes[uri]
        return scope, Cursor(scope.text, self.offset(scope.text, position))

    # Editors count columns in units of the encoding that was agreed on.

    def offset(self, text: bytes, position: lsp.Position) -> int:
        rest = text.split(b"\n", position.line)[-1]
        offset, column = len(text) - len(rest), 0
        for character in rest.partition(b"\n")[0].decode():
            column += self.workspace.position_codec.client_num_units(character)
            if column > position.character:
                break
            offset += len(character.encode())
        return offset

    def position(self, text: bytes, offset: int) -> lsp.Position:
        before = text[text.rfind(b"\n", 0, offset) + 1 : offset].decode(errors="replace")
        column = self.workspace.position_codec.client_num_units(before)
        return lsp.Position(text.count(b"\n", 0, offset), column)

    def range(self, text: bytes, start: int, end: int) -> lsp.Range:
        return lsp.Range(self.position(text, start), self.position(text, end))

    def location(self, place: Place) -> lsp.Location:
        """A file that is built into the compiler is written out, for the editor to open."""
        uris = {_path_of(each.uri): each.uri for each in self.workspace.text_documents.values()}
        path = Path(place.file)
        if place.file not in uris and not path.is_absolute():
            path = self.shipped_folder / path.name
            if not path.exists():
                path.write_bytes(place.text)
                path.chmod(0o444)
        uri = uris.get(place.file) or from_fs_path(str(path)) or ""
        return lsp.Location(uri, self.range(place.text, place.start, place.end))


# ---- Diagnostics


def _of_remark(ls: Server, path: str, text: bytes, remark: Remark) -> lsp.Diagnostic:
    """A fault in another file stands at the call that reached it, or else at the first import."""
    message, related = remark.message, None
    here = next((p for p in (remark.place, remark.reached_from) if p.file == path), None)
    first_import = re.search(rb"(?m)^import.*|\Z", text)
    span = (here.start, here.end) if here else first_import.span() if first_import else (0, 0)
    if here is not remark.place:
        message = f"in {os.path.basename(remark.place.file)}: {message}"
        related = [lsp.DiagnosticRelatedInformation(ls.location(remark.place), remark.message)]
    return lsp.Diagnostic(
        ls.range(text, *span),
        message,
        _Severity.Error if remark.is_error else _Severity.Warning,
        code=remark.code,
        source="rewire",
        related_information=related,
    )


def _of_example(ls: Server, text: bytes, result: rewire.ExampleResult) -> lsp.Diagnostic:
    line = text.split(b"\n")[result.line - 1].decode()
    units = ls.workspace.position_codec.client_num_units
    ends = (lsp.Position(result.line - 1, units(line[:column])) for column in result.columns)
    failed = result.outcome == "failed"
    return lsp.Diagnostic(
        lsp.Range(*ends),
        f"{result.problem}\n{result.explanation}".strip(),
        _Severity.Error if failed else _Severity.Hint,
        code="example" if failed else "untried",
        source="rewire",
    )


async def _diagnose(ls: Server, uri: str, texts: dict[str, bytes]) -> list[lsp.Diagnostic]:
    path = _path_of(uri)
    remarks, results = await asyncio.to_thread(_compiler.check, path, texts, ls.import_folders)
    # Tables call a shipped file patterns/NAME.rw, wherever it was read from.
    names = (path, f"patterns/{os.path.basename(path)}")
    return [
        *(
            _of_remark(ls, path, texts[path], r)
            for r in remarks
            if r.is_error or r.place.file == path
        ),
        *(
            _of_example(ls, texts[path], r)
            for r in results
            if r.outcome != "passed" and r.file in names
        ),
    ]


async def _check_all(ls: Server, first: str) -> None:
    """Any open file may import the one that changed. A later edit takes over."""
    ls.scopes.clear()
    ls.edits = edits = ls.edits + 1
    await asyncio.sleep(_TYPING_PAUSE)
    async with ls.checking:
        texts = ls.texts()
        for document in sorted(ls.workspace.text_documents.values(), key=lambda d: d.uri != first):
            found = await _diagnose(ls, document.uri, texts) if edits == ls.edits else []
            if edits != ls.edits:
                return
            report = lsp.PublishDiagnosticsParams(document.uri, found, document.version)
            ls.text_document_publish_diagnostics(report)


async def _edited(ls: Server, params: lsp.DidSaveTextDocumentParams) -> None:
    await _check_all(ls, params.text_document.uri)


async def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))
    await _check_all(ls, "")


# ---- Requests


def _completion_items(symbols: list[Symbol], replaced: lsp.Range) -> Iterator[lsp.CompletionItem]:
    for rank, symbol in enumerate(symbols):
        spelling = symbol.name if re.fullmatch(r"[\w.]+", symbol.name, re.A) else f"`{symbol.name}`"
        spelling += " = " if symbol.kind == "parameter" else ""
        yield lsp.CompletionItem(
            spelling.rstrip(),
            kind=_KINDS.get(symbol.kind, _Kind.Constant),
            detail=symbol.head or None,
            documentation=_markdown(symbol.doc) if symbol.doc else None,
            sort_text=f"{rank:05}",
            text_edit=lsp.TextEdit(replaced, spelling),
        )


def _complete(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    scope, cursor = ls.look(params.text_document.uri, params.position)
    typed = ls.range(scope.text, cursor.word.start if cursor.word else cursor.offset, cursor.offset)
    return list(_completion_items(scope.completions(cursor), typed))


def _signature(ls: Server, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
    scope, cursor = ls.look(params.text_document.uri, params.position)
    call = next((bracket for bracket in reversed(cursor.brackets()) if bracket.callee), None)
    if not call or not (callee := scope.callee(call.callee)):
        return None
    names = [parameter.name for parameter in callee.parameters]
    parts = [" ".join(parameter.head.split()) for parameter in callee.parameters]
    label, units = f"{callee.name}(", ls.workspace.position_codec.client_num_units
    parameters: list[lsp.ParameterInformation] = []
    for part in parts:
        label += ", " if parameters else ""
        parameters.append(lsp.ParameterInformation((units(label), units(label + part))))
        label += part
    signature = lsp.SignatureInformation(f"{label})", _markdown(callee.doc), parameters)
    active = names.index(call.keyword) if call.keyword in names else call.position
    return lsp.SignatureHelp([signature], 0, active)


def _hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    scope, cursor = ls.look(params.text_document.uri, params.position)
    if not cursor.word or not (symbol := scope.meaning(cursor)) or not symbol.head:
        return None
    text = f"```rewire\n{symbol.head}\n```\n\n{symbol.doc}".rstrip()
    return lsp.Hover(_markdown(text), ls.range(scope.text, cursor.word.start, cursor.word.end))


def _definition(ls: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    scope, cursor = ls.look(params.text_document.uri, params.position)
    if not (symbol := scope.meaning(cursor)) or not (place := symbol.place):
        return None
    # What does not parse was blanked out byte for byte, which moves the columns of this file.
    return ls.location(place._replace(text=scope.text) if place.file == scope.path else place)


def _format(ls: Server, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    text = normalized(ls.workspace.get_text_document(params.text_document.uri).source)
    try:
        formatted = rewire.format_rules(text.decode())
    except rewire.Error:  # the diagnostics say why
        return None
    if formatted.encode() == text:
        return []
    return [lsp.TextEdit(ls.range(text, 0, len(text)), formatted)]
