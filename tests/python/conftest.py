from functools import partial

import onnxruntime
import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402


def pytest_report_header():
    return f"referee: ONNX Runtime {onnxruntime.__version__}"


def pytest_make_parametrize_id(val):
    return val.name if isinstance(val, harness.Case) else None


@pytest.fixture
def optimize(tmp_path):
    """optimize(model, *flags) runs `rewire optimize`, and returns the resulting ModelProto."""
    return lambda model, *flags: harness.optimize(model, tmp_path, *flags)


@pytest.fixture
def save(tmp_path):
    """save(model) writes a ModelProto or ONNX text to a file, and returns its path."""
    return partial(harness.save, path=tmp_path / "model.onnx")
