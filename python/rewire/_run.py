"""One run of the engine, and the native objects that it owns."""

from __future__ import annotations

import ctypes
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict

from rewire import _native
from rewire._errors import OptionError
from rewire._events import EVERY_KIND, Event, Kind, copy_event, kind_mask
from rewire._graph import Guard, ask
from rewire._native import checked, decode, encode
from rewire._session import Session, StrPath, encode_each, on_main_thread

if TYPE_CHECKING:
    from onnx import ModelProto

Model: TypeAlias = "StrPath | bytes | ModelProto"
Tracer: TypeAlias = Callable[[Event], object]


class Options(TypedDict, total=False):
    """The flags of `rewire optimize` that shape a run. One that repeats takes one or several."""

    target: str
    opset: int | None
    rules: StrPath | Iterable[StrPath]
    import_folders: StrPath | Iterable[StrPath]
    assume: str | Iterable[str] | Mapping[str, int]
    only: str | Iterable[str]
    disable: str | Iterable[str]
    enable: str | Iterable[str]
    shape: str | Iterable[str] | Mapping[str, Iterable[int | str | None]]
    dim: str | Iterable[str] | Mapping[str, int]
    freeze_defaults: bool
    with_bodies: bool
    keep: str | Iterable[str]
    slice: str | Iterable[str]
    guards: Mapping[str, Guard | bool]
    cancel: Callable[[], object] | None


class Search(NamedTuple):
    pattern: str
    after: str | None


def _assumptions(assume: str | Iterable[str] | Mapping[str, int]) -> str | Iterable[str]:
    if isinstance(assume, Mapping):
        return [k if v is True else f"{k}={v}" for k, v in assume.items() if v is not False]
    return assume


def _dims(dim: str | Iterable[str] | Mapping[str, int]) -> str | Iterable[str]:
    return [f"{name}={size}" for name, size in dim.items()] if isinstance(dim, Mapping) else dim


def _sizes(sizes: Iterable[int | str | None]) -> str:
    if isinstance(sizes, str):
        return sizes
    return f"[{', '.join('?' if size is None else str(size) for size in sizes)}]"


def _shapes(
    shape: str | Iterable[str] | Mapping[str, Iterable[int | str | None]],
) -> str | Iterable[str]:
    if not isinstance(shape, Mapping):
        return shape
    return [f"{name}={_sizes(sizes)}" for name, sizes in shape.items()]


class Run(Session):
    def __init__(self, *, guesses: bool = True) -> None:
        """With `guesses`, an `extern fn` that is not supplied holds."""
        super().__init__()
        self.options = self.own(self.c.rw_options_new(), self.c.rw_options_free)
        self.model = 0
        self.guesses = guesses
        self.cancel: Callable[[], object] | None = None

    def add_rules(
        self, files: Iterable[bytes], folders: Iterable[bytes], search: Search | None = None
    ) -> int:
        compiler = self.new_compiler(files, folders)
        if search:
            after = None if search.after is None else encode(search.after)
            self.c.rw_compiler_set_pattern(compiler, encode(search.pattern), after)
        pack: int = self.compile(self.c.rw_compiler_run, compiler)
        if not search and (diagnostics := self.diagnostics(compiler)):
            warnings.warn(diagnostics, stacklevel=4)
        self.c.rw_options_add_pack(self.options, pack)
        return pack

    def add_guards(self, pack: int | None, guards: Mapping[str, Guard | bool]) -> None:
        needed: set[str] = set()

        def note(entry: Any) -> None:
            if entry.contents.kind == _native.ENTRY_GUARD:
                needed.add(decode(entry.contents.name))

        if pack:
            self.call(self.c.rw_pack_list, pack, None, self.lend(_native.Lister, note), None)
        for name, guard in {
            **dict.fromkeys(needed if self.guesses else (), True),
            **guards,
        }.items():
            callback = self.lend(_native.Guard, partial(ask, guard), otherwise=False)
            self.c.rw_options_add_guard(self.options, encode(name), callback, None)

    def configure(self, options: Options, search: Search | None = None) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self.c.rw_options_add_pack(self.options, self.c.rw_shipped_pack())
        pack = None
        if (files := encode_each(options.get("rules") or ())) or search:
            pack = self.add_rules(files, encode_each(options.get("import_folders") or ()), search)
        self.add_guards(pack, options.get("guards") or {})
        self.cancel = options.get("cancel")
        if (only := options.get("only")) is not None and not only:
            raise OptionError("`only` is empty; to run no rule, give disable='*'")
        if (keep := options.get("keep")) is not None and not keep:
            raise OptionError("`keep` is empty, and a model needs an output")
        if (opset := options.get("opset")) is not None:
            # ctypes would wrap a huge number round.
            self.c.rw_options_set_opset(self.options, max(0, min(operator.index(opset), 1 << 32)))
        self.c.rw_options_set_with_bodies(self.options, options.get("with_bodies", False))
        self.c.rw_options_set_freeze_defaults(self.options, options.get("freeze_defaults", False))
        for setter, values in (
            (self.c.rw_options_set_target, options.get("target")),
            (self.c.rw_options_assume, _assumptions(options.get("assume", ()))),
            (self.c.rw_options_only, options.get("only")),
            (self.c.rw_options_disable, options.get("disable")),
            (self.c.rw_options_enable, options.get("enable")),
            (self.c.rw_options_shape, _shapes(options.get("shape", ()))),
            (self.c.rw_options_dim, _dims(options.get("dim", ()))),
            (self.c.rw_options_keep, options.get("keep")),
            (self.c.rw_options_slice, options.get("slice")),
        ):
            for value in encode_each(values or ()):
                setter(self.options, value)

    def add_tracer(
        self, tracer: Tracer, events: Kind | Iterable[Kind] = EVERY_KIND, rules: str | None = None
    ) -> None:
        callback = self.lend(_native.Tracer, lambda event: tracer(copy_event(event.contents)))
        glob = None if rules is None else encode(rules)
        self.c.rw_options_add_tracer_for(self.options, kind_mask(events), glob, callback, None)

    def load(self, model: Model) -> None:
        if isinstance(model, str | os.PathLike):
            handle = checked(self.c.rw_model_load, encode(model))
        else:
            data = model if isinstance(model, bytes) else _serialize(model)
            self.borrowed.append(data)
            handle = checked(self.c.rw_model_load_memory, data, len(data), None)
        self.model = self.own(handle, self.c.rw_model_free)
        if self.cancel or on_main_thread():  # where the asking also lets Ctrl-C be handled
            asker = self.lend(_native.Cancel, self.cancel or bool, otherwise=True)
            self.c.rw_model_set_cancel(self.model, asker, None)

    def optimize(self, model: Model) -> int:
        """Returns the statistics."""
        self.load(model)
        return int(self.call(self.c.rw_optimize, self.model, self.options))

    def record(self, model: Model, kind: int, rules: str | None = None) -> str:
        """Optimizes, and returns the text of one of the library's recorders."""
        pieces: list[bytes] = []
        glob = None if rules is None else encode(rules)
        recorder = self.own(
            self.c.rw_recorder_new(self.options, kind, glob, self.writer(pieces), None),
            self.c.rw_recorder_free,
        )
        stats = self.optimize(model)
        self.call(self.c.rw_recorder_finish, recorder, self.model, stats)
        return decode(b"".join(pieces))

    def to_bytes(self) -> bytes:
        size = ctypes.c_size_t()

        def save(failure: _native.Failure) -> int:
            data = self.c.rw_model_save_memory(self.model, size, failure)
            return self.own(data, self.c.rw_free) if data else 0

        return ctypes.string_at(self.call(save), size.value)


def _serialize(model: ModelProto) -> bytes:
    if not hasattr(model, "SerializeToString"):
        raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}")
    data: bytes = model.SerializeToString()
    return data
