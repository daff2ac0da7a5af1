"""From a study and its folder to one start: everything that can refuse it, before a cent is spent.

`pilot run`, `pilot study run`, their dry runs and `pilot.Study` all plan here. A run is a study of
one cell, which is kept flat in its folder.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from contracts import Cell, Start, last_budget
from diagnose import require_outside_boards
from engine_bridge import Calculator
from pilot._errors import UsageError
from pilot._run.design import Design, Terms, check_design, check_models
from pilot._run.directory import RunDirectory, find_study
from pilot._run.manifest import BoardLocation, Manifest
from pilot._run.plan import Plan, locate, title_of
from pilot._run.problems import Problems

DEFAULT_BUDGET_USD = 50.0
_ADVICE = "Use a new folder."


def budget_of(study: Design, terms: Terms) -> float | None:
    """The study's own cap, or else the one that last stood in the folder."""
    if study.no_budget or study.budget_usd is not None:
        return study.budget_usd
    if (manifest := RunDirectory(terms.folder).manifest()) and manifest.study:
        raise UsageError(
            f"{terms.folder} is a cell of the study {manifest.study}, whose budget covers all "
            "its cells. Go on with `pilot study run`, or give this cell its own --budget-usd."
        )
    last = last_budget(terms.folder)
    return DEFAULT_BUDGET_USD if last is None else last


def plan_cells(study: Design, terms: Terms, budget_usd: float | None) -> list[Plan]:
    """The study's cells. It raises with every problem that needs no engine to find."""
    problems, (models, arms) = Problems(), study.keyed()
    if not (models and arms and study.households):
        raise UsageError("A study needs at least one model, one arm and one household.")
    if study.no_budget and (study.budget_usd, study.reserve_usd) != (None, None):
        problems.add("no_budget", "give it or an amount, not both")
    check_design(models, arms, study.households, study.control, study.repeats, problems)
    if not terms.dry_run:
        check_models(models, study.arms, terms, budget_usd, problems)
    with problems.at(""):
        require_outside_boards(terms.folder / "households")
        _require_same_experiment(Plan(study, terms, study.models[0], study.arms[0]))
        for card in study.models:
            # Scoring reads these, and a fault in them is cheaper to hear of now.
            study.board.predictions(card.name)
    problems.refuse("The run" if terms.flat else f"The study {study.name}")
    cells = itertools.product(study.models, study.arms, range(1, study.repeats + 1))
    return [Plan(study, terms, *cell) for cell in cells]


def open_start(
    plans: Sequence[Plan],
    calculator: Calculator,
    budget_usd: float | None,
    watch: Callable[[Plan, Cell], Cell] = lambda _, cell: cell,
) -> Start:
    """The start, held against all that the folder has. Nothing is written yet."""
    terms = plans[0].terms
    if any(plan.arm.uses_engine for plan in plans):
        _require_same_calculator(terms, calculator)
    return Start(
        terms.folder,
        [watch(plan, plan.cell(calculator)) for plan in plans],
        budget_usd=budget_usd,
        study=None if terms.flat else _study_fields(plans[0]),
    )


def _study_fields(plan: Plan) -> dict[str, Any]:
    study, terms = plan.study, plan.terms
    return {
        "name": study.name,
        "simulated": terms.simulate,
        "board": attrs.asdict(locate(study.board, plan.board_copy, terms.folder)),
        "models": [card.name for card in study.models],
        "arms": [arm.name for arm in study.arms],
        "control": study.control or study.arms[0].name,
        "repeats": study.repeats,
        "seed": study.seed,
    }


def _require_same_experiment(plan: Plan) -> None:
    """A folder is one board's, and is real or simulated, even before anything is paid for."""
    terms, folder = plan.terms, plan.terms.folder
    if terms.flat and (manifest := RunDirectory(folder).manifest()):
        held = title_of(manifest.label, simulated=manifest.simulated)
        if (manifest.arm, manifest.simulated) != (plan.arm.name, terms.simulate):
            asked = title_of(plan.label, simulated=terms.simulate)
            raise UsageError(f"{folder} holds a run of {held}, not {asked}. {_ADVICE}")
        _require_same_board(f"{folder} holds a run", manifest.board, plan)
    if not terms.flat and (stored := find_study(folder)):
        if stored.simulated != terms.simulate:
            held, asked = ("real", "simulated") if terms.simulate else ("simulated", "real")
            raise UsageError(f"{folder} holds a {held} study, not a {asked} one. {_ADVICE}")
        _require_same_board(f"{folder} holds a study", stored.board, plan)


def _require_same_board(subject: str, held: BoardLocation, plan: Plan) -> None:
    if held.identity != plan.board.identity:
        raise UsageError(
            f"{subject} on another board, which was in {held.path} "
            f"(identity {held.identity[:12]}, not {plan.board.identity[:12]}). {_ADVICE}"
        )


def _require_same_calculator(terms: Terms, calculator: Calculator) -> None:
    """All of a folder's cells have one calculator, and the message says how to get it back."""
    stored = find_study(terms.folder)
    for place in [cell.path for cell in stored.cells] if stored else ["."]:
        manifest = RunDirectory(terms.folder / place).manifest()
        if manifest and manifest.tools and manifest.engine_fingerprint:
            if manifest.engine_fingerprint != calculator.fingerprint:
                raise UsageError(
                    f"{terms.folder} was begun on another calculator: {_calculator_of(manifest)}. "
                    "Go back to that, or use a new folder."
                )
            return


def _calculator_of(manifest: Manifest) -> str:
    names = ("policyengine-us", "policyengine-core")
    versions = " and ".join(f"{name}=={manifest.versions.get(name)}" for name in names)
    reform = f"the reform {manifest.reform} as it then was" if manifest.reform else "no reform"
    return f"{versions}, with {reform}"
