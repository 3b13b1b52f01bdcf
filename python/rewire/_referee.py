"""Runs models in ONNX Runtime, and says how their outputs differ."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator, Sequence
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

CPU = "CPUExecutionProvider"
_DATA_FOLDER = "session.model_external_initializers_file_folder_path"
_TOLERANCE = 1e-4
_HALF_TOLERANCE = 2e-2
_NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "str"}


class CannotVerifyError(Error):
    """The original does not load or run, or there is nothing to feed it."""


def providers() -> list[str]:
    return list(ort.get_available_providers())


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def serialized(model: bytes | ModelProto) -> bytes:
    return model if isinstance(model, bytes) else model.SerializeToString()


def open_session(
    model: Model,
    *,
    optimized: bool = False,
    threads: int = 1,
    provider: str = CPU,
    folder: str | None = None,
) -> Any:
    """`optimized` leaves the runtime's own passes on. Its errors have no base but Exception.

    `folder` has the external data of a model that is not given by its path.
    """
    options = ort.SessionOptions()
    if not optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # The idle threads of one model would otherwise take cores from another.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if folder:
        options.add_session_config_entry(_DATA_FOLDER, folder)
    source = model if isinstance(model, str | os.PathLike) else serialized(model)
    session = ort.InferenceSession(source, options, providers=[provider], enable_fallback=False)
    if provider not in session.get_providers():
        raise RuntimeError(f"{provider} does not start")
    return session


def open_original(model: Model, **options: Any) -> Any:
    try:
        return open_session(model, **options)
    except Exception as error:
        raise CannotVerifyError(f"the original does not load: {one_line(error)}") from error


def _tensors(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Takes sequences and maps apart. An empty optional has no tensors."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _tensors(f"{name}[{key}]", item)
    elif value is not None:
        yield name, np.asarray(value)


def run(session: Any, feed: Arrays) -> Arrays:
    outputs = zip(session.get_outputs(), session.run(None, feed), strict=True)
    return {k: v for output, value in outputs for k, v in _tensors(output.name, value)}


def interface(session: Any) -> list[list[tuple[str, str]]]:
    ends = (session.get_inputs(), session.get_outputs())
    return [[(value.name, value.type) for value in values] for values in ends]


def _input(value: Any) -> _feeds.Input:
    element = value.type.removeprefix("tensor(").removesuffix(")")
    if not re.fullmatch(r"bool|u?int(8|16|32|64)|float(16)?|double|string", element):
        raise CannotVerifyError(f"cannot make up input {value.name}, a {value.type}: give feeds")
    return _feeds.Input(value.name, np.dtype(_NUMPY_NAMES.get(element, element)), value.shape)


def make_up_feeds(session: Any) -> list[Arrays]:
    refusal = ""

    def probe(feed: Arrays) -> int | None:
        nonlocal refusal
        try:
            outputs = run(session, feed)
        except Exception as error:
            refusal = refusal or one_line(error)
            return None
        return sum(a.dtype.kind == "f" and not np.isfinite(a).all() for a in outputs.values())

    feeds = _feeds.generate([_input(value) for value in session.get_inputs()], probe)
    if not feeds:
        raise CannotVerifyError(
            f"the original rejects every made-up input, so give feeds: {refusal}"
        )
    return feeds


def answers(original: Any, feeds: Sequence[Arrays]) -> Iterator[Arrays]:
    for number, feed in enumerate(feeds):
        try:
            yield run(original, feed)
        except Exception as error:
            cause = one_line(error)
            raise CannotVerifyError(f"the original rejects feed {number}: {cause}") from error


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


def compare_outputs(
    feed: Arrays, wanted: Arrays, outputs: Arrays, tolerance: float | None
) -> tuple[dict[str, float], list[str]]:
    """Returns each output's error, as a share of its largest magnitude, and the faults."""
    if wanted.keys() != outputs.keys():
        return {}, [f"only one model gives {', '.join(sorted(wanted.keys() ^ outputs.keys()))}"]
    errors, faults = {}, []
    for name, want in wanted.items():
        half = any(getattr(a, "dtype", None) == np.float16 for a in (want, *feed.values()))
        default = _HALF_TOLERANCE if half else _TOLERANCE
        errors[name], fault = _difference(
            want, outputs[name], default if tolerance is None else tolerance
        )
        if fault:
            faults.append(f"{name}: {fault}")
    return errors, faults
