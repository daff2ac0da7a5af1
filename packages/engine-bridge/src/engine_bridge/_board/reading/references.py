"""The two files that every board has, and the exclusions that qualify them."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from engine_bridge._board.households import Household
from engine_bridge._board.outputs import Output
from engine_bridge._board.reading.definitions import Definitions
from engine_bridge._board.scenarios import Scenario, parse_scenario
from engine_bridge._board.storage import files
from engine_bridge._board.storage.checking import Text, load
from engine_bridge._board.storage.files import quote
from engine_bridge._board.storage.numbers import read_numbers
from engine_bridge._board.storage.tables import Row, csv_bytes, distinct, read_rows
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._errors import BoardError

SCENARIO_COLUMNS = ("scenario_id", "scenario_json")
_REFERENCE_COLUMNS = ("scenario_id", "variable", "value")
# An id names a household's files in a run directory, on any system.
_SAFE_ID = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_-]|\.(?=[A-Za-z0-9_-]))*")
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)
_MAX_ID = 100
_MAX_REFERENCE = 1e10


def id_problem(name: str) -> str | None:
    if len(name) <= _MAX_ID and _SAFE_ID.fullmatch(name) and not _DEVICE.fullmatch(name):
        return None
    return (
        f"cannot be a file's name; use up to {_MAX_ID} of A-Z, a-z, 0-9, '_', '-' and '.', "
        "starting with a letter or digit"
    )


def read_scenarios(path: Path) -> dict[str, Scenario]:
    """The scenarios by id, in the order of their ids."""
    rows: list[Row] = []
    for _, row in distinct(read_rows(path, SCENARIO_COLUMNS), ["scenario_id"], "scenario_id"):
        if problem := id_problem(row.cells[0]):
            raise BoardError(f"{row.where}: scenario_id {quote(row.cells[0])} {problem}")
        if len(rows) == files.MAX_HOUSEHOLDS:
            raise BoardError(f"{path}: more than the limit of {files.MAX_HOUSEHOLDS:,} households")
        rows.append(row)
    if not rows:
        raise BoardError(f"{path} has no households")
    scenarios: dict[str, Scenario] = {}
    for row in rows:
        where = f"{row.where}, scenario_json"
        scenario = parse_scenario(files.parse_json(row.cells[1], where), where)
        year = next(iter(scenarios.values()), scenario).year
        if scenario.year != year:
            raise BoardError(
                f"{where}: year is {scenario.year}, but {year} in the rows above; "
                "a board has one year"
            )
        scenarios[row.cells[0]] = scenario
    return dict(sorted(scenarios.items()))


def read_references(
    path: Path, scenarios: Mapping[str, Scenario], definitions: Definitions
) -> tuple[dict[str, dict[str, float]], dict[str, set[float]]]:
    """The references of each household, and of each group of outputs.

    `definitions` learns the outputs that are the board's own.
    """
    known = {name.casefold(): (name, each.names) for name, each in scenarios.items()}
    rows: list[Row] = []
    asked: list[tuple[str, Output]] = []
    read = read_rows(path, _REFERENCE_COLUMNS)
    for (given_id, _), row in distinct(read, _REFERENCE_COLUMNS[:2], "reference for"):
        if given_id not in known:
            raise BoardError(
                f"{row.where}: a reference without a household: {quote(row.cells[0])} is not in "
                f"{files.SCENARIOS}"
            )
        name, people = known[given_id]
        rows.append(row)
        asked.append((name, definitions.find(row.cells[1], people, row)))
    references: dict[str, dict[str, float]] = {name: {} for name in scenarios}
    groups: dict[str, set[float]] = {}
    numbers = read_numbers(rows, [output.binary for _, output in asked])
    for (name, output), row, number in zip(asked, rows, numbers, strict=True):
        _check_reference(row, output, number)
        references[name][output.key] = number
        groups.setdefault(output.group, set()).add(number)
    if bare := [name for name, values in references.items() if not values]:
        raise BoardError(f"{path} has no reference for {bare[0]}, which {files.SCENARIOS} lists")
    return references, groups


def _check_reference(row: Row, output: Output, number: float) -> None:
    if output.binary and number not in (0, 1):
        raise BoardError(f"{row.where}: {output.key} must be 0 or 1, not {quote(row.cells[-1])}")
    if abs(number) > _MAX_REFERENCE:
        raise BoardError(
            f"{row.where}: {quote(row.cells[-1])} is past the limit of ${_MAX_REFERENCE:,.0f}; "
            "a spreadsheet may have dropped its decimal point"
        )


def references_bytes(households: Iterable[Household], without: Collection[str] = ()) -> bytes:
    """The file, less the outputs whose keys are in `without`."""
    rows = (
        {"scenario_id": each.id, "variable": key, "value": value}
        for each in households
        for key, value in each.references.items()
        if key not in without
    )
    return csv_bytes(_REFERENCE_COLUMNS, rows)


@attrs.frozen
class Exclusion:
    scenario_id: Text
    variable: Text
    reason_code: Text
    note: Any = ""


@attrs.frozen
class _Exclusions:
    exclusions: tuple[Exclusion, ...]


def read_exclusions(
    path: Path, references: Mapping[str, Mapping[str, float]]
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Each household's excluded outputs with their reasons, and any warning.

    An id that matches no household passes, because a board is often cut down from a larger one.
    """
    excluded: dict[str, dict[str, str]] = {name: {} for name in references}
    ids = {name.casefold(): name for name in references}
    strays = []
    for index, entry in enumerate(load(path, _Exclusions).exclusions if path.exists() else ()):
        where = f"{path}: exclusions[{index}]"
        if (name := ids.get(entry.scenario_id.strip().casefold())) is None:
            strays.append(entry.scenario_id)
            continue
        keys = {each.casefold(): each for each in references[name]}
        if (key := keys.get(entry.variable.strip().casefold())) is None:
            raise BoardError(f"{where}: {name} has no reference for {quote(entry.variable)}")
        if key in excluded[name]:
            raise BoardError(f"{where}: duplicate exclusion of {key} for {name}")
        excluded[name][key] = entry.reason_code.strip()
    ignored = f"{path}: ignored {len(strays)} exclusion(s) for households that are not on the board"
    return excluded, [f"{ignored}, such as {quote(first)}" for first in strays[:1]]


def exclusions_bytes(
    added: Iterable[object],
    stored: bytes | None = None,
    is_gone: Callable[[str, str], bool] = lambda _id, _key: False,
) -> bytes:
    """A new file, or the `stored` one edited. `is_gone` is given an id and a key in lower case."""
    content = json.loads(stored or '{"schema_version": 1, "exclusions": []}')
    kept: list[object] = [
        each
        for each in content["exclusions"]
        if not is_gone(*(each[field].strip().casefold() for field in ("scenario_id", "variable")))
    ]
    return json_bytes(content | {"exclusions": [*kept, *added]})
