"""The transformer fusions, in the forms and on the inputs that the model cases do not reach."""

import itertools

import numpy as np
import pytest

import blocks
import harness

FLAGS = {"ort": (18, "ort"), "standard": (23, "onnx"), "old": (13, "ort")}
every_form = pytest.mark.parametrize(("opset", "target"), FLAGS.values(), ids=FLAGS)


def random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def fused(before, after):
    return blocks.fused(harness.nodes(harness.as_model(before)), harness.nodes(after))


def attention(opset, kv_heads, mask_shape, cached, element="float"):
    """Six query heads of size 4, guarded against NaN, on keys that are repeated for each group."""

    def keys(name):
        source = f"Concat<axis = 2>(past_{name}, {name})" if cached else f"Identity({name})"
        return f"""
            all_{name} = {source}
            column_{name} = Unsqueeze(all_{name}, two)
            copies_{name} = Expand(column_{name}, groups)
            each_{name} = Reshape(copies_{name}, heads)"""

    past = "".join(f", {element}[B, {kv_heads}, P, 4] past_{name}" for name in "kv" if cached)
    return f"""
        <ir_version: 10, opset_import: ["" : {opset}]>
        g ({element}[B, 6, S, 4] q, {element}[B, {kv_heads}, S, 4] k,
           {element}[B, {kv_heads}, S, 4] v, {element}[{mask_shape}] mask{past})
          => ({element}[B, 6, S, 4] y, {element}[B, {kv_heads}, T, 4] all_k)
        <int64[1] two = {{2}}, int64[3] groups = {{{6 // kv_heads}, 1, 1}},
         int64[4] heads = {{0, 6, -1, 4}}, float half = {{0.5}}, float nought = {{0}}>
        {{
            {keys("k")}
            {keys("v")}
            scale = Cast<to = {1 if element == "float" else 10}>(half)
            zero = Cast<to = {1 if element == "float" else 10}>(nought)
            turned = Transpose<perm = [0, 1, 3, 2]>(each_k)
            product = MatMul(q, turned)
            scores = Mul(product, scale)
            masked = Add(scores, mask)
            soft = Softmax<axis = -1>(masked)
            empty = IsNaN(soft)
            weights = Where(empty, zero, soft)
            y = MatMul(weights, each_v)
        }}"""


def attention_feeds(kv_heads, mask_shape, cached, fill, dtype=np.float32):
    """Prefill, decoding and a chunk after a past. The mask's first row hides every key."""
    for batch, new, past in [(1, 5, 0), (2, 1, 7), (3, 2, 3)]:
        sizes = {"B": batch, "S": new, "L": new + past * cached}
        shape = [sizes.get(dim) or int(dim) for dim in mask_shape.split(", ")]
        mask = np.where(random(*shape) > 0.5, fill, random(*shape)).astype(dtype)
        mask.reshape(-1, shape[-1])[0] = fill
        k = random(batch, kv_heads, new, 4, dtype=dtype)
        feed = {"q": random(batch, 6, new, 4, dtype=dtype), "k": k, "v": k[..., ::-1], "mask": mask}
        old = random(batch, kv_heads, past, 4, dtype=dtype)
        yield feed | ({"past_k": old, "past_v": -old} if cached else {})


@every_form
@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("kv_heads", [1, 2, 6])
@pytest.mark.parametrize("mask", ["B, 1, S, L", "B, 1, 1, L", "1, 6, S, L", "6, 1, L", "S, L", "L"])
def test_attention(opset, target, kv_heads, mask, cached, optimize):
    model = attention(opset, kv_heads, mask, cached)
    result = optimize(model, "--target", target)
    assert fused(model, result) == {"attention": 1}
    (node,) = (n for n in result.graph.node if n.op_type.endswith("Attention"))
    assert ("all_k" in node.output) == cached
    assert all(n.input[0] == "mask" for n in result.graph.node if n.op_type == "Expand")
    for fill in (-np.inf, np.finfo(np.float32).min):
        harness.assert_same(model, result, list(attention_feeds(kv_heads, mask, cached, fill)))


@every_form
@pytest.mark.parametrize("cached", [False, True])
def test_half_precision_attention_keeps_wholly_masked_rows(opset, target, cached, optimize):
    model = attention(opset, 2, "B, 1, S, L", cached, "float16")
    result = optimize(model, "--target", target)
    assert fused(model, result) == {"attention": 1}
    feeds = attention_feeds(2, "B, 1, S, L", cached, -65504, np.float16)
    harness.assert_same(model, result, list(feeds), 2e-2)


def rotary(opset, interleaved, size, positions):
    """Turns the first 8 of each head's `size` elements."""
    if interleaved:
        spread = """column = Unsqueeze(angle, three)
            pair = Concat<axis = -1>(column, column)
            angles = Reshape(pair, flat3)"""
        turn = """even = Slice(lead, zero, eight, three, two)
            odd = Slice(lead, one, eight, three, two)
            minus = Neg(odd)
            first = Unsqueeze(minus, four)
            second = Unsqueeze(even, four)
            pairs = Concat<axis = -1>(first, second)
            turned = Reshape(pairs, flat4)"""
    else:
        spread = "angles = Concat<axis = -1>(angle, angle)"
        turn = """low = Slice(lead, zero, four, three)
            high = Slice(lead, four, eight, three)
            minus = Neg(high)
            turned = Concat<axis = -1>(minus, low)"""
    return f"""
        <ir_version: 10, opset_import: ["" : {opset}]>
        g (float[B, 3, S, {size}] x, int64[{positions}] positions) => (float[B, 3, S, {size}] y)
        <float[1, 4, 1] frequencies = {{1, 0.3, 0.1, 0.03}}, int64[1] zero = {{0}},
         int64[1] one = {{1}}, int64[1] two = {{2}}, int64[1] three = {{3}}, int64[1] four = {{4}},
         int64[1] eight = {{8}}, int64[1] end = {{99}}, int64[2] front = {{0, 1}},
         int64[3] flat3 = {{0, 0, 8}}, int64[4] flat4 = {{0, 0, 0, 8}}>
        {{
            row = Unsqueeze(positions, {"front" if positions == "S" else "one"})
            real = Cast<to = 1>(row)
            product = MatMul(frequencies, real)
            angle = Transpose<perm = [0, 2, 1]>(product)
            {spread}
            cos3 = Cos(angles)
            sin3 = Sin(angles)
            cos = Unsqueeze(cos3, one)
            sin = Unsqueeze(sin3, one)
            lead = Slice(x, zero, eight, three)
            rest = Slice(x, eight, end, three)
            {turn}
            a = Mul(lead, cos)
            b = Mul(turned, sin)
            rotated = Add(a, b)
            y = Concat<axis = -1>(rotated, rest)
        }}"""


def rotary_feeds(size, positions, sizes, lowest, highest):
    for batch, length in sizes:
        shape = [{"B": batch, "S": length, "1": 1}[dim] for dim in positions.split(", ")]
        ids = np.random.default_rng(0).integers(lowest, highest, shape)
        yield {"x": random(batch, 3, length, size), "positions": ids}


every_rotation = pytest.mark.parametrize(
    ("interleaved", "size", "positions"),
    list(itertools.product([False, True], [8, 12], ["B, S", "1, S", "S"])),
)


@every_form
@every_rotation
def test_rotary_at_any_position(opset, target, interleaved, size, positions, optimize):
    model = rotary(opset, interleaved, size, positions)
    result = optimize(model, "--target", target)
    assert fused(model, result) == {"rotary": 1}
    assert not {"Slice", "Split"} & {n.op_type for n in result.graph.node if "x" in n.input}
    sizes = [(1, 1), (3, 5), (2, 0)] + [(0, 2)] * (positions != "B, S")
    harness.assert_same(model, result, list(rotary_feeds(size, positions, sizes, -50, 100_000)))


@every_form
@every_rotation
def test_rotary_from_a_constant_table(opset, target, interleaved, size, positions, optimize):
    model = rotary(opset, interleaved, size, positions)
    result = optimize(model, "--target", target, "--assume", "max_positions=300")
    (node,) = (n for n in result.graph.node if n.op_type == "RotaryEmbedding")
    assert [t.dims for t in result.graph.initializer if t.name in node.input] == [[300, 4]] * 2
    feeds = rotary_feeds(size, positions, [(1, 1), (3, 300)], 0, 300)
    harness.assert_same(model, result, list(feeds))


DECODERS = [case for case in harness.cases("models") if "-past" in case.name]
GROUPED = [
    case for case in DECODERS if case.name.startswith(("llama-gqa", "phi3", "qwen", "gemma"))
]


@pytest.mark.parametrize("case", GROUPED)
def test_grouped_keys_are_not_repeated(case, optimize):
    result = optimize(case.model(), "--target", "ort")
    makers = {name: node.op_type for node in result.graph.node for name in node.output}
    presents = [output.name for output in result.graph.output[1:]]
    assert all(makers[name].endswith("Attention") for name in presents)
    assert not any(name in node.input for name in presents for node in result.graph.node)


@pytest.mark.parametrize("case", [case for case in GROUPED if "opset23" not in case.name])
def test_group_query_attention_waits_for_its_assumption(case, optimize):
    summary = harness.run_rewire("optimize", case.path, "--dry-run", "--target", "ort").stdout
    assert "GroupQueryAttention" not in summary
    assert "causal_decoding" not in summary, "it slows decoding, so it is not recommended"

    result = optimize(case.model(), "--target", "ort", "--assume", "causal_decoding")
    assert harness.operators(result)["GroupQueryAttention"] == 2
    granted = [
        feed
        for feed in case.feeds()
        if feed["input_ids"].shape[1] == 1
        or (
            feed["attention_mask"].shape == feed["input_ids"].shape
            and feed["attention_mask"][:, 0].all()
        )
    ]
    assert len(granted) == 4
    harness.assert_same(case.model(), result, granted, 2e-2 if "fp16" in case.name else None)
