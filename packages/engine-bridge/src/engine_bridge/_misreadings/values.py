"""Values that cannot be meant. The engine has no bounds, and calculates with any of them."""

import re
from collections.abc import Iterator

from engine_bridge._calls.variables import VariableInfo, is_input, is_money
from engine_bridge._misreadings.case import Case, Misreading, shown
from engine_bridge._vocabulary import vocabulary

_MOST_MONEY = 1e9
_LARGEST: dict[str, float] = vocabulary("variables")["largest"]
_MAY_BE_NEGATIVE = re.compile(vocabulary("variables")["may_be_negative"])


def in_inputs(case: Case) -> Iterator[Misreading]:
    for each in case.inputs():
        if each.variable.value_type not in ("float", "int"):
            continue
        numbers = [float(value) for value in each.dated.values()]
        least, most = min(numbers), max(numbers)
        if (largest := _largest(each.variable)) is not None:
            if least < 0 or most > largest:
                what = f"{each} cannot be {shown(least if least < 0 else most)}."
                yield each.refused("value", what, f"Give a number from 0 to {shown(largest)}.")
        elif (size := max(most, -least)) >= _MOST_MONEY and is_money(each.variable):
            yield Misreading(
                each.name, f"{each} is {shown(size)} dollars, which can hardly be meant."
            )
        elif least < 0 and _is_positive(each.variable):
            yield Misreading(
                each.name,
                f"{each} is {shown(least)}, and the engine calculates with the minus sign.",
                "Give an expense or an income as a positive number.",
                trial=case.trial(f"With {shown(-least)}", {each.owner: {each.name: -least}}),
            )


def impossibility(variable: VariableInfo, number: float) -> str | None:
    """Why no household can have this value, if none can."""
    if (largest := _largest(variable)) is not None:
        return None if 0 <= number <= largest else f"it is from 0 to {shown(largest)}"
    if abs(number) >= _MOST_MONEY and is_money(variable):
        return "it is a billion dollars or more"
    return "it cannot be negative" if number < 0 and _is_positive(variable) else None


def _largest(variable: VariableInfo) -> float | None:
    if variable.unit == "/1" and not variable.computed and variable.default == 0:
        return 1
    if is_money(variable) or not (is_input(variable) or variable.value_type == "int"):
        return None
    return next((most for name, most in _LARGEST.items() if re.search(name, variable.name)), None)


def _is_positive(variable: VariableInfo) -> bool:
    signed = float(variable.default) < 0 or _MAY_BE_NEGATIVE.search(variable.name)
    return is_input(variable) and not signed
