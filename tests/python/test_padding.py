"""--assume padding_unread skips the work for padding, and keeps all that may be read."""

import numpy as np
import onnx
import pytest

from harness import case, nodes, operators, run_rewire
from interface import agree, outputs

ASSUMED = ("--assume", "padding_unread")
TARGETS = [("--target", "ort"), ("--opset", 24)]
ENCODERS = ["bert-opset11-ts", "bert-opset14-sdpa-ts", "bert-opset20-dynamo-opt"]
ENCODERS += ["bart-encoder-eager-ts", "t5-encoder-dynamo"]
MASKS = [
    ["11111", "11111"],
    ["11111", "11000", "10000"],
    ["00111", "01010", "00001"],
    ["00000", "11100", "00000"],
    ["000"],
    ["1"],
]


def feed_for(rows):
    mask = np.array([[int(digit) for digit in row] for row in rows])
    ids = np.random.default_rng(0).integers(2, 50, mask.shape)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids % 2}


def unless_padding(name, feed):
    return feed["attention_mask"] == 1 if name == "last_hidden_state" else ...


def rows_of_products(model):
    """For a batch of 15 positions, how many rows the products with weights take."""
    weights = {weight.name for weight in model.graph.initializer}
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    for node in nodes(model):
        if node.op_type in ("MatMul", "Gemm") and node.input[1] in weights:
            exposed.graph.output.add(name=node.output[0])
    arrays = outputs(exposed, feed_for(MASKS[1]))
    return {array.size // array.shape[-1] for array in arrays.values()}


@pytest.mark.parametrize("flags", TARGETS, ids=["ort", "onnx"])
@pytest.mark.parametrize("name", ENCODERS)
def test_dense_layers_run_on_real_tokens(optimize, name, flags):
    model = case(name).model()
    result = optimize(model, *ASSUMED, *flags)
    agree(model, result, *map(feed_for, MASKS), read=unless_padding)
    assert rows_of_products(result) == {"".join(MASKS[1]).count("1")}
    assert optimize(result, *ASSUMED, *flags) == result


def row(position):
    return f"""place = Constant<value = int64 {{{position}}}>()
        pooled = Gather<axis = 1>(last_hidden_state, place)"""


def with_head(text, keeps_tokens):
    model = case("bert-opset11-ts").model()
    head = onnx.parser.parse_graph(f"head () => (float[?, ?] pooled) {{ {text} }}")
    if not keeps_tokens:
        del model.graph.output[:]
    model.graph.node.extend(head.node)
    model.graph.output.extend(head.output)
    return model


@pytest.mark.parametrize("keeps_tokens", [False, True])
def test_a_classifier_gets_its_row_even_if_that_is_padding(optimize, keeps_tokens):
    model = with_head(row(0), keeps_tokens)
    result = optimize(model, *ASSUMED, *TARGETS[0])
    agree(model, result, *map(feed_for, MASKS), read=unless_padding)
    assert rows_of_products(result) == {8}


@pytest.mark.parametrize("keeps_tokens", [False, True])
@pytest.mark.parametrize(("weights", "rows"), [("attention_mask", 8), ("input_ids", 15)])
def test_a_weighted_sum_gets_the_rows_that_it_weighs(optimize, keeps_tokens, weights, rows):
    head = f"""column = Unsqueeze<axes = [2]>({weights})
        weights = Cast<to = 1>(column)
        terms = Mul(last_hidden_state, weights)
        pooled = ReduceSum<axes = [1], keepdims = 0>(terms)"""
    model = with_head(head, keeps_tokens)
    result = optimize(model, *ASSUMED, *TARGETS[0])
    agree(model, result, *map(feed_for, MASKS), read=unless_padding)
    assert rows_of_products(result) == {rows}


@pytest.mark.parametrize("keeps_tokens", [False, True])
def test_a_head_that_reads_padding_keeps_it(optimize, keeps_tokens):
    for head in (row(1), "pooled = ReduceMean<axes = [1], keepdims = 0>(last_hidden_state)"):
        model = with_head(head, keeps_tokens)
        assert optimize(model, *ASSUMED, *TARGETS[0]) == optimize(model, *TARGETS[0])


@pytest.mark.parametrize("name", ["bert-int8-ts", "llama-mha-eager-dynamo", "gpt2-past-eager-ts"])
def test_it_is_left_alone_where_it_would_not_gain(optimize, name):
    assert not operators(optimize(case(name).model(), *ASSUMED, *TARGETS[0]))["NonZero"]


def test_it_is_suggested_and_verified(tmp_path):
    command = ["optimize", case(ENCODERS[0]).path, "-o", tmp_path / "out.onnx", *TARGETS[0]]
    assert "--assume padding_unread would allow 1 more" in run_rewire(*command).stdout
    assert "the models agree" in run_rewire(*command, *ASSUMED, "--verify").stdout
