"""Defaults that change the result.

Most inputs default to zero or false, as their author would expect. These are the ones whose
default is something else, or is at odds with a fact that the call does give.
"""

from collections.abc import Iterator, Mapping

import attrs

from engine_bridge._calls.variables import Value
from engine_bridge._misreadings.case import Case, Misreading, listed, shown

HOURS = ("weekly_hours_worked_before_lsr", "weekly_hours_worked")
_WAGES = ("employment_income", "employment_income_before_lsr")
_EARNINGS = (
    *_WAGES,
    *(
        f"{kind}self_employment_income{end}"
        for kind in ("", "sstb_")
        for end in ("", "_before_lsr")
    ),
)
_STATUS = ("immigration_status", "immigration_status_str")
_FULL_TIME, _WEEKS = 40, 52
_OLD, _YOUNG = 70, 8


@attrs.frozen
class _Companion:
    """Inputs that go with a fact, and values that show whether they matter.

    The fact holds where one of `facts` has one of the values `only`, or else any but its default.
    """

    facts: tuple[str, ...]
    inputs: Mapping[str, Value]
    only: tuple[str, ...] = ()


_CREDIT = "american_opportunity_credit"
_COMPANIONS = (
    _Companion(_STATUS, {"years_since_us_entry": 1}),
    _Companion(_STATUS, {"ssn_card_type": "NONE"}, only=("UNDOCUMENTED",)),
    _Companion(_STATUS, {"ssi_qualifying_quarters_earnings": 0}, ("LEGAL_PERMANENT_RESIDENT",)),
    _Companion(("ssn_card_type",), {"immigration_status_str": "UNDOCUMENTED"}, only=("NONE",)),
    _Companion(("tip_income",), {"treasury_tipped_occupation_code": 102}),
    _Companion(
        ("qualified_tuition_expenses",),
        {
            f"is_pursuing_credential_for_{_CREDIT}": True,
            f"attends_eligible_educational_institution_for_{_CREDIT}": True,
            f"is_enrolled_at_least_half_time_for_{_CREDIT}": True,
            f"has_{_CREDIT}_1098_t_or_exception": True,
            f"has_{_CREDIT}_institution_ein": True,
        },
    ),
    _Companion(("social_security_disability",), {"is_disabled": True}),
    _Companion(
        ("social_security_disability",),
        {"months_receiving_social_security_disability": 24},
    ),
    _Companion(("is_disabled",), {"meets_ssi_disability_criteria": True}),
)
# Setting the first of a pair settles the second.
_SETTLED_BY = {"immigration_status_str": "immigration_status"}


def left_unset(case: Case, *, narrow: bool) -> Iterator[Misreading]:
    """A companion that defaults to zero or false is tried only in a `narrow` call."""
    yield from _ages(case)
    yield from _hours(case)
    yield from _wages(case)
    for companion in _COMPANIONS:
        defaults = [case.catalogue[n].default for n in companion.inputs if n in case.catalogue]
        if narrow or any(defaults):
            yield from _companion(case, companion)


def _ages(case: Case) -> Iterator[Misreading]:
    if ageless := [name for name in case.people if case.given(name, "age") is None]:
        ages = (_OLD, _YOUNG) if len(case.people) > 1 else (_OLD,)
        yield Misreading(
            "age",
            f"The engine assumes an age of {shown(case.catalogue['age'].default)} for "
            f"{listed(ageless)}.",
            "Set age.",
            trials=tuple(
                case.trial(f"With {shown(ageless[-1])} aged {age}", {ageless[-1]: {"age": age}})
                for age in ages
            ),
        )


def _hours(case: Case) -> Iterator[Misreading]:
    hours = {
        name: case.given(name, "hours_worked_last_week") or _FULL_TIME
        for name in case.people
        if case.given(name, *HOURS) is None
        and any((case.given(name, f) or 0) > 0 for f in (*_EARNINGS, "hours_worked_last_week"))
    }
    if hours:
        # The engine moves the second of these onto the first, for everyone or for nobody.
        moved = any(case.given(name, HOURS[1]) is not None for name in case.people)
        verb = "works" if len(hours) == 1 else "work"
        label = f"With {' and '.join(map(shown, dict.fromkeys(hours.values())))} hours a week"
        yield Misreading(
            HOURS[0],
            f"The engine assumes that {listed(list(hours))} {verb} "
            f"{shown(case.catalogue[HOURS[0]].default)} hours a week, whatever the earnings.",
            f"Set {HOURS[moved]}.",
            trials=(case.trial(label, {name: {HOURS[moved]: n} for name, n in hours.items()}),),
        )


def _wages(case: Case) -> Iterator[Misreading]:
    for name in case.people:
        rate = case.given(name, "hourly_wage")
        if rate and case.given(name, *_EARNINGS) is None:
            wages = (
                rate * _WEEKS * (case.given(name, *HOURS, "hours_worked_last_week") or _FULL_TIME)
            )
            yield Misreading(
                _WAGES[0],
                f"The engine does not work out wages from hourly_wage, so {shown(name)} has none.",
                f"Set {_WAGES[0]}.",
                trials=(case.trial(f"With {shown(wages)} a year", {name: {_WAGES[0]: wages}}),),
            )


def _companion(case: Case, companion: _Companion) -> Iterator[Misreading]:
    facts = [case.catalogue[name] for name in companion.facts if name in case.catalogue]
    for person in case.people:
        given = ((fact, case.given(person, fact.name)) for fact in facts)
        held = [
            fact.name
            for fact, value in given
            if (value in companion.only if companion.only else value not in (None, fact.default))
        ]
        unset = {
            name: value
            for name, value in companion.inputs.items()
            if name in case.catalogue
            and case.given(person, name, _SETTLED_BY.get(name, "")) is None
        }
        if held and unset:
            first, *others = unset
            also = f", nor {listed(others)}" if others else ""
            yield Misreading(
                first,
                f"{shown(person)} has {held[0]} but no {first}, which the engine takes to be "
                f"{shown(case.catalogue[first].default)}{also}.",
                f"Set {'them' if others else 'it'}.",
                trials=(case.trial(f"With {shown(unset[first])}", {person: unset}),),
                about=tuple(others),
            )
