"""The kinds of household that a generated board is made of.

Each kind sets who lives there and what they live on. The mix is chosen so that every program
is nonzero somewhere, and says nothing about how common such households are.
"""

import attrs

from engine_bridge._board.scenarios import Value
from engine_bridge._board.synthetic.dice import Dice


@attrs.frozen(kw_only=True)
class Kind:
    """Ranges include both ends. `earnings` are the couple's together, and `married` is a chance."""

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


KINDS = (
    Kind(name="low-wage worker", ages=(19, 62), earnings=(6_000, 32_000), married=0.15),
    Kind(name="salaried", ages=(24, 64), earnings=(38_000, 140_000), savings=(500, 90_000)),
    Kind(
        name="working couple",
        ages=(25, 64),
        earnings=(55_000, 220_000),
        married=1,
        savings=(1_000, 150_000),
    ),
    Kind(
        name="middle-income family",
        ages=(28, 54),
        earnings=(62_000, 190_000),
        married=0.85,
        children=(1, 4),
        savings=(1_000, 80_000),
    ),
    Kind(
        name="high earner",
        ages=(34, 63),
        earnings=(230_000, 950_000),
        married=0.7,
        children=(0, 3),
        savings=(40_000, 900_000),
    ),
    Kind(
        name="parent in deep poverty",
        ages=(20, 40),
        earnings=(0, 6_000),
        married=0.15,
        children=(1, 3),
        child_ages=(0, 8),
        savings=(0, 700),
    ),
    Kind(
        name="working parent",
        ages=(22, 46),
        earnings=(13_000, 36_000),
        married=0.25,
        children=(1, 3),
        child_ages=(0, 11),
    ),
    Kind(
        name="family near poverty",
        ages=(28, 50),
        earnings=(8_000, 21_000),
        earnings_per_member=9_500,
        married=0.6,
        children=(1, 3),
        child_ages=(6, 16),
        savings=(200, 9_000),
    ),
    Kind(
        name="family above Medicaid",
        ages=(26, 50),
        earnings=(17_000, 36_000),
        earnings_per_member=11_000,
        married=0.7,
        children=(1, 4),
        savings=(500, 15_000),
    ),
    Kind(
        name="self-employed",
        ages=(24, 63),
        earnings=(9_000, 160_000),
        married=0.45,
        children=(0, 2),
        self_employed=True,
        savings=(500, 60_000),
    ),
    Kind(
        name="retired",
        ages=(66, 88),
        earnings=(0, 0),
        married=0.5,
        savings=(4_000, 400_000),
        social_security=(15_000, 44_000),
        pension=0.75,
    ),
    Kind(
        name="old and poor",
        ages=(66, 90),
        earnings=(0, 0),
        married=0.2,
        social_security=(2_500, 13_000),
    ),
    Kind(
        name="disabled",
        ages=(24, 62),
        earnings=(0, 0),
        married=0.15,
        children=(0, 1),
        disabled=True,
    ),
    Kind(
        name="laid off",
        ages=(22, 61),
        earnings=(5_000, 38_000),
        married=0.35,
        children=(0, 2),
        laid_off=True,
        savings=(0, 12_000),
    ),
)


def benefits(kind: Kind, dice: Dice, *, age: int, is_head: bool) -> dict[str, Value]:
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
