"""Checks that each folder of C includes only those below it, as in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RUNTIME_API, COMPILER_API = "runtime/include", "compiler/include"

# Each layer, and those directly below it. A subfolder that is not listed is part of its parent.
BELOW: dict[str, list[str]] = {
    RUNTIME_API: [],
    COMPILER_API: [RUNTIME_API],
    "support": [RUNTIME_API],
    "runtime/graph": ["support"],
    "runtime/facts": ["runtime/graph"],
    "runtime/fold": ["runtime/graph"],
    "runtime/io": ["runtime/facts", "runtime/fold"],
    "runtime/print": ["runtime/facts"],
    "runtime/engine/plan": ["runtime/print"],
    "runtime/engine/edit": ["runtime/engine/plan", "runtime/io"],
    "runtime/engine/attempt": ["runtime/engine/edit"],
    "runtime/engine/interface": ["runtime/engine/edit"],
    "runtime/engine": ["runtime/engine/attempt", "runtime/engine/interface"],
    "runtime/examples": ["runtime/engine"],
    "runtime/tracers": ["support"],
    "dsl": ["support"],
    "compiler/tables": ["dsl", COMPILER_API],
    "compiler/program": ["compiler/tables"],
    "compiler/lower": ["compiler/program"],
    "compiler": ["compiler/lower"],
    "patterns": [COMPILER_API],
    "tools": ["support", COMPILER_API],
}
GENERATED = {"runtime/onnx-ml.pb-c.h": "runtime/io"}


def layer_of(path: str) -> str | None:
    layers = (layer for layer in BELOW if path.startswith(f"{layer}/"))
    return GENERATED.get(path) or max(layers, key=len, default=None)


@cache
def visible_from(layer: str) -> frozenset[str]:
    return frozenset([layer]).union(*map(visible_from, BELOW[layer]))


def resolve(root: Path, include: str) -> str:
    """A public header is found in either folder of them, and any other from the root."""
    paths = (f"{folder}/{include}" for folder in (RUNTIME_API, COMPILER_API))
    return next((path for path in paths if (root / path).exists()), include)


def faults(root: Path) -> Iterator[str]:
    for folder in sorted({layer.split("/")[0] for layer in BELOW}):
        for path in sorted((root / folder).rglob("*")):
            if path.suffix not in (".c", ".h", ".y", ".re"):
                continue
            name = path.relative_to(root).as_posix()
            layer = layer_of(name)
            if layer is None:
                yield f"{name}: its folder has no place in {Path(__file__).name}"
                continue
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                found = re.match(r'\s*#\s*include\s*"(.+)"', line)
                if found and layer_of(resolve(root, found[1])) not in visible_from(layer):
                    yield f"{name}:{number}: {found[1]} is not in a folder below {layer}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else ROOT)) or None)
