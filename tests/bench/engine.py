"""Times `rewire optimize --target ort`, as a whole process, against its targets.

Run it from the repository's root, with $REWIRE_BUILD naming a release build. Each time is the
median of several runs. The section "external" needs 20 GB of scratch space.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import onnx
import onnxruntime as ort

from rewire import verify
from rewire._run import Run

from . import chart, common, graphs
from .common import BUILD, CASES, ROOT, Command, Cost, duration, measure, optimize, output_of

PEERS = ("onnxscript", "onnxslim", "ort-session")
SMOLLM_HELP = "model.onnx of `python -m tests.export DIR llama-gqa-past-dynamo --full-size`"


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


def at_most(what: str, value: float, limit: float, unit: str = "x") -> Row:
    return Row(what, f"{value:,.2f}{unit}", f"at most {limit:g}{unit}", value <= limit)


def at_least(what: str, value: float, limit: float) -> Row:
    return Row(what, f"{value:,.1f}x", f"at least {limit:g}x", value >= limit)


def holds(what: str, met: bool) -> Row:
    return Row(what, "yes" if met else "no", "yes", met)


def costs(what: str, cost: Cost) -> Row:
    return Row(what, f"{duration(cost.seconds)}, {cost.megabytes:,.0f} MB")


def synced(command: Command, path: Path) -> Command:
    """Writes `path` afresh, and waits until it is on the disk."""
    return ["sh", "-c", 'rm -f "$0" && "$@" && sync "$0"', path, *command]


@dataclass(frozen=True)
class Bench:
    scratch: Path
    small: bool
    smollm_path: Path | None
    chart_path: Path | None

    @property
    def case(self) -> Path:
        return CASES / ("models/llama-gqa-past-dynamo" if self.small else "bench/llama-32-layers")

    @property
    def model(self) -> Path:
        return self.case / "model.onnx"

    @property
    def result(self) -> Path:
        return self.scratch / "result.onnx"

    def scaled(self, count: int) -> int:
        return max(1, count // 100) if self.small else count

    def save(self, model: onnx.ModelProto, name: str) -> Path:
        onnx.save(model, self.scratch / name)
        return self.scratch / name

    def costs(self, *models: Path, rounds: int) -> list[Cost]:
        commands = (optimize(model, self.result) for model in models)
        return measure(*commands, rounds=self.scaled(rounds))

    def beside_cp(self, name: str, model: Path, times: float, megabytes: int) -> Iterator[Row]:
        copy = self.scratch / "copy.onnx"
        cp: Command = ["cp", "--reflink=never", model, copy]
        commands = synced(optimize(model, self.result), self.result), synced(cp, copy)
        own, copying = measure(*commands, rounds=self.scaled(5))
        yield Row(f"{name}: Rewire; `cp`", f"{duration(own.seconds)}; {duration(copying.seconds)}")
        yield at_most(
            f"{name}: time over `cp`'s, both synced", own.seconds / copying.seconds, times
        )
        yield at_most(f"{name}: memory", own.megabytes, megabytes, " MB")


def peers(bench: Bench) -> Iterator[Row]:
    name = bench.case.name
    (own,) = bench.costs(bench.model, rounds=30)
    before, after = (onnx.load(path).graph.node for path in (bench.model, bench.result))
    blocks = sum(node.op_type == "Softmax" for node in before)
    fused = sum(node.op_type.endswith("Attention") for node in after)
    feeds = verify.load_feeds(bench.case / "feeds.npz")
    yield Row(f"{name}: attention blocks fused", str(fused), str(blocks), fused == blocks)
    same = verify.compare(bench.model, bench.result, feeds, tolerance=0.002)
    yield holds(f"{name}: the same outputs", bool(same))
    yield costs(f"{name}: Rewire", own)

    floor: Command = [BUILD / "tests" / "bench" / "floor"]
    least = median(float(output_of(floor, bench.model.read_bytes())) for _ in range(10))
    seconds = {"protobuf-c unpack and pack": least}
    for peer in PEERS:
        runs = range(bench.scaled(3))
        seconds[peer] = median(common.run_peer(peer, bench.model, bench.result) for _ in runs)
    yield from (Row(f"{name}: {tool}", duration(time)) for tool, time in seconds.items())
    yield at_least("Speed over onnxscript's", seconds["onnxscript"] / own.seconds, 300)
    yield at_least("Speed over ort-session's", seconds["ort-session"] / own.seconds, 10)
    yield Row("Time over protobuf-c's", f"{own.seconds / least:.2f}x")
    if bench.chart_path:
        title = f"Optimizing {name} ({len(before):,} nodes), file to file"
        bench.chart_path.write_text(chart.bars(title, seconds | {"Rewire": own.seconds}, "Rewire"))


def scaling(bench: Bench) -> Iterator[Row]:
    for name, in_series in ("side by side", False), ("in series", True):
        copies = bench.save(graphs.copies(onnx.load(bench.model), 10, in_series), "copies.onnx")
        one, ten = bench.costs(bench.model, copies, rounds=10)
        yield at_most(f"Ten copies {name}: time", ten.seconds / one.seconds, 13)
        yield at_most(f"Ten copies {name}: memory", ten.megabytes / one.megabytes, 13)


def extremes(bench: Bench) -> Iterator[Row]:
    length, users = bench.scaled(1_000_000), bench.scaled(100_000)
    (cost,) = bench.costs(bench.save(graphs.chain(length), "chain.onnx"), rounds=3)
    yield costs(f"A chain of {length:,} nodes", cost)
    stars = (bench.save(graphs.star(n), f"star-{n}.onnx") for n in (users // 10, users))
    few, many = bench.costs(*stars, rounds=5)
    yield costs(f"A value with {users:,} users", many)
    # Quadratic work would show as 100.
    yield at_most("Its time over that with a tenth as many", many.seconds / few.seconds, 20)


def rules(bench: Bench) -> Iterator[Row]:
    """Loads, rewrites and saves to memory in this process, to leave the compiling out."""

    def seconds(*extra: Path) -> float:
        with Run() as run:
            run.configure({"target": "ort", "rules": extra})
            start = time.perf_counter()
            run.optimize(bench.model)
            run.to_bytes()
            return time.perf_counter() - start

    idle = bench.scratch / "idle.rw"
    idle.write_text(graphs.idle_rules())
    pairs = [(seconds(), seconds(idle)) for _ in range(bench.scaled(30))]
    without, with_them = np.median(pairs, axis=0)
    yield at_most("Time with 1,000 more rules that do not match", with_them / without, 1.25)


def inline(bench: Bench) -> Iterator[Row]:
    model = bench.save(graphs.inline_layers(bench.scaled(64), 2048), "inline.onnx")
    yield from bench.beside_cp(f"{model.stat().st_size / 1e9:.2f} GB inline", model, 1.5, 64)


def smollm(bench: Bench) -> Iterator[Row]:
    if not bench.smollm_path:
        yield Row("SmolLM2-135M", "not run: give --smollm")
        return
    yield from bench.beside_cp("SmolLM2-135M", bench.smollm_path, 5, 128)
    growth = bench.result.stat().st_size / bench.smollm_path.stat().st_size
    yield at_most("SmolLM2-135M: size of the result, with its tied embedding", growth, 1.01)


def external(bench: Bench) -> Iterator[Row]:
    layers, width, model = bench.scaled(128), 4096, bench.scratch / "external.onnx"
    graphs.save_transposed_layers(layers, width, model)
    tensor_megabytes = 4 * width**2 / 1e6
    name = f"{layers * tensor_megabytes / 1e3:.2f} GB external"
    (cost,) = bench.costs(model, rounds=1)
    graph = onnx.load(bench.result, load_external_data=False).graph
    yield holds(f"{name}: every weight transposed", len(graph.node) == layers)
    yield Row(f"{name}: time", duration(cost.seconds))
    yield at_most(f"{name}: memory", cost.megabytes, int(256 + 2 * tensor_megabytes), " MB")

    want = x = np.ones((1, width), np.float32)
    for layer in range(layers):
        want = want @ graphs.weight(width, layer).T
    options = ort.SessionOptions()
    options.add_session_config_entry("session.disable_prepacking", "1")  # it would copy the weights
    (got,) = ort.InferenceSession(bench.result, options).run(None, {"x": x})
    right = np.abs(got - want).max() <= 1e-3 * np.abs(want).max()
    yield holds(f"{name}: the result is right in ONNX Runtime", bool(right))


def compiling(bench: Bench) -> Iterator[Row]:
    sources = sorted((ROOT / "patterns").rglob("*.rw"))
    rwc: Command = [BUILD / "tools" / "rwc" / "rwc", *sources, "-o", bench.scratch / "pack.c"]
    own, peer = measure(rwc, [sys.executable, "-c", "import onnxscript"], rounds=bench.scaled(5))
    yield Row("Compiling the shipped packs to C", duration(own.seconds))
    yield at_most("Its time over `import onnxscript`'s", own.seconds / peer.seconds, 0.1)


SECTIONS = {
    section.__name__: section
    for section in (peers, scaling, extremes, rules, inline, smollm, external, compiling)
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.engine", description=__doc__)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="run just this section")
    parser.add_argument("--smollm", type=Path, metavar="FILE", help=SMOLLM_HELP)
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the peers' times")
    parser.add_argument("--scratch", metavar="DIR", help="where to put large files")
    parser.add_argument("--small", action="store_true", help="only see that the sections run")
    args = parser.parse_args()
    common.build("tests/bench/measure", "tests/bench/floor")
    common.print_head("", "Measured", "Target", "")
    missed = False
    for name in args.only or SECTIONS:
        with tempfile.TemporaryDirectory(dir=args.scratch) as scratch:
            smollm_path = args.smollm and args.smollm.resolve()
            bench = Bench(Path(scratch).resolve(), args.small, smollm_path, args.chart)
            for row in SECTIONS[name](bench):
                verdict = {None: "", True: "pass", False: "**fail**"}[row.met]
                common.print_row([row.what, row.measured, row.target, verdict])
                missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
