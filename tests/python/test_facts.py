"""Every inferred type, shape and content is checked against ONNX Runtime's real values."""

import ast
import itertools
import operator
import random
import re
import warnings
from functools import cache

import numpy as np
import onnx
import onnx.inliner
import onnxruntime as ort
import pytest
from onnx import helper, numpy_helper

import harness
from random_shapes import SYMBOLS, random_model

DUMP = harness.BUILD / "tests" / "unit" / "facts" / "dump_facts"
ENDLESS = 2**63 - 1
FUNCTIONS = {
    "floordiv": operator.floordiv,
    "broadcast": lambda a, b: b if a == 1 else a,
    "fallback": lambda a, b: a or b,
}


def infer(models, folder):
    """For each model, a list of (name, type, shape, contents)."""
    paths = [harness.save(model, folder / f"{i}.onnx") for i, model in enumerate(models)]
    return [ast.literal_eval(line) for line in harness.run(DUMP, *paths).stdout.splitlines()]


def exposed(model):
    """A copy in which every result is an output, so that every node runs and can be seen."""
    copy = onnx.ModelProto()
    copy.CopyFrom(onnx.inliner.inline_local_functions(model) if model.functions else model)
    del copy.graph.output[:]
    names = (name for node in copy.graph.node for name in node.output if name)
    copy.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return copy


def observe(model, feeds):
    """Yields {name: OrtValue} for each feed that ONNX Runtime accepts."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    names = [output.name for output in model.graph.output]
    try:
        session = ort.InferenceSession(model.SerializeToString(), options, enable_fallback=False)
    except Exception:
        return
    for feed in feeds:
        inputs = {name: ort.OrtValue.ortvalue_from_numpy(array) for name, array in feed.items()}
        try:
            outputs = session.run_with_ort_values(names, inputs)
        except Exception:
            continue
        yield inputs | dict(zip(names, outputs, strict=True))


@cache
def compiled(formula):
    return compile(formula, "<formula>", "eval")


def false_facts(facts, values):
    """A symbol takes the value with which it is first seen alone."""
    symbols = dict(FUNCTIONS)
    claims = []
    for name, element_type, shape, contents in facts:
        value = values.get(name)
        if value is None:
            continue
        if not value.is_tensor():
            if element_type or shape is not None:
                yield f"{name} is not a tensor"
        elif element_type not in (0, value.element_type()):
            yield f"{name} has type {value.element_type()}, not {element_type}"
        elif shape is not None and len(shape) != len(value.shape()):
            yield f"{name} has shape {value.shape()}, not {shape}"
        elif shape is not None:
            claims += zip(itertools.repeat(name), shape, value.shape())
            if contents is not None:
                elements = value.numpy().ravel().tolist()
                claims += [(name, *pair) for pair in zip(contents, elements, strict=True)]
    for _, (formula, _, _), number in claims:
        if re.fullmatch(r"0\+1\*[iu]\d+", formula):
            symbols.setdefault(formula[4:], number)
    for name, (formula, low, high), number in claims:
        if not (low <= number <= high or abs(number) >= ENDLESS):
            yield f"{name} has {number}, outside [{low}, {high}]"
        try:
            if eval(compiled(formula), symbols) != number:
                yield f"{name} has {number}, not {formula} = {eval(formula, symbols)}"
        except NameError:  # an element of a tensor, which no shape shows by itself
            assert re.search(r"u\d", formula)


def has_an_invalid_reshape(model, values):
    """A 0 and a -1 under `allowzero`, on a tensor with two empty axes: see docs/facts.md."""
    constants = {c.name: numpy_helper.to_array(c) for c in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Reshape" and any(a.name == "allowzero" and a.i for a in node.attribute):
            data, target = node.input
            sizes = constants[target] if target in constants else values[target].numpy()
            if 0 in sizes and -1 in sizes and data in values and values[data].shape().count(0) > 1:
                return True
    return False


def check(subjects, folder):
    """Takes {label: (model, feeds)}, and returns the facts of those that ran."""
    models = [exposed(model) for model, _ in subjects.values()]
    checked, faults = {}, {}
    for label, model, facts in zip(subjects, models, infer(models, folder), strict=True):
        for values in observe(model, subjects[label][1]):
            if has_an_invalid_reshape(model, values):
                continue
            checked[label] = facts
            for fault in false_facts(facts, values):
                faults.setdefault(label, fault)
    assert not faults
    return checked


def formulas(facts):
    return {formula for _, _, shape, _ in facts for formula, _, _ in shape or ()}


def is_settled(facts):
    """Every type and size follows from the inputs' sizes."""
    ranked = all(element_type and shape is not None for _, element_type, shape, _ in facts)
    return ranked and not any(re.search(r"u\d", formula) for formula in formulas(facts))


@pytest.mark.parametrize("case", harness.cases("models"))
def test_models(case, tmp_path):
    (facts,) = check({case.name: (case.model(), case.feeds())}, tmp_path).values()
    assert is_settled(facts)
    assert not any(re.search("broadcast|fallback|max", formula) for formula in formulas(facts))


def test_models_whose_sizes_have_no_names(tmp_path):
    subjects = {case.name: (case.model(), case.feeds()) for case in harness.cases("models")}
    for model, _ in subjects.values():
        for value in model.graph.input:
            for dim in value.type.tensor_type.shape.dim:
                dim.ClearField("dim_param")
    assert len(check(subjects, tmp_path)) == len(subjects)


def test_a_false_fact_is_noticed():
    values = {"x": ort.OrtValue.ortvalue_from_numpy(np.array([3, 4]))}
    two, three, size = ("2", 2, 2), ("3", 3, 3), ("0+1*i1", 0, ENDLESS)
    assert not list(false_facts([("x", 7, [two], [three, size])], values))
    for wrong in [(1, [two], None), (7, [], None), (7, [three], None), (7, [size], [three, size])]:
        assert list(false_facts([("x", *wrong)], values))


def test_traps(tmp_path):
    subjects = {case.name: (case.model(), case.feeds()) for case in harness.cases("traps")}
    assert len(check(subjects, tmp_path)) == len(subjects)


# ---- ONNX's conformance tests


@pytest.fixture(scope="module")
def node_tests():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tests = collect_testcases(None)
    found = {}
    for test in (test for test in tests if "_expanded" not in test.name):
        arrays = test.data_sets[0][0]
        if all(isinstance(a, np.ndarray | np.generic) and a.dtype.isbuiltin == 1 for a in arrays):
            feed = {
                i.name: np.array(a) for i, a in zip(test.model.graph.input, arrays, strict=False)
            }
            if not any(array.dtype.kind in "Oc" for array in feed.values()):
                found[test.name] = (test.model, feed)
    return found


def variant(original, feed, constant, symbolic):
    """Makes constants of the inputs that `constant` picks, and may free the others' sizes."""
    model = onnx.ModelProto()
    model.CopyFrom(original)
    model.ir_version = min(max(model.ir_version, 4), 11)
    # ONNX Runtime lags the newest opsets, at which most operators have not changed.
    for opset in model.opset_import:
        opset.version = min(opset.version, 25)
    rest = dict(feed)
    for position, value in reversed(list(enumerate(model.graph.input))):
        if constant(position, feed[value.name]):
            model.graph.initializer.append(
                numpy_helper.from_array(rest.pop(value.name), value.name)
            )
            del model.graph.input[position]
        elif symbolic:
            for dim in value.type.tensor_type.shape.dim:
                dim.Clear()
    return model, [rest]


def is_parameter(position, array):
    return position > 0 and array.ndim <= 1


@pytest.mark.parametrize(
    ("constant", "symbolic", "settled"),
    [
        pytest.param(lambda *_: False, False, 0.7, id="plain"),
        pytest.param(is_parameter, True, 0.7, id="symbolic"),
        pytest.param(lambda *_: True, False, 0.9, id="constant"),
    ],
)
def test_conformance(node_tests, constant, symbolic, settled, tmp_path):
    subjects = {name: variant(*test, constant, symbolic) for name, test in node_tests.items()}
    checked = check(subjects, tmp_path)
    assert len(checked) > 900
    assert sum(map(is_settled, checked.values())) > settled * len(checked)


# ---- Random graphs, on sizes that include 0 and 1


def zeros(model, sizes):
    def shape(value):
        return [sizes.get(d.dim_param, d.dim_value) for d in value.type.tensor_type.shape.dim]

    def dtype(value):
        return helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)

    return {value.name: np.zeros(shape(value), dtype(value)) for value in model.graph.input}


def every_size(model, choices=(0, 1, 2, 4)):
    for sizes in itertools.product(choices, repeat=len(SYMBOLS)):
        yield zeros(model, dict(zip(SYMBOLS, sizes, strict=True)))


def test_random_graphs(tmp_path):
    models = [random_model(random.Random(seed)) for seed in range(300)]
    subjects = {seed: (model, every_size(model)) for seed, model in enumerate(models)}
    assert len(check(subjects, tmp_path)) > len(models) / 2


# ---- What the conformance tests lack

LOOP = """y = Loop(n, "", x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) {{
    d = Identity(c)  {} }}>"""
QKV = "float[A, B, 16] q, float[A, B, 16] k, float[A, 2, C, 8] past"
GROUPED = """float[1, B, {}] q, float[1, B, 8] k, float[1, 1, C, 8] past) => (y) {{
    s = Shape <start = 1, end = 2> (q)  p = Shape <start = 2, end = 3> (past)  t = Add(s, p)
    total = Cast <to = 6> (t)  one = Constant <value = int32[1] {{1}}> ()  last = Sub(total, one)
    z, y, v = com.microsoft.GroupQueryAttention <num_heads = 2, kv_num_heads = 1>
        (q, {}, past, past, last, total)"""

EXAMPLES = {
    "minus_one_beside_the_parts_of_a_size": (
        """float[A, 3, B] x) => (y) { a = Shape <end = 1> (x)  b = Shape <start = 2> (x)
        rows = Flatten <axis = 2> (x)  more = Constant <value_ints = [3, -1]> ()
        sizes = Concat <axis = 0> (a, more, b)  y = Reshape <allowzero = 1> (rows, sizes)""",
        "A 3 1 B",
    ),
    "flag_that_is_neither_0_nor_1": (
        "float[A, B] x) => (y) { y = ReduceMax <keepdims = 2> (x)",
        "",
    ),
    "loop_keeps_shape": (
        "float[A, B] x) => (y) { n = Constant <value_int = 3> () " + LOOP.format("w = Relu(v)"),
        "A B",
    ),
    "loop_grows": (
        "float[A, B] x) => (y) { n = Constant <value_int = 3> () "
        + LOOP.format("w = Concat <axis = 1> (v, x)"),
        "A ?",
    ),
    "loop_swaps_axes": (
        "float[A, B] x) => (y) { n = Constant <value_int = 3> () "
        + LOOP.format("w = Transpose(v)"),
        "? ?",
    ),
    "branches_prove_nothing": (
        """float[A, B] x) => (y) { n = Size(x)  two = Constant <value_int = 2> ()  c = Less(n, two)
        y = If(c) <then_branch = t () => (float[] a) { a = MatMul(x, x) },
                   else_branch = e () => (float[] b) { b = Relu(x) }>""",
        "A B",
    ),
    "empty_product_ignores_a_batch": (
        "float[1, 2, A] a, float[B, A, 3] b) => (y) { y = MatMul(a, b)",
        "? 2 3",
    ),
    "split_to_sequence": (
        """float[A, 5] x) => (y) { n = Constant <value_int = 3> ()  i = Constant <value_int = 1> ()
        s = SplitToSequence <axis = 1> (x, n)  y = SequenceAt(s, i)""",
        "A 2",
    ),
    "reshape_and_back": (
        """float[A] x) => (y) { a = Constant <value_ints = [-1, 2]> ()
        b = Constant <value_ints = [-1]> ()  r = Reshape(x, a)  y = Reshape(r, b)""",
        "A",
    ),
    "partly_known_target": (
        """float[1, 1, 1] x, float[A] a, int64[1] n) => (y) { s = Shape(a)
        c = Constant <value_ints = [4]> ()  t = Concat <axis = 0> (s, n, c)  y = Expand(x, t)""",
        "A ? 4",
    ),
    "attention_with_past": (
        QKV
        + """) => (y) { z, y, v = com.microsoft.MultiHeadAttention <num_heads = 2>
        (q, k, k, "", "", "", past, past)""",
        "A 2 B+C 8",
    ),
    "attention_on_heads": (
        QKV + ") => (y) { y = com.microsoft.MultiHeadAttention <num_heads = 2> (q, past, past)",
        "A B 16",
    ),
    "grouped_attention": (GROUPED.format(16, "k, k"), "1 1 B+C 8"),
    "packed_grouped_attention": (GROUPED.format(32, '"", ""'), "1 1 B+C 8"),
    "projected_attention": (
        """float[A, B, 8] x, float[8, 48] w, float[48] b, float[2, A, 2, C, 8] past) => (y) {
        z, y = com.microsoft.Attention <num_heads = 2> (x, w, b, "", past)""",
        "2 A 2 B+C 8",
    ),
    "skip_norm": (
        """float[A, B, 8] x, float[8] g) => (y) {
        z, "", "", y = com.microsoft.SkipLayerNormalization(x, x, g, g)""",
        "A B 8",
    ),
    "simplified_norm": (
        "float[A, B, 8] x, float[8] g) => (y) { y = SimplifiedLayerNormalization(x, g)",
        "A B 8",
    ),
    "embedding": (
        """int32[A, B] ids, float[9, 8] table, float[8] g) => (y) {
        y, m = com.microsoft.EmbedLayerNormalization(ids, "", table, table, "", g, g)""",
        "A B 8",
    ),
    "fused_mat_mul": (
        """float[3, A, B] a, float[C, A, 3] b) => (y) { y = com.microsoft.FusedMatMul
        <transBatchA = 1, transBatchB = 1, transA = 1, transB = 1> (a, b)""",
        "A B C",
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name, tmp_path):
    text, expected = EXAMPLES[name]
    header = '<ir_version: 10, opset_import: ["" : 18, "com.microsoft" : 1]> g ('
    model = harness.as_model(header + text + " }")
    # Some fused operators crash ONNX Runtime on an empty batch.
    sizes = (1, 2, 4) if "com.microsoft" in text else (0, 1, 2, 4)
    (facts,) = check({name: (model, every_size(model, sizes))}, tmp_path).values()
    shapes = {value: [formula for formula, _, _ in shape or ()] for value, _, shape, _ in facts}
    symbols = {
        formula: dim.dim_param
        for value in model.graph.input
        for formula, dim in zip(shapes[value.name], value.type.tensor_type.shape.dim, strict=True)
    }

    def spell(formula):
        terms = re.findall(r"1\*[iu]\d+", formula)
        return "+".join(symbols.get(f"0+{term}", "?") for term in terms) or formula

    assert " ".join(map(spell, shapes["y"])) == expected
