"""Benchmarks. Each prints a Markdown table, and exits with 1 if a target is missed."""

import os
import sys

from .common import BUILD, ROOT

# `rewire` is the source tree's package, over the built library.
sys.path.insert(0, str(ROOT / "python"))
os.environ["REWIRE_LIBRARY"] = str(BUILD / "python" / "librewire-python.so")
