"""Makes the inputs that the engine is timed on."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info
from onnx.numpy_helper import from_array


def copies(model: ModelProto, count: int, in_series: bool) -> ModelProto:
    """Copies of a language model, side by side or each reading the tokens that the last chose."""
    whole = make_model(make_graph([], "copies", [], []), opset_imports=model.opset_import)
    whole.ir_version = model.ir_version
    for number in range(count):
        part = onnx.compose.add_prefix(model, f"{number}.").graph
        if in_series and number:
            tokens, logits = part.input.pop(0).name, f"{number - 1}.{model.graph.output[0].name}"
            whole.graph.node.append(make_node("ArgMax", [logits], [tokens], axis=2, keepdims=0))
        whole.graph.MergeFrom(part)
    return whole


def _model(nodes: Iterable[NodeProto], result: str, width: int) -> ModelProto:
    x, y = (make_tensor_value_info(name, TensorProto.FLOAT, ["N", width]) for name in ("x", result))
    graph = make_graph([], "benchmark", [x], [y])
    graph.node.extend(nodes)
    return make_model(graph, opset_imports=[make_opsetid("", 18)], ir_version=10)


def _link(number: int) -> str:
    return f"v{number}" if number else "x"


def chain(length: int) -> ModelProto:
    operators = zip(range(length), itertools.cycle(("Sin", "Neg", "Neg", "Tanh")), strict=False)
    nodes = (NodeProto(op_type=op, input=[_link(n)], output=[_link(n + 1)]) for n, op in operators)
    return _model(nodes, _link(length), 4)


def star(users: int) -> ModelProto:
    """Every step reads the input, through a node that is then merged or removed."""
    nodes = []
    for n, op in zip(range(users), itertools.cycle(("Identity", "Sin")), strict=False):
        nodes.append(NodeProto(op_type=op, input=["x"], output=[f"u{n}"]))
        nodes.append(NodeProto(op_type="Add", input=[_link(n), f"u{n}"], output=[_link(n + 1)]))
    return _model(nodes, _link(users), 4)


def weight(width: int, layer: int) -> NDArray[np.float32]:
    """Scaled so that a product of many keeps the size of its input."""
    uniform = np.random.default_rng(layer).random((width, width), np.float32)
    return (uniform - np.float32(0.5)) * np.float32((12 / width) ** 0.5)


def _layers(count: int, width: int, transposed: bool) -> ModelProto:
    nodes = []
    for n in range(count):
        nodes += [make_node("Transpose", [f"w{n}"], [f"t{n}"])] if transposed else []
        operand = f"t{n}" if transposed else f"w{n}"
        nodes.append(make_node("MatMul", [_link(n), operand], [_link(n + 1)]))
    return _model(nodes, _link(count), width)


def inline_layers(count: int, width: int) -> ModelProto:
    model = _layers(count, width, transposed=False)
    model.graph.initializer.extend(from_array(weight(width, n), f"w{n}") for n in range(count))
    return model


def save_transposed_layers(count: int, width: int, path: Path) -> None:
    model, data = _layers(count, width, transposed=True), path.with_suffix(".data")
    with data.open("wb") as file:
        for n in range(count):
            tensor = model.graph.initializer.add(name=f"w{n}", dims=[width, width])
            tensor.data_type, tensor.data_location = TensorProto.FLOAT, TensorProto.EXTERNAL
            place = {"location": data.name, "offset": file.tell()}
            place["length"] = file.write(weight(width, n).tobytes())
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())


_ROOTS = (
    "{} + _",
    "{} * _",
    "MatMul({}, _)",
    "Reshape({}, _)",
    "Transpose({}, perm = [0, 2, 1, 3])",
    "Concat({}, _, axis = -1)",
    "Cast({}, to = f32)",
    "Unsqueeze({}, [1])",
    "Slice({}, .._)",
    "Softmax({})",
)
_MIDDLES = ("{} * _", "{} + _", "MatMul({}, _)", "Reshape({}, _)", "Transpose({}, .._)")
_ABSENT = """
    Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cosh Elu Floor Log Mish Round Selu Sign Sinh Softplus
    Softsign Tan
"""


def idle_rules() -> str:
    """1,000 rules whose upper two operators are common in a transformer, and whose third is not."""
    rules = ["import onnx;"]
    shapes = itertools.product(_ROOTS, _MIDDLES, _ABSENT.split())
    for number, (root, middle, leaf) in enumerate(shapes):
        pattern = root.format(f"({middle.format(f'{leaf}(x)')})")
        rules.append(f"rule idle_{number} {{ match {pattern}; rewrite x; }}")
    return "\n".join(rules)
