"""Which situations may share a Simulation.

A Simulation costs about the same for one household as for hundreds, but it was built to model one
population, and its households can change each other's results. The right value is always the one
that a situation gives alone. The rule below comes from the source of policyengine-us 2.41.0 and
policyengine-core 3.49.22, and `checks` tests it on whichever engine is installed. There are two
ways for a neighbour to leak.

**Through inputs.** `SimulationBuilder` keeps one array for each variable and period. Whoever sets
a value creates the array, and everyone else holds the variable's default there *as an input*.
That is harmless only if they would have had the default anyway, at every period. So an input is
*free*, and may be set by some of a batch and not by others, when all of these hold:

1. The variable has no formula, `adds` or `subtracts`, which an input would silence.
2. It is set for the call's own period and no other. An array at a second period would stop a
   neighbour's value from being carried over or uprated from the first.
3. Its default survives what the engine does to inputs. Zero always does. Any other number would
   be uprated into later years, or divided among the months of a year.

Every other input is *binding*: situations share only if they set the same binding variables at
the same periods, whatever the values. They must also agree on the first year that has any input,
which `earliest_input_year` reads off the whole Simulation.

`policyengine_us.Simulation` moves some computed inputs, whole arrays at a time, to plain ones
(`MOVED`). Making the same move first, situation by situation, frees them. Where that cannot be
done, the target binds along with the source, since the move would overwrite it. One more move,
`state_code_str` to `state_code`, is between two computed variables, and both bind by (1).

A situation runs alone if it sets an identifier, because Medicaid's households are joined on those
across the whole Simulation, or a Form 2555 amount, because formulas ask whether *anyone* set one.

**Through formulas.** Nearly all work row by row, or within a unit. `defined_for` and the
`if mask.any()` shortcuts only skip work that the mask would discard, and core refuses random
draws. The exceptions rank or average the population (deciles, Medicaid's cost per enrollee), or
reach into the Simulation (marginal rates). Whether one is needed shows only while calculating,
so a shared Simulation stops at any formula that `formulas` does not allow, and whoever asked for
that variable runs alone. It also stops when a formula takes a path whose result depends on what
has been calculated so far, since neighbours change that, or asks whether an input was set that
only some of the batch set. Two formulas that every batch needs are answered for each row's own
situation instead: `person_id` counts from the situation's first person, and SSI's spouse test,
which asks whether the Simulation has just one marital unit, is told the situation's number
(`simulations`).

What-ifs share by the same rule, with each other and never with plain calls (`forcing`).

An error in a shared Simulation proves nothing about any one member. The batch is divided until
the error belongs to a situation that ran alone (`scheduler`).
"""

from collections.abc import Callable, Hashable

import attrs

from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.variables import (
    MEMBERS,
    MOVED,
    PEOPLE,
    Catalogue,
    Situation,
    VariableInfo,
    bare_period,
    needs_solitude,
)


@attrs.frozen
class Sharing:
    """Calls with equal keys may share a Simulation, each with the inputs of `moves` moved."""

    key: Hashable
    moves: tuple[str, ...] = ()


def sharing_among(catalogue: Catalogue) -> Callable[[NormalCall], Sharing]:
    """The rule for one request, in which a situation may have thousands of what-ifs."""
    known: dict[tuple[int, str], Sharing | None] = {}

    def sharing(call: NormalCall) -> Sharing:
        if (place := (id(call.situation), call.period)) not in known:
            known[place] = _sharing(call, catalogue)
        if (found := known[place]) is None:
            return Sharing(object())
        return Sharing((found.key, call.what_if is None), found.moves)

    return sharing


def _sharing(call: NormalCall, catalogue: Catalogue) -> Sharing | None:
    periods = input_periods(call.situation)
    if any(map(needs_solitude, periods)):
        return None
    first_year = min(
        (
            when[:4]
            for name, dates in periods.items()
            if catalogue[name].period != "eternity"
            for when in dates
        ),
        default=None,
    )
    binding = {
        name: dates
        for name, dates in periods.items()
        if not _is_free(catalogue[name], dates, call.period)
    }
    moves = []
    for source, target in MOVED.items():
        if source not in periods or target not in catalogue:
            continue
        if target not in periods and _is_free(catalogue[target], periods[source], call.period):
            moves.append(source)
            binding.pop(source, None)
        else:
            binding |= {source: periods[source], target: periods.get(target, ())}
    return Sharing((call.period, first_year, frozenset(binding.items())), tuple(moves))


def traits(situation: Situation, period: str) -> set[str]:
    """What the situation has that the rule treats apart, and that `checks` therefore tries."""
    dates = {when for given in input_periods(situation).values() for when in given}
    return {
        "a call for a month" if "-" in period else "a call for a year",
        *(f"several {plural}" for plural, rows in situation.items() if len(rows) > 1),
        *("an input for a month" for when in dates if "-" in when),
        *("an input for another year" for when in dates if when[:4] != period[:4]),
    }


def input_periods(situation: Situation) -> dict[str, tuple[str, ...]]:
    """Each variable that is set, and its periods in the order in which the engine meets them."""
    periods: dict[str, dict[str, object]] = {}
    for group in situation.values():
        for facts in group.values():
            for name, values in facts.items():
                if name != MEMBERS:
                    periods.setdefault(name, {}).update(values)
    return {name: tuple(dates) for name, dates in periods.items()}


def _is_free(variable: VariableInfo, dates: tuple[str, ...], period: str) -> bool:
    if variable.computed or dates != (bare_period(variable, period),):
        return False
    if variable.value_type not in ("float", "int") or variable.default == 0:
        return True
    return not variable.uprated and variable.period != "month"


def moved(situation: Situation, moves: tuple[str, ...]) -> Situation:
    if not moves:
        return situation
    people = {
        person: {MOVED[name] if name in moves else name: value for name, value in facts.items()}
        for person, facts in situation[PEOPLE].items()
    }
    return {**situation, PEOPLE: people}
