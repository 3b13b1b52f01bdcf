"""Seeded random graphs of shape, cast and elementwise operators, with If, Loop and functions.

A node is proposed, run on the values that the graph has at one choice of sizes, and kept if ONNX
Runtime accepts it. Much then holds by coincidence, and only at those sizes. Elements are small
multiples of a quarter, so that arithmetic on them is exact.
"""

import math
import random
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from rewire import _referee

OPSETS = [11, 12, 13, 14, 15, 17, 18, 21, 23, 24]
TYPES = ["float32"] * 3 + ["float16", "float64", "int64", "int32", "int8", "bool"]
SYMBOLS = ["A", "B", "C"]
LAST = 2**63 - 1
MAX_ELEMENTS = 500
MAX_NESTING = 2
LOCAL = "local"  # the domain of functions


class Rejected(Exception):
    """ONNX Runtime does not accept a model or a feed, or a proposal does not fit."""


def run(model, feeds):
    """Yields the outputs for each feed, or None where the model rejects it."""
    try:
        session = _referee.open_session(model)
    except Exception as error:
        raise Rejected from error
    for feed in feeds:
        try:
            yield session.run(None, feed)
        except Exception:
            yield None


def reads(nodes):
    """The names that these nodes and their subgraphs take from outside, in order."""
    names, own = [], {""}
    for node in nodes:
        names += node.input
        own.update(node.output)
        for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            names += reads(graph.node)
            own.update(value.name for value in graph.input)
    return [name for name in dict.fromkeys(names) if name not in own]


def is_past_the_promise(node, operands):
    """Whether a node gets operands that ONNX Runtime accepts, but the promise leaves out."""
    attributes = {attribute.name: attribute.i for attribute in node.attribute}
    if node.op_type == "Concat":  # an empty operand may have any shape; the result is unwritten
        return len({tuple(np.delete(x.shape, attributes["axis"])) for x in operands}) > 1
    if node.op_type == "Reshape" and attributes.get("allowzero"):
        return {0, -1} <= set(operands[1]) and operands[0].shape.count(0) > 1
    return node.op_type == "Softmax" and not operands[0].size  # it may be attention's


@dataclass(eq=False)
class Value:
    name: str
    array: np.ndarray
    makers: tuple = ()  # the nodes that are still to compute it

    @property
    def rank(self):
        return self.array.ndim

    @property
    def type(self):
        return helper.np_dtype_to_tensor_dtype(self.array.dtype)

    def declare(self, shape=None):
        return helper.make_tensor_value_info(self.name, self.type, shape or [None] * self.rank)


class RandomGraph:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.opset = self.pick(OPSETS)
        self.nodes, self.constants, self.functions, self.values = [], [], [], {}
        self.nesting = 0
        # In one graph in four, sizes of 0 and 1 are the rule, and are declared too.
        sizes = [0, 1, 1, 2] if self.chance(0.25) else [1, 2, 2, 3, 4]
        self.sizes = {symbol: self.pick(sizes) for symbol in SYMBOLS}
        self.inputs = {}
        for shape, dtype in self.input_types(sizes):
            self.inputs[self.value(self.draw(shape, dtype, self.sizes))] = shape
        self.tensors = list(self.inputs)
        proposals = self.usual_proposals()
        self.proposals = proposals + self.random.sample(proposals, 3) * 8
        self.grow(self.pick([6, 12, 20]))

    def input_types(self, sizes):
        for _ in range(self.pick([1, 2, 3])):
            rank = self.pick([0, *[1, 2, 3] * 3])
            shape = [self.pick([*SYMBOLS, *SYMBOLS, *sizes[::2], 1]) for _ in range(rank)]
            yield shape, self.pick(TYPES)

    def usual_proposals(self):
        proposals = [getattr(self, name) for name in dir(self) if name.startswith("propose_")]
        return proposals + [self.propose_binary, self.propose_unary, self.propose_cast] * 2

    def grow(self, steps):
        for _ in range(steps):
            nodes, tensors = len(self.nodes), len(self.tensors)
            with suppress(Rejected):
                self.tensors.append(self.pick(self.proposals)(self.tensor()))
                continue
            del self.nodes[nodes:], self.tensors[tensors:]

    def model(self):
        read = {name for node in self.nodes for name in reads([node])}
        outputs = [t for t in self.tensors if t.name not in read or self.chance(0.1)]
        inputs = [value.declare(shape) for value, shape in self.inputs.items()]
        outputs = [value.declare() for value in dict.fromkeys(outputs or self.tensors[-1:])]
        read |= {output.name for output in outputs}
        constants = [constant for constant in self.constants if constant.name in read]
        return self.wrap(self.nodes, inputs, outputs, constants)

    def feeds(self, model):
        """Inputs that the model accepts, at the chosen sizes and others, 0 and 1 among them."""
        choices = [self.sizes, dict.fromkeys(SYMBOLS, 1), dict.fromkeys(SYMBOLS, 0)]
        choices += [self.sizes | {symbol: size} for symbol in SYMBOLS for size in (0, 1, 5)]
        choices += [{symbol: self.pick(range(5)) for symbol in SYMBOLS} for _ in range(4)]
        feeds = [
            {v.name: self.draw(shape, v.array.dtype, sizes) for v, shape in self.inputs.items()}
            for sizes in choices
        ]
        feeds = [feed for feed, arrays in zip(feeds, run(model, feeds), strict=True) if arrays]
        names = [name for node in self.nodes for name in node.output]
        outputs = [*map(helper.make_empty_tensor_value_info, names), *model.graph.output]
        outputs = list({output.name: output for output in outputs}.values())
        exposed = self.wrap(self.nodes, model.graph.input, outputs, model.graph.initializer)
        constants = {c.name: numpy_helper.to_array(c) for c in self.constants}
        return [
            feed
            for feed, arrays in zip(feeds, run(exposed, feeds), strict=True)
            if arrays
            and self.is_promised(constants | feed | dict(zip(names, arrays, strict=False)))
        ]

    def is_promised(self, arrays):
        return not any(
            is_past_the_promise(node, [arrays.get(name) for name in node.input])
            for node in self.nodes
        )

    # ---- Building

    def wrap(self, nodes, inputs, outputs, constants):
        graph = helper.make_graph(nodes, "random", inputs, outputs, constants)
        opsets = self.opsets(local=bool(self.functions))
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=10, functions=self.functions
        )

    def opsets(self, local):
        return [helper.make_opsetid("", self.opset), *[helper.make_opsetid(LOCAL, 1)] * local]

    def chance(self, share):
        return self.random.random() < share

    def draw(self, shape, dtype, sizes):
        shape = [sizes.get(size, size) for size in shape]
        numbers = [self.random.randint(-12, 12) / 4 for _ in range(math.prod(shape))]
        array = np.array(numbers).reshape(shape)
        return np.asarray(array > 0 if dtype == "bool" else array, dtype)

    def value(self, array):
        name = f"v{len(self.values) + 1}"
        self.values[name] = Value(name, array)
        return self.values[name]

    def constant(self, data, dtype="int64"):
        value = self.value(np.array(data).astype(dtype))
        self.constants.append(numpy_helper.from_array(value.array, value.name))
        return value

    def unrun(self, name, *operands, results=1, **attributes):
        """A node's results, such as a sequence, which `op` computes only along with a reader."""
        operands = [self.constant(x) if isinstance(x, list) else x for x in operands]
        values = [self.value(None) for _ in range(results)]
        names = [x.name if x else "" for x in operands]
        node = helper.make_node(name, names, [value.name for value in values], **attributes)
        values[0].makers = [*(maker for x in operands if x for maker in x.makers), node]
        return values

    def op(self, name, *operands, **options):
        """Adds a node, and returns one of its results. A list stands for a constant."""
        values = self.unrun(name, *operands, **options)
        nodes, values[0].makers = values[0].makers, ()
        given = [self.values[name] for name in reads(nodes)]
        outputs = [helper.make_empty_tensor_value_info(value.name) for value in values]
        alone = self.wrap(nodes, [x.declare() for x in given], outputs, [])
        (arrays,) = run(alone, [{x.name: x.array for x in given}])
        if arrays is None or any(a.size > MAX_ELEMENTS or a.ndim > 6 for a in arrays):
            raise Rejected
        self.nodes += nodes
        for value, array in zip(values, arrays, strict=True):
            value.array = array
        self.tensors += values[1:]
        return values[0]

    def with_axes(self, name, x, axes, operand_since=13, **attributes):
        if self.opset >= operand_since:
            return self.op(name, x, axes, **attributes)
        return self.op(name, x, axes=axes, **attributes)

    def nested(self, x, like=None):
        """Grows nodes from `x` in a scope of their own. Returns them and their last result, which
        has the type and rank of `like`."""
        if self.nesting == MAX_NESTING:
            raise Rejected
        outer = self.nodes, self.tensors
        self.nodes, self.tensors = [], [*self.tensors, x]
        self.nesting += 1
        try:
            self.grow(self.pick([0, 1, 2, 4]))
            fitting = [t for t in self.tensors if not like or t.rank == like.rank]
            if not fitting:
                raise Rejected
            last = fitting[-1]
            if like and last.type != like.type:
                return self.nodes, self.op("Cast", last, to=like.type)
            is_own = any(last.name in node.output for node in self.nodes)
            return self.nodes, last if is_own else self.op("Identity", last)
        finally:
            self.nodes, self.tensors = outer
            self.nesting -= 1

    # ---- Choosing operands

    def tensor(self):
        return self.tensors[-1] if self.chance(0.6) else self.pick(self.tensors)

    def axes(self, rank, most=2):
        if not rank:
            raise Rejected
        axes = self.random.sample(range(rank), self.random.randint(1, min(rank, most)))
        return [axis - rank * self.chance(0.4) for axis in axes]

    def axis(self, x):
        return self.axes(x.rank)[0]

    def number(self, x, shape=()):
        return self.constant(np.full(shape, self.pick([0, 0, 1, 1, 2, -1, 3])), x.array.dtype)

    def partner(self, x):
        if self.chance(0.5):
            return self.pick([t for t in self.tensors if t.type == x.type])
        shape = [self.pick([1, size]) for size in (1, *x.array.shape)][self.pick([0, 1, 2, 9]) :]
        if self.chance(0.7):
            return self.number(x, shape)
        return self.constant(self.draw(shape, x.array.dtype, {}), x.array.dtype)

    def read_size(self, x, axis):
        if self.opset >= 15 and self.chance(0.3):
            return self.op("Shape", x, start=axis, end=axis + 1 or x.rank)
        shape = self.op("Shape", x)
        if self.chance(0.5):
            return self.op("Slice", shape, [axis], [axis + 1 or LAST])
        return self.with_axes("Unsqueeze", self.op("Gather", shape, self.constant(axis)), [0])

    def size(self, wanted):
        """A tensor of one integer, which is `wanted` at the chosen sizes."""
        axes = [(t, axis) for t in self.tensors for axis in range(-t.rank, t.rank)]
        if not axes or self.chance(0.3):
            return self.constant([wanted])
        equal = [(t, axis) for t, axis in axes if t.array.shape[axis] == wanted]
        size = self.read_size(*self.pick(equal if equal and self.chance(0.8) else axes))
        found = int(size.array[0])
        if found == wanted:
            return size
        if found and wanted % found == 0:
            return self.op("Mul", size, self.size(wanted // found))
        if wanted > 0 and found // 2 == wanted:
            return self.op("Div", size, [2])
        if self.chance(0.5):
            return self.op("Sub", [wanted + found], size)
        return self.op("Add", size, [wanted - found])

    def size_list(self, wanted):
        if not wanted or self.chance(0.3):
            return self.constant(wanted)
        sizes = [self.size(int(n)) for n in wanted]
        if self.chance(0.9) or max(map(abs, wanted)) >= 2**31:
            return self.op("Concat", *sizes, axis=0)
        narrow = [self.op("Cast", size, to=TensorProto.INT32) for size in sizes]
        return self.op("Cast", self.op("Concat", *narrow, axis=0), to=TensorProto.INT64)

    def scalar_size(self, wanted):
        return self.with_axes("Squeeze", self.size(wanted), [0])

    def condition(self):
        if self.chance(0.3):
            return self.constant(self.pick([0, 1]), bool)
        test = self.pick(["Equal", "Greater", "Less"])
        return self.op(
            test, self.scalar_size(self.pick(range(4))), self.constant(self.pick(range(3)))
        )

    # ---- Proposals

    def propose_if(self, x):
        first_nodes, first = self.nested(x)
        second_nodes, second = self.nested(x, like=first)
        return self.op(
            "If",
            self.condition(),
            then_branch=helper.make_graph(first_nodes, "then", [], [first.declare()]),
            else_branch=helper.make_graph(second_nodes, "else", [], [second.declare()]),
        )

    def propose_loop(self, x):
        turn, going, carried = map(self.value, (np.array(0), np.array(True), x.array))
        self.tensors.append(turn)
        try:
            nodes, result = self.nested(carried, like=x)
        finally:
            self.tensors.pop()
        goes_on = self.value(going.array)
        if self.chance(0.7):
            nodes.append(helper.make_node("Identity", [going.name], [goes_on.name]))
        else:
            nodes.append(
                helper.make_node("Less", [turn.name, self.constant(1).name], [goes_on.name])
            )
        inputs, outputs = [turn, going, carried], [goes_on, result]
        trips = self.scalar_size(self.pick(range(4)))
        # ONNX Runtime's sizes for the scan of a loop that never runs depend on what it can infer.
        if self.chance(0.4) and result.array.shape == x.array.shape:
            trips = self.op("Add", self.op("Abs", trips), self.constant(1))
            outputs.append(self.value(x.array))
            nodes.append(helper.make_node("Identity", [carried.name], [outputs[-1].name]))
        ends = [[value.declare() for value in values] for values in (inputs, outputs)]
        body = helper.make_graph(nodes, "body", *ends)
        return self.op(
            "Loop", trips, self.constant(1, bool), x, results=len(outputs) - 1, body=body
        )

    def propose_call(self, x):
        nodes, result = self.nested(x)
        name, parameters = f"F{len(self.functions)}", reads(nodes)
        opsets = self.opsets(local=True)
        self.functions.append(
            helper.make_function(LOCAL, name, parameters, [result.name], nodes, opsets)
        )
        arguments = [self.values[parameter] for parameter in parameters]
        first = self.op(name, *arguments, domain=LOCAL)
        if x not in arguments or (first.type, first.rank) != (x.type, x.rank):
            return first
        return self.op(name, *[first if a is x else a for a in arguments], domain=LOCAL)

    def propose_cast(self, x):
        if self.chance(0.2):
            return self.op("CastLike", x, self.pick(self.tensors))
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(self.pick(TYPES))))

    def propose_unary(self, x):
        names = ["Neg", "Abs", "Relu", "Relu", "Floor", "Sign", "Identity", "Dropout"]
        return self.op("Not" if x.array.dtype == bool else self.pick(names), x)

    def propose_binary(self, x):
        names = ["Add", "Sub", "Mul", "Min", "Max"] * 2 + ["Equal", "Less", "GreaterOrEqual"]
        name = self.pick(["And", "Or", "Xor"] if x.array.dtype == bool else names)
        return self.op(name, *self.random.sample([x, self.partner(x)], 2))

    def propose_division(self, x):
        divisor = self.constant(self.pick([1, 2, -2, 4]), x.array.dtype)
        if self.chance(0.7):
            return self.op("Div", x, divisor)
        return self.op("Mod", x, divisor, fmod=self.pick([0, 1]))

    def propose_bounds(self, x):
        if self.chance(0.5):
            return self.op(self.pick(["Min", "Max"]), x, self.number(x))
        return self.op("Clip", x, *[self.number(x) if self.chance(0.7) else None for _ in "ab"])

    def propose_where(self, x):
        if self.chance(0.3):
            condition = self.constant(self.pick([0, 1, [1], [[0]]]), bool)
        else:
            condition = self.op(self.pick(["Equal", "Greater"]), x, self.partner(x))
        return self.op("Where", condition, *self.random.sample([x, self.partner(x)], 2))

    def propose_shape(self, x):
        if self.chance(0.4):
            return self.size(self.pick(range(6)))
        return self.op(self.pick(["Shape", "Shape", "Size"]), x)

    def propose_reshape(self, x):
        target = list(x.array.shape)
        for _ in range(self.pick([0, 1, 1, 2])):
            at = self.random.randint(0, len(target))
            whole = math.prod(target[at : at + 2])
            parts = [[whole], [1, whole], target[at : at + 2][::-1]]
            target[at : at + 2] = self.pick(parts + [[2, whole // 2]] * (whole % 2 == 0))
        zero = {"allowzero": 1} if self.opset >= 14 and self.chance(0.4) else {}
        for at, size in enumerate(x.array.shape[: len(target)]):
            if target[at] == size and not zero and self.chance(0.3):
                target[at] = 0
        if target and self.chance(0.4):
            target[self.pick(range(len(target)))] = -1
        return self.op("Reshape", x, self.size_list(target), **zero)

    def propose_flatten(self, x):
        return self.op("Flatten", x, axis=self.random.randint(-x.rank, x.rank))

    def propose_squeeze(self, x):
        ones = [axis for axis in self.axes(x.rank, 5) if x.array.shape[axis] == 1]
        return self.with_axes("Squeeze", x, ones) if ones else self.propose_unsqueeze(x)

    def propose_unsqueeze(self, x):
        return self.with_axes("Unsqueeze", x, self.axes(x.rank + self.pick([1, 1, 2])))

    def propose_transpose(self, x):
        if x.rank < 2 or self.chance(0.2):
            return self.op("Transpose", x)
        return self.op("Transpose", x, perm=self.random.sample(range(x.rank), x.rank))

    def propose_expand(self, x):
        target = [self.pick([1, 2, 3] if n == 1 else [1, n]) for n in (1, *x.array.shape)]
        return self.op("Expand", x, self.size_list(target[self.pick([0, 1, 1, 2]) :]))

    def propose_tile(self, x):
        return self.op("Tile", x, self.size_list([self.pick([1, 1, 2]) for _ in range(x.rank)]))

    def propose_slice(self, x):
        axes = self.axes(x.rank)
        starts = self.size_list([self.pick([0, 0, 0, 1, 2, -1, -2, -9]) for _ in axes])
        ends = self.size_list(
            [self.pick([x.array.shape[axis]] * 2 + [0, 1, 2, -1, -9, 9]) for axis in axes]
        )
        steps = [self.pick([1, 1, 2, -1]) for _ in axes] if self.chance(0.4) else None
        if self.chance(0.3):
            ends = [LAST if step > 0 else -LAST for step in steps or [1] * len(axes)]
        return self.op("Slice", x, starts, ends, axes, steps)

    def propose_halves(self, x):
        axis = self.axis(x)
        middle = self.size(x.array.shape[axis] // 2)
        self.tensors.append(self.op("Slice", x, [0], middle, [axis]))
        return self.op("Slice", x, middle, [LAST], [axis])

    def propose_split(self, x):
        count = {"num_outputs": 2} if self.opset >= 18 else {}
        return self.op("Split", x, axis=self.axis(x), results=2, **count)

    def propose_concat(self, x):
        if self.nesting:  # where is_promised cannot look
            raise Rejected
        axis = self.axis(x)
        others = np.delete(x.array.shape, axis).tolist()
        fitting = [
            t
            for t in self.tensors
            if (t.type, t.rank) == (x.type, x.rank)
            and np.delete(t.array.shape, axis).tolist() == others
        ]
        parts = [x, *self.random.choices(fitting, k=self.pick([0, 1, 1, 2]))]
        return self.op("Concat", *self.random.sample(parts, len(parts)), axis=axis)

    def propose_gather(self, x):
        indices = self.constant(self.pick([0, -1, 1, [0], [1, 0], [[0, -1]]]))
        return self.op("Gather", x, indices, axis=self.axis(x))

    def propose_pad(self, x):
        axes = self.axes(x.rank) if self.opset >= 18 and self.chance(0.4) else []
        pads = [self.pick([0] * 6 + [1, 2]) for _ in range(2 * (len(axes) or x.rank))]
        return self.op("Pad", x, pads or None, self.number(x), *[axes] * bool(axes))

    def propose_fill(self, x):
        fill = numpy_helper.from_array(self.number(x, [1]).array)
        return self.op("ConstantOfShape", self.op("Shape", x), value=fill)

    def propose_range(self, x):
        limit = self.op("Gather", self.op("Shape", x), self.constant(self.axis(x)))
        start, step = self.pick([(0, 1), (0, 1), (1, 1), (0, 2), (3, -1)])
        return self.op("Range", self.constant(start), limit, self.constant(step))

    def propose_dense(self, x):
        shape = [x.array.shape[self.axis(x)], self.pick([1, 2, 4])]
        weights = self.constant(self.draw(shape, x.array.dtype, {}), x.array.dtype)
        return self.op("MatMul", x, weights)

    def propose_reduction(self, x):
        name = self.pick(["ReduceSum", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceL1"])
        since = 13 if name == "ReduceSum" else 18
        if self.chance(0.1):
            return self.op(name, x, keepdims=self.pick([0, 1]))
        # ONNX Runtime ignores a negative axis when it reduces an empty tensor.
        axes, keep = [axis % x.rank for axis in self.axes(x.rank)], self.pick([0, 1])
        reduced = self.with_axes(name, x, axes, since, keepdims=keep)
        return self.with_axes("Unsqueeze", reduced, axes) if self.chance(0.4) else reduced

    def propose_extreme(self, x):
        axis, last = self.axis(x) % x.rank, {"select_last_index": 1} if self.opset > 11 else {}
        if self.chance(0.3):
            return self.op("Hardmax", x, axis=axis)
        name, keep = self.pick(["ArgMax", "ArgMin"]), self.pick([0, 1])
        return self.op(name, x, axis=axis, keepdims=keep, **self.pick([{}, last]))

    def propose_sequence(self, x):
        # Only like items are stacked: ONNX Runtime lets an empty one of any shape pass.
        is_stacked, is_split = self.chance(0.4), self.chance(0.5)
        if is_split:
            axis = self.axis(x)
            sizes = self.pick([None, 1, *[2, [1, x.array.shape[axis] - 1]] * (not is_stacked)])
            parts = [] if sizes is None else [self.constant(sizes)]
            keep = self.pick([0, 1])
            (items,) = self.unrun("SplitToSequence", x, *parts, axis=axis, keepdims=keep)
        else:
            other = x if is_stacked else self.partner(x)
            (items,) = self.unrun("SequenceConstruct", x, *[other] * self.pick([0, 1]))
        while not (is_split and is_stacked) and self.chance(0.3):
            edit = self.pick([["SequenceErase", items], ["SequenceInsert", items, x]])
            place = [self.constant(self.pick([0, 1, -1]))] * self.pick([0, 1])
            (items,) = self.unrun(*edit, *place)
        if is_stacked:
            return self.op("ConcatFromSequence", items, axis=self.axis(x), new_axis=1)
        if self.chance(0.3):
            return self.op("SequenceLength", items)
        return self.op("SequenceAt", items, self.constant(self.pick([0, 1, -1, -2])))

    def propose_quantized(self, x):
        def grid():
            scale = self.constant(self.pick([0.25, 0.25, 0.125]), "float32")
            return scale, self.constant(self.pick([0, 0, 100]), dtype)

        dtype = self.pick(["uint8", "int8"])
        scale, zero = grid()
        x = self.op("QuantizeLinear", x, scale, zero)
        layouts = [self.propose_transpose, self.propose_flatten, self.propose_unsqueeze]
        x = self.op("DequantizeLinear", self.pick([*layouts, lambda x: x])(x), scale, zero)
        x = self.pick([*layouts, self.propose_unary, lambda x: self.op("Add", x, x)])(x)
        return self.op("QuantizeLinear", x, *self.pick([(scale, zero), grid()]))

    def propose_one_hot(self, x):
        places, count = self.op("Cast", x, to=TensorProto.INT64), self.pick([1, 2, 3])
        if self.chance(0.5):
            hot = self.op("OneHot", places, self.constant(count), self.constant([0, 1], "float32"))
        else:
            equal = self.op("Equal", self.with_axes("Unsqueeze", places, [-1]), [*range(count)])
            hot = self.op("Cast", equal, to=TensorProto.FLOAT)
        return self.op(
            "MatMul", hot, self.constant(self.draw([count, 2], "float32", {}), "float32")
        )

    def propose_lookup(self, x):
        places = self.op("Cast", x, to=TensorProto.INT64)
        table = self.constant(self.draw([3, self.pick([1, 2])], "float32", {}), "float32")
        return self.op("Gather", table, self.op("Mod", places, self.constant(3)))

    def propose_scatter(self, x):
        if not x.rank:
            raise Rejected
        limit = self.scalar_size(len(x.array))
        rows = self.op("Range", self.constant(0), limit, self.constant(1))
        return self.op("ScatterND", x, self.with_axes("Unsqueeze", rows, [1]), self.partner(x))

    def propose_enlarge(self, x):
        if not x.rank:
            raise Rejected
        scales = self.constant([self.pick([1, 1, 2, 1.5, 0.5]) for _ in range(x.rank)], "float32")
        region = None if self.opset >= 13 else self.constant([], "float32")
        return self.op("Resize", x, region, scales, nearest_mode=self.pick(["floor", "ceil"]))
