from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, overload

from rewire import _native
from rewire._errors import OptionError
from rewire._events import EVERY_KIND, Event, Kind, Stats, copy_stats
from rewire._native import decode, encode
from rewire._run import Model, Options, Run, Search, Tracer
from rewire._session import StrPath

if TYPE_CHECKING:
    from onnx import ModelProto

M = TypeVar("M")


@dataclass(frozen=True)
class Result(Generic[M]):
    model: M = field(repr=False)
    stats: Stats


@overload
def optimize(
    model: Model,
    *,
    output: StrPath,
    tracer: Tracer | None = None,
    events: Kind | Iterable[Kind] = EVERY_KIND,
    **options: Unpack[Options],
) -> Result[Path]: ...
@overload
def optimize(
    model: StrPath | bytes,
    *,
    tracer: Tracer | None = None,
    events: Kind | Iterable[Kind] = EVERY_KIND,
    **options: Unpack[Options],
) -> Result[bytes]: ...
@overload
def optimize(
    model: ModelProto,
    *,
    tracer: Tracer | None = None,
    events: Kind | Iterable[Kind] = EVERY_KIND,
    **options: Unpack[Options],
) -> Result[ModelProto]: ...
def optimize(
    model: Model,
    *,
    output: StrPath | None = None,
    tracer: Tracer | None = None,
    events: Kind | Iterable[Kind] = EVERY_KIND,
    **options: Unpack[Options],
) -> Result[Any]:
    """Rewrites a model, as `rewire optimize` does. The argument is left as it was.

    With `output`, the result is written there, and a model given by path need not fit in memory.
    Otherwise it is a ModelProto if `model` is one, or else bytes.
    """
    with Run(guesses=False) as run:
        run.configure(options)
        if tracer is not None:
            run.add_tracer(tracer, events)
        stats = copy_stats(run.optimize(model))
        if output is not None:
            run.call(run.c.rw_model_save, run.model, encode(output))
            return Result(Path(output), stats)
        data = run.to_bytes()
    if isinstance(model, str | os.PathLike | bytes):
        return Result(data, stats)
    return Result(type(model).FromString(data), stats)


def explain(
    model: Model,
    rule: str | None = None,
    *,
    tracer: Tracer | None = None,
    events: Kind | Iterable[Kind] = EVERY_KIND,
    **options: Unpack[Options],
) -> str:
    """The text of `rewire explain`: the matches and nearest misses of the rules that a glob names.

    With no `rule`, it ranks the most promising misses of all rules.
    """
    with Run() as run:
        run.configure(options)
        if tracer is not None:
            run.add_tracer(tracer, events)
        return run.record(model, _native.RECORD_EXPLANATION, rule)


def report(model: Model, **options: Unpack[Options]) -> str:
    """The HTML page of `rewire optimize --report FILE.html`. No model is saved."""
    with Run() as run:
        run.configure(options)
        return run.record(model, _native.RECORD_PAGE)


def find(
    model: Model, pattern: str, *, after: str | None = None, **options: Unpack[Options]
) -> list[Event]:
    """The matches of `pattern`, the inside of a `match` block, as `rewire find` lists them.

    It is sought in the graph that the phase `after` leaves, or else that the first rule sees.
    """
    matches: list[Event] = []
    with Run() as run:
        if after is None:
            options["only"] = _native.FINDER
        elif only := options.get("only"):
            options["only"] = [_native.FINDER, *([only] if isinstance(only, str) else only)]
        run.configure(options, Search(pattern, after))
        for phase in () if after is None else (after, _native.FINDER):  # the run checks each
            run.c.rw_options_stop_after(run.options, encode(phase))
        run.add_tracer(matches.append, "match", _native.FINDER)
        run.optimize(model)
    return matches


def describe(
    model: Model,
    around: str | None = None,
    *,
    depth: int = 2,
    after: str | None = None,
    **options: Unpack[Options],
) -> str:
    """The text of `rewire print`: the graph, as lines that paste into a rule."""
    if depth < 0:
        raise OptionError("`depth` is a number of steps, and cannot be negative")
    pieces: list[bytes] = []
    phases: list[str | None] = [None]

    def listen(event: Event) -> None:
        if phases[-1] == after:
            name = None if around is None else encode(around)
            run.call(run.c.rw_model_print, run.model, name, depth, run.writer(pieces), None)
        phases.append(event.phase)

    with Run() as run:
        run.configure(options)
        run.c.rw_options_stop_after(run.options, encode(after or "start"))
        run.add_tracer(listen, "phase")
        run.optimize(model)
    if not pieces:
        raise OptionError("`disable` leaves no rule to run")
    return decode(b"".join(pieces))
