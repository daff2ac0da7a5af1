"""Computing references for our own scenarios, and writing them down as a board."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import attrs

from engine_bridge._board import files
from engine_bridge._board.households import Household, Situation, build_household, true_situation
from engine_bridge._board.outputs import Output, possible_outputs, usual_outputs
from engine_bridge._board.scenarios import Scenario
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError, EngineError

YEAR = 2026

_VARIABLES = sorted({output.variables[0] for output in possible_outputs(["anyone"])})


@attrs.frozen(kw_only=True)
class Exclusion:
    scenario_id: str
    variable: str
    reason_code: str
    note: str


@attrs.frozen
class Request:
    """A household's outputs, wanted for its true situation or for a variant of it."""

    scenario_id: str
    situation: Situation
    outputs: Sequence[Output]


def compute(requests: Sequence[Request], calculator: Calculator) -> list[dict[str, float]]:
    """Each request's outputs, to the cent."""
    situations = [request.situation for request in requests]
    answers = []
    for request, evaluation in zip(
        requests, calculator.evaluate(situations, _VARIABLES, str(YEAR)), strict=True
    ):
        values = {}
        for output in request.outputs:
            if (value := output.read(evaluation.values)) is None:
                cause = evaluation.error or evaluation.errors.get(output.variables[0], "no value")
                raise EngineError(
                    f"The engine cannot compute {output.key} for {request.scenario_id}: {cause}"
                )
            values[output.key] = round(value, 2) + 0.0
        answers.append(values)
    return answers


def with_references(scenarios: Mapping[str, Scenario], calculator: Calculator) -> list[Household]:
    requests = [
        Request(
            name,
            true_situation(scenario),
            usual_outputs([p.name for p in scenario.adults], [p.name for p in scenario.children]),
        )
        for name, scenario in scenarios.items()
    ]
    return [
        build_household(name, scenarios[name], references, {})
        for name, references in zip(scenarios, compute(requests, calculator), strict=True)
    ]


def board_files(
    scenarios: Mapping[str, Scenario],
    households: Sequence[Household],
    exclusions: Sequence[Exclusion],
    *,
    engine_version: str,
    about: Mapping[str, object],
) -> dict[str, bytes]:
    """The content of each file of a synthetic board."""
    bundle = {"model_package": "policyengine-us", "model_version": engine_version}
    return {
        files.ABOUT: about_bytes({"synthetic": True, **about}),
        files.SCENARIOS: csv_bytes(
            _SCENARIO_COLUMNS, (_scenario_row(name, each) for name, each in scenarios.items())
        ),
        files.REFERENCES: csv_bytes(
            ("scenario_id", "variable", "value"),
            ((each.id, *pair) for each in households for pair in each.references.items()),
        ),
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


def _scenario_row(name: str, scenario: Scenario) -> list[object]:
    alone = "head_of_household" if scenario.children else "single"
    fields = {
        "id": name,
        "country": "us",
        "filing_status": "joint" if len(scenario.adults) > 1 else alone,
        "source_dataset": "synthetic",
        **attrs.asdict(scenario),
    }
    cells = fields | {
        "scenario_id": name,
        "num_adults": len(scenario.adults),
        "num_children": len(scenario.children),
        "scenario_json": json.dumps(fields, sort_keys=True, separators=(",", ":")),
    }
    return [cells[column] for column in _SCENARIO_COLUMNS]


def about_bytes(about: Mapping[str, object]) -> bytes:
    return json_bytes({"format": files.FORMAT, **about})


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=1, allow_nan=False) + "\n").encode()


def csv_bytes(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    return text.getvalue().encode()


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BoardError(f"{folder} already holds something: give a new or empty folder")


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write a board into a new or empty folder, or leave the same board where it is."""
    if folder.is_dir() and all(
        (folder / name).is_file() and (folder / name).read_bytes() == content
        for name, content in contents.items()
    ):
        return
    require_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    # No folder is a board without its scenarios, so they come last and whole: an interrupted
    # write cannot leave a board that reads well but lacks its exclusions or conventions.
    draft = folder / f"{files.SCENARIOS}.draft"
    for name, content in contents.items():
        (draft if name == files.SCENARIOS else folder / name).write_bytes(content)
    draft.replace(folder / files.SCENARIOS)
