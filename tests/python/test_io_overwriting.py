"""No output harms what a run reads, and saves that race leave a model with its own weights."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from harness import REWIRE, run
from io_models import RESAVE, save_external, weighted


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    """A model with its weights in w0, w1 and w2, which have other names too."""
    save_external(weighted(), tmp_path / "in.onnx", all_tensors_to_one_file=False)
    (tmp_path / "link").symlink_to("w1")
    (tmp_path / "here").symlink_to(".")
    os.link(tmp_path / "w2", tmp_path / "twin")
    (tmp_path / "mine.rw").write_text("import library;")
    (tmp_path / "library.rw").write_text("import onnx;")
    return tmp_path


def assert_refused(folder, command, status, cause):
    before = contents(folder)
    done = run("sh", "-c", f'"$0" optimize {command}', REWIRE, cwd=folder, status=status)
    assert cause in done.stderr
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["w0", "link", "here/w1", "twin", "- >>w0"])
def test_no_output_is_the_inputs_data(folder, name):
    for flags in ("-o out.onnx --trace", "-o in.onnx --report", "--dry-run --trace"):
        assert_refused(folder, f"in.onnx {flags} {name}", 2, "would be overwritten")
    assert_refused(folder, f"in.onnx -o {name}", 1, "it is the model's external data")


@pytest.mark.parametrize(
    "command",
    [
        "- <in.onnx --dry-run --trace in.onnx",
        "- <in.onnx --dry-run --report w0",
        "in.onnx -o out.onnx --trace ./out.onnx",
        "in.onnx -o out.onnx --trace out.onnx.data",
        "in.onnx -o out.onnx --report here/out.onnx.1.data",
        "in.onnx --dry-run --report log --trace here/log",
        "in.onnx --rules mine.rw -o library.rw",
        "in.onnx --rules mine.rw --dry-run --trace library.rw",
    ],
)
def test_no_output_is_another_file_of_the_run(folder, command):
    assert_refused(folder, command, 2, "would be overwritten")


@pytest.mark.parametrize("location", ["out.data", "out.data/w", ".rewire.lock"])
def test_a_save_steps_around_the_inputs_data(tmp_path, location):
    (tmp_path / "sub").mkdir()
    if "/" in location:
        (tmp_path / "out.data").symlink_to("sub")
    source = save_external(weighted(), tmp_path / "in.onnx", location="w")
    (tmp_path / "w").rename(tmp_path / location)
    model = onnx.load(source, load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = location
    source.write_bytes(model.SerializeToString())
    weights = (tmp_path / location).read_bytes()
    run(RESAVE, source, tmp_path / "out")
    assert (tmp_path / location).read_bytes() == weights


def marked(mark, path):
    """Saves a model whose graph and weights both say which it is."""
    model = weighted(1)
    model.graph.name = str(mark)
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.full(600, mark, "f"), "w0"))
    if mark % 4 == 3:
        onnx.save(model, path)
        return path
    return save_external(model, path, location=path.name + ".data")


@pytest.mark.parametrize("exists", [False, True])
def test_racing_saves_leave_a_matching_pair(tmp_path, exists):
    sources = [marked(mark, tmp_path / f"{mark}.onnx") for mark in range(8)]
    for attempt in range(8):
        output = tmp_path / f"attempt {attempt}" / "out.onnx"
        output.parent.mkdir()
        in_place = [marked(8, output)] * 2 if exists else []
        saves = [subprocess.Popen([RESAVE, source, output]) for source in sources + in_place]
        assert [save.wait() for save in saves] == [0] * len(saves)
        graph = onnx.load(output).graph
        assert set(numpy_helper.to_array(graph.initializer[0])) == {int(graph.name)}
        assert len(list(output.parent.iterdir())) == (1 if int(graph.name) % 4 == 3 else 2)
