"""New scenarios as a board: their references, and the content of each file."""

import json
import os
from collections.abc import Mapping, Sequence

import attrs

from engine_bridge._board.households import Household, build_household
from engine_bridge._board.law.file import read_law
from engine_bridge._board.law.moved import law_files, require_effect
from engine_bridge._board.oracle import calculate_outputs
from engine_bridge._board.outputs import Definition, usual_outputs
from engine_bridge._board.reading.references import Exclusion, exclusions_bytes, references_bytes
from engine_bridge._board.scenarios import SPOUSE, YEARS, Scenario
from engine_bridge._board.storage import files
from engine_bridge._board.storage.tables import csv_bytes
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError
from engine_bridge._vocabulary import SSI_IS_LISTED

YEAR = 2026


def calculator_for(year: int, law: str | os.PathLike[str] | None, *, cache: bool) -> Calculator:
    """The calculator of a new board, under the change of law in the file `law` if one is given."""
    if year not in YEARS:
        raise BoardError(f"A board's year is from {YEARS[0]} to {YEARS[-1]}, not {year}")
    change = None if law is None else read_law(law, year=year, cache=cache)
    return Calculator(year=year, law=change, cache=cache)


def with_ssi_stated(scenario: Scenario) -> Scenario:
    """The scenario with a statement where a disability meets SSI's criteria.

    The usual label of a disability would seem to contradict that.
    """
    flags = ("is_disabled", "meets_ssi_disability_criteria")
    meets_them = any(all(map(person.inputs.get, flags)) for person in scenario.people)
    return scenario.stating(SSI_IS_LISTED) if meets_them else scenario


def with_references(
    scenarios: Mapping[str, Scenario], calculator: Calculator, chosen: Sequence[Definition] = ()
) -> list[Household]:
    """The scenarios as households that are asked the `chosen` outputs, or else PolicyBench's."""
    households = []
    for name, each in scenarios.items():
        outputs = usual_outputs(each.names, [child.name for child in each.children], chosen)
        if not outputs:
            raise BoardError(f"{name} can be asked none of the outputs, since it has no children")
        households.append(build_household(name, each, outputs, references={}, excluded={}))
    found = calculate_outputs(households, calculator)
    return [attrs.evolve(h, references=own) for h, own in zip(households, found, strict=True)]


def board_files(
    scenarios: Mapping[str, Scenario],
    households: Sequence[Household],
    exclusions: Sequence[Exclusion],
    *,
    calculator: Calculator,
    about: Mapping[str, object],
) -> dict[str, bytes]:
    """The content of each file of a new board, whose references `calculator` gave."""
    about = {"format": files.FORMAT, "synthetic": True, **about}
    if calculator.law:
        require_effect(households, calculator, {(e.scenario_id, e.variable) for e in exclusions})
        about |= {"format": files.NEWEST_FORMAT, "law": calculator.law.name}
    source = "synthetic" if about["synthetic"] else "spreadsheet"
    rows = [_scenario_row(name, each, source) for name, each in scenarios.items()]
    bundle = {"model_package": "policyengine-us", "model_version": calculator.engine_version}
    meta = {"country": "us", "num_scenarios": len(rows), "policyengine_bundles": {"us": bundle}}
    return {
        **law_files(households, calculator),
        files.ABOUT: json_bytes(about),
        files.SCENARIOS: csv_bytes(list(rows[0]), rows),
        files.REFERENCES: references_bytes(households),
        files.EXCLUSIONS: exclusions_bytes(exclusions),
        files.META: json_bytes(meta),
    }


def _scenario_row(name: str, scenario: Scenario, source: str) -> dict[str, object]:
    alone = "head_of_household" if len(scenario.people) > 1 else "single"
    status = "joint" if any(person.inputs.get(SPOUSE) for person in scenario.adults) else alone
    fields = attrs.asdict(scenario, filter=lambda field, value: field.name != "statements" or value)
    fields |= {"id": name, "country": "us", "filing_status": status, "source_dataset": source}
    return {
        "scenario_id": name,
        "country": "us",
        "state": scenario.state,
        "filing_status": status,
        "num_adults": len(scenario.adults),
        "num_children": len(scenario.children),
        "source_dataset": source,
        "scenario_json": json.dumps(fields, sort_keys=True, separators=(",", ":")),
    }
