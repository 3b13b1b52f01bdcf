"""Transposes that a back end puts around its operators cancel, whatever lies between those."""

import random

import numpy as np
import pytest
from onnx import helper, numpy_helper

from harness import assert_same, operators

TO_FIRST, TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]
CHANNELS = 4


class Network:
    """Blocks of a convolutional network in channels-first layout, around a channels-last layer."""

    def __init__(self):
        self.nodes, self.constants = [], []

    def __call__(self, op, *operands, results=1, **attributes):
        names = [f"t{len(self.nodes)}_{i}" for i in range(results)]
        self.nodes.append(helper.make_node(op, map(self.operand, operands), names, **attributes))
        return names if results > 1 else names[0]

    def operand(self, x):
        if isinstance(x, str):
            return x
        self.constants.append(numpy_helper.from_array(np.asarray(x), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape):
        return np.random.default_rng(len(self.nodes)).uniform(0.2, 1, shape).astype(np.float32)

    def layer(self, x, wide=CHANNELS, out=CHANNELS):
        """A stand-in for the back end's Conv. No rule sees through an Einsum over three axes."""
        last = self("Transpose", x, perm=TO_LAST)
        y = self("Einsum", last, self.weights(wide, out) - 0.6, equation="nhwc,cm->nhwm")
        return self("Transpose", y, perm=TO_FIRST)

    def residual(self, x):
        return self("Relu", self("Add", x, self.layer(self("Relu", self.layer(x)))))

    def gate(self, x):
        y = self.layer(x)
        return self.layer(self("Mul", y, self("Sigmoid", y)))

    def excite(self, x):
        y = self("HardSwish", self.layer(x))
        pooled = self("GlobalAveragePool", y)
        return self("Mul", self("HardSigmoid", self.layer(self("Relu", self.layer(pooled)))), y)

    def layer_scale(self, x):
        return self("Add", x, self("Mul", self.layer(x), self.weights(CHANNELS, 1, 1)))

    def preactivation(self, x):
        norm = self("BatchNormalization", x, *[self.weights(CHANNELS)] * 4)
        return self("Add", self.layer(self("Relu", norm)), x)

    def dense(self, x):
        for _ in range(2):
            wide = 2 * CHANNELS if _ else CHANNELS
            norm = self("BatchNormalization", x, *[self.weights(wide)] * 4)
            x = self("Concat", x, self.layer(self("Relu", norm), wide), axis=1)
        return self.layer(x, 3 * CHANNELS)

    def split(self, x):
        a, b = self("Split", self.layer(x), [2, 2], axis=1, results=2)
        return self.layer(self("Concat", a, b, self("Add", b, self.layer(b, 2, 2)), axis=1), 6)

    def pad(self, x):
        padded = self.layer(self("Pad", x, [0, 0, 1, 0, 0, 0, 0, 2], mode="edge"))
        return self("Slice", padded, [1, 1], [2**31, -1], [2, 3])

    def pyramid(self, x):
        small = self.layer(self("Slice", self.layer(x), [0, 0], [99, 99], [2, 3], [2, 2]))
        large = self("Resize", small, "", np.float32([1, 1, 2, 2]))
        return self("Add", large, self.layer(x))

    def skip(self, x):
        small = self.layer(self("Slice", self.layer(x), [0, 0], [99, 99], [2, 3], [2, 2]))
        large = self("Resize", small, "", np.float32([1, 1, 2, 2]), mode="linear")
        return self.layer(self("Concat", large, x, axis=1), 2 * CHANNELS)

    def requantized(self, x):
        scale, zero = np.float32(2**-4), np.uint8(128)
        return self("DequantizeLinear", self("QuantizeLinear", x, scale, zero), scale, zero)

    def quantized(self, x):
        y = self.requantized(self.layer(x))
        total = self.requantized(self("Add", y, self.requantized(self.layer(y))))
        return self.layer(self.requantized(self("LeakyRelu", total, alpha=0.5)))


BLOCKS = [
    *(Network.residual, Network.gate, Network.excite, Network.layer_scale, Network.preactivation),
    *(Network.dense, Network.split, Network.pad, Network.pyramid, Network.skip),
]
STACKS = [
    *([block, block] for block in BLOCKS),
    [Network.quantized],
    *(random.Random(seed).choices(BLOCKS, k=5) for seed in range(10)),
]


@pytest.mark.parametrize("blocks", STACKS, ids=lambda blocks: "-".join(b.__name__ for b in blocks))
def test_only_the_outermost_transposes_are_left(blocks, optimize):
    network = Network()
    y = network.layer("x")
    for block in blocks:
        y = block(network, y)
    graph = helper.make_graph(
        network.nodes,
        "g",
        [helper.make_tensor_value_info("x", 1, ["B", CHANNELS, 6, 8])],
        [helper.make_tensor_value_info(y, 1, None)],
        network.constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    result = optimize(model)
    assert_same(model, result, [{"x": network.weights(2, CHANNELS, 6, 8)}])
    assert operators(result)["Transpose"] == 2
