"""Rules that bring a node to one of ONNX Runtime's faster kernels, at the sizes where they fire."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

import harness

RNG_SEED = 0


def model_of(nodes, inputs, weights, rank):
    rng = np.random.default_rng(RNG_SEED)
    graph = helper.make_graph(
        nodes,
        "g",
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in inputs.items()],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None] * rank)],
        [numpy_helper.from_array(rng.standard_normal(s, "f"), n) for n, s in weights.items()],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])


def feeds_of(*shapes):
    rng = np.random.default_rng(RNG_SEED)
    return [{"x": rng.standard_normal(shape, "f")} for shape in shapes]


def weight_shapes(model):
    shapes = {tensor.name: list(tensor.dims) for tensor in model.graph.initializer}
    return [shapes[node.input[1]] for node in model.graph.node if node.op_type == "Conv"]


@pytest.mark.parametrize(
    ("weights", "attributes"),
    [
        ([64, 64, 7], {"pads": [9, 9], "dilations": [3]}),
        ([512, 512, 3], {"strides": [2]}),
        ([192, 1, 3], {"pads": [2, 0], "group": 192}),
        ([1, 32, 7], {"pads": [3, 3]}),
    ],
)
def test_one_dimension_as_two(weights, attributes, optimize):
    channels = weights[1] * attributes.get("group", 1)
    conv = helper.make_node("Conv", ["x", "w", "b"], ["y"], **attributes)
    model = model_of([conv], {"x": ["B", channels, "L"]}, {"w": weights, "b": weights[:1]}, 3)
    result = optimize(model, "--target", "ort")
    assert [len(shape) for shape in weight_shapes(result)] == [4]
    harness.assert_same(model, result, feeds_of(*([2, channels, n] for n in (3, 17, 160))))


@pytest.mark.parametrize(
    ("weights", "attributes"),
    [
        ([8, 8, 3, 39], {"pads": [1, 19, 1, 19]}),
        ([1, 32, 7, 3], {"pads": [3, 1, 3, 1]}),
        ([1, 8, 5, 5], {"pads": [2, 0, 1, 4], "strides": [2, 1]}),
        ([2, 16, 3, 21], {"pads": [0, 10, 4, 10], "strides": [1, 2], "dilations": [2, 1]}),
    ],
)
def test_columns_as_channels(weights, attributes, optimize):
    channels = weights[1]
    conv = helper.make_node("Conv", ["x", "w", "b"], ["y"], **attributes)
    model = model_of([conv], {"x": ["B", channels, "H", "W"]}, {"w": weights, "b": weights[:1]}, 4)
    result = optimize(model, "--target", "ort")
    assert weight_shapes(result)[0][0] > weights[0]
    widths = (1, 2, 15, 16, 17, 264)
    harness.assert_same(model, result, feeds_of(*([2, channels, 6, n] for n in widths)))


@pytest.mark.parametrize("name", ["qwen3-moe-past-dynamo-opt", "gpt-oss-past-dynamo-opt"])
def test_experts_with_equal_scores(name, optimize):
    """With routers of zeros, every choice is a tie."""
    case = harness.case(name)
    model = case.model()
    makers = {output: node for node in model.graph.node for output in node.output}
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in [node for node in model.graph.node if node.op_type == "TopK"]:
        while node.op_type not in ("Gemm", "MatMul"):
            node = makers[node.input[0]]
        for router in node.input[1:]:
            zeros = np.zeros(weights[router].dims, "f")
            weights[router].CopyFrom(numpy_helper.from_array(zeros, router))
    result = optimize(model, "--target", "ort")
    assert harness.operators(result)["MoE"] == 2
    harness.assert_same(model, result, case.feeds())


@pytest.mark.parametrize(
    ("weights", "attributes", "sizes"),
    [
        ([256, 256, 3], {"pads": [1, 1]}, [131]),
        ([192, 384, 4], {"pads": [3, 0]}, ["L"]),
        ([384, 192, 5], {"pads": [2, 2]}, ["L"]),
        ([256, 256, 7], {"pads": [9, 12], "dilations": [3]}, ["L"]),
        ([256, 256, 11], {"pads": [25, 25], "dilations": [5]}, ["L"]),
        ([512, 256, 5, 1], {}, [64, 1]),
        ([256, 256, 1, 6], {"pads": [0, 1, 0, 9], "dilations": [3, 2]}, [1, "L"]),
    ],
)
def test_winograd(weights, attributes, sizes, optimize):
    conv = helper.make_node("Conv", ["x", "w", "b"], ["y"], **attributes)
    inputs = {"x": ["B", weights[1], *sizes]}
    model = model_of([conv], inputs, {"w": weights, "b": weights[:1]}, len(weights))
    result = optimize(model, "--target", "ort")
    assert weight_shapes(result) == []
    assert result.ByteSize() < 1.2 * model.ByteSize()
    shapes = [
        [batch, weights[1], *(length if size == "L" else size for size in sizes)]
        for batch, length in [(0, 4), (1, 1), (3, 2), (2, 30), (1, 77)]
    ]
    harness.assert_same(model, result, feeds_of(*shapes), tolerance=1e-5)


@pytest.mark.parametrize("target", ["onnx", "ort"])
def test_subnormal_weights(target, optimize):
    conv = helper.make_node("Conv", ["x", "w"], ["y"])
    model = model_of([conv], {"x": ["B", 768, 5, 5]}, {"w": [384, 768, 1, 1]}, 4)
    weights = numpy_helper.to_array(model.graph.initializer[0]).copy()
    weights[:, -1] = [[[-1e-39]], [[1e-45]], [[np.finfo("f").tiny]]] * 128
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(weights, "w"))
    result = optimize(model, "--target", target)
    weights[np.arange(384) % 3 < 2, -1] = 0
    np.testing.assert_array_equal(numpy_helper.to_array(result.graph.initializer[0]), weights)
    harness.assert_same(model, result, feeds_of([2, 768, 5, 5]))


def test_softmax_over_channels(optimize):
    softmax = helper.make_node("Softmax", ["x"], ["y"], axis=1)
    model = model_of([softmax], {"x": ["B", 21, "H", "W"]}, {}, 4)
    result = optimize(model, "--target", "ort")
    assert "Softmax" not in harness.operators(result)
    feeds = feeds_of([2, 21, 40, 60], [1, 21, 1, 1], [0, 21, 3, 3], [1, 21, 3, 0])
    feeds[0]["x"][0, :4, :, 0] = [[-np.inf], [np.finfo("f").min], [-200], [1e4]]
    harness.assert_same(model, result, feeds, tolerance=1e-6)


def test_a_square_is_a_product(optimize):
    model = harness.as_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[B, 8] x) => (float[B, 8] y) <float two = {2}> { s = Sin(x)  y = Pow(s, two) }""")
    result = optimize(model, "--target", "ort")
    assert harness.operators(result) == {"Sin": 1, "Mul": 1}
    harness.assert_same(model, result, tolerance=0)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--target", "onnx"], {"Softmax": 2}),
        (["--target", "ort"], {"MultiHeadAttention": 4}),
        (
            ["--target", "ort", "--disable", "requantized.*"],
            {"MultiHeadAttention": 2, "RotaryEmbedding": 4},
        ),
    ],
)
def test_a_decoder_that_quantizes_as_it_runs(flags, expected, optimize, tmp_path):
    case = harness.case("llama-gqa-past-ts")
    quantize_dynamic(case.path, tmp_path / "int8.onnx")
    model = harness.as_model(tmp_path / "int8.onnx")
    result = optimize(model, *flags)
    blocks = ("Softmax", "MultiHeadAttention", "RotaryEmbedding")
    assert {op: n for op, n in harness.operators(result).items() if op in blocks} == expected
    harness.assert_same(model, result, case.feeds(), tolerance=0.05)
