"""The rules of .rw files, and their examples as `rewire test --emit` writes them."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from rewire import _native
from rewire._errors import Error
from rewire._native import decode, encode
from rewire._session import Session
from rewire.check._tables import Tables

_OLDEST_OPSET, _USUAL_OPSET = 7, 18
_OPSETS = (11, 12, 13, 14, 17, 18, 19, 20, 21, 23, 24)
_LATER_OPSETS = (13, 24)


class CannotCheck(Exception):
    """The files do not compile, or have no rules."""


class Setting(NamedTuple):
    target: str
    assumptions: tuple[str, ...] = ()
    opset: int | None = None  # to which graphs are raised


@dataclass(frozen=True)
class Example:
    line: int
    fires: bool
    opset: int
    setting: Setting
    model: bytes


@dataclass(frozen=True)
class Rule:
    name: str
    source: str
    line: int
    target: str  # for which it is meant, unless its examples say
    tolerance: float
    raises_to: int | None  # the N of its `phase opset_N`
    examples: tuple[Example, ...] = ()

    def settings(self, widely: bool = False) -> list[Setting]:
        """Those under which it is known to fire. Unless `widely`, any that assume nothing."""
        known = [*dict.fromkeys(example.setting for example in self.examples if example.fires)]
        known = [s for s in known if widely or not s.assumptions] or known
        known = known or [Setting(self.target, opset=self.raises_to)]
        later = [opset for opset in _LATER_OPSETS if self.raises_to and opset > self.raises_to]
        return [*known, *(known[0]._replace(opset=opset) for opset in later)]

    def opsets(self, setting: Setting) -> list[int]:
        """Those of the graphs to generate, each as often as it should be drawn."""
        firing = [e.opset for e in self.examples if e.fires and e.setting == setting]
        if self.raises_to:
            return [*firing, *range(self.raises_to - 1, _OLDEST_OPSET - 1, -1)]
        usual = firing or [_USUAL_OPSET]
        return [*usual * (len(_OPSETS) // len(usual) + 1), *_OPSETS]


def _command() -> str:
    """The build that $REWIRE_BUILD names, or the command that was installed with this package."""
    if build := os.environ.get("REWIRE_BUILD"):
        return str(Path(build, "tools", "rewire"))
    return shutil.which("rewire", path=sysconfig.get_path("scripts")) or "rewire"


def _examples(
    files: Sequence[str], glob: str, import_folders: Sequence[str]
) -> dict[tuple[str, str], list[Example]]:
    """By file and rule."""
    examples = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        options = ["--emit", folder, "--rule", glob, *(f"-I{path}" for path in import_folders)]
        try:
            subprocess.run([_command(), "test", *options, "--", *files], capture_output=True)
        except OSError as error:
            raise CannotCheck(f"cannot run the rewire command: {error}") from error
        index = Path(folder, "index.json")
        for entry in json.loads(index.read_bytes()) if index.exists() else []:
            setting = Setting(entry["target"], tuple(entry["assumptions"]))
            model = Path(folder, entry["file"]).read_bytes()
            example = Example(entry["line"], entry["fires"], entry["opset"], setting, model)
            examples[entry["source"], entry["rule"]].append(example)
    return examples


def _rules(file: str, glob: str, import_folders: Sequence[str]) -> list[Rule]:
    rules: list[Rule] = []

    def note(pointer: Any) -> None:
        entry = pointer.contents
        if entry.kind == _native.ENTRY_RULE:
            name, target = decode(entry.name), decode(entry.target) or "onnx"
            raising = re.fullmatch(r"opset_(\d+)", decode(entry.phase), re.ASCII)
            opset = int(raising[1]) if raising else None
            rules.append(Rule(name, file, places[name][0].line, target, entry.tolerance, opset))

    with Session() as session:
        compiler = session.new_compiler([encode(file)], map(encode, import_folders))
        try:
            pack = session.compile(session.c.rw_compiler_run, compiler)
        except Error as error:
            raise CannotCheck(str(error)) from None
        places = Tables(pack).rules()
        lister = session.lend(_native.Lister, note)
        session.call(session.c.rw_pack_list, pack, encode(glob), lister, None)
    return rules


def _with_examples(rule: Rule, examples: Sequence[Example]) -> Rule:
    raised = (replace(e, setting=e.setting._replace(opset=rule.raises_to)) for e in examples)
    return replace(rule, examples=(*raised,))


def read(files: Sequence[str], glob: str, import_folders: Sequence[str]) -> list[Rule]:
    rules = [rule for file in files for rule in _rules(file, glob, import_folders)]
    if not rules:
        raise CannotCheck("there are no rules to check")
    examples = _examples(files, glob, import_folders)
    return [_with_examples(rule, examples[rule.source, rule.name]) for rule in rules]
