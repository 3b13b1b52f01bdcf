"""Seeded random networks: convolutions, products, norms and activations among changes of layout.

Their arithmetic rounds, so they hold no operator that would turn a rounding error into a jump.
"""

import math

import numpy as np

from random_graphs import SYMBOLS, RandomGraph, Rejected

ACTIVATIONS = ["Relu", "Relu", "Neg", "Abs", "Tanh", "Sigmoid", "HardSigmoid", "LeakyRelu", "Erf"]
SHARED_PROPOSALS = ["reshape", "flatten", "squeeze", "unsqueeze", "transpose", "expand", "tile"]
SHARED_PROPOSALS += ["slice", "halves", "split", "concat", "gather", "fill", "bounds"]
SHARED_PROPOSALS += ["if", "loop", "call"]


class RandomLayers(RandomGraph):
    def input_types(self, sizes):
        shape = [self.pick([*SYMBOLS, *sizes, 2, 4, 6]) for _ in range(self.pick([2, 3, 3, 4, 4]))]
        if len(shape) > 2 and self.chance(0.2):  # for the rules that fill vector registers
            shape[1] = 16
        dtype = self.pick(["float32"] * 6 + ["float16", "float64"])
        return [(shape, dtype)] * self.pick([1, 1, 2])

    def usual_proposals(self):
        own = [name for name in vars(RandomLayers) if name.startswith("propose_")]
        names = own + [f"propose_{name}" for name in SHARED_PROPOSALS]
        names += ["propose_step", "propose_transposed", "propose_reshaped", "propose_conv"] * 3
        return [getattr(self, name) for name in names]

    def grow(self, steps):
        super().grow(steps if self.nesting else steps // 2)

    # ---- Choosing operands

    def tensor(self):
        floats = [t for t in self.tensors if t.array.dtype.kind == "f"]
        return floats[-1] if self.chance(0.85) else self.pick(floats)

    def weights(self, x, shape):
        return self.constant(self.draw(shape, "float32", {}) / 4, x.array.dtype)

    def positive(self, x, shape):
        return self.constant(abs(self.draw(shape, "float32", {})) + 0.5, x.array.dtype)

    def maybe(self, value):
        return value if self.chance(0.6) else None

    def channels(self, x, least_rank=3):
        if x.rank < least_rank or not x.array.shape[1]:
            raise Rejected
        return x.array.shape[1]

    def along_an_axis(self, x):
        """The shape of a number, or of a vector that broadcasts along one axis of `x`."""
        if not x.rank or self.chance(0.25):
            return [1] * self.random.randint(0, x.rank)
        axis = self.pick([1, -1, self.axis(x)]) % x.rank
        return [1] * self.pick([0, axis]) + [x.array.shape[axis]] + [1] * (x.rank - 1 - axis)

    def by_spatial_axis(self, x, choices):
        return [self.pick(choices) for _ in range(x.rank - 2)]

    def window(self, x):
        """The attributes that convolutions and pools share."""
        pads = self.by_spatial_axis(x, [0, 1]) + self.by_spatial_axis(x, [0, 1])
        mode = self.pick(["VALID", "SAME_UPPER", "SAME_LOWER"])
        padding = self.pick([{}, {}, {"pads": pads}, {"pads": pads}, {"auto_pad": mode}])
        return padding | self.pick([{}, {}, {"strides": self.by_spatial_axis(x, [1, 2])}])

    def reduced(self, name, x, axes, **attributes):
        return self.with_axes(name, x, axes, 13 if name == "ReduceSum" else 18, **attributes)

    def some_steps(self, x):
        for _ in range(self.pick([1, 1, 2, 3])):
            self.tensors.append(x)
            x = self.pick([*self.proposals, *[self.propose_activation] * 8])(x)
        return x

    # ---- Changes of layout that are undone

    def propose_transposed(self, x):
        if x.rank < 2:
            raise Rejected
        axes = list(range(x.rank))
        perm = self.pick([[0, axes[-1], *axes[1:-1]], self.random.sample(axes, x.rank)])
        y = self.some_steps(self.op("Transpose", x, perm=perm))
        if y.rank != x.rank:
            return self.propose_transpose(y)
        return self.op("Transpose", y, perm=np.argsort(perm).tolist())

    def propose_reshaped(self, x):
        change = self.pick([self.propose_reshape, self.propose_unsqueeze, self.propose_flatten])
        y = self.some_steps(change(x))
        if y.array.size == x.array.size and self.chance(0.7):
            return self.op("Reshape", y, self.op("Shape", x))
        return self.pick([self.propose_reshape, self.propose_squeeze, self.propose_flatten])(y)

    def propose_rejoined(self, x):
        axis = self.axis(x)
        self.op("Split", x, axis=axis, results=2, **{"num_outputs": 2} if self.opset >= 18 else {})
        parts = [self.values[name] for name in self.nodes[-1].output]
        parts = [self.propose_activation(part) if self.chance(0.4) else part for part in parts]
        return self.op("Concat", *self.random.sample(parts, 2), axis=axis)

    # ---- Layers

    def propose_conv(self, x):
        channels = self.channels(x)
        group = self.pick([1, 1, channels, math.gcd(channels, 2)])
        outputs, kernel = (
            group * self.pick([1, 2, 3, 16 // group or 1]),
            self.by_spatial_axis(x, [1, 1, 2, 3]),
        )
        attributes = self.window(x) | {"group": group}
        if "auto_pad" not in attributes and self.chance(0.2):
            attributes["dilations"] = self.by_spatial_axis(x, [1, 2])
        name, shape = "Conv", [outputs, channels // group]
        if self.chance(0.2):
            name, shape = "ConvTranspose", [channels, outputs // group]
        bias = self.maybe(self.weights(x, [outputs]))
        return self.op(name, x, self.weights(x, shape + kernel), bias, **attributes)

    def propose_pool(self, x):
        self.channels(x)
        if self.chance(0.3):
            return self.op(self.pick(["GlobalAveragePool", "GlobalMaxPool"]), x)
        attributes = self.window(x) | {"kernel_shape": self.by_spatial_axis(x, [1, 2, 2, 3])}
        if self.chance(0.5):
            return self.op("MaxPool", x, **attributes)
        return self.op("AveragePool", x, count_include_pad=self.pick([0, 1]), **attributes)

    def propose_dense(self, x):
        if not x.rank:
            raise Rejected
        shape = [x.array.shape[-1], self.pick([1, 2, 4])]
        if x.rank != 2 or self.chance(0.4):
            y = self.op("MatMul", x, self.weights(x, shape))
            return self.op("Add", y, self.weights(x, shape[1:])) if self.chance(0.5) else y
        turned, scales = self.pick([0, 1]), [1.0, 1.0, 0.5]
        bias = self.maybe(self.weights(x, self.pick([[], shape[1:], [1, shape[1]]])))
        w = self.weights(x, shape[::-1] if turned else shape)
        alpha, beta = self.pick(scales), self.pick(scales)
        return self.op("Gemm", x, w, bias, transB=turned, alpha=alpha, beta=beta)

    def propose_product(self, x):
        if x.rank < 2:
            raise Rejected
        other = self.pick([t for t in self.tensors if t.array.shape[-1:] == x.array.shape[-1:]])
        perm = [*range(other.rank - 2), other.rank - 1, other.rank - 2]
        scores = self.op("MatMul", x, self.op("Transpose", other, perm=perm))
        if self.nesting or self.chance(0.5):  # is_promised cannot look at nested attention
            return scores
        scores = self.propose_step(scores) if self.chance(0.6) else scores
        return self.op("MatMul", self.op("Softmax", scores, axis=-1), other)

    def propose_einsum(self, x):
        if x.rank < 2:
            raise Rejected
        x = self.op("Pad", x, [1] * x.rank + [0] * x.rank)  # ONNX Runtime crashes on an empty one
        left = "abcdef"[: x.rank]
        sizes = dict(zip(left, x.array.shape, strict=True)) | {"z": self.pick([1, 2, 3])}
        row, summed, *batch = self.random.sample(left, x.rank)
        right, result = [*batch[self.chance(0.2) :], summed, "z"], [*batch, row, "z"]
        for term in (right, result):
            self.random.shuffle(term)
        w = self.weights(x, [sizes[label] for label in right])
        return self.op("Einsum", x, w, equation=f"{left},{''.join(right)}->{''.join(result)}")

    def propose_norm(self, x):
        channels = [self.channels(x, 2)]
        name = self.pick(
            ["BatchNormalization"] * 3 + ["InstanceNormalization", "LayerNormalization"]
        )
        shape = x.array.shape[-1:] if name == "LayerNormalization" else channels
        operands = [self.weights(x, shape), self.weights(x, shape)]
        if name == "BatchNormalization":
            operands += [self.weights(x, shape), self.positive(x, shape)]
        if name == "LayerNormalization" and self.opset < 17:
            raise Rejected
        if name == "InstanceNormalization":  # ONNX Runtime crashes on an empty image
            x = self.op("Pad", x, [0, 0, *[1] * (x.rank - 2), *[0] * x.rank])
        return self.op(name, x, *operands, epsilon=0.5)

    def propose_spelled_norm(self, x):
        axes = [self.pick([x.rank - 1, self.axis(x) % x.rank])]
        if self.chance(0.5):
            x = self.op("Sub", x, self.reduced("ReduceMean", x, axes))
        variance = self.reduced("ReduceMean", self.op("Mul", x, x), axes)
        return self.op("Div", x, self.op("Sqrt", self.op("Add", variance, self.positive(x, []))))

    # ---- Element by element

    def propose_step(self, x):
        name, shape = self.pick(["Add", "Sub", "Mul", "Div"]), self.along_an_axis(x)
        if name == "Div":
            return self.op(name, x, self.positive(x, shape))
        return self.op(name, *self.random.sample([x, self.weights(x, shape)], 2))

    def propose_activation(self, x):
        if self.chance(0.1):
            return self.op("PRelu", x, self.weights(x, self.along_an_axis(x)))
        if self.chance(0.2):
            return self.op("Mul", x, self.op(self.pick(["Sigmoid", "HardSigmoid"]), x))
        return self.op(self.pick(ACTIVATIONS), x)

    def propose_gelu(self, x):
        def number(value):
            return self.constant(value, x.array.dtype)

        rise = self.op("Add", self.op("Erf", self.op("Div", x, number(math.sqrt(2)))), number(1))
        first, second, last = self.random.sample([x, rise, number(0.5)], 3)
        return self.op("Mul", self.op("Mul", first, second), last)

    def propose_binary(self, x):
        fitting = [t for t in self.tensors if (t.type, t.rank) == (x.type, x.rank)]
        operands = self.random.sample([x, self.pick(fitting or [x])], 2)
        return self.op(self.pick(["Add", "Add", "Mul", "Max", "Sum"]), *operands)

    def propose_where(self, x):
        mask = self.constant(self.draw(self.along_an_axis(x), "bool", {}), bool)
        return self.op("Where", mask, *self.random.sample([x, self.partner(x)], 2))

    def propose_cast(self, x):
        return self.op("Cast", x, to=1)

    # ---- Along some axes

    def propose_softmax(self, x):
        axis = self.axis(x) % x.rank
        if self.chance(0.6):
            return self.op(self.pick(["Softmax", "LogSoftmax"]), x, axis=axis)
        if self.chance(0.3):
            return self.op("Sub", x, self.reduced("ReduceLogSumExp", x, [axis]))
        power = self.op("Exp", self.op("Sub", x, self.reduced("ReduceMax", x, [axis])))
        return self.op("Div", power, self.reduced("ReduceSum", power, [axis]))

    def propose_running_sum(self, x):
        return self.op("CumSum", x, self.constant(self.axis(x)), reverse=self.pick([0, 1]))

    def propose_reduction(self, x):
        name = self.pick(["ReduceSum", "ReduceMean", "ReduceMax", "ReduceL2"])
        axes = [axis % x.rank for axis in self.axes(x.rank)]
        return self.reduced(name, x, axes, keepdims=self.pick([0, 1]))

    def propose_pad(self, x):
        spared = self.pick([0, 2, 2])
        pads = [self.pick([0, 0, 1, 2]) * (n % x.rank >= spared) for n in range(2 * x.rank)]
        if self.chance(0.2):
            return self.op("Pad", x, pads or None, mode=self.pick(["edge", "reflect"]))
        return self.op("Pad", x, pads or None, self.maybe(self.number(x)))

    def propose_resize(self, x):
        self.channels(x)
        factors = self.by_spatial_axis(x, [1, 1, 2, 1.5])
        scales = self.constant(self.pick([[1, 1, *factors]] * 2 + [[1, *factors, 1]]), "float32")
        mapping = self.pick(["half_pixel", "asymmetric", "align_corners"])
        return self.op(
            "Resize",
            x,
            None if self.opset >= 13 else self.constant([], "float32"),
            scales,
            mode=self.pick(["nearest", "linear", "linear", "cubic"]),
            coordinate_transformation_mode=mapping,
        )

    def propose_blocks(self, x):
        if self.chance(0.5):
            return self.op("SpaceToDepth", x, blocksize=2)
        return self.op("DepthToSpace", x, blocksize=2, mode=self.pick(["DCR", "CRD"]))

    def propose_spelled_blocks(self, x):
        if x.rank != 4:
            raise Rejected
        images, channels, height, width = x.array.shape
        sizes, perm = self.pick(
            [
                ([channels // 4, 2, 2, height, width], [0, 1, 4, 2, 5, 3]),
                ([2, 2, channels // 4, height, width], [0, 3, 4, 1, 5, 2]),
                ([channels, height // 2, 2, width // 2, 2], [0, 1, 3, 5, 2, 4]),
                ([channels, height // 2, 2, width // 2, 2], [0, 3, 5, 1, 2, 4]),
            ]
        )
        blocks = self.op("Reshape", x, self.size_list([images, *sizes]))
        moved = self.op("Transpose", blocks, perm=perm)
        _, a, b, c, d, e = moved.array.shape
        joined = [a, b * c, d * e] if sizes[-1] == width else [a * b * c, d, e]
        return self.op("Reshape", moved, self.size_list([images, *joined]))
