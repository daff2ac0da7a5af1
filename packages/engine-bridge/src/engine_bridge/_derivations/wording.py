"""Values and tests in words."""

from typing import Any

from engine_bridge._derivations.steps import Step, Threshold

MONEY = "currency-USD"
SHARE = "/1"
_RATES = ("_rate", "_ratio", "_fraction", "_percent", "_percentage")


def unit_of(variable: Any, values: Any) -> str | None:
    """The engine gives some of its flags, counts and rates a currency, which they do not have."""
    if variable.unit == MONEY and variable.name.endswith(_RATES) and 0 < values.max() <= 1:
        return SHARE
    if variable.value_type is not float and variable.unit == MONEY:
        return None
    return str(variable.unit) if variable.unit and variable.value_type in (float, int) else None


def figure(value: object, unit: str | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float):
        return str(value) if len(str(value)) == 2 else str(value).replace("_", " ").lower()
    if unit == MONEY:
        return f"{'-' if value <= -0.005 else ''}${abs(value):,.2f}".removesuffix(".00")
    if unit == SHARE:
        return f"{value * 100:,.5g}%"
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def capitalized(label: str) -> str:
    return label[:1].upper() + label[1:]


def sentence(test: Threshold, compared: Step) -> str:
    whose = f" of {test.member}" if test.member and len(compared.values) > 1 else ""
    value, limit = figure(test.value, compared.unit), figure(test.limit, compared.unit)
    return (
        f"{capitalized(compared.label)}{whose} is {value}{' a month' if test.monthly else ''}, "
        f"and {'needs to be' if test.passed else 'would have to be'} {test.relation} {limit}."
    )
