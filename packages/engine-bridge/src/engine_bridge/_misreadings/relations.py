"""Relations that the engine infers otherwise.

In each tax unit it takes the oldest adult for the head, the next oldest for the spouse, and the
rest for dependents. It never looks at marital units for that. Once a role's flag is set for
anyone, it is false for everyone else, and is no longer inferred.
"""

import re
from collections.abc import Iterator, Sequence

import attrs

from engine_bridge._calls.variables import MEMBERS
from engine_bridge._misreadings.case import Case, Misreading, Trial, listed, shown
from engine_bridge._misreadings.understanding import ROLES, Understanding
from engine_bridge._vocabulary import vocabulary

HEAD, SPOUSE, DEPENDENT = ROLES.values()
RELATIONS = (*ROLES.values(), "filing_status", "marital_units", "tax_units")

_ADULT, _GENERATION = 18, 16
# About the income past which a relative can no longer be claimed.
_SELF_SUPPORTING = 5_000
_PARTNERS = set(vocabulary("relatives")["partners"])
_OTHERS = set(vocabulary("relatives")["others"])
_MARRIED = "The engine takes the members of a marital unit, and nobody else, for a married couple."
_SET_ALL = f"Set {HEAD}, {SPOUSE} and {DEPENDENT} for everyone."
_OWN_UNIT = "Someone who files alone needs a tax unit of their own."


def as_understood(case: Case, seen: Understanding) -> Iterator[Misreading]:
    if not seen.roles:
        return
    couples = []
    for unit, members in case.units("tax_unit").items():
        if faults := list(_unsound_roles(case, seen, unit)):
            yield from faults
            continue
        heads, spouses = seen.with_role("head", members), seen.with_role("spouse", members)
        couples.append([*heads, *spouses])
        yield from _inferred_dependents(case, seen, members, bool(spouses))
        if spouses and (why := _unmarried(case, heads[0], spouses[0])):
            yield _misreading(
                SPOUSE,
                f"The engine takes {shown(spouses[0])} for the spouse of {shown(heads[0])}, on a "
                f"joint return, though {why}.",
                f"{_SET_ALL} {_OWN_UNIT}",
            )
    if len(couples) == len(case.units("tax_unit")):
        yield from _marital_units(case, couples)
    yield from _across_households(case)


def _misreading(variable: str, what: str, advice: str = _SET_ALL) -> Misreading:
    return Misreading(variable, what, advice, about=RELATIONS)


def _unsound_roles(case: Case, seen: Understanding, unit: str) -> Iterator[Misreading]:
    members = case.units("tax_unit")[unit]
    if not seen.with_role("head", members):
        why = f"nobody has {HEAD}" if _flagged(case, HEAD) else "it infers one only from age 18"
        yield _misreading(HEAD, f"The engine finds no head in {shown(unit)}: {why}.")
    for role, flag in (("head", HEAD), ("spouse", SPOUSE)):
        if len(holders := seen.with_role(role, members)) > 1:
            yield _misreading(flag, f"More than one member has {flag}: {listed(holders)}.")
    for name in members:
        if len(own := seen.roles[name]) > 1:
            what = f"The engine takes {shown(name)} for {' and '.join(own)} at once."
            yield _misreading(ROLES[own[-1]], what)
    if without := [name for name in members if not seen.roles[name]]:
        yield _misreading(
            DEPENDENT,
            f"{DEPENDENT} is set for some members, so it is not inferred for the others, and "
            f"these have no role: {listed(without)}.",
        )


def _flagged(case: Case, flag: str) -> bool:
    return any(case.given(name, flag) is not None for name in case.people)


def _age(case: Case, name: str) -> float:
    age = case.given(name, "age")
    return float(case.catalogue["age"].default if age is None else age)


def _inferred_dependents(
    case: Case, seen: Understanding, members: Sequence[str], joint: bool
) -> Iterator[Misreading]:
    for name in members:
        stated = case.given(name, DEPENDENT, SPOUSE, "tax_unit_role_input") is not None
        if stated or seen.roles[name] != ("dependent",):
            continue
        adult, taken = _age(case, name) >= _ADULT, f"The engine takes {shown(name)} for a dependent"
        earned = sum(case.given(name, f"{k}employment_income") or 0 for k in ("", "self_"))
        if _words(name) & _PARTNERS:
            yield _misreading(SPOUSE, f"{taken}, and not for the spouse.")
        elif adult and not joint and _flagged(case, SPOUSE) and not _words(name) & _OTHERS:
            yield _misreading(SPOUSE, f"{taken}, since {SPOUSE} is set for others only.")
        elif adult and earned > _SELF_SUPPORTING:
            what = f"{taken}, and leaves their income off the return."
            yield _misreading(DEPENDENT, what, _OWN_UNIT)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", name.lower()))


def _unmarried(case: Case, head: str, spouse: str) -> str | None:
    """What speaks against a marriage that the engine inferred."""
    if case.given(spouse, SPOUSE, "tax_unit_role_input") is not None:
        return None
    together = next((m for m in case.units("marital_unit").values() if {head, spouse} <= {*m}), [])
    if not together:
        return "they are in different marital units"
    if len(together) == 2 and case.written.get("marital_units"):
        return None
    if any(case.given(name, "is_unmarried_partner_of_household_head") for name in (head, spouse)):
        return "one is said to be an unmarried partner"
    if (words := _words(head) | _words(spouse)) & _PARTNERS:
        return None
    if words & _OTHERS:
        return "their names say otherwise"
    gap = abs(_age(case, head) - _age(case, spouse))
    return f"they are {shown(gap)} years apart" if gap >= _GENERATION else None


def _marital_units(case: Case, couples: Sequence[Sequence[str]]) -> Iterator[Misreading]:
    """`couples` has the head and any spouse of each tax unit."""
    given = {frozenset(members) for members in case.units("marital_unit").values()}
    filers = {name for couple in couples for name in couple}
    meant = {*map(frozenset, couples), *(frozenset([n]) for n in case.people if n not in filers)}
    tax_units = [set(members) for members in case.units("tax_unit").values()]
    stated = bool(case.written.get("marital_units"))
    for pair in sorted(sorted(each) for each in given - meant if len(each) == 2 and stated):
        flagged = any(case.given(name, DEPENDENT, "is_separated") for name in pair)
        adults = all(_age(case, name) >= _ADULT - 2 for name in pair)
        if adults and not flagged and any({*pair} <= members for members in tax_units):
            what = f"{' and '.join(map(shown, pair))} share a marital unit, but the engine does "
            yield _misreading(SPOUSE, f"{what}not take them for head and spouse.")
    crowded = any(len(each) > 2 or not stated or _has_child(case, each) for each in given - meant)
    apart = any(len(each) == 2 and not any(each <= unit for unit in given) for each in meant)
    if crowded or apart:
        units = {str(n): {MEMBERS: each} for n, each in enumerate(sorted(map(sorted, meant)))}
        call = attrs.evolve(case.call, situation=case.call.situation | {"marital_units": units})
        yield Misreading(
            "marital_units",
            _MARRIED if stated else f"{_MARRIED} With marital_units left out, that is everyone.",
            "Give one marital unit for each couple, and one for each other person.",
            trial=Trial("With such units", call),
        )


def _has_child(case: Case, members: frozenset[str]) -> bool:
    return len(members) > 1 and any(_age(case, name) < _ADULT for name in members)


def _across_households(case: Case) -> Iterator[Misreading]:
    homes = [set(members) for members in case.units("household").values()]
    for group in ("tax_units", "spm_units"):
        if len(homes) > 1 and not case.written.get(group):
            what = f"With {group} left out, the {len(homes)} households are one such unit."
            yield Misreading(group, what, f"Give {group}.")
