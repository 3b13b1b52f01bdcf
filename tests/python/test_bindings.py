import threading
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

import harness
import rewire

MODEL = harness.as_model("""
    <ir_version: 10, opset_import: ["": 18]>
    g (float[N] x) => (float[N] y) { s = Sinh(x) a = Asinh(s) y = Cos(a) }
""")
MINE = "rule mine { match Asinh(Sinh(x)); rewrite x; }"


@pytest.fixture
def rules(tmp_path):
    def write(text):
        path = tmp_path / "règles.rw"
        path.write_text(f"import onnx;\n{text}\n")
        return path

    return write


def test_every_kind_of_input_gives_what_the_command_gives(tmp_path):
    case = harness.case("llama-gqa-past-dynamo")
    harness.run_rewire("optimize", case.path, "-o", tmp_path / "want.onnx", "--target", "ort")
    want = (tmp_path / "want.onnx").read_bytes()

    for model in (case.path, str(case.path), case.path.read_bytes()):
        assert rewire.optimize(model, target="ort").model == want
    assert rewire.optimize(case.model(), target="ort").model == onnx.load_from_string(want)
    saved = rewire.optimize(case.path, target="ort", output=tmp_path / "got.onnx")
    assert saved.model.read_bytes() == want


def test_statistics(rules):
    assert rewire.optimize(MODEL, rules=rules(MINE)).stats == rewire.Stats(
        nodes_before=3,
        nodes_after=1,
        rewrites={"mine": 1},
        withheld={},
        operators_before={"Sinh": 1, "Asinh": 1, "Cos": 1},
        operators_after={"Cos": 1},
    )


def test_import_folders(rules, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/mine.rw").write_text("import onnx; pattern same(x) = Asinh(Sinh(x));")
    path = rules("import mine; rule mine { match same(x); rewrite x; }")
    result = rewire.optimize(MODEL, rules=path, import_folders=tmp_path / "shared")
    assert result.stats.rewrites == {"mine": 1}


def test_rules_are_chosen_by_glob(rules):
    path = rules('rule mine { match Asinh(Sinh(x)); rewrite x; off "a test"; }')
    assert not rewire.optimize(MODEL, rules=[path]).stats.rewrites
    assert rewire.optimize(MODEL, rules=path, enable="mine").stats.rewrites
    assert rewire.optimize(MODEL, rules=path, only=["mine"]).stats.rewrites
    assert not rewire.optimize(MODEL, rules=rules(MINE), disable="mi*").stats.rewrites


@pytest.mark.parametrize("assume", [["small", "most=3"], {"small": True, "most": 3}])
def test_assumptions(rules, assume):
    path = rules("""
        assumption small;
        assumption most: int;
        rule mine { match Asinh(Sinh(x)); assume small; assume most; where most == 3; rewrite x; }
    """)
    assert rewire.optimize(MODEL, rules=path, assume="most=3").stats.withheld == {"small": 1}
    assert rewire.optimize(MODEL, rules=path, assume=assume).stats.rewrites == {"mine": 1}


def test_events_outlive_the_run(rules):
    events = []
    path = rules("rule mine { match Cos(Asinh(Sinh(x))); rewrite Cos(x); }")
    rewire.optimize(MODEL, rules=path, only="mine", tracer=events.append)
    (event,) = (event for event in events if event.kind == "rewrite")
    assert (event.rule, event.file, event.line) == ("mine", str(path), 2)
    assert {node.operator for node in event.matched} == {"Cos", "Asinh", "Sinh"}
    assert [(node.operator, node.inputs) for node in event.made] == [("Cos", ("x",))]


def test_a_miss_has_its_cause(rules):
    events = []
    path = rules('rule mine { match Asinh(Sinh(x)); where rank(x) == 2 else "flat"; rewrite x; }')
    rewire.optimize(MODEL, rules=path, only="mine", tracer=events.append)
    assert {(e.cause, e.message) for e in events if e.kind == "miss"} == {("guard", "flat")}
    assert "flat" in rewire.explain(MODEL, "mine", rules=path)


def test_an_exception_in_a_tracer_propagates_and_nothing_is_saved(tmp_path):
    def tracer(event):
        raise KeyError(event.kind)

    with pytest.raises(KeyError, match="phase"):
        rewire.optimize(MODEL, tracer=tracer, output=tmp_path / "out.onnx")
    assert not any(tmp_path.iterdir())


def test_find():
    (match,) = rewire.find(MODEL, "Asinh(Sinh(inner))")
    assert match.root.outputs == ("a",)
    assert match.bindings["inner"].startswith("x")
    assert rewire.find(MODEL, "Sinh(Asinh(inner))") == []
    with pytest.raises(rewire.RulesError, match="Sinhh"):
        rewire.find(MODEL, "Sinhh(x)")


def test_find_after_a_phase_of_a_users_rules(rules):
    mine = rules(
        "pattern either(x) = Sinh(x) | Cosh(x); rule mine { match Asinh(Sinh(x)); rewrite x; }"
    )
    assert len(rewire.find(MODEL, "either(_)", rules=mine)) == 1
    assert rewire.find(MODEL, "either(_)", rules=mine, after="cleanup") == []
    assert len(rewire.find(MODEL, "either(_)", rules=mine, after="cleanup", only="gelu")) == 1


def test_an_empty_choice_of_rules_is_refused():
    with pytest.raises(rewire.OptionError, match="empty"):
        rewire.optimize(MODEL, only=[])


def test_the_version_is_the_commands():
    assert harness.run_rewire("--version").stdout == f"rewire {rewire.__version__}\n"


def test_errors_carry_the_message(rules, tmp_path):
    with pytest.raises(rewire.RulesError, match=r"(?s)règles\.rw:2.*Asinhh.*\^"):
        rewire.optimize(MODEL, rules=rules("rule mine { match Asinhh(x); rewrite x; }"))
    with pytest.raises(rewire.FileError, match=r"absent\.onnx"):
        rewire.optimize(tmp_path / "absent.onnx")
    with pytest.raises(rewire.ModelError):
        rewire.optimize(b"not a model")
    with pytest.raises(rewire.OptionError, match="tpu"):
        rewire.optimize(MODEL, target="tpu")
    with pytest.raises(TypeError, match="taget"):
        rewire.optimize(MODEL, taget="ort")
    with pytest.raises(TypeError, match="not int"):
        rewire.optimize(3)


def test_two_runs_overlap():
    both_inside = threading.Barrier(2, timeout=60)

    def run(_):
        return rewire.optimize(MODEL, tracer=lambda _: both_inside.wait()).model

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run, range(2))
    assert first == second == rewire.optimize(MODEL).model
