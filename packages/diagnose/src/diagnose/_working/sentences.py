"""A marked answer in the words of a tax preparer."""

from collections.abc import Sequence

from diagnose._misses.sentences import amount, listed
from diagnose._scores.hits import hits
from diagnose._working.figures import MONTHS
from diagnose._working.marking import Line, Sheet
from diagnose._working.reading.phrasing import word_set

_MOST_ERRORS = 4
_COUNTABLE = word_set(
    "deduction credit allotment contribution allowance exemption rate standard guideline "
    "subtraction exclusion rebate"
)


def errors(lines: Sequence[Line], sheet: Sheet) -> str:
    """A sentence for each wrong figure that moves the output."""
    sentences = []
    for index, line in enumerate(lines[:_MOST_ERRORS]):
        claim = line.claim
        carried = not hits(line.engine, sheet.path.value(claim.variable, claim.member))
        engine = "its own earlier figures give" if carried else "the engine has"
        used = f"used {_figure(line, claim.value)}" if claim.value else f"had no {_name(line)}"
        remark = f", {line.reason.remark}" if line.reason else ""
        right = f" where {engine} {_money(line, line.engine, sheet)}"
        sentences.append(
            f"{'It also' if index else 'The model'} {used}"
            + (
                right + remark
                if remark.startswith(", as if") or not remark
                else f"{remark},{right}"
            )
            + "."
        )
    if more := len(lines[_MOST_ERRORS:]):
        sentences.append(f"It has {more} more wrong figure{'s' * (more > 1)}.")
    return " ".join(sentences)


def gives_answer(count: int, result: float, sheet: Sheet) -> str:
    said = amount(sheet.answer, binary=sheet.output.binary)
    if sheet.output.binary:
        return f"{_with(count, ' alone')}, the engine too says {'yes' if sheet.answer else 'no'}."
    near = "" if hits(result, sheet.answer) else f"{amount(result)}, which rounds to "
    return f"{_with(count, ' alone')}, the engine gives {near}the model's {said}."


def falls_short(count: int, result: float, sheet: Sheet, last: Sequence[Line]) -> str:
    if sheet.output.binary:
        return f"{_with(count)}, the engine's answer stays the same."
    return (
        f"{_with(count)}, the engine gives {amount(result)}. The other "
        f"{amount(abs(sheet.answer - result))} to the model's {amount(sheet.answer)} arises "
        f"{after(last, sheet)}."
    )


def right_so_far(last: Sequence[Line], gap: float, sheet: Sheet) -> str:
    figures = listed([f"{_name(line)} ({_money(line, line.claim.value)})" for line in last])
    far = _is_running_total(last, sheet)
    right = (
        f"The working is right as far as {figures}."
        if far
        else f"The model has the right {figures}."
    )
    if sheet.output.binary:
        return right
    way = "high" if gap > 0 else "low"
    return (
        f"{right} Its answer of {amount(sheet.answer)} is {amount(abs(gap))} too {way}, and that "
        f"arises {'in what follows' if far else 'in another step'}."
    )


def restated(line: Line, sheet: Sheet) -> str:
    return (
        f"Its line for {_name(line)} has {_money(line, line.claim.value)} where the engine has "
        f"{_money(line, line.engine, sheet)}, which only restates the answer."
    )


def after(last: Sequence[Line], sheet: Sheet) -> str:
    if _is_running_total(last, sheet):
        return f"after {listed(list(dict.fromkeys(line.claim.label for line in last)))}"
    return "in another step"


def _is_running_total(last: Sequence[Line], sheet: Sheet) -> bool:
    """Whether the figures sum up the working so far, as a standard deduction alone does not."""
    return any(sheet.path.rests_on_amounts(line.claim.variable) for line in last)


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
    return f"{amount(value / MONTHS)} a month{' on average' * varies}"
