"""Check a reading against the engine, with errors carried forward.

A line is wrong if it is not what the engine gives under the lines before it. The first round makes
each line's forerunners, right or wrong, and tells which are. The second makes only the wrong ones,
one more at a time, so that their effects add up, and also all but each one.

The reading closes if the engine then gives the working's result. That is easy by luck, since a
late figure that is forced hides every figure before it, and almost any slip gives a zero. So a
wrong figure is charged only where something shows that it was used, in this household.
"""

import itertools
from collections.abc import Sequence

from diagnose._explanations.checker.admitting import sums_to
from diagnose._explanations.checker.belonging import misgivings
from diagnose._explanations.checker.lines import Line, what_if
from diagnose._explanations.checker.working import Working
from diagnose._explanations.path import MONTHS
from diagnose._explanations.rounds import Question, Work
from diagnose._explanations.tokens import numbers_in
from diagnose._scores.hits import hits

#: A miss is located only if less than this share of the gap remains.
_LARGEST_REMAINDER = 0.25
_LEAST_EFFECT = 0.5
_MOST_OTHER_TERMS = 2
_MOST_TERMS_TRIED = 14


def check(working: Working) -> Work[Working]:
    if working.is_refused:
        return working
    yield from _judge(working)
    agrees = yield from _charge(working)
    doubted = [] if working.is_worksheet else list(misgivings(working))
    if not doubted and agrees and _closes(working):
        working.finding = "reproduced"
        return working
    if working.is_worksheet:
        _add_restated(working)
    working.refusals += doubted or _why_open(working)
    if working.reading.tentative:
        return working
    if not doubted and _locates(working, working.parts, working.result):
        working.finding = "located"
    elif _locates(working, [], working.case.start):
        # The working ends near the reference, however it got there.
        working.finding, working.parts, working.result = "located", [], working.case.start
    return working


def _judge(working: Working) -> Work[None]:
    earlier: dict[Line, list[Line]] = {}
    moving: list[Line] = []
    for line in working.lines:
        earlier[line] = [other for other in moving if other.comes_before(line)]
        if not earlier[line]:
            line.judge(working.case.path.values)
        is_exact = not earlier[line] and not line.wrong and abs(line.error) <= 1
        if not is_exact and not line.restates:
            moving.append(line)
    waiting = [line for line in working.lines if earlier[line]]
    while ready := [line for line in waiting if all(each.is_set for each in earlier[line])]:
        found = yield [(what_if(earlier[line]), [line.step, *line.reads]) for line in ready]
        for line, values in zip(ready, found, strict=True):
            line.judge(values)
        waiting = [line for line in waiting if line not in ready]
    working.lines = [line for line in working.lines if line.engine is not None]


def _charge(working: Working) -> Work[bool]:
    """Keep as parts the wrong lines that count. Gives whether no figure contradicts another."""
    working.parts = [line for line in working.lines if line.wrong and not line.restates]
    agrees = True
    while working.parts:
        idle, unused = yield from _weigh(working)
        if not idle and not unused:
            return agrees
        agrees = agrees and not unused
        working.refusals += [
            f"Nothing shows that the figure for {line.step} was used: a later one contradicts it."
            for line in unused
        ]
        for line in (*idle, *unused):
            working.parts.remove(line)
            line.effect = None
    working.result = working.case.start
    return agrees


def _weigh(working: Working) -> Work[tuple[list[Line], list[Line]]]:
    """Give each part its effect. Gives those that have none, and those that seem unused."""
    parts, start = working.parts, working.case.start
    growing = [parts[:end] for end in range(1, len(parts) + 1)]
    lacking = [[other for other in parts if other is not line] for line in parts]
    hiding = {
        line: later
        for index, line in enumerate(parts)
        if (later := next((n for n in parts[index + 1 :] if n.builds_on(line)), None))
    }
    output = working.case.output.variables[:1]
    # A figure was judged under all before it. It is shown beside what the parts alone give.
    asked: list[Question]
    asked = [(what_if(parts[:index]), [line.step]) for index, line in enumerate(parts) if index]
    asked += [(what_if(lines), output) for lines in (*growing, *lacking) if lines]
    for line, later in hiding.items():
        before = (each for each in parts[: parts.index(later)] if each is not line)
        asked.append((what_if(before), [later.step]))
    found = iter((yield asked))
    for index, line in enumerate(parts):
        values = next(found) if index else line.path.values
        if line.is_figure and not working.is_worksheet:
            line.engine = line.read(values)

    def result(lines: Sequence[Line]) -> float | None:
        value = working.case.result(next(found)) if lines else start
        return None if value is None else value + sum(n.error for n in lines if n.is_outside)

    steps, without = list(map(result, growing)), list(map(result, lacking))
    idle: list[Line] = []
    moot: list[Line] = []
    unused, last = [], start
    for line, after, other in zip(parts, steps, without, strict=True):
        if after is None:
            # The engine cannot calculate with this line.
            return [line], []
        line.effect, last = round(round(after, 2) - round(last, 2), 2), after
        is_needed = other is None or abs(other - (steps[-1] or 0)) >= _LEAST_EFFECT
        alone = hiding[line].read(next(found)) if line in hiding else None
        # What a later rule sets was worked out with this line made.
        feeds = any(n.rule and line.comes_before(n) for n in parts[parts.index(line) + 1 :])
        has_effect = abs(line.effect) >= _LEAST_EFFECT
        if is_needed or (feeds and has_effect and line not in hiding):
            continue
        if not has_effect or (line.is_guess and not working.bears_out(line)):
            idle.append(line)
        elif line in hiding:
            if not working.is_worksheet and not _leads_to(line, hiding[line], alone, working):
                unused.append(line)
        elif line.source == "explanation" and line.is_figure and not _is_carried(line, working):
            # A later part gives the result whatever this figure is, as a failed test gives a zero.
            moot.append(line)
    working.result = last
    return idle or moot[:1], unused


def _leads_to(line: Line, later: Line, without: object, working: Working) -> bool:
    """Whether the later figure is a sum with this one, or nearer with it than `without`."""
    if not isinstance(later.value, float) or not isinstance(without, float):
        return False
    if line.is_guess or abs(later.error) < abs(later.value - without):
        return True
    if not line.is_figure or not isinstance(line.value, float) or not line.value:
        return False
    scale = MONTHS if later.claim.per == "month" else 1
    value, target = line.value / scale, later.value / scale
    written = (number.value for number in numbers_in(working.case.explanation))
    others = {each for each in written if each > MONTHS} - {value, target}
    sums = (
        (value, *terms)
        for count in range(_MOST_OTHER_TERMS + 1)
        for terms in itertools.combinations(sorted(others)[-_MOST_TERMS_TRIED:], count)
    )
    return value in working.operands or any(sums_to(target, terms, 1) for terms in sums)


def _closes(working: Working) -> bool:
    result, start = working.result, working.case.start
    if not working.parts:
        return not working.is_followed and working.ends_at(result)
    if hits(working.end, result, binary=working.case.output.binary):
        return True
    if any(line.is_guess and line.claim not in working.slips for line in working.parts):
        return False
    # A round result is within its rounding of much, so the parts must cover most of the way.
    return working.ends_at(result) and abs(working.remainder) < abs(result - start) / 2


def _locates(working: Working, parts: Sequence[Line], result: float) -> bool:
    case, rest = working.case, abs(working.end - result)
    if case.output.binary or rest >= _LARGEST_REMAINDER * abs(case.answer - case.reference):
        return False
    if parts and (working.is_bare or not all(working.bears_out(n) for n in parts if n.is_guess)):
        return False
    # A part that is lost in the remainder is borne out only by a later figure that carries it.
    return working.is_worksheet or all(
        abs(line.effect or 0) > 2 * rest or _is_carried(line, working) for line in parts
    )


def _is_carried(line: Line, working: Working) -> bool:
    later = working.lines[working.lines.index(line) + 1 :]
    figures = [each for each in later if each.builds_on(line) and not each.restates]
    stated = line.claim.value if line.is_figure else None
    return stated in working.operands or not all(each.is_true for each in figures)


def _add_restated(working: Working) -> None:
    """A worksheet's line that is wrong and is the answer shows where the error is, but no more."""
    line = next((line for line in working.lines if line.wrong and line.restates), None)
    if line and working.ends_at(working.result + line.error):
        line.effect = round(line.error, 2)
        working.parts.append(line)
        working.result += line.effect


def _why_open(working: Working) -> list[str]:
    lines = working.lines
    notes = [
        f"{n.step} only hands on the result, so it cannot be forced." for n in lines if n.restates
    ]
    notes += [
        f"The change to {line.step} has no effect on the output."
        for line in lines
        if line.wrong and line.effect is None and not line.restates
    ]
    if working.parts:
        return [*notes, "With these changes the engine does not give the working's result."]
    return [*notes, "Nothing in the reading moves the output from the engine's value."]
