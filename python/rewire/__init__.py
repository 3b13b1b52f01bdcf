"""Rewrite ONNX graphs by rules."""

from rewire import _native
from rewire._api import Result, describe, explain, find, optimize, report
from rewire._errors import (
    CancelledError,
    Error,
    FileError,
    LimitError,
    ModelError,
    OptionError,
    RulesError,
)
from rewire._events import Event, Stats
from rewire._graph import Node, Value
from rewire._listing import Rule, rules
from rewire._rules import ExampleResult, format_rules, run_examples

__all__ = [
    "CancelledError",
    "Error",
    "Event",
    "ExampleResult",
    "FileError",
    "LimitError",
    "ModelError",
    "Node",
    "OptionError",
    "Result",
    "Rule",
    "RulesError",
    "Stats",
    "Value",
    "describe",
    "explain",
    "find",
    "format_rules",
    "optimize",
    "report",
    "rules",
    "run_examples",
]


def __getattr__(name: str) -> str:
    """`__version__` is asked of the library, which is loaded only when it is needed."""
    if name != "__version__":
        raise AttributeError(f"module 'rewire' has no attribute {name!r}")
    return _native.decode(_native.library().rw_version())
