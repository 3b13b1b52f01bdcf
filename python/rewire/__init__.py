"""Rewrite ONNX graphs by rules."""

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
