"""The floor beside a score, and the choice of metric, programs and weights."""

import json

import pytest
import toy_runs
from toy_runs import write_run

from diagnose import RunError, compare_runs, read_board, score_answers, score_run, write_score
from diagnose.report import comparison_page, comparison_screen, score_screen

# The tax weighs 0.75, and nobody is covered.
BOARD = toy_runs.board(8, references={"tax": 1000.0, "covered": 0.0})


def run(path, tax, covered=0.0, **fields):
    return write_run(path, size=8, predictions={"tax": tax, "covered": covered}, **fields)


def test_answering_zero_scores_69_7_on_the_real_board(shared):
    board = read_board(shared / "board")
    zeros = {each.id: dict.fromkeys(each.references, 0.0) for each in board.households}
    assert round(100 * score_answers(zeros, board).mean, 1) == 69.7


def test_the_floor_and_the_rest_stand_beside_a_score(tmp_path):
    summary = write_score(score_run(run(tmp_path / "a", 1000, 1), BOARD))
    stored = json.loads((tmp_path / "a/score.json").read_text())
    (row,) = stored["summary"]
    assert (stored["zero_baseline"], row["weighted_exact"]) == (0.25, 0.75)
    assert row["weighted_exact_nonzero"] == 1
    assert "Answering zero to everything scores 25.0" in score_screen(summary)


@pytest.mark.parametrize(
    ("options", "score", "floor", "words"),
    [
        ({"metric": "within1pct"}, 1, 0.25, "within 1"),
        ({"metric": "continuous"}, 0.25 + 0.75 * 0.995, 0.25, "continuous"),
        ({"programs": ["Tax"]}, 0, 0, "on tax alone"),
        ({"weights": "equal"}, 0.5, 0.5, "equal weights"),
        ({"weights": {"tax": 1, "health": 9}}, 0.9, 0.9, "the weights given"),
    ],
)
def test_a_choice_shapes_every_figure_and_is_named(tmp_path, options, score, floor, words):
    near, right = run(tmp_path / "a", 995), run(tmp_path / "b", 1000, model="n")
    summary = write_score(score_run(near, BOARD, **options))
    assert (summary.of_run.score, summary.zero_baseline) == pytest.approx((score, floor))
    assert summary.of_run.weighted_exact == (0.25 if "metric" in options else pytest.approx(score))
    assert summary.of_run.hits == (0 if "programs" in options else 8)
    compared = compare_runs([near, right], BOARD, **options)
    assert abs(compared.differences[0].difference) == pytest.approx(1 - score)
    assert compared.differences[0].p == (1 if score == 1 else 2 / 2**8)
    files = comparison_page(compared).files()
    shown = [compared.conclusion, comparison_screen(compared), score_screen(summary, 200)]
    named = [name for name in files if "ranking" in name or "pairs" in name]
    shown += [files[name].decode() for name in named if not name.endswith(".svg")]
    shown.append((near / "household_scores.csv").read_text())
    assert all(words in each for each in shown)
    (chart,) = comparison_page(compared).sections[0].charts
    assert chart.x_lines == {"Answering zero": 100 * floor}


@pytest.mark.parametrize(
    "text", ["Program;Weight\ntax;0,5\nhealth;4,5\n", '{"tax": 1, "health": 9}']
)
def test_weights_come_from_a_file(tmp_path, text):
    (path := tmp_path / ("w.json" if "{" in text else "w.csv")).write_text(text)
    assert score_run(run(tmp_path / "a", 0), BOARD, weights=path).score.mean == pytest.approx(0.9)


@pytest.mark.parametrize(("row", "column"), [("health,", "weight"), (",9", "program")])
def test_an_empty_cell_among_the_weights_is_named_with_its_row(tmp_path, row, column):
    (path := tmp_path / "w.csv").write_text(f"program,weight\ntax,1\n{row}\n")
    with pytest.raises(RunError, match=f"row 3: {column} is empty"):
        score_run(run(tmp_path / "a", 0), BOARD, weights=path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "close"}, "not one of exact"),
        ({"programs": ["taxes"]}, "no program taxes. Its programs are health, tax"),
        ({"programs": []}, "No program"),
        ({"weights": {"tax": 1}}, "no weight for health"),
        ({"weights": {"tax": -1, "health": 1}}, "0 or more"),
        ({"weights": {"tax": 0, "health": 0}}, "any weight"),
        ({"weights": "nowhere.json"}, "not `equal`, a file"),
    ],
)
def test_a_wrong_choice_is_refused(tmp_path, options, cause):
    with pytest.raises(RunError, match=cause):
        score_run(run(tmp_path / "a", 0), BOARD, **options)


def test_a_conclusion_says_when_another_metric_reverses_an_effect(tmp_path):
    """With the tool the model is right on coverage and far off on tax; without, it is near."""
    none = run(tmp_path / "none", 900, 1, arm="none")
    reversed_ = compare_runs([none, run(tmp_path / "pe", 0)], BOARD).conclusion
    assert "by the continuous metric, m is 42.5 points ahead of m+pe-tool." in reversed_
    assert "within 1%" not in reversed_
    assert "reverses" not in compare_runs([none, run(tmp_path / "good", 1000)], BOARD).conclusion


def test_a_second_accepted_value_counts_under_every_metric():
    board = toy_runs.board(1)
    board.households[0].accepted = {"tax": 1000.0}
    answers = {"h00": {"tax": 995.0, "covered": 1}}
    assert score_answers(answers, board).mean == 0.25
    assert score_answers(answers, board, metric="within1pct").mean == 1


def test_an_arms_words_name_a_limit_that_is_not_the_usual_one(tmp_path):
    tools = ["calculate_household"]
    runs = [
        run(tmp_path / arm, 0, arm=arm, tools=tools, manifest={"limits": {"calculation_turns": n}})
        for arm, n in (("pe", 8), ("short", 2))
    ]
    assert compare_runs(runs, BOARD).arms == {
        "pe": "with the calculator",
        "short": "with the calculator (at most 2 turns of tool calls)",
    }
