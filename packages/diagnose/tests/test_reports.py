"""A run's report, a comparison's page and the result screens, from this package alone."""

import csv
import io

import attrs
import pytest
from test_diagnosed_runs import HOME, OLD_DEDUCTION, scored
from toy_return import FEDERAL, ToyReturn, family
from toy_runs import board, write_run

from diagnose import compare_runs, diagnose_run, diagnose_runs, score_run
from diagnose.report import (
    comparison_page,
    comparison_screen,
    conversation_screen,
    diagnosis_screen,
    findings_of,
    run_report,
    score_screen,
)


def compared(folder, **options):
    runs = [
        write_run(folder / "with", size=8),
        write_run(folder / "without", range(8), size=8, arm="none", totals={"cost_usd": 0.1}),
    ]
    return compare_runs(runs, board(10), **options)


def test_a_run_s_report_is_written_from_its_score_and_diagnosis(tmp_path):
    run = scored("m", HOME, *OLD_DEDUCTION)
    diagnosis = diagnose_run(run, ToyReturn()).summary
    page = run_report(run, diagnosis, parent=("A study", "../report.html"))
    page.write(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    (miss,) = diagnosis.misses
    assert miss.gap_in_words in html
    assert '<a href="../report.html" rel="up">A study</a>' in html
    (row,) = csv.DictReader(io.StringIO(page.tables()["misses"].csv()))
    assert float(row["Answer minus reference"]) == pytest.approx(miss.answer - miss.reference)
    assert "1 of 3 households" in diagnosis_screen(diagnosis, board_households=3)


def test_a_comparison_s_files_do_not_depend_on_where_its_runs_are(tmp_path):
    here, there = (comparison_page(compared(tmp_path / name)) for name in ("a", "b/c"))
    assert here.files() == there.files()


def test_every_file_and_screen_says_what_the_results_rest_on(tmp_path):
    """How many households of how many, what is unfinished, and what was left out."""
    comparison = compared(tmp_path, omitted=["gpt-x"], notes=["One cell is unfinished."])
    files = comparison_page(comparison).files()
    texts = [content.decode() for name, content in files.items() if not name.endswith(".svg")]
    for text in [*texts, comparison_screen(comparison, 200)]:
        for words in ("8 of 10 households", "One cell is unfinished.", "gpt-x", "$4.80"):
            assert words in text.replace(r"\allowbreak{}", "").replace("\\$", "$")


def test_the_effect_of_an_arm_is_the_same_in_every_form(tmp_path):
    comparison = compared(tmp_path)
    table = comparison_page(comparison).tables()["effects"]
    (row,) = csv.DictReader(io.StringIO(table.csv()))
    names = ("Without tools", "With the calculator", "Difference", "Extra cost a household")
    assert [float(row[name]) for name in names] == [25, 100, 75, 0.4]
    for text in (table.markdown(), table.latex(), comparison_screen(comparison)):
        assert all(shown in text for shown in ("25.0", "100.0", "+75.0", "0.4000"))


def test_what_is_held_for_lost_requests_is_shown_apart(tmp_path):
    comparison = attrs.evolve(compared(tmp_path), held_usd=1.25)
    score = attrs.evolve(score_run(tmp_path / "with", board(10)).summary, held_usd=1.25)
    for text in (
        comparison_page(comparison).basis,
        comparison_screen(comparison),
        score_screen(score),
    ):
        assert "$1.25 of it is held for lost requests" in text


def test_a_gain_that_cannot_be_told_is_bounded_by_all_that_its_misses_cost():
    """A cause's share of its misses is less than mending it might gain, so it is no bound."""
    run = scored("m", HOME, *OLD_DEDUCTION)
    diagnosis = diagnose_run(run, ToyReturn()).summary
    (miss,), (cause,) = diagnosis.misses, diagnosis.causes
    shared = attrs.evolve(cause, gain=None, mended=(), score_cost=miss.score_cost / 2)
    diagnosis = attrs.evolve(diagnosis, causes=(shared,))
    findings = findings_of("A study", compare_runs([run.run], run.board), [(run, diagnosis)])
    for page in (run_report(run, diagnosis), comparison_page(findings)):
        assert f"at most {100 * miss.score_cost:.2f}" in page.tables()["causes"].text()


def test_the_households_asked_are_not_said_to_be_those_with_misses():
    right = scored("m", family("s2"), FEDERAL, HOME.references[FEDERAL])
    summary = diagnose_run(scored("m", HOME, *OLD_DEDUCTION), ToyReturn()).summary
    both = (*summary.diagnoses, *diagnose_run(right, ToyReturn()).households)
    screen = diagnosis_screen(attrs.evolve(summary, diagnoses=both), board_households=3)
    assert screen.startswith("m, on 2 of 3 households: 1 miss (1 answered_without_tool).")


def test_the_misses_of_repeats_that_are_shown_and_those_left_out_add_up():
    repeats = [scored("m", HOME, *OLD_DEDUCTION) for _ in range(3)]
    summary = diagnose_runs(repeats, ToyReturn()).summary
    screen = diagnosis_screen(summary, board_households=1, limit=1)
    assert screen.count("against a reference of") == 1
    assert "and 2 more" in screen


def test_a_conversation_cannot_command_the_terminal():
    run = scored("m\x1b[2J", HOME, *OLD_DEDUCTION, error="\x1b[31mrefused")
    screen = conversation_screen(run.records[0], run.board, 100, simulated=False)
    assert "refused" in screen
    assert "\x1b" not in screen
