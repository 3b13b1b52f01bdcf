"""Decides whether two models differ by more than rounding, within the promise's standing limits."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import onnx
import onnx.parser
from numpy.random import Generator
from onnx import ModelProto, NodeProto, TensorProto
from onnx.helper import make_node
from onnx.numpy_helper import from_array
from onnx.reference import ReferenceEvaluator

from rewire import _referee
from rewire._feeds import Array, Arrays
from rewire.check import _graph

# These move, select or convert elements, and their results are defined to the last bit.
_EXACT_NAMES = """
    Abs And Cast CastLike Ceil Clip Concat ConstantOfShape DepthToSpace Dropout Equal Expand Flatten
    Floor Gather GatherElements GatherND Greater GreaterOrEqual Identity IsInf IsNaN Less
    LessOrEqual Max MaxPool Min Neg Not Or Pad Range Relu Reshape Round Shape Sign Size Slice
    SequenceAt SpaceToDepth Split SplitToSequence Squeeze Tile Transpose Trilu Unsqueeze Where
"""
_EXACT = frozenset(_EXACT_NAMES.split())
# Their kernels take log(1 + y) or exp(x) - 1 as written.
_ROUND_NEAR_ONE = ("Celu", "Elu", "ParametricSoftplus", "Selu")
_WIDENED = "/as_float"
_TINY_MODEL = '<ir_version: 10, opset_import: ["": 18]> g (float x) => (float y) { y = Neg(x) }'
_NOISY_RUNS = 8
_NOISE_IN_ULPS = 4
_MARGIN = 8  # how many times the effect of noise a difference must be to count
_KERNEL_ERROR = 2e-6  # of approximations like Tanh's, as a share of the largest element
_ABSORBING = 1e30  # a score added to such a mask leaves it as it is


class Rejected(Exception):
    """ONNX Runtime does not load a model, or does not run it on a feed."""


def _as_tensor(value: Array | list[Array]) -> Array:
    """A sequence is compared as the shape and the elements of each of its tensors."""
    if not isinstance(value, list):
        return np.asarray(value)
    return np.concatenate(
        [[], *(part for tensor in value for part in (tensor.shape, tensor.ravel()))]
    )


def warm_up() -> None:
    """Does once, before any fork, the slow set-up that these libraries leave to their first use."""
    model = onnx.parser.parse_model(_TINY_MODEL)
    Runner(model)
    ReferenceEvaluator(model)
    is_valid(model)


class Runner:
    def __init__(self, model: ModelProto) -> None:
        self.model = model
        try:
            self.session = _referee.open_session(model)
        except Exception as error:  # ONNX Runtime's errors have no other base class
            raise Rejected(_referee.one_line(error)) from error
        self.outputs = [output.name for output in model.graph.output]
        self.rounds = any(node.op_type not in _EXACT for node in model.graph.node)

    def run(self, feed: Arrays) -> Arrays:
        try:
            values = self.session.run(None, feed)
        except Exception as error:
            raise Rejected(_referee.one_line(error)) from error
        return {name: _as_tensor(value) for name, value in zip(self.outputs, values, strict=True)}

    def loads_as_written(self) -> bool:
        """ONNX Runtime always drops some casts, and so overlooks what is wrong with them."""
        try:
            return bool(self.exposed)
        except Rejected:
            return False

    def accepts(self, feed: Arrays) -> bool:
        try:
            self.run(feed)
        except Rejected:
            return False
        return True

    @cached_property
    def exposed(self) -> Runner:
        model = _graph.copy(self.model)
        inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
        narrow = {v.name for v in inferred if v.type.tensor_type.elem_type >= TensorProto.BFLOAT16}
        for name in _graph.computed(model):
            if name in narrow:  # ONNX Runtime cannot hand these to NumPy
                cast = make_node("Cast", [name], [name + _WIDENED], to=TensorProto.FLOAT)
                model.graph.node.append(cast)
            _graph.expose(model, name + _WIDENED if name in narrow else name)
        return Runner(model)

    def values(self, feed: Arrays) -> Arrays:
        """Every value of the graph."""
        computed = {name.removesuffix(_WIDENED): v for name, v in self.exposed.run(feed).items()}
        return _graph.initializers(self.model) | feed | computed


def attends_to_nothing(original: Runner, feed: Arrays) -> bool:
    """Fused attention needs a batch and a sequence that are not empty. Its cache may be."""
    nodes = original.model.graph.node
    multiplied = any(node.op_type == "MatMul" for node in nodes)
    kinds = ("Attention", "Softmax") if multiplied else ("Attention",)
    results = [node.output[0] for node in nodes if node.op_type.endswith(kinds)]
    if not results:
        return False
    values = original.values(feed)
    appended = [
        n.input[-1] for n in nodes if n.op_type == "Concat" and values[n.input[-1]].ndim == 4
    ]
    return any(values[name].size == 0 for name in (*results, *appended))


def _departs_from_specification(original: Runner, feed: Arrays) -> bool:
    """ONNX Runtime gives some operators a wrong shape on empty tensors, and is then no oracle."""
    model, values = _graph.loosened(original.model), original.values(feed)
    for value in model.graph.input:
        value.CopyFrom(
            _graph.declare(value.name, feed[value.name].dtype, [*feed[value.name].shape])
        )
    try:
        graph = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True).graph
    except onnx.shape_inference.InferenceError:
        return True
    for value in (*graph.value_info, *graph.output):
        dims, found = _graph.dims_of(value), values[value.name]
        static = value.type.tensor_type.HasField("shape") and all(isinstance(d, int) for d in dims)
        if static and dims != list(found.shape):
            return True
    return False


def is_meaningless(original: Runner, feed: Arrays) -> bool:
    """ONNX Runtime skips some checks of shapes, and then reads or leaves memory as it finds it."""
    try:
        ReferenceEvaluator(original.model).run(None, feed)
    except Exception as error:
        return isinstance(error, ValueError)  # NumPy's word for shapes that do not fit
    return False


def _is_erratic(original: Runner, feed: Arrays, wanted: Arrays) -> bool:
    """A kernel that reads memory it never wrote gives another answer once other inputs have run."""
    others = {name: np.asarray(a * -7) if a.dtype.kind == "f" else a for name, a in feed.items()}
    original.accepts(others)
    again = original.run(feed)
    return not all(
        np.array_equal(want, again[name], equal_nan=want.dtype.kind == "f")
        for name, want in wanted.items()
    )


def _finite(array: Array) -> bool:
    return array.dtype.kind != "f" or bool(np.isfinite(array).all())


def _fits(array: Array, dtype: np.dtype[Any]) -> bool:
    """A float has no defined value in an integer type that is too narrow for it."""
    if array.dtype.kind != "f" or dtype.kind not in "iu":
        return True
    limits = np.iinfo(dtype)
    wide = array.astype(np.float64)
    return bool(((wide >= limits.min) & (wide < limits.max + 1)).all())


def _leaves_finite_range(original: Runner, feed: Arrays) -> bool:
    """Whether an activation overflows or is undefined. A mask's own infinity is neither."""
    values = original.values(feed)
    for node in original.model.graph.node:
        operands = [values[name] for name in node.input if name]
        results = [values[name] for name in node.output if name]
        overflows = all(map(_finite, operands)) and not all(map(_finite, results))
        if overflows and node.op_type != "ConstantOfShape":
            return True
        if node.op_type.startswith("Cast") and not _fits(operands[0], results[0].dtype):
            return True
    return False


def _cancelled(node: NodeProto, values: Arrays) -> Array | float:
    """The size of terms that cancel or pile up in a kernel, and leave their rounding behind."""
    if node.op_type in ("Conv", "MatMul"):
        first, second = (values[name] for name in node.input[:2])
        terms = math.prod(second.shape[1:]) if node.op_type == "Conv" else first.shape[-1]
        result = np.nan_to_num(values[node.output[0]].astype(np.float64), posinf=0, neginf=0)
        return np.asarray(np.abs(result) * max(math.sqrt(terms) / _NOISE_IN_ULPS - 1, 0))
    if node.op_type != "InstanceNormalization":
        return 0.0
    x, scale = (values[name].astype(np.float64) for name in node.input[:2])
    epsilon = next((a.f for a in node.attribute if a.name == "epsilon"), 1e-5)
    spread = np.sqrt(x.var(axis=(*range(2, x.ndim),), keepdims=True) + epsilon)
    return np.asarray(np.nan_to_num(np.abs(x * scale.reshape(-1, *[1] * (x.ndim - 2)) / spread)))


def _noise(array: Array, cancelled: Array | float, rng: Generator) -> tuple[Array, Array]:
    """A factor and a term. Attributes are float32, so float64 is held to no more than that."""
    limits = np.finfo(np.float16 if array.dtype == np.float16 else np.float32)
    relative = rng.uniform(-1, 1, array.shape) * _NOISE_IN_ULPS * float(limits.eps)
    factor = np.where(np.abs(array.astype(np.float64)) < _ABSORBING, 1 + relative, 1)
    term = rng.integers(0, 2, array.shape) * float(limits.smallest_subnormal)
    term = term + relative * cancelled
    return np.asarray(factor, array.dtype), np.asarray(term, array.dtype)


def _with_noise(model: ModelProto, values: Arrays, rng: Generator) -> ModelProto:
    """The model with the operands and results of its arithmetic off by a few units each."""
    noisy = _graph.copy(model)
    nodes = list(_graph.copy(model).graph.node)
    del noisy.graph.node[:]

    def disturb(source: str, result: str, like: Array, cancelled: Array | float = 0.0) -> None:
        factor, term = f"noise/{result}/factor", f"noise/{result}/term"
        noise = _noise(like, cancelled, rng)
        noisy.graph.initializer.extend(map(from_array, noise, (factor, term)))
        noisy.graph.node.add(op_type="Mul", input=[source, factor], output=[f"{factor}/scaled"])
        noisy.graph.node.add(op_type="Add", input=[f"{factor}/scaled", term], output=[result])

    def floats(names: list[str]) -> Iterator[tuple[int, str]]:
        return ((i, n) for i, n in enumerate(names) if n and values[n].dtype.kind == "f")

    for position, node in enumerate(nodes):
        rounds, cancelled = node.op_type not in _EXACT, _cancelled(node, values)
        # An exponent stays whole, or a negative base would have no power.
        operands = node.input[: 1 if node.op_type == "Pow" else None] if rounds else []
        for index, name in floats(operands):
            node.input[index] = f"noise/{position}/in/{index}"
            disturb(name, node.input[index], values[name])
        results = list(floats(node.output[:] if rounds else []))
        for index, _ in results:
            node.output[index] = f"noise/{position}/out/{index}"
        noisy.graph.node.append(node)
        for index, name in results:
            disturb(node.output[index], name, values[name], cancelled)
    return noisy


def _distance(first: Array, second: Array) -> Array:
    first, second = first.astype(np.float64), second.astype(np.float64)
    same = (first == second) | (np.isnan(first) & np.isnan(second))
    return np.where(same, 0, np.nan_to_num(np.abs(first - second), nan=np.inf, posinf=np.inf))


def _roundings(runner: Runner, feed: Arrays, name: str, rng: Generator) -> Iterator[Array]:
    """How far rounding alone moves each element of an output, in one noisy run after another."""
    try:
        values, plain = runner.values(feed), runner.run(feed)[name]
    except Rejected:
        return
    for _ in range(_NOISY_RUNS):
        with suppress(Rejected):
            noisy = Runner(_with_noise(runner.model, values, rng)).run(feed)[name]
            if noisy.shape == plain.shape:
                yield _distance(plain, noisy)


def _largest(array: Array) -> float:
    """The greatest magnitude that is no infinity, and stands for none."""
    magnitudes = np.abs(array.astype(np.float64))
    return float(magnitudes[magnitudes < _ABSORBING].max(initial=0))


def _wrong_elements(want: Array, got: Array, original: Runner) -> Array:
    if want.dtype.kind != "f":
        return np.asarray(want != got)
    finite, rounds = np.isfinite(want), original.rounds
    near_one = any(node.op_type in _ROUND_NEAR_ONE for node in original.model.graph.node)
    scale = max(_largest(want), near_one)
    share = max(_KERNEL_ERROR, 2 * float(np.finfo(want.dtype).eps)) if rounds else 0
    return np.asarray((_distance(want, got) > share * scale) & (finite | (not rounds)))


def _tolerated(want: Array, got: Array, tolerance: float) -> Array:
    """The elements that are as near as the rule says that they will be."""
    if not tolerance or want.dtype.kind not in "iuf":
        return np.zeros(want.shape, bool)
    return np.asarray(_distance(want, got) <= tolerance * _largest(want))


def _mismatch(
    original: Runner, result: Runner, feed: Arrays, wanted: Arrays, rng: Generator, tolerance: float
) -> str | None:
    try:
        outputs = result.run(feed)
    except Rejected as error:
        return f"the result does not run: {error}"
    for number, (name, want) in enumerate(wanted.items(), 1):
        got = outputs[name]
        if (want.dtype, want.shape) != (got.dtype, got.shape):
            before, after = (f"{a.dtype}{list(a.shape)}" for a in (want, got))
            return f"output {number} is {after} in place of {before}"
        if want.tobytes() == got.tobytes():
            continue
        wrong = _wrong_elements(want, got, original) & ~_tolerated(want, got, tolerance)
        if wrong.any() and (_leaves_finite_range(original, feed) or is_meaningless(original, feed)):
            return None
        if wrong.any() and original.rounds and want.dtype.kind in "biuf":
            for moved in chain(*(_roundings(r, feed, name, rng) for r in (original, result))):
                wrong = wrong & ((moved == 0) | (_distance(want, got) > _MARGIN * moved))
                if not wrong.any():
                    break
        if wrong.any():
            at = tuple(int(index) for index in np.argwhere(wrong)[0])
            return f"output {number} has {got[at]!s} in place of {want[at]!s} at {list(at)}"
    return None


def difference(
    original: Runner, result: Runner, feed: Arrays, wanted: Arrays, rng: Generator, tolerance: float
) -> str | None:
    """What the result does wrong on a feed, for which the original gave `wanted`."""
    with suppress(Rejected):  # the original ran by luck, and fails once its values are asked for
        why = _mismatch(original, result, feed, wanted, rng, tolerance)
        if why and not _departs_from_specification(original, feed):
            return None if _is_erratic(original, feed, wanted) else why
    return None


def is_valid(model: ModelProto) -> bool:
    """ONNX Runtime runs some graphs that the specification gives no meaning."""
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError:
        return False
    return True
