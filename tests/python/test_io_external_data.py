"""Where weights are read from, and written to."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

import harness
from io_models import RESAVE, assert_refused, resave, save_external, weighted, write

MODEL = weighted()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def entries(path):
    tensors = onnx.load(path, load_external_data=False).graph.initializer
    return [{entry.key: entry.value for entry in tensor.external_data} for tensor in tensors]


def assert_holds(path, model=MODEL):
    result = onnx.load(path)
    for tensor in result.graph.initializer:
        tensor.ClearField("data_location")
    assert result == model
    harness.assert_same(model, result)


def with_entry(path, key, value):
    """Changes where the first tensor says that its data is."""
    model = onnx.load(path, load_external_data=False)
    (entry,) = (entry for entry in model.graph.initializer[0].external_data if entry.key == key)
    entry.value = str(value)
    return write(model, path)


@pytest.fixture
def source(tmp_path):
    return save_external(MODEL, tmp_path / "in" / "model.onnx", location="weights")


@pytest.mark.parametrize("edits", [[], ["touch"]])
def test_output_to_another_folder(source, edits, tmp_path):
    result = tmp_path / "r\xe9sultat final" / "mod\xe8le 1.onnx"
    result.parent.mkdir()
    resave(source, result, *edits)
    assert names(result.parent) == [result.name, result.name + ".data"]
    assert_holds(result)


def test_in_place(source):
    resave(source.name, source.name, "touch", cwd=source.parent)
    assert_holds(source)


def test_more_files_than_descriptors(tmp_path):
    model = weighted(100)
    source = save_external(model, tmp_path / "in" / "m.onnx", all_tensors_to_one_file=False)
    resave(source, tmp_path / "out.onnx")
    assert_holds(tmp_path / "out.onnx", model)


def test_data_in_a_subfolder(tmp_path):
    (tmp_path / "sub").mkdir()
    resave(save_external(MODEL, tmp_path / "m.onnx", location="sub/w"), tmp_path / "out.onnx")
    assert_holds(tmp_path / "out.onnx")


def test_a_hugging_face_cache_is_read_and_its_blobs_are_never_written(tmp_path):
    snapshot, blobs = tmp_path / "snapshots" / "main", tmp_path / "blobs"
    model = save_external(MODEL, snapshot / "model.onnx", location="model.onnx.data")
    blobs.mkdir()
    for number, path in enumerate(list(snapshot.iterdir())):
        path.rename(blobs / str(number))
        path.symlink_to(f"../../blobs/{number}")
    before = {path: path.read_bytes() for path in blobs.iterdir()}
    resave(model, tmp_path / "out.onnx")
    assert_holds(tmp_path / "out.onnx")
    resave(model, model, "touch")
    assert_holds(model)
    assert {path: path.read_bytes() for path in blobs.iterdir()} == before


def in_hub(hub, graph_at, data_at, snapshot="models--a--b/snapshots/main/onnx"):
    """Lays a model out as huggingface_hub does, with links that end at the given places."""
    model = save_external(MODEL, hub / snapshot / "model.onnx", location="weights")
    for path, place in ((model, graph_at), (model.with_name("weights"), data_at)):
        blob = hub / snapshot.split("/")[0] / "blobs" / path.name
        for target in (hub / place, blob):
            target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(hub / place)
        blob.symlink_to(os.path.relpath(hub / place, blob.parent))
        path.symlink_to(os.path.relpath(blob, path.parent))
    return model


@pytest.mark.parametrize("graph_at", ["blobs/ab/ab12", "models--a--b/blobs/1"])
@pytest.mark.parametrize("data_at", ["blobs/cd/cd34", "models--a--b/blobs/2"])
def test_the_store_that_a_whole_cache_shares_is_read(tmp_path, graph_at, data_at):
    model = in_hub(tmp_path, graph_at, data_at)
    before = [(tmp_path / place).read_bytes() for place in (graph_at, data_at)]
    for output in (tmp_path / "out.onnx", model):
        resave(model, output, "touch")
        assert_holds(output)
    assert [(tmp_path / place).read_bytes() for place in (graph_at, data_at)] == before


@pytest.mark.parametrize(
    ("data_at", "snapshot"),
    [
        ("../token", "models--a--b/snapshots/main"),
        ("../blobs/cd/cd34", "models--a--b/snapshots/main"),
        ("blobs-of-mine/cd34", "models--a--b/snapshots/main"),
        ("models--c--d/blobs/2", "models--a--b/snapshots/main"),
        ("models--a--b/refs/main", "models--a--b/snapshots/main"),
        ("blobs/cd/cd34", "models--a--b/copies/main"),
        ("blobs/cd/cd34", "project/snapshots/main"),
    ],
)
def test_a_cache_opens_no_other_way_out(tmp_path, data_at, snapshot):
    model = in_hub(tmp_path / "hub", "blobs/ab/ab12", data_at, snapshot)
    assert_refused(model, "outside the model's folder")


def test_data_beside_the_file_that_a_link_leads_to(source, tmp_path):
    (tmp_path / "latest.onnx").symlink_to(source)
    resave(tmp_path / "latest.onnx", tmp_path / "out.onnx")
    assert_holds(tmp_path / "out.onnx")


def test_large_tensors_start_on_a_page_and_shared_ranges_stay_shared(tmp_path):
    source = save_external(weighted(3, 20001), tmp_path / "m.onnx", location="w")
    resave(with_entry(source, "offset", entries(source)[1]["offset"]), tmp_path / "out.onnx")
    assert [entry["offset"] for entry in entries(tmp_path / "out.onnx")] == ["0", "0", "81920"]


def test_an_edit_brings_small_tensors_inline(tmp_path):
    source = save_external(weighted(1, 4), tmp_path / "in" / "m.onnx", location="w")
    resave(source, tmp_path / "same.onnx")
    resave(source, tmp_path / "edited.onnx", "touch")
    assert names(tmp_path) == ["edited.onnx", "in", "same.onnx", "same.onnx.data"]
    assert_holds(tmp_path / "edited.onnx", weighted(1, 4))


def test_through_pipes(source):
    inline = subprocess.check_output([RESAVE, source, "/dev/stdout"])
    assert onnx.ModelProto.FromString(inline) == MODEL
    assert subprocess.check_output([RESAVE, "/dev/stdin", "/dev/stdout"], input=inline) == inline


def test_through_redirections(source, tmp_path):
    with source.open("rb") as stdin, (tmp_path / "out.onnx").open("wb") as stdout:
        subprocess.run([RESAVE, "/dev/fd/0", "/dev/fd/1"], stdin=stdin, stdout=stdout, check=True)
    assert onnx.load(tmp_path / "out.onnx") == MODEL


def test_through_named_pipes(tmp_path):
    model = weighted(2, 100_000)
    os.mkfifo(tmp_path / "in")
    os.mkfifo(tmp_path / "out")
    with ThreadPoolExecutor() as pool:
        pool.submit(write, model, tmp_path / "in")
        result = pool.submit((tmp_path / "out").read_bytes)
        resave(tmp_path / "in", tmp_path / "out")
    assert result.result() == model.SerializeToString()


def test_an_output_that_cannot_be_written(source, tmp_path):
    assert "No such file" in resave(source, tmp_path / "absent" / "out.onnx", status=1).stderr
    assert "Is a directory" in resave(source, tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("location", "absent", "is missing"),
        ("location", "../secret", "outside the model's folder"),
        ("location", "a/./../../secret", "outside the model's folder"),
        ("location", "{folder}/secret", "outside the model's folder"),
        ("location", "link", "outside the model's folder"),
        ("location", "up/secret", "outside the model's folder"),
        ("location", "sibling", "outside the model's folder"),
        ("location", "fifo", "not a regular file"),
        ("offset", 7000, "too short"),
        ("offset", (1 << 63) - 1, "too short"),
        ("offset", -1, "invalid offset"),
        ("length", 1 << 70, "invalid length"),
        ("length", "many", "invalid length"),
        ("length", 8, "does not fit"),
    ],
)
def test_bad_external_data(source, key, value, cause, tmp_path):
    for secret in ("secret", "in-secret"):
        (tmp_path / secret).write_bytes(bytes(10000))
    (source.parent / "link").symlink_to("../secret")
    (source.parent / "sibling").symlink_to("../in-secret")
    (source.parent / "up").symlink_to("..")
    os.mkfifo(source.parent / "fifo")
    assert_refused(with_entry(source, key, str(value).format(folder=tmp_path)), cause)
