"""--slice gives what NumPy takes of the original's output, and skips the work for the rest."""

import numpy as np
import pytest

import rewire
from harness import as_model, case, nodes, operators, run_rewire
from interface import agree, floats, shapes

LAYER = """<ir_version: 10, opset_import: ["": {opset}]>
    g (float[B, S, 4] x, float[S, 1] by_place, float[N, 1, 4] by_batch)
        => (float[B, S, 3] y, float[B, S, 4] early)
    <float[4, 4] v = {{1, 2, 0, 1, 3, 1, 1, 0, 2, 2, 1, 0, 1, 0, 3, 1}},
     float[4, 3] w = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3}}, int64[4] heads = {{0, 0, 2, 2}},
     int64[3] rows = {{0, 0, 4}}>
    {{ early = Sin(x) a = MatMul(early, v) b = Mul(a, by_place) c = Sub(b, by_batch)
       d = Reshape(c, heads) e = Transpose<perm = [0, 2, 1, 3]>(d) f = Softmax<axis = -1>(e)
       g = Transpose<perm = [0, 2, 1, 3]>(f) h = Reshape(g, rows) peak = ReduceMax{axes}(h{operand})
       i = Div(h, peak) j = Add(i, a) y = MatMul(j, w) }}"""


def layer(opset=18):
    if opset < 18:
        return LAYER.format(opset=opset, axes="<axes = [-1]>", operand="")
    text = LAYER.format(opset=opset, axes="", operand=", last")
    return text.replace("int64[3] rows", "int64[1] last = {-1}, int64[3] rows")


def taking(output, index):
    where = eval(f"np.s_[{index}]", {"np": np})
    return lambda name, array: array[where] if name == output else array


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    "index",
    [
        *(f":, {cut}" for cut in ("-1:", ":1", "-3:-1", "2:", ":-2", "1::2", "4:2", "9:", "-9:2")),
        ":, -9223372036854775808:9223372036854775807:9223372036854775807",
        ":, -1",
        "1:",
        "0, ::2, 1:",
        "..., -1:, 0",
        "-1, 0, 2",
        ":, :",
    ],
)
def test_a_slice_is_numpys_at_every_size(optimize, opset, index):
    result = optimize(layer(opset), "--slice", f"y[{index}]", "--verify-graph")
    feeds = [
        floats(x=(batch, length, 4), by_place=(length, 1), by_batch=(broadcast, 1, 4))
        for batch, length, broadcast in [(3, 5, 3), (2, 1, 1), (1, 2, 2)]
    ]
    agree(layer(opset), result, *feeds, wanted=taking("y", index))
    assert optimize(result) == result


def test_a_cut_moves_up_to_the_first_value_that_is_needed_whole(optimize):
    result = optimize(layer(), "--slice", "y[:, -1:]")
    cut = [node.input[0] for node in nodes(result) if node.op_type == "Slice"]
    assert "early" in cut
    assert not any(node.op_type == "MatMul" and "early" in node.input for node in nodes(result))


def test_columns_are_cut_out_of_the_weights(optimize):
    result = optimize(layer(), "--slice", "y[..., 1:]")
    assert "Slice" not in operators(result)
    assert [4, 2] in [tensor.dims for tensor in result.graph.initializer]


@pytest.mark.parametrize(
    ("index", "flags", "shape"),
    [
        (":, -1:", [], ["B", None, 3]),
        (":, -1", [], ["B", 3]),
        (":, -2:, 0", ["--dim", "S=7"], ["B", 2]),
    ],
)
def test_the_output_declares_what_is_left(optimize, index, flags, shape):
    model = layer().replace("float[N, 1, 4]", "float[B, 1, 4]")
    assert shapes(optimize(model, "--slice", f"y[{index}]", *flags))["y"] == shape


def test_an_output_that_nodes_read_stays_whole_for_them(optimize):
    result = optimize(layer(), "--slice", "early[:, :2]", "--slice", "early[0]")
    feed = floats(x=(3, 5, 4), by_place=(5, 1), by_batch=(3, 1, 4))
    agree(layer(), result, feed, wanted=taking("early", "0, :2"))


def test_an_inner_value_is_kept_and_then_cut_with_no_rule_on():
    model = as_model(layer())
    result = rewire.optimize(model, keep="a", slice="a[:, -1]", disable="*").model
    assert shapes(result) == {"x": ["B", "S", 4], "a": ["B", 4]}
    feed = floats(x=(3, 5, 4), by_place=(5, 1), by_batch=(3, 1, 4))
    agree(model, result, feed, wanted=taking("a", ":, -1"))


@pytest.mark.parametrize("target", ["onnx", "ort"])
@pytest.mark.parametrize("index", [":, -1:", ":, 1:3", ":, 99:"])
@pytest.mark.parametrize("name", ["llama-gqa-past-ts", "gpt2-past-eager-ts", "bert-opset11-ts"])
def test_the_last_layer_of_a_transformer_runs_on_the_cut(optimize, name, index, target):
    subject = case(name)
    model = subject.model()
    output = model.graph.output[0].name
    result = optimize(model, "--slice", f"{output}[{index}]", "--target", target)
    agree(model, result, *subject.feeds(), wanted=taking(output, index))
    makers = {value: node for node in nodes(result) for value in node.output}
    assert makers[output].op_type != "Slice"


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("logits[:, -1:]", "its outputs are: y, early"),
        ("a[0]", "its outputs are: y, early"),
        ("y[:, :, :, 0]", "the output has rank 3"),
        ("y[:, :, :, :]", "the output has rank 3"),
        ("y[:, :, 3]", "the output has size 3 along axis 2"),
        ("y[..., -4]", "the output has size 3 along axis 2"),
        ("y", "square brackets"),
        ("y[]", "no axes"),
        ("y[:, ]", "whole number"),
        ("y[a:]", "whole number"),
        ("y[::0]", "a step is 1 or more"),
        ("y[::-1]", "a step is 1 or more"),
        ("y[1:2:3:4]", "at most"),
        ("y[..., 0, ...]", "twice"),
    ],
)
def test_a_bad_slice_is_wrong_usage(save, value, said):
    done = run_rewire("optimize", save(layer()), "--dry-run", "--slice", value, status=2)
    assert said in done.stderr


@pytest.mark.parametrize(
    ("value", "said"), [("x[0]", "is also an input"), ("list[0]", "is not a tensor")]
)
def test_only_a_computed_tensor_is_cut(save, value, said):
    model = """<ir_version: 10, opset_import: ["": 18]>
        g (float[2] x) => (float[2] x, seq(float[2]) list) { list = SequenceConstruct(x) }"""
    done = run_rewire("optimize", save(model), "--dry-run", "--slice", value, status=2)
    assert said in done.stderr
