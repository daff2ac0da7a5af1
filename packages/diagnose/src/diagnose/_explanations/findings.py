"""From a checked reading to the marking of its miss."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from diagnose._differences.situations import normal_form
from diagnose._explanations.checker.changes import ALL_LAW
from diagnose._explanations.checker.checking import Checked
from diagnose._explanations.checker.lines import what_if
from diagnose._explanations.checker.quotes import Text
from diagnose._explanations.checker.sentences import sentences, yes_or_no
from diagnose._explanations.marking import Figure, Marking
from diagnose._explanations.readings import SEARCH, Case, Reading
from diagnose._explanations.rounds import Work
from diagnose._protocols import Threshold, WhatIf
from diagnose._scores.hits import hits
from diagnose._wording import amount, joined

# Failing one of these closes only a side door into another program.
_OTHER_PROGRAMS = ("snap", "tanf", "ssi")


@attrs.frozen
class Conventions:
    """The label of each convention that moves a reference, by its path; the output without any."""

    paths: Mapping[str, str]
    without: float

    def explain(self, case: Case) -> bool:
        return hits(case.answer, self.without, binary=case.output.binary)


def conventions_of(case: Case) -> Work[Conventions | None]:
    """None unless the reference is no hit on the engine without the board's conventions."""
    path, output = case.path, case.output
    steps = (s for name, s in path.steps.items() if name in path.bearing or s is path.result)
    labels = {
        each.path: each.label for step in steps for each in step.parameters if each.convention
    }
    if not labels:
        return None
    found = yield [(_without(name), output.variables[:1]) for name in (ALL_LAW, *labels)]
    results = zip((ALL_LAW, *labels), (output.read(v, output.person) for v in found), strict=True)
    moved = {
        name: result
        for name, result in results
        if result is not None and not hits(result, case.reference, binary=output.binary)
    }
    if ALL_LAW not in moved:
        return None
    # Several may each move it by less than a dollar.
    moving = {name: label for name, label in labels.items() if name in moved}
    return Conventions(moving or labels, moved[ALL_LAW])


def marking_of(
    best: Checked,
    found: Sequence[Checked],
    conventions: Conventions | None,
    readings: Sequence[Reading],
) -> Marking:
    """`found` are all the readings that were checked, of which any may tell `follows`."""
    case = best.working.case
    if best.finding == "unexplained":
        # Of readings that explain nothing, one may still tell where the working ends.
        best = max(found, key=lambda each: (bool(each.working.ending), each is best))
    follows = next(filter(None, (each.follows for each in (best, *found))), "")
    gap, test = round(case.answer - case.reference, 6), _deciding_test(case)
    marking = Marking(
        finding="unexplained",
        explanation=sentences(best),
        gap=gap,
        remainder=gap,
        follows=follows,  # type: ignore[arg-type]
        figures=tuple(_figures(best)),
        conventions=dict(conventions.paths) if conventions else {},
        test=test.sentence if test else None,
        why=case.path.why,
        readings=tuple(readings),
    )
    if conventions and conventions.explain(case):
        marking = _the_boards(marking, conventions, case)
    elif best.finding != "unexplained":
        marking = _explained(marking, best)
    opening = yes_or_no(case.answer, case.reference, test) if case.output.binary else ""
    return attrs.evolve(
        marking,
        explanation=f"{opening} {marking.explanation}".strip(),
        remainder=round(gap - sum(step.effect or 0 for step in marking.steps), 6) + 0.0,
    )


def _explained(marking: Marking, checked: Checked) -> Marking:
    working, case = checked.working, checked.working.case
    steps = [line.figure for line in checked.parts]
    if not working.is_followed:
        steps.append(
            Figure(
                variable=case.output.variables[0],
                label="submitted answer, beside its working's result",
                claimed=case.answer,
                engine=working.end,
                wrong=True,
                source=checked.source,
                quote=working.ending,
                effect=round(case.answer - working.end, 2),
                cause="the answer is not the result of its working",
                kind="answer_off_working",
                provision="submitted answer",
            )
        )
    largest = max(steps, key=lambda step: abs(step.effect or 0))
    made = [line for line in checked.parts if not line.is_outside and not line.restates]
    outside = sum(line.effect or 0 for line in checked.parts if line not in made)
    is_read = any(line.quote for line in working.lines) or not working.is_followed
    return attrs.evolve(
        marking,
        finding=checked.finding,
        kind=largest.kind,
        provision=largest.provision,
        reader=checked.reading.reader if is_read else SEARCH,
        steps=tuple(steps),
        chance=checked.chance,
        others=tuple(map(sentences, checked.others)),
        result=round(checked.result - outside, 2) if made else None,
        witness=_witness(case, what_if(made)) if made else None,
    )


def _the_boards(marking: Marking, conventions: Conventions, case: Case) -> Marking:
    step = Figure(
        variable=next(iter(conventions.paths)),
        label="the board's conventions",
        claimed=round(conventions.without, 2),
        engine=case.reference,
        wrong=True,
        source="hypothesis",
        effect=round(conventions.without - case.reference, 2),
        cause="a convention of the board that its prompt does not state",
    )
    # What follows a comma in a parameter's label says which line of its table it is.
    tables = dict.fromkeys(label.partition(",")[0] for label in conventions.paths.values())
    said = "answer" if case.output.binary else amount(case.answer)
    return attrs.evolve(
        marking,
        finding="reproduced",
        blame="board",
        reader=SEARCH,
        explanation=f"The reference rests on the board's own value for {joined(list(tables))}, "
        f"which its prompt does not state. Without the board's conventions, the engine gives the "
        f"model's {said}.",
        figures=tuple(figure for figure in marking.figures if not figure.wrong),
        steps=(step,),
        result=round(conventions.without, 2),
        witness=_witness(case, _without(ALL_LAW)),
    )


def _figures(checked: Checked) -> Iterator[Figure]:
    """A figure of an explanation is shown as wrong only if it is charged."""
    parts = checked.parts if checked.finding != "unexplained" else []
    roots = {n.shown_by.claim: n.figure for n in parts if n.shown_by}
    for line in (line for line in checked.working.lines if line.source != "hypothesis"):
        if line.claim in roots and roots[line.claim].source != "hypothesis":
            yield roots[line.claim]
        elif line in parts:
            yield line.figure
        elif line.source == "worksheet":
            yield attrs.evolve(line.figure, effect=None)
        # An explanation names many things only to say, rightly, that they do not apply.
        elif line.is_figure and line.value and not line.wrong and (parts or line.is_true):
            yield line.figure


def _deciding_test(case: Case) -> Threshold | None:
    """A no may fail several tests, and a yes passes them all. Tests of the program's own come
    first, then those of means, then one whose limit the model names, and then the nearest."""
    if not case.output.binary:
        return None
    path, text = case.path, Text(case.explanation)

    def unlikeliness(test: Threshold) -> tuple[bool, bool, bool]:
        unit = path.steps[test.compared].unit or "" if test.compared in path.steps else ""
        return (
            any(p in test.step and p not in path.result.variable for p in _OTHER_PROGRAMS),
            not unit.startswith(("/1", "currency")),
            not text.has(round(test.limit, 2)),
        )

    tests = (test for test in path.derivation.tests if test.passed == bool(case.reference))
    return min(tests, key=unlikeliness, default=None)


def _without(path: str) -> WhatIf:
    return {"parameters": [{"path": path, "conventions": False}]}


def _witness(case: Case, changes: WhatIf) -> dict[str, Any]:
    household = case.household
    return {
        "situation": normal_form(household.situation, household.year),
        "variables": [case.output.variables[0]],
        "period": str(household.year),
        "what_if": changes,
    }
