"""A bad file gets one message that names the cause."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from io_models import assert_refused, function, parse, weighted, with_functions, write

GOOD = weighted().SerializeToString()
GRAPH = "g (float[2] x) => (float[2] y) "


def with_tensor(**fields):
    model = weighted()
    model.graph.initializer.add(name="bad", **{"data_type": TensorProto.FLOAT, **fields})
    return model


def with_node(**fields):
    model = weighted()
    model.graph.node.add(**{"op_type": "Op", **fields})
    return model


def without(field):
    model = weighted()
    model.ClearField(field)
    return model


def nested_graphs(depth):
    graph = b""
    for tag in b"\x32\x2a\x0a" * depth + b"\x3a":  # attribute.g, node.attribute, graph.node
        size = len(graph)
        graph = bytes([tag, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + graph
    return b"\x08\x0a" + graph


def calls(*bodies):
    definitions = (function(f"F{i} (a) => (b) {{ {body} }}") for i, body in enumerate(bodies))
    return with_functions(GRAPH + "{ y = local.F0(x) }" + "".join(definitions))


def attributes(names):
    return with_node(attribute=[helper.make_attribute(str(name), 1) for name in names])


BAD_FILES = [
    ("is empty", b""),
    ("truncated", GOOD[: len(GOOD) // 2]),
    ("truncated", GOOD[:1]),
    ("no graph", without("graph")),
    ("no opset", without("opset_import")),
    ("no IR version", without("ir_version")),
    ("Git LFS pointer", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"),
    ("zip archive", b"PK\3\4" + bytes(100)),
    ("safetensors", b"\x08\0\0\0\0\0\0\0{}      "),
    ("GGUF", b"GGUF\3\0\0\0"),
    ("HTML", b"<!DOCTYPE html><title>Not found</title>"),
    ("not a valid ONNX model", np.random.default_rng(0).bytes(5000)),
    ("not a valid ONNX model", bytes(5000)),
    ("not those of a ModelProto", GOOD + b"\x0a\x00"),
    ("given twice", GOOD + GOOD),
    ("malformed", GOOD + b"\xc1\xa3\x09" + bytes(8)),  # a field number that protobuf reserves
    ("NUL", with_node(output=["a\0b"])),
    ("nested past the limit", nested_graphs(5000)),
    ("cycle", parse(GRAPH + "{ a = Add(x, y) y = Neg(a) }")),
    ("cycle", parse(GRAPH + "{ y = If(x) <then_branch = t () => (float p) { p = Neg(y) }> }")),
    ('"ghost" is undefined', parse(GRAPH + "{ y = Add(x, ghost) }")),
    ('output "y" is undefined', parse(GRAPH + "{ z = Neg(x) }")),
    ('"y" is defined twice', parse(GRAPH + "{ y = Neg(x) y = Abs(x) }")),
    ('"x" is defined twice', parse("g (float x, float x) => (float x) {}")),
    ('"w0" is defined twice', with_node(output=["w0"])),
    ("a\\x0ab\\x1b", with_node(input=["a\nb\x1b"])),
    ("reserved", with_node(domain="rewire.private", op_type="graph output")),
    ('"a" twice', attributes("aa")),
    ("limit of 256 attributes", attributes(range(257))),
    ("limit of 1024 opset", parse(GRAPH + "{}", imports=",".join(['"d": 1'] * 1025))),
    ("does not fit", with_tensor(dims=[3], raw_data=bytes(8))),
    ("does not fit", with_tensor(dims=[3], raw_data=bytes(8000))),
    ("does not fit", with_tensor(dims=[1 << 40], float_data=[1])),
    ("does not fit", with_tensor(dims=[1 << 40], data_type=TensorProto.INT8, int32_data=[1])),
    ("does not fit", with_tensor(dims=[600], data_type=TensorProto.INT32, float_data=[1] * 600)),
    ("does not fit", with_tensor(dims=[2], data_type=TensorProto.STRING, string_data=[b"a"])),
    ("overflows", with_tensor(dims=[1 << 32, 1 << 32])),
    ("negative", with_tensor(dims=[-1])),
    ("no location", with_tensor(data_location=TensorProto.EXTERNAL)),
    ("recursive", calls("b = local.F0(a)")),
    ("recursive", calls("b = local.F1(a)", "b = local.F0(a)")),
    ("limit of 256", calls(*(f"b = local.F{i + 1}(a)" for i in range(300)))),
    ('function "F0" is undefined', calls("c = Neg(a)")),
    ('"F" is defined twice', with_functions(GRAPH + "{}" + function("F (a) => (a) {}") * 2)),
]


@pytest.mark.parametrize(("cause", "model"), BAD_FILES, ids=[cause for cause, _ in BAD_FILES])
def test_bad_file(cause, model, tmp_path):
    assert_refused(write(model, tmp_path / "bad.onnx"), cause)


def test_no_file(tmp_path):
    assert_refused(tmp_path / "absent.onnx", "No such file")
    (tmp_path / "folder").mkdir()
    assert_refused(tmp_path / "folder", "is a directory")


def test_a_bad_tensor_in_a_function(tmp_path):
    model = calls("b = Constant<value = float[2] {1, 2}>()")
    model.functions[0].node[0].attribute[0].t.dims[0] = 3
    assert_refused(write(model, tmp_path / "bad.onnx"), "does not fit")
