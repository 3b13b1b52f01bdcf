"""What a node proves by running, tried on every small size that ONNX Runtime accepts."""

import itertools
import re

import pytest

import harness
from test_facts import check, zeros

# The inputs of a node, and the node. `t` is the shape of `s`, for sizes that only a run settles.
NODES = """
    x[A, B] w[C, D]: MatMul(x, w)
    x[A] w[B]: MatMul(x, w)
    x[A, B, C] w[D, E, 2]: MatMul(x, w)
    x[A, B] w[C, D] b[E]: Gemm(x, w, b)
    x[A, B] w[C, D]: Gemm <transA = 1, transB = 1> (x, w)
    x[A, B, C] w[D, E, 2]: com.microsoft.FusedMatMul(x, w)
    x[A, B, C] w[2, D, 2]: Conv(x, w)
    x[A, B, C] w[2, D, 3]: Conv <group = 2, strides = [2]> (x, w)
    x[A, 1, B] w[1, 1, 2]: Conv <dilations = [2], pads = [0, 1]> (x, w)
    x[A, 1, B, C] w[1, 1, 2, 3]: Conv(x, w)
    x[A, 1, B]: MaxPool <kernel_shape = [3]> (x)
    x[A, 1, B]: AveragePool <kernel_shape = [2], strides = [2]> (x)
    x[A, B] w[C, D]: Add(x, w)
    x[A, B] w[C] v[D]: Sum(x, w, v)
    x[A, B] w[C, D]: PRelu(x, w)
    x[A, B] s[C, D]: Expand(x, t)
    x[A, B] w[C, D]: Concat <axis = 0> (x, w)
    x[2, A, 1] w[3, B, 1] v[C, 2, 1]: Concat <axis = 0> (x, w, v)
    x[A, B] s[C, D]: Reshape(x, t)
    x[A, B] s[C, D]: Reshape <allowzero = 1> (x, t)
    x[A] s[C, D]: Reshape(x, t)
    x[A, B] s[C]: Reshape(x, open)
    x[A, B] s[C]: Reshape <allowzero = 1> (x, open)
    x[A, B] s[C, D]: Reshape(x, open)
    x[A, B, 2] s[C, D]: Reshape <allowzero = 1> (x, open)
    x[A, B] s[2]: Reshape <allowzero = 1> (x, open)
    x[A, B] s[1]: Squeeze(x, t)
    x[A, B] s[C, D]: Split(x, t) 2
    x[A, B]: Split <num_outputs = 2> (x) 2
    x[A, B]: Split <num_outputs = 3> (x) 3
    x[A, B] s[C, D]: Tile(x, t)
    x[A, B, C, D]: DepthToSpace <blocksize = 2> (x)
    x[A, B, C, D]: SpaceToDepth <blocksize = 2> (x)
"""


def model_of(line):
    inputs, call, count = re.fullmatch(r"(.*?): (.*\))\s*(\d?)", line).groups()
    declared = [f"float{shape} {name}" for name, shape in re.findall(r"(\w)(\[.*?\])", inputs)]
    sizes = """t = Shape(s)  rest = Constant <value_ints = [-1]> ()
               open = Concat <axis = 0> (t, rest)"""
    results = ", ".join(f"y{i}" for i in range(int(count or 1)))
    return harness.as_model(f"""<ir_version: 10, opset_import: ["" : 18, "com.microsoft" : 1]>
        g ({", ".join(declared)}) => (y0) {{ {sizes if "s[" in inputs else ""}
        {results} = {call} }}""")


@pytest.mark.parametrize("line", re.split(r"\n\s*", NODES.strip()))
def test_node(line, tmp_path):
    model, symbols = model_of(line), sorted(set(re.findall(r"\b[A-E]\b", line)))
    choices = itertools.product(range(5 if len(symbols) < 5 else 3), repeat=len(symbols))
    feeds = (zeros(model, dict(zip(symbols, sizes, strict=True))) for sizes in choices)
    assert check({line: (model, feeds)}, tmp_path)
