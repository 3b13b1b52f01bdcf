"""`rewire optimize` as a command: its exit status, its messages and its files."""

import json
import re

import pytest

from harness import BUILD, REWIRE, ROOT, as_model, case, operators, run, run_rewire

RWC = BUILD / "tools" / "rwc" / "rwc"

MODEL = """
    <ir_version: 10, opset_import: ["" : 18]>
    g (float[N] x) => (float[N] y) { a = Sinh(x) b = Asinh(a) c = Identity(b) y = Relu(c) }
"""
COMMANDS = ["optimize", "explain", "print", "find", "test", "fmt", "rules"]


def test_a_users_rule_fires_and_is_counted(save, tmp_path):
    rules, result = tmp_path / "mine.rw", tmp_path / "out.onnx"
    rules.write_text("import onnx; rule mine { match Asinh(Sinh(x)); rewrite x; }")
    summary = run_rewire("optimize", save(MODEL), "-o", result, "--rules", rules).stdout
    assert summary.startswith("      1  mine\nnodes: 4 -> 1\n")
    assert operators(as_model(result)) == {"Relu": 1}


def test_with_every_rule_disabled_the_model_is_as_loaded(optimize):
    assert optimize(MODEL, "--disable", "*") == as_model(MODEL)


def test_a_dry_run_saves_nothing(save, tmp_path):
    run_rewire("optimize", save(MODEL), "-o", tmp_path / "out.onnx", "--dry-run")
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize("name", ["llama-gqa-past-dynamo", "whisper-decoder-past-ts"])
def test_a_pack_gives_the_same_bytes_compiled_in_and_from_source(name, tmp_path):
    listing = (ROOT / "patterns" / "meson.build").read_text()
    files = [ROOT / "patterns" / file for file in re.findall(r"'([\w/]+\.rw)'", listing)]
    from_source = [word for file in files for word in ["--rules", file]]
    for result, flags in [("built_in", []), ("again", []), ("from_source", from_source)]:
        run_rewire("optimize", case(name).path, "--target", "ort", "-o", tmp_path / result, *flags)
    assert len({result.read_bytes() for result in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("frobnicate", "unknown command"),
        ("optimize", "one model"),
        ("optimize M", "-o OUT.onnx"),
        ("optimize M -o", "needs a value"),
        ("optimize M --dry-run --fast", "unknown option --fast"),
        ("optimize M --dry-run -x", "unknown option -x"),
        ("optimize M --dry-run --target gpu", "onnx, ort"),
        ("optimize M --dry-run --only nothing", "no rule is named"),
        ("optimize M --dry-run --assume nothing", "no assumption"),
        ("explain", "one model"),
        ("print M --depth 2", "--around"),
        ("print M --around a --depth far", "number"),
        ("print M --after nothing", "no phase"),
        ("find M", "a pattern"),
        ("test", ".rw file"),
        ("fmt", ".rw file"),
        ("rules M", "no argument"),
    ],
)
def test_wrong_usage_exits_with_2(save, arguments, cause):
    words = [save(MODEL) if word == "M" else word for word in arguments.split()]
    done = run_rewire(*words, status=2)
    assert cause in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command):
    assert command in run_rewire("--help").stdout
    manual = (ROOT / "docs" / "command.md").read_text()
    usage = run_rewire(command, "--help").stdout
    assert [option for option in re.findall(r"--[a-z-]+", usage) if option not in manual] == []


LOOP = "rule a { match Sinh(x); rewrite Cosh(x); } rule b { match Cosh(x); rewrite Sinh(x); }"


@pytest.mark.parametrize(
    ("model", "rule", "report", "cause"),
    [
        ("missing.onnx", "", "report.json", "missing.onnx"),
        ("mine.rw", "", "report.json", "not a valid ONNX model"),
        ("model.onnx", "rule r { match Sinnh(x); }", "report.json", "did you mean `Sinh`"),
        ("model.onnx", LOOP, "report.json", "a, b"),
        ("model.onnx", "", "missing/report.json", "cannot write missing/report.json"),
    ],
)
def test_a_failure_exits_with_1_and_leaves_the_files(save, tmp_path, model, rule, report, cause):
    save(MODEL)
    (tmp_path / "mine.rw").write_text(f"import onnx; {rule}")
    (tmp_path / "out.onnx").write_text("earlier")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    flags = ["-o", "out.onnx", "--rules", "mine.rw", "--report", report]
    assert cause in run_rewire("optimize", model, *flags, status=1, cwd=tmp_path).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_trace_of_a_failed_run_is_kept(save, tmp_path):
    (tmp_path / "loop.rw").write_text(f"import onnx; {LOOP}")
    flags = ["--dry-run", "--rules", "loop.rw", "--trace", "trace.jsonl"]
    run_rewire("optimize", save(MODEL), *flags, status=1, cwd=tmp_path)
    assert '"event": "rewrite"' in (tmp_path / "trace.jsonl").read_text().splitlines()[-1]


@pytest.mark.parametrize(
    "flags",
    [
        "-o out.onnx --report model.onnx",
        "-o out.onnx --trace ./model.onnx",
        "-o out.onnx --report out.onnx",
        "-o out.onnx --report log --trace log",
        "-o mine.rw --rules mine.rw",
    ],
)
def test_an_output_never_overwrites_another_file_of_the_run(save, tmp_path, flags):
    (tmp_path / "mine.rw").write_text("import onnx;")
    model = save(MODEL)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(REWIRE, "optimize", model, *flags.split(), cwd=tmp_path, status=2)
    assert "would be overwritten" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_rwc_never_overwrites_its_source(tmp_path):
    source = tmp_path / "mine.rw"
    source.write_text("import onnx;")
    assert "would overwrite" in run(RWC, source, "-o", source, status=2).stderr
    assert source.read_text() == "import onnx;"


@pytest.mark.parametrize("flags", [["--targ", "ort"], ["--targ=ort"], ["--dry"]])
def test_options_cannot_be_abbreviated(save, flags):
    error = run_rewire("optimize", save(MODEL), "--dry-run", *flags, status=2).stderr
    assert f"unknown option {flags[0]}" in error
    assert f"{flags[0]}: unknown option" in run(RWC, *flags, status=2).stderr


def test_a_second_rule_glob_is_refused(save):
    error = run_rewire("explain", save(MODEL), "--rule", "gelu", "--rule", "swish", status=2).stderr
    assert "one glob" in error


def test_a_report_on_the_standard_output_is_alone_there(save):
    done = run_rewire("optimize", save(MODEL), "--dry-run", "--report", "-")
    assert json.loads(done.stdout)["nodes"] == {"before": 4, "after": 3}
    assert done.stderr.startswith("nodes: 4 -> 3\n")


def test_a_lost_summary_does_not_deny_the_save(save, tmp_path):
    command = [REWIRE, "optimize", save(MODEL), "-o", tmp_path / "out.onnx"]
    run("sh", "-c", '"$@" >/dev/full', "sh", *command)
    assert "Identity" not in operators(as_model(tmp_path / "out.onnx"))


def test_an_opset_that_is_left_alone_is_noted(save):
    summary = run_rewire("optimize", save(MODEL.replace("18", "6")), "--dry-run").stdout
    assert "note: the model's opset is 6" in summary


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("rule gelu { match Sinh(_); }", 0, "your rule gelu replaces the shipped one"),
        ("phase clenup;", 0, "new phase, which runs last; did you mean `cleanup`?"),
        ("rule r { match Sinh(_: float16); }", 1, "did you mean `f16`?"),
        ("rule r { match Sinh(_: F32); }", 1, "did you mean `f32`?"),
        ("rule r { match Cast(x, to = INT64); rewrite Cast(x, to = INT64); }", 1, "mean `i64`?"),
        ("rule r { match Sinh(x: f61); rewrite x; }", 0, "`f61` is never used"),
        ("rule r { match ort.SkipLayerNormalization(.._); }", 1, "`import ort;`"),
    ],
)
def test_likely_slips_are_named(save, tmp_path, text, status, said):
    (tmp_path / "mine.rw").write_text(f"import onnx; {text}")
    flags = "--dry-run", "--rules", tmp_path / "mine.rw"
    assert said in run_rewire("optimize", save(MODEL), *flags, status=status).stderr
