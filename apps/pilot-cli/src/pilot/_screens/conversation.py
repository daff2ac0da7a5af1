"""One household's conversation and answers, for the terminal and as JSON."""

import textwrap
from typing import Any

import attrs

from diagnose import Board, Record, score_answers
from diagnose.report import steps_of
from diagnose.report.wording import answer, plural, reference, spend
from pilot._run.plan import title_of
from pilot._screens.terminal import say, table


@attrs.frozen
class _Answer:
    """An answer beside its reference.

    `reference` and `hit` are None for an excluded output, and where there is no board. Only the
    board says which outputs are `binary`.
    """

    variable: str
    binary: bool | None
    answer: float | None
    reference: float | None
    accepted: float | None
    hit: bool | None
    explanation: str | None


def conversation_json(record: Record, board: Board | None, *, simulated: bool) -> dict[str, Any]:
    return {
        "scenario_id": record.scenario_id,
        "label": record.label,
        "simulated": simulated,
        "status": record.status,
        "error": record.error,
        "totals": attrs.asdict(record.totals),
        "steps": [attrs.asdict(step) for step in steps_of(record)],
        "answers": [attrs.asdict(row) for row in _answers(record, board)],
    }


def show_conversation(record: Record, board: Board | None, *, simulated: bool) -> None:
    heading = f"{record.scenario_id}, {title_of(record.label, simulated=simulated)}"
    say(
        f"{heading}: {record.status}, {plural(record.totals.model_turns, 'turn')}, "
        f"{plural(len(record.calculations), 'calculation')}, cost {spend(record.totals.cost_usd)}"
    )
    if record.error:
        say(f"Error: {record.error}")
    for step in steps_of(record):
        say(f"\n[{step.speaker}] {step.title}")
        if step.text:
            # The bar keeps a model's text from passing for one of the headings.
            say(textwrap.indent(step.text, "  | ", lambda _: True))
    say()
    currency = getattr(board, "currency", "$")
    table(
        ("Output", "Answer", "Reference", "", "Explanation"),
        [
            (
                row.variable,
                row.answer if row.binary is None else answer(row.answer, row.binary, currency),
                None
                if row.reference is None
                else reference(row.reference, row.accepted, bool(row.binary), currency),
                {True: "hit", False: "MISS", None: ""}[row.hit],
                row.explanation,
            )
            for row in _answers(record, board)
        ],
        title=f"Answers of {heading}",
    )


def _answers(record: Record, board: Board | None) -> list[_Answer]:
    rows = {}
    own = [each for each in board.households if each.id == record.scenario_id] if board else []
    binary = {output.key: output.binary for each in own for output in each.outputs}
    if board and record.stands:
        scored = score_answers({record.scenario_id: record.predictions}, board)
        rows = {row.variable: row for row in scored.rows if row.variable not in record.absent}
    return [
        _Answer(
            key,
            binary.get(key),
            record.predictions.get(key),
            rows[key].reference if key in rows else None,
            rows[key].accepted if key in rows else None,
            rows[key].credit == 1 if key in rows else None,
            record.explanations.get(key),
        )
        for key in dict.fromkeys([*record.variables, *record.predictions, *rows])
    ]
