"""Rewrite ONNX graphs by rules."""

from rewire import _native
from rewire._api import Result, explain, find, optimize
from rewire._errors import Error, FileError, LimitError, ModelError, OptionError, RulesError
from rewire._events import Event, Node, Stats

__all__ = [
    "Error",
    "Event",
    "FileError",
    "LimitError",
    "ModelError",
    "Node",
    "OptionError",
    "Result",
    "RulesError",
    "Stats",
    "explain",
    "find",
    "optimize",
]


def __getattr__(name: str) -> str:
    """`__version__` is asked of the library, which is loaded only when it is needed."""
    if name != "__version__":
        raise AttributeError(f"module 'rewire' has no attribute {name!r}")
    return _native.decode(_native.library().rw_version())
