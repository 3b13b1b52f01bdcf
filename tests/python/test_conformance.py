"""Every acceptance case, with both targets, judged by ONNX Runtime."""

from collections import Counter
from functools import cache

import onnx
import pytest

import blocks
import harness

# Over the model cases: the least share of blocks fused for ort, and the most nodes left for onnx.
LEAST_FUSED = 1.0
MOST_NODES = 4000

MODELS = harness.cases("models")
every_case = pytest.mark.parametrize("case", MODELS + harness.cases("traps"))
both_targets = pytest.mark.parametrize("target", ["onnx", "ort"])


@pytest.fixture(scope="module")
def optimized(tmp_path_factory):
    """optimized(case, target) is the path of the result, alone in its folder."""

    @cache
    def run(case, target):
        source = harness.save(case.model(), tmp_path_factory.mktemp("in") / "model.onnx")
        result = tmp_path_factory.mktemp("out") / "model.onnx"
        harness.run_rewire("optimize", source, "-o", result, "--target", target)
        return result

    return run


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


@both_targets
@every_case
def test_result_is_right(case, target, optimized):
    path = optimized(case, target)
    result = onnx.load(path)
    for graph in harness.graphs(result.graph):
        assert_sorted(graph)
    assert interface(result.graph) == interface(case.model().graph)
    case.assert_right(result)

    size = sum(file.stat().st_size for file in path.parent.iterdir())
    assert size <= case.info.get("max_bytes", size)
    left = harness.operators(result)
    assert {
        op: left[op] for op, most in case.info.get("at_most", {}).items() if left[op] > most
    } == {}


@pytest.mark.parametrize("case", MODELS)
def test_result_is_right_at_other_sizes(case, optimized):
    case.assert_right(optimized(case, "ort"), made_up_feeds=True)


@every_case
def test_target_onnx_stays_standard(case, optimized):
    original, result = case.model(), onnx.load(optimized(case, "onnx"))
    versions = [{(o.domain, o.version) for o in m.opset_import} for m in (result, original)]
    assert versions[0] <= versions[1]
    if passes_checker(original):
        onnx.checker.check_model(result, full_check=True)


@both_targets
@every_case
def test_same_input_gives_same_bytes(case, target, optimized):
    again = optimized.__wrapped__(case, target)
    assert again.read_bytes() == optimized(case, target).read_bytes()


def test_share_of_blocks_fused(optimized):
    total, fused = Counter(), Counter()
    for case in MODELS:
        before = harness.nodes(case.model())
        total += blocks.spelled_out(before)
        fused += blocks.fused(before, harness.nodes(onnx.load(optimized(case, "ort"))))
    assert fused.total() >= LEAST_FUSED * total.total(), f"left unfused: {total - fused}"


def test_nodes_left(optimized):
    left = sum(len(harness.nodes(onnx.load(optimized(case, "onnx")))) for case in MODELS)
    assert left <= MOST_NODES
