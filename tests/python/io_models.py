"""What the tests of loading and saving share. They drive tests/unit/io/resave.c."""

import resource

import numpy as np
import onnx
from onnx import numpy_helper

import harness

RESAVE = harness.BUILD / "tests" / "unit" / "io" / "resave"
SANITIZED = RESAVE.exists() and b"__asan_init" in RESAVE.read_bytes()


def parse(text, ir=10, imports='"": 18'):
    return harness.as_model(f"<ir_version: {ir}, opset_import: [{imports}]> {text}")


def function(text, imports='"": 18, "local": 1', header=""):
    return f' <domain: "local", {header} opset_import: [{imports}]> {text}'


def with_functions(text, imports='"": 18'):
    return parse(text, imports=imports + ', "local": 1')


def weighted(count=3, size=600):
    """Adds `count` weights to its input."""
    names = [f"w{i}" for i in range(count)]
    model = parse(f"g (float[{size}] x) => (float[{size}] y) {{ y = Sum(x, {', '.join(names)}) }}")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.arange(size, dtype=np.float32) + i, name)
        for i, name in enumerate(names)
    )
    return model


def save_external(model, path, **options):
    """Saves a copy, since onnx.save takes the weights out of its argument."""
    path.parent.mkdir(parents=True, exist_ok=True)
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    onnx.save(copy, path, save_as_external_data=True, **{"size_threshold": 0, **options})
    return path


def limit_resources():
    resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def resave(source, result, *edits, **options):
    return harness.run(RESAVE, source, result, *edits, preexec_fn=limit_resources, **options)


def write(model, path):
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return path


def resaved(model, folder, *edits):
    resave(write(model, folder / "in.onnx"), folder / "out.onnx", *edits)
    return onnx.load(folder / "out.onnx")


def edited(model, folder, *edits, feeds=None):
    """The result must be valid, and compute what the model does."""
    result = resaved(model, folder, *edits)
    onnx.checker.check_model(result, full_check=True)
    harness.assert_same(model, result, feeds)
    return result


def operators(graph):
    return [node.op_type for node in graph.node]


def assert_refused(source, cause):
    result = source.parent / "earlier.onnx"
    result.write_bytes(b"earlier")
    (message,) = resave(source, result, "inline", status=1).stderr.splitlines()
    assert cause in message
    assert result.read_bytes() == b"earlier"
