"""What a target says reaches every pack of a run, and an operator's shapes and body give facts."""

import pytest
from onnx import numpy_helper

import harness

HEAD = '<ir_version: 10, opset_import: ["": {}, "com.acme": 1, "com.microsoft": 1]> g '
ACME = 'import ort; domain acme = "com.acme" version 1;\n'

HARD_SWISH = "(float[N] x) => (float[N] y) { y = HardSwish(x) }"
SPLIT = """rule split { match HardSwish(x);
    rewrite x * HardSigmoid(x, alpha = 1.0 / 6, beta = 0.5); }
"""
GELU = """(float[N, 4] x) => (float[N, 4] y)
    <float half = {0.5}, float one = {1}, float root = {1.4142135}>
    { a = Div(x, root) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half) }"""
LOG_SOFTMAX = "(float[N, 4] x) => (float[N, 4] y) { s = Softmax(x) y = Log(s) }"
RELU = "(float[N, 4] x) => (float[N, 4] y) { y = Relu(x) }"


@pytest.fixture
def run(tmp_path):
    """Optimizes a graph with some rules, and gives the operators that are left, in order."""

    def optimize(graph, rules, *flags, opset=18):
        (tmp_path / "own.rw").write_text(ACME + rules)
        source = harness.save(HEAD.format(opset) + graph, tmp_path / "in.onnx")
        flags = ("--rules", tmp_path / "own.rw", "--verify-graph", *flags)
        done = harness.run_rewire("optimize", source, "-o", tmp_path / "out.onnx", *flags)
        optimize.summary, optimize.result = done.stdout, harness.as_model(tmp_path / "out.onnx")
        return " ".join(node.op_type for node in optimize.result.graph.node)

    return optimize


# ---- Operators


@pytest.mark.parametrize(
    ("declaration", "fuses"),
    [
        ("target acme extends spec;", True),
        ("target acme extends onnx;", True),
        ("target acme extends base; target base extends onnx;", True),
        ("target acme;", False),
    ],
)
def test_a_target_that_extends_feeds_the_shipped_rules(run, declaration, fuses):
    gelu = 'op Gelu since 11 until 19 for acme (X: T, approximate: string = "none") -> (Y: like X);'
    assert (run(GELU, declaration + gelu, "--target", "acme") == "Gelu") == fuses
    assert "Erf" in run(GELU, declaration + gelu)


def test_another_packs_version_is_paired_by_name(run):
    rules = """target acme extends spec;
        op Gelu since 11 until 19 for acme (X: T, bias: T?, speed: ints = [1, -2], eps: float = 0.5,
                                            approximate: string = "none") -> (Y: like X);"""
    tanh = """(float[N] x) => (float[N] y)
        <float half = {0.5}, float one = {1}, float k = {0.044715}, float r = {0.79788456}>
        { s = Mul(x, x) t = Mul(s, x) u = Mul(t, k) v = Add(x, u) w = Mul(v, r)
          b = Tanh(w) c = Add(b, one) d = Mul(x, c) y = Mul(d, half) }"""
    assert run(tanh, rules, "--target", "acme") == "Gelu"
    assert [(a.name, a.s) for a in run.result.graph.node[0].attribute] == [("approximate", b"tanh")]


@pytest.mark.parametrize(
    ("clauses", "opset", "left"),
    [
        ("lacks HardSwish;", 18, "HardSigmoid Mul"),
        ("lacks Relu, HardSwish since 18 until 19;", 18, "HardSigmoid Mul"),
        ("lacks HardSwish since 19;", 18, "HardSwish"),
        ("lacks HardSwish until 17;", 18, "HardSwish"),
    ],
)
def test_what_a_target_lacks_is_not_offered(run, clauses, opset, left):
    split = SPLIT.replace("rewrite", "where not offered(HardSwish); rewrite")
    rules = f"target acme extends onnx {{ {clauses} }} target heir extends acme; {split}"
    assert run(HARD_SWISH, rules, "--target", "heir", opset=opset) == left
    assert run(HARD_SWISH, rules, opset=opset) == "HardSwish"


def test_the_summary_names_what_is_lacked_and_left(run):
    run(RELU, "target acme extends onnx { lacks Relu, Abs; }", "--target", "acme")
    assert run.summary.endswith("nodes: 1 -> 1\nnote: the target acme lacks Relu, and 1 is left\n")


def test_a_lacked_operator_may_still_be_folded(run):
    rules = """target acme extends spec { lacks Neg; }
        rule negate { match Relu(x) - (w: const); rewrite x + fold(-w); }"""
    graph = "(float[2] x) => (float[2] y) <float[2] w = {1, 2}> { r = Relu(x) y = Sub(r, w) }"
    assert run(graph, rules, "--target", "acme") == "Add"


@pytest.mark.parametrize(
    ("target", "kind", "left"),
    [
        ("base", "float", "Fast"),
        ("base", "double", "Relu"),
        ("wide", "float", "Relu"),
        ("wide", "double", "Fast"),
        ("none_", "float", "Relu"),
        ("again", "float", "Fast"),
    ],
)
def test_an_heir_changes_an_operators_types(run, target, kind, left):
    rules = """target base extends spec; target wide extends base;
        target none_ extends base { lacks acme.Fast; } target again extends none_;
        op acme.Fast for base (x: T[N, C]) -> (y: T[N, C]) where T: f32;
        op acme.Fast for wide where T: f16 | f64;
        op acme.Fast for again where T: f32;
        rule fast { match Relu(x); rewrite acme.Fast(x); }"""
    assert run(RELU.replace("float", kind), rules, "--target", target) == left


def test_narrower_types_bind_the_shipped_rules(run):
    rules = "target acme extends onnx; op Gelu for acme where T: f16;"
    assert run(GELU, rules, opset=20) == "Gelu"
    assert "Erf" in run(GELU, rules, "--target", "acme", opset=20)


@pytest.mark.parametrize("target", ["", "for ort"])
def test_a_files_own_operator_hides_the_imported_one(run, target):
    rules = f"""op ort.QuickGelu {target} (input: T, beta: int) -> (output: like input);
        rule quick {{ match Relu(x); rewrite ort.QuickGelu(x, beta = 3); }}"""
    assert run(RELU, rules, "--target", "ort") == "QuickGelu"
    assert [a.name for a in run.result.graph.node[0].attribute] == ["beta"]


# ---- Limits and lowering


@pytest.mark.parametrize(
    ("limit", "fuses"),
    [
        ("Gelu(_: [_, D], .._) where D % 4 == 0", True),
        ("Gelu(_: [_, D], .._) where D % 8 == 0", False),
        ("Gelu(_: [N, _], .._) where N < 100", False),
        ("Gelu(_: [1, _], .._) where false", False),
        ("Gelu(_: f16, .._) where false", True),
        ("Gelu(x, .._) where { where rank(x) == 3; true }", False),
    ],
)
def test_a_limit_must_be_proved(run, limit, fuses):
    rules = f"target acme extends spec {{ limit {limit}; }}"
    assert (run(GELU, rules, "--target", "acme", opset=20) == "Gelu") == fuses


def test_a_limit_moves_on_to_the_next_choice_and_explains_itself(run, tmp_path):
    rules = """target acme extends spec { limit Abs(x) where rank(x) == 1 else "rows only"; }
        rule either { match Relu(x); rewrite Abs(x) | Neg(x); }
        rule only { match Neg(x); rewrite Abs(x); }"""
    assert run(RELU, rules, "--target", "acme") == "Neg"
    flags = ("--rules", tmp_path / "own.rw", "--target", "acme", "--rule", "only")
    explanation = harness.run_rewire("explain", tmp_path / "in.onnx", *flags).stdout
    assert "rows only" in explanation
    assert "own.rw:2" in explanation


@pytest.mark.parametrize(
    ("target", "left"),
    [("onnx", "Relu"), ("a", "Abs"), ("b", "Relu"), ("c", "Relu"), ("d", "Abs"), ("e", "Abs")],
)
def test_the_nearest_target_decides_what_is_lowered(run, target, left):
    rules = """private op Block(x: T) -> (y: like x) = Neg(x);
        target a extends onnx { lowers Block; }
        target b extends a { lowers Block if opset() > 18; }
        target c extends a { lacks Block; }
        target d extends c { lowers Block if offered(Abs); }
        target e extends a;
        rule find { match Relu(x); where lowered(Block); rewrite Block(x); }
        rule lower { match Block(x); rewrite Abs(x); }"""
    assert run(RELU, rules, "--target", target) == left


# ---- Switches


def test_a_file_disables_a_shipped_rule_until_it_is_enabled(run, tmp_path):
    assert run(HARD_SWISH, SPLIT + 'disable "hard_swish";') == "HardSigmoid Mul"
    flags = ("--disable", "split", "--enable", "hard_swish")
    spelled = HARD_SWISH.replace(
        "y = HardSwish(x)", "s = HardSigmoid<alpha=0.16666667>(x) y=Mul(x, s)"
    )
    assert run(spelled, SPLIT + 'disable "hard_swish";', *flags) == "HardSwish"
    (tmp_path / "other.rw").write_text('disable "hard_swish";')
    assert run(spelled, "import other;") == "HardSwish"


@pytest.mark.parametrize(
    ("target", "fuses"), [("onnx", False), ("a", True), ("b", False), ("c", True), ("d", False)]
)
def test_the_nearest_target_switches_a_rule(run, target, fuses):
    rules = """target c extends b { enable "*.log_softmax"; }
        target a extends spec { enable "log_softmax": "it is exact here"; }
        target b extends a { disable "log_soft*"; }
        target d extends b;"""
    assert (run(LOG_SOFTMAX, rules, "--target", target) == "LogSoftmax") == fuses


def test_explain_says_who_disables_a_rule(run, tmp_path):
    run(RELU, 'target a extends onnx { disable "hard_swish": "it is slow"; }')
    flags = ("--rules", tmp_path / "own.rw", "--target", "a", "--rule", "hard_swi*")
    explanation = harness.run_rewire("explain", tmp_path / "in.onnx", *flags).stdout
    assert "a file disables it for a: it is slow" in explanation


def test_rules_for_different_targets_do_not_hide_each_other(tmp_path):
    (tmp_path / "own.rw").write_text("""import onnx; target a extends spec; target b extends spec;
        phase lower for a; rule one { match Neg(Neg(x)); rewrite x; }
        phase lower for b; rule two { match Neg(Neg(x)); rewrite x; }""")
    assert harness.run_rewire("rules", "--rules", tmp_path / "own.rw").stderr == ""


def test_a_switch_that_names_no_rule_is_noted(run):
    run(RELU, 'disable "hard_swish", "hard_swsh";')
    assert run.summary.count("note:") == 1
    assert 'no rule is named "hard_swsh"' in run.summary


@pytest.mark.parametrize(("target", "left"), [("onnx", "Relu"), ("a", "Abs"), ("b", "Abs")])
def test_a_phase_is_for_a_target_and_its_heirs(run, target, left):
    rules = """target a extends onnx; target b extends a;
        phase lower for a; rule lower { match Relu(x); rewrite Abs(x); }"""
    assert run(RELU, rules, "--target", target, "--enable", "lower") == left


def test_a_rule_for_one_target_replaces_a_shipped_one_only_there(run):
    rules = """target a extends onnx;
        phase lower for a; rule gelu { match Erf(x); rewrite Tanh(x); }"""
    assert run(GELU, rules, opset=20) == "Gelu"
    assert "Tanh" in run(GELU, rules, "--target", "a", opset=20)


def test_rules_lists_what_each_target_switches(tmp_path):
    (tmp_path / "own.rw").write_text("""import onnx;
        target a extends spec { disable "hard_swish": "it is slow"; enable "mine"; }
        phase lower for a;
        rule mine { match Relu(x); rewrite Abs(x); off "it is wrong";
                    fires (x: f32) { Relu(x) } }""")
    lines = harness.run_rewire("rules", "--rules", tmp_path / "own.rw").stdout.splitlines()
    listed = {line.split()[0]: line for line in lines}
    assert listed["own.mine"].endswith("Only for a. Off: it is wrong. On for a.")
    assert listed["arithmetic.hard_swish"].endswith("Off for a: it is slow.")
    assert listed["a"].endswith("Extends spec.")
    assert "1 passed" in harness.run_rewire("test", tmp_path / "own.rw").stdout


# ---- Shapes and bodies

SHAPE_OF = "({}) => (int64[R] s) {{ {} s = Shape(y) }}"


def stated_shape(run, declaration, inputs, node):
    """The shape that the facts give y, if it is all numbers."""
    run(SHAPE_OF.format(inputs, node), "target acme extends spec;" + declaration)
    tensors = run.result.graph.initializer
    is_constant = "Shape" not in {n.op_type for n in run.result.graph.node}
    return numpy_helper.to_array(tensors[0]).tolist() if is_constant else None


@pytest.mark.parametrize(
    ("signature", "inputs", "call", "shape"),
    [
        ("(a: T[N, C]) -> (y: T[C, 2 * N])", "float[3, 4] a", "(a)", [4, 6]),
        ("(a: T[N, C]) -> (y: T[C, N])", "float[3, 4, 5] a", "(a)", None),
        (
            "(a: T[F, mid..., L]) -> (y: T[L, mid..., F])",
            "float[1, 2, 3, 4] a",
            "(a)",
            [4, 2, 3, 1],
        ),
        ("(a: T[F, mid..., L]) -> (y: T[L, mid..., F])", "float[1, 4] a", "(a)", [4, 1]),
        ("(a: T[lead..., _], n: int = 7) -> (y: T[lead..., n])", "float[2, K] a", "(a)", [2, 7]),
        ("(a: T[N], b: T[N]) -> (y: T[N])", "float[] a, float[5] b", "(a, b)", [5]),
        ("(a: T[N], b: T[N]) -> (y: T[N])", "float[4] a, float[5] b", "(a, b)", None),
        ("(a: T[S], past: T[P]?) -> (y: T[(P ?? 0) + S])", "float[4] a", "(a)", [4]),
        ("(a: T[S], past: T[P]?) -> (y: T[(P ?? 0) + S])", "float[4] a", "(a, a)", [8]),
        ("(a: T[N]) -> (y: T[N])", "float[4] a", "<strange = 1>(a)", None),
        ("(a: T[N]) -> (y: T[N - 5])", "float[4] a", "(a)", None),
        ("(a: T, n: int) -> (y: T) = Tile(a, [n])", "float[4] a", "<n = 3>(a)", [12]),
    ],
)
def test_a_loaded_node_has_its_declared_shape(run, signature, inputs, call, shape):
    declaration = f"op acme.F for acme {signature};"
    assert stated_shape(run, declaration, inputs, f"y = com.acme.F{call}") == shape


@pytest.mark.parametrize("second", ["T[1, N]", "T"])
def test_each_result_has_its_own_shape(run, second):
    declaration = (
        f"op acme.F for acme (a: T[N]) -> (x: like a, y: {second}?) = [-a, Unsqueeze(a, [0])];"
    )
    assert stated_shape(run, declaration, "float[4] a", "x, y = com.acme.F(a)") == [1, 4]


def test_a_node_whose_sizes_contradict_its_declaration_is_not_made(run):
    rules = """op acme.Square(x: T[N, N]) -> (y: like x);
        rule square { match Relu(x); rewrite acme.Square(x); }"""
    assert run(RELU.replace("N", "4"), rules) == "Square"
    assert run(RELU.replace("N", "3"), rules) == "Relu"


def test_a_private_operator_with_shapes_and_two_results_becomes_its_body(run, tmp_path):
    rules = """private op Pair(x: T[N, D]) -> (low: T[N, D / 2], high: T[N, D / 2]) = {
            low, high = Split(Cast(x, to = T), [D / 2, D / 2], axis = 1);
            [low, high]
        };
        phase late;
        rule pair { match Relu(x); rewrite { a, b = Pair(x); Max(Concat(a, b, axis = 1), 0) } }"""
    assert run(RELU, rules, "--only", "pair") == "Cast Split Concat Max"
    harness.assert_same(tmp_path / "in.onnx", run.result)


def test_a_private_operator_can_keep_the_domain_of_another_file(run):
    rules = "private op old.Twice(x: T) -> (y: like x) = x + x; fn twice(x) = Twice(x);"
    rules += "rule use { match Abs(x); rewrite twice(x); }"
    graph = "(float[N] x) => (float[N] y) { y = rewire.private.old.Twice(x) }"
    assert run(graph, rules) == "Add"


# ---- What the runtime fuses as it loads


def test_a_preserved_match_binds_the_rules_of_its_own_pack(run):
    rules = """rule spare { match Softmax(Log(_)); preserves match; }
        phase late;
        rule drop { match Log(x); rewrite Abs(x); }"""
    graph = "(float[N] x) => (float[N] y, float[N] z) { a = Log(x) y = Softmax(a) z = Log(y) }"
    assert run(graph, rules) == "Log Softmax Abs"


def test_a_new_constant_stands_in_the_only_subgraph_that_reads_it(run):
    graph = """(bool c, float[N, 1, 4] x) => (float[N, 1, 4] y) <float[1, 1, 1] w = {3}> {
        y = If(c) <
            then_branch = a () => (float[N, 1, 4] p) <float k = {2}>
                { q = Conv(x, w) p = Mul(q, k) },
            else_branch = b () => (float[N, 1, 4] r) { r = Relu(x) }>
    }"""
    run(graph, "")
    branch = run.result.graph.node[0].attribute[0].g
    assert [node.op_type for node in branch.node] == ["Conv"]
    assert [numpy_helper.to_array(tensor).item() for tensor in branch.initializer] == [6]
