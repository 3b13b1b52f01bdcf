"""The soundness checker catches planted faults, and raises no false alarm."""

import os
import re
import signal
import sys

import pytest

from harness import ROOT, as_model, run, run_rewire
from rewire.check._mutate import mutated
from rewire.check._sandbox import Sandbox

# Each rule is right on its example, unless only the feed can show the fault.
FAULTS = {
    "cast_cast": """
        match Cast(Cast(x, to = _), to = Out); rewrite Cast(x, to = Out);
        fires (x: f16[N]) { Cast(Cast(x, to = f32), to = f64) }""",
    "through_a_type_that_numpy_lacks": """
        match Cast(Cast(x: T, to = f8e5m2), to = T); rewrite x;
        fires opset 19 (x: f32[N]) { Cast(Cast(x, to = f8e5m2), to = f32) }""",
    "zero_broadcasts": """
        match x + (zero: const); where uniform(zero) == 0; rewrite Identity(x); preserves shape;
        fires (x: f32[N, M]) { Relu(x + 0) }""",
    "tiny_is_zero": """
        match x + (c: const[]); where value(c) >= 0 and value(c) < 1e-8; rewrite x;
        fires (x: f32[N]) { x + 0 }""",
    "shape_of_reshape": """
        match Shape(Reshape(_, target)); rewrite target;
        fires (x: f32[N, 6]) { Shape(Reshape(x, [N, 2, 3])) }""",
    "disjoint_clips": """
        match Clip(Clip(x, a: const, b: const), c: const, d: const);
        rewrite Clip(x, fold(Max(a, c)), fold(Min(b, d)));
        fires (x: f32[N]) { Clip(Clip(x, -1, 2), 0, 3) }""",
    "dropped_epsilon": """
        match x / Sqrt(ReduceMean(x * x, axes = [-1]) + (_eps: const));
        rewrite x / Sqrt(ReduceMean(x * x, axes = [-1]));
        fires (x: f32[N, 8]) { x / Sqrt(ReduceMean(x * x, axes = [-1]) + 1e-12) }""",
    "ignored_axis": """
        match Exp(LogSoftmax(x, .._)); rewrite Softmax(x, axis = -1);
        fires (x: f32[N, M]) { Exp(LogSoftmax(x)) }""",
    "integer_division": """
        match (x / y) * z; rewrite (x * z) / y;
        fires (x: f32[N], y: f32[N], z: f32[N]) { (x / y) * z }""",
    "softmax_flattens_before_13": """
        match Transpose(Softmax(Transpose(x: [_, _], perm = [1, 0]), axis = 1), perm = [1, 0]);
        rewrite Softmax(x, axis = 0);
        fires (x: f32[N, M]) {
            Transpose(Softmax(Transpose(x, perm = [1, 0]), axis = 1), perm = [1, 0])
        }""",
    "empty_batch": """
        match Flatten(x: [_, _, _], axis = 1); rewrite Reshape(x, [0, -1]); preserves shape;
        fires (x: f32[N, 2, 3]) { Flatten(x, axis = 1) }""",
    "bias_of_rank_two": """
        match ort.Gelu(x + (b: const)); rewrite ort.BiasGelu(x, b); preserves shape;
        fires target ort (x: f32[N, 4], b: const f32[4]) { ort.Gelu(x + b) }""",
    "scalar_integer_input": """
        match Gather(x: [2], _: i64[]); rewrite Gather(x, 0);
        fires (x: f32[2], i: i64[]) { Gather(x, i) }""",
    "transposes_cancel": """
        match Transpose(Transpose(x, perm = p), perm = p); rewrite x;
        fires (x: f32[N, N, N]) { Transpose(Transpose(x, perm = [0, 2, 1]), perm = [0, 2, 1]) }""",
}

# These differ by rounding, which cancellation may magnify, or only past the standing limits.
SOUND = """
rule distribute {
    match (x: T) * y + x * z; where T in [f16, f32, f64]; rewrite x * (y + z);
    fires (x: f32[N], y: f32[N], z: f32[N]) { x * y + x * z }
}
rule cancel {
    match ((x: f32[N]) + (y: f32[N])) - y; rewrite x;
    fires (x: f32[N], y: f32[N]) { (x + y) - y }
}
rule log_of_exp {
    match Log(Exp(x: f32)); rewrite x;
    fires (x: f32[N]) { Log(Exp(x)) }
}
rule negated_norm {
    match -InstanceNormalization(x: f32, g: const, b: const) + (c: const[]);
    rewrite InstanceNormalization(x, fold(-g), fold(c - b));
    fires (x: f32[2, 2, N]) { -InstanceNormalization(x, [-2.28, -0.05], [-0.79, 0.23]) + -0.82 }
}
assumption positive;
rule assumed {
    match Abs(x); assume positive; rewrite x;
    fires assume positive (x: f32[N]) { Abs(x) }
}
"""


def check(*arguments, status):
    return run(sys.executable, "-m", "rewire.check", *arguments, status=status)


def write(path, rules):
    path.write_text("import ort;\n" + "".join(f"rule {k} {{{v}\n}}\n" for k, v in rules.items()))
    return path


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return write(tmp_path_factory.mktemp("check") / "faults.rw", FAULTS)


@pytest.fixture(scope="module")
def counterexamples(faulty):
    report = check(faulty, status=1).stdout
    return dict(re.findall(r"(?ms)^\S+ (\w+) is unsound: .*?\n    (refuses .*?^    })", report))


def test_the_planted_rules_pass_their_own_examples(faulty):
    run_rewire("test", faulty)


@pytest.mark.parametrize("rule", FAULTS)
def test_a_planted_fault_is_caught_with_an_example_that_fires(rule, counterexamples, tmp_path):
    pasted = counterexamples[rule].replace("refuses", "fires", 1)
    run_rewire("test", write(tmp_path / "pasted.rw", {rule: f"{FAULTS[rule]}\n{pasted}"}))


def test_a_seed_gives_one_report(faulty):
    first, again = (check(faulty, "--rule", "disjoint*", "--seed", 7, status=1) for _ in range(2))
    assert first.stdout == again.stdout
    assert "rules: 1;" in first.stdout


def test_rounding_overflow_and_assumptions_are_no_faults(tmp_path):
    (tmp_path / "sound.rw").write_text(f"import onnx;\n{SOUND}")
    report = check(tmp_path / "sound.rw", "--mutants", 60, status=0).stdout
    assert "note" not in report
    assert int(re.search(r"agree: (\d+)", report)[1]) > 40


PRIVATE = """
import onnx;
private op Times(x: T, factor: float) -> (y: like x) where T: f32 = x * factor;
rule %s
"""


def test_a_fault_beside_a_private_node_counts(tmp_path):
    rule = """any_slope {
        match Times(LeakyRelu(x, alpha = _), factor = 2.0); rewrite LeakyRelu(x + x, alpha = 0.25);
        fires (x: f32[N]) { Times(LeakyRelu(x, alpha = 0.25), factor = 2.0) } }"""
    (tmp_path / "beside.rw").write_text(PRIVATE % rule)
    assert "any_slope is unsound" in check(tmp_path / "beside.rw", status=1).stdout


def test_a_fault_on_a_private_node_like_no_example_is_a_note(tmp_path):
    rule = """any_factor {
        match Times(x, factor = _); rewrite x + x;
        fires (x: f32[N]) { Times(x, factor = 2.0) } }"""
    (tmp_path / "within.rw").write_text(PRIVATE % rule)
    assert "if a rule can make" in check(tmp_path / "within.rw", "--quick", status=0).stdout


def test_the_shipped_rules_are_sound():
    check("--mutants=2", "--graphs=2", *sorted((ROOT / "patterns").rglob("*.rw")), status=0)


def test_rules_that_do_not_compile_get_the_compilers_message(tmp_path):
    path = write(tmp_path / "bad.rw", {"bad": "match Rellu(x); rewrite x;"})
    assert "Rellu" in check(path, status=2).stderr


def test_the_sandbox_outlives_a_crash():
    def work(request, will):
        will("died")
        if request == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        return "lived"

    sandbox = Sandbox(work)
    assert [sandbox.call(request, "") for request in ("crash", "go on")] == ["died", "lived"]
    sandbox.close()


@pytest.mark.parametrize("axes", ["int64 axes = {0}", "int64[1, 1] axes = {0}"])
def test_any_graph_can_be_mutated(axes):
    model = as_model(f"""<ir_version: 10, opset_import: ["": 13]>
        g (float[1, 2] x) => (float[2] y) <{axes}> {{ y = Squeeze(x, axes) }}""")
    mutants = {mutated(model, range(i, i + 7)).SerializeToString() for i in range(1000)}
    assert len(mutants) > 500
