"""Opsets 7 to 10 are rewritten as they are. The shipped examples, built there, are the models."""

import json
import re

import onnx
import pytest

import harness
import rewire
from harness import complaint
from rewire import verify


def examples_at(opset, folder):
    """Those that can be written at that opset, each with its entry in the index."""
    sources = sorted(harness.ROOT.glob("patterns/*/*.rw"))
    for source in sources:
        text = re.sub(
            r"\b(fires|refuses) +(opset \d+)?(?=.*\()", rf"\1 opset {opset} ", source.read_text()
        )
        (folder / source.name).write_text(text)
    copies = [folder / source.name for source in sources]
    harness.run_rewire("test", "--emit", folder, *copies, status=None)
    for entry in json.loads((folder / "index.json").read_text()):
        if not entry["assumptions"]:
            yield entry, onnx.load(folder / entry["reference"])


@pytest.mark.long
@pytest.mark.parametrize("opset", [7, 10])
def test_the_shipped_rules_stay_right(opset, tmp_path):
    compared, faults = 0, []
    for entry, model in examples_at(opset, tmp_path):
        result = rewire.optimize(model)
        if complaint(model) or not any(result.stats.rewrites.values()):
            continue
        try:
            found = [complaint(result.model), *verify.compare(model, result.model).faults]
        except verify.CannotVerifyError:
            continue  # ONNX Runtime has no kernel of this age for the type.
        compared += 1
        faults += [f"{entry['group']}.rw:{entry['line']}: {fault}" for fault in found if fault]
    assert not faults, "\n".join(faults)
    assert compared > 150


def at(opset, body, y="float[?, ?, ?, ?]"):
    return harness.as_model(f"""<ir_version: 4, opset_import: ["": {opset}]>
        g (float[N, 2, 3, 4] x) => ({y} y)
        <float[2, 2, 1, 1] w = {{1, -2, 3, 4}}, float[4] scales = {{1, 2, 0.7, 1}},
         float[2, 3, 1] c = {{1, 2, 3, 4, 5, 6}}, float[2, 3, 4] s = {{{", ".join("123" * 8)}}}>
        {{ {body} }}""")


PAD = "p = Pad<pads = [0, 0, 1, 0, 0, 0, 0, 2], value = {}>(x)"
LAST = "t = Transpose<perm = [0, 2, 3, 1]>(x)"
BACK = "y = Transpose<perm = [0, 3, 1, 2]>(r)"


@pytest.mark.parametrize(
    ("opset", "body", "left"),
    [
        (9, PAD.format(0.0) + " y = Conv(p, w)", "Conv"),
        (9, PAD.format(1.0) + " y = Conv(p, w)", "Conv Pad"),
        (9, f"{LAST} r = Pad<pads = [0, 1, 0, 0, 0, 0, 2, 0], value = 3.0>(t) {BACK}", "Pad"),
        (
            9,
            "p = Pad<pads = [0, 0, 1, 0, 0, 0], value = 3.0>(c) "
            "q = Slice<starts = [1], ends = [2], axes = [2]>(p) y = Add(x, q)",
            "Add Pad Slice",
        ),
        (9, "r = Relu(x) y = Clip<max = 0.5>(r)", "Clip"),
        (9, "r = Clip<min = -0.5>(x) y = Clip<max = 0.5>(r)", "Clip"),
        (
            9,
            "r = Slice<starts = [1], ends = [3], axes = [2]>(x) "
            "y = Slice<starts = [1], ends = [9], axes = [3]>(r)",
            "Slice",
        ),
        (10, f'{LAST} r = Resize<mode = "linear">(t, scales) {BACK}', "Resize"),
        (10, f"{LAST} r = Resize(t, scales) {BACK}", "Resize"),
        (
            7,
            "r = Conv(x, w) y = BatchNormalization<spatial = 0>(r, s, s, s, s)",
            "BatchNormalization Conv",
        ),
        (
            7,
            "r = Upsample<scales = [1.0, 1.0, 2.0, 1.0]>(x) z = Shape(r) y = Reshape(r, z)",
            "Upsample",
        ),
        (9, "r, i = TopK<k = 2>(x) z = Shape(r) y = Reshape(r, z)", "TopK"),
    ],
)
def test_the_forms_that_only_they_have(opset, body, left, optimize):
    model = at(opset, body)
    result = optimize(model)
    harness.assert_same(model, result)
    assert not complaint(result)
    assert sorted(harness.operators(result).elements()) == left.split()
