"""New scenarios as a board: their references, and the content of each file."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from engine_bridge._board.households import Household, build_household
from engine_bridge._board.law.moved import law_files, require_effect
from engine_bridge._board.oracle import calculate_outputs
from engine_bridge._board.outputs import Definition, usual_outputs
from engine_bridge._board.scenarios import SPOUSE, Scenario
from engine_bridge._board.storage import files
from engine_bridge._board.storage.tables import csv_bytes
from engine_bridge._board.storage.writing import about_bytes, json_bytes, references_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError

YEAR = 2026


@attrs.frozen(kw_only=True)
class Exclusion:
    scenario_id: str
    variable: str
    reason_code: str
    note: str


def with_references(
    scenarios: Mapping[str, Scenario], calculator: Calculator, chosen: Sequence[Definition] = ()
) -> list[Household]:
    households = []
    for name, each in scenarios.items():
        outputs = usual_outputs(
            [p.name for p in each.adults], [p.name for p in each.children], chosen
        )
        if not outputs:
            raise BoardError(f"{name} can be asked none of the outputs, since it has no children")
        unknown = {output.key: 0.0 for output in outputs}
        households.append(build_household(name, each, outputs, unknown, {}))
    return [
        attrs.evolve(household, references=values)
        for household, values in zip(
            households, calculate_outputs(households, calculator), strict=True
        )
    ]


def board_files(
    scenarios: Mapping[str, Scenario],
    households: Sequence[Household],
    exclusions: Sequence[Exclusion],
    *,
    calculator: Calculator,
    about: Mapping[str, object],
) -> dict[str, bytes]:
    """The content of each file of a new board, whose references `calculator` gave."""
    bundle = {"model_package": "policyengine-us", "model_version": calculator.engine_version}
    if calculator.law:
        excluded: dict[str, dict[str, str]] = defaultdict(dict)
        for each in exclusions:
            excluded[each.scenario_id][each.variable] = each.note
        require_effect([attrs.evolve(h, excluded=excluded[h.id]) for h in households], calculator)
        about = {**about, "format": files.NEWEST_FORMAT, "law": calculator.law.name}
    about = {"synthetic": True, **about}
    source = "synthetic" if about["synthetic"] else "spreadsheet"
    return {
        **law_files(households, calculator),
        files.ABOUT: about_bytes(about),
        files.SCENARIOS: csv_bytes(
            _SCENARIO_COLUMNS,
            (_scenario_row(name, each, source) for name, each in scenarios.items()),
        ),
        files.REFERENCES: references_bytes((each.id, each.references) for each in households),
        files.EXCLUSIONS: json_bytes(
            {"schema_version": 1, "exclusions": [attrs.asdict(each) for each in exclusions]}
        ),
        files.META: json_bytes(
            {
                "country": "us",
                "num_scenarios": len(households),
                "policyengine_bundles": {"us": bundle},
            }
        ),
    }


_SCENARIO_COLUMNS = (
    "scenario_id",
    "country",
    "state",
    "filing_status",
    "num_adults",
    "num_children",
    "source_dataset",
    "scenario_json",
)


def _scenario_row(name: str, scenario: Scenario, source: str) -> list[object]:
    is_couple = any(person.inputs.get(SPOUSE) for person in scenario.adults)
    alone = "head_of_household" if len(scenario.people) > 1 else "single"
    fields = {
        "id": name,
        "country": "us",
        "filing_status": "joint" if is_couple else alone,
        "source_dataset": source,
        **attrs.asdict(
            scenario, filter=lambda field, value: field.name != "statements" or bool(value)
        ),
    }
    cells = fields | {
        "scenario_id": name,
        "num_adults": len(scenario.adults),
        "num_children": len(scenario.children),
        "scenario_json": json.dumps(fields, sort_keys=True, separators=(",", ":")),
    }
    return [cells[column] for column in _SCENARIO_COLUMNS]
