"""What can refuse a start or its dry run, before a cent is spent."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from diagnose import require_outside_boards
from diagnose.report.wording import title_of
from engine_bridge import Calculator, require_stated_law
from pilot._boards import open_calculator
from pilot._errors import UsageError
from pilot._folders.directory import RunDirectory, find_study
from pilot._folders.manifest import Manifest
from pilot._run.arm_file import no_problems
from pilot._run.design import check_design, check_models
from pilot._run.plan import Plan

_ADVICE = "Use a new folder."


@contextmanager
def checked(plan: Plan, calculator: Calculator | None = None) -> Iterator[Calculator]:
    """Refuse a plan that cannot be run, or else give its calculator, which may be open already."""
    _require_no_problem(plan)
    board, reform, no_cache = plan.study.board, plan.terms.reform, plan.terms.no_cache
    with ExitStack() as stack:
        if calculator is None:
            calculator = open_calculator(board, reform=reform, no_cache=no_cache)
            stack.enter_context(calculator)
        households = plan.study.households
        require_stated_law(board, calculator, households, reform=reform, cache=not no_cache)
        if plan.uses_engine:
            _require_same_calculator(plan, calculator)
        yield calculator


def _require_no_problem(plan: Plan) -> None:
    """Raise with every problem that needs no engine to find."""
    study, budget_usd, problems = plan.study, plan.budget_usd, no_problems()
    models, arms = plan.keyed("models", study.models), plan.keyed("arms", study.arms)
    if not (models and arms and study.households):
        raise UsageError("A study needs at least one model, one arm and one household.")
    if study.no_budget and (study.budget_usd, study.reserve_usd) != (None, None):
        problems.add("no_budget", "give it or an amount, not both")
    check_design(models, arms, study.households, study.control, study.repeats, problems)
    if not plan.terms.dry_run:
        check_models(models, study.arms, plan.terms, budget_usd, problems)
    with problems.at(""):
        require_outside_boards(plan.folder / "households")
        _require_same_experiment(plan)
        for card in study.models:
            # Scoring reads these, and a fault in them is cheaper to hear of now.
            study.board.predictions(card.name)
    problems.refuse("The run" if plan.flat else f"The study {study.name}")


def _require_same_experiment(plan: Plan) -> None:
    """A folder is one board's, and is real or simulated, even before anything is paid for."""
    folder, study, simulate = plan.folder, plan.study, plan.terms.simulate
    stored = RunDirectory(folder).manifest() if plan.flat else find_study(folder)
    if stored is None:
        return
    if isinstance(stored, Manifest):
        if (stored.arm, stored.simulated) != (study.arms[0].name, simulate):
            held = title_of(stored.label, simulated=stored.simulated)
            asked = title_of(study.models[0].name + study.arms[0].label_ending, simulated=simulate)
            raise UsageError(f"{folder} holds a run of {held}, not {asked}. {_ADVICE}")
    elif stored.simulated != simulate:
        held, asked = ("real", "simulated") if simulate else ("simulated", "real")
        raise UsageError(f"{folder} holds a {held} study, not a {asked} one. {_ADVICE}")
    if (held := stored.board.identity) != (asked := study.board.identity):
        raise UsageError(
            f"{folder} holds a {'run' if plan.flat else 'study'} on another board, which was in "
            f"{stored.board.path} (identity {held[:12]}, not {asked[:12]}). {_ADVICE}"
        )


def _require_same_calculator(plan: Plan, calculator: Calculator) -> None:
    """All of a folder's cells have one calculator, and the message says how to get it back."""
    stored = find_study(plan.folder)
    places = [cell.path for cell in stored.cells] if stored else ["."]
    manifests = (RunDirectory(plan.folder / place).manifest() for place in places)
    first = next((own for own in manifests if own and own.tools and own.engine_fingerprint), None)
    if first and first.engine_fingerprint != calculator.fingerprint:
        names = ("policyengine-us", "policyengine-core")
        versions = " and ".join(f"{name}=={first.versions.get(name)}" for name in names)
        reform = f"the reform {first.reform} as it then was" if first.reform else "no reform"
        raise UsageError(
            f"{plan.folder} was begun on another calculator: {versions}, with {reform}. "
            "Go back to that, or use a new folder."
        )
