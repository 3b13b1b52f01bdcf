"""The general rules on awkward values and in every combination, against ONNX Runtime."""

from itertools import product

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, parser

from harness import assert_same, operators

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan]
LAST = 2**63 - 1


class Graph:
    """Builds a model from named inputs. Anything else given as an operand becomes a constant."""

    def __init__(self, opset=18, **feed):
        self.opset, self.feed = opset, feed
        self.nodes, self.constants, self.outputs = [], [], []

    def operand(self, x):
        if x is None or isinstance(x, str):
            return x or ""
        self.constants.append(numpy_helper.from_array(np.asarray(x), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __call__(self, op, *operands, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, map(self.operand, operands), [name], **attributes))
        return name

    def model(self):
        inputs = [
            helper.make_tensor_value_info(name, code(array.dtype), array.shape)
            for name, array in self.feed.items()
        ]
        outputs = map(helper.make_empty_tensor_value_info, self.outputs)
        graph = helper.make_graph(self.nodes, "g", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def check(self, optimize, tolerance=0):
        """Returns the operators that are left, once the result is known to be right."""
        result = optimize(self.model())
        assert_same(self.model(), result, [self.feed], tolerance)
        return operators(result)


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def normal(*shape, dtype="float32"):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def awkward(dtype):
    """Values at and beside the limits and the ties of every type."""
    near = {
        2**k + (2**k >> tie) + step
        for k, tie, step in product(range(65), (8, 11, 24, 99), (-1, 0, 1))
    }
    numbers = sorted(near | {-n for n in near})
    if dtype in FLOATS:
        with np.errstate(over="ignore"):
            return np.array([n / d for n in numbers for d in (1, 2**30)] + SPECIALS).astype(dtype)
    if dtype == "bool":
        return np.array([False, True])
    return np.array([n for n in numbers if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max], dtype)


# ---- Elementwise


@pytest.mark.parametrize("source", ["bool", *INTEGERS, *FLOATS])
def test_every_chain_of_two_casts(source, optimize):
    g = Graph(x=awkward(source))
    # To cast these to an integer is undefined, if they are out of its range.
    g.feed["tame"] = g.feed["x"][abs(g.feed["x"]) < 128] if source in FLOATS else g.feed["x"]
    types = [code(name) for name in ["bool", *INTEGERS, *FLOATS]]
    integers = [code(name) for name in INTEGERS]
    for via, out in product(types, [*types, TensorProto.STRING]):
        middle = g("Cast", "tame" if via in integers or out in integers else "x", to=via)
        # As an output, the middle is safe from ONNX Runtime's own merging of casts.
        g.outputs += [middle, g("Cast", middle, to=out)]
    assert g.check(optimize)["Cast"] < len(g.nodes) / 2


def test_every_pair_of_bounding_operators(optimize):
    g = Graph(x=np.array([-3, -1.5, -0.5, 0.5, 1.5, 3, *SPECIALS], "float32"))
    bounds = [np.float32(n) for n in (-np.inf, -1, 2, np.inf, np.nan)]
    steps = [("Relu",), *product(["Min", "Max"], bounds)]
    steps += product(["Clip"], [None, *bounds], [None, *bounds])
    for (inner, *first), (outer, *second) in product(steps, steps):
        # An input of its own keeps each inner node from being shared.
        x = g("Concat", "x", np.float32([len(g.nodes)]), axis=0)
        g.outputs.append(g(outer, g(inner, x, *first), *second))
    left = g.check(optimize)
    assert left.total() - left["Concat"] < 2 * len(steps) ** 2 - 100


@pytest.mark.parametrize(
    ("tail", "dropped"),
    [
        ("y = Softmax(s)", True),
        ("t = Add(s, one) y = Div(one, t)", True),
        ("y = Div(s, x)", True),
        ("y = Div(one, s)", False),
        ("t = Sqrt(s) u = Transpose(t) y = Reciprocal(u)", False),
        ("y = Pow(s, minus)", False),
        (
            "y = If(c) <then_branch = a () => (float[N] p) { p = Reciprocal(s) },"
            " else_branch = b () => (float[N] q) { q = Identity(x) }>",
            False,
        ),
    ],
)
def test_plus_zero_stays_where_the_sign_of_zero_shows(tail, dropped, optimize):
    model = parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 18]>
        g (float[N] x, bool c) => (float[N] y) <float zero = {{0}}, float one = {{1}},
                                                float minus = {{-1}}>
        {{ s = Add(x, zero) {tail} }}""")
    result = optimize(model)
    assert operators(model)["Add"] - operators(result)["Add"] == dropped
    assert_same(model, result, [{"x": np.float32([-0.0, 0, 1]), "c": np.array(True)}], 0)


# ---- Indexing


def test_every_slice_of_a_slice(optimize):
    g = Graph(x=normal(5, 4))
    cuts = [([a], [b]) for a, b in product([0, 1, 7, -2, LAST], [0, 3, -1, LAST])]
    for first, second, axis in product(cuts, cuts, [0, -1]):
        x = g("Add", "x", np.float32(len(g.nodes)))
        g.outputs.append(g("Slice", g("Slice", x, *first, [0]), *second, [axis]))
    assert g.check(optimize)["Slice"] < 1.25 * len(g.outputs)


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    ("split", "keepdims", "count"),
    [(None, 0, 7), (None, 1, 7), (3, 1, 3), (7, 1, 1), ([2, 0, 5], 1, 3), ([1, 6], 0, 2)],
)
def test_every_item_of_a_split(split, keepdims, count, opset, optimize):
    g = Graph(opset, x=normal(2, 7))
    parts = g("SplitToSequence", "x", *[split] * (split is not None), axis=-1, keepdims=keepdims)
    g.outputs = [g("SequenceAt", parts, i) for i in range(-count, count)]
    assert not g.check(optimize).keys() & {"SplitToSequence", "SequenceAt"}


def test_a_long_chain_of_concats_is_joined_in_groups(optimize):
    g = Graph(x=normal(1))
    tail = "x"
    for _ in range(640):
        tail = g("Concat", tail, "x", axis=0)
    g.outputs = [tail]
    assert g.check(optimize) == {"Concat": 10}


# ---- Layers


def statistics(channels, dtype):
    gamma, beta, mean, spread = normal(4, channels, dtype=dtype)
    return gamma, beta, mean, abs(spread) + np.array(0.1, dtype)


@pytest.mark.parametrize(
    ("op", "group", "dtype", "biased", "opset"),
    list(product(["Conv", "ConvTranspose"], [1, 2, 6], FLOATS[:2], [False, True], [11, 18])),
)
def test_a_convolution_takes_all_that_follows(op, group, dtype, biased, opset, optimize):
    g = Graph(opset, x=normal(2, 6, 5, 12, dtype=dtype))
    w = normal(*((12, 6 // group) if op == "Conv" else (6, 12 // group)), 3, 3, dtype=dtype)
    y = g(op, "x", w, *[normal(12, dtype=dtype)] * biased, group=group, pads=[1] * 4)
    y = g("Mul", normal(12, 1, 1, dtype=dtype), y)
    y = g("BatchNormalization", y, *statistics(12, dtype), epsilon=0.01)
    y = g("Add", y, normal(1, 12, 1, 1, dtype=dtype))
    g.outputs = [g("Mul", y, normal(12, dtype=dtype))]  # along the width
    assert g.check(optimize, 1e-5 if dtype == "float32" else 4e-3) == {op: 1, "Mul": 1}


@pytest.mark.parametrize(
    ("turn_a", "turn_b", "bias", "dtype"),
    list(product([0, 1], [0, 1], [None, (), (40,), (1, 40)], FLOATS)),
)
def test_batch_norm_into_gemm(turn_a, turn_b, bias, dtype, optimize):
    g = Graph(x=normal(40, 40, dtype=dtype))
    c = [] if bias is None else [normal(*bias, dtype=dtype)]
    w = normal(40, 40, dtype=dtype)
    y = g("Gemm", "x", w, *c, alpha=0.5, beta=-2.0, transA=turn_a, transB=turn_b)
    g.outputs = [g("BatchNormalization", y, *statistics(40, dtype))]
    assert g.check(optimize, 4e-3 if dtype == "float16" else 1e-5) == {"Gemm": 1}


def test_every_automatic_padding(optimize):
    g = Graph(**{f"x{size}": normal(1, 1, size) for size in range(4, 9)})
    modes = ["VALID", "SAME_UPPER", "SAME_LOWER"]
    for x, mode, kernel, stride in product(g.feed, modes, range(1, 5), range(1, 6)):
        g.outputs.append(g("Conv", x, normal(1, 1, kernel), auto_pad=mode, strides=[stride]))
    assert g.check(optimize, 1e-6)["Conv"] < len(g.outputs)


@pytest.mark.parametrize("op", ["Conv", "AveragePool", "MaxPool"])
def test_every_padding_before_a_window(op, optimize):
    g = Graph(19, x=normal(1, 1, 6))
    extras = [{}, {"strides": [2]}, {"dilations": [2]}, {"pads": [1, 0]}, {"auto_pad": "VALID"}]
    if op != "Conv":
        extras.append({"ceil_mode": 1, "strides": [2]})
    if op == "AveragePool":
        extras.append({"count_include_pad": 1, "pads": [0, 1]})
    fills = [0, 1, *[-np.inf] * (op == "MaxPool")]
    for pads, fill, extra in product(product([-1, 0, 1, 3], [0, 2]), fills, extras):
        x = g("Add", "x", np.float32(-len(g.nodes) / 1000))
        padded = g("Pad", x, list(pads), np.float32(fill), [-1])
        weights = [normal(2, 1, 3)] * (op == "Conv")
        g.outputs.append(g(op, padded, *weights, kernel_shape=[3], **extra))
    assert g.check(optimize, 1e-6)["Pad"] < len(g.outputs) * 7 / 8


def test_every_regrouping_around_a_matmul(optimize):
    batches = [(), (1,), (4,), (2, 2), (4, 1), (1, 4), (2, 1, 2)]
    g = Graph(
        **{
            f"{side}{i}": normal(*batch, 3, 3) + ord(side)
            for side in "ab"
            for i, batch in enumerate(batches)
        }
    )
    pairs = [
        (i, new)
        for (i, old), new in product(enumerate(batches), batches)
        if np.prod(old) == np.prod(new)
    ]
    for (i, left), (j, right) in product(pairs, pairs):
        try:
            wanted = np.broadcast_shapes(batches[i], batches[j])
            made = np.broadcast_shapes(left, right)
        except ValueError:
            continue
        if np.prod(wanted) == np.prod(made):
            a = g("Add", f"a{i}", np.float32(len(g.nodes) / 1000))
            y = g("MatMul", g("Reshape", a, [*left, 3, 3]), g("Reshape", f"b{j}", [*right, 3, 3]))
            g.outputs.append(g("Reshape", y, [*wanted, 3, 3]))
    assert g.check(optimize, 1e-6)["Reshape"] < 2 * len(g.outputs)


NARROW = ["FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ", "INT4", "UINT4"]


@pytest.mark.parametrize("source", [*NARROW, "BOOL", "INT8", "FLOAT16"])
def test_chains_of_casts_with_the_narrowest_types(source, optimize):
    wide = ["INT8", "INT32", "FLOAT16", "BFLOAT16", "FLOAT", "DOUBLE"]
    whole = "INT" in source or source == "BOOL"
    limit = "" if whole or source == "FLOAT16" else ", saturate = 0"
    numbers = [
        *range(-8, 8),
        *([] if whole else [0.3, -0.0, 0.002, 240, 448, 57344, np.inf, np.nan]),
    ]
    lines, outputs = [f"s = Cast<to = {getattr(TensorProto, source)}{limit}>(x)"], []
    # ONNX Runtime garbles a cast from four bits to eight, so it is no referee for those.
    others = wide[1:] if "INT4" in source else [*NARROW[:4], *wide]
    for via, out in product(others, dict.fromkeys([*others, source, "BOOL"])):
        if whole or "INT" not in via + out:  # a float that is out of range has no integer
            lines += [
                f"a_{via}_{out} = Cast<to = {getattr(TensorProto, via)}>(s)",
                f"b_{via}_{out} = Cast<to = {getattr(TensorProto, out)}>(a_{via}_{out})",
                f"c_{via}_{out} = Cast<to = 1>(b_{via}_{out})",
            ]
            outputs.append(f"float[N] c_{via}_{out}")
    model = f"""<ir_version: 10, opset_import: ["": 21]>
        g (float[N] x) => ({", ".join(outputs)}) {{ {" ".join(lines)} }}"""
    result = optimize(model)
    assert_same(model, result, [{"x": np.float32(numbers)}], 0)
    # Only the cast to the source type and the one to the output are left of a round trip.
    makers = {node.output[0]: node for node in result.graph.node}
    node, casts = makers[f"c_FLOAT_{source}"], 0
    while node:
        node, casts = makers.get(node.input[0]), casts + (node.op_type == "Cast")
    assert casts == (4 if source == "FLOAT8E5M2" else 2)


@pytest.mark.parametrize("opset", [11, 13])
def test_batch_norm_with_further_results_is_training(optimize, opset):
    g = Graph(opset, x=normal(4, 1, 3))
    ones = np.ones(2, np.float32)
    g.outputs = [g("BatchNormalization", g("Conv", "x", normal(2, 1, 1)), ones, ones, ones, ones)]
    g.nodes[-1].output.extend("abcd")
    assert g.check(optimize)["BatchNormalization"] == 1


@pytest.mark.parametrize("reduction", ["ReduceSum", "ArgMax"])
def test_a_reduction_keeps_its_last_axis_on_an_empty_batch(optimize, reduction):
    g = Graph(12, x=normal(0, 3))
    axis = {"axis": -1} if reduction == "ArgMax" else {"axes": [-1]}
    g.outputs = [g("Reshape", g(reduction, "x", keepdims=0, **axis), [-1, 1])]
    assert g.check(optimize) == {reduction: 1}


def test_a_training_batch_norm_in_a_function_keeps_its_statistics(optimize):
    model = """<ir_version: 10, opset_import: ["": 13, "own": 1]>
        g (float[4, 2, 3] x) => (float[4, 2, 3] y) { a = own.Norm(x) y = own.Norm(a) }
        <domain: "own", opset_import: ["": 13]> Norm (x) => (y) {
            w = Constant<value = float[2, 2, 1] {1, 2, 3, 5}>()
            gamma = Constant<value = float[2] {1, 1}>() beta = Constant<value = float[2] {0, 0}>()
            mean = Constant<value = float[2] {0, 0}>() spread = Constant<value = float[2] {1, 1}>()
            c = Conv(x, w) y, m, v, sm, sv = BatchNormalization(c, gamma, beta, mean, spread) }"""
    result = optimize(model)
    assert operators(result)["BatchNormalization"] == 2
    assert_same(model, result, [{"x": normal(4, 2, 3)}])


@pytest.mark.parametrize("through", ["FLOAT16", "BFLOAT16"])
@pytest.mark.parametrize("end", ["INT8", "UINT8", "INT32"])
def test_a_float_is_still_rounded_before_it_is_truncated(optimize, through, end):
    g = Graph(18, x=np.float32([2.9999, 100.999]))
    rounded = g("Cast", g("Cast", "x", to=getattr(TensorProto, through)), to=TensorProto.FLOAT)
    g.outputs = [g("Cast", rounded, to=getattr(TensorProto, end))]
    assert g.check(optimize, 0)["Cast"] == (2 if end == "INT32" else 3)
