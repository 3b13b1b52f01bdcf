"""What the tests share: the built commands, the acceptance cases, and ONNX Runtime as referee."""

import json
import os
import shlex
import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnx.parser
import onnx.reference
import onnxruntime
import pytest

from rewire import _referee, verify

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("REWIRE_BUILD", "build")
REWIRE = BUILD / "tools" / "rewire"
CASES = ROOT / "tests" / "cases"
# Whether the referee is the release that the tests are written for, or one from tests/runtime.
RUNTIME_IS_PINNED = (
    f"onnxruntime=={onnxruntime.__version__}\n" in (ROOT / "scripts/requirements.txt").read_text()
)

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
    """Compares in ONNX Runtime, with its optimizations off and on.

    `feeds` is a list of {name: array}. By default they are made up.
    """
    report = verify.compare(as_model(before), as_model(after), feeds, tolerance=tolerance)
    assert not report.faults, str(report)


def complaint(model):
    """What ONNX's full checker says of a model, or None."""
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error)
    return None


def opset_of(model):
    return next(o.version for o in model.opset_import if o.domain in ("", "ai.onnx"))


def runtime_knows(model):
    """Whether this release of ONNX Runtime is as new as the model's opset and IR version."""
    header = f'<ir_version: {model.ir_version}, opset_import: ["": {opset_of(model)}]>'
    probe = as_model(header + "g (float x) => (float y) { y = Neg(x) }")
    try:
        _referee.open_session(probe)
    except Exception:
        return False
    return True


def assert_same_in_reference(before, after, feeds):
    """Compares in onnx.reference, which knows every opset but no runtime's own operators."""
    if not all(onnx.defs.has(n.op_type, opset_of(after), n.domain) for n in nodes(after)):
        pytest.skip("this ONNX Runtime lacks the opset, and onnx.reference an operator")
    original, result = map(onnx.reference.ReferenceEvaluator, (before, after))
    for feed in feeds:
        for want, got in zip(original.run(None, feed), result.run(None, feed), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-4 * np.abs(want).max(), strict=True)


def as_the_runtime_runs_it(model, folder):
    """The graph that ONNX Runtime's own passes make of a model."""
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(folder / "by_runtime.onnx")
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    onnxruntime.InferenceSession(model.SerializeToString(), options, [_referee.CPU])
    return onnx.load(options.optimized_model_filepath)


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
    def kind(self):
        return self.folder.parent.name

    @property
    def flags(self):
        """Those under which the case's bounds hold."""
        return shlex.split(self.info.get("flags", "--target ort"))

    @property
    def tolerance(self):
        default = 2e-2 if self.info.get("dtype") == "float16" else None
        return 0 if self.info.get("exact") else self.info.get("tolerance", default)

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
        original, feeds = self.model(), None if made_up_feeds else self.feeds()
        if runtime_knows(original):
            assert_same(original, result, feeds, self.tolerance)
        else:
            assert_same_in_reference(original, as_model(result), self.feeds())


def cases(*kinds):
    """The cases in these folders of tests/cases. By default, in all but `bench`."""
    found = [Case(path.parent) for path in sorted(CASES.glob("*/*/case.json"))]
    return [case for case in found if (case.kind in kinds if kinds else case.kind != "bench")]


def case(name):
    (folder,) = CASES.glob(f"*/{name}")
    return Case(folder)
