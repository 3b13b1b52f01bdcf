"""Random graphs of operators that compute with sizes. Only ranks are kept valid, so that a graph
runs on some sizes and fails on others."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

SYMBOLS = ("A", "B", "C")
MAX_RANK = 4


class Builder:
    def __init__(self, rng):
        self.rng = rng
        self.nodes, self.constants, self.inputs, self.tensors = [], [], [], []
        for index in range(3):
            shape = [rng.choice((*SYMBOLS, *SYMBOLS, 1, 2, 4)) for _ in range(rng.randint(1, 3))]
            self.inputs.append(helper.make_tensor_value_info(f"x{index}", TensorProto.FLOAT, shape))
            self.tensors.append((f"x{index}", len(shape)))

    def node(self, op, *operands, results=1, **attributes):
        names = [f"t{len(self.nodes)}_{i}" for i in range(results)]
        self.nodes.append(helper.make_node(op, operands, names, **attributes))
        return self.rng.choice(names)

    def constant(self, data, dtype=np.int64):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(data, dtype), name))
        return name

    def tensor(self, rank=None):
        fitting = [t for t in self.tensors if rank in (None, t[1])]
        return self.rng.choice(fitting + fitting[-1:] * 2)

    def size(self, numbers=(0, 1, 2, 3), depth=2):
        """A vector of one integer."""
        rng, kind = self.rng, self.rng.random()
        if kind < 0.3:
            return self.constant([rng.choice(numbers)])
        if kind < 0.75 or depth == 0:
            x, rank = self.tensor()
            return self.node("Gather", self.node("Shape", x), self.constant([rng.randrange(rank)]))
        a = self.size((-2, -1, 1, 2), depth - 1)
        op = rng.choice(("Add", "Sub", "Mul", "Min", "Max", "Div", "Mod", "Neg", "Abs", "Where"))
        if op in ("Neg", "Abs"):
            return self.node(op, a)
        if op in ("Div", "Mod"):
            attributes = {"fmod": rng.randrange(2)} if op == "Mod" else {}
            return self.node(op, a, self.constant([rng.choice((-2, 2, 3))]), **attributes)
        b = self.size((-1, 0, 1, 2), depth - 1)
        if op == "Where":
            test = rng.choice(("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"))
            return self.node(op, self.node(test, a, b), a, self.size(depth=0))
        return self.node(op, a, b)

    def sizes(self, count, numbers):
        return self.node("Concat", *(self.size(numbers) for _ in range(count)), axis=0)

    def reshape(self, x, _):
        rank = self.rng.randint(1, 3)
        target = [self.size((0, 1, 2)) for _ in range(rank)]
        if self.rng.random() < 0.7:
            target[self.rng.randrange(rank)] = self.constant([-1])
        target = self.node("Concat", *target, axis=0)
        return self.node("Reshape", x, target, allowzero=self.rng.randrange(2)), rank

    def slice(self, x, rank):
        numbers = (-(2**63), -3, -1, 0, 0, 1, 2, 2**63 - 1)
        axis = self.constant([self.rng.randrange(-rank, rank)])
        step = self.constant([self.rng.choice((1, 1, 1, 2, -1, -2))])
        return self.node("Slice", x, self.size(numbers), self.size(numbers), axis, step), rank

    def broadcast(self, x, rank):
        other, other_rank = self.tensor()
        return self.node(self.rng.choice(("Add", "Max")), x, other), max(rank, other_rank)

    def expand(self, x, rank):
        count = self.rng.randint(1, 3)
        return self.node("Expand", x, self.sizes(count, (1, 1, 2))), max(rank, count)

    def concat(self, x, rank):
        return self.node("Concat", x, self.tensor(rank)[0], axis=self.rng.randrange(rank)), rank

    def mat_mul(self, x, rank):
        other, other_rank = self.tensor()
        result = max(rank, other_rank) - (min(rank, other_rank) == 1)
        return self.node("MatMul", x, other), result

    def transpose(self, x, rank):
        return self.node("Transpose", x, perm=self.rng.sample(range(rank), rank)), rank

    def tile(self, x, rank):
        return self.node("Tile", x, self.sizes(rank, (1, 1, 2))), rank

    def pad(self, x, rank):
        pads = [self.rng.choice((0, 0, 1, -1)) for _ in range(2 * rank)]
        return self.node("Pad", x, self.constant(pads)), rank

    def split(self, x, rank):
        return self.node("Split", x, results=2, num_outputs=2, axis=self.rng.randrange(rank)), rank

    def axis(self, x, rank):
        op, change = self.rng.choice((("Squeeze", -1), ("Unsqueeze", 1), ("ReduceSum", 0)))
        return self.node(op, x, self.constant([self.rng.randrange(rank)])), rank + change

    def flatten(self, x, rank):
        return self.node("Flatten", x, axis=self.rng.randint(-rank, rank)), 2

    def range(self, *_):
        ends = [self.node("Squeeze", self.size()) for _ in range(2)]
        numbers = self.node("Range", *ends, self.constant(self.rng.choice((1, 1, 2, -1))))
        return self.node("Cast", numbers, to=TensorProto.FLOAT), 1

    def window(self, x, _):
        rng = self.rng
        x = self.node("Reshape", x, self.constant([1, 1, -1]))
        kernel, op = (
            rng.randint(1, 3),
            rng.choice(("Conv", "ConvTranspose", "MaxPool", "AveragePool")),
        )
        attributes = {"kernel_shape": [kernel], "strides": [rng.randint(1, 3)]}
        if rng.random() < 0.3:
            attributes["auto_pad"] = rng.choice(("SAME_UPPER", "SAME_LOWER", "VALID"))
        else:
            attributes["pads"] = [rng.randrange(kernel), rng.randrange(kernel)]
        if rng.random() < 0.3:
            attributes["dilations"] = [2]
        if op == "ConvTranspose":  # which crashes ONNX Runtime on an empty image
            x = self.node("Pad", x, self.constant([0, 0, 0, 0, 0, 1]))
        if op.endswith("Pool"):
            return self.node(op, x, ceil_mode=rng.randrange(2), **attributes), 3
        return self.node(op, x, self.constant([[[1] * kernel]], np.float32), **attributes), 3


def random_model(rng):
    b = Builder(rng)
    steps = [b.reshape, b.slice, b.broadcast] * 3
    steps += [b.expand, b.concat, b.mat_mul, b.transpose, b.tile, b.pad, b.split, b.axis]
    steps += [b.flatten, b.range, b.window]
    for _ in range(rng.randint(1, 6)):
        name, rank = rng.choice(steps)(*b.tensor())
        if 1 <= rank <= MAX_RANK:
            b.tensors.append((name, rank))
    graph = helper.make_graph(b.nodes, "random", b.inputs, [], b.constants)
    opset = helper.make_opsetid("", rng.choice((19, 22)))
    return helper.make_model(graph, opset_imports=[opset], ir_version=10)
