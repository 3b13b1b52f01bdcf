"""The language server, through Neovim's client, and the two grammars."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import harness
from rewire.lsp import _compiler
from rewire.lsp._manual import manual

EDITORS = harness.ROOT / "editors"
TABLES = (harness.ROOT / "runtime/include/rewire/tables.h").read_text()
KEYWORDS = re.findall(r'^ +"([a-z]+)" +\{', (harness.ROOT / "dsl/lexer.re").read_text(), re.M)
TYPES = re.findall(r'X\(\w+, "([a-z]\w+)", \d+\)', TABLES)
ERROR, WARNING, HINT = 1, 2, 4

# It stands before each place of interest. Its characters take two, three and four bytes.
WIDE = "`é漢😀`"
LIBRARY = f"""import onnx;
/// Twice its operand.
fn {WIDE}(x) = x; /// Not this.
/// A sum with itself, déjà.
pattern doubled(x, how) = Add(x, x: how);
fn `😀` = 1; fn far = 2;"""
HALF_TYPED = f"""import helpers;
import ort;
/// One of mine.
pattern own(x) = Relu(x);
rule unfinished {{
    match   Add({WIDE}, doubled(Softmax({WIDE}, ax
    where   rank({WIDE}) == far and holds_
    rewrite Mul({WIDE}, ort.Quick // Relu(
rule later {{ match Add({WIDE}, Transpose(own(y), perm = [1, 0])); rewrite y; }}"""
EXAMPLES = f"""import onnx;
rule {WIDE} {{ match Relu(x); where rank(x) == 1; rewrite x; fires (x: f32[N]) {{ Sinh(x) }} }}"""
SAMPLE = "\n".join(f"{i}; {word} ;" for i, word in enumerate([*KEYWORDS, *TYPES])) + (
    '\nshape(x) pattern = 1.5e3 ort.Gelu(`if x`, "a // rule") // match this\n/// doc'
)
SAMPLE_GROUPS = {
    "\nshape": "rewireFunction",
    ") pattern": "",
    "1.5e3": "rewireNumber",
    "ort.Gelu": "rewireOperator",
    "`if": "rewireQuotedName",
    "// rule": "rewireString",
    "// match": "rewireComment",
    "/// doc": "rewireDoc",
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """The result of each step. Nothing is ever saved, and helpers.rw is empty on disk."""
    if not shutil.which("nvim"):
        pytest.skip("needs Neovim, which .ci/run installs")
    folder = tmp_path_factory.mktemp("règles 😀")
    (folder / "helpers.rw").write_text("")
    mine, helpers = str(folder / "mine.rw"), str(folder / "helpers.rw")
    steps = [
        ("filetype", "open", mine),
        ("", "type", f"import onnx;\nrule r {{ match Add({WIDE}, Rleu(x)); rewrite {WIDE}; }}"),
        ("unknown", "diagnostics"),
        ("", "type", f"import onnx;\nrule r {{ match Add({WIDE}, idle); rewrite {WIDE}; }}"),
        ("unused", "diagnostics"),
        ("", "type", EXAMPLES),
        ("examples", "diagnostics"),
        ("", "type", "import helpers;\nrule r { match doubled(x, _); rewrite x; }"),
        ("before the import", "diagnostics"),
        ("", "open", helpers),
        ("", "type", LIBRARY + "\nfn broken = ;"),
        ("", "open", mine),
        ("broken import", "diagnostics"),
        ("", "open", helpers),
        ("", "type", LIBRARY),
        ("", "open", mine),
        ("mended import", "diagnostics"),
        ("", "type", HALF_TYPED),
        ("arguments", "ask", "completion", ", ax"),
        ("qualified", "ask", "completion", "ort.Quick"),
        ("in a comment", "ask", "completion", "// Relu("),
        ("signature", "ask", "signatureHelp", "perm = [1, "),
        ("hover pattern", "ask", "hover", ", doub"),
        ("hover operator", "ask", "hover", "Softm"),
        ("hover built-in", "ask", "hover", "where   ra"),
        ("hover argument", "ask", "hover", "(y), pe"),
        ("to import", "jump", ", doub"),
        ("to constant", "jump", "== fa"),
        ("to file", "jump", "import hel"),
        ("to own", "jump", "Transpose(ow"),
        ("to name", "jump", "; rewrite y"),
        ("to shipped", "jump", "Softm"),
        ("unformattable", "format"),
        ("", "complete", ", ax", "axis ="),
        ("", "complete", "holds_", "holds_all"),
        ("completed", "complete", "ort.Quick", "ort.QuickGelu"),
        ("", "type", f"import  onnx ;\nfn {WIDE}( x )=x ; // 😀"),
        ("formatted", "format"),
        ("", "type", SAMPLE),
        ("words", "groups", [f"{i}; {word}" for i, word in enumerate([*KEYWORDS, *TYPES])]),
        ("sample", "groups", list(SAMPLE_GROUPS)),
    ]
    plan = {"server": [str(harness.REWIRE), "lsp"], "steps": steps}
    script = Path(__file__).with_name("editor_session.lua")
    environment = os.environ | {
        "STEPS": json.dumps(plan, ensure_ascii=False),
        "RESULTS": str(folder / "results.json"),
        "REWIRE_PYTHON": sys.executable,
        **dict.fromkeys(["XDG_CACHE_HOME", "XDG_STATE_HOME", "TMPDIR"], str(folder)),
    }
    commands = ["--cmd", f"set runtimepath^={EDITORS / 'vim'}", "-S", script, "-c", "qall!"]
    done = harness.run("nvim", "--clean", "--headless", "-n", *commands, env=environment)
    assert (folder / "results.json").exists(), done.stderr
    return json.loads((folder / "results.json").read_text())


def test_diagnostics_underline_the_fault_in_a_file_that_is_not_saved(session):
    assert session["unknown"] == [[ERROR, "Rleu", "unknown operator `Rleu`; did you mean `Relu`?"]]
    assert [WARNING, "idle"] in [found[:2] for found in session["unused"]]


def test_examples_are_run(session):
    failure, *hints = sorted(session["examples"])
    assert failure[:2] == [ERROR, "fires (x: f32[N]) { Sinh(x) }"]
    assert re.fullmatch(r"(?s)it should fire, and does not\n.*met no Relu.*", failure[2])
    assert [hint[:2] for hint in hints] == [[HINT, "rank(x) == 1"]]


def test_an_import_is_read_as_the_editor_has_it(session):
    assert [found[:2] for found in session["before the import"]] == [[ERROR, "doubled"]]
    ((severity, place, message),) = session["broken import"]
    assert (severity, place) == (ERROR, "import helpers;")
    assert message.startswith("in helpers.rw: expected an expression")
    assert [found[0] for found in session["mended import"]] == [HINT]


def test_completion_in_a_rule_that_does_not_parse(session):
    labels = [item["label"] for item in sorted(session["arguments"], key=lambda i: i["sortText"])]
    assert labels[:2] == ["input =", "axis ="]
    assert {"Conv", "ort.Gelu", "doubled", "own", "rank", "f16", "far", "where", WIDE} <= {*labels}
    assert "ax" not in labels
    assert {item["label"].partition(".")[0] for item in session["qualified"]} == {"ort"}
    assert session["in a comment"] == []
    completed = HALF_TYPED.replace(", ax", ", axis = ").replace("holds_", "holds_all")
    assert session["completed"] == completed.replace("Quick", "QuickGelu")


def test_signatures_and_comments(session):
    def hover(name):
        return session[f"hover {name}"]["contents"]["value"]

    assert hover("pattern") == "```rewire\npattern doubled(x, how)\n```\n\nA sum with itself, déjà."
    assert "op Softmax since 13 (input: T, axis: int as axis = -1)" in hover("operator")
    assert hover("built-in") == "```rewire\nrank(t)\n```\n\nThe facts of a tensor."
    assert "perm: ints?" in hover("argument")
    (signature,) = session["signature"]["signatures"]
    start, end = signature["parameters"][session["signature"]["activeParameter"]]["label"]
    assert signature["label"].startswith("Transpose(data: T, ")
    assert signature["label"][start:end].startswith("perm: ints?")


def test_definitions(session):
    assert session["to import"] == ["helpers.rw", "doubled(x, how) = Add(x, x: how);"]
    assert session["to constant"] == ["helpers.rw", "far = 2;"]
    assert session["to file"] == ["helpers.rw", "import onnx;"]
    assert session["to own"] == ["mine.rw", "own(x) = Relu(x);"]
    assert session["to name"] == ["mine.rw", "y), perm = [1, 0])); rewrite y; }"]
    assert session["to shipped"][0] == "onnx_operators.rw"
    assert session["to shipped"][1].startswith("Softmax since 13")


def test_formatting(session):
    assert session["formatted"] == f"import onnx;\nfn {WIDE}(x) = x; // 😀"
    assert session["unformattable"] == HALF_TYPED


def test_names_are_known_wherever_typing_stops():
    """The file is cut at each place, and goes on with a declaration that must not be lost."""
    text = (
        b"import onnx;\n/// Doc.\npattern p(x) = { y: [N] = Relu(x); y };\nrule r { match p(x); }"
    )
    for end in range(len("import onnx;"), len(text)):
        texts = {"cut.rw": text[:end] + b"\nfn last = 1;\n"}
        assert {"Relu", "last"} <= {
            symbol.name for symbol in _compiler.outline("cut.rw", texts, [])
        }


def test_the_manual_gives_every_built_in():
    names = set(re.findall(r'X\(\w+, "([a-z_]+)", "', TABLES)) - set(KEYWORDS)
    assert "rank" in names
    assert names - {symbol.name for symbol in manual() if symbol.kind == "builtin"} == set()


# ---- Highlighting


def test_vim_highlights_the_lexers_words(session):
    assert session["filetype"] == "rewire"
    assert {*session["words"][: len(KEYWORDS)]} == {"rewireKeyword", "rewireConstant"}
    assert {*session["words"][len(KEYWORDS) :]} == {"rewireType"}
    assert dict(zip(SAMPLE_GROUPS, session["sample"], strict=True)) == SAMPLE_GROUPS


def test_each_grammar_has_just_the_lexers_words():
    vim = (EDITORS / "vim/syntax/rewire.vim").read_text()
    lines = re.findall(r"^(?:syntax keyword \w+| +\\) ([\w ]+)", vim, re.M)
    assert sorted(" ".join(lines).split()) == sorted([*KEYWORDS, *TYPES])

    grammar = json.loads((EDITORS / "vscode/rewire.tmLanguage.json").read_text())
    matches = [pattern.get("match", "") for pattern in grammar["patterns"]]
    lists = [found for match in matches for found in re.findall(r"\\b\(\?:([\w|]+)\)\\b", match)]
    assert sorted("|".join(lists).split("|")) == sorted([*KEYWORDS, *TYPES])
    keywords = [p["match"] for p in grammar["patterns"] if re.match("keyword.(c|ot)", p["name"])]
    line = "rule r { match Op(shape(x), pattern = m.target); preserves shape; }"
    assert re.findall("|".join(keywords), line) == ["rule", "match", "preserves", "shape"]
