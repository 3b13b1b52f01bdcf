"""Rules that use each part of the language fire where they should, and compute the same."""

import sys

import pytest

from harness import ROOT, run, run_rewire

FOLDER = ROOT / "tests" / "python" / "language"
FILES = [pytest.param(path, id=path.stem) for path in sorted(FOLDER.glob("*.rw"))]


@pytest.mark.parametrize("path", FILES)
def test_the_examples_pass(path):
    assert run_rewire("test", "--strict", path).stderr == ""
    run_rewire("fmt", "--check", path)


@pytest.mark.parametrize("path", FILES)
def test_the_results_are_right(path):
    done = run(sys.executable, "-m", "rewire.check", "--mutants", "0", path)
    assert "note" not in done.stdout


ARMS = """import onnx;
rule r {
    match   Neg(Abs(Neg(x)));
    where   rank(x) == 1 else "only vectors";
    rewrite Neg(Abs(x));

    match   Neg(Neg(x));
    rewrite x;

    fires   (x: f32[N]) { Neg(Abs(Neg(x))) }
    refuses (x: f32[N, 2]) { Neg(Abs(Neg(x))) }
}
"""


def test_strict_wants_each_arm_to_fire(tmp_path):
    (tmp_path / "r.rw").write_text(ARMS)
    done = run_rewire("test", "--strict", "r.rw", cwd=tmp_path, status=1)
    assert done.stdout.startswith("r.rw:7: FAILED: no example makes this arm fire\n")
    assert done.stdout.endswith("2 passed, 1 failed\n")


def test_explain_shows_the_arm_that_came_nearest(tmp_path):
    (tmp_path / "r.rw").write_text(ARMS.replace("refuses", "fires"))
    assert "only vectors" in run_rewire("test", tmp_path / "r.rw", status=1).stdout


@pytest.mark.parametrize(("first", "status"), [("preserves shape;", 0), ("", 1)])
def test_an_arm_vouches_only_for_itself(tmp_path, first, status):
    (tmp_path / "r.rw").write_text(f"""import onnx;
        rule r {{
            match x - _; rewrite x; {first}
            match x / _; rewrite x; preserves shape;
            fires (x: f32[N], y: f32[M]) {{ x - y }}
        }}""")
    run_rewire("test", tmp_path / "r.rw", status=status)


def test_a_list_is_replaced_only_by_one_as_long(tmp_path):
    (tmp_path / "r.rw").write_text("""import onnx;
        rule r {
            match ys = [x - w for w in _]; rewrite { ys = [x]; }
            fires (x: f32[N]) { [x - 1, x - 2] }
        }
        rule unequal {
            match ys = [x - w for w in ws]; rewrite { ys = [x + w for w, _ in ws, [1, 2, 3]]; }
            refuses (x: f32[N]) { [x - 1, x - 2] }
        }""")
    shown = run_rewire("test", tmp_path / "r.rw", status=1).stdout
    assert "a list of 2 replacements" in shown
    assert shown.endswith("1 passed, 1 failed\n")


def test_a_list_past_the_limit_is_no_match(tmp_path):
    (tmp_path / "r.rw").write_text("""import onnx;
        rule r {
            match Sum([-x for x in xs]...); rewrite -Sum(xs...);
            fires (x: f32[N]) { y = -x; Sum([y for _ in range(4096)]...) }
            refuses (x: f32[N]) { y = -x; Sum([y for _ in range(4097)]...) }
        }""")
    run_rewire("test", tmp_path / "r.rw")
