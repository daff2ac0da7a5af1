"""A study's design: which models are asked about which households, how, and for how much."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import attrs

from contracts import ModelCard, Problems, Rate, check_ready, did_you_mean, load_card
from engine_bridge import Board, Household
from pilot._run.arm_file import load_arm
from pilot._run.arms import Arm

DEFAULT_BUDGET_USD = 50.0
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


@attrs.frozen(kw_only=True)
class Terms:
    """What one start adds to a study. These are also the flags of the commands that run one.

    Attributes
    ----------
    reform
        A Python reform to apply to the engine, as `FILE.py:NAME`.
    allow_drift
        Run even if the calculator does not give the board's references.
    allow_unbounded_search
        Search the web where the provider sets no limit, so that the budget is not hard.
    dry_run
        Show what would be sent and what it might cost, and send nothing.
    simulate
        Rehearse with a scripted model on loopback. It needs no key, and marks the run simulated.
    no_cache
        Neither read nor write the engine's cache.
    """

    reform: str | None = None
    allow_drift: bool = False
    allow_unbounded_search: bool = False
    dry_run: bool = False
    simulate: bool = False
    no_cache: bool = False


def check_design(
    models: Mapping[str, ModelCard],
    arms: Mapping[str, Arm],
    households: Sequence[Household],
    control: str | None,
    repeats: int,
    problems: Problems,
) -> None:
    """Note what could not be run in any folder. The models and arms are by their keys."""
    for named in (models, arms):
        first: dict[str, str] = {}
        for key, each in named.items():
            if (other := first.setdefault(each.name.casefold(), key)) != key:
                problems.add(key, f"{other} is called {each.name} too; each needs its own name")
    for key, arm in arms.items():
        if arm.lags and households and households[0].law is None:
            advice = "Make one with `pilot board new --law FILE`."
            problems.add(key, f"Arm {arm.name} needs a board with a change of law. {advice}")
        absent = [h.id for h in households if arm.prompts is not None and h.id not in arm.prompts]
        if absent:
            others = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
            problems.add(key, f"The prompts of arm {arm.name} have none for {absent[0]}{others}.")
    names = [arm.name for arm in arms.values()]
    if control is not None and names and control not in names:
        advice = did_you_mean(control, names)
        problems.add("control", f"{control!r} is not among the arms; {advice}")
    if repeats < 1 or (len(models) * len(arms) * repeats) > MOST_CELLS:
        problems.add("repeats", f"a study has 1 or more, and at most {MOST_CELLS:,} cells")


def check_models(
    models: Mapping[str, ModelCard],
    arms: Collection[Arm],
    terms: Terms,
    budget_usd: float | None,
    problems: Problems,
) -> None:
    """Note each missing key or price, and each search that the budget could not bound."""
    searches = {arm.search(allow_unbounded=terms.allow_unbounded_search) for arm in arms}
    for key, card in models.items():
        # Apart, since each check stops at the first thing that it finds.
        with problems.at(key):
            check_ready(card, budget_usd=None, needs_key=not terms.simulate)
        for search in dict.fromkeys([None, *searches]):
            with problems.at(key):
                check_ready(card, budget_usd=budget_usd, web_search=search, needs_key=False)
