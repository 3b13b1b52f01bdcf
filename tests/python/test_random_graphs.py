"""Random graphs give the same outputs after `rewire optimize`, at every size that they accept.

REWIRE_SEEDS=FROM:TO runs other seeds, as in REWIRE_SEEDS=0:5000 for a long run.
"""

import os

import onnx
import pytest

import harness
from random_graphs import RandomGraph, Rejected

SEEDS = range(*map(int, os.environ.get("REWIRE_SEEDS", "0:100").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_outputs_stay_the_same(seed, optimize):
    graph = RandomGraph(seed)
    model = graph.model()
    try:
        feeds = graph.feeds(model)
    except Rejected:
        pytest.skip("ONNX Runtime cannot load this graph, though it runs each node")
    result = optimize(model, "--verify-graph", "--target", ["onnx", "ort"][seed % 2])
    onnx.checker.check_model(result)
    harness.assert_same(model, result, feeds)
