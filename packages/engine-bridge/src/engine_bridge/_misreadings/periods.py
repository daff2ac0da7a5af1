"""Periods that the engine ignores or misreads.

The engine takes a month's value of a yearly variable for a whole year that starts in that month.
Where an input has no value for a period, it uses the latest earlier one, grown by an index if it
is money, and never a later one. Asked for another period than a variable's own, it divides or adds
up any decimal number, even an age, and takes December's value of anything else.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

import attrs

from engine_bridge._calls.variables import Value, VariableInfo, is_input, is_level, is_money
from engine_bridge._errors import Problem
from engine_bridge._misreadings.case import Case, Input, Misreading, Trial, listed, shown
from engine_bridge._vocabulary import vocabulary

# Ten years of months, and a year of months for ten inputs of sixteen people.
_MOST_PERIODS, _MOST_VALUES = 120, 2_000
_FIRST_MODELLED_YEAR, _MOST_YEARS_AHEAD = 2015, 10
# No full year of work pays this little, and few months of it pay more.
_MOST_MONTHLY_PAY = 6_000
_PAID_MONTHLY = re.compile(vocabulary("variables")["paid_monthly"])


def _is_steady(variable: VariableInfo) -> bool:
    """Whether it is the same for a year as for each of its months."""
    return variable.value_type != "float" or variable.unit == "/1" or is_level(variable)


def _adds_up(variable: VariableInfo) -> bool:
    return is_money(variable) and not _is_steady(variable)


def in_inputs(case: Case) -> Iterator[Misreading]:
    inputs = [each for each in case.inputs() if each.variable.period != "eternity"]
    latest: dict[str, str] = defaultdict(str)
    for each in inputs:
        latest[each.name] = max([latest[each.name], *(w for w in each.dated if w[:4] <= case.year)])
    for each in inputs:
        if len(each.dated) > _MOST_PERIODS:
            what = f"{each} is given for {len(each.dated):,} periods."
            yield each.refused("period", what, f"At most {_MOST_PERIODS} are allowed.")
        elif all(when[:4] != case.year for when in each.dated):
            yield from _other_years_only(each, case, latest[each.name])
        elif each.variable.period == "year":
            yield from _keyed_by_months(each)
        elif not each.variable.computed:
            yield from _some_months_only(each, case)
    if (count := sum(len(each.dated) for each in inputs)) > _MOST_VALUES:
        what = f"The situation has {count:,} dated values; at most {_MOST_VALUES:,} are allowed."
        yield Misreading("period", what, problem=Problem("situation", what, "period"))


def _other_years_only(given: Input, case: Case, anyones_latest: str) -> Iterator[Misreading]:
    variable = given.variable
    if set(given.dated.values()) == {variable.default} and not variable.computed:
        return
    earlier = [when for when in given.dated if when[:4] < case.year]
    if not earlier:
        outcome = "ignores it"
    elif not is_input(variable):
        # Such as the income of two years ago, which Medicare's premiums look back to.
        return
    elif variable.uprated or (variable.computed and _adds_up(variable)):
        outcome = "carries it forward, grown by an index"
    elif variable.computed or max(earlier) < anyones_latest:
        outcome = "ignores it"
    elif variable.name == "age" or any(len(when) > 4 for when in earlier if _adds_up(variable)):
        outcome = "carries it forward unchanged"
    else:
        return
    yield given.refused(
        "period",
        f"{given} is given only for {listed(sorted(given.dated))}, so for {case.year} the engine "
        f"{outcome}.",
        f"Give it for {case.year} too, or set the call's period.",
    )


def _keyed_by_months(given: Input) -> Iterator[Misreading]:
    months: dict[str, list[Value]] = defaultdict(list)
    for when, value in given.dated.items():
        if len(when) > 4:
            months[when[:4]].append(value)
    if not months:
        return
    what = f"{given} is yearly, and the engine takes a month's value of it for a whole year's."
    dated = {when: value for when, value in given.dated.items() if len(when) == 4}
    for year, values in months.items():
        meant = _for_the_year(given.variable, values)
        if meant is None or dated.setdefault(year, meant) != meant:
            yield given.refused("period", what, f"Give one value for {year}, for the whole year.")
            return
    yield given.mended(what, dated)


def _for_the_year(variable: VariableInfo, months: list[Value]) -> Value | None:
    if _is_steady(variable):
        return months[0] if len(set(months)) == 1 else None
    if _adds_up(variable) and len(months) == 12:
        return round(math.fsum(map(float, months)), 2)
    return None


def _some_months_only(given: Input, case: Case) -> Iterator[Misreading]:
    period, months = case.call.period, sorted(when for when in given.dated if len(when) > 4)
    if case.year in given.dated or period in months:
        return
    own = [when for when in months if when[:4] == case.year]
    if len(period) > 4:
        unclear = min(given.dated) > period
    else:
        unclear = len(own) < 12 and not (own == [f"{period}-01"] and _is_steady(given.variable))
    if unclear:
        yield given.refused(
            "period",
            f"{given} is given only for {listed(own)}. The engine uses its default before that, "
            "and keeps the last value after it.",
            f"Give it for {period}{'' if len(period) > 4 else ', or for each of its months'}.",
        )


def in_question(case: Case) -> Iterator[Misreading]:
    """Results that the call's period makes nonsense of."""
    if not _FIRST_MODELLED_YEAR <= int(case.year) <= case.usual_year + _MOST_YEARS_AHEAD:
        what = f"The engine does not have the law of {case.year}, and fills it in from other years."
        yield Misreading("period", what)
    for_a_month = len(case.call.period) > 4
    for variable in map(case.catalogue.__getitem__, case.call.variables):
        name = variable.name
        # A month's share of wages means something. A month's share of a tax return does not.
        if for_a_month and variable.period == "year" and variable.value_type == "float":
            if not _adds_up(variable) or variable.entity == "tax_unit":
                what = f"{name} is yearly, and for a month the engine divides it by 12."
                yield _asked_for(case, name, case.year, what)
        elif not for_a_month and variable.period == "month" and not _adds_up(variable):
            summed = variable.value_type == "float" and variable.unit != "/1"
            how = "adds up its months" if summed else "gives December's value"
            what = f"{name} is monthly, and for a year the engine {how}."
            yield _asked_for(case, name, f"{case.year}-01", what)
    if for_a_month:
        yield from _monthly_pay(case)


def _asked_for(case: Case, name: str, period: str, what: str) -> Misreading:
    call = attrs.evolve(case.call, variables=(name,), period=period)
    return Misreading(name, what, trial=Trial(f"For {period}", call))


def _monthly_pay(case: Case) -> Iterator[Misreading]:
    for each in case.inputs():
        if each.variable.period == "year" and _PAID_MONTHLY.search(each.name):
            bare = case.written["people"].get(each.owner, {}).get(each.name)
            if isinstance(bare, int | float) and 0 < bare <= _MOST_MONTHLY_PAY:
                label = f"With {shown(12 * bare)} a year"
                yield Misreading(
                    each.name,
                    f"{each} is yearly, so {shown(bare)} is taken for all of {case.year}.",
                    trial=case.trial(label, {each.owner: {each.name: 12 * bare}}),
                )
