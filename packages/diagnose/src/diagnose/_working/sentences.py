"""A marked answer in the words of a tax preparer."""

import re
from collections.abc import Mapping, Sequence

from diagnose._protocols import Threshold
from diagnose._scores.hits import hits
from diagnose._wording import amount, joined
from diagnose._working.figures import MONTHS
from diagnose._working.marking import Line, Sheet
from diagnose._working.reading.phrasing import word_set

_MOST_ERRORS = 5
_RUNNING_TOTAL = re.compile("(income|Security tax|Medicare tax|payroll tax|before credits)$")
_COUNTABLE = word_set(
    "deduction credit allotment contribution allowance exemption rate standard guideline "
    "subtraction exclusion rebate"
)


def errors(lines: Sequence[Line], sheet: Sheet) -> str:
    """A sentence for each of these wrong figures, or for those with the greatest effects."""
    greatest = sorted(lines, key=lambda line: -abs(line.effect or 0))[:_MOST_ERRORS]
    sentences: list[str] = []
    for line in (line for line in lines if line in greatest):
        claim, remark = line.claim, f", {line.reasons[0].remark}" if line.reasons else ""
        carried = not hits(line.engine, sheet.path.value(claim.variable, claim.member))
        engine = "its own earlier figures give" if carried else "the engine has"
        used = f"used {_figure(line, claim.value)}" if claim.value else f"had no {_name(line)}"
        right = f" where {engine} {_money(line, line.engine, sheet)}"
        rest = f"{remark},{right}" if remark.startswith(", the") else right + remark
        sentences.append(f"{'It also' if sentences else 'The model'} {used}{rest}.")
    if more := len(lines) - len(greatest):
        sentences.append(f"It has {more} smaller error{'s' if more > 1 else ''}.")
    return " ".join(sentences)


def gives_answer(count: int, sheet: Sheet) -> str:
    opening = _with(count, " alone" if len(sheet.errors) == 1 else "")
    if sheet.output.binary:
        return f"{opening}, the engine too says {_verdict(sheet.answer)}."
    near = "" if hits(sheet.result, sheet.answer) else f"{amount(sheet.result)}, which rounds to "
    return f"{opening}, the engine gives {near}the model's {amount(sheet.answer)}."


def falls_short(count: int, sheet: Sheet, arises: str) -> str:
    if sheet.output.binary:
        return f"{_with(count)}, the engine's answer stays the same."
    rest = sheet.answer - sheet.result
    return (
        f"{_with(count)}, the engine gives {amount(sheet.result)}. The model's "
        f"{amount(sheet.answer)} is {amount(abs(rest))} {'higher' if rest > 0 else 'lower'}, and "
        f"that arises {arises}."
    )


def right_so_far(lines: Sequence[Line], sheet: Sheet) -> str:
    totals = _last_totals(lines, sheet)
    values: dict[str, list[str]] = {}
    for line in totals or lines:
        whose = f" for {line.claim.member}" if line.claim.member else ""
        values.setdefault(line.claim.label, []).append(_money(line, line.claim.value) + whose)
    figures = joined([f"{label} ({', '.join(own)})" for label, own in values.items()])
    right = f"The working is right as far as {figures}."
    right = right if totals else f"The model has the right {figures}."
    if sheet.output.binary:
        return right
    gap = sheet.answer - sheet.result
    return (
        f"{right} Its answer of {amount(sheet.answer)} is {amount(abs(gap))} too "
        f"{'high' if gap > 0 else 'low'}, and that arises {'later' if totals else 'elsewhere'}."
    )


def nothing_found(sheet: Sheet) -> str:
    if sheet.output.binary:
        return ""
    if sheet.answer and sheet.answer in (round(sheet.result, -places) for places in (1, 2)):
        return "That may be only the reference, rounded."
    return "No figure of its own locates the error, and no usual slip gives that answer."


def conventions(labels: Mapping[str, str]) -> str:
    """Each table once. What follows a comma in a parameter's label says which line of it."""
    return joined(list(dict.fromkeys(label.partition(",")[0] for label in labels.values())))


def yes_or_no(answer: float, reference: float, test: Threshold | None) -> str:
    said = f"The model said {_verdict(answer)}, and the engine says {_verdict(reference)}."
    if test is None:
        return said
    return f"{said} {'A test that is met' if reference else 'The test that fails'}: {test.sentence}"


def restated(line: Line, sheet: Sheet) -> str:
    return (
        f"Its line for {_name(line)} has {_money(line, line.claim.value)} where the engine has "
        f"{_money(line, line.engine, sheet)}, which only restates the answer."
    )


def where_the_rest_is(sheet: Sheet) -> str:
    lines = [n for n in sheet.lines if not n.restates and n.claim.variable in sheet.path.bearing]
    labels = dict.fromkeys(line.claim.label for line in _last_totals(lines, sheet))
    return f"after {joined(list(labels))}" if labels else "in another step"


def _last_totals(lines: Sequence[Line], sheet: Sheet) -> list[Line]:
    """The figures that sum up the working so far, as a deduction or a credit does not."""
    totals = [
        line for line in lines if _RUNNING_TOTAL.search(line.claim.label) and line.claim.value
    ]
    followed = frozenset().union(*(sheet.path.beneath(line.claim.variable) for line in totals))
    return [line for line in totals if line.claim.variable not in followed]


def _verdict(value: float) -> str:
    return {0.0: "no", 1.0: "yes"}.get(value, f"{value:g}")


def _with(count: int, alone: str = "") -> str:
    return {1: f"With that{alone}", 2: "With both"}.get(count, "With all of them")


def _name(line: Line) -> str:
    claim = line.claim
    return f"{claim.label} for {claim.member}" if claim.member else claim.label


def _figure(line: Line, value: float) -> str:
    label, article = line.claim.label, ""
    if label.partition(" for ")[0].lower().split()[-1] in _COUNTABLE:
        sounds_a_vowel = label.lower().startswith(("a", "e", "i", "o", "ssi"))
        article = "an " if sounds_a_vowel else "a "
    whose = f" for {line.claim.member}" if line.claim.member else ""
    return f"{article}{label} of {_money(line, value)}{whose}"


def _money(line: Line, value: float, sheet: Sheet | None = None) -> str:
    """Given the sheet, it is the engine's value, which may change in the course of the year."""
    if not line.claim.monthly:
        return amount(value)
    months = sheet.path.steps[line.claim.variable].months.values() if sheet else ()
    varies = any(len(set(values)) > 1 for values in months)
    return f"{amount(value / MONTHS)} a month{' on average' if varies else ''}"
