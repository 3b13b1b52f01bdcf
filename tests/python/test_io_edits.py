"""What saving does for an edited model: names, outputs, initializers and imports."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper

import harness
from io_models import edited, operators, parse, resave, resaved, write

BOTH_BRANCHES = [{"x": np.float32([1, -2]), "c": np.array(c)} for c in (True, False)]


def test_outputs_keep_their_names_with_the_fewest_copies(tmp_path):
    model = parse("""g (float[2] x) => (float[2] a, float[2] b, float[2] c, float[2] d,
                                        float[2] e, float[2] x, float[2] w)
        <float[2] w = {1, 2}> {
        t = Neg(x)
        c = Abs(x)
        a = Identity(t)
        b = Identity(c)
        d = Identity(x)
        e = Identity(w)
    }""")
    result = edited(model, tmp_path, "identities")
    assert result.graph.output == model.graph.output
    copies = [(*node.input, *node.output) for node in result.graph.node[2:]]
    assert copies == [("c", "b"), ("x", "d"), ("w", "e")]


def test_a_subgraph_copies_what_it_does_not_compute(tmp_path):
    model = parse("""g (float[2] x, bool c) => (float[2] y, float[2] z) {
        y, z = If(c) <
            then_branch = t () => (float[2] p, float[2] q) { p = Neg(x) q = Identity(p) },
            else_branch = e () => (float[2] p, float[2] q) {
                p = Identity(x)
                q = Constant<value_floats = [1.0, 2.0]>()
            }>
    }""")
    result = edited(model, tmp_path, "identities", "constants", feeds=BOTH_BRANCHES)
    defined = [name for node in harness.nodes(result) for name in node.output]
    assert len(set(defined)) == len(defined) == 6


@pytest.mark.parametrize("opset", [11, 14])
def test_a_sequence_is_copied_at_any_opset(opset, tmp_path):
    text = "g (float[2] x) => (seq(float[2]) a, seq(float[2]) b) {"
    text += "a = SequenceConstruct(x, x) b = Identity(a) }"
    result = resaved(parse(text, imports=f'"": {opset}'), tmp_path, "identities")
    onnx.checker.check_model(result, full_check=True)
    session = onnxruntime.InferenceSession(result.SerializeToString())
    assert np.array_equal(session.run(None, {"x": np.float32([1, 2])}), [[[1, 2]] * 2] * 2)


def test_an_optional_cannot_be_copied_at_opset_15(tmp_path):
    text = "g (optional(float[2]) x) => (optional(float[2]) y) { y = Identity(x) }"
    source = write(parse(text, imports='"": 15'), tmp_path / "in.onnx")
    assert "opset 16" in resave(source, tmp_path / "out", "identities", status=1).stderr


def test_every_form_of_constant_becomes_an_initializer(tmp_path):
    model = parse("""g () => (int64 a, int64[2] b, float c, float[1] d, string e, string[2] f,
                              double[1] h) {
        a = Constant<value_int = 1>()
        b = Constant<value_ints = [2, 3]>()
        c = Constant<value_float = 0.5>()
        d = Constant<value_floats = [1.5]>()
        e = Constant<value_string = "one">()
        f = Constant<value_strings = ["two", ""]>()
        h = Constant<value = double[1] {4}>()
    }""")
    result = edited(model, tmp_path, "constants")
    assert (len(result.graph.initializer), operators(result.graph)) == (7, [])


def test_unused_initializers_go_unless_they_are_inputs(tmp_path):
    model = parse("""g (float[1] x, float[1] default = {1}) => (float[1] y)
        <float[1] unused = {2}, float[1] used = {3}> { y = Add(x, used) }""")
    result = edited(model, tmp_path, "touch")
    assert [tensor.name for tensor in result.graph.initializer] == ["default", "used"]
    assert result.graph.input == model.graph.input


def test_ir_3_lists_every_initializer_as_an_input(tmp_path):
    model = parse(
        """g (float[2] unused = {0, 0}, float[2] x, float[2] w = {1, 2}, bool c) => (float[2] y) {
            y = If(c) <then_branch = t () => (float[2] p) { p = Add(x, w) },
                       else_branch = e () => (float[2] q) {
                           k = Constant<value = float[2] {3, 4}>()
                           q = Add(x, k)
                       }>
        }""",
        ir=3,
        imports='"": 11',
    )
    result = edited(model, tmp_path, "constants", feeds=BOTH_BRANCHES)
    assert [value.name for value in result.graph.input] == ["x", "c", "w", "k"]


@pytest.mark.parametrize("ir", [9, 10])
def test_new_nodes_name_their_rule(ir, tmp_path):
    text = "g (float[2] x) => (float[2] y) <float[2] a> { a = Neg(x) b = Neg(a) y = Neg(b) }"
    model = parse(text, ir)
    model.graph.node[0].name = model.graph.node[1].name = "twin"
    kept = resaved(model, tmp_path, "touch").graph
    assert [node.name for node in kept.node] == ["twin", "twin_1", ""]
    assert kept.value_info == model.graph.value_info
    new = resaved(model, tmp_path, "remake").graph
    assert [node.name for node in new.node] == [
        "twin/remake/Neg",
        "twin/remake/Neg_1",
        "remake/Neg",
    ]
    metadata = {entry.key: entry.value for entry in new.node[0].metadata_props}
    assert metadata == ({"rewire.rule": "remake"} if ir >= 10 else {})
    assert not new.value_info


def test_new_nodes_have_every_kind_of_attribute(tmp_path):
    model = parse(
        """g (float x) => (float y) {
            y = mine.Op<a = 1, b = 0.5, c = "s", d = [1], e = [0.5], f = ["s"], g = float {1}>(x)
        }""",
        imports='"": 18, "mine": 1',
    )
    model.graph.node[0].attribute[-1].t.ClearField("name")
    model.graph.node[0].attribute.append(helper.make_attribute("h", model.graph.input[0].type))
    result = resaved(model, tmp_path, "remake")
    assert result.graph.node[0].attribute == model.graph.node[0].attribute


def test_values_that_opaque_parts_name_are_kept(tmp_path):
    model = parse("""g (float x) => (float y) <float scale = {1}, float trained = {2}> {
        y = Switch(x)
        captured = Identity(x)
        annotated = Identity(x)
        plain = Identity(x)
    }""")
    branch = parse("g () => (float inner) { inner = Neg(captured) }").graph
    model.graph.node[0].attribute.append(helper.make_attribute("branches", [branch]))
    annotation = model.graph.quantization_annotation.add(tensor_name="annotated")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    model.training_info.add().update_binding.add(key="trained", value="next")
    result = resaved(model, tmp_path, "identities").graph
    assert [node.output[0] for node in result.node] == ["captured", "y", "annotated"]
    assert result.node[1] == model.graph.node[0]
    assert result.initializer == model.graph.initializer
