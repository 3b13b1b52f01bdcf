"""One run of the engine, and the native objects that it owns."""

from __future__ import annotations

import ctypes
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict

from rewire import _native
from rewire._errors import OptionError, RulesError
from rewire._events import Event, copy_event
from rewire._native import checked, decode, encode

if TYPE_CHECKING:
    from onnx import ModelProto

StrPath: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = "StrPath | bytes | ModelProto"
Tracer: TypeAlias = Callable[[Event], object]


class Options(TypedDict, total=False):
    """The flags of `rewire optimize` that shape a run. One that repeats takes one or several."""

    target: str
    rules: StrPath | Iterable[StrPath]
    import_folders: StrPath | Iterable[StrPath]
    assume: str | Iterable[str] | Mapping[str, int]
    only: str | Iterable[str]
    disable: str | Iterable[str]
    enable: str | Iterable[str]
    shape: str | Iterable[str] | Mapping[str, Iterable[int | str | None]]
    dim: str | Iterable[str] | Mapping[str, int]
    freeze_defaults: bool
    keep: str | Iterable[str]


class Search(NamedTuple):
    pattern: str
    after: str | None


def _each(value: StrPath | Iterable[StrPath]) -> list[bytes]:
    return [encode(value)] if isinstance(value, str | os.PathLike) else [*map(encode, value)]


def _assumptions(assume: str | Iterable[str] | Mapping[str, int]) -> str | Iterable[str]:
    if isinstance(assume, Mapping):
        return [k if v is True else f"{k}={v}" for k, v in assume.items() if v is not False]
    return assume


def _dims(dim: str | Iterable[str] | Mapping[str, int]) -> str | Iterable[str]:
    return [f"{name}={size}" for name, size in dim.items()] if isinstance(dim, Mapping) else dim


def _shapes(
    shape: str | Iterable[str] | Mapping[str, Iterable[int | str | None]],
) -> str | Iterable[str]:
    if not isinstance(shape, Mapping):
        return shape
    return [
        f"{name}=[{', '.join('?' if size is None else str(size) for size in sizes)}]"
        for name, sizes in shape.items()
    ]


class Run(ExitStack):
    """Use it in a `with` block, at whose end all that it made is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.c = _native.library()
        self.options = self.own(self.c.rw_options_new(), self.c.rw_options_free)
        self.model = 0
        self.borrowed: list[object] = []  # what the library points into
        self.raised: BaseException | None = None

    def own(self, handle: int | None, free: Callable[[int], None]) -> int:
        if not handle:
            raise MemoryError
        self.callback(free, handle)
        return handle

    def lend(self, prototype: Callable[..., Any], function: Callable[..., object]) -> Any:
        """Makes a callback without its payload. An exception cannot cross C, so it is held."""

        def call(_payload: None, *arguments: object) -> None:
            try:
                if self.raised is None:
                    function(*arguments)
            except BaseException as error:
                self.raised = error

        self.borrowed.append(prototype(call))
        return self.borrowed[-1]

    def call(self, function: Callable[..., int], *arguments: object) -> int:
        """Calls a function that may fail, or call back."""
        try:
            return checked(function, *arguments)
        finally:
            if self.raised is not None:
                raise self.raised

    def add_rules(
        self, files: Iterable[bytes], folders: Iterable[bytes], search: Search | None = None
    ) -> None:
        compiler = self.own(self.c.rw_compiler_new(), self.c.rw_compiler_free)
        for folder in folders:
            self.c.rw_compiler_add_import_folder(compiler, folder)
        for file in files:
            self.c.rw_compiler_add_file(compiler, file)
        if search:
            after = None if search.after is None else encode(search.after)
            self.c.rw_compiler_set_pattern(compiler, encode(search.pattern), after)
        try:
            pack = checked(self.c.rw_compiler_run, compiler)
        except RulesError as error:
            raise RulesError(self.diagnostics(compiler) or str(error)) from None
        if not search and (diagnostics := self.diagnostics(compiler)):
            warnings.warn(diagnostics, stacklevel=4)
        self.c.rw_options_add_pack(self.options, pack)

    def diagnostics(self, compiler: int) -> str:
        return decode(self.c.rw_compiler_diagnostics(compiler)).rstrip()

    def configure(self, options: Options, search: Search | None = None) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self.c.rw_options_add_pack(self.options, self.c.rw_shipped_pack())
        if (files := _each(options.get("rules") or ())) or search:
            self.add_rules(files, _each(options.get("import_folders") or ()), search)
        if (only := options.get("only")) is not None and not only:
            raise OptionError("`only` is empty; to run no rule, give disable='*'")
        if (keep := options.get("keep")) is not None and not keep:
            raise OptionError("`keep` is empty, and a model needs an output")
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
        ):
            for value in _each(values or ()):
                setter(self.options, value)

    def add_tracer(self, tracer: Tracer) -> None:
        callback = self.lend(_native.Tracer, lambda event: tracer(copy_event(event.contents)))
        self.c.rw_options_add_tracer(self.options, callback, None)

    def load(self, model: Model) -> None:
        if isinstance(model, str | os.PathLike):
            handle = checked(self.c.rw_model_load, encode(model))
        else:
            data = model if isinstance(model, bytes) else _serialize(model)
            self.borrowed.append(data)
            handle = checked(self.c.rw_model_load_memory, data, len(data), None)
        self.model = self.own(handle, self.c.rw_model_free)

    def optimize(self, model: Model) -> int:
        """Returns the statistics."""
        self.load(model)
        return self.call(self.c.rw_optimize, self.model, self.options)

    def to_bytes(self) -> bytes:
        size = ctypes.c_size_t()
        data = checked(self.c.rw_model_save_memory, self.model, size)
        return ctypes.string_at(self.own(data, self.c.rw_free), size.value)


def _serialize(model: ModelProto) -> bytes:
    if not hasattr(model, "SerializeToString"):
        raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}")
    data: bytes = model.SerializeToString()
    return data
