"""The kinds of household that a generated board is made of: who lives there, and on what."""

import attrs

from engine_bridge._board.scenarios import Value
from engine_bridge._board.synthetic.dice import Dice
from engine_bridge._vocabulary import vocabulary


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
    # The head's profit, beside `earnings`.
    side_business: tuple[int, int] | None = None
    disabled_child: float = 0.0


KINDS = tuple(Kind(**fields) for fields in vocabulary("kinds")["kinds"])
HARD_KINDS = tuple(Kind(**fields) for fields in vocabulary("kinds")["hard_kinds"])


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
