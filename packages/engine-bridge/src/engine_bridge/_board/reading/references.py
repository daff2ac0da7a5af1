"""The two files that every board has, and the exclusions that qualify them."""

import re
from collections.abc import Mapping
from pathlib import Path

from engine_bridge._board.outputs import Output
from engine_bridge._board.reading.definitions import Definitions
from engine_bridge._board.scenarios import Scenario, parse_scenario
from engine_bridge._board.storage import files
from engine_bridge._board.storage.files import expect_list, expect_object, expect_text, quote
from engine_bridge._board.storage.numbers import read_numbers
from engine_bridge._board.storage.tables import Row, read_rows
from engine_bridge._errors import BoardError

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
    rows: dict[str, Row] = {}
    for row in read_rows(path, ("scenario_id", "scenario_json")):
        name = row.cells[0]
        if problem := id_problem(name):
            raise BoardError(f"{row.where}: scenario_id {quote(name)} {problem}")
        if (first := rows.setdefault(name.casefold(), row)) is not row:
            raise BoardError(
                f"{row.where}: duplicate scenario_id {name} (also in row {first.number})"
            )
        if len(rows) > files.MAX_HOUSEHOLDS:
            raise BoardError(f"{path}: more than the limit of {files.MAX_HOUSEHOLDS:,} households")
    if not rows:
        raise BoardError(f"{path} has no households")
    scenarios: dict[str, Scenario] = {}
    for row in rows.values():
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
) -> dict[str, dict[str, float]]:
    """Each household's references. `definitions` learns the outputs that are the board's own."""
    ids = {name.casefold(): name for name in scenarios}
    rows: dict[tuple[str, Output], Row] = {}
    for row in read_rows(path, ("scenario_id", "variable", "value")):
        given_id, key, _ = row.cells
        if (name := ids.get(given_id.casefold())) is None:
            raise BoardError(
                f"{row.where}: a reference without a household: {quote(given_id)} is not in "
                f"{files.SCENARIOS}"
            )
        output = definitions.find(key, name, scenarios[name].names, row.where)
        if (first := rows.setdefault((name, output), row)) is not row:
            raise BoardError(
                f"{row.where}: duplicate reference for {output.key} of {name} "
                f"(also in row {first.number})"
            )
    references: dict[str, dict[str, float]] = {name: {} for name in scenarios}
    numbers = read_numbers(list(rows.values()), [output.binary for _, output in rows])
    for ((name, output), row), number in zip(rows.items(), numbers, strict=True):
        _check_reference(row, output, number)
        references[name][output.key] = number
    if bare := [name for name, values in references.items() if not values]:
        raise BoardError(f"{path} has no reference for {bare[0]}, which {files.SCENARIOS} lists")
    return references


def _check_reference(row: Row, output: Output, number: float) -> None:
    if output.binary and number not in (0, 1):
        raise BoardError(f"{row.where}: {output.key} must be 0 or 1, not {quote(row.cells[-1])}")
    if abs(number) > _MAX_REFERENCE:
        raise BoardError(
            f"{row.where}: {quote(row.cells[-1])} is past the limit of ${_MAX_REFERENCE:,.0f}; "
            "a spreadsheet may have dropped its decimal point"
        )


def read_exclusions(
    path: Path, references: Mapping[str, Mapping[str, float]]
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Each household's excluded outputs with their reasons, and the ids that match no household.

    Those pass because a board is often cut down from a larger one.
    """
    excluded: dict[str, dict[str, str]] = {name: {} for name in references}
    if not path.exists():
        return excluded, []
    ids = {name.casefold(): name for name in references}
    strays = []
    entries = expect_object(files.read_json(path), str(path)).get("exclusions")
    for index, entry in enumerate(expect_list(entries, f"{path}: exclusions")):
        where = f"{path}: exclusions[{index}]"
        given_id, given_key, reason = (
            expect_text(expect_object(entry, where).get(field), f"{where}.{field}").strip()
            for field in ("scenario_id", "variable", "reason_code")
        )
        if (name := ids.get(given_id.casefold())) is None:
            strays.append(given_id)
            continue
        key = {each.casefold(): each for each in references[name]}.get(given_key.casefold())
        if key is None:
            raise BoardError(f"{where}: {name} has no reference for {quote(given_key)}")
        if key in excluded[name]:
            raise BoardError(f"{where}: duplicate exclusion of {key} for {name}")
        excluded[name][key] = reason
    return excluded, strays
