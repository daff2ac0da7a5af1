"""One household's conversation and answers, for the terminal and as JSON."""

import textwrap
from collections.abc import Iterator
from typing import Any

import attrs

from diagnose._records.record import Record
from diagnose._runs.board import Board
from diagnose._scores.scoring import score_answers
from diagnose._text import plain
from diagnose.report._run.conversation import steps_of
from diagnose.report._tables.table import Table
from diagnose.report.wording import answer, plural, reference, spend


def conversation_json(record: Record, board: Board | None, *, simulated: bool) -> dict[str, Any]:
    """An answer's `reference` and `hit` are None for an excluded output, and with no board."""
    return {
        "scenario_id": record.scenario_id,
        "label": record.label,
        "simulated": simulated,
        "status": record.status,
        "error": record.error,
        "totals": attrs.asdict(record.totals),
        "steps": [attrs.asdict(step) for step in steps_of(record)],
        "answers": list(_answers(record, board)),
    }


def conversation_screen(record: Record, board: Board | None, width: int, *, simulated: bool) -> str:
    """The conversation step by step, and then its answers beside the board's references."""
    heading = f"{record.scenario_id}, {record.label}{' (simulated)' if simulated else ''}"
    lines = [
        f"{heading}: {record.status}, {plural(record.totals.model_turns, 'turn')}, "
        f"{plural(len(record.calculations), 'calculation')}, cost {spend(record.totals.cost_usd)}"
    ]
    if record.error:
        lines.append(f"Error: {record.error}")
    for step in steps_of(record):
        lines.append(f"\n[{step.speaker}] {step.title}")
        if step.text:
            # The bar keeps a model's text from passing for one of the headings.
            lines.append(textwrap.indent(step.text, "  | ", lambda _: True))
    answers = Table(
        columns=("Output", "Answer", "Reference", "", "Explanation"),
        rows=(_row(each, getattr(board, "currency", "$")) for each in _answers(record, board)),
        title=f"Answers of {heading}",
    )
    return plain("\n".join([*lines, "", answers.text(width)]))


def _answers(record: Record, board: Board | None) -> Iterator[dict[str, Any]]:
    rows = {}
    own = [each for each in board.households if each.id == record.scenario_id] if board else []
    # Only the board says which outputs are a yes or a no.
    binary = {output.key: output.binary for each in own for output in each.outputs}
    if board and record.stands:
        scored = score_answers({record.scenario_id: record.predictions}, board)
        rows = {row.variable: row for row in scored.rows if row.variable not in record.absent}
    for key in dict.fromkeys([*record.variables, *record.predictions, *rows]):
        row = rows.get(key)
        yield {
            "variable": key,
            "binary": binary.get(key),
            "answer": record.predictions.get(key),
            "reference": row and row.reference,
            "accepted": row and row.accepted,
            "hit": row and row.credit == 1,
            "explanation": record.explanations.get(key),
        }


def _row(entry: dict[str, Any], currency: str) -> list[str | None]:
    given, binary, right, verdict = entry["answer"], entry["binary"], None, ""
    if binary is not None:
        given = answer(given, binary, currency)
    if entry["hit"] is not None:
        right = reference(entry["reference"], entry["accepted"], binary, currency)
        verdict = "hit" if entry["hit"] else "MISS"
    shown = None if given is None else str(given)
    return [entry["variable"], shown, right, verdict, entry["explanation"]]
