"""What the benchmarks share: the build, timed processes and tables."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("REWIRE_BUILD", "build")
CASES = ROOT / "tests" / "cases"
REWIRE = BUILD / "tools" / "rewire"

Command = Sequence[str | Path]


def output_of(command: Command, given: bytes = b"", timeout: float | None = None) -> str:
    done = subprocess.run(command, input=given, capture_output=True, cwd=ROOT, timeout=timeout)
    if done.returncode:
        words = " ".join(map(str, command))
        said = (done.stdout + done.stderr).decode()
        raise ChildProcessError(f"{words} exited with {done.returncode}\n{said}")
    return done.stdout.decode()


def build(*targets: str) -> None:
    output_of(["ninja", "-C", BUILD, "all", *targets])


def optimize(source: Path, result: Path) -> Command:
    return [REWIRE, "optimize", source, "-o", result, "--target", "ort"]


def run_peer(
    name: str, source: Path, result: Path, family: str | None = None, timeout: float | None = None
) -> float:
    """Returns its seconds, which it prints after whatever the peer has to say."""
    peer = [sys.executable, "-m", "tests.bench.peers", name, f"--family={family or ''}"]
    return float(output_of([*peer, source, result], timeout=timeout).split()[-1])


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure(*commands: Command, rounds: int) -> list[Cost]:
    """Runs the commands in turn, round after round: each one's median time and most memory.

    The least time would favour short runs, which can fall within a quiet moment of the machine.
    """
    runs: list[list[list[str]]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, results in zip(commands, runs, strict=True):
            os.sync()  # or one command would wait for another's writes
            results.append(output_of([BUILD / "tests" / "bench" / "measure", *command]).split())
    return [
        Cost(median(float(s) for s, _ in results), max(int(b) for _, b in results) / 1e6)
        for results in runs
    ]


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*titles: str) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    print(f"{next(names, platform.machine())}, {os.cpu_count()} cores, {memory:.0f} GB\n")
    print_row(titles)
    print("|---" * len(titles) + "|")
