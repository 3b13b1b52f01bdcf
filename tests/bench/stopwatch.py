"""Times rewritten models as users run them: in ONNX Runtime, with its own optimizations on.

Each figure is a share of the original's time: the median over rounds in which the models take
turns, from several loads. A case that is past --worst is measured again, for longer, and that
figure stands. A peer counts only where its result agrees. --flags="--disable '*'" shows the
machine's noise. Exits with 1 if Rewire's result does not agree, or a limit is passed.
"""

from __future__ import annotations

import argparse
import json
import math
import shlex
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from rewire import _referee, verify
from rewire._feeds import Arrays
from rewire._race import race

from . import common
from .peers import PEERS

FEWEST_ROUNDS = 4
PATIENCE = 3  # times as many loads, for a case that is past --worst
PEER_SECONDS = 200


@dataclass(frozen=True)
class Row:
    case: str
    workload: str
    ms: float  # of the original
    shares: dict[str, float]  # by "original", "rewire" and the peers whose results agree

    @property
    def best_other(self) -> tuple[float, str]:
        return min((share, name) for name, share in self.shares.items() if name != "rewire")

    @property
    def lag(self) -> float:
        return self.shares["rewire"] / self.best_other[0]


class Case:
    """A folder in the format of tests/cases. Its key `timed` names the feeds."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.model = folder, folder / "model.onnx"
        info = json.loads((folder / "case.json").read_text())
        self.feeds = verify.load_feeds(folder / "feeds.npz")
        self.workloads: list[str] = info.get("timed", [f"feed {k}" for k in range(len(self.feeds))])
        self.family: str | None = info.get("family")
        self.tolerance: float | None = info.get("tolerance")

    def without_padding(self, number: int, outputs: Arrays) -> Arrays:
        with np.load(self.folder / "feeds.npz") as archive:
            return {
                name: array * archive.get(f"{number}/care/{name}", True)
                for name, array in outputs.items()
            }

    def faults(self, result: Path, padding: str) -> list[str]:
        sessions = [_referee.open_session(path, optimized=True) for path in (self.model, result)]
        faults = []
        for number, feed in enumerate(self.feeds):
            wanted, got = (_referee.run(session, feed) for session in sessions)
            if padding == "ignore":
                wanted, got = (self.without_padding(number, side) for side in (wanted, got))
            faults += _referee.compare_outputs(feed, wanted, got, self.tolerance)[1]
        return faults

    def peer_result(self, peer: str) -> Path | None:
        """Made once, and kept in the case's folder. An empty file stands for a failure."""
        if peer == "ort-transformers" and not self.family:
            return None
        path = self.folder / f"{peer}.onnx"
        if not path.exists():
            try:
                common.run_peer(peer, self.model, path, self.family, PEER_SECONDS)
                agrees = not self.faults(path, "ignore")
            except Exception:  # ONNX Runtime's errors have no other base class
                agrees = False
            if not agrees:
                path.write_bytes(b"")
        return path if path.stat().st_size else None

    def rows(self, models: dict[str, Path], loads: int, args: argparse.Namespace) -> list[Row]:
        """The original comes first among the models."""

        def times_of_one_load() -> list[np.ndarray]:
            load = partial(_referee.open_session, optimized=True, threads=args.threads)
            sessions = [*map(load, models.values())]
            seconds = args.seconds * len(sessions)
            return [
                race([partial(s.run, None, feed) for s in sessions], seconds, FEWEST_ROUNDS)
                for feed in self.feeds
            ]

        by_feed = zip(*(times_of_one_load() for _ in range(loads)), strict=True)
        rows = []
        for workload, times in zip(self.workloads, map(np.concatenate, by_feed), strict=True):
            shares = dict(zip(models, np.median(times / times[:, :1], 0).tolist(), strict=True))
            rows.append(Row(self.folder.name, workload, 1e3 * np.median(times[:, 0]), shares))
        return rows


def measure(case: Case, args: argparse.Namespace) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "model.onnx")
        command = [args.rewire, "optimize", case.model, "-o", result, *shlex.split(args.flags)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        if faults := case.faults(result, args.padding):
            sys.exit(f"{case.folder.name} is wrong: {faults[0]}")
        models = {"original": case.model, "rewire": result}
        models |= {peer: path for peer in args.peers if (path := case.peer_result(peer))}
        rows = case.rows(models, args.loads, args)
        if max(row.lag for row in rows) > args.worst:
            rows = case.rows(models, args.loads * PATIENCE, args)
    return rows


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.stopwatch", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="+", type=Path, help="case folders, or folders of them")
    add("--rewire", default=common.REWIRE, metavar="FILE", help="by default, that of the build")
    add("--flags", default="--target ort", help="as in --flags='--target onnx'")
    add("--peers", nargs="*", default=[], choices=PEERS)
    add("--padding", default="compare", choices=["compare", "ignore"], help="in Rewire's outputs")
    add("--threads", type=int, default=1)
    add("--loads", type=int, default=3, help="how often to load each model")
    add("--seconds", type=float, default=0.4, help="for each model, load and workload")
    add("--mean", type=float, default=math.inf, help="limit on the geometric mean")
    add("--worst", type=float, default=math.inf, help="limit on the time over the best other's")
    add("--json", type=Path, metavar="FILE", help="also write the rows, for tests.bench.chart")
    args = parser.parse_args()
    args.folders = sorted(
        p.parent.resolve() for root in args.cases for p in root.rglob("case.json")
    )
    if not args.folders:
        parser.error("there is no case.json under those folders")
    return args


def main() -> int:
    args = parse_arguments()
    common.print_head("Model", "Workload", "Original", "Rewire", *args.peers)
    rows: list[Row] = []
    for folder in args.folders:
        for row in measure(Case(folder), args):
            rows.append(row)
            tools = ("rewire", *args.peers)
            shares = (f"{row.shares[tool]:.2f}" if tool in row.shares else "" for tool in tools)
            common.print_row([row.case, row.workload, common.duration(row.ms / 1e3), *shares])
    if args.json:
        args.json.write_text(json.dumps([*map(asdict, rows)], indent=1) + "\n")

    mean = geometric_mean(row.shares["rewire"] for row in rows)
    others = geometric_mean(row.best_other[0] for row in rows)
    worst = max(rows, key=lambda row: row.lag)
    print(
        f"\n{len(rows)} workloads: mean {mean:.2f} of the original (best other {others:.2f}); "
        f"worst {worst.lag:.2f} of the best other, on {worst.case}"
    )
    return int(mean > args.mean or worst.lag > args.worst)


if __name__ == "__main__":
    sys.exit(main())
