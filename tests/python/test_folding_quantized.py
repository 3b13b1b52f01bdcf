"""A rule's fold() of quantized weights gives ONNX Runtime's bits, and nothing else folds them."""

import numpy as np
import onnxruntime as ort
import pytest
from onnx import TensorProto, helper, numpy_helper

import harness

RULES = """import onnx;
rule ask {
    for Op in (Cast, QuantizeLinear, DequantizeLinear, Transpose);
    match Op(w: const, ..rest);
    rewrite fold(Op(w, ..rest));
}"""
PACKED = ["INT4", "UINT4", "INT2", "UINT2"]
FLOAT8 = ["FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"]
QUANTIZED = ["INT8", "UINT8", "INT16", "UINT16", *PACKED, *FLOAT8]
SHAPES = [(3, 5, 3), (7, 45, 37)]  # computed at once, and as a recipe; both end in half a byte
LAYOUTS = [
    {},
    {"axis": -2},
    {"axis": 0},
    {"axis": 1, "block_size": 4},
    {"axis": 2, "block_size": 2},
]


def dtype(name):
    return np.dtype(helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name)))


def every_code(name, shape, random):
    bits = int(name[-1]) if name in PACKED else 8 * dtype(name).itemsize
    codes = random.permutation(np.resize(random.permutation(2**bits), np.prod(shape)))
    return codes.astype(f"u{dtype(name).itemsize}").view(dtype(name)).reshape(shape)


def scale_shape(shape, layout):
    if "block_size" not in layout:
        return (shape[layout["axis"]],) if layout else ()
    blocks = list(shape)
    blocks[layout["axis"]] = -(-shape[layout["axis"]] // layout["block_size"])
    return tuple(blocks)


def zero_points(name, shape, random):
    return (
        np.zeros(shape, dtype(name))
        if name in FLOAT8
        else every_code(name, shape or (1,), random).reshape(shape)
    )


class Nodes:
    """Nodes over constants, each of whose results is an output."""

    def __init__(self):
        self.graph = helper.make_graph([], "constants", [], [])

    def add(self, op, *arrays, **attributes):
        names = [f"c{len(self.graph.initializer) + i}" for i in range(len(arrays))]
        self.graph.initializer.extend(map(numpy_helper.from_array, arrays, names))
        result = f"y{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(op, names, [result], **attributes))
        self.graph.output.add(name=result)

    def model(self):
        opsets = [helper.make_opsetid("", 25)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=13)


def as_floats(model):
    """The outputs, by way of a Cast, as the runtime returns no narrow type."""
    model = type(model).FromString(model.SerializeToString())
    copies = {n.output[0]: n.input[0] for n in model.graph.node if n.op_type == "Identity"}
    if copies:  # of equal results, and the runtime has no Identity of a packed type
        del model.graph.node[:]
    for output in model.graph.output:
        source = copies.get(output.name, output.name)
        cast = helper.make_node("Cast", [source], [output.name + "f"], to=TensorProto.FLOAT)
        model.graph.node.append(cast)
        output.name += "f"
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model.SerializeToString(), options).run(None, {})


@pytest.fixture
def folded(optimize, tmp_path):
    (tmp_path / "ask.rw").write_text(RULES)
    return lambda model: optimize(model, "--rules", tmp_path / "ask.rw", "--only", "ask")


@pytest.fixture
def check(folded):
    def run(nodes):
        model = nodes.model()
        if not harness.runtime_knows(model):
            pytest.skip("this ONNX Runtime lacks the opset")
        result = folded(model)
        assert set(harness.operators(result)) <= {"Identity"}
        pairs = zip(model.graph.node, as_floats(model), as_floats(result), strict=True)
        for node, expected, found in pairs:
            np.testing.assert_array_equal(found, expected, helper.printable_node(node))
            assert (np.signbit(found) == np.signbit(expected))[~np.isnan(found)].all()

    return run


@pytest.mark.parametrize("real", ["FLOAT", "FLOAT16"])
@pytest.mark.parametrize("name", QUANTIZED)
def test_scaling(name, real, check):
    nodes, random = Nodes(), np.random.default_rng(0)
    for shape in SHAPES:
        for layout in LAYOUTS:
            sizes = scale_shape(shape, layout)
            # Half of the scales are powers of two, so that some quotients are ties.
            scale = np.where(random.random(sizes) < 0.5, 0.25, random.uniform(0.01, 1, sizes))
            scale, zero = scale.astype(dtype(real)), zero_points(name, sizes, random)
            weights = (
                np.round(random.normal(size=shape) * 8 * 4.0 ** random.integers(0, 5, shape)) / 8
            )
            nodes.add("QuantizeLinear", weights.astype(dtype(real)), scale, zero, **layout)
            nodes.add("DequantizeLinear", every_code(name, shape, random), scale, zero, **layout)
            nodes.add("DequantizeLinear", every_code(name, shape, random), scale, **layout)
    check(nodes)


@pytest.mark.parametrize("name", [*PACKED, *FLOAT8])
def test_casting_and_moving(name, check):
    nodes, random = Nodes(), np.random.default_rng(0)
    for shape in SHAPES:
        codes = every_code(name, shape, random)
        for to in (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE):
            nodes.add("Cast", codes, to=to)
        nodes.add("Transpose", codes, perm=[2, 0, 1])
        numbers = codes.astype(np.float32)
        if name in FLOAT8:  # between the codes, halfway and not, and far outside them
            numbers = np.nan_to_num(numbers, posinf=1e6, neginf=-1e6)
            numbers *= random.choice(np.float32([1, 1.0625, 1.125, 1.3, 0.5, 0.7]), shape)
        else:
            nodes.add("Cast", codes, to=TensorProto.INT32)
        nodes.add("Cast", numbers, to=getattr(TensorProto, name))
    check(nodes)


def test_what_runtimes_disagree_on_stays(folded):
    nodes, one = Nodes(), np.float32(1)
    nodes.add("Cast", np.float32([1.5]), to=TensorProto.INT4)
    nodes.add("Cast", np.int32([8]), to=TensorProto.INT4)
    nodes.add("Cast", np.float32([np.inf]), to=TensorProto.FLOAT8E4M3FNUZ)
    nodes.add("Cast", np.float32([500]), to=TensorProto.FLOAT8E4M3FN, saturate=0)
    nodes.add("QuantizeLinear", np.float32([np.nan]), one)
    nodes.add("DequantizeLinear", np.int32([1]), one, np.int32(1))
    nodes.add("DequantizeLinear", np.int8([[1, 2]]), np.float32([1, 2, 3]))
    assert harness.operators(folded(nodes.model())) == harness.operators(nodes.model())


def test_unasked_nothing_folds(optimize):
    nodes, codes = Nodes(), every_code("INT4", (2, 4), np.random.default_rng(0))
    nodes.add("Cast", codes, to=TensorProto.FLOAT)
    nodes.add("Cast", np.float32([1]), to=TensorProto.FLOAT8E5M2)
    nodes.add("Transpose", codes)
    nodes.add("DequantizeLinear", np.int8([1, 2]), np.float32(0.5))
    nodes.add("QuantizeLinear", np.float32([1, 2]), np.float32(0.5))
    assert harness.operators(optimize(nodes.model())) == harness.operators(nodes.model())
