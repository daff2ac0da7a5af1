"""What a board asks: its households, their references and exclusions, and its prompts."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from diagnose._records.record import RunError
from diagnose._sources.board.files import parse_json, read_bytes, read_json, reading
from diagnose._sources.board.identity import people_of
from diagnose._sources.board.outputs import Output, Programs
from diagnose._sources.numbers import YES_OR_NO, read_numbers
from diagnose._sources.table import read_table

CONTRACTS = ("tool", "json")
MAX_HOUSEHOLDS = 20_000
_MAX_REFERENCE = 1e10

Scenarios = Mapping[str, Mapping[str, Any]]


def read_scenarios(path: Path) -> tuple[Scenarios, str]:
    """Each household's facts, in the order of their ids, and the country of them all."""
    scenarios, seen, countries = {}, set(), set()
    for number, cells, _ in read_table(path, ("scenario_id", "scenario_json"), ()):
        id = cells["scenario_id"]
        with reading(f"{path}, row {number}"):
            if not id or id.casefold() in seen:
                raise ValueError(f"scenario_id {id[:80]!r} is empty or a duplicate")
            scenarios[id] = parse_json(cells["scenario_json"])
        seen.add(id.casefold())
        countries.add(str(scenarios[id].get("country") or "us").casefold())
        if len(seen) > MAX_HOUSEHOLDS:
            raise RunError(f"{path} has more than {MAX_HOUSEHOLDS:,} households.")
    if len(countries) != 1:
        raise RunError(f"{path} must have households, all of one country.")
    return dict(sorted(scenarios.items())), countries.pop()


def read_references(
    path: Path, scenarios: Scenarios, programs: Programs, currency: str
) -> dict[str, dict[Output, float]]:
    """Each household's references, in the order of a prompt."""
    ids, people = {id.casefold(): id for id in scenarios}, {}
    for id, scenario in scenarios.items():
        with reading(f"{id} in {path.with_name('scenarios.csv')}"):
            people[id] = tuple(str(person["name"]) for person in people_of(scenario))
    rows: dict[str, dict[Output, int]] = {id: {} for id in scenarios}
    texts, separator = {}, ","
    for number, cells, separator in read_table(path, ("scenario_id", "variable", "value"), ()):  # noqa: B007
        where, text = f"{path}, row {number}", cells["value"]
        if not (id := ids.get(cells["scenario_id"].casefold(), "")):
            raise RunError(f"{where}: {cells['scenario_id'][:80]!r} is not in scenarios.csv.")
        output = programs.find(cells["variable"], people[id], where)
        if (first := rows[id].setdefault(output, number)) != number:
            raise RunError(f"{where}: a duplicate reference. The first is in row {first}.")
        texts[number] = YES_OR_NO.get(text.casefold(), text) if output.binary else text
    numbers = read_numbers(path, texts, separator, currency)
    for id, own in rows.items():
        if not own:
            raise RunError(f"{path} has no reference for {id}.")
        for output, row in own.items():
            if numbers[row] not in (0, 1) if output.binary else abs(numbers[row]) > _MAX_REFERENCE:
                raise RunError(f"{path}, row {row}: {output.key} cannot be {texts[row]}.")
    return {
        id: {key: numbers[own[key]] for key in programs.outputs(people[id]).values() if key in own}
        for id, own in rows.items()
    }


def read_exclusions(path: Path, keys: Mapping[str, Collection[str]]) -> dict[str, dict[str, str]]:
    """Each household's excluded outputs, with the reasons. A board may lack a listed household."""
    excluded: dict[str, dict[str, str]] = {id: {} for id in keys}
    ids = {id.casefold(): id for id in keys}
    with reading(path):
        for entry in read_json(path)["exclusions"] if path.exists() else ():
            if id := ids.get(entry["scenario_id"].strip().casefold()):
                key = {key.casefold(): key for key in keys[id]}.get(
                    entry["variable"].strip().casefold()
                )
                if key is None:
                    raise ValueError(f"{id} has no reference for {entry['variable']!r:.80}")
                excluded[id][key] = entry["reason_code"].strip()
    return excluded


def read_prompts(folder: Path, country: str, ids: Collection[str]) -> dict[str, dict[str, str]]:
    """Each household's prompt for each contract, or nothing if the board has no prompts."""
    names = ("prompts.jsonl", "data.json", "data.json.gz")
    path = next((folder / name for name in names if (folder / name).exists()), None)
    if path is None:
        return {}
    with reading(path):
        if path.suffix == ".jsonl":
            lines = (parse_json(line) for line in read_bytes(path).splitlines() if line.strip())
            given = {each["scenario_id"].strip(): each for each in lines}
        else:
            data = read_json(path)
            scenarios = (data if "scenarios" in data else data["countries"][country])["scenarios"]
            given = {id: own["prompt"] for id, own in scenarios.items() if own.get("prompt")}
            if not given:
                return {}
        return {id: {contract: str(given[id][contract]) for contract in CONTRACTS} for id in ids}
