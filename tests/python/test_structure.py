"""The code's own shape: one direction through the folders, and one meaning for each name."""

import re
import sys
from collections import Counter

import harness
from harness import BUILD, ROOT

CHECK = (sys.executable, ROOT / "scripts" / "check_includes.py")
LIBRARIES = ("support", "runtime", "dsl", "compiler")


def test_an_upward_include_is_found(tmp_path):
    (tmp_path / "runtime" / "graph").mkdir(parents=True)
    text = '#include "support/map.h"\n#include "runtime/io/io.h"\n'
    (tmp_path / "runtime" / "graph" / "node.c").write_text(text)
    assert harness.run(*CHECK, tmp_path, status=1).stderr == (
        "runtime/graph/node.c:2: runtime/io/io.h is not in a folder below runtime/graph\n"
    )


def test_one_file_can_include_every_header(tmp_path):
    headers = [path for name in (*LIBRARIES, "tools") for path in (ROOT / name).rglob("*.h")]
    lines = [f'#include "{path}"\n' for path in sorted(headers) if "windows" not in path.name]
    (tmp_path / "all.c").write_text("".join(lines))
    folders = [ROOT, BUILD, ROOT / "runtime" / "include", ROOT / "compiler" / "include"]
    flags = ["-std=gnu11", "-fsyntax-only", "-Werror", "-Wredundant-decls"]
    harness.run("cc", *flags, *(f"-I{folder}" for folder in folders), tmp_path / "all.c")


def test_no_symbol_is_defined_twice():
    """A linker would quietly take the first from its archive."""
    objects = [path for name in LIBRARIES for path in (BUILD / name).glob("*.a")]
    listing = harness.run("nm", "--extern-only", "--defined-only", *objects).stdout
    counts = Counter(re.findall(r" [A-Z] (rw_\w+)$", listing, re.MULTILINE))
    assert {"rw_optimize", "rw_source_new"} <= counts.keys()
    assert [name for name, count in counts.items() if count > 1] == []
