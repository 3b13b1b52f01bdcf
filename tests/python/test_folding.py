"""Random nodes over constants, for every operator that folds, against ONNX Runtime.

Tame values must fold. Awkward ones may be left alone, but what folds must be right.
REWIRE_FOLD_ROUNDS=N tries N times as many nodes.
"""

import math
import os
import zlib
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort_state

import harness

OPSETS = (11, 13, 18, 23)
NODES_PER_OPSET = 12 * int(os.environ.get("REWIRE_FOLD_ROUNDS", "1"))
ORT_REFUSALS = (
    ort_state.Fail,
    ort_state.InvalidArgument,
    ort_state.InvalidGraph,
    ort_state.NotImplemented,
    ort_state.RuntimeException,
)

FLOATS = ["float16", "float32", "float64"]
SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
NUMBERS = FLOATS + INTEGERS
ALL = [*NUMBERS, "bool"]
WIDE = ["float32", "float64", "int32", "int64"]
BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)

AWKWARD_FLOATS = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -1.0, math.inf, -math.inf, math.nan, 65504, 65520]
AWKWARD_FLOATS += [2.0**-25, 2.0**-24, 1e-40, 3e38, 2.0**31, -(2.0**63), 1 + 2.0**-11 + 2.0**-30]
AWKWARD_INTEGERS = [0, 1, -1, 127, 255, 2**24 + 1, 2**31 - 1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]


@dataclass
class Draw:
    rng: np.random.Generator
    opset: int
    awkward: bool
    large: bool  # so that results are recipes, and kernels work in several blocks

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def int(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def flag(self):
        return self.int(0, 1)

    def shape(self, least_rank=0):
        if self.large:
            return [self.int(2, 3), self.int(9, 20), self.int(17, 37)][self.flag() :]
        least = 0 if self.awkward and self.int(0, 5) == 0 else 1
        return [self.int(least, 3) for _ in range(self.int(least_rank, 4))]

    def broadcastable(self, shape):
        return [self.pick([size, size, 1]) for size in shape[self.int(0, len(shape)) :]]

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def axes(self, rank, least=1):
        chosen = self.rng.permutation(rank)[: self.int(least, rank)]
        return [int(axis) - rank * self.flag() for axis in chosen]

    def tensor(self, types, shape, low=-9, high=9):
        dtype = np.dtype(self.pick(types) if isinstance(types, list) else types)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind in "iu":
            low = max(low, 0) if dtype.kind == "u" else low
            values = np.asarray(self.rng.integers(low, high + 1, shape))
            odd = AWKWARD_INTEGERS
        else:
            values, odd = np.asarray(self.rng.uniform(low, high, shape)), AWKWARD_FLOATS
        if self.awkward:
            values = np.where(self.rng.random(shape) < 0.3, self.rng.choice(odd, shape), values)
        with np.errstate(all="ignore"):
            return values.astype(dtype)

    def operands(self, types, count=2, **limits):
        dtype, shape = self.pick(types), self.shape()
        shapes = [shape] + [self.broadcastable(shape) for _ in range(count - 1)]
        return [self.tensor(dtype, shapes[i], **limits) for i in self.rng.permutation(count)]

    def indices(self, size, shape):
        return np.asarray(self.rng.integers(-size, max(size, 1), shape))

    def moved(self, data, name, since, numbers, **attributes):
        """A list that was an attribute before it became an operand."""
        if numbers is None:
            return [data], attributes
        if self.opset >= since:
            return [data, ints(numbers)], attributes
        return [data], {name: numbers, **attributes}


def ints(numbers):
    return np.array(numbers, np.int64)


# Each maker returns operands and attributes. The attribute "outputs" is how many results to make.
MAKERS = {}


def makes(*names):
    def register(maker):
        MAKERS.update(dict.fromkeys(names, maker))
        return maker

    return register


def elementwise(names, types, count, **limits):
    makes(*names.split())(lambda d: (d.operands(types, count or d.int(1, 4), **limits), {}))


APPROXIMATE = "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Log Sigmoid Sin Sinh Tan Tanh"
elementwise(APPROXIMATE, FLOATS, 1, low=-2, high=2)
elementwise("Ceil Floor IsNaN Reciprocal Round Sqrt", FLOATS, 1)
elementwise("Abs Sign", NUMBERS, 1)
elementwise("Neg Relu", FLOATS + SIGNED, 1)
elementwise("Identity Size", ALL, 1)
elementwise("Not", ["bool"], 1)
elementwise("BitwiseNot", INTEGERS, 1)
elementwise("Add Sub Mul Less LessOrEqual Greater GreaterOrEqual", NUMBERS, 2)
elementwise("Equal", ALL, 2)
elementwise("And Or Xor", ["bool"], 2)
elementwise("BitwiseAnd BitwiseOr BitwiseXor", INTEGERS, 2)
elementwise("Min Max", NUMBERS, None, low=1)
elementwise("Sum Mean", FLOATS, None)

# The operators that runtimes may round differently.
ROUNDED = {*APPROXIMATE.split(), "Pow", "Mean", "MatMul", "Gemm", "ReduceSum", "ReduceSumSquare"}
ROUNDED |= {"ReduceMean", "ReduceProd", "ReduceL1", "ReduceL2"}


@makes("Div")
def division(d):
    x, y = d.operands(NUMBERS)
    if y.dtype.kind != "f":  # these would stop the process that runs ONNX Runtime
        y = np.where((y == 0) | (y.astype(np.int64) == -1), y.dtype.type(3), y)
    return [x, y], {}


@makes("Mod")
def mod(d):
    operands, _ = division(d)
    return operands, {"fmod": 1 if operands[0].dtype.kind == "f" else d.flag()}


@makes("Pow")
def power(d):
    base = d.tensor([*FLOATS, "int32", "int64"], d.shape())
    types = WIDE if base.dtype.kind == "f" or d.awkward else ["int32", "int64"]
    return [base, d.tensor(types, d.broadcastable(base.shape), 0, 4)], {}


@makes("BitShift")
def bit_shift(d):
    return d.operands(UNSIGNED, high=7), {"direction": d.pick(["LEFT", "RIGHT"])}


@makes("IsInf")
def is_inf(d):
    return d.operands(FLOATS, 1), {"detect_negative": d.flag(), "detect_positive": d.flag()}


@makes("Clip")
def clip(d):
    x = d.tensor(NUMBERS, d.shape())
    return [x, *(d.tensor(x.dtype, []) if d.int(0, 3) else None for _ in range(2))], {}


@makes("Where")
def where(d):
    x, y = d.operands(ALL)
    return [d.tensor("bool", d.broadcastable(np.broadcast_shapes(x.shape, y.shape))), x, y], {}


@makes("Cast")
def cast(d):
    types = [*ALL, BFLOAT16]
    to = np.dtype(d.pick(types))
    x = d.tensor(types, d.shape(), low=0 if to.kind == "u" else -9)
    if x.dtype == np.float64 and not d.awkward:  # rounding twice must not matter
        x = x.astype(np.float32).astype(np.float64)
    return [x], {"to": helper.np_dtype_to_tensor_dtype(to)}


@makes("CastLike")
def cast_like(d):
    return [d.tensor(WIDE, d.shape()), d.tensor([*WIDE, "bool"], [1])], {}


@makes("Shape")
def shape_of(d):
    part = {"start": d.int(-5, 5), "end": d.int(-5, 5)} if d.opset >= 15 else {}
    return d.operands(ALL, 1), part


@makes("Reshape")
def reshape(d):
    x = d.tensor(ALL, d.shape(1))
    shape = d.pick([[-1], [0, -1], [1, -1, x.shape[-1]], list(x.shape[::-1])])
    return [x, ints(shape)], {"allowzero": d.flag()} if d.opset >= 14 and d.awkward else {}


@makes("Flatten")
def flatten(d):
    x = d.tensor(ALL, d.shape(1))
    return [x], {"axis": d.int(-x.ndim, x.ndim)}


@makes("Squeeze")
def squeeze(d):
    shape = d.shape()
    axis = d.int(0, len(shape))
    shape.insert(axis, 1)
    return d.moved(d.tensor(ALL, shape), "axes", 13, d.pick([None, [axis], [axis - len(shape)]]))


@makes("Unsqueeze")
def unsqueeze(d):
    x, added = d.tensor(ALL, d.shape()), d.int(1, 2)
    return d.moved(x, "axes", 13, d.axes(x.ndim + added, added)[:added])


@makes("Transpose")
def transpose(d):
    x = d.tensor(ALL, d.shape(1))
    return [x], {"perm": d.rng.permutation(x.ndim).tolist()} if d.int(0, 3) else {}


@makes("Slice")
def slice_of(d):
    x = d.tensor(ALL, d.shape(1))
    axes = d.axes(x.ndim)
    far = [2**63 - 1, -(2**63), 2**31 - 1] if d.awkward else [99, -99]
    bounds = [[d.pick([d.int(-4, 4), d.pick(far)]) for _ in axes] for _ in range(2)]
    steps = [d.pick([1, 1, -1, 2, -3, far[0]]) for _ in axes]
    lists = [*bounds, axes, steps][: d.int(2, 4)]
    return [x, *(ints(n).astype(np.int64 if d.awkward else np.int32) for n in lists)], {}


@makes("Split")
def split(d):
    shape, lengths = d.shape(1), [d.int(1, 9 if d.large else 2) for _ in range(d.int(1, 3))]
    axis, listed = d.axis(len(shape)), d.flag()
    attributes = {"axis": axis, "outputs": len(lengths)}
    shape[axis] = sum(lengths) if listed else lengths[0] * len(lengths)
    if not listed and d.opset >= 18:
        attributes["num_outputs"] = len(lengths)
        shape[axis] -= d.flag() if lengths[0] > 1 else 0
    return d.moved(d.tensor(ALL, shape), "split", 13, lengths if listed else None, **attributes)


@makes("Expand")
def expand(d):
    shape = d.shape()
    return [d.tensor(ALL, d.broadcastable(shape)), ints(d.broadcastable(shape))], {}


@makes("Tile")
def tile(d):
    x = d.tensor(ALL, d.shape(1))
    return [x, ints([d.pick([1, 1, 2, 0 if d.awkward else 1]) for _ in x.shape])], {}


@makes("ConstantOfShape")
def constant_of_shape(d):
    value = {"value": numpy_helper.from_array(d.tensor(ALL, [1]))}
    return [ints(d.shape())], value if d.int(0, 3) else {}


@makes("Concat")
def concat(d):
    shape, dtype, parts = d.shape(1), d.pick(ALL), []
    axis = d.axis(len(shape))
    for _ in range(d.int(1, 4)):
        parts.append(d.tensor(dtype, shape))
        shape[axis] = d.int(0, 3)
    return parts, {"axis": axis}


@makes("Gather")
def gather(d):
    x = d.tensor(ALL, d.shape(1))
    axis = d.axis(x.ndim)
    indices = d.indices(x.shape[axis], d.pick([[], [1], [2], [2, 1], [x.shape[axis]]]))
    return [x, indices.astype(d.pick(["int32", "int64"]))], {"axis": axis}


@makes("GatherElements")
def gather_elements(d):
    x = d.tensor(ALL, d.shape(1))
    axis, shape = d.axis(x.ndim), [d.int((size + 1) // 2, size) for size in x.shape]
    return [x, d.indices(x.shape[axis], shape)], {"axis": axis}


@makes("GatherND")
def gather_nd(d):
    x = d.tensor(ALL, d.shape(1))
    columns = [d.indices(size, [2, 1]) for size in x.shape[: d.int(1, x.ndim)]]
    return [x, np.stack(columns, -1)], {}


@makes("ScatterND")
def scatter_nd(d):
    x = d.tensor(ALL, d.shape(1))
    depth = d.int(1, x.ndim)
    places = np.argwhere(d.rng.random(x.shape[:depth]) < 0.5)
    return [x, places, d.tensor(x.dtype, [len(places), *x.shape[depth:]])], {}


@makes("Pad")
def pad(d):
    x = d.tensor(ALL, d.shape(1))
    axes = ints(d.axes(x.ndim)) if d.opset >= 18 and d.flag() else None
    sizes = np.array(x.shape) if axes is None else np.array(x.shape)[axes]
    pads = [d.int(-1 if size > 2 or d.awkward else 0, 1) for size in [*sizes, *sizes]]
    return [x, ints(pads), d.tensor(x.dtype, []) if d.flag() else None, axes], {}


@makes("Trilu")
def trilu(d):
    diagonal = ints(d.int(-4, 4)) if d.int(0, 3) else None
    return [d.tensor([*WIDE, "bool"], d.shape(2)), diagonal], {"upper": d.flag()}


@makes("Range")
def range_of(d):
    dtype, step = d.pick([*WIDE, "int16"]), d.pick([1, 2, -1, -3])
    if dtype in FLOATS:
        step *= d.pick([1, 0.25, 0.1 if d.awkward else 0.5])
    start = d.int(-9, 9)
    limit = start + step * d.int(-2, 400 if d.large else 9) + d.flag()
    return [np.array(number, dtype) for number in (start, limit, step)], {}


def reduction(name, types, since=18, **limits):
    def maker(d):
        x = d.tensor(types, d.shape(1), **limits)
        axes = d.axes(x.ndim) if d.int(0, 3) else None
        if name == "ReduceProd":  # few enough factors not to overflow
            x = x[(slice(0, 2),) * x.ndim]
        noop = {"noop_with_empty_axes": d.flag()} if d.opset >= since else {}
        return d.moved(x, "axes", since, axes, keepdims=d.flag(), **noop)

    makes(name)(maker)


reduction("ReduceSum", WIDE, 13)
reduction("ReduceSumSquare", WIDE)
reduction("ReduceL1", WIDE)
reduction("ReduceL2", ["float32", "float64"])
reduction("ReduceMean", FLOATS)
reduction("ReduceProd", WIDE, low=-2, high=2)
reduction("ReduceMin", ALL, low=1)
reduction("ReduceMax", ALL, low=1)


@makes("ArgMin", "ArgMax")
def arg_extreme(d):
    x = d.tensor([*WIDE, "int8", "uint8"], d.shape(1))
    last = {"select_last_index": d.flag()} if d.opset >= 12 else {}
    return [x], {"axis": d.axis(x.ndim), "keepdims": d.flag(), **last}


@makes("CumSum")
def cum_sum(d):
    x = d.tensor(WIDE, d.shape(1))
    return [x, ints(d.axis(x.ndim))], {"exclusive": d.flag(), "reverse": d.flag()}


@makes("MatMul")
def mat_mul(d):
    dtype, (*batch, rows, depth) = d.pick([*WIDE, "float16", "uint32"]), d.shape(2)
    left = d.pick([[*batch, rows, depth], [*d.broadcastable(batch), rows, depth], [depth]])
    right = [*d.broadcastable(batch), depth, max(rows, 2)] if d.int(0, 3) else [depth]
    return [d.tensor(dtype, left), d.tensor(dtype, right)], {}


@makes("Gemm")
def gemm(d):
    dtype, (rows, depth), flips = d.pick(FLOATS), d.shape(2)[-2:], (d.flag(), d.flag())
    a, b = d.tensor(dtype, [rows, depth]), d.tensor(dtype, [depth, rows + 1])
    bias = d.tensor(dtype, d.broadcastable([rows, rows + 1])) if d.flag() else None
    scales = {"alpha": d.pick([1.0, -0.5]), "beta": d.pick([1.0, 0.0, 2.5])}
    operands = [a.T if flips[0] else a, b.T if flips[1] else b, bias]
    return operands, {"transA": flips[0], "transB": flips[1], **scales}


@dataclass
class Trial:
    draw: Draw
    operands: list
    nodes: list
    constants: list
    expected: list = None

    @property
    def outputs(self):
        return list(self.nodes[-1].output)

    def must_fold(self):
        given = sum(x.nbytes for x in self.operands if x is not None and x.nbytes > 1024)
        return not self.draw.awkward and sum(y.nbytes for y in self.expected) <= max(given, 512)


def make_trial(op, draw, prefix):
    operands, attributes = MAKERS[op](draw)
    while operands[-1] is None:
        operands.pop()
    names = ["" if x is None else f"{prefix}_x{i}" for i, x in enumerate(operands)]
    outputs = [f"{prefix}_y{i}" for i in range(attributes.pop("outputs", 1))]
    nodes = [helper.make_node(op, names, outputs, **attributes)]
    if attributes.get("to") == TensorProto.BFLOAT16:  # which ONNX Runtime cannot hand to NumPy
        nodes.append(helper.make_node("Cast", outputs, [f"{prefix}_z"], to=TensorProto.FLOAT))
    constants = [numpy_helper.from_array(x, n) for x, n in zip(operands, names, strict=True) if n]
    return Trial(draw, operands, nodes, constants)


def model_of(trials, opset):
    graph = helper.make_graph(
        [node for trial in trials for node in trial.nodes],
        "folds",
        [],
        [helper.make_empty_tensor_value_info(name) for trial in trials for name in trial.outputs],
        [constant for trial in trials for constant in trial.constants],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def evaluate(model):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return ort.InferenceSession(model.SerializeToString(), options).run(None, {})


def runnable_trials(op, opset):
    rng = np.random.default_rng([zlib.crc32(op.encode()), opset])
    for i in range(NODES_PER_OPSET if onnx.defs.has(op, opset) else 0):
        trial = make_trial(op, Draw(rng, opset, awkward=i % 2 == 1, large=i % 3 == 2), f"n{i}")
        try:
            trial.expected = evaluate(model_of([trial], opset))
        except ORT_REFUSALS:
            continue
        yield trial


def assert_agree(op, trial, got, want):
    note = f"{helper.printable_node(trial.nodes[0])} at {trial.draw.opset} on {trial.operands}"
    assert (got.dtype, got.shape) == (want.dtype, want.shape), note
    if want.dtype.kind == "f" and op in ROUNDED:
        tolerance = 4e-3 if want.dtype == np.float16 else 1e-5
        scale = float(np.abs(want[np.isfinite(want)]).max(initial=1))
        np.testing.assert_allclose(got, want, tolerance, tolerance * scale, err_msg=note)
        return
    np.testing.assert_array_equal(got, want, err_msg=note)
    assert np.array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0])), note


@pytest.mark.parametrize("op", sorted(MAKERS))
def test_folds_as_onnx_runtime_computes(op, optimize):
    folded = 0
    for opset in OPSETS:
        trials = list(runnable_trials(op, opset))
        if not trials:
            continue
        result = optimize(model_of(trials, opset))
        computed = {y for n in harness.nodes(result) if n.op_type != "Identity" for y in n.output}
        values = iter(evaluate(result))
        for trial in trials:
            for want in trial.expected:
                assert_agree(op, trial, next(values), want)
            stayed = not computed.isdisjoint(trial.outputs)
            assert not (stayed and trial.must_fold()), trial
            folded += not stayed
    assert folded >= 5


def test_a_chain_of_recipes_over_stored_weights(optimize):
    """Large enough that each recipe is computed in several bands."""
    model = harness.as_model("""
        <ir_version: 10, opset_import: ["": 18]>
        chain () => (float16[700, 620] y) {
            q_t = Transpose(q)
            scaled = Mul(q_t, scale)
            k_t = Transpose(k)
            packed = Concat<axis = 1>(scaled, k_t)
            shifted = Add(packed, offset)
            y = Cast<to = 10>(shifted)
        }""")
    rng = np.random.default_rng(0)
    shapes = {"q": [301, 700], "k": [319, 700], "scale": [700, 1], "offset": [700, 620]}
    for name, shape in shapes.items():
        weight = rng.standard_normal(shape, np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    result = optimize(model)
    assert set(harness.operators(result)) <= {"Identity"}
    np.testing.assert_array_equal(evaluate(result)[0], evaluate(model)[0])
