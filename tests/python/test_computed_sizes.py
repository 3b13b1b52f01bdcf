"""Sizes that are followed through int32 and through matrices, and constants that are resized."""

from itertools import product

import numpy as np
import pytest
from onnx import helper, numpy_helper

from harness import assert_same, operators


def model_of(signature, constants, nodes):
    return f'<ir_version: 8, opset_import: ["": 17]> g {signature} <{constants}> {{ {nodes} }}'


def test_a_shape_computed_in_int32_needs_no_casts(optimize):
    model = model_of(
        "(float[B, S, 6] x) => (float[?, ?] y)",
        "int64[1] first = {0}, int64[1] second = {1}, int32[1] width = {6}",
        """s = Shape(x)  narrow = Cast<to = 6>(s)  b = Gather(narrow, first)
        n = Gather(narrow, second)  rows = Mul(b, n)  both = Concat<axis = 0>(rows, width)
        target = Cast<to = 7>(both)  y = Reshape(x, target)""",
    )
    result = optimize(model)
    assert_same(model, result, [{"x": np.ones((2, 5, 6), np.float32)}])
    assert operators(result) == {"Reshape": 1}


def test_a_size_that_is_only_data_still_wraps(optimize):
    model = model_of(
        "(float[B, S] x) => (int64[2] y, bool[2] negative)",
        "int32 zero = {0}",
        "s = Shape(x)  n = Cast<to = 6>(s)  y = Cast<to = 7>(n)  negative = Less(n, zero)",
    )
    assert_same(model, optimize(model), [{"x": np.empty((2**31 + 5, 0), np.float32)}])


def test_pads_that_are_known_in_part_keep_the_other_sizes(optimize):
    model = model_of(
        "(float[B, 3, S] x, int64[1] n) => (int64[2] lead)",
        """int64[5] zeros = {0, 0, 0, 0, 0}, int64[2] pairs = {-1, 2}, int64[1] last = {-1},
        int64[1] past = {-9}, int64[1] rows = {0}""",
        """all = Concat<axis = 0>(n, zeros)  m = Reshape(all, pairs)
        r = Slice(m, last, past, rows, last)  t = Transpose(r)  pads = Reshape(t, last)
        y = Pad(x, pads)  lead = Shape<end = 2>(y)""",
    )
    result = optimize(model)
    assert_same(model, result, [{"x": np.ones((2, 3, 4), np.float32), "n": np.int64([2])}])
    assert not operators(result)["Pad"]


MAPPINGS = ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
MODES = [
    *({"nearest_mode": m} for m in ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
    {"mode": "linear"},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
]


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_resizing_a_constant_agrees_with_the_runtime(mapping, optimize):
    table = np.random.default_rng(0).normal(size=(1, 2, 7, 6)).astype(np.float32)
    sizes = [np.int64([1, 2, *hw]) for hw in [(3, 3), (7, 4), (1, 5), (9, 6), (5, 8)]]
    scales = [np.float32([1, 1, *hw]) for hw in [(1, 0.5), (0.6, 0.7), (1, 1.5), (1.1, 1)]]
    targets = [*sizes, *scales]
    constants = [numpy_helper.from_array(a, f"c{i}") for i, a in enumerate([*targets, table])]
    nodes = [
        helper.make_node(
            "Resize",
            [f"c{len(targets)}", "", *([""] if i < len(sizes) else []), f"c{i}"],
            [f"y{n}"],
            coordinate_transformation_mode=mapping,
            **mode,
        )
        for n, (i, mode) in enumerate(product(range(len(targets)), MODES))
    ]
    outputs = [helper.make_tensor_value_info(node.output[0], 1, None) for node in nodes]
    graph = helper.make_graph(nodes, "g", [], outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    result = optimize(model)
    assert_same(model, result, [{}], 1e-5)
    assert operators(result)["Resize"] < len(nodes) / 2
