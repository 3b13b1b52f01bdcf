from functools import partial

import onnxruntime
import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402
from rewire.verify import CannotVerifyError  # noqa: E402


def pytest_report_header():
    return f"referee: ONNX Runtime {onnxruntime.__version__}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Another release of ONNX Runtime may not run an original model, and so has no answer."""
    try:
        return (yield)
    except CannotVerifyError as error:
        if harness.RUNTIME_IS_PINNED:
            raise
        pytest.skip(str(error))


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
