"""A finding in words that say no more than the engine confirmed, and no other than its figures."""

from collections.abc import Iterator, Sequence

from diagnose._explanations.checker.lines import Line
from diagnose._explanations.checker.working import Working
from diagnose._explanations.path import MONTHS, is_money
from diagnose._protocols import Threshold
from diagnose._scores.hits import hits
from diagnose._wording import amount, joined

_COUNTABLE = (
    *("deduction", "credit", "allotment", "contribution", "allowance", "exemption", "rate"),
    *("standard", "guideline", "subtraction", "exclusion", "rebate"),
)
_MOST_RIGHT_FIGURES = 3


def sentences(working: Working) -> str:
    if working.finding == "unexplained":
        return " ".join([*_ending(working), *_nothing_found(working)])
    stated = [line for line in working.parts if not line.is_guess or line.shown_by]
    # A root is told with its figure, and so after all that goes into that.
    stated.sort(key=lambda line: (line.shown_by or line).place)
    words = [_told(line, is_first=line is stated[0]) for line in stated]
    # A slip is never said to have been made: the engine shows only what it would give.
    unsaid = [line.deed for line in working.parts if line not in stated]
    if working.parts and not working.parts[-1].restates:
        words.append(_with_parts(working, len(stated), unsaid))
    elif working.parts:
        words.append("That line is also its answer, so how it came about is not known.")
    if unsaid and working.chance is not None:
        rate = f"{working.chance:.1%}" if working.chance >= 0.001 else "under 0.1%"
        words.append(f"The same search comes as near to {rate} of amounts that no model gave.")
    if working.parts or working.case.output.binary:
        return " ".join([*words, *_ending(working)])
    near = "which is right" if hits(working.end, working.result) else "near the reference"
    return (
        f"The model's working ends at {amount(working.end)}, {near}, but it submitted "
        f"{amount(working.case.answer)}."
    )


def yes_or_no(answer: float, reference: float, test: Threshold | None) -> str:
    given, right = (amount(each, binary=True) for each in (answer, reference))
    said = f"The model said {given}, and the engine says {right}."
    if test is None:
        return said
    return f"{said} {'A test that is met' if reference else 'The test that fails'}: {test.sentence}"


def _with_parts(working: Working, said: int, unsaid: Sequence[str]) -> str:
    binary = working.case.output.binary
    these = {0: [], 1: ["that" if unsaid else "that alone"], 2: ["both"]}.get(
        said, ["all of these"]
    )
    opening = f"With {joined([*these, *unsaid])}, the engine"
    if binary:
        return f"{opening} too says {amount(working.end, binary=True)}."
    whose = "the model's" if working.is_followed else "the working's"
    got, end = amount(working.result), amount(working.end)
    if got == end:
        return f"{opening} gives {whose} {end}."
    if hits(working.result, working.end):
        return f"{opening} gives {got}, within a dollar of {whose} {end}."
    if working.finding == "reproduced":
        return f"{opening} gives {got}, which is {whose} {end} but for rounding."
    rest = amount(abs(round(working.end, 2) - round(working.result, 2)))
    return f"{opening} gives {got}, which leaves {rest} of the way to {whose} {end} unexplained."


def _ending(working: Working) -> Iterator[str]:
    if not working.is_followed:
        binary = working.case.output.binary
        end, answer = (amount(each, binary=binary) for each in (working.end, working.case.answer))
        yield f"The model's working ends at {end}, but it submitted {answer}."


def _nothing_found(working: Working) -> Iterator[str]:
    case = working.case
    if case.output.binary:
        return
    if case.answer and case.answer in (round(case.reference, -places) for places in (1, 2)):
        yield "That may be only the reference, rounded."
        return
    right = [
        f"{_name(line)} ({_value(line, line.value)})"
        for line in working.lines
        if line.is_figure and isinstance(line.value, float) and line.value and line.is_true
    ]
    if right:
        yield f"It agrees with the engine on {joined(right[-_MOST_RIGHT_FIGURES:])}."
    yield "No cause that the engine confirms was found."


def _told(part: Line, *, is_first: bool) -> str:
    """A figure that carries an earlier error is charged only with what it adds to that."""
    line = part.shown_by or part
    root = f"; its figure is what comes out with {part.deed}" if part.shown_by else ""
    if is_first:
        return f"The model {_did(line)}{root}."
    if line.is_figure and line.value and line.error and _is_moved(line):
        by = f"{_value(line, abs(line.error))} {'more' if line.error > 0 else 'less'}"
        right = "is right, but " if line.is_true else ""
        stated = f"{_value(line, line.value)} where {_engine(line)}{root}"
        return f"Its figure for {_name(line)} {right}is {by} than its earlier steps give: {stated}."
    return f"It also {_did(line)}{root}."


def _did(line: Line) -> str:
    if not line.is_figure:
        if line.claim.type == "schedule":
            return f"{line.did}, which makes {_value(line, line.value)} where {_engine(line)}"
        return line.did
    if isinstance(line.value, str | bool):
        return f'took the {_name(line)} as "{line.figure.claimed}" where {_engine(line)}'
    if not line.value:
        return f"had no {_name(line)} where {_engine(line)}"
    label = line.path.label(line.step)
    article = ""
    if label.lower().endswith(_COUNTABLE):
        article = "an " if label.lower().startswith(("a", "e", "i", "o", "ssi")) else "a "
    whose = f" for {line.member}" if line.member else ""
    return f"used {article}{label} of {_value(line, line.value)}{whose} where {_engine(line)}"


def _engine(line: Line) -> str:
    if isinstance(line.engine, str | bool):
        return f'the engine has "{line.figure.engine}"'
    months = line.path.steps[line.step].months.values()
    varies = line.claim.per == "month" and any(len(set(values)) > 1 for values in months)
    value = _value(line, line.engine) + (" on average" if varies else "")
    if _is_moved(line):
        return f"the engine, after the earlier changes, has {value}"
    return f"the engine has {value}"


def _is_moved(line: Line) -> bool:
    true = line.path.value(line.step, line.member)
    return isinstance(line.engine, float) and not hits(line.engine, true)


def _name(line: Line) -> str:
    label = line.path.label(line.step)
    return f"{label} for {line.member}" if line.member else label


def _value(line: Line, value: object) -> str:
    if not isinstance(value, float):
        return f'"{line.figure.claimed}"'
    if not is_money(line.path.steps[line.step]):
        return f"{value * 100:.4g}%" if line.share else f"{value:,.6g}"
    return f"{amount(value / MONTHS)} a month" if line.claim.per == "month" else amount(value)
