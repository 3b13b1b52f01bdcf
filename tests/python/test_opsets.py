"""--opset: each change to an operator since opset 7, with ONNX Runtime as referee."""

import copy
import re
from collections import defaultdict

import numpy as np
import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

import harness
import rewire
from harness import as_model, operators, opset_of, run_rewire
from rewire import _referee

NEWEST = 28
IMAGE = "float[N, 2, 5, 4] x"


def at(opset, body, inputs=IMAGE, outputs="float[?, ?, ?, ?] y", constants=""):
    constants = f"<{constants}>" if constants else ""
    ir_version = max(4, onnx.helper.find_min_ir_version_for([onnx.helper.make_opsetid("", opset)]))
    return as_model(f"""<ir_version: {ir_version}, opset_import: ["": {opset}]>
        g ({inputs}) => ({outputs}) {constants} {{ {body} }}""")


def raised(model, opset, **options):
    """No other rule runs, unless the options say so."""
    result = rewire.optimize(model, opset=opset, **(options or {"disable": "*"})).model
    assert opset_of(result) == opset
    assert result.ir_version >= onnx.helper.find_min_ir_version_for(result.opset_import, True)
    onnx.checker.check_model(result, full_check=True)
    return result


def resize_10(mode, scales):
    return at(
        10, f'y = Resize<mode = "{mode}">(x, s)', constants=f"float[4] s = {{1, 1, {scales}}}"
    )


def batch_norm(opset, results="y", spatial="", shape="2", count=2):
    numbers = ", ".join(str(1 + i % 3) for i in range(count))
    body = f"{results} = BatchNormalization{spatial}(x, c, c, c, c)"
    return at(opset, body, constants=f"float[{shape}] c = {{{numbers}}}")


def typed(opset, body, element):
    return at(opset, body, f"{element}[N, 4] x", f"{element}[?, ?] y")


SCAN_8 = at(
    8,
    """last, y = Scan<num_scan_inputs = 1, body =
        b (float[2] sum, float[2] item) => (float[2] next, float[2] copy)
        { next = Add(sum, item) copy = Neg(next) }>("", first, x)""",
    "float[N, 2] first, float[N, 3, 2] x",
    "float[?, ?] last, float[?, ?, ?] y",
)
ROI_ALIGN = at(
    10,
    "y = RoiAlign<output_height = 2, output_width = 2>(x, boxes, images)",
    "float[1, 2, 5, 4] x",
    constants="float[1, 4] boxes = {0, 1, 3, 4}, int64[1] images = {0}",
)
PAIR = "float[?, ?, ?, ?] y, float[?, ?, ?, ?] z"
PADS = "pads = [0, 1, 0, 2]"
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare"]
GROUP_NORM = "y = GroupNormalization<num_groups = 2>(x, scale, bias)"
GROUP_WEIGHTS = "float[2] scale = {2, -3}, float[2] bias = {1, 5}"

# By the opset of the change, and a name.
CHANGES = {
    # The same node would mean something else.
    "11 nearest up": resize_10("nearest", "1.7, 2.5"),
    "11 nearest down": resize_10("nearest", "0.7, 0.6"),
    "11 nearest both ways": resize_10("nearest", "0.7, 2.5"),
    "11 linear": resize_10("linear", "0.7, 2.5"),
    **{
        f"13 {op}{axis}": at(11, f"y = {op}{axis}(x)")
        for op in ("Softmax", "LogSoftmax", "Hardmax")
        for axis in ("", "<axis = 3>", "<axis = -1>")
    },
    "13 Softmax before ones": at(7, "y = Softmax(x)", "float[N, 5, 1, 1] x"),
    "14 Softmax of free sizes": at(12, "y = Softmax<axis = -2>(x)", "float[N, C, H, W] x"),
    "16 RoiAlign": ROI_ALIGN,
    "20 DFT": at(17, "y = DFT(x)", "float[N, 4, 8, 1] x"),
    "20 DFT with an axis": at(17, "y = DFT<axis = 2, onesided = 1>(x)", "float[N, 4, 8, 1] x"),
    "21 GroupNormalization": at(18, GROUP_NORM, "float[N, 6, 2, 3] x", constants=GROUP_WEIGHTS),
    # It changes on paper only.
    "11 ConvTranspose": at(
        10,
        'y = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2, 2]>(x, w)',
        IMAGE + ", float[2, 1, 3, 3] w",
    ),
    "11 OneHot": at(
        9,
        "places = Neg(opposites) y = OneHot(places, depth, x)",
        "float[2] x",
        "float[?, ?] y",
        "int64[2] opposites = {1, -1}, int64 depth = {3}",
    ),
    **{
        f"22 {op}": at(
            19,
            f"""y = {op}<kernel_shape = [2, 2], strides = [2, 2], pads = [0, 0, 1, 1],
                         ceil_mode = 1>(x)""",
        )
        for op in ("MaxPool", "AveragePool")
    },
    "24 Cast": at(
        19,
        "large = Div(x, zero) small = Cast<to = 18>(large) y = Cast<to = 1>(small)",
        constants="float zero = {0}",
    ),
    # Its form changes.
    "9 spatial": batch_norm(7, spatial="<spatial = 1>"),
    "9 not spatial": batch_norm(7, spatial="<spatial = 0>", shape="2, 5, 4", count=40),
    "9 Upsample": at(7, "y = Upsample<scales = [1.0, 1.0, 1.7, 2.0]>(x)"),
    "10 Upsample": at(9, "y = Upsample(x, s)", constants="float[4] s = {1, 1, 1.7, 2}"),
    "10 linear Upsample": at(
        9, 'y = Upsample<mode = "linear">(x, s)', constants="float[4] s = {1, 1, 1.7, 2}"
    ),
    "10 Slice": at(7, "y = Slice<starts = [0, 1], ends = [9, 2]>(x)"),
    "10 Slice with axes": at(9, "y = Slice<starts = [1], ends = [-1], axes = [2]>(x)"),
    "10 TopK": at(9, "y, i = TopK<k = 2, axis = 2>(x) z = Cast<to = 1>(i)", outputs=PAIR),
    "10 Dropout": at(7, "y, z = Dropout(x)", outputs=PAIR),
    **{
        f"11 Clip of {element}": typed(10, "y = Clip<min = -0.25>(x)", element)
        for element in ("float", "float16")
    },
    **{
        f"11 Pad of {element}": typed(10, f"y = Pad<{PADS}, value = 0.1>(x)", element)
        for element in ("float", "double")
    },
    "11 Pad by reflection": typed(7, f'y = Pad<{PADS}, mode = "reflect">(x)', "float"),
    "11 Scatter": at(
        9,
        "y = Scatter<axis = 1>(x, places, updates)",
        "float[1, 3] x, float[1, 2] updates",
        "float[?, ?] y",
        "int64[1, 2] places = {2, 0}",
    ),
    "12 Dropout": at(10, "y, mask = Dropout<ratio = 0.3>(x) z = Cast<to = 1>(mask)", outputs=PAIR),
    "13 ReduceSum": at(11, "y = ReduceSum<axes = [-1, 1]>(x) z = ReduceSum(x)", outputs=PAIR),
    "13 Squeeze": at(11, "wide = Unsqueeze<axes = [0, -1]>(x) y = Squeeze<axes = [0, 5]>(wide)"),
    "13 Squeeze of all": at(11, "y = Squeeze(x)", "float[1, 3, 1] x", "float[?] y"),
    "13 Split": at(11, "y, z = Split<axis = 2, split = [2, 3]>(x)", outputs=PAIR),
    "13 Resize": at(
        11,
        "y = Resize(x, nothing, nothing, sizes) z = Resize(x, nothing, s)",
        "float[1, 2, 5, 4] x",
        PAIR,
        "float[0] nothing = {}, int64[4] sizes = {1, 2, 7, 3}, float[4] s = {1, 1, 2, 0.5}",
    ),
    "13 MeanVarianceNormalization": at(9, "y = MeanVarianceNormalization(x)"),
    "14 BatchNormalization": batch_norm(9),
    **{
        f"18 Reduce{kind}": at(
            11, f"a = Abs(x) y = Reduce{kind}<axes = [2]>(a) z = Reduce{kind}(a)", outputs=PAIR
        )
        for kind in REDUCTIONS
    },
    "18 Split": at(13, "y, z = Split<axis = 3>(x)", outputs=PAIR),
    "18 old Split": at(7, "y, z = Split<axis = 3>(x)", outputs=PAIR),
    **{
        f"20 GridSample{mode}": at(
            16, f"y = GridSample{mode}(x, grid)", IMAGE + ", float[N, 3, 3, 2] grid"
        )
        for mode in ("", '<mode = "bilinear">', '<mode = "bicubic">', '<mode = "nearest">')
    },
    # The operator was ONNX Runtime's, or an experiment.
    "17 LayerNormalization": at(11, "y = LayerNormalization(x, w)", IMAGE + ", float[4] w"),
    "9 MeanVarianceNormalization": at(8, "y = MeanVarianceNormalization(x)"),
    "10 Affine": at(9, "y = Affine<alpha = 2.0, beta = 0.5>(x)"),
    "10 Crop": at(9, "y = Crop<border = [1, 2, 0, 1]>(x)"),
    "10 Crop to a size": at(9, "y = Crop<border = [1, 2, 0, 0], scale = [2, 3]>(x)"),
    "10 DynamicSlice": at(
        9, "y = DynamicSlice(x, a, b, b)", constants="int64[1] a = {1}, int64[1] b = {3}"
    ),
    "10 ImageScaler": at(9, "y = ImageScaler<bias = [1.0, -1.0], scale = 0.25>(x)"),
    "10 ParametricSoftplus": at(9, "y = ParametricSoftplus<alpha = 2.0, beta = 0.5>(x)"),
    "10 Scale": at(9, "y = Scale<scale = 3.0>(x)"),
    "10 ScaledTanh": at(9, "y = ScaledTanh<alpha = 2.0, beta = 0.5>(x)"),
    "10 ThresholdedRelu": at(9, "y = ThresholdedRelu<alpha = 0.5>(x)"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_operator_gives_what_it_gave(change):
    model, first = CHANGES[change], int(change.split()[0])
    last = 21 if model is ROI_ALIGN else 24
    for opset in {first, max(first, 12), last}:
        harness.assert_same(model, raised(model, opset))
    harness.assert_same(model, raised(model, last, target="onnx"))


# ---- What stops a run

TRAINING = "y, mean, variance, saved_mean, saved_variance"
UNKNOWN_SCALES = at(10, "y = Resize(x, s)", IMAGE + ", float[4] s")
OLD_GRID = 'y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn">(x, s, s)'

# With the operator, why, and the highest opset that works.
REFUSALS = [
    (UNKNOWN_SCALES, "Resize", "its scales, which are not constants", 10),
    (at(11, OLD_GRID, IMAGE + ", float[4] s"), "Resize", "tf_half_pixel_for_nn is gone", 12),
    (batch_norm(7, TRAINING), "BatchNormalization", "training mode", 8),
    (batch_norm(9, TRAINING), "BatchNormalization", "training mode", 13),
    (SCAN_8, "Scan", "has changed", 8),
    (typed(9, "y = Erf(x)", "int32"), "Erf", "can no longer be i32", 12),
    (typed(18, "y = ReduceLogSum(x)", "int32"), "ReduceLogSum", "no kernel", 27),
    (ROI_ALIGN, "RoiAlign", "no kernel", 21),
    (at(13, "y = RandomNormalLike(x)"), "RandomNormalLike", "no kernel", 21),
    (at(15, "y = Bernoulli(x)"), "Bernoulli", "no kernel", 21),
    (at(23, "y = Attention(x, x, x)"), "Attention", "no kernel", 24),
    (at(13, "y = Mystery(x)"), "Mystery", "does not know", 13),
]


@pytest.mark.parametrize(("model", "op", "why", "highest"), REFUSALS, ids=[r[1] for r in REFUSALS])
def test_a_node_that_cannot_be_raised_is_named(model, op, why, highest):
    model = copy.deepcopy(model)
    model.graph.node[0].name = "culprit"
    for opset in (highest + 1, NEWEST):
        with pytest.raises(rewire.ModelError) as caught:
            rewire.optimize(model, opset=opset)
        assert f'the {op} node "culprit" cannot be raised to opset {opset}' in str(caught.value)
        assert re.search(f"{why}.*the highest opset that works is {highest}$", str(caught.value))
    assert opset_of(rewire.optimize(model, opset=highest).model) == highest


def has_kernel(kernels, op, opset):
    """One with no last version serves only the version that it starts at."""
    version = onnx.defs.get_schema(op, opset).since_version
    return any(first == version or first < version <= last < 1000 for first, last in kernels)


@pytest.mark.skipif(not harness.RUNTIME_IS_PINNED, reason="the target describes one release")
def test_every_kernel_that_the_runtime_loses_is_known():
    kernels = defaultdict(list)
    for kernel in get_all_opkernel_def():
        if kernel.provider == _referee.CPU and not kernel.domain:
            kernels[kernel.op_name].append(kernel.version_range)
    lost = {
        (op, opset)
        for op, ranges in kernels.items()
        for opset in range(8, NEWEST + 1)
        if onnx.defs.has(op, opset - 1)
        and not onnx.defs.get_schema(op, opset).deprecated
        and has_kernel(ranges, op, opset - 1) > has_kernel(ranges, op, opset)
    }
    assert ("RoiAlign", 22) in lost
    for op, opset in lost:
        with pytest.raises(rewire.ModelError, match=f"no kernel.* is {opset - 1}$"):
            rewire.optimize(at(opset - 1, f"y = {op}(x)"), opset=opset)


def test_the_specification_asks_for_no_kernel():
    assert operators(raised(ROI_ALIGN, 29, target="spec"))["RoiAlign"] == 1


def test_a_refusal_leaves_the_output_alone(save, tmp_path):
    (output := tmp_path / "out.onnx").write_text("earlier")
    said = run_rewire("optimize", save(ROI_ALIGN), "-o", output, "--opset", 24, status=1).stderr
    assert "the highest opset that works is 21" in said
    assert output.read_text() == "earlier"


@pytest.mark.parametrize("value", ["12", "29", "0", "-1", "", "new", "24.0", "9" * 30])
def test_a_bad_value_names_those_that_would_do(save, value):
    model = save(at(13, "y = Neg(x)"))
    said = run_rewire("optimize", model, "--dry-run", "--opset", value, status=2).stderr
    assert "from 13 to 28" in said


def test_a_bad_value_in_python():
    for model, opset in ((at(13, "y = Neg(x)"), 2**64 + 24), (at(6, "y = Neg(x)"), 24)):
        with pytest.raises(rewire.OptionError, match="the model's opset is"):
            rewire.optimize(model, opset=opset)


def test_a_users_rule_raises_what_the_shipped_ones_refuse(tmp_path):
    (rules := tmp_path / "mine.rw").write_text(
        re.search(r"```rw\n(.*?)```", (harness.ROOT / "docs/opsets.md").read_text(), re.S)[1]
    )
    feed = {"x": np.arange(40, dtype="f").reshape(1, 2, 5, 4), "s": np.float32([1, 1, 1.7, 2])}
    harness.assert_same(UNKNOWN_SCALES, raised(UNKNOWN_SCALES, 24, rules=rules), [feed])


# ---- Whole models

CHANGED = "wide = Unsqueeze<axes = [0]>({0}) soft = Softmax(wide) {1} = Squeeze<axes = [0]>(soft)"


def test_a_softmax_keeps_empty_axes():
    model = CHANGES["14 Softmax of free sizes"]
    feeds = [{"x": np.ones(shape, "f")} for shape in 2 - 2 * np.eye(4, dtype=int)]
    harness.assert_same(model, raised(model, 14), feeds)
    with pytest.raises(rewire.ModelError, match="may be empty"):
        rewire.optimize(model, opset=13)


def test_an_absent_bound_of_a_clip_stays_that_of_f32():
    constants = "double[1] w = {1e300}"
    model = at(10, "c = Clip<min = 0.0>(w) y = Mul(x, c)", "double[2] x", "double[2] y", constants)
    feed = {"x": np.ones(2)}  # ONNX Runtime has no kernel for the original.
    (result,) = _referee.open_session(raised(model, 24)).run(None, feed)
    assert result.tolist() == [np.finfo("f").max] * 2


def test_subgraphs_are_raised():
    model = at(
        11,
        f"""y = Loop(count, "", x) <body = b (int64 i, bool go, float[N, 2, 5, 4] h)
                                         => (bool more, float[N, 2, 5, 4] next) {{
            more = Identity(go)
            odd = Cast<to = 9>(i)
            next = If(odd) <
                then_branch = t () => (float[N, 2, 5, 4] a) {{ {CHANGED.format("h", "a")} }},
                else_branch = e () => (float[N, 2, 5, 4] c) {{ c = LogSoftmax<axis = 2>(h) }}>
        }}>""",
        IMAGE + ", int64 count",
    )
    feed = {"x": np.linspace(-2, 2, 80, dtype="f").reshape(2, 2, 5, 4), "count": np.array(3)}
    harness.assert_same(model, raised(model, 24), [feed])


def with_function(body, overloads=("",)):
    model = at(11, "y = local.F<axis = 2>(x)")
    model.ir_version = 10
    model.opset_import.add(domain="local", version=1)
    for overload in overloads:
        model.functions.append(
            onnx.parser.parse_function(f"""<domain: "local", opset_import: ["": 11]>
                F <axis> (a) => (b) {{ {body} }}""")
        )
        model.functions[-1].overload = overload
    return model


def test_functions_are_raised():
    model = with_function(CHANGED.format("a", "c") + " b = LogSoftmax<axis: int = @axis>(c)")
    harness.assert_same(model, raised(model, 24))


def test_a_function_that_stays_is_raised_only_if_no_node_in_it_changes():
    model = with_function("b = Neg(a)", ["", "other"])
    result = raised(model, 24)
    assert {opset_of(function) for function in result.functions} == {24}
    harness.assert_same(model, result)
    with pytest.raises(rewire.ModelError, match=r"holds a Softmax.* is 12$"):
        rewire.optimize(with_function("b = Softmax(a)", ["", "other"]), opset=24)


def test_the_weights_of_ir_3_stay_constants():
    model = at(7, "y = Add(x, w)", IMAGE + ", float[1] w", constants="float[1] w = {2}")
    model.ir_version = 3
    for opset, inputs in ((8, ["x", "w"]), (24, ["x"])):
        result = raised(model, opset)
        assert [info.name for info in result.graph.input] == inputs
        harness.assert_same(model, result)


def test_an_operator_of_the_runtime_in_the_standard_domain_stays():
    model = at(11, "y = SimplifiedLayerNormalization(x, w)", IMAGE + ", float[4] w")
    result = rewire.optimize(model, opset=24, disable="*").model
    assert (opset_of(result), operators(result)) == (24, operators(model))
    harness.assert_same(model, result)


def test_an_export_gains_the_fused_operators(optimize):
    bert = harness.case("bert-opset14-sdpa-ts")
    result = optimize(bert.model(), "--opset", 24)
    onnx.checker.check_model(result, full_check=True)
    bert.assert_right(result)
    assert [operators(result)[op] for op in ("Attention", "Gelu", "LayerNormalization")] == [
        2,
        2,
        5,
    ]


def test_it_goes_with_the_other_flags(optimize, tmp_path):
    model = at(9, CHANGED.format("x", "inner") + " y = Neg(inner)")
    flags = ["--opset", 24, "--dim", "N=3", "--keep", "inner", "--slice", "inner[:, -1]"]
    result = optimize(model, *flags, "--verify")
    assert (opset_of(result), result.graph.output[0].name) == (24, "inner")


def test_a_folder_is_raised_whole_or_not_at_all(tmp_path):
    (source := tmp_path / "in").mkdir()
    harness.save(CHANGES["13 Softmax"], source / "a.onnx")
    harness.save(ROI_ALIGN, source / "b.onnx")
    command = ["optimize", source, "-o", tmp_path / "out", "--opset"]
    assert re.search(r"b\.onnx.* is 21$", run_rewire(*command, 24, status=1).stderr)
    assert "from 11 to 28" in run_rewire(*command, 9, status=2).stderr
    assert not (tmp_path / "out").exists()
    for asked, opsets in ((21, [21, 21]), (10, [11, 10])):
        run_rewire(*command, asked, "--verify")
        assert [opset_of(onnx.load(tmp_path / f"out/{name}.onnx")) for name in "ab"] == opsets
