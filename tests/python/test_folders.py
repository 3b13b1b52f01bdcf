"""`rewire optimize` on the folder of an export, and with --verify."""

import onnx
import pytest

from harness import as_model, assert_same, operators, run_rewire
from interface import floats, shapes

HEAD = '<ir_version: 10, opset_import: ["": 18]> g'
ENCODER = f"{HEAD} (float[B, S, 300] x) => (float[B, S, 300] y) {{ a = Mul(x, w) y = Identity(a) }}"
DECODER = f"{HEAD} (float[B, T] x) => (float[B, T] logits) {{ a = Neg(x) logits = Identity(a) }}"
WRONG = "import onnx; rule wrong { match Neg(x); rewrite Abs(x); }"


@pytest.fixture
def export(tmp_path):
    folder = tmp_path / "export"
    for part in ("onnx", "empty", ".git"):
        (folder / part).mkdir(parents=True)
    encoder = as_model(ENCODER)
    encoder.graph.initializer.append(onnx.numpy_helper.from_array(floats(w=300)["w"], "w"))
    onnx.save(
        encoder,
        folder / "onnx/encoder.onnx",
        save_as_external_data=True,
        location="encoder.onnx_data",
    )
    onnx.save(as_model(DECODER), folder / "decoder.onnx")
    (folder / "configuración.json").write_text("{}")
    (folder / ".git/HEAD").write_text("main")
    (tmp_path / "blob").write_bytes(bytes(range(256)) * 1000)
    (folder / "tokens.bin").symlink_to(tmp_path / "blob")
    return folder


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("place", ["out", "export/out"])
def test_each_graph_is_rewritten_and_the_rest_is_copied(export, tmp_path, place):
    before, out = contents(export), tmp_path / place
    for _ in range(2):
        said = run_rewire("optimize", export, "-o", out).stdout
    assert said.startswith("decoder.onnx:\n")
    assert "\nonnx/encoder.onnx:\n" in said
    after = contents(out)
    graphs, copies = ["decoder.onnx", "onnx/encoder.onnx"], ["configuración.json", "tokens.bin"]
    assert after.keys() == {*graphs, *copies, "onnx/encoder.onnx.data"}
    assert all(after[name] == before[name] for name in copies)
    assert not (out / "tokens.bin").is_symlink()
    for name in graphs:
        assert "Identity" not in operators(onnx.load(out / name))
        assert_same(export / name, out / name)


def test_a_folder_may_be_its_own_output(export):
    original = onnx.load(export / "onnx/encoder.onnx")
    run_rewire("optimize", export, "-o", export)
    assert_same(original, export / "onnx/encoder.onnx")
    assert (export / "tokens.bin").is_symlink()


def test_a_flag_goes_to_the_graphs_that_have_what_it_names(export, tmp_path):
    flags = ["--slice", "logits[:, -1:]", "--dim", "T=7", "--dim", "B=2", "--verify"]
    said = run_rewire("optimize", export, "-o", tmp_path / "out", *flags).stdout
    assert shapes(onnx.load(tmp_path / "out/decoder.onnx"))["logits"] == [2, 1]
    assert shapes(onnx.load(tmp_path / "out/onnx/encoder.onnx"))["y"] == [2, "S", 300]
    assert 'a flag is left out: the model has no output "logits"' in said
    assert said.count("the models agree") == 2


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--dim", "batch=1"], "named sizes are: B, T"),
        (["--report", "report.json"], "for one model"),
        (["--target", "acme"], "there is no target"),
        (["-o", "blob"], "a folder is saved as a folder"),
    ],
)
def test_wrong_usage_writes_nothing(export, tmp_path, flags, said):
    before = contents(tmp_path)
    assert (
        said in run_rewire("optimize", export, "-o", "out", *flags, status=2, cwd=tmp_path).stderr
    )
    assert contents(tmp_path) == before


def test_a_bad_graph_stops_the_run_before_anything_is_written(export, tmp_path):
    (export / "z.onnx").write_text("not a model")
    assert "z.onnx" in run_rewire("optimize", export, "-o", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()


def test_a_folder_needs_a_graph(export):
    assert (
        "has no .onnx file"
        in run_rewire("optimize", export / "empty", "--dry-run", status=1).stderr
    )


def test_links_that_go_round_are_refused(export):
    (export / "again").symlink_to(export)
    assert "folders deep" in run_rewire("optimize", export, "--dry-run", status=1).stderr


def test_the_weights_of_another_graph_are_not_overwritten(export):
    encoder = onnx.load(export / "onnx/encoder.onnx")
    onnx.save(encoder, export / "a.onnx", save_as_external_data=True, location="decoder.onnx.data")
    before = contents(export)
    assert "another graph" in run_rewire("optimize", export, "-o", export, status=2).stderr
    assert contents(export) == before


def test_a_result_that_differs_does_not_replace_the_output(export, tmp_path):
    (tmp_path / "wrong.rw").write_text(WRONG)
    source, before = export / "decoder.onnx", contents(tmp_path)
    flags = ["--verify", "--rules", tmp_path / "wrong.rw"]
    done = run_rewire("optimize", source, "-o", source, *flags, status=1)
    assert "the models differ" in done.stdout
    assert "not saved" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("tolerance", ["-1", "nan", "small"])
def test_a_bad_tolerance_is_wrong_usage(export, tmp_path, tolerance):
    flags = ["-o", tmp_path / "out", "--verify", "--tolerance", tolerance]
    assert "tolerance" in run_rewire("optimize", export, *flags, status=2).stderr


def test_verifying_needs_the_package_and_a_place_to_report(export, tmp_path, monkeypatch):
    source, before = export / "onnx/encoder.onnx", contents(tmp_path)
    assert (
        "standard output" in run_rewire("optimize", source, "-o", "-", "--verify", status=2).stderr
    )
    assert (
        "go with --verify"
        in run_rewire("optimize", source, "-o", "-", "--feeds=f", status=2).stderr
    )
    monkeypatch.setenv("REWIRE_PYTHON", str(tmp_path / "no-python"))
    done = run_rewire("optimize", source, "-o", tmp_path / "out.onnx", "--verify", status=2)
    assert "pip install" in done.stderr
    assert contents(tmp_path) == before
