"""What the tests of a changed interface share."""

import numpy as np
import onnx
import onnxruntime as ort

from harness import as_model, nodes

LEVELS = (ort.GraphOptimizationLevel.ORT_DISABLE_ALL, ort.GraphOptimizationLevel.ORT_ENABLE_ALL)


def floats(**sizes):
    rng = np.random.default_rng(0)
    return {name: rng.standard_normal(size).astype(np.float32) for name, size in sizes.items()}


def sizes(info):
    return [
        dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None
        for dim in info.type.tensor_type.shape.dim
    ]


def shapes(model):
    """Those of the inputs and then the outputs, by name."""
    return {info.name: sizes(info) for info in (*model.graph.input, *model.graph.output)}


def runner(model, level=LEVELS[0]):
    """A function that runs a model on those of the arrays that it takes."""
    options = ort.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = level, 4
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(model.SerializeToString(), options)
    names = [info.name for info in session.get_outputs()]

    def run(feed):
        taken = {info.name: feed[info.name] for info in session.get_inputs()}
        return dict(zip(names, session.run(None, taken), strict=True))

    return run


def outputs(model, feed, level=LEVELS[0]):
    return runner(model, level)(feed)


def agree(original, result, *feeds, wanted=lambda _, array: array, read=lambda _, feed: ...):
    """The result's outputs are what is `wanted` of the original's values, where they are `read`."""
    if all(
        n.domain or onnx.defs.has(n.op_type, result.opset_import[0].version) for n in nodes(result)
    ):
        onnx.checker.check_model(result, full_check=True)
    exposed = onnx.ModelProto()
    exposed.CopyFrom(as_model(original))
    had = {info.name for info in exposed.graph.output}
    for info in result.graph.output:
        if info.name not in had:
            exposed.graph.output.add(name=info.name)
    del exposed.graph.value_info[:]
    answers = [*map(runner(exposed), feeds)]
    for level in LEVELS:
        for feed, answer, arrays in zip(
            feeds, answers, map(runner(result, level), feeds), strict=True
        ):
            for name, got in arrays.items():
                want, where = wanted(name, answer[name]), read(name, feed)
                assert (got.shape, got.dtype) == (want.shape, want.dtype), name
                np.testing.assert_allclose(got[where], want[where], 1e-3, 1e-4, err_msg=name)
