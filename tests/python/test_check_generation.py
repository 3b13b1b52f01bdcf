"""The checker makes up graphs from a pattern, and says which parts of it none reached."""

import re
import sys

import pytest

from harness import ROOT, run, run_rewire
from rewire.check import _tables

# No mutant of the example shows these faults, as each needs other operators or a far size.
FAULTS = {
    "in_an_alternative": "match Abs(Neg(x) | Relu(x)); rewrite Abs(x);",
    "in_an_arm": "match Abs(Neg(x)); rewrite Abs(x); match Sin(Neg(x)); rewrite Sin(x);",
    "in_one_operator": "for Op in (Abs, Cos, Tanh); match Op(Neg(x)); rewrite Op(x);",
    "in_an_optional_operand": """match Abs(Neg(x)); rewrite Abs(x);
        match Gemm(a, b, _); rewrite MatMul(a, b);""",
    "in_two_names": "match Abs(Neg(x)); rewrite Abs(x); match Max(a, -b); rewrite Abs(a);",
    "past_a_guard": """match Abs(Neg(x: [..., D]));
        rewrite if static(D) and D > 100 then x else Abs(x);""",
}
EXAMPLE = "fires (x: f32[N]) { Abs(-x) }"

GAPS = """import onnx;
rule gaps {
    match   Abs(Neg(x) | Neg(x: [_, _]) | Abs(x));
    where   rank(x) < 3 else "it is large";
    where   rank(x) >= 0 else "never";
    rewrite Abs(x);

    match   Cos(Neg(x: [_, _]));
    where   rank(x) == 1;
    rewrite Cos(x);
}
"""


def check(path, *options, status):
    command = (sys.executable, "-m", "rewire.check", path, "--mutants=0", "--graphs=30")
    return run(*command, *options, status=status).stdout


def write(path, rules):
    text = "".join(f"rule {name} {{ {body}\n{EXAMPLE} }}\n" for name, body in rules.items())
    path.write_text(f"import onnx;\n{text}")
    return path


@pytest.fixture(scope="module")
def counterexamples(tmp_path_factory):
    report = check(write(tmp_path_factory.mktemp("check") / "faults.rw", FAULTS), status=1)
    return dict(re.findall(r"(?ms)^\S+ (\w+) is unsound: .*?\n    (refuses .*?^    })", report))


@pytest.mark.parametrize("rule", FAULTS)
def test_a_generated_graph_shows_the_fault(rule, counterexamples, tmp_path):
    pasted = counterexamples[rule].replace("refuses", "fires", 1)
    run_rewire("test", write(tmp_path / "pasted.rw", {rule: f"{FAULTS[rule]}\n{pasted}"}))


def test_the_parts_that_no_graph_reached_are_listed(tmp_path):
    (path := tmp_path / "gaps.rw").write_text(GAPS)
    report = check(path, status=0)
    untried = re.findall(r"gaps.rw:(\d+): gaps: untried: no graph (\w+ \w+)", report)
    assert sorted(untried) == [
        ("3", "fired by"),  # the first alternative hides the second
        ("5", "was stopped"),
        ("8", "fired this"),
        ("9", "fired past"),
    ]
    assert "parts reached: 7 of 11\n" in report
    assert report == check(path, status=0)
    assert "untried" not in check(path, "--quick", status=0)


@pytest.mark.parametrize(("guard", "status"), [("axis == rank(x) - 1", 0), ("axis >= 0", 1)])
def test_a_rule_that_raises_an_opset_is_run_so(guard, status, tmp_path):
    (path := tmp_path / "raise.rw").write_text(f"""import onnx;
        phase opset_13;
        rule raised {{
            match Softmax(x, axis = axis); where {guard}; rewrite Softmax(x, axis = axis);
            fires opset 12 (x: f32[2, 2]) {{ Softmax(x) }}
        }}""")
    assert "note" not in check(path, status=status)


def test_the_measure_of_the_checker_takes_each_guard_out(tmp_path):
    rule = """match Max(x, c: const[]);
        where value(c) == 0
            else "it is; not zero";
        where rank(x) < 3 else "it is slower";
        rewrite Relu(x);
        fires (x: f32[N]) { Max(x, 0) }
        refuses (x: f32[N]) { Max(x, 1) }
        refuses (x: f32[N, 2, 2]) { Max(x, 0) }"""
    (path := tmp_path / "own.rw").write_text(f"import onnx;\nrule r {{ {rule} }}")
    report = run(sys.executable, ROOT / "scripts/measure_checker.py", path, "--mutants=0").stdout
    assert report.endswith("found: 1; noted: 0; missed: 0; set aside: 1\n")


@pytest.mark.parametrize(
    ("members", "pattern"),
    [
        (_tables.StepKind, r"(?m)^    RW_STEP_(\w+),"),
        (_tables.ExprKind, r"(?m)^    RW_EXPR_(\w+),"),
        (_tables.Builtin, r'X\((\w+), "[^"]+", "\w*:\w"\)'),
        (_tables.ParamKind, r"(?m)^    RW_PARAM_(\w+),"),
        (_tables.Role, r"(?m)^    RW_ROLE_(\w+),"),
    ],
)
def test_the_tables_are_read_as_the_header_numbers_them(members, pattern):
    header = (ROOT / "runtime/include/rewire/tables.h").read_text()
    assert [member.name for member in members] == re.findall(pattern, header)
