"""Usage: seeds.py REWIRE FOLDER

Writes the fuzzers' seeds and dictionaries, from the project's cases, rules and manual.
"""

import re
import subprocess
import sys
from pathlib import Path

import onnx
import onnx.parser

ROOT = Path(__file__).resolve().parents[2]
PATTERNS = sorted((ROOT / "patterns").rglob("*.rw"))
DOCS = sorted((ROOT / "docs").glob("*.md"))
RULE = re.compile(r"^rule .*?^}\n", re.DOTALL | re.MULTILINE)
COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)


def write_models(rewire: str, folder: Path) -> None:
    subprocess.run([rewire, "test", *PATTERNS, "--emit", folder], stdout=subprocess.DEVNULL)
    (folder / "index.json").unlink()
    for path in (ROOT / "tests" / "cases" / "traps").glob("*/model.onnx*"):
        is_text = path.suffix == ".onnxtxt"
        model = onnx.parser.parse_model(path.read_text()) if is_text else onnx.load(path)
        onnx.save(model, folder / f"{path.parent.name}.onnx")


def write_rules(folder: Path) -> None:
    """A seed is one rule, with whatever else its file declares."""
    folder.mkdir(exist_ok=True)
    for path in PATTERNS:
        text = COMMENT.sub("", path.read_text())
        for number, rule in enumerate(RULE.findall(text) or [""]):
            (folder / f"{path.stem}-{number}.rw").write_text(RULE.sub("", text) + rule)
    for path in DOCS:
        for number, text in enumerate(re.findall(r"```rw\n(.*?)```", path.read_text(), re.DOTALL)):
            (folder / f"{path.stem}-manual-{number}.rw").write_text(text)


def write_dictionary(path: Path, words: list[str]) -> None:
    path.write_text("".join(f'"{word}"\n' for word in sorted(set(words))))


def main(rewire: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_models(rewire, folder / "model")
    write_rules(folder / "rules")
    schemas = onnx.defs.get_all_schemas()
    names = [name for schema in schemas for name in (schema.name, *schema.attributes)]
    write_dictionary(folder / "model.dict", names)
    language = (ROOT / "docs" / "language.md").read_text()
    write_dictionary(folder / "rules.dict", re.findall(r"`([ !#-\[\]-_a-~]{1,40})`", language))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
