"""Declared shapes that are left over from other input sizes never make a result wrong."""

import numpy as np
import onnx
import pytest

from harness import as_model, assert_same

HEAD = '<ir_version: 10, opset_import: ["": 13, "com.microsoft": 1]> g'


def ones(**shapes):
    return [{name: np.ones(shape, np.float32) for name, shape in shapes.items()}]


def sizes(info):
    return [dim.dim_param or dim.dim_value or None for dim in info.type.tensor_type.shape.dim]


@pytest.mark.parametrize(("declared", "believed"), [("1, 4", False), ("M, 4", True)])
def test_numbers_of_an_unknown_operator_count_if_its_sizes_are_free(optimize, declared, believed):
    model = f"""{HEAD} (float[B, 4] x, float[4, 4] w) => (int64[2] both, int64 width)
        <float[{declared}] a, int64 last = {{1}}>
        {{ a = com.microsoft.CDist<metric = "euclidean">(x, w)
           both = Shape(a) width = Gather(both, last) }}"""
    result = optimize(model)
    assert_same(model, result, ones(x=(3, 4), w=(4, 4)))
    assert any(node.op_type == "Gather" for node in result.graph.node) != believed


@pytest.mark.parametrize("declared", ["n, 4", "1, 4"])
def test_sizes_declared_equal_do_not_make_the_runtime_share_a_buffer(optimize, declared):
    model = f"""{HEAD} (float[B, 4] x, float[C, 4] z) => (float[?, ?] y)
        <float[{declared}] a, float[{declared}] b>
        {{ a = Exp(x) r = ReduceSum(a) b = Add(z, r) p = Mul(b, b) s = Shape(a) c = Cast<to = 1>(s)
           t = ReduceSum(c) k = ReduceSum(p) e = Add(k, t) y = Mul(p, e) }}"""
    assert_same(model, optimize(model), ones(x=(2, 4), z=(3, 4)))


@pytest.mark.parametrize("ends", ["y) <float[2, 4] a, ", "y, float[2, 4] a) <"])
def test_a_stale_size_does_not_reach_an_operator_that_rejects_it(optimize, ends):
    model = f"""{HEAD} (float[B, 4] x, float[3, 4] z) => (float[?, ?] {ends} int64[1] one = {{1}}>
        {{ a = Relu(x) s = Shape(a) d = Div(s, one) r = Reshape(a, d) y = Add(r, z) }}"""
    assert_same(model, optimize(model), ones(x=(3, 4), z=(3, 4)))


def test_a_size_that_is_proved_wrong_is_corrected(optimize):
    model = as_model(f"""{HEAD} (float[2, 4] x) => (float[1, 4] y)
        <float[1, 4] b, int64[1] one = {{1}}>
        {{ s = Shape(x) d = Div(s, one) a = Reshape(x, d) b = Exp(a) y = Relu(b) }}""")
    onnx.checker.check_model(model, full_check=True)
    result = optimize(model)
    onnx.checker.check_model(result, full_check=True)
    assert [sizes(info) for info in (*result.graph.value_info, *result.graph.output)] == [
        [2, 4]
    ] * 2


def test_true_declarations_and_those_of_plain_outputs_stay(optimize):
    model = as_model(f"""{HEAD} (float[B, 4] x) => (float[1, other] y)
        <float[B, 4] a, float[rows, 4] b> {{ a = Exp(x) b = Sin(a) y = Relu(b) }}""")
    assert optimize(model) == model


@pytest.mark.parametrize(
    ("declared", "saved"), [("4, B, n", [4, "B", "n"]), ("5, 1, B", [4, None, None])]
)
def test_a_new_value_inherits_what_is_true_of_the_declaration(optimize, declared, saved):
    model = f"""{HEAD} (float[B, C, 4] x) => (float[?, ?, ?] y) <float[{declared}] b>
        {{ a = Transpose<perm = [1, 2, 0]>(x) b = Transpose<perm = [1, 2, 0]>(a)
           y = Softmax(b) }}"""
    result = optimize(model)
    assert len(result.graph.node) == 2
    assert [sizes(info) for info in result.graph.value_info] == [saved]
