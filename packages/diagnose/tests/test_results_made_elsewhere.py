"""Boards read with this package alone, of any country, with repeats and workbooks."""

import csv
import json
import re
import sys
from types import SimpleNamespace

import pytest
from openpyxl import Workbook

from diagnose import (
    RunError,
    attribute_miss,
    compare_runs,
    diagnose_run,
    import_predictions,
    imported_runs,
    read_board,
    read_leaderboard,
    read_predictions,
    score_models,
    score_run,
    write_predictions,
)
from diagnose._sources import workbooks
from diagnose.report import comparison_page, comparison_screen

HEADER = ("model", "scenario_id", "variable", "prediction")
IDS = [f"h{n}" for n in range(6)]


def table(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def make_board(folder, *, country="uk", prompts=None, **references):
    """Households with an income tax of 2,000 and no PIP."""
    folder.mkdir()
    facts = json.dumps({"country": country, "state": "WALES", "adults": [{"name": "adult1"}]})
    table(folder / "scenarios.csv", ("scenario_id", "scenario_json"), *((id, facts) for id in IDS))
    rows = [
        (id, *row) for id in IDS for row in ({"income_tax": 2000, "pip": 0} | references).items()
    ]
    table(folder / "reference_outputs.csv", ("scenario_id", "variable", "value"), *rows)
    weights = {"household": {"income_tax": 1, "pip": 1, "person_pension": 1}}
    stored = {"countries": {country: {"weights": weights}}}
    (folder / "population_weights.json").write_text(json.dumps(stored))
    if prompts is not None:
        texts = {id: prompts.get(id, f"About {id}") for id in IDS}
        lines = ({"scenario_id": id, "tool": own, "json": own} for id, own in texts.items())
        (folder / "prompts.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder


def answers(tax, *more, model="m"):
    return [(model, id, *row, *more) for id in IDS for row in (("income_tax", tax), ("pip", 0))]


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board")


def test_a_boards_frozen_models_are_on_its_leaderboard(board):
    table(board / "predictions.csv", HEADER, *answers(0), *answers(2000, model="Best"))
    opened = read_board(board)
    standings = read_leaderboard([], opened).standings(opened)
    assert [(name, each.score) for name, each in standings.items()] == [("Best", 1), ("m", 0.5)]


def test_the_uk_board_gives_its_published_scores(shared):
    folder = shared / "cases/uk"
    with (folder / "published_scores.csv").open() as file:
        published = {row["model"]: float(row["weighted_exact"]) for row in csv.DictReader(file)}
    runs = read_predictions(folder / "predictions.csv", str(folder))
    compared = compare_runs(runs, folder)
    assert {e.label: e.weighted_exact for e in compared.entrants} == pytest.approx(published)
    assert len(published) == 13
    assert re.findall(r"gpt-5.4-mini is number (\d+)", compared.conclusion) == ["10", "11"]
    assert "scores 54.2, more than all of these" in compared.conclusion
    order = [each.label for each in compare_runs(runs, folder, metric="continuous").entrants]
    assert order.index("gpt-5.4-mini") == 10


@pytest.mark.parametrize("column", ["run", "Repeat", "epoch"])
def test_a_column_makes_repeats_whose_misses_are_in_pounds(tmp_path, board, column):
    rows = [*answers("£2,000.00", 1), *answers(1500, 2), *answers(1500, 3)]
    runs = read_predictions(table(tmp_path / "p.csv", (*HEADER, column), *rows), board)
    compared = compare_runs(runs, board)
    (entrant,) = compared.entrants
    assert (entrant.score, entrant.spread) == (pytest.approx(2 / 3), (0.5, 1))
    screen = comparison_screen(compared)
    assert "£1,500.00" in screen
    assert "$" not in screen
    assert not re.search(r"(?i)\bstates?\b", screen + comparison_page(compared).headline)
    assert "Copies are not repeats" not in screen


def test_a_column_that_only_names_batches_makes_no_repeats(tmp_path, board):
    rows = [(*row, row[1]) for row in answers(2000)]
    (run,) = read_predictions(table(tmp_path / "p.csv", (*HEADER, "run"), *rows), board)
    assert (run.repeat, len(run.records)) == (None, 6)


def test_importing_again_replaces_all_of_a_models_repeats(tmp_path, board):
    rows = [*answers(2000, 1), *answers(0, "../2"), *answers(0, 1, model="n")]
    out = tmp_path / "out"
    runs = import_predictions(table(tmp_path / "p.csv", (*HEADER, "run"), *rows), board, out)
    assert [(row.model, row.repeat) for row in score_models(runs, board).summary] == [
        ("m", "1"),
        ("m", "../2"),
        ("n", None),
    ]
    import_predictions(table(tmp_path / "p.csv", HEADER, *answers(2000)), board, out)
    assert [place.name for place in imported_runs(out)] == ["m", "n"]


def test_a_workbook_gives_what_its_csv_gives(tmp_path, board, monkeypatch):
    rows = [HEADER, *answers(2000.125)[:-1], ("m", "h5", "pip")]
    book = Workbook()
    sheet = book.create_sheet("answers")
    for row in (["Results"], *rows):
        sheet.append(row)
    book.save(path := tmp_path / "p.xlsx")
    (run,) = read_predictions(path, board)
    assert run.answers["h5"] == {"income_tax": 2000.125, "pip": None}
    sheet["D3"] = "=1+1"
    book.save(path)
    with pytest.raises(RunError, match="row 3: a formula has no stored result"):
        read_predictions(path, board)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_MEGABYTES", 0.001)
    with pytest.raises(RunError, match="unpacks to more than"):
        read_predictions(path, board)


def test_a_run_is_scored_where_another_board_asks_the_same(tmp_path):
    august = make_board(tmp_path / "august", prompts={})
    swapped = {"h0": "Reworded", "h1": "About h2", "h2": "About h1"}
    october = make_board(tmp_path / "october", prompts=swapped, income_tax=1500)
    rows = [
        ("m", "h1", "income_tax", 7),
        *(r for r in answers(1500) if r[1:3] != ("h1", "income_tax")),
    ]
    (run,) = import_predictions(table(tmp_path / "p.csv", HEADER, *rows), august, tmp_path / "out")
    scored = score_run(run.path, october)
    assert scored.score.households == {"h1": 1, "h2": 0.5, "h3": 1, "h4": 1, "h5": 1}
    assert scored.summary.rescored.asked_otherwise == ("h0",)
    (caveat,) = (each for each in scored.summary.caveats if each.startswith("Rescored"))
    assert all(read_board(each).identity[:12] in caveat for each in (august, october))
    assert scored.results_folder != run.path
    with pytest.raises(RunError, match="only where the prompts are the same"):
        score_run(run, make_board(tmp_path / "other", prompts=dict.fromkeys(IDS, "Other")))


def test_answers_under_a_change_of_law_must_say_so(tmp_path, board):
    law = {
        "law": {"name": "Less tax", "statement": "Less."},
        "old_references": {"h0": {"income_tax": 2500}, "h1": {"income_tax": 9}},
    }
    changed = make_board(tmp_path / "changed")
    (changed / "law.json").write_text(json.dumps(law))
    with pytest.raises(RunError, match="'Less tax' in a column law"):
        read_predictions(table(tmp_path / "p.csv", HEADER, *answers(2500)), changed)
    told = table(tmp_path / "p.csv", (*HEADER, "law"), *answers(2500, "Less tax"))
    (run,) = read_predictions(told, changed)
    moved = score_run(run, changed).summary.of_run.moved
    assert (moved.score, moved.answers, moved.old_law_answers) == (0, 2, 1)
    write_predictions(run, tmp_path / "again.csv", board=read_board(changed))
    with pytest.raises(RunError, match="change of law that the board lacks"):
        read_predictions(tmp_path / "again.csv", board)


def test_a_call_that_needs_more_says_what_to_install(tmp_path, board, monkeypatch):
    (run,) = read_predictions(table(tmp_path / "p.csv", HEADER, *answers(0)), board)
    with pytest.raises(RunError, match="Install policybench-engine-bridge"):
        diagnose_run(score_run(run, board), None)
    with pytest.raises(AttributeError, match="Install policybench-engine-bridge"):
        _ = read_board(board).households[0].situation
    with pytest.raises(RunError, match="Install policybench-engine-bridge"):
        read_board(make_board(tmp_path / "us", country="us"))
    (tmp_path / "log.eval").touch()
    with pytest.raises(RunError, match="Install policybench-contracts"):
        read_predictions(tmp_path / "log.eval", board)
    monkeypatch.setitem(sys.modules, "inspect_ai.log", None)
    with pytest.raises(RunError, match=r"policybench-diagnose\[inspect\]"):
        read_predictions(tmp_path / "log.eval", board, read_answers=print)


def test_an_unknown_output_is_money_only_where_that_is_sure(tmp_path):
    (household, *_) = read_board(make_board(tmp_path / "a", adult1_pension=900)).households
    assert ("person_pension", False) in [(each.group, each.binary) for each in household.outputs]
    with pytest.raises(RunError, match="type of children is in doubt"):
        read_board(make_board(tmp_path / "b", children=3))
    with pytest.raises(RunError, match="must give a weight for incme_tax"):
        read_board(make_board(tmp_path / "c", incme_tax=900))
    with pytest.raises(RunError, match="not the name of an output"):
        read_board(make_board(tmp_path / "d", **{"<b>pip</b>": 900}))


@pytest.mark.parametrize("groups", [{}, {"benunits": {"b": {"members": ["you"], "rent": 1}}}])
def test_another_countrys_groups_are_kept_and_repaired(groups):
    def evaluate(situations, variables):
        assert all(set(each) == {"people", "benunits"} for each in situations)
        units = [(name, unit) for each in situations for name, unit in each["benunits"].items()]
        rents = [{name: unit.get("rent", {}).get("2026", 0)} for name, unit in units]
        return [SimpleNamespace(values={"help": rent, "rent": rent}) for rent in rents]

    output = SimpleNamespace(key="help", variables=["help"], binary=False, person=None)
    output.read = lambda values, person: sum(values["help"].values())
    true = {"people": {"a": {"age": 30}}, "benunits": {"unit": {"members": ["a"], "rent": 500}}}
    household = SimpleNamespace(year=2026, situation=true, outputs=[output], excluded=())
    household.references, household.hidden_inputs = {"help": 500}, ()
    entered = {"people": {"you": {"age": 30}}, **groups}
    why = attribute_miss(entered, household, "help", SimpleNamespace(evaluate=evaluate))
    assert why.minimal_repairs == [["benunit.rent"]]
