"""What the engine does for every rewrite: the examples in tests/rules, and what they cannot say."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import harness
from io_models import parse

RULES = sorted((harness.ROOT / "tests" / "rules").glob("*.rw"))


@pytest.mark.parametrize("path", RULES, ids=lambda path: path.stem)
def test_examples_pass(path):
    assert ", 0 failed" in harness.run_rewire("test", path).stdout


def write_rules(folder, text):
    (folder / "mine.rw").write_text("import onnx;\n" + text)
    return folder / "mine.rw"


def test_withheld_matches_are_those_that_would_fire(tmp_path):
    rules = write_rules(
        tmp_path,
        """assumption never_negative;
        rule drop_abs { match Sqrt(Abs(x)); assume never_negative; rewrite Sqrt(x); }""",
    )
    model = parse("""g (float[4] a, float[4] b) => (float[4] y, float[4] z, float[4] abs_b) {
        abs_a = Abs(a)  y = Sqrt(abs_a)  abs_b = Abs(b)  z = Sqrt(abs_b) }""")
    command = ("optimize", harness.save(model, tmp_path / "in.onnx"), "--dry-run", "--rules", rules)
    done = harness.run_rewire(*command)
    assert "would allow 1 more" in done.stdout + done.stderr


def test_functions_cannot_nest_a_list_past_the_limit(tmp_path):
    doubles = [f"fn d{2 * n}(x) = d{n}(d{n}(x));" for n in (1 << i for i in range(11))]
    rule = "rule deep { match Neg(x); let l = d2048(rank(x)); where l == l; rewrite x; }"
    rules = write_rules(tmp_path, "\n".join(["fn d1(x) = [x];", *doubles, rule]))
    done = harness.run_rewire("test", rules, status=None)
    assert done.returncode > 0
    assert "error[limit]: this list nests deeper" in done.stderr


def test_a_new_node_keeps_the_notes_of_its_root(optimize):
    model = parse("""g (float[2, 3, 4] x) => (float[4, 2, 3] y) {
        t = Transpose<perm = [1, 0, 2]>(x)
        u = Transpose<perm = [0, 2, 1]>(t)
        y = Transpose<perm = [1, 2, 0]>(u) }""")
    model.ir_version = 10
    for node in model.graph.node:
        node.doc_string = f"about {node.output[0]}"
        helper.set_metadata_props(node, {"layer": node.output[0]})
    (node,) = optimize(model).graph.node
    assert node.doc_string == "about y"
    notes = {entry.key: entry.value for entry in node.metadata_props}
    assert notes.keys() == {"layer", "rewire.rule"}
    assert notes["layer"] == "y"


@pytest.mark.parametrize("channels", [8, 257, 2048])
def test_batch_normalization_folds_at_any_width(optimize, channels):
    model = parse(f"""g (float[1, 4, 5, 5] x) => (float[1, {channels}, 5, 5] y) {{
        c = Conv(x, w)  y = BatchNormalization(c, scale, bias, mean, variance) }}""")
    random = np.random.default_rng(0)
    shapes = dict.fromkeys(["scale", "bias", "mean", "variance"], channels)
    for name, shape in {"w": (channels, 4, 1, 1), **shapes}.items():
        array = random.uniform(0.5, 2, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    result = optimize(model)
    onnx.checker.check_model(result, full_check=True)
    harness.assert_same(model, result)
    assert harness.operators(result) == {"Conv": 1}
