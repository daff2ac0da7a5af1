"""The examples of the manual's page on results are run as they stand."""

import hashlib
import json
import re
import shlex
from pathlib import Path

import pytest
from made_runs import IDS, REFERENCES, make_board, make_record, make_run
from openpyxl import Workbook

from engine_bridge import read_board

PAGE = (Path(__file__).parents[1] / "docs/results.md").read_text("utf-8")


def commands(naming):
    """Each command that holds these words, with the start of its screen."""
    blocks = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    found = re.findall(r"^\$ pilot (.*)\n((?:[^$].*\n)*)", blocks, re.MULTILINE)
    return [(shlex.split(line), shown) for line, shown in found if naming in line]


def python(naming):
    """The one example in Python that holds these words."""
    (found,) = (
        each for each in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL) if naming in each
    )
    return found


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("boards").mkdir()


@pytest.mark.slow
def test_the_uk_board(shared, pilot, capsys):
    Path("boards/uk").symlink_to(shared / "cases/uk")
    *compares, score = commands("scored/uk")
    for words, shown in (score, *compares):
        assert " ".join(pilot(*words).out.split()).startswith(" ".join(shown.split()))
    assert len(compares) == 2
    assert "£1,453.20" in pilot("show", "scored/uk/models/claude-haiku-4.5", "scenario_000").out
    for command in ("report", "diagnose"):
        assert "the US's alone" in pilot(command, "scored/uk").err
    exec(python(naming="boards/uk"), {})
    assert "within 1%, gpt-5.5 scores 59.0" in capsys.readouterr().out


def test_a_workbook_of_repeats(pilot):
    make_board(Path("boards/mine"))
    book = Workbook()
    book.active.append(["model", "epoch", "scenario_id", "variable", "prediction"])
    for epoch, wrong in ((1, {}), (2, {"snap": 0})):
        for row in [("m", epoch, id, *own) for id in IDS for own in (REFERENCES | wrong).items()]:
            book.active.append(row)
    book.save("answers.xlsx")
    score, compare = (json.loads(pilot(*w, "--json").out) for w, _ in commands("scored/repeats"))
    assert [row["weighted_exact"] for row in score["summary"]] == [1, 0.5]
    assert [each["weighted_exact"] for each in compare["entrants"]] == [0.75]


def test_a_run_on_a_board_with_the_same_prompts(pilot):
    """October's board corrects SNAP, has no h2, and knows nothing of August's."""
    august = read_board(make_board(Path("boards/august").resolve(), ids=IDS[:2]))
    make_board(Path("boards/october"), ids=IDS[:1], references=REFERENCES | {"snap": 900.0})
    records = []
    for each in august.households:
        digest = hashlib.sha256(august.prompt(each, "tool").text.encode()).hexdigest()
        records.append(make_record(each.id, contract="tool", board_prompt_sha256=digest))
    make_run(Path("runs/sol-pe"), records, board=august.path)
    ((words, _),) = commands("boards/october")
    found = json.loads(pilot(*words, "--json").out)
    assert (found["summary"][0]["weighted_exact"], found["households"]) == (0.5, 1)
    assert found["rescored"]["run_on"] == august.identity != found["rescored"]["scored_on"]
    assert found["spent_usd"] == 0.5


@pytest.mark.slow
def test_a_page_and_a_table_without_the_app(capsys):
    board = make_board(Path("boards/mine").resolve())
    for arm, wrong in (("none", {"snap": 0}), ("pe", {})):
        records = [make_record(id, wrong) for id in IDS]
        make_run(Path(f"runs/sol-{arm}"), records, board=board, arm=arm, label=f"m+{arm}")
    exec(python(naming="comparison_page"), {})
    assert "m+pe" in Path("comparison.html").read_text("utf-8")
    assert re.search(r"m\+pe .*100\.0(?s:.*)m\+none .*50\.0", capsys.readouterr().out)
