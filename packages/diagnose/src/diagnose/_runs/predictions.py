"""PolicyBench's predictions.csv: the answers of any number of models, without conversations."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import attrs

from diagnose._records.record import Record, RunError
from diagnose._runs.board import Board, ScoredHousehold
from diagnose._runs.run import Run
from diagnose._runs.table import read_figures, read_table
from diagnose._wording import listed

_NEEDED = ("model", "scenario_id", "variable", "prediction")
# As pandas, R and spreadsheets write a missing value.
_NO_ANSWER = {"", "nan", "na", "n/a", "#n/a", "<na>", "none", "null", "inf", "-inf"}
_YES_OR_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@attrs.define
class _Rows:
    """One model's rows: the number and the explanation of each, by household and output."""

    model: str
    found: dict[tuple[str, str], tuple[int, str]] = attrs.Factory(dict)
    passed_over: list[str] = attrs.Factory(list)
    simulated: bool = False


def read_predictions(
    path: str | os.PathLike[str], board: Board, *, models: Iterable[str] | None = None
) -> tuple[Run, ...]:
    """A run for each model of a predictions.csv or .csv.gz, or for each of `models`.

    Every household of the board gets a record, whose `absent` names the outputs that have no row.
    Raises `RunError` with the row and the cause.
    """
    path = Path(path)
    asked = {
        (household.id.casefold(), output.key.casefold()): (household.id, output)
        for household in board.households
        for output in household.outputs
    }
    wanted = None if models is None else {name.casefold(): name for name in models}
    rows: dict[str, _Rows] = {}
    figures: dict[int, str] = {}
    separator = ","
    for number, cells, separator in read_table(path, _NEEDED, ("explanation", "simulated")):  # noqa: B007
        if empty := [column for column in _NEEDED[:3] if not cells[column]]:
            raise RunError(f"{path}, row {number}: {empty[0]} is empty.")
        model, scenario_id, key, text = (cells[column].casefold() for column in _NEEDED)
        own = rows.get(model) or rows.setdefault(model, _Rows(cells["model"]))
        if wanted is not None and model not in wanted:
            continue
        if (scenario_id, key) not in asked:
            own.passed_over.append(f"row {number} ({key[:60]} of {scenario_id[:60]})")
            continue
        scenario_id, output = asked[scenario_id, key]
        if earlier := own.found.get((scenario_id, output.key)):
            raise RunError(
                f"{path}, row {number}: a duplicate answer of {own.model} for {output.key} of "
                f"{scenario_id}. The first is in row {earlier[0]}."
            )
        own.found[scenario_id, output.key] = number, cells.get("explanation", "")
        own.simulated |= cells.get("simulated", "").casefold() == "true"
        if text not in _NO_ANSWER:
            figures[number] = _YES_OR_NO.get(text, text) if output.binary else cells["prediction"]
    values = read_figures(path, figures, separator)
    return tuple(_run(path, own, values, board) for own in _chosen(path, rows, wanted))


def _chosen(path: Path, rows: Mapping[str, _Rows], wanted: Mapping[str, str] | None) -> list[_Rows]:
    if not rows:
        raise RunError(f"{path} has no rows under its header.")
    if unknown := [name for key, name in (wanted or {}).items() if key not in rows]:
        known = listed(sorted(own.model for own in rows.values()), 60)
        raise RunError(f"{path} has no rows of {listed(unknown)}. It has {known}.")
    chosen = [rows[key] for key in sorted(rows if wanted is None else wanted)]
    for own in chosen:
        if not own.found:
            raise RunError(
                f"{path}: the board asks for none of the rows of {own.model}, such as "
                f"{own.passed_over[0]}. Is the file of another board?"
            )
    return chosen


def _run(path: Path, rows: _Rows, values: Mapping[int, float], board: Board) -> Run:
    households = sorted(board.households, key=lambda household: household.id)
    return Run(
        path=path,
        records=tuple(_record(household, rows, values) for household in households),
        passed_over=tuple(rows.passed_over),
        simulated=rows.simulated,
        board_identity=board.identity,
        digest=f"{path.resolve()}",
    )


def _record(household: ScoredHousehold, rows: _Rows, values: Mapping[int, float]) -> Record:
    keys = tuple(output.key for output in household.outputs)
    found = {
        key: rows.found[household.id, key] for key in keys if (household.id, key) in rows.found
    }
    predictions = {key: values.get(number) for key, (number, _) in found.items()}
    return Record(
        scenario_id=household.id,
        status="incomplete" if None in map(predictions.get, keys) else "complete",
        model=rows.model,
        arm="none",
        variables=keys,
        predictions=predictions,
        explanations={key: words for key, (_, words) in found.items() if words},
        absent=tuple(key for key in keys if key not in found),
        simulated=rows.simulated,
        prompt_source="imported",
    )
