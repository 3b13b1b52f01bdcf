"""`rewire test` and `rewire fmt`, on small files and on the shipped ones."""

import json

import onnx
import pytest
from onnx import numpy_helper

from harness import ROOT, assert_same, operators, run_rewire

PATTERNS = sorted((ROOT / "patterns").rglob("*.rw"))


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine.rw"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_shipped_rules_pass_their_examples():
    assert run_rewire("test", "--strict", *PATTERNS).stdout.endswith(" passed, 0 failed\n")


def test_shipped_rules_are_formatted():
    assert run_rewire("fmt", "--check", *PATTERNS).stdout == ""


def test_the_reference_of_rules_is_current():
    assert run_rewire("rules", "--markdown").stdout in (ROOT / "docs" / "rules.md").read_text()


def test_failures_show_the_example_and_why(write):
    rules = write("""import onnx;
        rule mine {
            match Asinh(Sinh(x: f32));
            rewrite x;
            fires (x: f32[N]) { Asinh(Sinh(x)) }
            fires (x: f16[N]) { Asinh(Sinh(x)) }
            refuses (x: f32[]) { Asinh(Sinh(x)) }
            fires opset 13 (x: f32[N]) { Gelu(x) }
            fires (w: const f32[N]) { Asinh(Sinh(w)) }
            fires (w: const f32[2]) { Neg(w) }
        }
    """)
    text = run_rewire("test", rules, status=1).stdout
    for part in [
        f"{rules}:6: FAILED: mine: it should fire, and does not\n    fires (x: f16[N])",
        "expected f32, found f16",
        f"{rules}:7: FAILED: mine: it fires, and should refuse",
        "  - _out0: f32[] = Asinh(Sinh)",
        f"{rules}:8: FAILED: mine: Gelu",
        "found target onnx at opset 13",
        f"{rules}:9: FAILED: mine: the constant w needs",
        "it met no Asinh",
    ]:
        assert part in text
    assert text.endswith("1 passed, 5 failed\n")


def test_a_rule_runs_alone_even_if_it_is_off(write):
    rules = write("""import onnx;
        rule first { match Sinh(x); rewrite x; fires (x: f32[N]) { Sinh(x) } }
        rule second { match Asinh(Sinh(x)); rewrite x; off "no";
            fires (x: f32[N]) { Asinh(Sinh(x)) } }
        rule finder { match Cosh(_); fires (x: f32[N]) { Cosh(x) } }
        extern fn approved(x);
        rule hosted { match Tan(x); where approved(x); rewrite x; fires (x: f32[N]) { Tan(x) } }
    """)
    assert run_rewire("test", rules).stdout.endswith("4 passed, 0 failed\n")
    assert run_rewire("test", rules, "--rule", "mine.f*").stdout == "2 passed, 0 failed\n"
    assert "no rule" in run_rewire("test", rules, "--rule", "third", status=2).stderr


def test_gaps_are_notes_or_under_strict_failures(write):
    write("import onnx; pattern outer(x) = { where rank(x) < 9; Asinh(x) };", "library.rw")
    rules = write("""import library;
        pattern inner(x) = { where rank(x) > 0; Sinh(x) };
        rule mine {
            match outer(inner(x: T));
            where T != f16;
            where T != f64;
            rewrite { where rank(x) == 1; x }
            rewrite { where rank(x) == 2; x }
            fires (x: f32[N, N]) { Asinh(Sinh(x)) }
            refuses (x: f16[N]) { Asinh(Sinh(x)) }
            refuses (x: f32[N, N, N]) { Asinh(Sinh(x)) }
        }
        rule untested { match Cosh(inner(x)); rewrite x; }
    """)

    def lines(text, word):
        return sorted(int(line.split(":")[1]) for line in text.splitlines() if word in line)

    notes = run_rewire("test", rules).stdout
    assert lines(notes, ": note: no `refuses` example") == [2, 6]
    assert lines(notes, ": note: this rule has no `fires`") == [13]
    failures = run_rewire("test", rules, "--strict", status=1).stdout
    assert lines(failures, ": FAILED: ") == [2, 6, 13]
    assert failures.endswith("3 passed, 3 failed\n")


def test_emitted_examples_are_real_models(write, tmp_path):
    rules = write("""import ort;
        assumption most: int;
        private op Twice(x: T) -> (y: T) where T: f32 = Concat(x, x, axis = 0);
        rule mine {
            match Neg(Twice(x: [_, _]));
            where most > 1;
            rewrite Twice(Neg(x)); preserves shape;
            fires assume most = 4 (x: f32[N, 3], w: const f32[3]) { Neg(Twice(x * w)) }
            refuses opset 14 target ort (x: f32[N]) { [ort.QuickGelu(x), x, Expand(1.0, [N, 2])] }
        }
    """)
    folder = tmp_path / "examples"
    run_rewire("test", rules, "--emit", folder)
    private, plain = json.loads((folder / "index.json").read_text())
    assert plain == {
        "file": "0002-mine.onnx",
        "reference": "0002-mine.onnx",
        "rule": "mine",
        "group": "mine",
        "source": str(rules),
        "line": 9,
        "fires": False,
        "target": "ort",
        "opset": 14,
        "assumptions": [],
    }
    onnx.checker.check_model(folder / plain["file"], full_check=True)
    assert_same(folder / plain["file"], folder / plain["file"])

    example, reference = onnx.load(folder / private["file"]), folder / private["reference"]
    assert operators(example) == {"Mul": 1, "Twice": 1, "Neg": 1}
    weights = numpy_helper.to_array(example.graph.initializer[0])
    assert len(set(weights)) == 3
    assert all(0.25 <= weight < 1.25 for weight in weights)
    onnx.checker.check_model(reference, full_check=True)
    result = tmp_path / "result.onnx"
    flags = ["--rules", rules, "--only", "mine", "--assume", *private["assumptions"]]
    assert (
        "1  mine" in run_rewire("optimize", folder / private["file"], "-o", result, *flags).stdout
    )
    assert_same(reference, result)


UNTIDY = "import  onnx ;\r\nrule r{ // why\r\nmatch Neg( Neg(x) );\r\n}"


def test_fmt_rewrites_a_file_through_its_link(write, tmp_path):
    rules, link = write(UNTIDY), tmp_path / "link.rw"
    rules.chmod(0o640)
    link.symlink_to(rules)
    assert run_rewire("fmt", "--check", link, status=1).stdout == f"{link} is not formatted\n"
    assert rules.read_bytes() == UNTIDY.encode()
    run_rewire("fmt", link)
    assert "// why\n" in rules.read_text()
    assert "Neg(Neg(x));" in rules.read_text()
    run_rewire("fmt", "--check", rules)
    assert link.is_symlink()
    assert rules.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [link, rules]


def test_fmt_leaves_a_faulty_file_and_goes_on(write, tmp_path):
    faulty, untidy = write("rule { }", "faulty.rw"), write(UNTIDY)
    errors = run_rewire("fmt", faulty, tmp_path / "missing.rw", untidy, status=1).stderr
    assert "faulty.rw:1:" in errors
    assert "cannot read" in errors
    assert faulty.read_text() == "rule { }"
    run_rewire("fmt", "--check", untidy)
