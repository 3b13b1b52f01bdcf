"""With its bodies as local functions, a model of a target's operators runs in ONNX Runtime."""

import sys

import numpy as np
import onnx
import onnx.inliner
import pytest

import harness
import rewire

RULES = harness.ROOT / "tests" / "rules" / "channels_last.rw"
FLAGS = ("--rules", RULES, "--target", "acme", "--with-bodies")
HEAD = '<ir_version: {}, opset_import: ["": 18, "com.acme": 1]> g '
CONVS = """(float[N, 2, H, W] x, bool c) => (float[N, 2, A, B] y) <
        float[2, 2, 2, 2] w = {1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2},
        float[2, 2, 1, 1] v = {1, 2, 3, 4}, float[2] b = {1, -1}> {
    p = Conv(x, w) q = Relu(p) r = Conv(q, v) s = Conv<strides = [2, 1]>(r, v, b)
    y = If(c) <then_branch = t () => (float[N, 2, A, B] z) { z = Conv(s, v) },
               else_branch = e () => (float[N, 2, A, B] z) { z = Neg(s) }> }"""


def assert_runs_as(before, after):
    onnx.checker.check_model(after, full_check=True)
    feeds = [
        {"x": np.arange(120 * n, dtype="f").reshape(n, 2, 6, 10), "c": np.array(c)}
        for n, c in ((1, True), (3, False))
    ]
    harness.assert_same(before, after, feeds)
    harness.assert_same(before, onnx.inliner.inline_local_functions(after), feeds)


@pytest.mark.parametrize("ir_version", [8, 10])
def test_nodes_keep_their_names_and_share_functions(ir_version, tmp_path):
    model = HEAD.format(ir_version) + CONVS
    result = harness.optimize(model, tmp_path, *FLAGS)
    calls = [node for node in result.graph.node if node.op_type == "Conv"]
    assert [(node.domain, node.overload) for node in calls] == [
        ("com.acme", f"rewire.{number}") for number in (1, 1, 2)
    ]
    assert (len(result.functions), result.ir_version) == (2, 10)
    assert_runs_as(model, result)
    assert harness.optimize(result, tmp_path, *FLAGS) == result


def test_python_has_the_flag_and_it_is_off_by_default():
    model = harness.as_model(HEAD.format(8) + CONVS)
    plain = rewire.optimize(model, rules=RULES, target="acme").model
    assert (len(plain.functions), plain.ir_version) == (0, 8)
    result = rewire.optimize(plain, rules=RULES, target="acme", disable="*", with_bodies=True).model
    assert_runs_as(model, result)


def with_bodies(tmp_path, declaration, graph, **options):
    rules = tmp_path / "own.rw"
    rules.write_text(f'import onnx; domain acme = "com.acme" version 1; {declaration}')
    source = harness.save(HEAD.format(10) + graph, tmp_path / "in.onnx")
    flags = ("-o", tmp_path / "out.onnx", "--rules", rules, "--with-bodies")
    return harness.run_rewire("optimize", source, *flags, **options)


@pytest.mark.parametrize(
    ("declaration", "call", "meaning"),
    [
        pytest.param(
            "op acme.F(a: T[N, D]) -> (y: T) = Reshape(a, [D, N]) * tensor(N, T);",
            "y = com.acme.F(r)",
            "n = Shape<end = 1>(r) f = Cast<to = 1>(n) d = Constant<value_ints = [4, -1]>()"
            "t = Reshape(r, d) y = Mul(t, f)",
            id="sizes are read from the operands",
        ),
        pytest.param(
            "op acme.F(a: T, b: T?, c: T?) -> (y: T, z: T?, w: T?) = [a + (b ?? 1), none, a * c];",
            'u, "", v = com.acme.F(r, "", x) y = Sub(u, v)',
            "one = Constant<value_float = 1.0>() u = Add(r, one) v = Mul(r, x) y = Sub(u, v)",
            id="operands and results are left out",
        ),
        pytest.param(
            "op acme.F(a: T, slope: T) -> (y: T) = LeakyRelu(-a, alpha = value(slope));",
            "s = Constant<value_float = 0.25>() y = com.acme.F(r, s)",
            "n = Neg(r) y = LeakyRelu<alpha = 0.25>(n)",
            id="the body reads a constant",
        ),
        pytest.param(
            """private op Twice(a: T) -> (y: like a) = a + a;
            op acme.G(a: T) -> (y: T) = Twice(a);
            op acme.F(a: T) -> (y: T, z: T) = [acme.G(acme.G(a)), a];""",
            "u, v = com.acme.F(r) y = Mul(u, v)",
            "t = Add(r, r) u = Add(t, t) y = Mul(u, r)",
            id="bodies use others",
        ),
    ],
)
def test_a_function_computes_the_body(declaration, call, meaning, tmp_path):
    graph = "(float[N, 4] x) => (float[A, B] y) {{ r = Abs(x) {} }}"
    with_bodies(tmp_path, declaration, graph.format(call))
    result = onnx.load(tmp_path / "out.onnx")
    onnx.checker.check_model(result, full_check=True)
    assert [function.name for function in result.functions] == ["F"]
    harness.assert_same(HEAD.format(10) + graph.format(meaning), result)


def test_an_operator_in_the_standard_domain_gives_way_to_its_body(tmp_path):
    declaration = """op Gelu since 11 until 19 for onnx (X: T) -> (Y: like X) =
        X * 0.5 * (Erf(X / sqrt(2)) + 1);"""
    graph = "(float[N] x) => (float[N] y) { y = Gelu(x) }"
    with_bodies(tmp_path, declaration, graph)
    harness.assert_same(HEAD.format(10).replace("18", "20") + graph, tmp_path / "out.onnx")


def test_a_body_that_cannot_be_built_is_an_error(tmp_path):
    declaration = "op acme.F(a: T) -> (y: like a) = { where rank(a) == 2; a };"
    graph = "(float[N] x) => (float[N] y) { [first] y = com.acme.F(x) }"
    done = with_bodies(tmp_path, declaration, graph, status=1)
    assert 'the body of F cannot be built for the node "first"' in done.stderr


def check(tmp_path, old="", new="", status=0):
    (tmp_path / "own.rw").write_text(RULES.read_text().replace(old, new))
    command = (sys.executable, "-m", "rewire.check", "--mutants=2", tmp_path / "own.rw")
    done = harness.run(*command, status=status)
    return done.stdout + done.stderr


BODY = "= to_last(Conv(to_first(x), to_first(w), bias, strides = strides))"


def test_the_checker_runs_an_operator_by_its_body(tmp_path):
    assert "note:" not in check(tmp_path)
    assert "channels_last is unsound" in check(tmp_path, BODY, BODY + " * 2", status=1)


def test_the_checker_notes_an_operator_with_no_body(tmp_path):
    assert "com.acme.Conv has no body" in check(tmp_path, BODY)
