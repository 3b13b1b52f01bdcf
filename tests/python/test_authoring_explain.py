"""`rewire explain` and the other tracers."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from onnx import numpy_helper

from harness import as_model, case, cases, run, run_rewire

LLAMA = case("llama-gqa-past-dynamo")
ODD_NAME = 'a"b\\c\n\x1b[2J&lt;é'


def waves(outputs="float[N, M] y", shape="float[N, M]"):
    model = as_model(f"""
        <ir_version: 10, opset_import: ["" : 18]>
        waves ({shape} x) => ({outputs}) {{
            a = Sin(x)
            b = Cos(a)
            c = Softmax<axis = 0>(b)
            y = Tanh(c)
            z = Erf(a)
        }}
    """)
    for node in model.graph.node:
        node.name = node.op_type.lower()
    return model


@pytest.fixture
def explain(save, tmp_path):
    """explain(clauses) explains a rule named `mine` on a model."""

    def explain(clauses, *flags, model=None, command=("explain", "--rule", "mine")):
        rules = tmp_path / "mine.rw"
        rules.write_text(f"import ort;\nassumption small;\nrule mine {{\n{clauses}\n}}\n")
        path = save(model or waves())
        return run_rewire(*command, path, "--rules", rules, *flags).stdout

    return explain


def test_a_miss_shows_its_line_its_node_and_how_far_it_got(explain, tmp_path):
    assert explain("match Tanh(Softmax(Cos(x), axis = -1)); rewrite x;").splitlines()[:9] == [
        "mine: 0 matches; 1 near miss of 1 kind, the best reaching 3 of 3 nodes",
        "  a different structure, at 1 node, with 3 of 3 matched",
        f"  --> {tmp_path}/mine.rw:4:35",
        "    4 | match Tanh(Softmax(Cos(x), axis = -1)); rewrite x;",
        "      |                                   ^^ expected -1, found 0",
        '  at node "softmax":',
        "      c: f32[N, M] = Softmax(b, axis = 0)",
        "      b: f32[N, M] = Cos(...)",
        "",
    ]


@pytest.mark.parametrize(
    ("clauses", "title", "reason"),
    [
        ("match Cos(Exp(x) | Tan(x));", "a different structure", "expected Exp or Tan, found Sin"),
        ("match Cos(Sin(x: [_]));", "a different structure", "expected rank 1, found f32[N, M]"),
        ("match Cos(Sin(x: f16));", "a different structure", "expected f16, found f32"),
        ("match Cos(Sin(x: const));", "a different structure", "expected a constant, found x"),
        ("match Tanh(Softmax(x));", "a different structure", "found axis = 0"),
        (
            'match Cos(Sin(x: T)); where T == f16 else "it is too wide";',
            "a failed guard",
            "it is too wide (T = f32)",
        ),
        (
            "match Cos(Sin(x: [S, S]));",
            "a fact that could not be proved",
            "expected S = N, found M in f32[N, M]",
        ),
        (
            'match Cos(Sin(x: [B, _])); where B > 1 else "there is one row";',
            "a fact that could not be proved",
            "not ruled out: there is one row (B = N)",
        ),
        (
            "match Cos(Sin(x)); rewrite ort.QuickGelu(x);",
            "an operator that the target lacks",
            "expected a target with ort.QuickGelu, found target onnx at opset 18",
        ),
        (
            "match Cos(Sin(x)); assume small; rewrite x;",
            "an assumption not granted",
            "needs --assume small",
        ),
        (
            "match Cos(Sin(x)); rewrite Cast(x, to = f16);",
            "a replacement that is not valid",
            "expected f32[N, M], found f16[N, M]",
        ),
    ],
)
def test_each_kind_of_miss(explain, clauses, title, reason):
    text = explain(clauses)
    assert title in text
    assert reason in text


@pytest.mark.parametrize(("other", "user"), [("z", 'Erf "erf"'), ("a", "a graph output")])
def test_a_shared_value_names_its_user(explain, other, user):
    model = waves(f"float[N, M] y, float[N, M] {other}")
    text = explain("match Cos(Sin(x)); rewrite x;", model=model)
    assert "a value with another user" in text
    assert f"expected no other user of a, found {user}" in text


def test_layers_that_fail_alike_are_one_entry_on_one_screen(save):
    model = LLAMA.model()
    model.graph.initializer.append(numpy_helper.from_array(np.array([1]), "second_axis"))
    for node in model.graph.node:
        if node.op_type == "ReduceMean":
            node.input[1] = "second_axis"
    text = run_rewire("explain", save(model), "--target", "ort", "--rule", "*rms_norm*").stdout
    assert "at 5 nodes" in text
    assert "patterns/norm.rw:" in text
    assert "^^^^ expected [-1], found [1]\n" in text
    assert '  at node "node_mean":' in text
    assert len(text.splitlines()) <= 24


def test_only_the_last_try_at_a_node_counts(save, tmp_path):
    (tmp_path / "two.rw").write_text("""
        import onnx;
        rule outer { match Tanh(Softmax(Exp(x), axis = 0)); rewrite x; }
        phase later;
        rule inner { match Cos(Sin(x)); rewrite Exp(x); }
    """)
    text = run_rewire("explain", save(waves()), "--rules", tmp_path / "two.rw", "--rule", "outer")
    assert text.stdout == 'outer: 1 match\n  matched at "tanh"\n'


def test_a_miss_is_judged_as_its_phase_saw_it(explain):
    text = explain(
        """match Tanh(Softmax(Cos(x: f16), axis = 0)); rewrite x; }
        phase later; rule other { match Softmax(x, axis = 0); rewrite Exp(x);"""
    )
    assert "expected f16, found f32" in text


def test_a_miss_that_another_rule_dealt_with_says_so(explain):
    clauses = "match Cos(Sin(x: f16)); rewrite x; } rule other { match Cos(Sin(x)); rewrite x;"
    assert "later rewritten by other" in explain(clauses)
    assert "mine" not in explain(clauses, command=["explain"])


def test_without_a_rule_the_nearest_miss_comes_first(explain):
    text = explain(
        """match Cos(Sin(x)); assume small; rewrite x; }
        rule nearer { match Tanh(Softmax(Cos(Sin(x: f16)), axis = 0)); rewrite x; }
        rule hopeless { match Tanh(Exp(x)); rewrite x;""",
        command=["explain"],
    )
    assert text.index("nearer:") < text.index("mine:")
    assert "hopeless" not in text


def test_rules_that_were_never_tried(explain):
    assert "it met no Asinh or Acosh" in explain("match Asinh(x) | Acosh(x); rewrite x;")
    off = 'match Cos(Sin(x)); rewrite x; off "it is wrong";'
    assert "mine: 1 match" in explain(off)
    assert "it is off: it is wrong" in explain(off, command=["explain", "--rule", "mine*"])
    assert "leave it out" in explain("match Cos(x); rewrite x;", "--disable", "mine")
    old = waves()
    old.opset_import[0].version = 6
    assert "opset is 6" in explain("match Cos(x); rewrite x;", model=old)


@pytest.mark.parametrize("flags", [["no_such"], ["no_such*"], ["no_such*", "--dot"]])
def test_a_glob_must_name_a_rule(save, flags):
    done = run_rewire("explain", save(waves()), "--rule", *flags, status=2)
    assert "no rule is named" in done.stderr


def test_verbose_lists_each_rewrite(explain):
    text = explain("match Cos(Sin(x)); rewrite Exp(x);", command=["optimize", "--dry-run", "-v"])
    lines = text.splitlines()
    assert lines[:3] == [
        'mine at "cos"',
        "  - a: f32[N, M] = Sin(x: f32[N, M])",
        "  - b: f32[N, M] = Cos(a)",
    ]
    assert lines[3].startswith("  + ")
    assert lines[3].endswith(" = Exp(x: f32[N, M])")


def test_the_report_agrees_with_the_trace(tmp_path):
    files = ["--report", tmp_path / "r.json", "--trace", tmp_path / "t.jsonl"]
    run_rewire("optimize", LLAMA.path, "--dry-run", "--target", "ort", *files)
    report = json.loads((tmp_path / "r.json").read_text())
    events = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    assert events[0] == {"event": "phase", "phase": "start"}
    assert {rule["name"]: rule["matches"] for rule in report["rules"]}["rms_norm"] == 5
    for rule in report["rules"]:
        own = [event for event in events if event.get("rule") == rule["name"]]
        assert rule["attempts"] == len(own) == rule["matches"] + sum(rule["failures"].values())
        for cause, count in rule["failures"].items():
            assert count == sum(event.get("cause") == cause for event in own)
        assert rule["seconds"] == pytest.approx(sum(event["seconds"] for event in own), abs=1e-5)
    for when in ["before", "after"]:
        assert report["nodes"][when] == sum(operator[when] for operator in report["operators"])


@pytest.mark.parametrize("model", cases("models"))
def test_tracers_do_not_change_the_result(model, tmp_path):
    plain, traced = tmp_path / "plain.onnx", tmp_path / "traced.onnx"
    run_rewire("optimize", model.path, "--target", "ort", "-o", plain)
    tracers = ["-v", "--report", "/dev/null", "--trace", "/dev/null"]
    run_rewire("optimize", model.path, "--target", "ort", "-o", traced, *tracers)
    assert plain.read_bytes() == traced.read_bytes()


@pytest.fixture
def odd_names(tmp_path):
    """The flags for a model whose names hold quotes, control codes and a byte that is not UTF-8."""
    model = waves()
    for node in model.graph.node:
        node.name = ODD_NAME + "@"
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = ODD_NAME + "@"
    del model.graph.node[-1]
    (tmp_path / "odd.onnx").write_bytes(model.SerializeToString().replace(b"\xa9@", b"\xa9\xff"))
    (tmp_path / "odd.rw").write_text(r"""
        import onnx;
        rule `misses\x1b"` { match Cos(Sin(x: T)); where T == f16 else "\x1b\"\n"; rewrite x; }
        rule `fires\x1b"` { match Tanh(x); rewrite x; }
    """)
    return [tmp_path / "odd.onnx", "--rules", tmp_path / "odd.rw"]


def test_names_stay_text_on_a_terminal(odd_names):
    for command, *flags in [
        ["explain", "--rule", "misses*"],
        ["explain"],
        ["print"],
        ["find", "Cos(x)"],
        ["optimize", "--dry-run", "-v"],
    ]:
        text = run_rewire(command, *odd_names, *flags).stdout
        assert r"\x0a\x1b[2J&lt;é\xff" in text
        assert "\x1b" not in text


def test_names_stay_text_in_json(odd_names, tmp_path):
    files = ["--report", tmp_path / "r.json", "--trace", tmp_path / "t.jsonl"]
    run_rewire("optimize", *odd_names, "--dry-run", *files)
    assert json.loads((tmp_path / "r.json").read_text())["rules"][0]["name"] == 'misses\x1b"'
    events = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    assert (events[1]["node"], events[1]["message"]) == (ODD_NAME + "\ufffd", '\x1b"\n')


def rendered(dot):
    """The text of each node that Graphviz draws, and its fill."""
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    svg = ElementTree.fromstring(run("dot", "-Tsvg", input=dot).stdout)
    groups = [group for group in svg.findall(".//{*}g") if group.get("class") == "node"]
    return {
        " ".join(text.text for text in group.findall("{*}text")): group[1].get("fill")
        for group in groups
    }


def test_names_stay_text_in_a_picture(odd_names):
    nodes = rendered(run_rewire("explain", *odd_names, "--rule", "misses*", "--dot").stdout)
    assert r'Sin a"b\c\x0a\x1b[2J&lt;é\xff' in nodes


def test_a_picture_marks_the_failing_node(explain):
    red, green = "#f4cccc", "#d9ead3"
    nodes = rendered(explain("match Tanh(Softmax(Exp(x), axis = 0));", "--dot"))
    assert [nodes[name] for name in ["Tanh tanh", "Softmax softmax", "Cos cos"]] == [green] * 2 + [
        red
    ]
    assert any("expected Exp, found Cos" in text for text in nodes)
    assert red not in rendered(explain("match Cos(Sin(x));", "--dot")).values()
