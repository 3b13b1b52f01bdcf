"""The C API, declared for ctypes, which releases the GIL for the length of each call."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
)
from ctypes import c_void_p as Handle
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from rewire._errors import BY_STATUS

T = TypeVar("T")

_SUFFIXES = {"win32": ".dll", "darwin": ".dylib"}


class Failure(Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 1020))


class RuleStats(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("rewrites", c_size_t),
        ("withheld", c_size_t),
        ("assumption", c_char_p),
    )


class OperatorStats(Structure):
    _fields_ = (("domain", c_char_p), ("name", c_char_p), ("before", c_size_t), ("after", c_size_t))


class Span(Structure):
    _fields_ = (
        ("file", c_char_p),
        ("text", c_char_p),
        ("line", c_uint32),
        ("start", c_uint32),
        ("width", c_uint32),
    )


class Binding(Structure):
    _fields_ = (("name", c_char_p), ("text", c_char_p), ("value", Handle))


class Event(Structure):
    _fields_ = (
        ("kind", c_int),
        ("phase", c_char_p),
        ("rule", c_char_p),
        ("group", c_char_p),
        ("span", Span),
        ("root", Handle),
        ("matched", POINTER(Handle)),
        ("matched_count", c_size_t),
        ("pattern_count", c_size_t),
        ("seconds", c_double),
        ("cause", c_int),
        ("node", Handle),
        ("other_user", Handle),
        ("expected", c_char_p),
        ("found", c_char_p),
        ("message", c_char_p),
        ("bindings", POINTER(Binding)),
        ("binding_count", c_size_t),
        ("made", POINTER(Handle)),
        ("made_count", c_size_t),
        ("old_values", POINTER(Handle)),
        ("new_values", POINTER(Handle)),
        ("value_count", c_size_t),
        ("model", Handle),
        ("lost", Handle),
    )


class Entry(Structure):
    _fields_ = (
        ("kind", c_int),
        *((name, c_char_p) for name in ("name", "doc", "group", "phase", "off")),
        ("roots", Handle),
        ("root_count", c_size_t),
        ("takes_number", c_bool),
        ("target", c_char_p),
        ("is_on", c_bool),
        ("tunable", c_char_p),
        ("tolerance", c_double),
    )


class ExampleResult(Structure):
    _fields_ = (
        ("kind", c_int),
        ("rule", c_char_p),
        ("group", c_char_p),
        ("span", Span),
        ("problem", c_char_p),
        ("explanation", c_char_p),
    )


class Place(Structure):
    _fields_ = (("file", c_char_p), ("text", Handle), ("start", c_uint32), ("end", c_uint32))


class Remark(Structure):
    _fields_ = (
        ("is_error", c_bool),
        ("code", c_char_p),
        ("message", c_char_p),
        ("place", Place),
        ("reached_from", Place),
    )


class OutlineItem(Structure):
    _fields_ = (
        ("kind", c_char_p),
        ("name", c_char_p),
        ("doc", c_char_p),
        ("place", Place),
        ("head", Place),
        ("is_shipped", c_bool),
    )


OutlineLister = ctypes.CFUNCTYPE(None, Handle, POINTER(OutlineItem))
Cancel = ctypes.CFUNCTYPE(c_bool, Handle)
Guard = ctypes.CFUNCTYPE(c_bool, Handle, POINTER(Handle), c_size_t)
Lister = ctypes.CFUNCTYPE(None, Handle, POINTER(Entry))
ExampleListener = ctypes.CFUNCTYPE(None, Handle, POINTER(ExampleResult))
Tracer = ctypes.CFUNCTYPE(None, Handle, POINTER(Event))
Writer = ctypes.CFUNCTYPE(None, Handle, Handle, c_size_t)
RECORD_EXPLANATION, RECORD_PAGE = 0, 6
ENTRY_RULE, ENTRY_GUARD = 1, 3
FINDER = "_find"
_ERROR = POINTER(Failure)

# Each function's result, then its parameters.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "rw_free": (None, Handle),
    "rw_model_load": (Handle, c_char_p, _ERROR),
    "rw_model_load_memory": (Handle, c_char_p, c_size_t, c_char_p, _ERROR),
    "rw_model_save": (c_bool, Handle, c_char_p, _ERROR),
    "rw_model_save_memory": (Handle, Handle, POINTER(c_size_t), _ERROR),
    "rw_model_set_cancel": (None, Handle, Cancel, Handle),
    "rw_model_print": (c_bool, Handle, c_char_p, c_size_t, Writer, Handle, _ERROR),
    "rw_model_metadata": (c_char_p, Handle, c_char_p),
    "rw_model_metadata_key": (c_char_p, Handle, c_size_t),
    "rw_model_free": (None, Handle),
    "rw_options_new": (Handle,),
    "rw_options_free": (None, Handle),
    "rw_options_add_pack": (None, Handle, Handle),
    "rw_options_set_target": (None, Handle, c_char_p),
    "rw_options_assume": (None, Handle, c_char_p),
    "rw_options_only": (None, Handle, c_char_p),
    "rw_options_disable": (None, Handle, c_char_p),
    "rw_options_enable": (None, Handle, c_char_p),
    "rw_options_shape": (None, Handle, c_char_p),
    "rw_options_dim": (None, Handle, c_char_p),
    "rw_options_set_opset": (None, Handle, c_int64),
    "rw_options_set_with_bodies": (None, Handle, c_bool),
    "rw_options_set_freeze_defaults": (None, Handle, c_bool),
    "rw_options_keep": (None, Handle, c_char_p),
    "rw_options_slice": (None, Handle, c_char_p),
    "rw_options_stop_after": (None, Handle, c_char_p),
    "rw_options_add_tracer_for": (None, Handle, c_int, c_char_p, Tracer, Handle),
    "rw_options_add_guard": (None, Handle, c_char_p, Guard, Handle),
    "rw_optimize": (Handle, Handle, Handle, _ERROR),
    "rw_stats_rule": (POINTER(RuleStats), Handle, c_size_t),
    "rw_stats_operator": (POINTER(OperatorStats), Handle, c_size_t),
    "rw_stats_note": (c_char_p, Handle, c_size_t),
    "rw_stats_nodes_before": (c_size_t, Handle),
    "rw_stats_nodes_after": (c_size_t, Handle),
    "rw_node_name": (c_char_p, Handle),
    "rw_node_operator": (c_char_p, Handle),
    "rw_node_domain": (c_char_p, Handle),
    "rw_node_input_count": (c_size_t, Handle),
    "rw_node_output_count": (c_size_t, Handle),
    "rw_node_input": (Handle, Handle, c_size_t),
    "rw_node_output": (Handle, Handle, c_size_t),
    "rw_node_describe": (c_size_t, Handle, c_char_p, c_size_t),
    "rw_node_attribute_name": (c_char_p, Handle, c_size_t),
    "rw_node_attribute_type": (c_int, Handle, c_char_p),
    "rw_node_attribute_ints": (c_size_t, Handle, c_char_p, POINTER(c_int64), c_size_t),
    "rw_node_attribute_floats": (c_size_t, Handle, c_char_p, POINTER(c_double), c_size_t),
    "rw_node_attribute_text": (c_char_p, Handle, c_char_p, c_size_t),
    "rw_node_metadata": (c_char_p, Handle, c_char_p),
    "rw_node_metadata_key": (c_char_p, Handle, c_size_t),
    "rw_value_name": (c_char_p, Handle),
    "rw_value_explain": (c_size_t, Handle, c_char_p, c_size_t),
    "rw_model_legend": (c_size_t, Handle, c_char_p, c_char_p, c_size_t),
    "rw_value_model": (Handle, Handle),
    "rw_value_producer": (Handle, Handle),
    "rw_value_is_constant": (c_bool, Handle),
    "rw_value_type": (c_int, Handle),
    "rw_value_rank": (c_int, Handle),
    "rw_value_dim": (c_int64, Handle, c_int),
    "rw_value_users": (c_size_t, Handle, POINTER(Handle), c_size_t),
    "rw_value_data": (c_int64, Handle, Handle, c_size_t, _ERROR),
    "rw_cause_name": (c_char_p, c_int),
    "rw_recorder_new": (Handle, Handle, c_int, c_char_p, Writer, Handle),
    "rw_recorder_finish": (c_bool, Handle, Handle, Handle, _ERROR),
    "rw_recorder_free": (None, Handle),
    "rw_version": (c_char_p,),
    "rw_compiler_new": (Handle,),
    "rw_compiler_free": (None, Handle),
    "rw_compiler_add_file": (None, Handle, c_char_p),
    "rw_compiler_add_import_folder": (None, Handle, c_char_p),
    "rw_compiler_set_pattern": (None, Handle, c_char_p, c_char_p),
    "rw_compiler_overlay": (None, Handle, c_char_p, c_char_p, c_size_t),
    "rw_compiler_remark": (POINTER(Remark), Handle, c_size_t),
    "rw_compiler_outline": (c_bool, Handle, OutlineLister, Handle, _ERROR),
    "rw_compiler_keep_examples": (None, Handle, c_bool),
    "rw_compiler_format": (c_char_p, Handle, c_char_p, c_char_p, c_size_t, _ERROR),
    "rw_compiler_run": (Handle, Handle, _ERROR),
    "rw_compiler_diagnostics": (c_char_p, Handle),
    "rw_options_list": (c_bool, Handle, Lister, Handle, _ERROR),
    "rw_pack_list": (c_bool, Handle, c_char_p, Lister, Handle, _ERROR),
    "rw_pack_test": (c_bool, Handle, c_char_p, c_int, ExampleListener, Handle, _ERROR),
    "rw_shipped_pack": (Handle,),
}


@cache
def library() -> ctypes.CDLL:
    """Loaded on first use, as rewire.verify does without it."""
    bundled = Path(__file__).with_name("librewire-python" + _SUFFIXES.get(sys.platform, ".so"))
    loaded = ctypes.CDLL(os.environ.get("REWIRE_LIBRARY") or str(bundled))
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return encoded


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def checked(function: Callable[..., T], *arguments: object) -> T:
    """Calls a function whose last parameter is an rw_error, and raises that."""
    failure = Failure()
    if result := function(*arguments, failure):
        return result
    raise BY_STATUS[failure.status](decode(failure.message))
