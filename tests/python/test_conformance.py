"""Every case of tests/cases, judged by ONNX Runtime with its optimizations off and on.

`tests/runtime RELEASE` runs these on another release of it.
"""

import shlex
from collections import Counter

import onnx
import pytest

import blocks
import harness
import variants

# For ort, the least share of a folder's blocks that is fused.
LEAST_FUSED = {"models": 1.0, "recent": 0.95}
# For onnx, the most nodes left in models/.
MOST_NODES = 4000
STANDARD_BLOCKS_SINCE = 23

CORPUS = harness.cases(*LEAST_FUSED)
TARGETS = {target: ["--target", target] for target in ("onnx", "ort")}
both_targets = pytest.mark.parametrize("target", TARGETS)


def runs(case):
    """For both targets, and with the case's own flags."""
    for flags in dict.fromkeys(map(tuple, [*TARGETS.values(), case.flags])):
        name = shlex.join(flags).removeprefix("--target ")
        yield pytest.param(case, list(flags), id=f"{case.name}-{name}")


every_run = pytest.mark.parametrize(
    ("case", "flags"), [run for case in harness.cases() for run in runs(case)]
)


def assert_sorted(graph):
    pending = {name for node in graph.node for name in node.output if name}
    for node in graph.node:
        assert pending.isdisjoint(node.input), f"{node.name} reads a value before it is made"
        pending.difference_update(node.output)


def interface(graph):
    return [
        [(v.name, v.type.tensor_type.elem_type, len(v.type.tensor_type.shape.dim)) for v in values]
        for values in (graph.input, graph.output)
    ]


def passes_checker(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def assert_at_most(model, limits):
    left = harness.operators(model)
    assert {op: left[op] for op, most in limits.items() if left[op] > most} == {}


def unfused(model, result):
    return blocks.unfused(harness.nodes(model), harness.nodes(result))


@every_run
def test_result_is_right(case, flags, optimize):
    original = case.model()
    result = optimize(original, *flags)
    for graph in harness.graphs(result.graph):
        assert_sorted(graph)
    assert interface(result.graph) == interface(original.graph)
    case.assert_right(result)


@every_run
def test_result_is_within_bounds(case, flags, optimize, tmp_path):
    result = optimize(case.model(), *flags)
    size = sum(file.stat().st_size for file in tmp_path.glob("out.onnx*"))
    assert size <= case.info.get("max_bytes", size)
    if flags == case.flags or case.kind == "traps":
        assert_at_most(result, case.info.get("at_most", {}))
    if (
        flags == case.flags
        and harness.RUNTIME_IS_PINNED
        and (limits := case.info.get("ort_at_most"))
    ):
        assert_at_most(harness.as_the_runtime_runs_it(result, tmp_path), limits)


@every_run
def test_one_run_settles_every_byte(case, flags, optimize):
    result = optimize(case.model(), *flags)
    assert optimize(case.model(), *flags) == result, "the same input gave another result"
    again = optimize(result, *flags)
    assert harness.operators(again) == harness.operators(result)
    same = again.SerializeToString() == result.SerializeToString()
    assert same, "a second run changed the result"


@pytest.mark.parametrize("case", harness.cases())
def test_target_onnx_stays_standard(case, optimize):
    original = case.model()
    result = optimize(original, *TARGETS["onnx"])
    versions = [{(o.domain, o.version) for o in m.opset_import} for m in (result, original)]
    assert versions[0] <= versions[1]
    if passes_checker(original):
        onnx.checker.check_model(result, full_check=True)


@pytest.mark.parametrize("kind", LEAST_FUSED)
def test_share_of_blocks_fused(kind, optimize):
    total, left = 0, Counter()
    for case in harness.cases(kind):
        model = case.model()
        total += blocks.spelled_out(harness.nodes(model)).total()
        missed = unfused(model, optimize(model, *TARGETS["ort"]))
        left.update({(case.name, block): count for block, count in missed.items()})
    assert total - left.total() >= LEAST_FUSED[kind] * total, f"left unfused: {left}"


def test_nodes_left(optimize):
    results = (optimize(case.model(), *TARGETS["onnx"]) for case in harness.cases("models"))
    assert sum(len(harness.nodes(result)) for result in results) <= MOST_NODES


@pytest.mark.parametrize("case", CORPUS)
def test_corpus_at_other_sizes(case, optimize):
    case.assert_right(optimize(case.model(), *TARGETS["ort"]), made_up_feeds=True)


@pytest.mark.long
@both_targets
@pytest.mark.parametrize(
    ("case", "opset"),
    [(case, opset) for case in CORPUS for opset in (21, 23, 24) if opset > case.info["opset"]],
)
def test_corpus_at_later_opsets(case, opset, target, optimize):
    model = variants.raised(case.model(), opset)
    result = optimize(model, *TARGETS[target])
    harness.assert_same(model, result, case.feeds(), case.tolerance)
    if target == "onnx":
        onnx.checker.check_model(result, full_check=True)
    if case.kind == "models" and (target == "ort" or opset >= STANDARD_BLOCKS_SINCE):
        assert not unfused(model, result)


# Their widths do not all scale alike: some are below 8, or the square of another.
FIXED_WIDTH = ("vit-static-ts", "deepseek-mla-dynamo-opt", "flux-dynamo-opt", "sd-unet-dynamo-opt")
# Times 11, a vector of f16 is past 1 KiB, where folds become recipes and files are not read whole.
# Half a head is past the 64 elements whose contents are facts. A matrix is past what folds may add,
# what is cheap to copy, and one band of a recipe. Times 17, it is past a Transpose's band of 4 MiB.
WIDE = [(case, 11) for case in CORPUS if case.name not in FIXED_WIDTH]
WIDE.append((harness.case("llama-gqa-past-dynamo"), 17))


@pytest.mark.long
@pytest.mark.parametrize(("case", "factor"), WIDE)
def test_corpus_at_real_widths(case, factor, optimize):
    model, feeds = variants.widened(case, factor)
    result = optimize(model, *TARGETS["ort"])
    harness.assert_same(model, result, feeds[-3:], case.tolerance)
    narrow = case.model()
    assert unfused(model, result) == unfused(narrow, optimize(narrow, *TARGETS["ort"]))
