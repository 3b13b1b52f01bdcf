"""The engine's guarantees and its order of work, with rules that check nothing themselves."""

import numpy as np
import onnx
import pytest
from onnx import helper

import harness
from harness import operators
from io_models import parse

UNDO_NEG = "rule t { match Neg(Neg(x)); rewrite x; }"


@pytest.fixture
def rewrite(tmp_path, optimize):
    """rewrite(rules, model, *flags) runs the rules whose names start with t, and no others."""

    def run(rules, model, *flags):
        path = tmp_path / "mine.rw"
        path.write_text("import ort;\n" + rules)
        model = parse(model) if isinstance(model, str) else model
        only = () if "--only" in flags else ("--only", "mine.t*")
        return optimize(model, "--rules", path, "--verify-graph", *only, *flags)

    return run


@pytest.fixture
def check(rewrite):
    """As rewrite, for right rules: checks the result, and returns its operators."""

    def run(rules, text, *flags, feeds=None):
        result = rewrite(rules, text, *flags)
        onnx.checker.check_model(result, full_check=True)
        harness.assert_same(parse(text), result, feeds)
        return operators(result)

    return run


def unary(body, inputs="", outputs=""):
    return f"g (float[2, 3] x {inputs}) => (float[2, 3] y {outputs}) {{ {body} }}"


def assert_fires(result, fires):
    assert ("Sin" in operators(result)) == fires


# ---- The guarantees of docs/architecture.md


@pytest.mark.parametrize(
    ("call", "fires"),
    [
        ("Gemm(x, w)", True),
        ("Gemm<alpha = 1.0, transB = 0>(x, w)", True),
        ('Gemm(x, w, "")', True),
        ("Gemm<alpha = 2.0>(x, w)", False),
        ("Gemm<unheard_of = 1>(x, w)", False),
        ("Gemm(x, w, x)", False),
    ],
)
def test_what_is_not_mentioned_is_absent_or_default(rewrite, call, fires):
    rule = "rule t { match Gemm(x, _); rewrite Sin(x); }"
    assert_fires(rewrite(rule, unary(f"y = {call}", ", float[3, 3] w")), fires)


@pytest.mark.parametrize(("inputs", "fires"), [("", True), (", float w", False)])
def test_an_initializer_that_is_an_input_is_no_constant(rewrite, inputs, fires):
    text = f"g (float[2] x {inputs}) => (float[2] y) <float w = {{1}}> {{ y = Mul(x, w) }}"
    assert_fires(rewrite("rule t { match x * 1; rewrite Sin(x); }", text), fires)


@pytest.mark.parametrize(("shape", "fires"), [("N, N", True), ("N, M", False), ("?, ?", False)])
def test_unknown_dimensions_differ(rewrite, shape, fires):
    text = f"g (float[{shape}] x) => (float[{shape}] y) {{ y = Relu(x) }}"
    assert_fires(rewrite("rule t { match Relu(x: [D, D]); rewrite Sin(x); }", text), fires)


@pytest.mark.parametrize(
    ("literal", "number", "fires"),
    [("0.5", 0.5, True), ("0.5", 0.50000006, False), ("~0.5", 0.50000006, True), ("~0.5", 0.51, 0)],
)
def test_a_literal_is_exact_unless_marked(rewrite, literal, number, fires):
    text = unary(f"c = Constant<value_float = {number}>() y = Mul(c, x)")
    assert_fires(rewrite(f"rule t {{ match x * {literal}; rewrite Sin(x); }}", text), fires)


@pytest.mark.parametrize(
    "replacement",
    ["Transpose(x)", "Cast(x, to = f64)", "Gelu(x)", "ort.FastGelu(x)", "Abs(x)"],
)
def test_a_replacement_that_is_invalid_or_idle_leaves_no_trace(rewrite, replacement):
    result = rewrite(f"rule t {{ match Abs(x); rewrite {replacement}; }}", unary("y = Abs(x)"))
    assert operators(result) == {"Abs": 1}
    assert len(result.opset_import) == 1


@pytest.mark.parametrize(
    ("flags", "opset", "chosen"),
    [((), 18, "Sin"), ((), 20, "Gelu"), (("--target", "ort"), 18, "FastGelu")],
)
def test_the_first_valid_replacement_applies(rewrite, flags, opset, chosen):
    rule = "rule t { match Abs(x); rewrite ort.FastGelu(x) | Gelu(x); rewrite Sin(x); }"
    model = parse(unary("y = Abs(x)"), imports=f'"": {opset}')
    assert operators(rewrite(rule, model, *flags)) == {chosen: 1}


OTHER_USERS = {
    "node": "z = Abs(n)",
    "output": "z = Identity(n)",
    "subgraph": """z = If(c) <then_branch = a () => (float[2, 3] p) { p = Abs(n) },
                              else_branch = b () => (float[2, 3] q) { q = Relu(x) }>""",
}


@pytest.mark.parametrize("user", OTHER_USERS)
@pytest.mark.parametrize(("keep", "negs"), [("", 2), ("keep", 1)])
def test_a_shared_value_blocks_a_match_unless_kept(check, user, keep, negs):
    text = unary(f"n = Neg(x) y = Neg(n) {OTHER_USERS[user]}", ", bool c", ", float[2, 3] z")
    assert check(f"rule t {{ match Neg({keep} Neg(x)); rewrite x; }}", text)["Neg"] == negs


def test_a_blocked_match_wakes_when_the_other_user_goes(check):
    rules = UNDO_NEG + "rule t2 { match Abs(keep Neg(x)); rewrite Abs(x); }"
    text = unary("n = Neg(x) m = Neg(n) a = Abs(n) y = Add(m, a)")
    assert check(rules, text) == {"Abs": 1, "Add": 1}


def test_inputs_and_outputs_stay(rewrite):
    model = parse("""g (float[N] unused, float[N] x) => (float[N] z, float[N] y, float[N] x)
                     { n = Neg(x) y = Neg(n) z = Identity(y) }""")
    result = rewrite(UNDO_NEG, model)
    assert (result.graph.input, result.graph.output) == (model.graph.input, model.graph.output)
    assert "Neg" not in operators(result)
    harness.assert_same(model, result)


@pytest.mark.parametrize(
    ("call", "left"),
    [("Relu(x)", 1), ("RandomUniformLike(x)", 2), ("Bernoulli(x)", 2), ("acme.Roll(x)", 2)],
)
def test_only_pure_operators_merge(rewrite, call, left):
    model = parse(unary(f"a = {call} b = {call} y = Sub(a, b)"), imports='"": 18, "acme": 1')
    assert len(rewrite(UNDO_NEG, model).graph.node) == left + 1


def test_what_is_not_understood_passes_through(rewrite):
    text = unary('n = Neg(x) m = Neg(n) y = acme.Odd<mode = "a", sizes = [1, 2]>(x, "", x)')
    model = parse(text, imports='"": 18, "acme": 7')
    helper.set_model_props(model, {"licence": "mine"})
    model.graph.node[2].doc_string = "odd"
    model.graph.node[2].MergeFromString(b"\xf8\x07\x2a")  # a field of some later ONNX
    result = rewrite(UNDO_NEG, model)
    del model.graph.node[:2]
    assert result.graph.node == model.graph.node
    assert result.metadata_props == model.metadata_props
    assert result.opset_import == model.opset_import


# ---- Subgraphs

TWICE = "n = Neg({}) m = Neg(n)"
CONTROL_FLOW = {
    "If": f"""y = If(c) <then_branch = a () => (float[2, 3] m) {{ {TWICE.format("x")} }},
                         else_branch = b () => (float[2, 3] q) {{ q = Relu(x) }}>""",
    "Loop": f"""trips = Constant<value_int = 3>()
        y = Loop(trips, c, x) <body =
            b (int64 i, bool go, float[2, 3] s) => (bool on, float[2, 3] t)
            {{ on = Identity(go) {TWICE.format("s")} t = Add(m, x) }}>""",
    "Scan": f"""y = Scan(x) <num_scan_inputs = 1, body = b (float[3] row) => (float[3] m)
            {{ {TWICE.format("row")} }}>""",
}
BOTH_WAYS = [
    {"x": np.arange(-3, 3, dtype=np.float32).reshape(2, 3), "c": np.array(c)} for c in (True, False)
]


@pytest.mark.parametrize("owner", CONTROL_FLOW)
def test_rules_apply_in_bodies(check, owner):
    left = check(UNDO_NEG, unary(CONTROL_FLOW[owner], ", bool c"), feeds=BOTH_WAYS)
    assert (left["Neg"], left[owner]) == (0, 1)


def test_a_match_stays_within_one_graph(check):
    body = """n = Neg(x) y = If(c) <then_branch = a () => (float[2, 3] p) { p = Neg(n) },
                                    else_branch = b () => (float[2, 3] q) { q = Relu(x) }>"""
    assert check(UNDO_NEG, unary(body, ", bool c"), feeds=BOTH_WAYS)["Neg"] == 2


def test_sibling_branches_share_no_node(check):
    body = """u = If(c) <then_branch = a () => (float[2, 3] p) { e = Exp(x) p = Abs(e) },
                         else_branch = b () => (float[2, 3] q) { f = Exp(x) q = Relu(f) }>
              h = Exp(x) y = Add(u, h)"""
    assert check(UNDO_NEG, unary(body, ", bool c"), feeds=BOTH_WAYS)["If"] == 1


@pytest.mark.parametrize(("size", "left"), [(6, {"Exp": 1}), (5, {"Neg": 1, "Relu": 1, "Exp": 1})])
def test_a_certain_if_dissolves_and_joins_matches(check, size, left):
    body = f"""s = Size(x) k = Constant<value_int = {size}>() c = Equal(s, k) n = Neg(x)
        u = If(c) <then_branch = a () => (float[2, 3] p) {{ p = Neg(n) }},
                   else_branch = b () => (float[2, 3] q) {{ q = Relu(n) }}>
        y = Exp(u)"""
    assert check(UNDO_NEG, unary(body)) == left


# ---- Several roots and results

SIBLINGS = """rule t {
    match { a = MatMul(x, v: [K, 3]); b = MatMul(x, w: [K, 3]); }
    rewrite { a, b = Split(MatMul(x, Concat(v, w, axis = 1)), [3, 3], axis = 1); }
}"""


@pytest.mark.parametrize(("source", "products"), [("v", 1), ("a", 2)])
def test_two_roots_merge_unless_one_needs_the_other(check, source, products):
    text = f"""g (float[3, 3] x, float[3, 3] v) => (float[3, 3] y)
        {{ a = MatMul(x, v) e = Exp(a) w = Relu({source}) b = MatMul(x, w) y = Add(e, b) }}"""
    assert check(SIBLINGS, text)["MatMul"] == products


def test_a_cycle_through_a_subgraph_is_seen(check):
    text = """g (float[3, 3] x, float[3, 3] v, bool c) => (float[3, 3] y) {
        a = MatMul(x, v)
        w = If(c) <then_branch = t () => (float[3, 3] p) { p = Abs(a) },
                   else_branch = e () => (float[3, 3] q) { q = Relu(v) }>
        y = MatMul(x, w) }"""
    assert check(SIBLINGS, text)["MatMul"] == 2


def test_a_rule_replaces_several_results(check):
    rule = """rule t {
        match { a, b = Split(x, axis = 0, num_outputs = 2); }
        rewrite { a = Slice(x, [0], [1]); b = Slice(x, [1], [2]); }
    }"""
    text = unary("a, b = Split<num_outputs = 2>(x) y = Concat<axis = 0>(b, a)")
    assert check(rule, text) == {"Slice": 2, "Concat": 1}


# ---- Order and selection


def renaming(name, old, new, clauses=""):
    return f"rule {name} {{ match {old}(x); {clauses} rewrite {new}(x); }}\n"


TO_SIN, TO_COS = renaming("t1", "Abs", "Sin"), renaming("t2", "Abs", "Cos")
SIN_TO_TAN = renaming("t3", "Sin", "Tan")
OFF = renaming("t1", "Abs", "Sin", 'off "slow";')
ASSUMING = "assumption small;" + renaming("t1", "Abs", "Sin", "assume small;")
COUNTING = "assumption most: int;" + renaming("t1", "Abs", "Sin", "assume most; where most < 9;")


@pytest.mark.parametrize(
    ("rules", "flags", "result"),
    [
        (TO_SIN + TO_COS, "", "Sin"),
        (SIN_TO_TAN + TO_SIN, "", "Tan"),
        (f"phase b; {TO_SIN} phase a before b; {TO_COS}", "", "Cos"),
        (f"phase a; {SIN_TO_TAN} phase b; {TO_SIN}", "", "Sin"),
        (f"phase a always; {SIN_TO_TAN} phase b; {TO_SIN}", "", "Tan"),
        (f"{SIN_TO_TAN} phase b; {TO_SIN}", "", "Tan"),
        (TO_SIN + TO_COS, "--only t2", "Cos"),
        (TO_SIN + TO_COS, "--disable mine.t1", "Cos"),
        (OFF, "", "Abs"),
        (OFF, "--only t1", "Sin"),
        (OFF, "--enable t?", "Sin"),
        (OFF, "--enable t1 --disable t1", "Abs"),
        (ASSUMING, "", "Abs"),
        (ASSUMING, "--assume small", "Sin"),
        (COUNTING, "--assume most=8", "Sin"),
        (COUNTING, "--assume most=9", "Abs"),
    ],
)
def test_which_rule_applies(rewrite, rules, flags, result):
    assert operators(rewrite(rules, unary("y = Abs(x)"), *flags.split())) == {result: 1}


def test_private_operators_expand_through_each_other(check):
    rules = """
        private op Square(x: T) -> (y: like x) where T: any = x * x;
        private op Fourth(x: T, times: float) -> (y: like x) where T: any =
            Square(Square(x)) * times;
        rule t { match Pow(x, 4); rewrite Fourth(x, times = 1.0); }"""
    assert check(rules, unary("e = Constant<value_float = 4.0>() y = Pow(x, e)")) == {"Mul": 3}


@pytest.mark.parametrize("count", [1, 3, 9])
@pytest.mark.parametrize("place", [0, -1])
def test_the_index_finds_a_pattern_among_any_number_of_operands(check, count, place):
    rule = """rule t {
        match   Concat(front..., Neg(Neg(x)), back..., axis = a);
        rewrite Concat(front..., x, back..., axis = a);
    }"""
    operands = ["x"] * count
    operands[place] = "twice"
    model = f"""g (float[2] x) => (float[{2 * count}] y) {{
        once = Neg(x) twice = Neg(once) y = Concat<axis = 0>({", ".join(operands)}) }}"""
    assert check(rule, model) == {"Concat": 1}
