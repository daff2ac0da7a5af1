"""Slips in which an amount that the household lists is counted where it does not count, or is not
counted where it does."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import attrs

from diagnose._hypotheses.slips import Slip, Working, is_money, spoken, words_of
from diagnose._protocols import Household, Step, Variable
from diagnose._wording import amount as dollars

# Every slip that is tried lets luck in. Nobody counts what a household owns or owes as a year's
# income, and nobody adds an outlay to it.
_HOLDINGS = frozenset({"assets", "balance", "basis", "debt", "hourly", "value", "wealth"})
_OUTLAYS = frozenset(
    {"contributions", "donations", "expense", "expenses", "loan", "mortgage", "premiums", "taxes"}
)
_TELL_NOTHING = frozenset({"desired", "non", "other"})
_LEAST_WORDS_SHARED = 2
_MOST_ALIKE = 2
_MAIN_INCOMES = 2
# Below this share of an income, a step that follows from it is a tax or a credit, not an income.
_LEAST_SHARE = 0.3


@attrs.frozen
class Listed:
    variable: str
    #: By person, or under the unit's name.
    values: Mapping[str, float]

    @property
    def total(self) -> float:
        return sum(self.values.values())

    @property
    def name(self) -> str:
        return self.variable.removesuffix("_desired").replace("_", " ")


def listed_amounts(
    household: Household, describe: Callable[[str], Variable | None]
) -> list[Listed]:
    found: dict[str, dict[str, float]] = {}
    for group in household.situation.values():
        for member, facts in group.items():
            for name, given in facts.items():
                value = given.get(str(household.year)) if isinstance(given, Mapping) else given
                if type(value) in (int, float) and value and name not in household.hidden_inputs:
                    found.setdefault(name, {})[member] = value
    return [
        Listed(name, values)
        for name, values in found.items()
        if (variable := describe(name)) and (variable.unit or "").startswith("currency")
    ]


def amount_slips(working: Working, listed: list[Listed]) -> Iterator[Slip]:
    counted = [s for s in working.live if s.source == "given" and is_money(s) and working.total(s)]
    for step in counted:
        yield from _not_counted(step, working)
    incomes = _incomes(working, counted)
    for each in listed:
        words = set(words_of(each.variable))
        # The engine hands some inputs on under a longer name.
        is_counted = any(step.variable.startswith(each.variable) for step in counted)
        if not is_counted and words.isdisjoint(_HOLDINGS):
            yield from _mistaken(each, working)
            for sign in (-1, 1) if words.isdisjoint(_OUTLAYS) else (-1,):
                for income in incomes:
                    yield from _counted(each, sign, income, working)


def _not_counted(step: Step, working: Working) -> Iterator[Slip]:
    holders = [member for member, value in step.values.items() if value]
    name = spoken(step.label)
    for member in [None, *holders] if len(holders) > 1 and step.about is None else [None]:
        value = step.values[member] if member else working.total(step)
        yield Slip(
            family="listed_amount",
            cause=f"{name} not counted",
            deed=f"the {name} of {dollars(value)}{f' ({member})' if member else ''} not counted",
            variable=step.variable,
            label=step.label,
            claimed=0.0,
            engine=value,
            steps=(working.forcing(step, 0, member),),
            enters=frozenset({step.key}),
        )


def _mistaken(listed: Listed, working: Working) -> Iterator[Slip]:
    """The amount taken for an input of a like name: tax-exempt interest for taxable, say."""
    own = list(words_of(listed.variable))

    def likeness(step: Step) -> float:
        words = list(words_of(step.variable))
        shared = set(words).intersection(own) - _TELL_NOTHING
        is_alike = words[-1] == own[-1] and words != own and len(shared) >= _LEAST_WORDS_SHARED
        return len(shared) / len({*words, *own}) if is_alike else 0

    inputs = [s for s in working.by_key.values() if s.source != "computed" and is_money(s)]
    for step in sorted(filter(likeness, inputs), key=likeness, reverse=True)[:_MOST_ALIKE]:
        before, name = sum(step.values.values()), spoken(step.label)
        parts = listed.values if listed.values.keys() <= step.values.keys() else {}
        steps = [working.forcing(step, step.values[m] + value, m) for m, value in parts.items()]
        yield Slip(
            family="listed_amount",
            cause=f"{listed.name} taken for {name}",
            deed=f"the {dollars(listed.total)} of {listed.name} counted as {name}",
            variable=step.variable,
            label=step.label,
            claimed=before + listed.total,
            engine=before,
            steps=tuple(steps or [working.forcing(step, before + listed.total)]),
            enters=frozenset({step.key}),
        )


def _incomes(working: Working, counted: list[Step]) -> list[Step]:
    """The household's main incomes, and the measures of income that are worked out from them."""
    earned = [step for step in counted if not set(words_of(step.variable)) & (_HOLDINGS | _OUTLAYS)]
    main = sorted(earned, key=working.total, reverse=True)[:_MAIN_INCOMES]
    if not main:
        return []
    following = working.following(*main)
    least = _LEAST_SHARE * working.total(main[0])
    later = [s for s in working.amounts if s.key in following and not working.repeated(s)]
    return [step for step in (*main, *later) if working.total(step) >= least]


def _counted(listed: Listed, sign: int, income: Step, working: Working) -> Iterator[Slip]:
    before = working.total(income)
    tries: list[tuple[float, tuple[dict[str, Any], ...]]]
    tries = [(listed.total, (working.forcing(income, max(0, before + sign * listed.total)),))]
    if income.entity == "person" and income.about is None:
        # Each person's own, which can take off no more than that person has.
        own = {name: value for name, value in listed.values.items() if income.values.get(name)}
        forced = {
            name: working.forcing(income, max(0, income.values[name] + sign * value), name)
            for name, value in own.items()
        }
        tries = [(sum(own.values()), tuple(forced.values()))] * bool(own) + tries
        tries += [(own[name], (forced[name],)) for name in own if len(own) > 1]
    verb, label = "taken off" if sign < 0 else "added to", spoken(income.label)
    for value, steps in tries:
        replaced = (income.values[s["member"]] if "member" in s else before for s in steps)
        yield Slip(
            family="listed_amount",
            cause=f"{listed.name} {verb} income",
            deed=f"the {dollars(value)} of {listed.name} {verb} {label}",
            variable=income.variable,
            label=income.label,
            claimed=before + sum(step["value"] for step in steps) - sum(replaced),
            engine=before,
            steps=steps,
            enters=frozenset({income.key}),
            shown_by="amount",
        )
