"""`optimize --report FILE.html`, as a browser reads it."""

import shutil
from collections import Counter, defaultdict
from html.parser import HTMLParser

import pytest

import harness
import rewire

HOSTILE = [
    "<script>document.title='taken'</script>",
    "</pre></details><img src=x onerror=alert(1)>",
    "<!-- &lt; &amp",
    "'><plaintext>é漢😀",
]
OWN_TAGS = {"html", "head", "meta", "title", "style", "body", "h1", "h2", "h3", "nav", "a", "p"}
OWN_TAGS |= {"section", "table", "tbody", "tr", "th", "td", "div", "details", "summary", "span"}
OWN_TAGS |= {"b", "small", "pre", "article"}


class Page(HTMLParser):
    """Counts the tags, and gathers the text of each section."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts, self.section = Counter(), defaultdict(str), "top"
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.section = dict(attributes).get("id", self.section)
        self.texts[self.section] += " " if tag == "td" else ""

    def handle_data(self, text):
        self.texts[self.section] += text


def hostile_model():
    model = harness.as_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[N] x) => (float[N] y, float[N] z) {
            a = Sinh(x)  b = Asinh(a)  y = Cosh(b)
            u = Unknown(x)  c = Sinh(u)  d = Asinh(c)  z = Cosh(d)
        }""")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = HOSTILE[2]
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = HOSTILE[1]
    model.graph.node[3].domain, model.graph.node[3].op_type = HOSTILE[:2]
    model.opset_import.add(domain=HOSTILE[0], version=1)
    for node in model.graph.node:
        node.name = HOSTILE[3] + HOSTILE[0] + "\x1b"
    return model


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium, which .ci/run installs")
def test_names_stay_text_in_a_browser(save, tmp_path):
    rules = tmp_path / "<i>.rw"
    rules.write_text(f"""import onnx;
/// {HOSTILE[1]}
rule `<u>mine` {{
    match   Cosh(Asinh(Sinh(x: f32))); // {HOSTILE[0]}
    rewrite Cosh(x);
    // Only a comment.
    fires   (x: f32[N]) {{
        Cosh(Asinh(Sinh(x)))
    }}
}}
pattern after(x) = Relu(x);
rule other {{ match after(x); }}""")
    report = tmp_path / "report.html"
    flags = ["--dry-run", "--rules", rules, "--report", report]
    harness.run_rewire("optimize", save(hostile_model()), *flags)
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    page = Page(harness.run(*browser, *offline, profile, "--dump-dom", report.as_uri()).stdout)

    assert page.tags.keys() <= OWN_TAGS
    assert (page.tags["section"], page.tags["details"], page.tags["article"]) == (3, 2, 1)
    assert "7 nodes → 5" in page.texts["top"]
    assert f"{HOSTILE[0]}.{HOSTILE[1]} 1 1" in page.texts["operators"]
    assert "Sinh 2 1" in page.texts["operators"]
    for shown in (
        *HOSTILE,
        "<u>mine",
        "<i>.rw",
        "5 |     rewrite Cosh(x);",
        "= Cosh(x: f32",
        r"\x1b",
    ):
        assert shown in page.texts["rewrites"]
    assert "6 |     // Only a comment.\n   10 | }" in page.texts["rewrites"]
    assert "pattern after" not in page.texts["rewrites"]
    assert f"lost at the `{HOSTILE[0]}`.`{HOSTILE[1]}`" in page.texts["misses"]


def test_a_large_model_gives_a_small_page_with_every_rewrite(tmp_path):
    path, report = harness.case("llama-32-layers").path, tmp_path / "REPORT.HTM"
    harness.run_rewire("optimize", path, "-o", tmp_path / "a", "--target=ort", "--report", report)
    markup = report.read_text()
    result = rewire.optimize(path, target="ort")
    assert (tmp_path / "a").read_bytes() == result.model
    assert markup == rewire.report(path, target="ort")
    assert Page(markup).tags["article"] == sum(min(n, 500) for n in result.stats.rewrites.values())
    assert len(markup) < 3 << 20
