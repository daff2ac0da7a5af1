"""`pilot board audit` and `pilot board rule`: find a board's doubts, and rule on them."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from diagnose import read_leaderboard
from diagnose.report import Table
from engine_bridge import (
    audit_board,
    question_rows,
    require_room,
    rule_board,
    screens,
    try_rulings,
    write_audit,
)
from pilot._audit.page import audit_page
from pilot._audit.trial import outcome_lines, outcomes
from pilot._boards import open_board, open_calculator
from pilot._errors import FINE, UsageError
from pilot._options import AsJson, NoCache, ReformOption
from pilot._results.selection import select
from pilot._screens.results import warn_of_records
from pilot._screens.terminal import present, warn, width


def audit(
    board: str,
    /,
    *,
    out_dir: Path,
    predictions: Path | None = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Find the other readings of a board's prompts that move a reference. Needs no model.

    Writes doubts.csv, questions.csv, report.html and a draft of rulings.toml.

    Parameters
    ----------
    board
        A board's folder, or `sample`.
    out_dir
        A new or empty folder, so that no decision in an earlier draft is overwritten.
    predictions
        A predictions.csv, whose answers are counted with the board's frozen ones.
    """
    require_room(out_dir)
    opened = open_board(board, cache=not no_cache)
    answers = opened.predictions_with(predictions) if predictions else None
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        found = audit_board(opened, calculator, answers=answers)
        page = audit_page(found, calculator)
    write_audit(found, out_dir, page=page.html())
    for warning in found.warnings:
        warn(f"warning: {warning}")
    lines = [f"Wrote doubts.csv, questions.csv, rulings.toml and report.html in {out_dir}"]
    if rows := [(each.name, each.references, each.text) for each in found.likely]:
        likely = Table(columns=("Name", "References", "Question"), rows=rows).text(width())
        lines = [likely, *lines, f"Next: pilot board rule {board} {out_dir / 'rulings.toml'} --try"]
    content = {"board": opened.identity, "questions": question_rows(found)}
    present(as_json, content, [page.headline, *lines])


def rule(
    board: str,
    rulings: Path,
    /,
    *,
    try_: Annotated[bool, Parameter(name="--try")] = False,
    runs: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    out_dir: Path | None = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Keep, exclude or replace the references that another reading moves, or accept either value.

    The old board is not touched, and runs made on it can be scored on the new one.

    Parameters
    ----------
    board
        A board's folder, or `sample`.
    rulings
        A TOML file of rulings, such as the draft that `pilot board audit` writes.
    try_
        Write nothing, and show each model's score and rank under each decision.
    runs
        With `--try`, the runs or studies to score, beside the board's frozen answers.
    out_dir
        A new or empty folder for the board that holds the rulings.
    """
    if try_ == (out_dir is not None):
        raise UsageError("Give --try to see what the rulings do, or --out-dir to write the board.")
    if runs and not try_:
        raise UsageError("--runs goes with --try. On the new board, use `pilot score --board`.")
    opened = open_board(board, cache=not no_cache)
    if out_dir:
        done = rule_board(opened, rulings, out_dir, reform=reform, cache=not no_cache)
        present(as_json, done.board.describe() | done.as_json(), screens.of_ruled(done, out_dir))
        return FINE
    models = read_leaderboard(select(runs).runs() if runs else (), opened)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        found = outcomes(try_rulings(opened, rulings, calculator), models)
    present(as_json, found, outcome_lines(found))
    return warn_of_records(models.damaged, ())
