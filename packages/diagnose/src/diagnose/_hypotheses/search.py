"""Tries the slips that models make on every miss of one household, in one call of the engine.

A search of hundreds of slips will come near many amounts by luck. So a slip that gives the answer
is reported only if the same search seldom comes as near to amounts that no model gave.
"""

import json
from collections.abc import Mapping, Sequence

import attrs

from diagnose._hypotheses import families, stated_numbers
from diagnose._hypotheses.hypothesis import Answer, Hypothesis
from diagnose._hypotheses.listed_amounts import Listed, amount_slips, listed_amounts
from diagnose._hypotheses.matching import chance, gives, is_finding
from diagnose._hypotheses.slips import FAMILIES, Slip, Working, is_money
from diagnose._hypotheses.support import Text
from diagnose._protocols import Derivation, Deriving, Describing, Household, Values, WhatIf
from diagnose._scores.hits import hits
from diagnose._wording import amount

_MOST_LISTED = 4


@attrs.frozen
class _Search:
    """The slips that are tried on one answer."""

    answer: Answer
    slips: list[Slip]

    def what_if(self, slip: Slip | None = None) -> WhatIf:
        steps = [*self.answer.forced, *(slip.steps if slip else ())]
        parts = {"steps": steps, "parameters": list(slip.parameters if slip else ())}
        return {name: part for name, part in parts.items() if part}


def try_hypotheses(
    household: Household,
    evaluator: Deriving,
    derivations: Mapping[str, Derivation],
    answers: Sequence[Answer],
) -> list[tuple[Hypothesis, ...]]:
    """For each answer, the slips that are findings, likeliest first."""
    if not answers:
        return []
    describe = evaluator.variable if isinstance(evaluator, Describing) else lambda _: None
    listed = listed_amounts(household, describe)
    outputs = {answer.output.key: answer.output for answer in answers}
    workings = {key: Working(derivations[key]) for key in outputs}
    usual = {key: _usual(working, listed, household.year) for key, working in workings.items()}
    searches = [_plan(a, workings[a.output.key], usual[a.output.key], listed) for a in answers]
    # Models share every slip that does not come from their own words.
    rows = {_key(w): w for s in searches for w in map(s.what_if, (None, *s.slips))}
    variables = list(dict.fromkeys(output.variables[0] for output in outputs.values()))
    evaluations = evaluator.what_if(dict(household.situation), list(rows.values()), variables)
    values = {key: evaluation.values for key, evaluation in zip(rows, evaluations, strict=True)}
    return [_findings(search, values) for search in searches]


def _usual(working: Working, listed: list[Listed], year: int) -> list[Slip]:
    return [
        *families.without_conventions(working),
        *families.earlier_years(working, year),
        *amount_slips(working, listed),
        *families.amounts_left_out(working),
        *families.tests_turned(working),
        *families.other_filing_statuses(working),
        *families.miscounts(working),
    ]


def _plan(answer: Answer, working: Working, usual: list[Slip], listed: list[Listed]) -> _Search:
    text = Text(answer.explanation)
    # An explanation may hold these without any slip.
    known = [answer.value, *(v for each in listed for v in (each.total, *each.values.values()))]
    slips = [slip for slip in usual if not slip.enters <= answer.settled]
    if not _needs_support(answer):
        # Only words can tell one test that was applied from another.
        slips = [slip for slip in slips if not slip.named_as]
    if answer.forced:
        # These rows are one answer's alone, and a second slip needs to be a common one.
        slips = [slip for slip in slips if slip.family in ("earlier_year", "step_left_out")]
    if _needs_support(answer):
        known += [working.total(step) for step in working.live if is_money(step)]
        result = working.result.variable
        quotes = ((slip, text.showing(slip, result, known)) for slip in slips)
        slips = [attrs.evolve(slip, quote=quote) for slip, quote in quotes if quote]
    else:
        slips += stated_numbers.as_steps(working, text, known, answer.settled)
        slips += stated_numbers.as_rates(working, text, answer.settled)
    return _Search(answer, slips)


def _needs_support(answer: Answer) -> bool:
    return answer.output.binary or answer.value == 0


def _findings(search: _Search, values: Mapping[str, Values]) -> tuple[Hypothesis, ...]:
    answer, output = search.answer, search.answer.output

    def result_of(slip: Slip | None) -> float | None:
        return output.read(values[_key(search.what_if(slip))], output.person)

    def fits(result: float) -> bool:
        if _needs_support(answer):
            return hits(answer.value, result, binary=output.binary)
        return gives(result, answer.value)

    start = result_of(None)
    if start is None or hits(answer.value, start, binary=output.binary):
        return ()
    results = {slip: result for slip in search.slips if (result := result_of(slip)) is not None}
    moved = {slip: result for slip, result in results.items() if abs(result - start) > 0.005}
    found: dict[str, Hypothesis] = {}
    fitted: dict[str, set[str]] = {family: set() for family in FAMILIES}
    for slip in sorted(moved, key=lambda slip: _rank(slip, moved[slip], answer.value)):
        if slip.cause in found or not fits(moved[slip]):
            continue
        is_idle = not slip.said_better_at.isdisjoint(fitted[slip.family])
        fitted[slip.family] |= slip.enters
        if is_idle:
            continue
        luck = None
        if not _needs_support(answer):
            luck = chance(moved.values(), answer.value, moved[slip], start)
            if not is_finding(luck, moved[slip], answer.value):
                continue
        found[slip.cause] = _hypothesis(search, slip, moved[slip], start, luck)
    return tuple(found.values())[:_MOST_LISTED]


def _rank(slip: Slip, result: float, answer: float) -> tuple[float, int]:
    """To the half dollar, the nearest first; among those, the likeliest family."""
    return round(abs(result - answer) * 2 - 0.49), FAMILIES.index(slip.family)


def _hypothesis(
    search: _Search, slip: Slip, result: float, start: float, luck: float | None
) -> Hypothesis:
    answer, binary = search.answer, search.answer.output.binary
    given, got = (("yes" if x else "no") if binary else amount(x) for x in (answer.value, result))
    outcome = f"the model's {given}" if got == given else f"{got}, against the model's {given}"
    if luck is None:
        ground = f'The explanation says "{slip.quote}".'
    else:
        rate = f"{luck:.1%}" if luck >= 0.001 else "under 0.1%"
        ground = f"The same search comes as near to {rate} of amounts that no model gave."
    opening = f"With {slip.deed}{' as well' if answer.forced else ''}"
    return Hypothesis(
        family=slip.family,
        cause=slip.cause,
        variable=slip.variable,
        label=slip.label,
        claimed=_rounded(slip.claimed),
        engine=_rounded(slip.engine),
        result=result,
        effect=result - start,
        chance=luck,
        quote=slip.quote,
        sentence=f"{opening}, the engine gives {outcome}. {ground}",
        what_if=search.what_if(slip),
    )


def _rounded(value: float | str | None) -> float | str | None:
    """Money to the cent. A rate keeps its places."""
    return round(value, 2 if abs(value) >= 1 else 6) if isinstance(value, float) else value


def _key(what_if: WhatIf) -> str:
    return json.dumps(what_if, sort_keys=True, default=dict)
