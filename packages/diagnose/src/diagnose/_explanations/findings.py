"""From the checked readings of a miss to its marking."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from diagnose._explanations.checker.changes import ALL_LAW
from diagnose._explanations.checker.lines import what_if
from diagnose._explanations.checker.quotes import has_number
from diagnose._explanations.checker.sentences import sentences, yes_or_no
from diagnose._explanations.checker.working import Working
from diagnose._explanations.marking import Figure, Marking
from diagnose._explanations.readings import OWN_READERS, SEARCH, WORKSHEET, Case, Reading
from diagnose._explanations.rounds import Work
from diagnose._protocols import Threshold, WhatIf
from diagnose._scores.hits import hits
from diagnose._wording import amount, joined

# Failing one of these closes only a side door into another program.
_OTHER_PROGRAMS = ("snap", "tanf", "ssi")


def worth(working: Working) -> tuple[float, ...]:
    """How much a checked reading says."""
    left = round(abs(working.remainder)) if working.finding == "located" else 0
    is_guess = working.chance is not None and not working.is_bare
    return working.rank, -left, not is_guess


class Marker:
    """Gathers what is found about one miss. `readings` are those that a diagnosis stores."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.readings: list[Reading] = []
        self._workings: list[Working] = []
        # The label of each convention that moves the reference, by its path; the output with none.
        self._conventions: dict[str, str] = {}
        self._without: float | None = None

    def add(self, workings: Sequence[Working]) -> None:
        """The first is a reader's best. Any other may still tell where the working ends."""
        self._workings += workings
        if workings[0].reading.reader not in (WORKSHEET, SEARCH):
            self.readings.append(workings[0].outcome)

    def find_conventions(self) -> Work[None]:
        """They count only if the reference is no hit on the engine without any of them."""
        case, output = self.case, self.case.output
        labels = {p.path: p.label for s in case.path.live for p in s.parameters if p.convention}
        paths = [ALL_LAW, *labels] if labels else []
        found = yield [(_without(path), output.variables[:1]) for path in paths]
        moved = {
            path: result
            for path, result in zip(paths, map(case.result, found), strict=True)
            if result is not None and not hits(result, case.reference, binary=output.binary)
        }
        if ALL_LAW in moved:
            # Several may each move it by less than a dollar.
            moving = {path: label for path, label in labels.items() if path in moved}
            self._conventions, self._without = moving or labels, moved[ALL_LAW]

    @property
    def is_open(self) -> bool:
        return not self._is_the_boards and self._best.finding != "reproduced"

    @property
    def _is_the_boards(self) -> bool:
        without, case = self._without, self.case
        return without is not None and hits(case.answer, without, binary=case.output.binary)

    @property
    def _best(self) -> Working:
        """Of two that say as much, one from outside wins, in whatever order they were checked."""
        return max(self._workings, key=lambda w: (*worth(w), w.reading.reader not in OWN_READERS))

    def marking(self) -> Marking:
        case, best = self.case, self._best
        if best.finding == "unexplained":
            # Of readings that explain nothing, one may still tell where the working ends.
            best = max(self._workings, key=lambda each: (bool(each.ending), each is best))
        gap, test = round(case.answer - case.reference, 6), _deciding_test(case)
        marking = Marking(
            finding="unexplained",
            explanation=sentences(best),
            gap=gap,
            remainder=gap,
            follows=next((each.follows for each in (best, *self._workings) if each.follows), ""),
            figures=tuple(_figures(best)),
            conventions=self._conventions,
            test=test.sentence if test else None,
            why=case.path.why,
            readings=tuple(self.readings),
        )
        if self._is_the_boards:
            marking = _the_boards(marking, self._without or 0.0, case)
        elif best.finding != "unexplained":
            marking = _explained(marking, best)
        opening = yes_or_no(case.answer, case.reference, test) if case.output.binary else ""
        return attrs.evolve(
            marking,
            explanation=f"{opening} {marking.explanation}".strip(),
            remainder=round(gap - sum(step.effect or 0 for step in marking.steps), 6) + 0.0,
        )


def _explained(marking: Marking, working: Working) -> Marking:
    case, steps = working.case, [line.figure for line in working.parts]
    if not working.is_followed:
        steps.append(
            Figure(
                variable=case.output.variables[0],
                label="submitted answer, beside its working's result",
                claimed=case.answer,
                engine=working.end,
                wrong=True,
                source="worksheet" if working.is_worksheet else "explanation",
                quote=working.ending,
                effect=round(case.answer - working.end, 2),
                cause="the answer is not the result of its working",
                kind="answer_off_working",
                provision="submitted answer",
            )
        )
    largest = max(steps, key=lambda step: abs(step.effect or 0))
    made = [line for line in working.parts if not line.is_outside and not line.restates]
    outside = sum(line.effect or 0 for line in working.parts if line not in made)
    is_read = any(line.quote for line in working.lines) or not working.is_followed
    return attrs.evolve(
        marking,
        finding=working.finding,
        kind=largest.kind,
        provision=largest.provision,
        reader=working.reading.reader if is_read else SEARCH,
        steps=tuple(steps),
        chance=working.chance,
        others=tuple(map(sentences, working.others)),
        result=round(working.result - outside, 2) if made else None,
        witness=_witness(case, what_if(made)) if made else None,
    )


def _the_boards(marking: Marking, without: float, case: Case) -> Marking:
    step = Figure(
        variable=next(iter(marking.conventions)),
        label="the board's conventions",
        claimed=round(without, 2),
        engine=case.reference,
        wrong=True,
        source="hypothesis",
        effect=round(without - case.reference, 2),
        cause="a convention of the board that its prompt does not state",
    )
    said = "answer" if case.output.binary else amount(case.answer)
    return attrs.evolve(
        marking,
        finding="reproduced",
        blame="board",
        reader=SEARCH,
        explanation=f"The reference rests on the board's own value for {joined(marking.tables)}, "
        f"which its prompt does not state. Without the board's conventions, the engine gives the "
        f"model's {said}.",
        figures=tuple(figure for figure in marking.figures if not figure.wrong),
        steps=(step,),
        result=round(without, 2),
        witness=_witness(case, _without(ALL_LAW)),
    )


def _figures(working: Working) -> Iterator[Figure]:
    """A figure of an explanation is shown as wrong only if it is charged."""
    parts = working.parts if working.finding != "unexplained" else []
    roots = {n.shown_by.claim: n.figure for n in parts if n.shown_by}
    for line in (line for line in working.lines if not line.is_guess):
        if line.claim in roots and roots[line.claim].source != "hypothesis":
            yield roots[line.claim]
        elif line in parts:
            yield line.figure
        elif working.is_worksheet:
            yield attrs.evolve(line.figure, effect=None)
        # An explanation names many things only to say, rightly, that they do not apply.
        elif line.is_figure and line.value and not line.wrong and (parts or line.is_true):
            yield line.figure


def _deciding_test(case: Case) -> Threshold | None:
    """A no may fail several tests, and a yes passes them all. Tests of the program's own come
    first, then those of means, then one whose limit the model names, and then the nearest."""
    path = case.path

    def unlikeliness(test: Threshold) -> tuple[bool, bool, bool]:
        unit = path.steps[test.compared].unit or "" if test.compared in path.steps else ""
        return (
            any(p in test.step and p not in path.result.variable for p in _OTHER_PROGRAMS),
            not unit.startswith(("/1", "currency")),
            not has_number(case.explanation, round(test.limit, 2)),
        )

    tests = (test for test in path.derivation.tests if test.passed == bool(case.reference))
    return min(tests, key=unlikeliness, default=None) if case.output.binary else None


def _without(path: str) -> WhatIf:
    return {"parameters": [{"path": path, "conventions": False}]}


def _witness(case: Case, changes: WhatIf) -> dict[str, Any]:
    return {
        "situation": copy.deepcopy(case.situation),
        "variables": [case.output.variables[0]],
        "period": str(case.household.year),
        "what_if": changes,
    }
