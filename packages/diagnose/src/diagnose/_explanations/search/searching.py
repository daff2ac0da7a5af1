"""Find the root of a wrong figure, and the slip that closes what a reading leaves open.

Each usual slip is calculated once on the true household, for all models. How far it moves each step
there picks the few that are worth adding to a reading, and those readings are then checked.

A search of hundreds of slips comes near many amounts by luck. So a slip that closes a reading is
reported only if the same search seldom comes as near to amounts that no model gave.
"""

from collections.abc import Collection, Sequence

import attrs

from diagnose._explanations.checker.changes import ALL_LAW, Listed, line_of, yearly
from diagnose._explanations.checker.checking import Checked, admitted, check
from diagnose._explanations.checker.lines import Line, what_if
from diagnose._explanations.checker.quotes import Text, rounding_of
from diagnose._explanations.readings import Case, Claim
from diagnose._explanations.rounds import Work, together
from diagnose._explanations.search.chance import GREATEST_CHANCE, chance, is_finding
from diagnose._explanations.search.slips import usual_slips
from diagnose._protocols import Values, WhatIf
from diagnose._scores.hits import hits

_MOST_CLOSERS = 4
_MOST_ALIKE = 12
# On top of other errors, a slip's effect may differ by this share from its effect alone.
_DRIFT = 0.25
# Errors and listed amounts are both often round, and would meet by chance.
_ROUND = 50
_FINDINGS = ("unexplained", "located", "reproduced")


@attrs.frozen
class Slip:
    line: Line
    what_if: WhatIf


Tried = Sequence[tuple[Slip, Values]]


def slips_of(case: Case, listed: Listed) -> list[Slip]:
    """They are the same for every model's miss of this output."""
    lines = [
        line_of(claim, case.path, listed, "hypothesis", case.output.person)
        for claim in usual_slips(case.path, listed, case.household.year)
    ]
    for line in lines:
        line.judge(case.path.values)
    return [Slip(line, what_if([line])) for line in lines if line.wrong and not line.is_outside]


def try_slips(case: Case, slips: Sequence[Slip], steps: Collection[str]) -> Work[Tried]:
    variables = {case.output.variables[0], *steps}
    found = yield [(slip.what_if, variables) for slip in slips]
    return list(zip(slips, found, strict=True))


def rank(checked: Checked) -> int:
    return _FINDINGS.index(checked.finding)


def search(checked: Checked, tried: Tried) -> Work[Checked]:
    """The reading with whichever slips make it say more; or else as it is."""
    working, case = checked.working, checked.working.case
    results = [(slip, case.output.read(values, case.output.person)) for slip, values in tried]
    start = case.output.read(case.path.values, case.output.person) or 0.0
    effects = [(s, r - start) for s, r in results if r is not None and abs(r - start) > 0.005]
    shown_by = _roots(checked, tried)
    roots = list(shown_by)
    closers = [] if checked.finding == "reproduced" else _closers(checked, effects)
    tries = [roots] * bool(roots) + [[*roots, each] for each in closers if each not in roots]
    found = yield from together(
        check(admitted(case, checked.reading, checked.source, slips)) for slips in tries
    )
    sound = [each for each in found if _is_simpler(each, checked, shown_by.values())]
    best = next((each for each in sound if each.slips == roots), checked)
    closed = [each for each in sound if each.slips != roots and each.finding == "reproduced"]
    if best.finding != "reproduced":
        nearby = [checked.result + effect for _, effect in effects]
        for each in closed:
            each.chance = chance(nearby, working.end, each.result, checked.result)
        closed = [each for each in closed if is_finding(each.chance or 0, each.result, working.end)]
        if closed:
            best, best.others = closed[0], closed[1:]
    for line in (line for each in (best, *best.others) for line in each.parts):
        line.shown_by = shown_by.get(line.claim)
    if best.finding == "reproduced" and working.is_bare and best.parts:
        same = sum(working.ends_at(start + effect) for _, effect in effects)
        best.chance = same / len(tried) if tried else None
    return best


def _roots(checked: Checked, tried: Tried) -> dict[Claim, Line]:
    """For each wrong figure, the likeliest slip that moves it by just its error."""
    roots: dict[Claim, Line] = {}
    for line in checked.working.lines:
        true, value, engine = line.read(line.path.values), line.value, line.engine
        if not (line.is_figure and line.wrong and not line.restates):
            continue
        if not (isinstance(true, float) and isinstance(value, float) and isinstance(engine, float)):
            continue
        read = ((slip.line, line.read(values)) for slip, values in tried)
        moved = [(s, engine + v - true) for s, v in read if isinstance(v, float) and v != true]
        if not value:
            # Much gives a zero, so its root must be an amount that the same sentence names.
            named = Text(line.sentence).has_amount
            facts = ((s, v) for s, v in moved if s.claim.fact and s.claim.step)
            moved = [(s, v) for s, v in facts if named(yearly(s.claim))]
        leeway = min(line.leeway, abs(line.error) / 10)
        for slip, result in moved:
            if abs(result - value) <= leeway and _may_be(slip, line.error, checked):
                if chance((each for _, each in moved), value, result, engine) <= GREATEST_CHANCE:
                    # A table of an earlier year may account for two figures.
                    roots.setdefault(slip.claim, line)
                break
    return roots


def _closers(checked: Checked, effects: Sequence[tuple[Slip, float]]) -> list[Claim]:
    working, rest = checked.working, checked.remainder
    if working.is_bare or hits(working.end, checked.result):
        return []
    if sum(working.ends_at(checked.result + effect) for _, effect in effects) > _MOST_ALIKE:
        # A cap, such as a maximum benefit, is as easy to reach as a zero.
        return []
    leeway = max(1.01, working.rounding, rounding_of(working.end))
    leeway += _DRIFT * abs(rest) * bool(checked.parts)
    figures = [line for line in working.lines if line.is_figure and not line.restates]
    # To the half dollar, the nearest first; among those, the likeliest.
    near = sorted(
        (pair for pair in effects if abs(pair[1] - rest) <= leeway),
        key=lambda pair: round(abs(pair[1] - rest) * 2 - 0.49),
    )
    found: dict[str, Claim] = {}
    for slip, _ in near:
        line = slip.line
        is_settled = any(line.comes_before(each) for each in figures if each.step == line.step)
        if not is_settled and _may_be(line, rest, checked):
            found.setdefault(line.figure.cause, line.claim)
    closers = list(found.values())[:_MOST_CLOSERS]
    # All tables of a year together do about the sum of what each does.
    for year in (working.case.household.year - back for back in (1, 2)):
        each = [effect for slip, effect in effects if slip.line.claim.year == year]
        if each[1:] and abs(sum(each) - rest) <= max(leeway, _DRIFT * abs(rest) / 2):
            closers.append(Claim(type="parameter", path=ALL_LAW, year=year))
    return closers


def _may_be(slip: Line, error: float, checked: Checked) -> bool:
    """Whether the explanation's own numbers leave room for the slip."""
    text, claim = checked.working.text, slip.claim
    if claim.type == "left_out":
        return not text.has_amount(slip.error)
    if claim.type == "fact" and isinstance(claim.value, float | int):
        return bool(round(error) % _ROUND) or text.has_amount(claim.value)
    return True


def _is_simpler(found: Checked, checked: Checked, rooted: Collection[Line]) -> bool:
    """Whether the slips all count, set their figures right, and contradict none that was right."""

    def wrong(each: Checked) -> set[Claim]:
        return {n.claim for n in each.working.lines if n.wrong and n.is_figure and not n.restates}

    made = sum(line.claim in found.slips for line in found.parts)
    left = wrong(checked) - {line.claim for line in rooted}
    # Only a root may set a figure right: any slip that is large enough gives a zero.
    agrees = wrong(found) <= left if rooted else wrong(found) == left
    # A root that moves a figure beside its own must set that one right too.
    slips = [line for line in found.working.lines if line.claim in found.slips[: len(rooted)]]
    for line in (line for line in found.working.lines if line.claim in wrong(found)):
        is_later = any(each.comes_before(line) for each in rooted)
        agrees &= is_later or not any(slip.comes_before(line) for slip in slips)
    return agrees and made == len(found.slips) and rank(found) >= rank(checked)
