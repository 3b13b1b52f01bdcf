"""Inlining local functions."""

import numpy as np
import pytest

import harness
from io_models import edited, function, operators, parse, resaved, with_functions

GRAPH = "g (float[2] x) => (float[2] y) "


def inlined(text, folder, feeds=None):
    result = edited(with_functions(text), folder, "inline", feeds=feeds)
    assert not result.functions
    assert "local" not in [opset.domain for opset in result.opset_import]
    return result


def test_attributes_pass_through_nested_calls(tmp_path):
    result = inlined(
        GRAPH
        + "{ t = local.Outer<slope = 0.5>(x) u = local.Outer(t) y = local.Bare(u) }"
        + function("Outer <slope> (a) => (b) { b = local.Inner<k: float = @slope>(a) }")
        + function("Inner <k: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @k>(a) }")
        + function("Bare <k> (a) => (b) { b = LeakyRelu<alpha: float = @k>(a) }"),
        tmp_path,
    )
    assert [[a.f for a in node.attribute] for node in result.graph.node] == [[0.5], [0.25], []]


def test_calls_in_subgraphs_and_subgraphs_in_functions(tmp_path):
    feeds = [{"x": np.float32([1, -2]), "c": np.array(c)} for c in (True, False)]
    result = inlined(
        "g (float[2] x, bool c) => (float[2] y) { t = local.Pick(x, c) y = local.Pick(t, c) }"
        + function("""Pick (a, c) => (b) {
            b = If(c) <then_branch = t () => (float[2] r) { r = local.Twice(a) },
                       else_branch = e () => (float[2] r) { r = Neg(a) }>
        }""")
        + function("Twice (x) => (y) { t = Abs(x) y = Add(t, x) }"),
        tmp_path,
        feeds,
    )
    assert harness.operators(result) == {"If": 2, "Neg": 2, "Abs": 2, "Add": 2}


def test_omitted_operands_and_results(tmp_path):
    # ONNX Runtime aborts on these calls, so the referee runs them written out.
    start = GRAPH + "<float top = {0.5}> "
    model = with_functions(
        start
        + "{ t = local.F(x, , top) y = local.F(t) }"
        + function("F (a, low, high) => (b, c) { c = Neg(a) b = Clip(c, low, high) }")
    )
    written_out = parse(start + "{ a = Neg(x) t = Clip(a, , top) b = Neg(t) y = Clip(b) }")
    harness.assert_same(written_out, resaved(model, tmp_path, "inline"))


def test_a_result_that_is_an_operand(tmp_path):
    model = with_functions(GRAPH + "{ y = local.F(x) }" + function("F (a) => (a) {}"))
    (node,) = resaved(model, tmp_path, "inline").graph.node
    assert (node.op_type, node.input, node.output) == ("Identity", ["x"], ["y"])


def test_only_a_name_with_one_overload_is_inlined(tmp_path):
    model = with_functions(
        GRAPH
        + "{ t = local.F:one(x) y = local.G:only(t) }"
        + function("F (a) => (b) { b = Abs(a) }", header='overload: "one",')
        + function("F (a) => (b) { b = Neg(a) }", header='overload: "two",')
        + function("G (a) => (b) { b = Sin(a) }", header='overload: "only",')
    )
    result = edited(model, tmp_path, "inline")
    assert operators(result.graph) == ["F", "Sin"]
    assert result.functions == model.functions[:2]


def test_a_function_brings_its_imports(tmp_path):
    body = function("F (a) => (b) { b = com.microsoft.Gelu(a) }", '"com.microsoft": 1, "idle": 1')
    result = inlined(GRAPH + "{ y = local.F(x) }" + body, tmp_path)
    assert [opset.domain for opset in result.opset_import] == ["", "com.microsoft"]


@pytest.mark.parametrize(
    "text",
    [
        "{ y = local.F(x) }" + function("F (a) => (b) { b = Softmax(a) }", '"": 11'),
        "{ y = local.F(x, x) }" + function("F (a) => (b) { b = Neg(a) }"),
        "{ y = local.F(x) }" + function("F (a, b) => (b) {}"),
        "{ y = local.F<body = t () => (float[2] r) { r = Neg(x) }>(x) }"
        + function("F <body> (a) => (b) { b = If<then_branch: graph = @body>(a) }"),
        '{ y = Relu(x) } <domain: "", opset_import: ["": 18]> Relu (a) => (b) { b = Neg(a) }',
        "{ y = local.F0(x) }"
        + "".join(
            function(f"F{i} (a) => (b) {{ t = local.F{i + 1}(a) b = local.F{i + 1}(t) }}")
            for i in range(80)
        ),
    ],
    ids=["other opset", "arity", "omitted result", "graph argument", "built in", "exponential"],
)
def test_a_call_that_must_stay(text, tmp_path):
    model = with_functions(GRAPH + text)
    assert resaved(model, tmp_path, "inline") == model
