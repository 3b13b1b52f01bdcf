"""Loops lose what they only hand on, and short ones of a fixed count are unrolled."""

import numpy as np
import pytest

from harness import assert_same, operators

X = np.float32([[0.5, -1, 2], [3, 0.25, -2]])
BODY = """b(int64{rank} i, bool c, float[B, 3] u, float[B, 3] v, float[3] k)
    => (bool d, float[B, 3] u2, float[B, 3] v2, float[3] k2, float[B, 3] each) {{
    {condition}
    n = Cast<to = 1>(i)  shifted = Add(v, n)  u2 = Mul(shifted, k)  v2 = Identity(u)
    k2 = Identity(k)  each = Sub(u2, x)
}}"""


def looping(turns, condition="d = Identity(c)", given="go", opset=18, rank=""):
    """Swaps two carried values at each turn, hands on a third, and stacks a fourth."""
    return f"""<ir_version: 8, opset_import: ["": {opset}]>
        g (float[B, 3] x, int64 m)
        => (float[B, 3] y, float[B, 3] z, float[3] same, float[T, B, 3] all)
        <int64 fixed = {{{turns or 0}}}, bool go = {{1}}, bool stop = {{0}}, int64 one = {{1}},
         float[3] w = {{0.5, 2, -1}}> {{
            other = Neg(x)
            y, z, same, all = Loop({"m" if turns is None else "fixed"}, {given}, x, other, w)
                <body = {BODY.format(condition=condition, rank=rank)}>
        }}"""


def check(model, optimize):
    result = optimize(model)
    assert_same(model, result, [{"x": X, "m": np.array(m)} for m in (1, 4)])
    assert optimize(result) == result
    return result


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize("turns", [1, 3, 16])
@pytest.mark.parametrize("condition", ["d = Identity(c)", "d = Not(stop)"])
def test_short_loops_are_unrolled(turns, condition, opset, optimize):
    assert not operators(check(looping(turns, condition, opset=opset), optimize))["Loop"]


@pytest.mark.parametrize("more", [{"given": ""}, {"rank": "[1]"}])
def test_other_spellings_of_the_controls(more, optimize):
    assert not operators(check(looping(2, **more), optimize))["Loop"]


@pytest.mark.parametrize(
    "model",
    [
        looping(None),
        looping(17),
        looping(3, "d = Less(i, one)"),
        looping(3, "d = Not(c)"),
        looping(3, "d = Identity(stop)"),
    ],
    ids=["count varies", "long", "breaks", "reads its condition", "stops at once"],
)
def test_other_loops_stay_without_their_invariant(model, optimize):
    (loop,) = [node for node in check(model, optimize).graph.node if node.op_type == "Loop"]
    body = loop.attribute[0].g
    assert [len(loop.input), len(body.input), len(body.output), len(loop.output)] == [4, 4, 4, 3]


def test_calls_of_one_function_keep_their_own_loops(optimize):
    model = """<ir_version: 8, opset_import: ["": 18, "local": 1]>
        g (float[B, 3] x, int64 m) => (float[B, 3] y) { h = local.f(x, m)  y = local.f(h, m) }
        <domain: "local", opset_import: ["": 18]>
        f (a, n) => (r) {
            same, r = Loop(n, , a, a) <body = b(int64 i, bool c, float[B, 3] k, float[B, 3] v)
                => (bool d, float[B, 3] k2, float[B, 3] v2) {
                d = Identity(c)  k2 = Identity(k)  v2 = Add(v, k)
            }>
        }"""
    loops = [node for node in check(model, optimize).graph.node if node.op_type == "Loop"]
    assert [len(loop.output) for loop in loops] == [1, 1]
