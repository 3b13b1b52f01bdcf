"""How the shapes and parameters of the common standard operators fit together.

The facts compute a result from its operands. These relations run in any direction, so that a
pattern may fix either end. Each is run again until it no longer has to wait.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

from onnx import TensorProto

from rewire.check._generator.node import Node
from rewire.check._generator.solver import (
    SIZES,
    Conflict,
    Stage,
    Tensor,
    Term,
    Unknown,
    Var,
    fresh,
    ground,
    is_open,
    known,
    resolve,
)

Relation = Callable[[Node], None]
RELATIONS: dict[str, Relation] = {}

_END = 2**63 - 1
_STARTS = (0, 0, 0, 1, 1, 2, 3, 4, -1, -2, -3, -100)
_ENDS = (_END, _END, 1, 2, 3, 4, 5, 6, 8, -1, -2, 100, -_END)
_STEPS = (1, 1, 1, 1, 2, 2, -1, 3)
_PADS = (0, 0, 0, 0, 1, 1, 2, -1)
_SMALL = (1, 1, 2, 2, 3)
_IMAGE_SIZES = (4, 5, 6, 7, 3, 1)


def _of(names: str) -> Callable[[Relation], Relation]:
    def register(relation: Relation) -> Relation:
        RELATIONS.update(dict.fromkeys(names.split(), relation))
        return relation

    return register


def _require(truth: object) -> None:
    if not truth:
        raise Conflict


def _sizes(terms: Sequence[Term]) -> list[tuple[Term, Sequence[int]]]:
    return [(term, SIZES) for term in terms]


def _shape(n: Node, tensor: Tensor | None, shape: list[Term]) -> None:
    if tensor:
        n.unify(tensor.shape, shape)


def _vector(n: Node, tensor: Tensor | None) -> None:
    """A relation states the ranks that it knows before it waits, or chance would decide them."""
    _shape(n, tensor, fresh(1))


def _scalar(n: Node, tensor: Tensor | None, low: float = -3, high: float = 3) -> Term:
    """Returns its element."""
    if not tensor:
        return None
    n.unify([tensor.shape, tensor.contents], [[], [tensor.fill]])
    _bound(n, tensor, low, high)
    return tensor.fill


def _bound(n: Node, tensor: Tensor, low: float, high: float) -> None:
    if is_open(tensor.bounds):
        n.unify(tensor.bounds, (low, high))


def _sum(n: Node, total: Term, parts: list[Term]) -> None:
    n.function("sum", total, lambda *sizes: sum(sizes), *_sizes(parts))


def _axes(n: Node, rank: int, counts: Sequence[int], ordered: bool = False) -> list[int]:
    """Waits for the parameter `axes`, and counts them from the front."""
    arrange = itertools.permutations if ordered else itertools.combinations
    options = [list(axes) for k in counts if k >= 0 for axes in arrange(range(rank), k)]
    axes = n.pick(n["axes"], "axes", options[::-1])
    _require(type(axes) is list)
    for place, axis in enumerate(axes):
        _require(-rank <= n.pick(axis, ("axes", place), range(rank - 1, -1, -1)) < rank)
    front = [axis % rank for axis in ground(axes)]
    _require(len({*front}) == len(front))
    return front


def _without(items: list[Term], places: Sequence[int]) -> list[Term]:
    return [item for place, item in enumerate(items) if place not in places]


# ---- Broadcasting


def _broadcast(n: Node, result: Term, shapes: Sequence[Term], name: str = "operand") -> None:
    """`result` and `shapes` are lists of sizes. The first that is open usually has all axes."""
    ranks = [len(known(shape)) for shape in shapes if not is_open(shape)]
    if is_open(result) and not ranks:
        raise Unknown(resolve(result), *map(resolve, shapes))
    if len(ranks) == len(shapes):
        n.unify(result, fresh(max(ranks)))
    elif is_open(result) and not any(ranks):
        raise Unknown(resolve(result), *filter(is_open, map(resolve, shapes)))
    rank = len(n.items(result, name, [max(ranks, default=0) + gain for gain in (0, 0, 0, 1, 2, 3)]))
    _require(all(own <= rank for own in ranks))
    for place, shape in enumerate(shapes):
        n.items(shape, (name, place), [rank, rank, *range(rank + 1), 0, min(rank, 1)])
    _require(rank == max(len(known(shape)) for shape in shapes))
    for back in range(1, rank + 1):
        sizes = {i: known(s)[-back] for i, s in enumerate(shapes) if back <= len(known(s))}
        n.solver.post(partial(_broadcast_axis, n, known(result)[-back], sizes, name, back))


def _broadcast_axis(n: Node, result: Term, sizes: dict[int, Term], name: str, back: int) -> None:
    result = resolve(result)
    long = {place: resolve(size) for place, size in sizes.items() if resolve(size) != 1}
    if not long:
        n.unify(result, 1)
    for size in long.values():
        if len(long) == 1 or not is_open(size) or result == 1:
            n.unify(result, size)
    result = resolve(result)
    left = {place: size for place, size in long.items() if is_open(size) and size is not result}
    for place, size in left.items():
        options = (False, False, False, True)
        n.offer(
            size, (name, place, back), Stage.BROADCAST, options, lambda one: 1 if one else result
        )
    if left:
        raise Unknown(*left.values(), *filter(is_open, [result]))


def _broadcasts_to(n: Node, shape: Term, operand: Tensor | None, name: str) -> None:
    if operand:
        n.solver.post(lambda: _broadcast(n, shape, [shape, operand.shape], name))


@_of("Add Sub Mul Div Pow Mod Min Max Sum Mean And Or Xor Where BitShift")
@_of("BitwiseAnd BitwiseOr BitwiseXor Equal Less LessOrEqual Greater GreaterOrEqual")
def _elementwise(n: Node) -> None:
    if n.op.name in ("Div", "Mod", "Pow", "BitShift"):
        _bound(n, n.operands[1], 1, 3)
    if n.op.name == "BitShift":
        n.offer(n["direction"], "direction", Stage.PARAMETER, ("LEFT", "RIGHT"))
    _broadcast(n, n.y.shape, [operand.shape for operand in n.operands])
    for place, operand in enumerate(n.operands):
        if resolve(operand.constant) is True:
            _narrow(n, known(operand.shape), place)


def _narrow(n: Node, shape: list[Term], place: int) -> None:
    """Most constants that broadcast have one element, or vary along one axis."""
    if shape and all(map(is_open, shape)):
        axes = range(len(shape))
        long = n.choose(("long", place), [[], *([i] for i in axes), [*axes]], Stage.BROADCAST)
        n.unify(_without(shape, long), [1] * (len(shape) - len(long)))


@_of("Abs Neg Sign Floor Ceil Round Reciprocal Sqrt Exp Log Erf Not IsNaN IsInf BitwiseNot")
@_of("Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Identity Shrink")
@_of("Sigmoid HardSigmoid Softplus Softsign Relu LeakyRelu ThresholdedRelu Elu Selu Celu")
@_of("HardSwish Swish Mish Gelu")
def _pointwise(n: Node) -> None:
    n.unify(n.x.shape, n.y.shape)


@_of("Clip Trilu Dropout")
def _with_scalars(n: Node) -> None:
    for result in filter(None, n.results):
        n.unify(n.x.shape, result.shape)
    for operand in n.operands[1:]:
        _scalar(n, operand, *((0, 0) if n.op.name == "Dropout" else (-3, 3)))


@_of("Cast CastLike")
def _cast(n: Node) -> None:
    n.unify(n.y.type, n["to"] if n.op.name == "Cast" else n.operands[1].type)
    _pointwise(n)


@_of("PRelu")
def _prelu(n: Node) -> None:
    _pointwise(n)
    _broadcasts_to(n, n.x.shape, n["slope"], "slope")


@_of("Softmax LogSoftmax Hardmax LpNormalization CumSum")
def _along_axis(n: Node) -> None:
    _pointwise(n)
    n.axis(len(known(n.x.shape)))


@_of("QuantizeLinear DequantizeLinear")
def _quantizing(n: Node) -> None:
    _pointwise(n)
    x, scale, zero = n.operands
    for unusual in ("block_size", "output_dtype", "precision"):
        n.offer(n[unusual], unusual, Stage.PARAMETER, [0])
    if n.op.name == "QuantizeLinear":
        n.unify(scale.type, x.type)
        n.unify(n.y.type, zero.type if zero else TensorProto.UINT8)
    else:
        n.unify(scale.type, n.y.type)
    _bound(n, scale, 0.02, 0.3)
    if zero:
        n.unify(zero.shape, scale.shape)
    if n.items(scale.shape, "scale", (0, 0, 1)):
        xs = known(x.shape)
        _shape(n, scale, [xs[n.axis(len(xs)) if n["axis"] is not None else 0]])
    n.offer(n["axis"], "unused axis", Stage.PARAMETER, [1])


# ---- Layout


def _same_elements(n: Node, xs: list[Term], ys: list[Term]) -> None:
    """The products of two shapes are equal."""
    left, right = ([s for s in map(resolve, shape) if s != 1] for shape in (xs, ys))
    for size in left[:]:
        if size in right:
            left.remove(size)
            right.remove(size)
    if len(left) == len(right) == 1:
        return n.unify(left, right)
    if not left or not right:
        return n.unify([*left, *right], [1] * (len(left) + len(right)))
    opens = [[size for size in side if is_open(size)] for side in (left, right)]
    products = [math.prod(size for size in side if not is_open(size)) for side in (left, right)]
    if not any(opens):
        return _require(products[0] == products[1])
    fewer, more = (0, 1) if len(opens[0]) <= len(opens[1]) else (1, 0)
    if opens[fewer]:
        size, options = opens[more][0], list(SIZES)
    else:
        rest, remainder = divmod(products[fewer], products[more] or 1)
        _require(not remainder and rest <= 4096)
        if len(opens[more]) == 1:
            return n.unify(opens[more][0], rest)
        size, options = opens[more][0], [d for d in range(1, rest + 1) if rest % d == 0]
    n.offer(size, ("factor", len(opens[0]), len(opens[1])), Stage.SIZE, options)
    raise Unknown(*opens[0], *opens[1])


@_of("Reshape")
def _reshape(n: Node) -> None:
    _vector(n, n["shape"])
    if not is_open(n["shape"].contents):
        _shape(n, n.y, fresh(len(known(n["shape"].contents))))
    xs, ys = n.ranks(n.x, n.y, (1, -1, 1, -1, 0, 0, 2, -2, 3, -3))
    _shape(n, n["shape"], [len(ys)])
    most = min(len(xs), len(ys))
    ends = [(front, back) for front in range(most + 1) for back in range(most + 1 - front)]
    usual = [end for end in ends if sum(end) == max(most - 1 - (len(xs) == len(ys)), 0)]
    front, back = n.choose("kept axes", [*usual[::-1] * 3, *ends], Stage.BROADCAST)
    n.unify(xs[:front] + xs[len(xs) - back :], ys[:front] + ys[len(ys) - back :])
    n.offer(n["allowzero"], "allowzero", Stage.PARAMETER, (0, 0, 0, 1))
    n.solver.post(partial(_same_elements, n, xs, ys))
    n.solver.post(partial(_reshape_target, n, xs, ys))


def _reshape_target(n: Node, xs: list[Term], ys: list[Term]) -> None:
    if is_open(n["shape"].contents):
        sizes, before, literal = ground(ys), ground(xs), known(n["allowzero"] or 0)
        copies, inferred = n.choose(
            "spelling", [*itertools.product((True, False), range(-1, len(ys)))], Stage.TYPE
        )
        target = [
            0 if copies and not literal and before[axis : axis + 1] == [size] else size
            for axis, size in enumerate(sizes)
        ]
        n.unify(n["shape"].contents, [-1 if i == inferred else t for i, t in enumerate(target)])
    else:
        for axis, size in enumerate(known(n["shape"].contents)):
            if is_open(size) or resolve(size) > 0:
                n.unify(size, ys[axis])


@_of("Flatten")
def _flatten(n: Node) -> None:
    _shape(n, n.y, ys := fresh(2))
    xs = known(n.x.shape)
    axis = n.pick(n["axis"], "axis", [1, *range(-len(xs), len(xs) + 1)])
    _require(abs(axis) <= len(xs))
    for part, size, name in ((xs[:axis], ys[0], 0), (xs[axis:], ys[1], 1)):
        if len(part) == 1:
            n.unify(size, part[0])
        else:
            n.function(name, size, lambda *sizes: math.prod(sizes), *_sizes(part))


@_of("Squeeze Unsqueeze")
def _unit_axes(n: Node) -> None:
    short, long = (n.x, n.y) if n.op.name == "Unsqueeze" else (n.y, n.x)
    gains = [len(n["axes"])] if type(n["axes"]) is list else (1, 1, 1, 2, 3)
    few, many = n.ranks(short, long, gains)
    if n["axes"] is None:
        options = [*itertools.combinations(range(len(many)), max(len(many) - len(few), 0))]
        axes = n.choose("axes", options, Stage.PARAMETER)
        n.solver.post(lambda: _require(1 not in ground(few)))
    else:
        axes = _axes(n, len(many), [len(many) - len(few)])
    n.unify([[many[axis] for axis in axes], _without(many, axes)], [[1] * len(axes), few])


@_of("Transpose")
def _transpose(n: Node) -> None:
    xs, ys = n.ranks(n.x, n.y, [0])
    _require(len(xs) == len(ys) <= 6)
    if n["perm"] is None:
        n.unify(ys, xs[::-1])
        return
    orders = [list(order) for order in itertools.permutations(range(len(xs)))]
    perm = n.pick(n["perm"], "perm", [*orders[1:], orders[0]])
    _require(len(perm) == len(xs))
    for place, axis in enumerate(perm):
        n.pick(axis, ("perm", place), range(len(xs)))
    _require(ground(perm) in orders)
    n.unify(ys, [xs[axis] for axis in ground(perm)])


@_of("Expand")
def _expand(n: Node) -> None:
    _vector(n, n["shape"])
    xs, ys = n.ranks(n.x, n.y, (0, 0, 0, 1, 2))
    _require(len(xs) <= len(ys))
    sizes = n["shape"]
    if is_open(sizes.contents) and n.choose("whole", (True, True, False), Stage.RANK):
        n.unify(sizes.contents, ys)
    n.solver.post(lambda: _shape(n, sizes, [len(known(sizes.contents))]))
    n.solver.post(partial(_broadcast, n, ys, [xs, sizes.contents]))


@_of("Tile")
def _tile(n: Node) -> None:
    xs, ys = n.ranks(n.x, n.y, [0])
    n.unify([n["repeats"], xs], [repeats := fresh(len(ys)), fresh(len(ys))])
    for axis, (size, times) in enumerate(zip(xs, repeats, strict=True)):
        n.offer(times, ("repeats", axis), Stage.BROADCAST, (1, 1, 2, 2, 3))
        n.solver.post(partial(_repeated, n, axis, size, times, ys[axis]))


def _repeated(n: Node, axis: int, size: Term, times: Term, result: Term) -> None:
    if known(times) == 1:
        n.unify(size, result)
    else:
        n.function(axis, result, lambda size: size * known(times), (size, SIZES))


@_of("Concat")
def _concat(n: Node) -> None:
    shapes = [resolve(tensor.shape) for tensor in (n.y, *n.operands)]
    if all(map(is_open, shapes)):
        raise Unknown(*shapes)
    rank = len(next(shape for shape in shapes if not is_open(shape)))
    n.unify(shapes, [fresh(rank) for _ in shapes])
    axis, (ys, *parts) = n.axis(rank), map(known, shapes)
    for xs in parts:
        n.unify(_without(xs, [axis]), _without(ys, [axis]))
    _sum(n, ys[axis], [xs[axis] for xs in parts])


@_of("Split")
def _split(n: Node) -> None:
    results = [n.result(index) for index in range(len(n.results))]
    xs, _ = n.ranks(n.x, n.y, [0])
    for result in results:
        _shape(n, result, fresh(len(xs)))
    axis = n.axis(len(xs))
    sizes = [known(result.shape)[axis] for result in results]
    for result in results:
        n.unify(_without(known(result.shape), [axis]), _without(xs, [axis]))
    n.unify(sizes, [sizes[0]] * len(sizes) if n["split"] is None else n["split"])
    n.args["num_outputs"] = len(sizes) if n["split"] is None else None
    _sum(n, xs[axis], sizes)


def _cut_size(size: int, start: int, end: int, step: int) -> int:
    return len(range(*slice(start, end, step or 1).indices(size)))


@_of("Slice")
def _slice(n: Node) -> None:
    lists, length = [tensor for tensor in (n["starts"], n["ends"], n["steps"]) if tensor], Var()
    for tensor in lists:
        _shape(n, tensor, [length])
    xs, ys = n.ranks(n.x, n.y, [0])
    _require(len(xs) == len(ys))
    if type(n["axes"]) is list:
        n.unify(length, len(n["axes"]))
    count = n.pick(length, "count", (1, 1, 1, 2, 2, 3))
    axes = range(count) if n["axes"] is None else _axes(n, len(xs), [count], ordered=True)
    _require(len(axes) == count <= len(xs))
    for tensor in lists:
        n.unify(tensor, fresh(count))
    starts, ends, steps = (*(known(tensor.contents) for tensor in lists), [1] * count)[:3]
    n.unify(_without(xs, axes), _without(ys, axes))
    for i, axis in enumerate(axes):
        bounds = (starts[i], _STARTS), (ends[i], _ENDS), (steps[i], _STEPS)
        n.function(i, ys[axis], _cut_size, (xs[axis], SIZES), *bounds)


@_of("Pad")
def _pad(n: Node) -> None:
    _scalar(n, n["constant_value"])
    xs, ys = n.ranks(n.x, n.y, [0])
    _require(len(xs) == len(ys))
    axes = range(len(xs)) if n["axes"] is None else _axes(n, len(xs), (1, 2), ordered=True)
    n.unify([n["pads"], _without(xs, axes)], [pads := fresh(2 * len(axes)), _without(ys, axes)])
    for i, axis in enumerate(axes):
        margins = (pads[i], _PADS), (pads[len(axes) + i], _PADS)
        n.function(i, ys[axis], lambda *terms: sum(terms), (xs[axis], SIZES), *margins)


@_of("Resize")
def _resize(n: Node) -> None:
    xs, ys = _images(n)
    axes = range(len(xs)) if n["axes"] is None else _axes(n, len(xs), (2, 1), ordered=True)
    n.pick(n["mode"], "mode", ("nearest", "linear", "cubic"))
    n.unify(_without(xs, axes), _without(ys, axes))
    factors = [
        n.choose(axis, (1,) * 7 + (2,) if axis < 2 else (2, 1, 3), Stage.SIZE) for axis in axes
    ]
    for axis, factor in zip(axes, factors, strict=True):
        n.solver.post(partial(_repeated, n, axis, xs[axis], factor, ys[axis]))
    _require(n["scales"] or n["sizes"])
    if n["sizes"]:
        n.unify(n["sizes"], [ys[axis] for axis in axes])
    if n["scales"]:
        n.unify(n["scales"], [] if n["sizes"] else [*map(float, factors)])
    if n["roi"]:
        n.unify(n["roi"], [0.25] * len(axes) + [0.75] * len(axes))


@_of("Gather")
def _gather(n: Node) -> None:
    indices = n["indices"]
    places = n.items(indices.shape, "indices", (1, 0, 0, 1, 2))
    xs, ys = n.ranks(n.x, n.y, [len(places) - 1])
    axis = n.axis(len(xs))
    n.unify(ys, [*xs[:axis], *places, *xs[axis + 1 :]])
    if not places:
        n.unify(indices.contents, [indices.fill])

    def bound() -> None:
        size = known(xs[axis])
        _bound(n, indices, -size, size - 1)
        if not is_open(indices.contents):
            for place, index in enumerate(known(indices.contents)):
                _require(-size <= n.pick(index, ("index", place), range(-size, size)) < size)

    n.solver.post(bound)


# ---- Sources


@_of("Shape")
def _shape_of(n: Node) -> None:
    _vector(n, n.y)
    xs = known(n.x.shape)
    start = n.pick(n["start"], "start", (0, 0, 1, -1))
    end = None if n["end"] is None else n.pick(n["end"], "end", (-1, 1, 2))
    n.unify(n.y, xs[start:end])


@_of("Size")
def _size(n: Node) -> None:
    _shape(n, n.y, [])


@_of("ConstantOfShape")
def _constant_of_shape(n: Node) -> None:
    n.unify(n.y.type, n["value"].type if n["value"] else TensorProto.FLOAT)
    _shape(n, n["value"], [1])
    _vector(n, n.x)
    n.unify(n.x, known(n.y.shape))


@_of("Range")
def _range(n: Node) -> None:
    start, limit, delta = (_scalar(n, operand) for operand in n.operands)
    _shape(n, n.y, [size := Var()])
    n.offer(n.y.type, "type", Stage.PARAMETER, [TensorProto.INT64] * 4 + [TensorProto.FLOAT])
    steps = (limit, SIZES), (start, (0, 0, 1, 2, -1)), (delta, (1, 1, 2))
    n.function("size", size, lambda b, a, step: math.ceil((b - a) / (step or 1)), *steps)


# ---- Reductions and norms


def _keeps(n: Node) -> Term:
    n.offer(n["keepdims"], "keepdims", Stage.COUNT, (1, 0))
    return known(n["keepdims"])


def _reduced(n: Node, axes_among: Callable[[int, Sequence[int]], Sequence[int]]) -> None:
    keeps = _keeps(n)
    counts = [len(n["axes"])] if type(n["axes"]) is list else (1, 1, 2)
    counts = [1] if n.op.name.startswith("Arg") else counts
    ys, xs = n.ranks(n.y, n.x, [0] if keeps else counts)
    axes = axes_among(len(xs), counts if keeps else [len(xs) - len(ys)])
    n.unify(ys, [1 if i in axes else s for i, s in enumerate(xs)] if keeps else _without(xs, axes))


@_of("ReduceSum ReduceMean ReduceProd ReduceMin ReduceMax ReduceL1 ReduceL2 ReduceSumSquare")
@_of("ReduceLogSum ReduceLogSumExp")
def _reduction(n: Node) -> None:
    if n["axes"] is not None:
        _reduced(n, partial(_axes, n))
    elif n.pick(n["noop_with_empty_axes"] or 0, "noop", (0, 1)):
        _pointwise(n)
    elif _keeps(n):
        _reduced(n, lambda rank, _: range(rank))
    else:
        _shape(n, n.y, [])


@_of("ArgMin ArgMax")
def _arg(n: Node) -> None:
    _reduced(n, lambda rank, _: [n.axis(rank)])


@_of("TopK")
def _top(n: Node) -> None:
    _vector(n, n["K"])
    xs, ys = n.ranks(n.x, n.y, [0])
    _shape(n, n.result(1), ys)
    axis = n.axis(len(xs))
    n.unify(ys, [*xs[:axis], count := Var(), *xs[axis + 1 :]])
    n.unify(n["K"], [count])
    n.solver.post(lambda: _require(known(count) <= known(xs[axis])))


@_of("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def _layer_norm(n: Node) -> None:
    _pointwise(n)
    n.offer(n["stash_type"], "stash_type", Stage.PARAMETER, [TensorProto.FLOAT])
    xs = known(n.x.shape)
    axis = n.axis(len(xs))
    for place, weights in enumerate(filter(None, n.operands[1:])):
        n.unify(weights.type, n.x.type)
        if n.choose(("exact", place), (True, True, True, False), Stage.RANK):
            _shape(n, weights, xs[axis:])
        else:
            _broadcasts_to(n, xs, weights, f"weights {place}")


@_of("BatchNormalization InstanceNormalization")
def _channel_norm(n: Node) -> None:
    _pointwise(n)
    n.offer(n["training_mode"], "training_mode", Stage.PARAMETER, [0])
    for operand in n.operands[1:]:
        _vector(n, operand)
    xs = known(n.x.shape)
    _require(len(xs) > 1)
    for operand in n.operands[1:]:
        n.unify([operand.shape, operand.type], [[xs[1]], n.x.type])
    if n["input_var"]:
        _bound(n, n["input_var"], 0.2, 2)


@_of("GroupNormalization")
def _group_norm(n: Node) -> None:
    _channel_norm(n)
    n.offer(n["stash_type"], "stash_type", Stage.PARAMETER, [TensorProto.FLOAT])
    groups = n.pick(n["num_groups"], "num_groups", (2, 1, 3))
    n.solver.post(partial(_repeated, n, 1, Var(), groups, known(n.x.shape)[1]))


# ---- Products and windows


@_of("MatMul MatMulInteger")
def _matmul(n: Node) -> None:
    a, b, *zeros = n.operands
    for zero in zeros:
        _scalar(n, zero, 0, 3)
    if is_open(n.y.shape):
        ranks = [len(known(operand.shape)) for operand in (a, b) if not is_open(operand.shape)]
        if not ranks:
            raise Unknown(*(resolve(tensor.shape) for tensor in (a, b, n.y)))
        n.items(n.y.shape, "result", [max(ranks) + gain for gain in (0, 0, 0, 0, 1, 1, 2, -1)])
    ys = known(n.y.shape)
    left = n.items(a.shape, "left", [len(ys)] * 6 + [len(ys) + 1, 2, 1])
    right = n.items(b.shape, "right", [2, 2, len(ys), len(ys), len(ys), len(ys) + 1, 1])
    _require(left and right)
    last = [*left[-2:-1], *right[1:][-1:]]
    _require(len(ys) == max(len(left[:-2]), len(right[:-2])) + len(last))
    n.unify([left[-1], ys[len(ys) - len(last) :]], [right[-2:][0], last])
    _broadcast(n, ys[: len(ys) - len(last)], [left[:-2], right[:-2]])


@_of("Gemm")
def _gemm(n: Node) -> None:
    n.unify([n["A"].shape, n["B"].shape, n.y.shape], [a := fresh(2), b := fresh(2), ys := fresh(2)])
    a, b = (s[::-1] if n.pick(n[t], t, (0, 1)) else s for s, t in ((a, "transA"), (b, "transB")))
    n.unify([a[1], ys], [b[0], [a[0], b[1]]])
    _broadcasts_to(n, ys, n["C"], "bias")


def _images(n: Node) -> tuple[list[Term], list[Term]]:
    n.offer(n.x.shape, "image", Stage.RANK, (4, 4, 4, 3, 5), fresh)
    xs, ys = n.ranks(n.x, n.y, [0])
    _require(len(xs) == len(ys) > 2)
    n.unify(xs[0], ys[0])
    return xs, ys


def _slide(n: Node, xs: list[Term], ys: list[Term], kernel: list[Term]) -> None:
    count = len(kernel)
    modes = ["NOTSET"] * 4 + (["VALID", "SAME_UPPER", "SAME_LOWER"] if n["pads"] is None else [])
    mode = n.pick(n["auto_pad"], "auto_pad", modes)
    rounds_up = n.pick(n["ceil_mode"] or 0, "ceil_mode", (0, 0, 0, 1))

    def listed(name: str, length: int, usual: int) -> list[Term]:
        items: list[Term] = [usual] * length if n[name] is None else fresh(length)
        n.unify(items, items if n[name] is None else n[name])
        return items

    def size(given: int, window: int, stride: int, dilation: int, *margins: int) -> int:
        span, (front, back, extra) = (window - 1) * dilation + 1, margins
        if n.op.name == "ConvTranspose":
            full = stride * (given - 1) + span - front - back + extra
            return 0 if extra >= stride else given * stride if "SAME" in mode else full
        if "SAME" in mode:
            return -(-given // stride)
        room = given + front + back - span
        return 0 if room < 0 else (-(-room // stride) if rounds_up else room // stride) + 1

    n.unify(listed("kernel_shape", count, 0) if n["kernel_shape"] else kernel, kernel)
    strides, dilations = listed("strides", count, 1), listed("dilations", count, 1)
    pads, extras = listed("pads", 2 * count, 0), listed("output_padding", count, 0)
    for i in range(count):
        margins = [(margin, (0, 0, 1, 1, 2)) for margin in (pads[i], pads[count + i], extras[i])]
        steps = (kernel[i], (1, 2, 3, 3)), (strides[i], _SMALL), (dilations[i], (1, 1, 2))
        n.function(i, ys[2 + i], size, (xs[2 + i], _IMAGE_SIZES), *steps, *margins)


@_of("Conv ConvInteger ConvTranspose")
def _conv(n: Node) -> None:
    _, w, *others = n.operands
    if not is_open(w.shape):
        _shape(n, n.x, fresh(len(known(w.shape))))
    xs, ys = _images(n)
    _shape(n, w, ws := fresh(len(xs)))
    _require(n["output_shape"] is None)
    for other in others:
        _shape(n, other, [] if n.op.name == "ConvInteger" else [ys[1]])
    groups = n.pick(n["group"], "group", (1, 1, 2))
    whole, grouped = (xs[1], ys[1]) if n.op.name == "ConvTranspose" else (ys[1], xs[1])
    n.unify(ws[0], whole)
    _slide(n, xs, ys, ws[2:])
    n.solver.post(partial(_repeated, n, -1, ws[1], groups, grouped))
    n.solver.post(partial(_repeated, n, -2, Var(), groups, whole))


@_of("MaxPool AveragePool LpPool")
def _pool(n: Node) -> None:
    xs, ys = _images(n)
    n.unify([xs[1], n["kernel_shape"]], [ys[1], kernel := fresh(len(xs) - 2)])
    _slide(n, xs, ys, kernel)


@_of("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def _global_pool(n: Node) -> None:
    xs, ys = _images(n)
    n.unify(ys, [*xs[:2], *[1] * (len(xs) - 2)])
