"""A study's design: which models are asked about which households, how, and for how much."""

from collections.abc import Iterable, Mapping, Sequence

import attrs

from contracts import ModelCard, Rate, check_ready, load_card
from engine_bridge import Board, Household
from pilot._errors import UsageError
from pilot._run.arm_file import load_arm
from pilot._run.arms import Arm
from pilot._run.problems import Problems, did_you_mean

# Each cell keeps two files open.
MOST_CELLS = 2_000


def _cards(given: Iterable[ModelCard | str]) -> tuple[ModelCard, ...]:
    return tuple(each if isinstance(each, ModelCard) else load_card(each) for each in given)


def _arms(given: Iterable[Arm | str]) -> tuple[Arm, ...]:
    return tuple(each if isinstance(each, Arm) else load_arm(each) for each in given)


def _names(named: Iterable[ModelCard | Arm]) -> str:
    return str([each.name for each in named])


@attrs.frozen(kw_only=True)
class Design:
    """The fields of a `pilot.Study`, which describes them."""

    name: str = "study"
    board: Board = attrs.field(repr=lambda board: board.path.name)
    households: Sequence[Household] = attrs.field(
        default=attrs.Factory(lambda self: self.board.households, takes_self=True),
        repr=lambda households: f"<{len(households)}>",
    )
    models: tuple[ModelCard, ...] = attrs.field(converter=_cards, repr=_names)
    arms: tuple[Arm, ...] = attrs.field(converter=_arms, repr=_names)
    control: str | None = None
    repeats: int = 1
    seed: int | None = 0
    budget_usd: float | None = None
    no_budget: bool = False
    reserve_usd: float | None = None
    rates: Mapping[str, Rate] = attrs.Factory(dict)
    keep_board: bool = False

    def check(self, problems: Problems) -> None:
        """Note what could not be run in any folder."""
        for key in ("households", "models", "arms"):
            if not getattr(self, key):
                problems.add(key, "a study needs at least one")
        check_names({f"models[{n}]": card.name for n, card in enumerate(self.models)}, problems)
        check_names({f"arms[{n}]": arm.name for n, arm in enumerate(self.arms)}, problems)
        check_control(self.control, self.arms, problems)
        if self.repeats < 1:
            problems.add("repeats", f"must be 1 or more, not {self.repeats}")
        check_size(len(self.models) * len(self.arms) * self.repeats, problems)
        if self.no_budget and (self.budget_usd, self.reserve_usd) != (None, None):
            problems.add("no_budget", "give it or an amount, not both")
        for arm in self.arms:
            with problems.at(""):
                require_prompts(arm, self.households)
        for card in self.models:
            # Scoring reads these, and a fault in them is cheaper to hear of now.
            with problems.at(""):
                self.board.predictions(card.name)


def choose_households(
    board: Board, scenarios: Sequence[str] | None, limit: int | None
) -> tuple[Household, ...]:
    """In the board's order, each once. Ids may also be separated by commas."""
    if scenarios is None:
        return board.households[:limit]
    named = [name for given in scenarios for name in given.split(",") if name.strip()]
    if not named:
        raise UsageError("The list of scenarios names no household.")
    wanted = {board.household(name.strip()).id for name in named}
    return tuple(household for household in board.households if household.id in wanted)[:limit]


def require_prompts(arm: Arm, households: Sequence[Household]) -> None:
    prompts = arm.prompts
    if prompts is not None and (absent := [h.id for h in households if h.id not in prompts]):
        others = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
        raise UsageError(f"The prompts of arm {arm.name} have none for {absent[0]}{others}.")


def check_names(names: Mapping[str, str], problems: Problems) -> None:
    """Note each name that an earlier key has too, in any letter case."""
    first: dict[str, str] = {}
    for key, name in names.items():
        if (other := first.setdefault(name.casefold(), key)) != key:
            problems.add(key, f"{other} is called {name} too; each needs its own name")


def check_control(control: str | None, arms: Iterable[Arm], problems: Problems) -> None:
    names = [arm.name for arm in arms]
    if control is not None and names and control not in names:
        advice = did_you_mean(control, names)
        problems.add("control", f"{control!r} is not among the arms; {advice}")


def check_size(cells: int, problems: Problems) -> None:
    if cells > MOST_CELLS:
        problems.add("repeats", f"that makes {cells:,} cells, and the limit is {MOST_CELLS:,}")


def check_model(
    card: ModelCard,
    arms: Iterable[Arm],
    key: str,
    problems: Problems,
    *,
    budget_usd: float | None,
    needs_key: bool,
    allow_unbounded_search: bool,
) -> None:
    """Note a missing key or price, or a search that the budget could not bound."""
    # Apart, since each check stops at the first thing that it finds.
    with problems.at(key):
        check_ready(card, budget_usd=None, needs_key=needs_key)
    searches = (arm.search(allow_unbounded=allow_unbounded_search) for arm in arms)
    for search in dict.fromkeys([None, *searches]):
        with problems.at(key):
            check_ready(card, budget_usd=budget_usd, web_search=search, needs_key=False)
