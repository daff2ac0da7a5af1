"""Find the root of a wrong figure, and the slip that closes what a reading leaves open.

Each usual slip is calculated once on the true household, for all models. How far it moves each step
there picks the few that are worth adding to a reading, and those readings are then checked.

A search of hundreds of slips comes near many amounts by luck. So a slip that closes a reading is
reported only if the same search seldom comes as near to amounts that no model gave.
"""

from collections.abc import Collection, Mapping, Sequence

from diagnose._explanations.checker.admitting import admit
from diagnose._explanations.checker.changes import ALL_LAW, yearly
from diagnose._explanations.checker.checking import check
from diagnose._explanations.checker.lines import Line
from diagnose._explanations.checker.quotes import has_amount
from diagnose._explanations.checker.working import Working
from diagnose._explanations.readings import Case, Claim
from diagnose._explanations.rounds import Work, together
from diagnose._explanations.search.chance import GREATEST_CHANCE, chance, is_finding
from diagnose._protocols import Values
from diagnose._scores.hits import hits

_MOST_CLOSERS = 4
_MOST_ALIKE = 12
# On top of other errors, a slip's effect may differ by this share from its effect alone.
_DRIFT = 0.25
# Errors and listed amounts are both often round, and would meet by chance.
_ROUND = 50


def try_slips(
    case: Case, slips: Sequence[Line], steps: Collection[str]
) -> Work[dict[Line, Values]]:
    """The output and these steps, with each slip alone."""
    variables = {case.output.variables[0], *steps}
    found = yield [(slip.alone, variables) for slip in slips]
    return dict(zip(slips, found, strict=True))


def search(working: Working, tried: Mapping[Line, Values]) -> Work[Working]:
    """The working with whichever slips make it say more; or else as it is."""
    case, start = working.case, working.case.start
    results = ((slip, case.result(values)) for slip, values in tried.items())
    effects = {s: r - start for s, r in results if r is not None and abs(r - start) > 0.005}
    shown_by = _roots(working, tried)
    roots = list(shown_by)
    closers = [] if working.finding == "reproduced" else _closers(working, effects)
    tries = filter(None, [roots, *([*roots, each] for each in closers if each not in roots)])
    found = yield from together(check(admit(case, working.reading, slips)) for slips in tries)
    sound = [each for each in found if _is_simpler(each, working, shown_by.values())]
    best = next((each for each in sound if each.slips == roots), working)
    closed = [each for each in sound if each.slips != roots and each.finding == "reproduced"]
    if best.finding != "reproduced":
        nearby = [working.result + effect for effect in effects.values()]
        for each in closed:
            each.chance = chance(nearby, working.end, each.result, working.result)
        closed = [each for each in closed if is_finding(each.chance or 0, each.result, working.end)]
        if closed:
            best, best.others = closed[0], closed[1:]
    for parts in (each.parts for each in (best, *best.others)):
        for line, figure in ((line, shown_by.get(line.claim)) for line in parts):
            # Where another part has a hand in the same figure, that one alone states it.
            if figure and not any(n.step == figure.step for n in parts if n is not line):
                line.shown_by = figure
    if best.finding == "reproduced" and working.is_bare and best.parts:
        same = sum(working.ends_at(start + effect) for effect in effects.values())
        best.chance = same / len(tried) if tried else None
    return best


def _roots(working: Working, tried: Mapping[Line, Values]) -> dict[Claim, Line]:
    """For each wrong figure, the likeliest slip that moves it by just its error."""
    roots: dict[Claim, Line] = {}
    for line in working.lines:
        true, value, engine = line.read(line.path.values), line.value, line.engine
        if not (line.is_figure and line.wrong and not line.restates):
            continue
        if not (isinstance(true, float) and isinstance(value, float) and isinstance(engine, float)):
            continue
        read = ((slip, line.read(values)) for slip, values in tried.items())
        moved = [(s, engine + v - true) for s, v in read if isinstance(v, float) and v != true]
        if not value:
            # Much gives a zero, so its root must be an amount that the same sentence names.
            facts = ((s, v) for s, v in moved if s.claim.fact and s.claim.step)
            moved = [(s, v) for s, v in facts if has_amount(line.sentence, yearly(s.claim))]
        leeway = min(line.leeway, abs(line.error) / 10)
        for slip, result in moved:
            if abs(result - value) <= leeway and _may_be(slip, line.error, working.case):
                if chance((each for _, each in moved), value, result, engine) <= GREATEST_CHANCE:
                    # A table of an earlier year may account for two figures.
                    roots.setdefault(slip.claim, line)
                break
    return roots


def _closers(working: Working, effects: Mapping[Line, float]) -> list[Claim]:
    rest = working.remainder
    if working.is_bare or hits(working.end, working.result):
        return []
    if sum(working.ends_at(working.result + effect) for effect in effects.values()) > _MOST_ALIKE:
        # A cap, such as a maximum benefit, is as easy to reach as a zero.
        return []
    leeway = max(1.01, working.leeway(working.end)) + (_DRIFT * abs(rest) if working.parts else 0)
    figures = [line for line in working.lines if line.is_figure and not line.restates]
    off = {slip: abs(each - rest) for slip, each in effects.items() if abs(each - rest) <= leeway}
    found: dict[str, Claim] = {}
    # To the half dollar, the nearest first; among those, the likeliest.
    for slip in sorted(off, key=lambda slip: round(off[slip] * 2 - 0.49)):
        is_settled = any(slip.comes_before(each) for each in figures if each.step == slip.step)
        if not is_settled and _may_be(slip, rest, working.case):
            found.setdefault(slip.figure.cause, slip.claim)
    closers = list(found.values())[:_MOST_CLOSERS]
    # All tables of a year together do about the sum of what each does.
    for year in (working.case.household.year - back for back in (1, 2)):
        each = [effect for slip, effect in effects.items() if slip.claim.year == year]
        if each[1:] and abs(sum(each) - rest) <= max(leeway, _DRIFT * abs(rest) / 2):
            closers.append(Claim(type="parameter", path=ALL_LAW, year=year))
    return closers


def _may_be(slip: Line, error: float, case: Case) -> bool:
    """Whether the explanation's own numbers leave room for the slip."""
    text, claim = case.explanation, slip.claim
    if claim.type == "left_out":
        return not has_amount(text, slip.error)
    if claim.type == "fact" and isinstance(claim.value, float | int):
        return bool(round(error) % _ROUND) or has_amount(text, claim.value)
    return True


def _is_simpler(found: Working, working: Working, rooted: Collection[Line]) -> bool:
    """Whether the slips all count, set their figures right, and contradict none that was right."""

    def wrong(each: Working) -> set[Claim]:
        return {n.claim for n in each.lines if n.wrong and n.is_figure and not n.restates}

    made = sum(line.claim in found.slips for line in found.parts)
    left = wrong(working) - {line.claim for line in rooted}
    # Only a root may set a figure right: any slip that is large enough gives a zero.
    agrees = wrong(found) <= left if rooted else wrong(found) == left
    # A root that moves a figure beside its own must set that one right too.
    slips = [line for line in found.lines if line.claim in found.slips[: len(rooted)]]
    for line in (line for line in found.lines if line.claim in wrong(found)):
        is_later = any(each.comes_before(line) for each in rooted)
        agrees &= is_later or not any(slip.comes_before(line) for slip in slips)
    return agrees and made == len(found.slips) and found.rank >= working.rank
