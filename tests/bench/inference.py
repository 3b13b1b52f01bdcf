"""Times models in ONNX Runtime with its optimizations on: as exported, after Rewire, and after
onnxscript's optimize_for_ort.

Run it from the repository's root. The three take turns, and each time is the median, over several
loads, of the fastest run. A result of onnxscript's that is wrong on a feed is not timed on it.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

from rewire import verify
from rewire._feeds import Arrays

from . import common
from .common import CASES, duration

SLOWEST = 1.05  # of the time of the original, and of onnxscript's result
FEWEST_RUNS = 5


@dataclass(frozen=True)
class Load:
    name: str
    feed: Arrays
    of_peer: float = SLOWEST


@dataclass(frozen=True)
class Subject:
    name: str
    model: Path
    loads: list[Load]


def model_cases(glob: str) -> Iterator[Subject]:
    for folder in sorted((CASES / "models").glob(glob)):
        case = json.loads((folder / "case.json").read_text())
        if (
            case["dtype"] == "float32" and "tolerance" not in case
        ):  # only a quantized one has its own
            feeds = verify.load_feeds(folder / "feeds.npz")
            cached = any(name.startswith("past") for name in feeds[0])
            loads = [Load("prefill", feeds[0]), *([Load("decode", feeds[1])] if cached else [])]
            yield Subject(folder.name, folder / "model.onnx", loads)


def smollm(model: Path) -> Subject:
    rng = np.random.default_rng(0)
    caches = {
        value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in onnx.load(model).graph.input
        if value.name.startswith("past")
    }

    def feed(past: int, new: int) -> Arrays:
        arrays: Arrays = {
            "input_ids": rng.integers(3, 100, (1, new)),
            "attention_mask": np.ones((1, past + new), np.int64),
            "position_ids": np.arange(past, past + new)[None],
        }
        for name, (_, heads, _, width) in caches.items():
            arrays[name] = rng.standard_normal((1, heads, past, width), np.float32)
        return arrays

    loads = [Load("prefill 128", feed(0, 128)), Load("decode after 2,000", feed(2000, 1), 0.9)]
    return Subject("SmolLM2-135M", model, loads)


def open_session(model: Path, threads: int) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    # An idle session's threads would take the cores from the one whose turn it is.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def time_in_turn(
    models: dict[str, Path], feed: Arrays, args: argparse.Namespace
) -> dict[str, float]:
    fastest = defaultdict(list)
    for _ in range(args.loads):
        sessions = {name: open_session(model, args.threads) for name, model in models.items()}
        runs: dict[str, list[float]] = {name: [] for name in models}
        end = time.perf_counter() + args.seconds
        while time.perf_counter() < end or len(runs["original"]) < FEWEST_RUNS:
            for name, session in sessions.items():
                start = time.perf_counter()
                session.run(None, feed)
                runs[name].append(time.perf_counter() - start)
        for name, seconds in runs.items():
            fastest[name].append(min(seconds))
    return {name: median(seconds) for name, seconds in fastest.items()}


def report(subject: Subject, scratch: Path, args: argparse.Namespace) -> Iterator[bool]:
    """Prints a row for each load, and yields whether it meets its targets."""
    results = {name: scratch / f"{name}.onnx" for name in ("rewire", "onnxscript")}
    common.output_of(common.optimize(subject.model, results["rewire"]))
    with suppress(ChildProcessError):  # its missing result then counts as wrong
        common.run_peer("onnxscript", subject.model, results["onnxscript"])
    for load in subject.loads:
        right = {
            name: result
            for name, result in results.items()
            if verify.compare(subject.model, result, [load.feed], tolerance=0.01)
        }
        seconds = time_in_turn({"original": subject.model, **right}, load.feed, args)
        own, limits = seconds.get("rewire"), {"original": SLOWEST, "onnxscript": load.of_peer}
        ratios = {name: own / seconds[name] for name in limits if own and name in seconds}
        met = bool(own) and all(ratio <= limits[name] for name, ratio in ratios.items())
        times = (duration(seconds[n]) if n in seconds else "wrong" for n in ("original", *results))
        shares = (f"{ratios[name]:.2f}" if name in ratios else "" for name in limits)
        common.print_row([subject.name, load.name, *times, *shares, "pass" if met else "**fail**"])
        yield met


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.inference", description=__doc__)
    parser.add_argument("--smollm", type=Path, metavar="FILE", help=common.SMOLLM_HELP)
    parser.add_argument("--cases", default="*", metavar="GLOB", help="which model cases to time")
    parser.add_argument("--loads", type=int, default=5, help="how often to load each model")
    parser.add_argument("--seconds", type=float, default=0.3, help="how long to run after a load")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    common.build()
    subjects = [*([smollm(args.smollm.resolve())] if args.smollm else []), *model_cases(args.cases)]
    common.print_head(
        "Model", "Step", "Original", "Rewire", "onnxscript", "Of original", "Of onnxscript", ""
    )
    met: list[bool] = []
    for subject in subjects:
        with tempfile.TemporaryDirectory() as scratch:
            met += report(subject, Path(scratch), args)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
