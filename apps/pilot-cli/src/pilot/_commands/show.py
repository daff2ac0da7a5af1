import textwrap

import attrs

from diagnose import Record, Run, score_answers
from engine_bridge import Board
from pilot._errors import FINE, UsageError
from pilot._options import AsJson, BoardOption, OutDir
from pilot._results.opening import open_run
from pilot._run.directory import RunDirectory
from pilot._screens.conversation import steps_of
from pilot._screens.figures import answer, plural, spend
from pilot._screens.terminal import print_json, say, table, warn


@attrs.frozen
class _Answer:
    """`reference` and `hit` are None for an excluded output, and where there is no board.

    Only the board says which outputs are `binary`.
    """

    variable: str
    binary: bool | None
    answer: float | None
    reference: float | None
    hit: bool | None
    explanation: str | None


def show(
    out_dir: OutDir, scenario: str, *, board: BoardOption = None, as_json: AsJson = False
) -> int:
    """Print one household's conversation, then its answers beside the references.

    Parameters
    ----------
    scenario
        The household's id.
    """
    directory = RunDirectory(out_dir)
    run = open_run(directory)
    record, simulated = _find_record(run, scenario), run.simulated
    for message in run.edited:
        warn(f"warning: {message}")
    answers = _answers(record, _board_if_known(directory, board))
    steps = steps_of(record)
    if as_json:
        print_json(
            {
                "scenario_id": record.scenario_id,
                "label": record.label,
                "simulated": simulated,
                "status": record.status,
                "error": record.error,
                "totals": attrs.asdict(record.totals),
                "steps": [attrs.asdict(step) for step in steps],
                "answers": [attrs.asdict(row) for row in answers],
            }
        )
        return FINE

    heading = f"{record.scenario_id}, {record.label}{' (simulated)' if simulated else ''}"
    say(
        f"{heading}: {record.status}, {plural(record.totals.model_turns, 'turn')}, "
        f"{plural(len(record.calculations), 'calculation')}, cost {spend(record.totals.cost_usd)}"
    )
    if record.error:
        say(f"Error: {record.error}")
    for step in steps:
        say(f"\n[{step.speaker}] {step.title}")
        if step.text:
            # The bar keeps a model's text from passing for one of the headings.
            say(textwrap.indent(step.text, "  | ", lambda _: True))
    say()
    table(
        ("Output", "Answer", "Reference", "", "Explanation"),
        [
            (
                row.variable,
                row.answer if row.binary is None else answer(row.answer, row.binary),
                None if row.reference is None else answer(row.reference, bool(row.binary)),
                {True: "hit", False: "MISS", None: ""}[row.hit],
                row.explanation,
            )
            for row in answers
        ],
        title=f"Answers of {heading}",
    )
    return FINE


def _find_record(run: Run, scenario: str) -> Record:
    ids = [record.scenario_id for record in run.records]
    if scenario in ids:
        return run.records[ids.index(scenario)]
    listed = ", ".join(ids[:5]) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
    raise UsageError(
        " ".join([f"{run.path} has no record of {scenario}. It has {listed}.", *run.damaged[:3]])
    )


def _board_if_known(directory: RunDirectory, given: str | None) -> Board | None:
    try:
        return directory.board(given)
    except UsageError as error:
        if given:
            raise
        warn(f"No references are shown. {error}")
        return None


def _answers(record: Record, board: Board | None) -> list[_Answer]:
    rows = {}
    outputs = board.household(record.scenario_id).outputs if board else ()
    binary = {output.key: output.binary for output in outputs}
    if board and record.stands:
        scored = score_answers({record.scenario_id: record.predictions}, board)
        rows = {row.variable: row for row in scored.rows}
    return [
        _Answer(
            key,
            binary.get(key),
            record.predictions.get(key),
            rows[key].reference if key in rows else None,
            rows[key].credit == 1 if key in rows else None,
            record.explanations.get(key),
        )
        for key in dict.fromkeys([*record.variables, *record.predictions, *rows])
    ]
