"""The stopwatch and its chart work. No test here depends on how long anything takes."""

import json
import shutil
import sys
from xml.etree import ElementTree

import harness


def bench(module, *arguments, **options):
    command = sys.executable, "-m", f"tests.bench.{module}"
    return harness.run(*command, *arguments, cwd=harness.ROOT, **options)


def stopwatch(tmp_path, *flags, **options):
    case = shutil.copytree(harness.case("vit-static-ts").folder, tmp_path / "cases" / "vit")
    return bench("stopwatch", case.parent, "--loads", 1, "--seconds", 0, *flags, **options)


def test_the_stopwatch_times_the_peers_that_agree(tmp_path):
    rows = tmp_path / "rows.json"
    said = stopwatch(tmp_path, "--peers", "ort-session", "--json", rows, "--mean", 0, status=1)
    assert "| vit | feed 2 |" in said.stdout
    tools = [list(row["shares"]) for row in json.loads(rows.read_text())]
    assert tools == [["original", "rewire", "ort-session"]] * 3


def test_the_stopwatch_does_not_time_a_wrong_result(tmp_path):
    rules = tmp_path / "wrong.rw"
    rules.write_text("import onnx; rule wrong { match Erf(x); rewrite Sin(x); }")
    assert "vit is wrong" in stopwatch(tmp_path, f"--flags=--rules {rules}", status=1).stderr


def test_the_chart_ranks_models_by_the_mean_of_their_workloads(tmp_path):
    rows = [
        {"case": "a<b", "shares": {"original": 1, "rewire": 1, "peer": 4}},
        {"case": "c", "shares": {"original": 1, "rewire": 0.25}},
        {"case": "c", "shares": {"original": 1, "rewire": 1}},
    ]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    bench("chart", tmp_path / "rows.json", tmp_path / "chart.svg")
    words = [node.text for node in ElementTree.parse(tmp_path / "chart.svg").iter() if node.text]
    assert "|c|0.50|a<b|1.00|to 4.0|Geometric mean|0.63|" in "|".join(words)
