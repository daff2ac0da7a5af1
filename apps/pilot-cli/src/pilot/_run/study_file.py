"""A study file: which models are asked, in which arms, how often, and for how much."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import attrs

from contracts import (
    ModelCard,
    Problems,
    Rate,
    Rule,
    did_you_mean,
    load_card,
    read_settings,
    vendor_of,
)
from engine_bridge import Board, Household
from pilot._boards import SAMPLE, open_board
from pilot._errors import UsageError
from pilot._run import design
from pilot._run.arm_file import ArmSettings, between, define_arms, load_arm, no_problems, path_from
from pilot._run.arms import ARMS, Arm

_VENDORS = ("openai", "anthropic", "google", "xai", "deepseek", "openrouter")
_Amount = Annotated[float, Rule(lambda usd: 0 <= usd < 1e15, "a number, 0 or more, without quotes")]


@attrs.frozen(kw_only=True)
class _StudyFile:
    name: str = ""
    board: str = ""
    law: str = ""
    models: tuple[str, ...] = ()
    arms: tuple[str, ...] = ()
    control: str | None = None
    repeats: Annotated[int, between(1, design.MOST_CELLS)] = 1
    limit: Annotated[int, between(1, 10**9)] | None = None
    scenarios: tuple[str, ...] | None = None
    seed: Annotated[int, between(0, 2**63)] = 0
    budget_usd: _Amount | None = None
    no_budget: bool = False
    reserve_usd: _Amount | None = None
    arm: Mapping[str, ArmSettings] = attrs.Factory(dict)
    provider: Mapping[str, Rate] = attrs.Factory(dict)


def read_study_file(path: Path, terms: design.Terms) -> dict[str, Any]:
    """The fields of the study's `Design`. It raises with every problem at once.

    With the `terms` of a real start, the missing keys and prices are among them.
    """
    fields: dict[str, Any] = {}

    def resolve(file: _StudyFile) -> list[str]:
        problems = no_problems()
        board, households = _board(file, path.parent, problems, cache=not terms.no_cache)
        models, arms = _models(file, path.parent, problems), _arms(file, path.parent, problems)
        control = _control(file, arms)
        design.check_design(models, arms, households, control, file.repeats, problems)
        if not terms.dry_run:
            budget_usd = None if file.no_budget else design.DEFAULT_BUDGET_USD
            design.check_models(models, arms.values(), terms, budget_usd, problems)
        fields.update(
            name=file.name.strip() or path.stem,
            board=board,
            households=households,
            models=tuple(models.values()),
            arms=tuple(arms.values()),
            control=control,
            repeats=file.repeats,
            seed=file.seed,
            budget_usd=file.budget_usd,
            no_budget=file.no_budget,
            reserve_usd=file.reserve_usd,
            rates=_rates(file, models, problems),
            keep_board=file.board.strip() == SAMPLE,
        )
        return problems.found

    read_settings(path, _StudyFile, subject="The study", error=UsageError, resolve=resolve)
    return fields


def _board(
    file: _StudyFile, folder: Path, problems: Problems, *, cache: bool
) -> tuple[Board | None, Sequence[Household]]:
    board, name = None, file.board.strip()
    with problems.at("board"):
        if not name:
            raise UsageError('missing; give a board\'s folder, or "sample"')
        law = path_from(folder, file.law) if file.law.strip() else None
        board = open_board(
            name if name == SAMPLE else path_from(folder, name), cache=cache, law=law
        )
    with problems.at("scenarios"):
        if board:
            return board, board.choose(file.scenarios, file.limit)
    return board, ()


def _models(file: _StudyFile, folder: Path, problems: Problems) -> dict[str, ModelCard]:
    """The cards that could be read, by their key in the file, such as `models[2]`."""
    if not file.models:
        problems.add("models", "missing; name at least one model or card")
    models: dict[str, ModelCard] = {}
    for position, name in enumerate(file.models):
        with problems.at(key := f"models[{position}]"):
            path = path_from(folder, name)
            is_file = path.suffix.lower() == ".toml" or path.is_file()
            models[key] = load_card(path if is_file else name.strip())
    return models


def _arms(file: _StudyFile, folder: Path, problems: Problems) -> dict[str, Arm]:
    """The arms that could be read, by their key in the file."""
    if not file.arms:
        problems.add("arms", 'missing; name at least one arm, as in ["none", "pe"]')
    known = ARMS | define_arms(file.arm, folder, problems)
    arms: dict[str, Arm] = {}
    for position, written in enumerate(file.arms):
        with problems.at(key := f"arms[{position}]"):
            name = written.strip().lower()
            if name not in known and not name.endswith(".toml"):
                raise UsageError(f"unknown arm {written!r}; {did_you_mean(name, known)}")
            arms[key] = known.get(name) or load_arm(written, folder)
    return arms


def _control(file: _StudyFile, arms: Mapping[str, Arm]) -> str | None:
    if file.control is None:
        return None
    names = {arm.name.lower(): arm.name for arm in arms.values()}
    return names.get(file.control.strip().lower(), file.control)


def _rates(
    file: _StudyFile, models: Mapping[str, ModelCard], problems: Problems
) -> dict[str, Rate]:
    known = dict.fromkeys([*map(vendor_of, models.values()), *_VENDORS])
    for name in file.provider:
        if name.lower() not in known:
            message = f"no model has this provider; {did_you_mean(name, known)}"
            problems.add(f"provider.{name}", message)
    return {name.lower(): rate for name, rate in file.provider.items()}
