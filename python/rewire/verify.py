"""Check that two ONNX models give the same outputs in ONNX Runtime.

The right answer is the first model's, with the runtime's own optimizations off. The second must
give it with them off, and with them on wherever the first does.
Exits with 0 if they agree, 1 if they do not, and 2 if they cannot be compared.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

try:
    import numpy as np
except ImportError as error:
    raise ImportError(f"{error}: pip install 'onnx-rewire[verify]'") from None

from rewire import _referee
from rewire._changes import Changes, Original, Padding, each, find_padding
from rewire._feeds import Arrays
from rewire._referee import CannotVerifyError, one_line, open_session

if TYPE_CHECKING:
    from rewire._referee import Model

__all__ = ["CannotVerifyError", "Report", "compare", "generate_feeds", "load_feeds"]


@dataclass
class Report:
    """What `compare` found. It is true if the models agree."""

    feeds: int = 0
    # Each output's largest error over the feeds, as a share of its largest magnitude.
    errors: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    seconds_before: float = 0
    seconds_after: float = 0

    def __bool__(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        lines = [f"{error:9.2e}  {name}" for name, error in self.errors.items()]
        if lines:
            lines.insert(0, "    error  output")
        if self.seconds_before and self.seconds_after:
            before, after = self.seconds_before * 1e3, self.seconds_after * 1e3
            times = f"in all {before:.2f} ms before, {after:.2f} ms after"
            lines.append(f"feeds: {self.feeds}; {times}")
        verdict = "the models differ" if self.faults else "the models agree"
        return "\n".join([*lines, *self.faults, verdict])


def generate_feeds(model: Model) -> list[Arrays]:
    """Makes up inputs at several sizes, and returns those that the model accepts."""
    return _referee.make_up_feeds(_referee.open_original(model))


def load_feeds(path: str | os.PathLike[str]) -> list[Arrays]:
    """Reads one feed with an array per input, or several where K/NAME is input NAME of feed K."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays: Arrays = dict(archive)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise CannotVerifyError(f"cannot read {os.fspath(path)} as .npz: {error}") from error
    if not arrays or not all(re.match(r"\d+/", key) for key in arrays):
        return [arrays]
    feeds: dict[int, Arrays] = defaultdict(dict)
    for key, array in arrays.items():
        number, name = key.split("/", 1)
        if not name.startswith("care/"):
            feeds[int(number)][name] = array
    return [feeds[number] for number in sorted(feeds)]


@dataclass
class _Answers:
    """Feeds, and what the original gives for them with the runtime's optimizations off."""

    interface: list[list[tuple[str, str]]]
    feeds: Sequence[Arrays]
    outputs: list[Arrays]
    paddings: list[Padding | None]
    drops_inputs: bool

    def is_met_by(self, interface: list[list[tuple[str, str]]]) -> bool:
        inputs, outputs = self.interface
        needed = [value for value in inputs if value in interface[0] or not self.drops_inputs]
        return interface == [needed, outputs]


def _answers(
    before: Model, after: Model, feeds: Sequence[Arrays] | None, threads: int, changes: Changes
) -> _Answers:
    original = Original(before, changes, threads=threads)
    if feeds is not None and not feeds:
        raise CannotVerifyError("the list of feeds is empty")
    if not feeds and (changes.get("shape") or changes.get("dim")):
        with suppress(Exception):  # a result that does not load is a fault, and found later
            original.narrow(open_session(after))
    feeds = feeds or _referee.make_up_feeds(original)
    outputs = list(_referee.answers(original, feeds))
    unread = "padding_unread" in each(changes.get("assume", ()))
    paddings = [
        find_padding(original, feed, wanted) if unread else None
        for feed, wanted in zip(feeds, outputs, strict=True)
    ]
    interface = _referee.interface(original)
    return _Answers(interface, feeds, outputs, paddings, bool(changes.get("keep")))


@dataclass
class _Trial:
    """How one session of a model did."""

    # By the number of the feed. Those of the whole model stand under every number.
    faults: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    errors: dict[str, float] = field(default_factory=dict)
    seconds: float = 0


def _try(
    start: Callable[[], Any], answers: _Answers, tolerance: float | None, *, timed: bool
) -> _Trial:
    numbers = range(len(answers.feeds))
    try:
        session = start()
    except Exception as error:
        return _Trial({n: [f"the second model does not load: {one_line(error)}"] for n in numbers})
    if not answers.is_met_by(_referee.interface(session)):
        fault = "the names, order or types of the inputs or outputs differ"
        return _Trial({n: [fault] for n in numbers})

    trial = _Trial()
    taken = {value.name for value in session.get_inputs()}
    dropped = {name for name, _ in answers.interface[0]} - taken
    for number, whole, wanted in zip(numbers, answers.feeds, answers.outputs, strict=True):
        feed = {name: array for name, array in whole.items() if name not in dropped}
        try:
            if timed and number == 0:
                _referee.run(session, feed)  # to warm up
            began = time.perf_counter()
            outputs = _referee.run(session, feed)
            trial.seconds += time.perf_counter() - began
        except Exception as error:
            trial.faults[number] = [f"feed {number}: the second model fails: {one_line(error)}"]
            continue
        if padding := answers.paddings[number]:
            wanted, outputs = padding.blank(wanted), padding.blank(outputs)
        errors, faults = _referee.compare_outputs(feed, wanted, outputs, tolerance)
        trial.errors |= {k: max(error, trial.errors.get(k, 0)) for k, error in errors.items()}
        for fault in faults:
            trial.faults[number].append(f"feed {number}: {fault}")
    return trial


def compare(
    before: Model,
    after: Model,
    feeds: Sequence[Arrays] | None = None,
    *,
    tolerance: float | None = None,
    threads: int = 1,
    **changes: Unpack[Changes],
) -> Report:
    """Runs both models on `feeds`, or on made-up inputs. Whatever `after` does wrong is a fault.

    It must agree with the runtime's own optimizations off, and with them on for each feed where
    `before` does. `tolerance` is a share of each output's largest magnitude: by default 1e-4, or
    2e-2 where the output or an input is float16. Outputs that are not floating-point must be equal.
    `changes` are the options that `after` was made with, as far as they change its interface.
    """
    if unknown := changes.keys() - Changes.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    answers = _answers(before, after, feeds, threads, changes)
    attempt = partial(_try, answers=answers, tolerance=tolerance)
    plain = attempt(partial(open_session, after, threads=threads), timed=False)
    report = Report(len(answers.feeds), plain.errors)
    faults = [fault for found in plain.faults.values() for fault in found]
    if not faults:
        fast: dict[str, Any] = {"optimized": True, "threads": threads}
        original = attempt(partial(Original, before, changes, **fast), timed=True)
        rewritten = attempt(partial(open_session, after, **fast), timed=True)
        report.seconds_before, report.seconds_after = original.seconds, rewritten.seconds
        faults = [
            f"with the runtime's optimizations on, {fault}"
            for number, found in rewritten.faults.items()
            if number not in original.faults
            for fault in found
        ]
    report.faults = list(dict.fromkeys(faults))
    return report


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="rewire verify", description=__doc__, allow_abbrev=False)
    parser.add_argument("before", metavar="BEFORE", help="the original model")
    parser.add_argument("after", metavar="AFTER", help="the rewritten model")
    parser.add_argument("--feeds", metavar="FILE.npz", help="inputs; by default they are made up")
    parser.add_argument("--tolerance", type=float, help="by default 1e-4, or 2e-2 for float16")
    made = parser.add_argument_group("the flags of `rewire optimize` that AFTER was made with")
    for flag in ("shape", "dim", "keep", "slice", "assume"):
        made.add_argument(f"--{flag}", action="append", default=[])
    made.add_argument("--freeze-defaults", action="store_true")
    args = parser.parse_args(argv)
    changes = {name: getattr(args, name) for name in Changes.__optional_keys__}
    if args.tolerance is not None and not args.tolerance >= 0:
        parser.error("the tolerance is a number, 0 or more")
    if not os.path.exists(args.after):
        parser.error(f"there is no file {args.after}")
    try:
        feeds = load_feeds(args.feeds) if args.feeds else None
        report = compare(
            args.before, args.after, feeds, tolerance=args.tolerance, threads=0, **changes
        )
    except CannotVerifyError as error:
        print(f"rewire.verify: {error}", file=sys.stderr)
        return 2
    print(report)
    return 0 if report else 1


if __name__ == "__main__":
    sys.exit(main())
