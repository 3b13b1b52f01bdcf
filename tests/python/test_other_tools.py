"""Results declare what ONNX cannot infer, so quantizers and converters work on them too."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16

from harness import case, operators
from interface import LEVELS, outputs, sizes

HEAD = '<ir_version: 8, opset_import: ["": 13, "com.microsoft": 1]> g'
CASES = [case("bert-opset14-sdpa-ts"), case("llama-gqa-past-ts")]


def declared(model):
    makers = {name: node.op_type for node in model.graph.node for name in node.output}
    return {
        makers[info.name]: sizes(info) if info.type.tensor_type.HasField("shape") else None
        for info in model.graph.value_info
    }


@pytest.mark.parametrize(
    ("shape", "said"),
    [("B, S, 2", ["B", "S", 2]), ("?, None, 2", [None, None, 2]), ("", None)],
)
def test_a_fused_result_is_declared_as_far_as_it_is_known(optimize, shape, said):
    model = f"""{HEAD} (float[{shape}] x) => (float[] y)
        {{ t = Sigmoid(x) a = Mul(x, t) b = Sin(a) y = Cos(b) }}"""
    assert declared(optimize(model, "--target", "ort")) == {"QuickGelu": said}


def test_a_size_that_is_computed_gets_no_name(optimize):
    model = f"""{HEAD} (float[B, 2] x, float[C, 2] z) => (float[?, 2] y)
        {{ c = Concat<axis = 0>(x, z) a = com.microsoft.Gelu(c) y = Sin(a) }}"""
    result = optimize(model)
    assert declared(result) == {"Gelu": [None, 2]}
    assert optimize(result) == result


def test_an_operator_that_only_a_runtime_has_in_the_standard_domain_is_declared(optimize):
    model = f"""{HEAD} (float[B, 2] x, float[2] g) => (float[B, 2] y)
        {{ a = SimplifiedLayerNormalization(x, g) y = Sin(a) }}"""
    assert declared(optimize(model)) == {"SimplifiedLayerNormalization": ["B", 2]}


def test_a_name_that_stands_for_any_size_is_not_passed_on(optimize):
    model = f"""{HEAD} (float[None, 4] x, float[None, 4] z) => (float[?, 4] y)
        {{ a = com.microsoft.Gelu(x) r = ReduceSum(a) m = Mul(z, r) b = com.microsoft.Gelu(m)
           c = com.microsoft.Gelu(b) y = Sin(c) }}"""
    result = optimize(model)
    assert all(sizes(info) == [None, 4] for info in result.graph.value_info)
    assert len(result.graph.value_info) == 3


class Feeds(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def dynamic(model, _, folder):
    onnx.save(model, folder / "float.onnx")
    quantization.quantize_dynamic(folder / "float.onnx", folder / "dynamic.onnx", ["MatMul"])
    result = onnx.load(folder / "dynamic.onnx")
    return result, operators(result)["MatMulInteger"]


def static(model, feeds, folder):
    onnx.save(model, folder / "float.onnx")
    quantization.quantize_static(
        folder / "float.onnx", folder / "static.onnx", Feeds(feeds), op_types_to_quantize=["MatMul"]
    )
    result = onnx.load(folder / "static.onnx")
    weights = {tensor.name for tensor in result.graph.initializer}
    makers = {n.output[0]: n for n in result.graph.node if n.op_type == "DequantizeLinear"}
    return result, sum(
        all(name in makers for name in node.input) and makers[node.input[1]].input[0] in weights
        for node in result.graph.node
        if node.op_type == "MatMul"
    )


def four_bits(model, _, __):
    quantizer = MatMulNBitsQuantizer(model, block_size=16)
    quantizer.process()
    return quantizer.model.model, operators(quantizer.model.model)["MatMulNBits"]


def half(model, _, __):
    result = convert_float_to_float16(model, keep_io_types=True)
    types = {tensor.name: tensor.data_type for tensor in result.graph.initializer}
    return result, sum(
        node.op_type == "MatMul" and types.get(node.input[1]) == onnx.TensorProto.FLOAT16
        for node in result.graph.node
    )


def error(model, subject, feed):
    """That of the first output, as a share of its root mean square."""
    want = next(iter(outputs(subject.model(), feed).values()))
    got = next(iter(outputs(model, feed, LEVELS[1]).values()))
    return np.linalg.norm(got - want) / np.linalg.norm(want)


@pytest.mark.parametrize("subject", CASES)
@pytest.mark.parametrize("tool", [dynamic, static, four_bits, half])
def test_a_tool_does_as_well_after_rewire_as_before(optimize, tmp_path, subject, tool):
    feeds = subject.feeds()[:1]
    plain, products = tool(subject.model(), feeds, tmp_path)
    after, products_after = tool(optimize(subject.model(), "--target", "ort"), feeds, tmp_path)
    assert products_after == products > 0
    allowed = 2 * error(plain, subject, feeds[0]) + 1e-3
    assert error(after, subject, feeds[0]) < allowed
    assert error(optimize(plain, "--target", "ort"), subject, feeds[0]) < allowed
