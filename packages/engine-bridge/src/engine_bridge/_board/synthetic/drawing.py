"""Invented households that are plausible one by one, and varied as a set."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from engine_bridge._board.scenarios import HEAD, SPOUSE, Person, Scenario, Value
from engine_bridge._board.synthetic.dice import Dice, dealt
from engine_bridge._vocabulary import STATE_NAMES, vocabulary

_NEW_YORK_CITY = tuple(
    f"{county}_COUNTY_NY" for county in ("BRONX", "KINGS", "NEW_YORK", "QUEENS", "RICHMOND")
)
# Everyone here owes a city tax that the engine levies only when given inputs of its own.
_CITIES_WITH_OWN_INPUTS = ("PHILADELPHIA_COUNTY_PA", "ST_LOUIS_CITY_MO")


@attrs.frozen(kw_only=True)
class Kind:
    """A kind of household: who lives there, and on what.

    Ranges include both ends. `earnings` are the couple's together, and `married` is a chance.
    """

    name: str
    ages: tuple[int, int]
    earnings: tuple[int, int]
    married: float = 0.0
    children: tuple[int, int] = (0, 0)
    child_ages: tuple[int, int] = (0, 17)
    self_employed: bool = False
    # Added for each member, which keeps a family near one multiple of the poverty guideline.
    earnings_per_member: int = 0
    savings: tuple[int, int] = (0, 1_900)
    social_security: tuple[int, int] | None = None
    pension: float = 0.0
    disabled: bool = False
    laid_off: bool = False
    # The head's profit, beside `earnings`.
    side_business: tuple[int, int] | None = None
    disabled_child: float = 0.0


KINDS = tuple(Kind(**fields) for fields in vocabulary("kinds")["kinds"])
HARD_KINDS = tuple(Kind(**fields) for fields in vocabulary("kinds")["hard_kinds"])


def synthesize(count: int, seed: int, year: int, counties: Sequence[str]) -> dict[str, Scenario]:
    """`count` households. A larger count with the same seed starts with the same ones."""
    return named(itertools.islice(draws(seed, year, counties, KINDS), count))


def named(scenarios: Iterable[Scenario]) -> dict[str, Scenario]:
    return {f"synthetic_{number:05}": each for number, each in enumerate(scenarios, 1)}


def draws(
    seed: int | str, year: int, counties: Sequence[str], kinds: Sequence[Kind]
) -> Iterator[Scenario]:
    """Households without end.

    `counties` are the engine's names, such as `MARION_COUNTY_IN`. Each household gets one, since
    the engine would otherwise assume a county that the prompt never states.
    """
    usable = sorted(set(counties) - set(_CITIES_WITH_OWN_INPUTS))
    by_state = {state: [c for c in usable if c.endswith(f"_{state}")] for state in STATE_NAMES}
    for index in itertools.count():
        state = dealt(sorted(STATE_NAMES), index, seed, "states")
        kind = dealt(kinds, index, seed, "kinds")
        dice = Dice(seed, "household", index)
        in_city = state == "NY" and dice.chance(0.5)
        county = dice.pick(_NEW_YORK_CITY if in_city else by_state[state])
        yield _household(kind, dice, state, county, year)


def _household(kind: Kind, dice: Dice, state: str, county: str, year: int) -> Scenario:
    # The head is the elder, as the engine infers where it is not told.
    ages = [dice.between(*kind.ages)]
    if dice.chance(kind.married):
        ages.append(max(18, ages[0] - dice.between(1, 6)))
    children = _children(kind, dice, ages[0])
    total = dice.cents(*kind.earnings) + kind.earnings_per_member * (len(ages) + len(children))
    second = total * dice.between(15, 50) / 100 if len(ages) > 1 and dice.chance(0.65) else 0
    earnings = [round(total - second, 2), round(second, 2)]
    facts = [
        {HEAD: place == 0, SPOUSE: place == 1}
        | _work(kind, dice, earnings[place], is_head=place == 0)
        | _benefits(kind, dice, age=age, is_head=place == 0)
        for place, age in enumerate(ages)
    ]
    if kind.side_business:
        facts[0]["self_employment_income"] = dice.dollars(*kind.side_business)
    if kind.disabled_child and children and dice.chance(kind.disabled_child):
        disabled = {"is_disabled": True, "meets_ssi_disability_criteria": True}
        children = (
            attrs.evolve(children[0], inputs={**children[0].inputs, **disabled}),
            *children[1:],
        )
    if ages[-1] <= 41 and dice.chance(0.06):
        facts[-1]["is_pregnant"] = True
    if children and len(ages) == 1 and dice.chance(0.25):
        facts[0]["child_support_received"] = dice.dollars(600, 6_000)
    means = total + sum(_retirement_income(each) for each in facts)
    housing, mortgage = _housing(dice, means, retired=kind.social_security is not None)
    facts[0] |= housing | _savings(kind, dice) | _expenses(dice, means, ages[0])
    all_work = all(earnings[: len(ages)]) and total > 12_000
    return Scenario(
        state=state,
        year=year,
        adults=tuple(
            Person(name, age, float(inputs.pop("employment_income", 0)), inputs)
            for name, age, inputs in zip(("head", "spouse"), ages, facts, strict=False)
        ),
        children=children,
        tax_unit_inputs=mortgage,
        spm_unit_inputs=_child_care(dice, children, total) if all_work else {},
        household_inputs={"county": county},
    )


def _children(kind: Kind, dice: Dice, parent_age: int) -> tuple[Person, ...]:
    oldest = min(kind.child_ages[1], parent_age - 18)
    youngest = min(oldest, max(kind.child_ages[0], parent_age - 46))
    ages = dice.shuffled(range(youngest, oldest + 1))[: dice.between(*kind.children)]
    return tuple(
        Person(f"child{number}", age, 0, {HEAD: False, SPOUSE: False})
        for number, age in enumerate(sorted(ages, reverse=True), 1)
    )


def _work(kind: Kind, dice: Dice, earnings: float, *, is_head: bool) -> dict[str, Value]:
    if not earnings:
        return {}
    full_time = dice.pick((36, 40, 40, 40, 45, 50))
    hours = max(1, min(full_time, round(earnings / 52 / dice.between(14, 21))))
    inputs: dict[str, Value] = {"hours_worked_last_week": hours}
    if kind.self_employed and is_head:
        return inputs | {"self_employment_income": earnings}
    inputs["employment_income"] = earnings
    if earnings > 45_000 and not kind.earnings_per_member:
        if dice.chance(0.75):
            inputs["has_esi"] = True
        if dice.chance(0.55):
            saved = dice.dollars(earnings * 0.02, earnings * 0.12)
            inputs["traditional_401k_contributions_desired"] = min(saved, 24_000)
        if dice.chance(0.1):
            inputs["self_employment_income"] = dice.cents(800, 18_000)
    return inputs


def _benefits(kind: Kind, dice: Dice, *, age: int, is_head: bool) -> dict[str, Value]:
    """An adult's income from anything but work and savings, with the facts that go with it."""
    inputs: dict[str, Value] = {}
    if kind.social_security and age >= 62:
        inputs["social_security_retirement"] = dice.dollars(*kind.social_security)
    if dice.chance(kind.pension if is_head else kind.pension / 2):
        source = dice.pick(("taxable_private_pension_income", "taxable_ira_distributions"))
        inputs[source] = dice.dollars(3_000, 70_000)
    if kind.disabled and is_head:
        inputs |= {"is_disabled": True, "meets_ssi_disability_criteria": True}
        if dice.chance(0.55):
            inputs["social_security_disability"] = dice.dollars(7_000, 26_000)
            inputs["months_receiving_social_security_disability"] = dice.between(12, 60)
    if kind.laid_off and is_head:
        inputs["weeks_unemployed"] = weeks = dice.between(6, 20)
        inputs["unemployment_compensation"] = weeks * dice.between(160, 420)
    return inputs


def _retirement_income(inputs: Mapping[str, Value]) -> float:
    sources = (
        "social_security_retirement",
        "taxable_private_pension_income",
        "taxable_ira_distributions",
    )
    return sum(float(inputs.get(source, 0)) for source in sources)


def _housing(
    dice: Dice, means: float, *, retired: bool
) -> tuple[dict[str, Value], dict[str, Value]]:
    """The head's inputs, and the tax unit's."""
    if not dice.chance(min(0.9, means / (60_000 if retired else 150_000))):
        monthly = dice.between(250, 650) + min(means, 200_000) * dice.between(10, 20) / 1_200
        return ({"pre_subsidy_rent": 12 * round(monthly)} if dice.chance(0.9) else {}), {}
    home = dice.dollars(70_000 + 1.5 * min(means, 500_000), 150_000 + 4 * min(means, 500_000))
    owner: dict[str, Value] = {"real_estate_taxes": dice.dollars(home * 0.005, home * 0.02)}
    if not dice.chance(0.2 if retired else 0.75):
        return owner, {}
    balance = dice.dollars(home * 0.25, home * 0.8)
    owner["home_mortgage_interest"] = dice.dollars(balance * 0.03, balance * 0.07)
    return owner, {"first_home_mortgage_balance": balance}


def _savings(kind: Kind, dice: Dice) -> dict[str, Value]:
    savings = dice.dollars(*kind.savings)
    stocks = dice.dollars(savings * 0.2, savings * 0.9) if savings > 30_000 else 0
    bank = savings - stocks
    inputs: dict[str, Value] = {"bank_account_assets": bank}
    if bank > 4_000:
        inputs["taxable_interest_income"] = dice.cents(bank * 0.002, bank * 0.045)
    if stocks:
        inputs["stock_assets"] = stocks
        inputs["qualified_dividend_income"] = dice.cents(stocks * 0.008, stocks * 0.03)
        if dice.chance(0.5):
            inputs["long_term_capital_gains"] = dice.cents(stocks * -0.04, stocks * 0.2)
    return inputs


def _expenses(dice: Dice, means: float, age: int) -> dict[str, Value]:
    inputs: dict[str, Value] = {}
    if means > 35_000 and dice.chance(0.4):
        inputs["charitable_cash_donations"] = dice.dollars(100, means * 0.05)
    if means > 25_000 and age < 45 and dice.chance(0.2):
        inputs["student_loan_interest"] = dice.dollars(150, 3_200)
    if dice.chance(0.6 if age >= 65 else 0.3):
        inputs["other_medical_expenses"] = dice.dollars(100, 600 + min(means, 100_000) * 0.08)
    return inputs


def _child_care(dice: Dice, children: Sequence[Person], earnings: float) -> dict[str, Value]:
    if not any(child.age < 13 for child in children) or not dice.chance(0.55):
        return {}
    cost = dice.dollars(600, min(earnings * 0.18, 26_000))
    return {"spm_unit_pre_subsidy_childcare_expenses": cost}
