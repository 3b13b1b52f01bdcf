"""Explanations say where a fact was lost, and what each made-up name means."""

import json
import re

import pytest

import harness
import rewire

RULE = """import onnx;
rule mine { match Sinh(x: f32[N, N]); rewrite Cosh(x); }
rule any_size { match Asinh(x); rewrite Acosh(x); }"""
MADE_UP = re.compile(r"\b_(?:d\d+|t\d+|broadcast_\w+|size_\w+)\b")


def model_of(body, inputs="float[N, N] x"):
    return harness.as_model(f"""<ir_version: 10, opset_import: ["": 18, "acme": 1]>
        g ({inputs}) => (float y, float z) {{ {body}  y = Sinh(a)  z = Asinh(a) }}""")


UNKNOWN = "[dense] u = acme.Dense(x)  v = Relu(u) "
SQUARE = " s = Constant<value_ints = [0, -1]>()  a = Reshape(v, s)"
LOSSES = {
    "type": (UNKNOWN + "a = Neg(v)", 'the type and rank of a: lost at the acme.Dense "dense"'),
    "rank": (UNKNOWN + "a = Cast<to = 1>(v)", 'the rank of a: lost at the acme.Dense "dense"'),
    "size": (
        "u = acme.Dense(x)  v = Cast<to = 1>(u)" + SQUARE,
        "lost at the acme.Dense that makes u, an operator that Rewire does not know",
    ),
    "shape of it": (
        UNKNOWN + "s = Shape(v)  k = Constant<value_ints = [0, 1]>()  g = Gather(s, k)"
        " a = ConstantOfShape(g)",
        'lost at the acme.Dense "dense"',
    ),
    "data": (
        "[picker] n = NonZero(x)  a = Cast<to = 1>(n)",
        'lost at the NonZero "picker", whose result is as large as the data makes it',
    ),
    "operand": (
        "[r] a = Reshape(x, target)",
        'lost at the Reshape "r", which depends on the numbers in target',
        "float[N, N] x, int64[2] target",
    ),
    "input": ("a = Relu(x)", "axis 1 of the input x, which has no name", "float[N, ?] x"),
    "broadcast": (
        "a = Add(x, w)",
        "axis 1 of the input w, which has no name",
        "float[N, N] x, float[N, ?] w",
    ),
    "branches": (
        """[fork] a = If(c) <then_branch = t () => (float b) { b = Concat<axis = 0>(x, x) },
                            else_branch = e () => (float d) { d = Neg(x) }>""",
        'lost at the If "fork", whose branches or iterations may differ',
        "float[N, N] x, bool c",
    ),
}


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "mine.rw").write_text(RULE)
    return tmp_path / "mine.rw"


def assert_names_are_explained(text):
    for name in set(MADE_UP.findall(text)):
        meaning = "_tN: " if name.startswith("_t") else rf"{name}(,( |\\n)_d\d+)*:( |\\n)(a|sizes)"
        assert re.search(meaning, text), f"{name} is not explained in\n{text}"


@pytest.mark.parametrize("name", LOSSES)
def test_explain_names_the_node_and_the_cause(name, rules):
    body, cause, *inputs = LOSSES[name]
    model, events = model_of(body, *inputs), []
    text = rewire.explain(model, "mine", rules=rules, tracer=events.append, events="miss")
    assert cause in text
    assert_names_are_explained(text)
    assert any(cause in note for e in events if e.rule == "mine" for note in e.notes)


@pytest.mark.parametrize(
    "command",
    [
        ["explain", "--rule", "*"],
        ["explain", "--rule", "mine", "--dot"],
        ["print", "--after", "start"],
        ["find", "Asinh(x)"],
        ["find", "Sinh(x: [N, N])"],
        ["optimize", "--dry-run", "-v"],
    ],
    ids=" ".join,
)
def test_no_command_shows_a_name_without_its_meaning(command, rules, save):
    path = save(model_of("n = NonZero(x)  c = Cast<to = 1>(n)  a = Add(c, x)", "float[?, ?] x"))
    text = harness.run_rewire(command[0], path, *command[1:], "--rules", rules).stdout
    assert re.search(r"broadcast\(_d\d+,", text)
    assert_names_are_explained(text)


def test_each_line_of_a_trace_has_its_notes(rules, save):
    path = save(model_of(LOSSES["size"][0]))
    done = harness.run_rewire("optimize", path, "--dry-run", "--rules", rules, "--trace", "-")
    lines = [line for line in done.stdout.splitlines() if MADE_UP.search(line)]
    assert {json.loads(line)["event"] for line in lines} == {"miss", "rewrite"}
    for line in lines:
        assert_names_are_explained(line)


def test_the_node_is_named_though_a_rule_has_removed_it(rules):
    rules.write_text(RULE + "rule first { match NonZero(Abs(x)); rewrite NonZero(x); }")
    model = model_of("m = Abs(x)  [picker] n = NonZero(m)  a = Cast<to = 1>(n)")
    assert '"picker"' in rewire.describe(model, "z", depth=0, after="start", rules=rules)
