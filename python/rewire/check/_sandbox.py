"""Runs a function in a child process, as ONNX Runtime may crash, hang or eat all memory."""

from __future__ import annotations

import faulthandler
import multiprocessing
import os
import resource
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Generic, TypeVar

Request = TypeVar("Request")
Answer = TypeVar("Answer")

CONTEXT = multiprocessing.get_context("fork")
CPU_SECONDS = 5  # so that a busy machine is not taken for a hang
_SECONDS = 300
_MORE_MEMORY = 2 << 30


def _confine() -> None:
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # failed assertions in the runtime print
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    with suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_AS, (in_use + _MORE_MEMORY,) * 2)


class Sandbox(Generic[Request, Answer]):
    """The function gets a request, and a callback that says what to answer should it die now.

    Each call of that gives it more time. The child serves many requests, and is replaced when it
    dies.
    """

    def __init__(self, function: Callable[[Request, Callable[[Answer], None]], Answer]) -> None:
        self.function = function
        self.start()

    def start(self) -> None:
        self.pipe, far_end = CONTEXT.Pipe()
        self.child = CONTEXT.Process(target=self.serve, args=(far_end,), daemon=True)
        self.child.start()
        far_end.close()

    def serve(self, pipe: Connection) -> None:
        self.pipe.close()
        _confine()

        def will(answer: Answer) -> None:
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # which ends the process
            pipe.send(("will", answer))

        with suppress(EOFError, KeyboardInterrupt):
            while True:
                request = pipe.recv()
                signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
                try:
                    pipe.send(("answer", self.function(request, will)))
                except MemoryError:
                    return
                except Exception as error:
                    pipe.send(("error", error))

    def call(self, request: Request, if_dead: Answer) -> Answer:
        self.pipe.send(request)
        with suppress(EOFError):
            while self.pipe.poll(_SECONDS):
                kind, if_dead = self.pipe.recv()
                if isinstance(if_dead, Exception):
                    raise if_dead
                if kind == "answer":
                    return if_dead
        self.restart()
        return if_dead

    def restart(self) -> None:
        self.close()
        self.start()

    def close(self) -> None:
        self.child.kill()
        self.child.join()
        self.pipe.close()
