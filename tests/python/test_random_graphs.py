"""Random graphs give the same outputs after `rewire optimize`, at every size that they accept, and
in whichever order the rules are tried.

REWIRE_SEEDS=FROM:TO runs other seeds, as in REWIRE_SEEDS=0:5000 for a long run.
"""

import copy
import os
import re
from collections import Counter

import onnx
import pytest

import harness
import random_rules
from random_graphs import RandomGraph, Rejected
from random_layers import RandomLayers

SEEDS = range(*map(int, os.environ.get("REWIRE_SEEDS", "0:160").split(":")))


def without_value_info(model):
    """It may state a size that only a node proved which the first run has removed."""
    bare = copy.deepcopy(model)
    for graph in harness.graphs(bare.graph):
        del graph.value_info[:]
    return bare


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [RandomGraph, RandomLayers])
def test_outputs_stay_the_same(kind, seed, optimize, tmp_path):
    graph = kind(seed)
    model = graph.model()
    try:
        feeds = graph.feeds(model)
    except Rejected:
        pytest.skip("ONNX Runtime cannot load this graph, though it runs each node")
    if not feeds:
        pytest.skip("every input that it accepts is past the promise")
    target, is_shuffled = ["onnx", "ort"][seed % 2], seed % 8 >= 6
    flags = random_rules.shuffled(seed, tmp_path, target) if is_shuffled else ["--target", target]
    result = optimize(model, "--verify-graph", *flags)
    if target == "onnx":
        onnx.checker.check_model(result)
    if not is_shuffled:
        assert without_value_info(optimize(result, *flags)) == without_value_info(result)
    harness.assert_same(model, result, feeds)


@pytest.mark.parametrize("case", harness.cases("models", "recent"))
def test_the_corpus_with_shuffled_rules(case, optimize, tmp_path):
    flags = random_rules.shuffled(f"{case.name} {SEEDS.start}", tmp_path, "ort")
    case.assert_right(optimize(case.model(), *flags))


def test_shuffling_changes_only_the_order(tmp_path):
    def listed(*flags):
        return re.findall(
            r"^  (\w+\.\w+)", harness.run_rewire("rules", *flags).stdout, re.MULTILINE
        )

    first, second = (listed(*random_rules.shuffled(seed, tmp_path, "ort")[2:]) for seed in (0, 1))
    assert first != second
    assert sorted(first) == sorted(second)
    assert set(listed()) <= set(first)


def test_the_graphs_have_every_kind_of_thing():
    seen = Counter()
    for graph in map(RandomGraph, range(30)):
        seen.update(node.domain or node.op_type for node in graph.nodes)
        seen.update(min(tensor.array.size, 2) for tensor in graph.tensors)
    assert all(seen[kind] >= 3 for kind in ("If", "Loop", "local", 0, 1, 2)), seen
