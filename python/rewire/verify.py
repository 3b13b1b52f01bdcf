"""Check that two ONNX models give the same outputs in ONNX Runtime, with its optimizations off.

Exits with 0 if they agree, 1 if they do not, and 2 if they cannot be compared.
"""

from __future__ import annotations

import argparse
import math
import os
import re
import sys
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

try:
    import numpy as np
    import onnxruntime as ort
except ImportError as error:
    raise ImportError(f"{error}: pip install 'onnx-rewire[verify]'") from None

from rewire import _feeds
from rewire._errors import Error
from rewire._feeds import Array, Arrays

if TYPE_CHECKING:
    from onnx import ModelProto

    Model = str | os.PathLike[str] | bytes | ModelProto

__all__ = ["CannotVerifyError", "Report", "compare", "generate_feeds", "load_feeds"]

_TOLERANCE = 1e-4
_HALF_TOLERANCE = 2e-2
_NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "str"}


class CannotVerifyError(Error):
    """The original does not load or run, or there is nothing to feed it."""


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
            before, after = self.seconds_before * 1e3, self.seconds_after * 1e3
            times = f"feeds: {self.feeds}; in all {before:.2f} ms before, {after:.2f} ms after"
            lines = ["    error  output", *lines, times]
        verdict = "the models differ" if self.faults else "the models agree"
        return "\n".join([*lines, *self.faults, verdict])


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def _open(model: Model, threads: int) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # The idle threads of one model would otherwise take cores from the other.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    source = model if isinstance(model, str | os.PathLike | bytes) else model.SerializeToString()
    return ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])


# ONNX Runtime's errors have no base class but Exception.
def _open_original(model: Model, threads: int) -> Any:
    try:
        return _open(model, threads)
    except Exception as error:
        raise CannotVerifyError(f"the original does not load: {_one_line(error)}") from error


def _tensors(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Takes sequences and maps apart. An empty optional has no tensors."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _tensors(f"{name}[{key}]", item)
    elif value is not None:
        yield name, np.asarray(value)


def _run(session: Any, feed: Arrays, *, warm_up: bool = False) -> tuple[Arrays, float]:
    if warm_up:
        session.run(None, feed)
    start = time.perf_counter()
    values = session.run(None, feed)
    seconds = time.perf_counter() - start
    outputs = zip(session.get_outputs(), values, strict=True)
    return {k: v for output, value in outputs for k, v in _tensors(output.name, value)}, seconds


def _interface(session: Any) -> list[list[tuple[str, str]]]:
    ends = (session.get_inputs(), session.get_outputs())
    return [[(value.name, value.type) for value in values] for values in ends]


def _input(value: Any) -> _feeds.Input:
    element = value.type.removeprefix("tensor(").removesuffix(")")
    if not re.fullmatch(r"bool|u?int(8|16|32|64)|float(16)?|double|string", element):
        raise CannotVerifyError(f"cannot make up input {value.name}, a {value.type}: give feeds")
    return _feeds.Input(value.name, np.dtype(_NUMPY_NAMES.get(element, element)), value.shape)


def _generate(session: Any) -> list[Arrays]:
    refusal = ""

    def probe(feed: Arrays) -> int | None:
        nonlocal refusal
        try:
            outputs, _ = _run(session, feed)
        except Exception as error:
            refusal = refusal or _one_line(error)
            return None
        return sum(a.dtype.kind == "f" and not np.isfinite(a).all() for a in outputs.values())

    feeds = _feeds.generate([_input(value) for value in session.get_inputs()], probe)
    if not feeds:
        raise CannotVerifyError(
            f"the original rejects every made-up input, so give feeds: {refusal}"
        )
    return feeds


def generate_feeds(model: Model) -> list[Arrays]:
    """Makes up inputs at several sizes, and returns those that the model accepts."""
    return _generate(_open_original(model, threads=1))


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


def _difference(want: Array, got: Array, tolerance: float) -> tuple[float, str]:
    """Returns the relative error, and what is wrong, if anything."""
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        return math.inf, f"{got.dtype}{list(got.shape)} in place of {want.dtype}{list(want.shape)}"
    if want.dtype.kind != "f":
        return (0, "") if np.array_equal(want, got) else (math.inf, "values differ")
    finite = np.isfinite(want)
    same_specials = np.array_equal(want[~finite], got[~finite], equal_nan=True)
    if not same_specials or not np.isfinite(got[finite]).all():
        return math.inf, "NaN or infinity differs"
    want, got = want[finite].astype(np.float64), got[finite].astype(np.float64)
    error = float(np.abs(want - got).max(initial=0) / (np.abs(want).max(initial=0) or 1))
    return error, "" if error <= tolerance else f"error {error:.2g} is over {tolerance:g}"


def _compare_outputs(
    wanted: Arrays, outputs: Arrays, tolerance: float | None, report: Report
) -> Iterator[str]:
    if wanted.keys() != outputs.keys():
        yield f"only one model gives {', '.join(sorted(wanted.keys() ^ outputs.keys()))}"
        return
    for name, want in wanted.items():
        default = _HALF_TOLERANCE if want.dtype == np.float16 else _TOLERANCE
        error, fault = _difference(want, outputs[name], default if tolerance is None else tolerance)
        report.errors[name] = max(error, report.errors.get(name, 0))
        if fault:
            yield f"{name}: {fault}"


def compare(
    before: Model,
    after: Model,
    feeds: Sequence[Arrays] | None = None,
    *,
    tolerance: float | None = None,
    threads: int = 1,
) -> Report:
    """Runs both models on `feeds`, or on made-up inputs. Whatever `after` does wrong is a fault.

    `tolerance` is a share of each output's largest magnitude: by default 1e-4, or 2e-2 where the
    output or an input is float16. Outputs that are not floating-point must be equal.
    """
    original = _open_original(before, threads)
    try:
        rewritten = _open(after, threads)
    except Exception as error:
        return Report(faults=[f"the second model does not load: {_one_line(error)}"])
    if _interface(original) != _interface(rewritten):
        return Report(faults=["the names, order or types of the inputs or outputs differ"])
    if tolerance is None and any(i.type == "tensor(float16)" for i in original.get_inputs()):
        tolerance = _HALF_TOLERANCE
    if feeds is not None and not feeds:
        raise CannotVerifyError("the list of feeds is empty")

    report = Report()
    for number, feed in enumerate(feeds or _generate(original)):
        report.feeds += 1
        try:
            wanted, seconds = _run(original, feed, warm_up=number == 0)
        except Exception as error:
            raise CannotVerifyError(
                f"the original rejects feed {number}: {_one_line(error)}"
            ) from error
        report.seconds_before += seconds
        try:
            outputs, seconds = _run(rewritten, feed, warm_up=number == 0)
        except Exception as error:
            report.faults.append(f"feed {number}: the second model fails: {_one_line(error)}")
            continue
        report.seconds_after += seconds
        faults = _compare_outputs(wanted, outputs, tolerance, report)
        report.faults.extend(f"feed {number}: {fault}" for fault in faults)
    return report


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m rewire.verify", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("before", metavar="BEFORE", help="the original model")
    parser.add_argument("after", metavar="AFTER", help="the rewritten model")
    parser.add_argument("--feeds", metavar="FILE.npz", help="inputs; by default they are made up")
    parser.add_argument("--tolerance", type=float, help="by default 1e-4, or 2e-2 for float16")
    args = parser.parse_args(argv)
    if not os.path.exists(args.after):
        parser.error(f"there is no file {args.after}")
    try:
        feeds = load_feeds(args.feeds) if args.feeds else None
        report = compare(args.before, args.after, feeds, tolerance=args.tolerance, threads=0)
    except CannotVerifyError as error:
        print(f"rewire.verify: {error}", file=sys.stderr)
        return 2
    print(report)
    return 0 if report else 1


if __name__ == "__main__":
    sys.exit(main())
