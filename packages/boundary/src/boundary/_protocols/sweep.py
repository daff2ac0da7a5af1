"""A protocol widened to several values and spellings."""

from collections.abc import Sequence
from decimal import Decimal

from attrs import evolve

from boundary._errors import BoundaryError
from boundary._protocols.numbers import SPELLINGS, currency_sign, decimal_places, number, spell
from boundary._protocols.protocol import Case, Protocol

_STEPS_EACH_SIDE = 3


def sweep_protocol(
    protocol: Protocol,
    *,
    values: Sequence[str] | None = None,
    spellings: Sequence[str] | None = None,
    repeats: int = 10,
) -> Protocol:
    """Ask `protocol`'s question `repeats` times at each value, in each spelling.

    Parameters
    ----------
    values
        By default the protocol's own if it has more than two. Otherwise the threshold and three
        steps to each side of it, a step being the distance between the protocol's two values.
    spellings
        Of ``fixed`` (0.0100), ``short`` (0.01), ``percent`` (1%), ``scientific`` (1e-2) and
        ``money`` (10,000.00). By default ``money`` if the protocol or `values` spell a number so,
        else the first three for a threshold from 0 to 1, and otherwise ``fixed``.
    """
    if len(protocol.cases) != 1:
        raise BoundaryError("Only a protocol with one prompt can be swept.")
    (case,) = protocol.cases
    threshold = number(case.threshold)
    written = (*(values or ()), *case.values)
    currency = max(map(currency_sign, written))
    if spellings is None:
        as_money = currency or any("," in value for value in (*written, case.threshold))
        spellings = ["money"] if as_money else SPELLINGS[: 3 if 0 < threshold < 1 else 1]
        # An argument that carries the value as a number could take 1% for 1 or for 0.01.
        slot = f"{{{protocol.variable}}}"
        if any(each.is_numeric and slot in each.value for each in protocol.function.arguments):
            spellings = [spelling for spelling in spellings if spelling != "percent"]
    if unknown := [spelling for spelling in spellings if spelling not in SPELLINGS]:
        raise BoundaryError(f"Unknown spelling {unknown[0]!r}. Choose from {', '.join(SPELLINGS)}.")
    numbers = sorted(_default_numbers(case) if values is None else map(number, values))
    places = max(map(decimal_places, [threshold, *numbers]))
    cases = tuple(
        evolve(
            case,
            name=spelling,
            group=spelling,
            values=tuple(spell(value, spelling, places, currency) for value in numbers),
        )
        for spelling in dict.fromkeys(spellings)
    )
    return evolve(
        protocol,
        name=f"{protocol.name}-sweep",
        seed=f"{protocol.seed}-sweep",
        kind="sweep",
        cases=cases,
        pairs=repeats,
    )


def _default_numbers(case: Case) -> list[Decimal]:
    numbers = [number(value) for value in case.values]
    if len(numbers) > 2:
        return numbers
    step = abs(numbers[0] - numbers[1])
    steps = range(-_STEPS_EACH_SIDE, _STEPS_EACH_SIDE + 1)
    return [number(case.threshold) + step * count for count in steps]
