"""What the tests share: the built commands, the acceptance cases, and ONNX Runtime as referee."""

import json
import os
import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import onnx
import onnx.inliner
import onnx.parser

from rewire import verify

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("REWIRE_BUILD", "build")
REWIRE = BUILD / "tools" / "rewire"
CASES = ROOT / "tests" / "cases"

# Here and in child processes, `rewire` is the source tree's package over the built library.
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ["REWIRE_BUILD"] = str(BUILD)
os.environ["REWIRE_LIBRARY"] = str(BUILD / "python" / "librewire-python.so")


def run(*command, status=0, **options):
    """Runs a command and returns it finished. It must exit with `status`, unless that is None."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    assert status in (None, done.returncode), (
        f"{' '.join(words)} exited with {done.returncode}\n{done.stdout}{done.stderr}"
    )
    return done


def run_rewire(*arguments, **options):
    return run(REWIRE, *arguments, **options)


def as_model(model):
    """Takes a ModelProto, ONNX's text syntax, or the Path of an .onnx or .onnxtxt file."""
    if isinstance(model, Path):
        return as_model(model.read_text()) if model.suffix == ".onnxtxt" else onnx.load(model)
    return onnx.parser.parse_model(model) if isinstance(model, str) else model


def save(model, path):
    onnx.save(as_model(model), path)
    return path


def optimize(model, folder, *flags):
    """Runs `rewire optimize` from folder/in.onnx to folder/out.onnx, and returns the result."""
    result = folder / "out.onnx"
    run_rewire("optimize", save(model, folder / "in.onnx"), "-o", result, *flags)
    return onnx.load(result)


def assert_same(before, after, feeds=None, tolerance=None):
    """Compares in ONNX Runtime, on a list of {name: array} or on made-up inputs."""
    report = verify.compare(as_model(before), as_model(after), feeds, tolerance=tolerance)
    assert not report.faults, str(report)


def graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def nodes(model):
    """The nodes that run: subgraphs included, local functions expanded, Constant left out."""
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    return [n for graph in graphs(model.graph) for n in graph.node if n.op_type != "Constant"]


def operators(model):
    return Counter(node.op_type for node in nodes(model))


@dataclass(frozen=True)
class Case:
    """A folder of tests/cases, whose README gives the format."""

    folder: Path

    @property
    def name(self):
        return self.folder.name

    @property
    def path(self):
        return next(self.folder.glob("model.onnx*"))

    @cached_property
    def info(self):
        return json.loads((self.folder / "case.json").read_text())

    def model(self):
        return as_model(self.path)

    def feeds(self):
        return verify.load_feeds(self.folder / "feeds.npz")

    def assert_right(self, result, made_up_feeds=False):
        default = 2e-2 if self.info.get("dtype") == "float16" else None
        tolerance = 0 if self.info.get("exact") else self.info.get("tolerance", default)
        assert_same(self.model(), result, None if made_up_feeds else self.feeds(), tolerance)


def cases(*kinds):
    """The cases of "models", "traps" or "bench"."""
    return [Case(folder) for kind in kinds for folder in sorted((CASES / kind).iterdir())]


def case(name):
    (folder,) = CASES.glob(f"*/{name}")
    return Case(folder)
