"""Runs models in ONNX Runtime, and says how their outputs differ."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

try:
    import numpy as np
    import onnxruntime as ort
except ImportError as error:
    raise ImportError(f"{error}: pip install 'onnx-rewire[verify]'") from None

if TYPE_CHECKING:
    from onnx import ModelProto

    from rewire._feeds import Array, Arrays

    Model = str | os.PathLike[str] | bytes | ModelProto

CPU = "CPUExecutionProvider"
_TOLERANCE = 1e-4
_HALF_TOLERANCE = 2e-2


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def open_session(
    model: Model, *, optimized: bool = False, threads: int = 1, provider: str = CPU
) -> Any:
    """`optimized` leaves the runtime's own passes on. Its errors have no base but Exception."""
    options = ort.SessionOptions()
    if not optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # The idle threads of one model would otherwise take cores from another.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    source = model if isinstance(model, str | os.PathLike | bytes) else model.SerializeToString()
    return ort.InferenceSession(source, options, providers=[provider], enable_fallback=False)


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
