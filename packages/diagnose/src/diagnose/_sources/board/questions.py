"""What a board asks: its households, their references and exclusions, and its prompts."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from diagnose._files import reading
from diagnose._records.record import RunError
from diagnose._sources.board.files import parse_json, read_bytes, read_json
from diagnose._sources.board.outputs import Programs
from diagnose._sources.numbers import read_values
from diagnose._sources.table import read_table

CONTRACTS = ("tool", "json")
MAX_HOUSEHOLDS = 20_000
_MAX_REFERENCE = 1e10


def read_scenarios(path: Path) -> tuple[dict[str, dict[str, Any]], str]:
    """Each household's facts, in the order of their ids, and the country of them all."""
    table, scenarios = read_table(path, ("scenario_id", "scenario_json")), {}
    if len(table.numbers) > MAX_HOUSEHOLDS:
        raise RunError(f"{path} has more than {MAX_HOUSEHOLDS:,} households.")
    table.require_filled("scenario_id")
    table.require_unique(table.read("scenario_id", str.casefold), "scenario_id")
    for index, id in enumerate(table["scenario_id"]):
        with reading(table.where(index)):
            scenarios[id] = parse_json(table["scenario_json"][index])
    countries = {str(each.get("country") or "us").casefold() for each in scenarios.values()}
    if len(countries) != 1:
        raise RunError(f"{path} must have households, all of one country.")
    return dict(sorted(scenarios.items())), countries.pop()


def read_references(
    path: Path, people: Mapping[str, tuple[str, ...]], programs: Programs, currency: str
) -> dict[str, dict[str, float]]:
    """Each household's references. `programs` learns of any that it has to guess."""
    table = read_table(path, ("scenario_id", "variable", "value"))
    known = {id.casefold(): id for id in people}
    ids, outputs = table.read("scenario_id", lambda id: known.get(id.casefold(), "")), []
    for index, (id, key) in enumerate(zip(ids, table.read("variable", str.casefold), strict=True)):
        if not id:
            given = table["scenario_id"][index]
            raise RunError(f"{table.where(index)}: {given[:80]!r} is not in scenarios.csv.")
        found = programs.outputs(people[id]).get(key)
        outputs.append(found or programs.guess(key, people[id], table.where(index)))
    table.require_unique(zip(ids, (each.key for each in outputs), strict=True), "reference")
    values = read_values(table, table["value"], outputs, currency)
    references: dict[str, dict[str, float]] = {id: {} for id in people}
    for index, (id, output, value) in enumerate(zip(ids, outputs, values, strict=True)):
        if value is None or (value not in (0, 1) if output.binary else abs(value) > _MAX_REFERENCE):
            given = table["value"][index]
            raise RunError(f"{table.where(index)}: {output.key} cannot be {given!r}.")
        references[id][output.key] = value
    if bare := [id for id, own in references.items() if not own]:
        raise RunError(f"{path} has no reference for {bare[0]}.")
    return references


def read_exclusions(path: Path, keys: Mapping[str, Collection[str]]) -> dict[str, dict[str, str]]:
    """Each household's excluded outputs, with the reasons. A board may lack a listed household."""
    excluded: dict[str, dict[str, str]] = {id: {} for id in keys}
    ids = {id.casefold(): id for id in keys}
    with reading(path):
        for entry in read_json(path)["exclusions"] if path.exists() else ():
            if id := ids.get(entry["scenario_id"].strip().casefold()):
                own, given = {key.casefold(): key for key in keys[id]}, entry["variable"]
                if (key := own.get(given.strip().casefold())) is None:
                    raise ValueError(f"{id} has no reference for {given!r:.80}")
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
