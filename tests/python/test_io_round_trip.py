"""Loading and saving alone changes nothing."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import harness
from io_models import edited, parse, resaved, weighted

UNKNOWN_FIELD = b"\xfa\x3e\x03new"
SIZED_TYPES = [t for t in TensorProto.DataType.values() if t not in (0, TensorProto.STRING)]


@pytest.mark.parametrize("case", harness.cases("models", "traps", "bench"))
def test_every_case_comes_back_equal(case, tmp_path):
    model = case.model()
    assert resaved(model, tmp_path) == model


@pytest.mark.parametrize("name", ["bert-opset11-ts", "llama-gqa-past-dynamo", "bert-int8-ts"])
def test_a_model_whose_nodes_are_all_new_is_right(name, tmp_path):
    case = harness.case(name)
    edited(case.model(), tmp_path, "constants", "identities", "remake", feeds=case.feeds())


@pytest.mark.parametrize("size", [0, 5, 5001])
def test_every_type_in_either_form(size, tmp_path):
    model = weighted()
    for kind in SIZED_TYPES:
        values = (np.arange(size) % 3 - 1).astype(helper.tensor_dtype_to_np_dtype(kind))
        model.graph.initializer.append(numpy_helper.from_array(values, f"raw{kind}"))
        model.graph.initializer.append(helper.make_tensor(f"typed{kind}", kind, [size], values))
    text = helper.make_tensor("text", TensorProto.STRING, [size], [b"a\0b"] * size)
    future = TensorProto(name="future", data_type=99, dims=[size], raw_data=b"x" * size)
    model.graph.initializer.extend([text, future])
    assert resaved(model, tmp_path) == model

    given = {tensor.name: tensor for tensor in model.graph.initializer}
    model.graph.node.add(op_type="Use", input=list(given))
    read = {tensor.name: tensor for tensor in resaved(model, tmp_path, "refold").graph.initializer}
    for kind in SIZED_TYPES:
        expected = numpy_helper.from_array(numpy_helper.to_array(given[f"typed{kind}"]))
        assert read[f"typed{kind}"].raw_data == expected.raw_data
        assert read[f"raw{kind}"] == given[f"raw{kind}"]


@pytest.mark.parametrize("edits", [[], ["touch"]])
def test_unknown_fields_and_free_text_survive(edits, tmp_path):
    model = weighted()
    graph = model.graph
    graph.node[0].attribute.append(helper.make_attribute("note", b"a\0b"))
    parts = [model, graph, graph.node[0], graph.initializer[0], graph.input[0]]
    for part in parts:
        part.doc_string = "caf\xe9 \0 after"
        part.metadata_props.add(key="key", value="\0" * 40000)
    for part in [*parts, graph.node[0].attribute[0], model.opset_import[0]]:
        part.MergeFromString(UNKNOWN_FIELD)
    assert resaved(model, tmp_path, *edits) == model


def test_unsorted_nodes_are_sorted_only_by_an_edit(tmp_path):
    model = parse("""g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] p) { p = Neg(q) q = Abs(b) },
                   else_branch = e () => (float[2] p) { p = Neg(a) }>
        b = Relu(a)
        a = Neg(x)
    }""")
    assert resaved(model, tmp_path) == model
    onnx.checker.check_model(resaved(model, tmp_path, "touch"), full_check=True)


@pytest.mark.parametrize(
    ("ir", "imports"), [(99, '"": 99'), (8, '"ai.onnx": 15, "unused": 2'), (3, '"": 7')]
)
def test_any_version_and_domain(ir, imports, tmp_path):
    model = parse(
        """g (seq(float[2]) s, optional(float[2]) o) => (float[2] y) {
            y = mine.Blend<kinds = ["a", "b"], scales = [0.5]>(s, , o)
        }""",
        ir,
        imports + ', "mine": 1',
    )
    assert resaved(model, tmp_path) == model
    assert resaved(model, tmp_path, "touch") == model


def test_large_tensors_in_every_place(tmp_path):
    tensor = weighted().graph.initializer[0]
    indices = numpy_helper.from_array(np.arange(600), "indices")
    sparse = helper.make_sparse_tensor(tensor, indices, [1000])
    body = helper.make_graph([], "body", [], [], [tensor])
    node = helper.make_node("Op", ["w0"], ["y"], t=tensor, ts=[tensor], s=sparse, g=body, gs=[body])
    model = parse("g () => (float[1000] y) {}")
    model.graph.node.append(node)
    model.graph.sparse_initializer.append(sparse)
    model.functions.add(name="F", node=[node])
    model.training_info.add(algorithm=body)
    assert resaved(model, tmp_path) == model
    assert resaved(model, tmp_path, "touch").graph.sparse_initializer == [sparse]


def test_float_data_in_several_pieces(tmp_path):
    def field(number, payload):
        size = len(payload)
        return bytes([number << 3 | 2, size & 127 | 128, size >> 7]) + payload

    half = field(4, np.arange(300, dtype=np.float32).tobytes())
    tensor = TensorProto(name="w", data_type=1, dims=[600]).SerializeToString() + half + half
    header = parse("g () => () {}")
    header.ClearField("graph")
    model = header.SerializeToString() + field(7, field(5, tensor))
    assert resaved(model, tmp_path) == onnx.ModelProto.FromString(model)
