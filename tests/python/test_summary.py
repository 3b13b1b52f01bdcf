"""What `rewire optimize` says when it is done, and while it saves."""

import os
import re
import subprocess

import numpy as np
import onnx
import pytest

from harness import REWIRE, as_model, case, operators, run_rewire

BERT = case("bert-opset14-sdpa-ts")


def summary(source, *flags):
    return run_rewire("optimize", source, *(flags or ["--dry-run"])).stdout


def notes(source, *flags):
    return re.findall(r"^note: (.*)", summary(source, "--dry-run", *flags), re.M)


def test_the_table_adds_up_to_the_two_files(tmp_path):
    saved = tmp_path / "out.onnx"
    text = summary(BERT.path, "-o", saved, "--target", "ort")
    rows = {
        name: (a, b) for name, a, b in re.findall(r"^(\w[\w ]*?) +([\d.]+) +([\d.]+)$", text, re.M)
    }
    sizes = tuple(f"{path.stat().st_size / 1000:.2f}" for path in (BERT.path, saved))
    assert rows.pop("size in kB") == sizes
    assert len(rows) <= 11
    for side, counts in enumerate(map(operators, (BERT.model(), onnx.load(saved)))):
        assert sum(int(row[side]) for row in rows.values()) == counts.total()
        assert all(
            int(rows[name][side]) == counts[name] for name in rows.keys() - {"other operators"}
        )
    assert rows["LayerNormalization"] == ("0", "5")


def test_the_lines_that_scripts_read_are_as_they_were():
    rules, _, rest = summary(BERT.path, "--dry-run", "--target", "ort").partition("nodes: ")
    assert all(re.fullmatch(r" +\d+  \w+", line) for line in rules.splitlines())
    assert re.match(r"\d+ -> \d+\n", rest)
    assert not re.search(r"^\s*\d|nodes:", rest.partition("\n")[2], re.M)


def test_quiet_says_nothing(tmp_path):
    assert summary(BERT.path, "-o", tmp_path / "out.onnx", "-q") == ""


def test_another_target_is_suggested_with_what_it_gives(optimize):
    (note,) = [note for note in notes(BERT.path) if "--target ort" in note]
    fused, plain = (operators(optimize(BERT.model(), "--target", t)) for t in ("ort", "onnx"))
    assert f"{fused['LayerNormalization']} LayerNormalization" in note
    assert note.endswith(f"leave {fused.total()} nodes, not {plain.total()}")
    assert not any("--target" in note for note in notes(BERT.path, "--target", "ort"))


def test_a_higher_opset_is_suggested_where_it_fuses_attention(optimize):
    (note,) = [note for note in notes(BERT.path) if "--opset 24" in note]
    fused = operators(optimize(BERT.model(), "--opset", 24))
    assert f"{fused['Attention']} Attention" in note
    assert f"leave {fused.total()} nodes" in note
    for flags in (["--opset", 24], ["--target", "ort"], ["--disable", "attention"]):
        assert not any("--opset" in note for note in notes(BERT.path, *flags))


def test_nothing_is_suggested_that_gains_nothing(save):
    model = """<ir_version: 10, opset_import: ["": 18]>
        g (float[?] x, float[?] z) => (float[?] y) { y = Add(x, z) }"""
    assert summary(save(model)).startswith("nodes: 1 -> 1\n")
    assert notes(save(model)) == []


def test_names_for_sizes_are_suggested(save):
    model = case("llama-mha-eager-dynamo").model()
    assert not any("--shape" in note for note in notes(save(model), "--target", "ort"))
    for info in model.graph.input:
        for dim in info.type.tensor_type.shape.dim:
            dim.ClearField("dim_param")
    (note,) = [note for note in notes(save(model), "--target", "ort") if "--shape" in note]
    assert f"{2 * len(model.graph.input)} unnamed sizes" in note


def test_frozen_defaults_are_suggested(save):
    source = save("""<ir_version: 10, opset_import: ["": 18]>
        g (float[2] x, float[2] a, float[2] b) => (float[2] y)
        <float[2] a = {1, 2}, float[2] b = {3, 4}>
        { c = Mul(a, b) y = Add(x, c) }""")
    assert notes(source) == [
        "--freeze-defaults would make constants of 2 inputs, and leave 1 node, not 2"
    ]
    assert notes(source, "--freeze-defaults") == []


@pytest.mark.parametrize(("clause", "said"), [("", True), ("tunable;", False)])
def test_no_assumption_is_urged_for_a_rule_that_may_be_slower(save, tmp_path, clause, said):
    rules = tmp_path / "mine.rw"
    rules.write_text(f"""import onnx; assumption positive;
        rule mine {{ match Abs(x); assume positive; rewrite x; {clause} }}""")
    model = '<ir_version: 10, opset_import: ["": 18]> g (float[2] x) => (float[2] y) { y = Abs(x) }'
    expected = ["--assume positive would allow 1 more by mine"]
    assert notes(save(model), "--rules", rules) == (expected if said else [])


def test_a_long_save_shows_progress_on_a_terminal_only(tmp_path):
    size = 300 << 20
    model = as_model(f"""<ir_version: 10, opset_import: ["": 18]>
        g (uint8[{size}] x) => (uint8[{size}] y) {{ y = Add(x, w) }}""")
    weight = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.UINT8, dims=[size])
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="weights")
    with open(tmp_path / "weights", "wb") as weights:
        weights.write(np.arange(256, dtype=np.uint8).tobytes())
        weights.truncate(size)
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString())
    command = [REWIRE, "optimize", tmp_path / "in.onnx", "-o", os.devnull]
    assert run_rewire(*command[1:]).stderr == ""
    screen, terminal = os.openpty()
    subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert re.match(r"\rsaving 315 MB: \d+%", shown)
