"""The com.microsoft operators are declared as ONNX Runtime has them, with the shapes it gives."""

import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

import harness

SCHEMAS = {s.name: s for s in get_all_operator_schema() if s.domain == "com.microsoft"}
TYPES = {"f16": "float16", "bf16": "bfloat16", "f32": "float", "f64": "double", "bool": "bool"}
KINDS = ("int", "ints", "float", "floats", "string", "strings")
IS_REFEREE = tuple(map(int, onnxruntime.__version__.split(".")[:2])) >= (1, 32)
pytestmark = pytest.mark.skipif(not IS_REFEREE, reason="older releases have fewer parameters")


def declarations():
    """Each operator's name, parameters, results and constraints, with the shapes taken out."""
    text = (harness.ROOT / "patterns/targets/ort_published.rw").read_text()
    text = re.sub(r"//.*", "", text)
    while "[" in text:
        text = re.sub(r"\[[^][]*\]", "", text)
    form = r"op ort\.(\w+) for ort \((.*?)\)\s*->\s*\((.*?)\)\s*(?:where(.*?))?;"
    found = re.findall(form, text, re.DOTALL)
    assert len(found) == text.count("op ort.")
    return {
        name: [dict(re.findall(r"(\w+): ([^,]*[^,\s])", part)) for part in parts]
        for name, *parts in found
    }


DECLARED = declarations()


def tensor_type(name):
    spelled = TYPES.get(name) or {"i": "int", "u": "uint"}[name[0]] + name[1:]
    return f"tensor({spelled})"


def default_of(attribute):
    proto = onnx.AttributeProto.FromString(attribute._default_value)
    return helper.get_attribute_value(proto) if proto.type else None


@pytest.mark.parametrize("name", DECLARED)
def test_a_declaration_agrees_with_the_schema(name):
    params, results, constraints = DECLARED[name]
    schema = SCHEMAS[name]
    allowed = {c.type_param_str: set(c.allowed_type_strs) for c in schema.type_constraints}
    attributes = {k: v for k, v in params.items() if re.match(r"\w+", v)[0] in KINDS}
    operands = {k: v for k, v in params.items() if k not in attributes}
    for declared, formals in ((operands, schema.inputs), (results, schema.outputs)):
        assert list(declared) == [formal.name for formal in formals[: len(declared)]]
        assert all(formal.option.name == "Optional" for formal in formals[len(declared) :])
        for spelled, formal in zip(declared.values(), formals, strict=False):
            assert spelled.endswith("?") == (formal.option.name == "Optional"), formal.name
            types = spelled.rstrip("?.")
            if not types.startswith("like ") and types != "QY":
                types = {tensor_type(t) for t in constraints.get(types, types).split(" | ")}
                assert types <= allowed.get(formal.typeStr, {formal.typeStr}), formal.name
    assert {k for k, a in schema.attributes.items() if a.required} == {
        k for k, spelled in attributes.items() if not re.search("[?=]", spelled)
    }
    for key, spelled in attributes.items():
        attribute = schema.attributes[key]
        assert re.match(r"\w+", spelled)[0] == attribute.type.name.lower()
        default, stated = default_of(attribute), spelled.partition(" = ")[2]
        if isinstance(default, bytes):
            assert stated == f'"{default.decode()}"'
        else:
            assert (np.float32(stated) if stated else None) == default, key


def ones(kind, *shape):
    return np.ones(shape, kind)


f32, u8, i8, i32 = np.float32, np.uint8, np.int8, np.int32
SCALE, ZERO = ones(f32), ones(u8)
IMAGE, FILTERS = ones(u8, 2, 4, 9, 8), ones(u8, 6, 4, 3, 2)
WINDOW = {"pads": [1, 0, 2, 1], "strides": [2, 3]}
NBITS = {"K": 32, "N": 6, "block_size": 16}

# The operator, its operands, how many results it has, and its attributes.
NODES = [
    ("MatMulNBits", [ones(f32, 2, 3, 32), ones(u8, 6, 2, 8), ones(f32, 6, 2)], 1, NBITS),
    ("MatMulNBits", [ones(f32, 32), ones(u8, 6, 2, 16), ones(f32, 6, 2)], 1, NBITS | {"bits": 8}),
    ("MatMulBnb4", [ones(f32, 2, 32), ones(u8, 96), ones(f32, 12)], 1, NBITS | {"quant_type": 1}),
    *(
        (
            "GatherBlockQuantized",
            [ones(u8, 5, 4 * bits), ones(i32, 2, 3), ones(f32, 5, 2)],
            1,
            given,
        )
        for bits in (4, 8)
        for given in [{"bits": bits, "block_size": 16}]
    ),
    ("DynamicQuantizeMatMul", [ones(f32, 2, 1, 3, 4), ones(i8, 5, 4, 6), SCALE], 1, {}),
    ("DynamicQuantizeMatMul", [ones(f32, 4), ones(i8, 4, 6), SCALE], 1, {}),
    ("MatMulIntegerToFloat", [ones(u8, 2, 3, 4), ones(i8, 4, 6), SCALE, SCALE], 1, {}),
    (
        "DynamicQuantizeLSTM",
        [ones(f32, 5, 3, 4), ones(u8, 2, 4, 24), ones(u8, 2, 6, 24), *[None] * 5]
        + [ones(f32, 2), ones(u8, 2)] * 2,
        3,
        {"hidden_size": 6, "direction": "bidirectional"},
    ),
    ("QuantizeLinear", [ones(f32, 2, 3), SCALE, ones(np.int16)], 1, {}),
    ("DequantizeLinear", [ones(u8, 2, 3), SCALE], 1, {}),
    *(
        (name, [ones(u8, 2, 1), SCALE, ZERO, ones(u8, 3), SCALE, ZERO, SCALE, ZERO], 1, {})
        for name in ("QLinearAdd", "QLinearMul")
    ),
    (
        "QLinearWhere",
        [ones(bool, 4, 1, 1), ones(u8, 2, 1), SCALE, ZERO, ones(u8, 3), *[SCALE, ZERO] * 2],
        1,
        {},
    ),
    ("QLinearSigmoid", [IMAGE, SCALE, ZERO, SCALE, ZERO], 1, {}),
    ("QLinearLeakyRelu", [IMAGE, SCALE, ZERO, SCALE, ZERO], 1, {}),
    ("QLinearSoftmax", [IMAGE, SCALE, ZERO, SCALE, ZERO], 1, {"opset": 13}),
    (
        "QLinearConcat",
        [SCALE, ZERO, ones(u8, 2, 3), SCALE, ZERO, ones(u8, 2, 4), SCALE, ZERO],
        1,
        {"axis": -1},
    ),
    *(
        (name, [IMAGE, SCALE, ZERO, SCALE, ZERO], 1, given | {"channels_last": last})
        for last in (0, 1)
        for name, given in (
            ("QLinearGlobalAveragePool", {}),
            ("QLinearAveragePool", WINDOW | {"kernel_shape": [3, 2]}),
        )
    ),
    ("NhwcMaxPool", [IMAGE], 1, {"kernel_shape": [2, 3], "dilations": [2, 1]}),
    ("QLinearConv", [IMAGE, SCALE, ZERO, FILTERS, SCALE, ZERO, SCALE, ZERO], 1, WINDOW),
    (
        "QLinearConv",
        [ones(u8, 2, 9, 8, 4), SCALE, ZERO, FILTERS, SCALE, ZERO, SCALE, ZERO],
        1,
        {"channels_last": 1, "auto_pad": "SAME_UPPER", "strides": [2, 3]},
    ),
    (
        "QGemm",
        [ones(u8, 4, 2), SCALE, ZERO, ones(u8, 6, 4), SCALE, ZERO, None, SCALE, ZERO],
        1,
        {"transA": 1, "transB": 1},
    ),
    (
        "FusedConv",
        [IMAGE.astype(f32), FILTERS.astype(f32)],
        1,
        WINDOW | {"dilations": [2, 1], "activation": "Relu"},
    ),
    ("FusedGemm", [ones(f32, 2, 4), ones(f32, 6, 4)], 1, {"transB": 1, "activation": "Relu"}),
    (
        "MoE",
        [ones(f32, 2, 3, 4), ones(f32, 6, 2), ones(f32, 2, 8, 4), None, ones(f32, 2, 4, 8)],
        1,
        {},
    ),
    (
        "QEmbedLayerNormalization",
        [
            *(ones(i32, 2, 3), None, ones(u8, 5, 4), ones(u8, 5, 4), None),
            *(ones(u8, 4), ones(u8, 4), None),
            *(SCALE, SCALE, None, SCALE, SCALE),
            *(ZERO, ZERO, None, ZERO, ZERO),
        ],
        2,
        {},
    ),
    *(
        (
            "QAttention",
            [ones(u8, 2, 3, 4), ones(u8, 4, 24), ones(f32, 24), SCALE, SCALE, *[None] * 3, past],
            2,
            {"num_heads": 2},
        )
        for past in (None, ones(f32, 2, 2, 2, 5, 4))
    ),
    (
        "DecoderMaskedMultiHeadAttention",
        [*[ones(f32, 2, 1, 8)] * 3, None, None, *[ones(f32, 2, 2, 5, 4)] * 2, ones(i32, 1)],
        3,
        {"num_heads": 2, "past_present_share_buffer": 1},
    ),
    *(
        (
            "LinearAttention",
            [ones(f32, 2, 3, 4 * heads), ones(f32, 2, 3, 8), ones(f32, 2, 3, 12)],
            2,
            {"q_num_heads": heads, "kv_num_heads": 2, "update_rule": "linear"},
        )
        for heads in (1, 2, 4)
    ),
    ("CausalConvWithState", [ones(f32, 2, 3, 5), ones(f32, 3, 1, 4)], 2, {}),
    ("GridSample", [ones(f32, 2, 3, 4, 5), ones(f32, 2, 6, 7, 2)], 1, {}),
    ("Trilu", [ones(f32, 2, 3)], 1, {}),
]


def model_of(name, operands, result_count, attributes):
    """The node, with every operand an input. The outputs are its results."""
    names = ["" if array is None else f"x{i}" for i, array in enumerate(operands)]
    feed = {key: array for key, array in zip(names, operands, strict=True) if key}
    inputs = [
        helper.make_tensor_value_info(key, numpy_helper.from_array(array).data_type, array.shape)
        for key, array in feed.items()
    ]
    results = [f"y{i}" for i in range(result_count)]
    node = helper.make_node(name, names, results, domain="com.microsoft", **attributes)
    graph = helper.make_graph([node], "g", inputs, [onnx.ValueInfoProto(name=y) for y in results])
    imports = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feed


@pytest.mark.parametrize("target", ["onnx", "ort"])
@pytest.mark.parametrize("node", NODES, ids=lambda node: node[0])
def test_a_loaded_node_has_the_facts_of_its_running(node, target, tmp_path):
    model, feed = model_of(*node)
    found = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    # A Cast to the type that a value has goes, and the Shape of a known shape is a constant.
    for output, array in zip(list(model.graph.output), found, strict=True):
        y, to = output.name, numpy_helper.from_array(array).data_type
        output.name = f"{y}_cast"
        model.graph.node.append(helper.make_node("Cast", [y], [output.name], to=to))
        model.graph.node.append(helper.make_node("Shape", [y], [f"{y}_shape"]))
        model.graph.output.add(name=f"{y}_shape")
    result = harness.optimize(model, tmp_path, "--target", target)
    assert {n.op_type for n in result.graph.node} <= {node[0], "Identity"}
    shapes = onnxruntime.InferenceSession(result.SerializeToString()).run(None, feed)[len(found) :]
    assert [tuple(shape) for shape in shapes] == [array.shape for array in found]
