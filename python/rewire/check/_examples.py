"""The examples of .rw files, as `rewire test --emit` writes them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


class CannotCheck(Exception):
    """The rules do not compile, or have no examples."""


@dataclass(frozen=True)
class Example:
    rule: str
    source: str
    line: int
    fires: bool
    target: str
    assumptions: tuple[str, ...]
    model: bytes
    has_private_operators: bool
    tolerance: float = 0


def _command() -> str:
    """The build that $REWIRE_BUILD names, or the command that was installed with this package."""
    if build := os.environ.get("REWIRE_BUILD"):
        return str(Path(build, "tools", "rewire"))
    return shutil.which("rewire", path=sysconfig.get_path("scripts")) or "rewire"


def read(files: Sequence[str], rule: str, import_folders: Sequence[str]) -> list[Example]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--emit", folder, "--rule", rule, *(f"-I{path}" for path in import_folders)]
        try:
            done = subprocess.run(
                [_command(), "test", *options, "--", *files], capture_output=True, errors="replace"
            )
        except OSError as error:
            raise CannotCheck(f"cannot run the rewire command: {error}") from error
        index = Path(folder, "index.json")
        entries = json.loads(index.read_bytes()) if index.exists() else []
        if not entries:
            raise CannotCheck(f"there are no examples to check\n{done.stderr}".strip())
        return [
            Example(
                **{key: entry[key] for key in ("rule", "source", "line", "fires", "target")},
                assumptions=tuple(entry["assumptions"]),
                model=Path(folder, entry["file"]).read_bytes(),
                has_private_operators=entry["reference"] != entry["file"],
                tolerance=entry.get("tolerance", 0),
            )
            for entry in entries
        ]
