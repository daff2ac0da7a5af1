import json
import shutil

import pytest
from made_runs import ToyCalculator, calculation, make_board, make_record, make_run, snap_result

from diagnose import diagnose_runs


@pytest.fixture
def opened(monkeypatch):
    """One entry for each time that `pilot report` diagnoses."""
    calls = []
    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator()
    )
    monkeypatch.setattr(
        "diagnose._diagnoses.keeping.diagnose_runs",
        lambda *given, **options: calls.append(given) or diagnose_runs(*given, **options),
    )
    return calls


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board")


@pytest.fixture
def run(tmp_path, board):
    calls = [calculation(snap_result(3000), employment_income=2000)]
    records = [make_record("h1", {"snap": 3000}, calls=calls), make_record("h2")]
    return make_run(tmp_path / "run", records, board=board)


def test_it_scores_and_diagnoses_when_missing_or_stale(run, pilot, opened):
    """A stored diagnosis is used again until a record changes."""
    assert "2 of 4 households, 1 miss." in pilot("report", "--out-dir", run).out
    assert {"report.html", "score.json", "misses.csv"} <= {path.name for path in run.iterdir()}
    pilot("report", "--out-dir", run)
    assert len(opened) == 1

    (run / "households/h2.json").write_text(json.dumps(make_record("h2", {"snap": None})))
    assert json.loads(pilot("report", "--out-dir", run, "--json").out)["misses"] == 2
    assert len(opened) == 2
    assert 'id="h2/snap"' in (run / "report.html").read_text()


def test_it_keeps_the_baseline_of_the_last_score(run, board, tmp_path, pilot, opened):
    """Run and baseline can move together; a baseline that has gone is never dropped silently."""
    baseline = make_run(tmp_path / "none", [make_record("h1"), make_record("h2")], arm="none")
    pilot("score", "--out-dir", run, "--baseline", baseline)
    (tmp_path / "moved").mkdir()
    run, baseline = (path.rename(tmp_path / "moved" / path.name) for path in (run, baseline))
    assert pilot("report", "--out-dir", run).code == 0
    assert "0 outputs fixed, 1 broken" in (run / "report.html").read_text()

    shutil.rmtree(baseline)
    result = pilot("report", "--out-dir", run)
    assert (result.code, "no longer there" in result.err) == (2, True)


def test_a_damaged_record_is_named_in_the_page_too(run, pilot, opened):
    """The page travels without the terminal's warning."""
    (run / "households/h2.json").write_text("{")
    assert pilot("report", "--out-dir", run).code == 1
    assert (run / "report.html").read_text().count("<li>run/households/h2.json is damaged") == 1


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("score.json", {"format": 99}, "Upgrade"),
        ("score.json", {"baseline_path": 7}, "is damaged"),
        ("diagnosis.json", {"misses": [{}]}, "`pilot diagnose` writes it again"),
    ],
)
def test_a_newer_or_damaged_result_is_refused(run, pilot, opened, name, change, cause):
    """The message says what to do."""
    pilot("report", "--out-dir", run)
    (run / name).write_text(json.dumps(json.loads((run / name).read_text()) | change))
    result = pilot("report", "--out-dir", run)
    assert (result.code, cause in result.err) == (2, True), result.err


def test_a_faultless_run_without_tools_has_a_report(tmp_path, board, pilot, opened):
    """With no miss, baseline or tool, the page claims none of them."""
    run = make_run(tmp_path / "none", [make_record("h1")], board=board, arm="none")
    assert pilot("report", "--out-dir", run).code == 0
    page = (run / "report.html").read_text()
    assert "every scored output is right" in page
    assert "With the tool" not in page


def test_a_model_s_report_keeps_its_link_to_the_page_above(tmp_path, board, pilot, opened):
    """Also when it is written again alone; but not before there is such a page."""
    file, folder = tmp_path / "predictions.csv", tmp_path / "out"
    file.write_text("model,scenario_id,variable,prediction\na,h1,snap,1200\nb,h1,snap,1200\n")
    assert pilot("score", "--board", board, "--predictions", file, "--out-dir", folder).code == 0
    link, page = 'href="../../report.html" rel="up"', folder / "models/a/report.html"
    for target, is_linked in ((page.parent, False), (folder, True), (page.parent, True)):
        assert pilot("report", "--out-dir", target).code == 0
        assert (link in page.read_text(encoding="utf-8")) == is_linked
