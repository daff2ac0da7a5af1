"""Slips in which a number from the model's explanation is a step's or a parameter's value."""

import math
from collections.abc import Collection

from diagnose._hypotheses.slips import Slip, Working, figure, is_money, spoken
from diagnose._hypotheses.support import Text
from diagnose._wording import amount as dollars

# A number is tried only where it is within this factor of the engine's.
_NEAR = 1.5
_MOST_NUMBERS_TRIED = 24
# Each runs its formulas once more for the whole Simulation.
_MOST_RATES_TRIED = 4


def as_steps(
    working: Working, text: Text, known: Collection[float], settled: Collection[str]
) -> list[Slip]:
    """The explanation's amounts as the values of the steps that they are nearest to.

    `known` are amounts that are no error: the answer itself, and those that the household lists.
    """
    right = [*known, *(working.total(step) for step in working.live if is_money(step))]
    numbers = {
        value: quote
        for value, quote in text.amounts.items()
        if not any(abs(value * times - each) <= times for each in right for times in (1, 12))
    }
    result = working.total(working.result)
    tries = []
    for step in working.amounts:
        engine = working.total(step)
        # Forcing the result to a number shows nothing about how it was reached.
        if step.key in settled or engine < 0 or abs(engine - result) < 1:
            continue
        for value, quote in numbers.items():
            for claimed in (value, value * 12) if step.monthly else (value,):
                if 1 / _NEAR <= claimed / engine <= _NEAR:
                    tries.append((abs(math.log(claimed / engine)), claimed, step, quote))
    return [
        Slip(
            family="stated_number",
            cause=f"another {spoken(step.label)}",
            deed=(
                f"the {dollars(claimed)}{'' if claimed in numbers else ' a year'} of its "
                f"explanation as the {spoken(step.label)}, where the engine has "
                f"{dollars(working.total(step))}"
            ),
            variable=step.variable,
            label=step.label,
            claimed=claimed,
            engine=working.total(step),
            steps=(working.forcing(step, claimed),),
            enters=frozenset({step.key}),
            quote=quote,
        )
        for _, claimed, step, quote in sorted(tries, key=lambda t: t[0])[:_MOST_NUMBERS_TRIED]
    ]


def as_rates(working: Working, text: Text, settled: Collection[str]) -> list[Slip]:
    """The explanation's percentages as the rates of the law that they are nearest to."""
    steps = (*working.live, working.result)
    rates = [(step, each) for step in steps for each in step.parameters if each.unit == "/1"]
    tries = [
        (abs(math.log(claimed / rate.value)), claimed, step, rate, quote)
        for claimed, quote in text.shares.items()
        if not any(math.isclose(claimed, rate.value) for _, rate in rates)
        for step, rate in rates
        if rate.bears and step.key not in settled and 1 / _NEAR <= claimed / rate.value <= _NEAR
    ]
    return [
        Slip(
            family="stated_number",
            cause=f"another {spoken(rate.label)}",
            deed=(
                f"the {figure(claimed, rate)} of its explanation as the {spoken(rate.label)}, "
                f"where the engine has {figure(rate.value, rate)}"
            ),
            variable=rate.path,
            label=rate.label,
            claimed=claimed,
            engine=rate.value,
            parameters=({"path": rate.path, "value": claimed},),
            enters=frozenset({step.key}),
            quote=quote,
        )
        for _, claimed, step, rate, quote in sorted(tries, key=lambda t: t[0])[:_MOST_RATES_TRIED]
    ]
