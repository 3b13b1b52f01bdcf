"""Calls into the library: the native objects that they make, and the callbacks that they take."""

from __future__ import annotations

import ctypes
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar

from rewire import _native
from rewire._errors import RulesError
from rewire._native import checked, decode, encode

T = TypeVar("T")
StrPath: TypeAlias = str | os.PathLike[str]


def encode_each(value: StrPath | Iterable[StrPath]) -> list[bytes]:
    return [encode(value)] if isinstance(value, str | os.PathLike) else [*map(encode, value)]


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


class Session(ExitStack):
    """Use it in a `with` block, at whose end all that it made is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.c = _native.library()
        self.borrowed: list[object] = []  # what the library points into
        self.raised: BaseException | None = None
        self.catching = False  # what is raised now would be held

    def own(self, handle: int | None, free: Callable[[int], None]) -> int:
        if not handle:
            raise MemoryError
        self.callback(free, handle)
        return handle

    def lend(
        self,
        prototype: Callable[..., Any],
        function: Callable[..., object],
        otherwise: bool | None = None,
    ) -> Any:
        """Makes a callback without its payload.

        An exception cannot cross C, so it is held. From then on, a callback that has a result gives
        `otherwise`.
        """

        def call(_payload: None, *arguments: object) -> bool | None:
            if self.raised is not None:
                return otherwise
            try:
                self.catching = True
                result = function(*arguments)
                return None if otherwise is None else bool(result)
            except BaseException as error:
                self.raised = error
                return otherwise
            finally:
                self.catching = False

        self.borrowed.append(prototype(call))
        return self.borrowed[-1]

    def writer(self, pieces: list[bytes]) -> Any:
        return self.lend(_native.Writer, lambda *piece: pieces.append(ctypes.string_at(*piece)))

    def _handle_signal(self, handler: Callable[..., object], *arguments: object) -> None:
        try:
            handler(*arguments)
        except BaseException as error:
            if self.catching:
                raise
            self.raised = self.raised or error

    @contextmanager
    def _holding_signals(self) -> Iterator[None]:
        """A handler runs as a callback begins, where ctypes would drop what it raises."""
        with ExitStack() as restoring:
            for number in signal.valid_signals() if on_main_thread() else ():
                if callable(handler := signal.getsignal(number)):
                    with suppress(ValueError):  # in a subinterpreter, where no handler runs
                        signal.signal(number, partial(self._handle_signal, handler))
                        restoring.callback(signal.signal, number, handler)
            yield

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Calls a function that may fail, or call back."""
        self.catching = False
        try:
            with self._holding_signals():
                return checked(function, *arguments)
        finally:
            if self.raised is not None:
                raise self.raised from self.raised.__cause__

    def new_compiler(self, files: Iterable[bytes] = (), folders: Iterable[bytes] = ()) -> int:
        compiler = self.own(self.c.rw_compiler_new(), self.c.rw_compiler_free)
        for folder in folders:
            self.c.rw_compiler_add_import_folder(compiler, folder)
        for file in files:
            self.c.rw_compiler_add_file(compiler, file)
        return compiler

    def compile(self, function: Callable[..., T], compiler: int, *arguments: object) -> T:
        """Calls a function of the compiler, and raises its whole report."""
        try:
            return checked(function, compiler, *arguments)
        except RulesError as error:
            raise RulesError(self.diagnostics(compiler) or str(error)) from None

    def diagnostics(self, compiler: int) -> str:
        return decode(self.c.rw_compiler_diagnostics(compiler)).rstrip()
