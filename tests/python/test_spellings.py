"""Each block fuses, and stays right, however it is spelled."""

import numpy as np
import pytest
from onnx import numpy_helper, parser

import harness

CONSTANTS = {
    "half": 0.5,
    "two": 2.0,
    "eight": 8.0,
    "minus": -1.0,
    "eps": 1e-3,
    "least": np.finfo(np.float32).min,
    "gamma": np.linspace(0.5, 2, 8),
    "beta": np.linspace(-1, 1, 8).reshape(1, 1, 8),
    "by_head": np.array([0.5, 3]).reshape(2, 1, 1),
}
INTEGERS = {
    "first": 0,
    "second": 1,
    "zero": [0],
    "one": [1],
    "step": [2],
    "four": [4],
    "end": [8],
    "last": [-1],
    "twice": [1, 2],
    "pairs": [0, 0, 0, 4, 2],
    "heads": [0, 0, 0, 8],
    "table": [0, 8],
}


def assert_fused(optimize, signature, body, operator):
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> g {signature} {{{body}}}')
    used = {name for node in model.graph.node for name in node.input}
    for values, dtype in (CONSTANTS, np.float32), (INTEGERS, np.int64):
        for name in sorted(used & values.keys()):
            model.graph.initializer.append(numpy_helper.from_array(dtype(values[name]), name))
    result = optimize(model, "--target", "ort")
    left = harness.operators(result)
    assert left[operator] == 1
    assert not {"Softmax", "Exp", "Einsum", "ReduceMean", "Sqrt", "Sub"} & left.keys()
    harness.assert_same(model, result)
    return left


DEVIATION = "m = ReduceMean(x, last) d = Sub(x, m) s = Mul(d, d) v = ReduceMean(s, last)"
GAIN = "e = Add(v, eps) r = Sqrt(e) i = Reciprocal(r) g = Mul(i, gamma)"
LAYER_NORMS = {
    "scale on the root": f"{DEVIATION} {GAIN} n = Mul(d, g) y = Add(n, beta)",
    "negated mean": f"""{DEVIATION} {GAIN} o = Neg(m) t = Mul(o, g) u = Add(t, beta)
        n = Mul(x, g) y = Add(n, u)""",
    "scale first": f"""{DEVIATION} e = Add(v, eps) r = Pow(e, half) t = Mul(gamma, d)
        n = Div(t, r) y = Add(n, beta)""",
    "sums": """t = ReduceSum(x, last) m = Div(t, eight) d = Sub(x, m) s = Mul(d, d)
        u = ReduceSum(s, last) v = Div(u, eight) e = Add(v, eps) r = Sqrt(e) y = Div(d, r)""",
}


@pytest.mark.parametrize("name", LAYER_NORMS)
def test_layer_norm(optimize, name):
    signature = "(float[B, S, 8] x) => (float[B, S, 8] y)"
    assert len(assert_fused(optimize, signature, LAYER_NORMS[name], "LayerNormalization")) == 1


PEAK = "top = ReduceMax(s, last) d = Sub(s, top)"
WEIGHTS = {
    "softmax spelled out": f"{PEAK} e = Exp(d) z = ReduceSum(e, last) p = Div(e, z)",
    "peak subtracted": f"{PEAK} p = Softmax(d)",
    "mask subtracted": "a = Sub(s, mask) p = Softmax(a)",
    "three sums": "a = Add(s, mask) b = Add(a, mask) c = Add(b, mask) p = Softmax(c)",
    "late scale": "a = Where(shown, s, least) b = Div(a, two) c = Add(b, mask) p = Softmax(c)",
    "two scales": "a = Div(s, two) b = Div(a, eight) c = Where(shown, b, least) p = Softmax(c)",
    "scale by head": "a = Mul(s, by_head) p = Softmax(a)",
    "clipped": "a = Add(s, mask) b = Clip(a, least) p = Softmax(b)",
}
QKV = "float[B, 2, S, 4] q, float[B, 2, 4, T] k, float[B, 2, T, 4] v"


@pytest.mark.parametrize("name", WEIGHTS)
def test_attention(optimize, name):
    signature = f"({QKV}, float[B, 1, 1, T] mask, bool[S, T] shown) => (float[B, 2, S, 4] y)"
    body = f"s = MatMul(q, k) {WEIGHTS[name]} y = MatMul(p, v)"
    assert_fused(optimize, signature, body, "MultiHeadAttention")


@pytest.mark.parametrize(
    ("scores", "mixed"),
    [
        ('"bhid,bhdj->bhij">(q, k)', '"bhij,bhjd->bhid">(p, v)'),
        ('"...dj,...id->...ij">(k, q)', '"b h j d, b h i j -> b h i d">(v, p)'),
    ],
)
def test_attention_by_einsum(optimize, scores, mixed):
    body = f"s = Einsum<equation = {scores} p = Softmax(s) y = Einsum<equation = {mixed}"
    assert_fused(optimize, f"({QKV}) => (float[B, 2, S, 4] y)", body, "MultiHeadAttention")


def joined(a, b, result):
    return f"""ua = Unsqueeze({a}, last) ub = Unsqueeze({b}, last)
        both = Concat<axis = -1>(ua, ub) {result} = Reshape(both, heads)"""


BY_PAIRS = f"""c = Cos(f) s = Sin(f) ac = Mul(a, c) bs = Mul(b, s) bc = Mul(b, c) sa = Mul(a, s)
    u = Sub(ac, bs) w = Add(bc, sa) {joined("u", "w", "y")}"""
BY_TURN = "c = Cos(ff) s = Sin(ff) u = Mul(x, c) w = Mul(turned, s) y = Add(u, w)"
ROTATIONS = {
    "strided": f"a = Slice(x, zero, end, last, step) b = Slice(x, one, end, last, step) {BY_PAIRS}",
    "gathered": f"""p = Reshape(x, pairs) a = Gather<axis = -1>(p, first)
        b = Gather<axis = -1>(p, second) {BY_PAIRS}""",
    "tiled": f"""ff = Tile(f, twice) a = Slice(x, zero, four, last) b = Slice(x, four, end, last)
        n = Mul(b, minus) turned = Concat<axis = -1>(n, a) {BY_TURN}""",
    "unbound": f"""g = Unsqueeze(f, last) gg = Concat<axis = -1>(g, g) ff = Reshape(gg, table)
        p = Reshape(x, pairs) pa, pb = Split<axis = -1, num_outputs = 2>(p)
        a = Squeeze(pa, last) b = Squeeze(pb, last) n = Neg(b)
        {joined("n", "a", "turned")} {BY_TURN}""",
}


@pytest.mark.parametrize("name", ROTATIONS)
def test_rotary(optimize, name):
    signature = "(float[B, 2, S, 8] x, float[S, 4] f) => (float[B, 2, S, 8] y)"
    assert_fused(optimize, signature, ROTATIONS[name], "RotaryEmbedding")
