"""What a rule says of itself: the graph that it leaves, its tolerance, and that it is tunable."""

import json
import shutil
import sys

import pytest

import rewire
from harness import ROOT, run, run_rewire

RULE = """import onnx;

// Größe
rule twice {
    match   x + x;
    rewrite x * 2;

    fires   (`é`: f16[N]) { `é` + `é` }%s // stays
    fires   (x: f32[N, 3], w: const f32[3, 3]) {
        y = MatMul(x, w) + MatMul(x, w);
        [y, MatMul(y, fold(-w))]
    }%s
    refuses (x: f32[N]) { x + 1 }
}
"""
STATED = (
    " -> { Mul(`é`, tensor(2.0, f16)) }",
    """ -> {
        t1 = Mul(MatMul(x, w), 2.0);
        [t1, MatMul(t1, _: const f32[3, 3])]
    }""",
)
SAVINGS = {
    "plain": lambda text: text,
    "crlf_and_bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs_and_no_last_newline": lambda text: text.replace("    ", "\t").rstrip(),
}


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
@pytest.mark.parametrize("before", [("", ""), (" -> { `é` }", "\n    -> { x }")], ids=["no", "old"])
def test_update_writes_the_graphs_and_nothing_else(tmp_path, saved, before):
    path = tmp_path / "r.rw"
    path.write_bytes(saved(RULE % before).encode())
    assert run_rewire("test", "--update", path).stdout == "3 passed, 0 failed, 2 updated\n"
    assert path.read_bytes() == saved(RULE % STATED).encode()
    assert run_rewire("test", "--update", path).stdout == "3 passed, 0 failed, 0 updated\n"


def test_a_graph_may_be_stated_in_other_words(tmp_path):
    stated = (" -> { `é` * 2 }", " -> { p = MatMul(x, w); [p * 2, MatMul(p * 2, fold(-w))] }")
    (tmp_path / "r.rw").write_text(RULE % stated)
    assert run_rewire("test", "--update", tmp_path / "r.rw").stdout.endswith(" 0 updated\n")


def test_a_rule_that_builds_another_graph_fails(tmp_path):
    (tmp_path / "r.rw").write_text((RULE % STATED).replace("rewrite x * 2", "rewrite x * 3"))
    shown = run_rewire("test", tmp_path / "r.rw", status=1).stdout
    assert "r.rw:8: FAILED: twice: it fires, but leaves another graph than is stated" in shown
    assert "  found:\n      Mul(`é`, tensor(3.0, f16))\n" in shown
    assert shown.endswith("1 passed, 2 failed\n")


def test_update_hides_no_other_failure(tmp_path):
    text = (RULE % STATED).replace("x + x;", "x - x;")
    (tmp_path / "r.rw").write_text(text)
    shown = run_rewire("test", "--update", tmp_path / "r.rw", status=1).stdout
    assert shown.endswith("1 passed, 2 failed, 0 updated\n")
    assert (tmp_path / "r.rw").read_text() == text


def test_every_graph_that_is_written_is_read_back(tmp_path):
    sources = [*ROOT.glob("patterns/*/*.rw"), *ROOT.glob("tests/python/language/*.rw")]
    for source in sources:
        shutil.copy(source, tmp_path)
    copies = [tmp_path / source.name for source in sources]
    run_rewire("test", "--update", *copies)
    # Once edited, a copy is no shipped file, and a target's limits no longer make it refuse.
    assert run_rewire("test", "--update", *copies, status=None).stdout.endswith(" 0 updated\n")
    run_rewire("fmt", "--check", *copies)


@pytest.mark.parametrize(
    ("clause", "status"), [("", 1), ("tolerance 1e-5;", 1), ("tolerance 0.02;", 0)]
)
def test_the_checker_honours_a_tolerance(tmp_path, clause, status):
    (tmp_path / "r.rw").write_text(f"""import onnx;
        rule roughly {{ match Abs(x); rewrite Max(x, -x) * 1.01; {clause}
                        fires (x: f32[N]) {{ Abs(x) }} }}""")
    run(sys.executable, "-m", "rewire.check", "--mutants", "0", tmp_path / "r.rw", status=status)


CHOICES = """import onnx;
target fast extends onnx { disable "b"; enable "c"; }
rule a { match Neg(Neg(x)); rewrite x; tunable pair; }
rule b { match Abs(Abs(x)); rewrite Abs(x); tunable pair; tolerance 0.5; }
rule c { match Relu(Relu(x)); rewrite Relu(x); tunable; off "slow"; }
phase last for fast;
rule d { match Ceil(Ceil(x)); rewrite Ceil(x); }
"""


@pytest.mark.parametrize(
    ("target", "listed"),
    [
        ("onnx", [("a", "pair", True), ("b", "pair", True), ("c", "c", False)]),
        ("fast", [("a", "pair", True), ("b", "pair", False), ("c", "c", True), ("d", None, True)]),
    ],
)
def test_choices_are_listed_with_their_state(tmp_path, target, listed):
    path = tmp_path / "mine.rw"
    path.write_text(CHOICES)
    printed = json.loads(run_rewire("rules", "--json", "--rules", path, "--target", target).stdout)
    assert printed == [vars(rule) for rule in rewire.rules(rules=path, target=target)]
    assert [(r["name"], r["tunable"], r["on"]) for r in printed if r["group"] == "mine"] == listed
    assert [r["tolerance"] for r in printed[:2]] == [None, 0.5]


def test_listing_refuses_an_unknown_target():
    with pytest.raises(rewire.OptionError, match="nowhere"):
        rewire.rules(target="nowhere")


def test_fmt_filters_the_standard_input():
    assert run_rewire("fmt", "-", input="\ufefffn  f=1 ;\r\n").stdout == "fn f = 1;\n"
    assert run_rewire("fmt", "--check", "-", input="fn f = 1;\n").stdout == ""
    run_rewire("fmt", "--check", "-", input="fn f=1;", status=1)
    refused = run_rewire("fmt", "-", input="fn f =", status=1)
    assert refused.stdout == ""
    assert refused.stderr.startswith("<stdin>:1:7: error[syntax]")
