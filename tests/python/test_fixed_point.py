"""Each way in which one pass over the phases would leave work for a second run."""

import numpy as np
import pytest
from onnx import numpy_helper

import harness
from io_models import parse

BRANCH = """() => (float[] {0}) {{
    {0}0 = Slice(w, start, a)  {0}1 = Slice(w, a, b)  {0}2 = Slice(w, b, end)
    {0}3 = Concat <axis = 0> ({0}0, {0}2, {0}1)  {0} = MatMul(x, {0}3) }}"""

# The model, its weights' shapes, and the operators that one run leaves.
MODELS = {
    "a_dropped_branch_frees_a_weight": (
        f"""g (float[B, 128] x) => (float[B, 64] y)
        <int64[1] start = {{0}}, int64[1] a = {{32}}, int64[1] b = {{96}},
         int64[1] end = {{128}}> {{
            width = Shape <start = 1> (x)  wide = Greater(width, start)
            y = If(wide) <then_branch = t {BRANCH.format("p")},
                          else_branch = e {BRANCH.format("q")}> }}""",
        {"w": (128, 64)},
        {"MatMul": 1},
    ),
    "a_second_result_loses_its_last_user": (
        """g (float[1, 4] x) => (float[1, 4] y) <int64[2] sizes = {1, 0}> {
            a, b = Split(x, sizes)  c = Concat <axis = 0> (a, b)  y = Relu(c) }""",
        {},
        {"Relu": 1},
    ),
    "a_late_phase_feeds_an_early_one": (
        """g (float[B, 6] x) => (float[B, 4] y) {
            p = MatMul(x, w)  s = Add(p, b)  y = BatchNormalization(s, b, b, b, b) }""",
        {"w": (6, 4), "b": (4,)},
        None,
    ),
    "an_inlined_branch_proves_sizes": (
        """g (float[A, B] x) => (float[A, 3] y, int64[1] n) <bool always = {1}> {
            n = Shape <start = 1> (x)
            y = If(always) <then_branch = t () => (float[] p) { p = MatMul(x, w) },
                            else_branch = e () => (float[] q) { q = Relu(x) }> }""",
        {"w": (4, 3)},
        None,
    ),
    "a_size_is_read_alike_alone_and_in_a_list": (
        """g (float[B, S] x, float[B, 2, P] z, float[1] c) => (float[B, 2, 2, S] y)
        <int64[2] middle = {2, 2}> {
            b = Shape <end = 1> (z)  s = Shape <start = 1> (x)
            sizes = Concat <axis = 0> (b, middle, s)  y = Expand(c, sizes) }""",
        {},
        None,
    ),
}


def optimize_twice(optimize, model, *flags):
    once = optimize(model, *flags)
    assert optimize(once, *flags).SerializeToString() == once.SerializeToString()
    return once


@pytest.mark.parametrize("name", MODELS)
def test_a_second_run_changes_no_byte(optimize, name):
    text, shapes, expected = MODELS[name]
    model, random = parse(text), np.random.default_rng(0)
    for weight, shape in shapes.items():
        array = random.uniform(0.5, 2, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(array, weight))
    result = optimize_twice(optimize, model)
    assert expected in (None, harness.operators(result))


def test_constants_stay_in_the_branch_that_reads_them(optimize):
    model = parse("""g (bool c, float[B, 2] x) => (float[B, 2] y) {
        y = If(c) <then_branch = t () => (float[] p) <float[2] own = {1, 2}> { p = Mul(x, own) },
                   else_branch = e () => (float[] q) <float[2] w = {3, 4}> {
                       new = Neg(w)  q = Add(x, new) }> }""")
    result = optimize_twice(optimize, model)
    assert [len(graph.initializer) for graph in harness.graphs(result.graph)] == [0, 1, 1]
    harness.assert_same(model, result)


def test_what_is_raised_and_lowered_again_keeps_its_names(optimize, tmp_path):
    (tmp_path / "mine.rw").write_text("""import onnx;
        private op Wave(x: T) -> (y: like x) = Sin(Cos(x));
        phase raise;
        rule wave { match Sin(Cos(x)); rewrite Wave(x); }""")
    model = parse("""g (float[2] x) => (float[2] y) {
        [first] c = Cos(x)  [between] e = Exp(x)  [second] s = Sin(c)  y = Add(s, e) }""")
    result = optimize(model, "--rules", tmp_path / "mine.rw", "--verify-graph")
    assert result.graph.node == model.graph.node
