"""A study file: which models are asked, in which arms, how often, and for how much."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import attrs

from contracts import ModelCard, Rate, load_card, vendor_of
from engine_bridge import Board, Household
from pilot._boards import SAMPLE, open_board
from pilot._run.arm_file import define_arms, load_arm, require_prompts
from pilot._run.arms import ARMS, Arm
from pilot._run.plan import choose_households
from pilot._run.settings import Problems, Table, did_you_mean

# Each cell keeps two files open.
_MOST_CELLS = 2_000
_MOST_WORKERS = 1_024
_VENDORS = ("openai", "anthropic", "google", "xai", "deepseek", "openrouter")
_Named = TypeVar("_Named", ModelCard, Arm)


@attrs.frozen(kw_only=True)
class Study:
    """What could be read of a study file. It is whole only if no problem was noted.

    `models` and `arms` are by their key in the file, such as `models[2]`.
    """

    name: str
    board: Board | None
    is_sample: bool
    households: Sequence[Household]
    models: Mapping[str, ModelCard]
    arms: Mapping[str, Arm]
    control: str
    repeats: int
    seed: int
    budget_usd: float | None
    no_budget: bool
    reserve_usd: float | None
    rates: Mapping[str, Rate]


def read_study_file(path: Path, problems: Problems, *, cache: bool = True) -> Study:
    table = Table.read(path, problems)
    name, board_name = table.text("name") or path.stem, table.text("board")
    board, households = _board(table, board_name, cache=cache)
    models, arms = _models(table), _arms(table)
    for key, arm in arms.items():
        with problems.at(key):
            require_prompts(arm, households)
    study = Study(
        name=name,
        board=board,
        is_sample=board_name == SAMPLE,
        households=households,
        models=models,
        arms=arms,
        control=_control(table, arms),
        repeats=table.whole("repeats", 1, _MOST_CELLS) or 1,
        seed=table.whole("seed", 0, 2**63) or 0,
        budget_usd=table.amount("budget_usd"),
        no_budget=bool(table.switch("no_budget")),
        reserve_usd=table.amount("reserve_usd"),
        rates=_rates(table, models),
    )
    if study.no_budget and ("budget_usd" in table or "reserve_usd" in table):
        table.refuse("no_budget", "give it or an amount, not both")
    if (cells := len(models) * len(arms) * study.repeats) > _MOST_CELLS:
        table.refuse("repeats", f"that makes {cells:,} cells, and the limit is {_MOST_CELLS:,}")
    table.refuse_unknown_keys()
    return study


def folder_name(name: str) -> str:
    """A model's or an arm's name as one step of a path, on any system."""
    return re.sub(r"[^A-Za-z0-9_.+-]|^\.|\.$", "_", name)[:100]


def _board(
    table: Table, name: str | None, *, cache: bool
) -> tuple[Board | None, Sequence[Household]]:
    scenarios, limit = table.texts("scenarios"), table.whole("limit", 1, 10**9)
    board = None
    if name:
        with table.problems.at("board"):
            board = open_board(name if name == SAMPLE else table.path(name), cache=cache)
    elif name == "" or "board" not in table:
        table.refuse("board", 'missing; give a board\'s folder, or "sample"')
    if scenarios == []:
        table.refuse("scenarios", "names no household")
    if board is None:
        return None, ()
    known = []
    for scenario in scenarios or ():
        with table.problems.at("scenarios"):
            known.append(board.household(scenario).id)
    return board, choose_households(board, known or None, limit)


def _models(table: Table) -> dict[str, ModelCard]:
    named = table.texts("models")
    if named == [] or "models" not in table:
        table.refuse("models", "missing; name at least one model or card")
    models: dict[str, ModelCard] = {}
    for position, name in enumerate(named or ()):
        key, path = f"models[{position}]", table.path(name)
        with table.problems.at(key):
            is_file = path.suffix.lower() == ".toml" or path.is_file()
            _add(models, key, load_card(path if is_file else name), table.problems)
    return models


def _arms(table: Table) -> dict[str, Arm]:
    defined, named = define_arms(table.tables("arm")), table.texts("arms")
    if named == [] or "arms" not in table:
        table.refuse("arms", 'missing; name at least one arm, as in ["none", "pe"]')
    arms: dict[str, Arm] = {}
    for position, name in enumerate(named or ()):
        key, known = f"arms[{position}]", ARMS | defined
        if name.lower() not in known and not name.lower().endswith(".toml"):
            table.refuse(key, f"unknown arm {name!r}; {did_you_mean(name, known)}")
            continue
        with table.problems.at(key):
            _add(arms, key, known.get(name.lower()) or load_arm(name, table.folder), table.problems)
    return arms


def _add(into: dict[str, _Named], key: str, new: _Named, problems: Problems) -> None:
    """Two of one name would share a cell's folder."""
    for other_key, other in into.items():
        if folder_name(other.name).lower() == folder_name(new.name).lower():
            problems.add(key, f"{other_key} is called {other.name} too; each needs its own name")
            return
    into[key] = new


def _control(table: Table, arms: Mapping[str, Arm]) -> str:
    names = {arm.name.lower(): arm.name for arm in arms.values()}
    given = table.text("control")
    if given is None:
        return next(iter(names.values()), "")
    if given.lower() not in names and names:
        table.refuse("control", f"{given!r} is not among the arms; {did_you_mean(given, names)}")
    return names.get(given.lower(), given)


def _rates(table: Table, models: Mapping[str, ModelCard]) -> dict[str, Rate]:
    known = dict.fromkeys([*map(vendor_of, models.values()), *_VENDORS])
    rates = {}
    for name, settings in table.tables("provider").items():
        if name.lower() not in known:
            message = f"no model has this provider; {did_you_mean(name, known)}"
            table.problems.add(settings.key, message)
        workers = settings.whole("workers", 1, _MOST_WORKERS)
        per_minute = settings.amount("requests_per_minute")
        if per_minute == 0:
            settings.refuse("requests_per_minute", "must be above 0; leave it out for no limit")
        settings.refuse_unknown_keys()
        rates[name.lower()] = Rate(
            workers=workers or Rate().workers, requests_per_minute=per_minute or None
        )
    return rates
