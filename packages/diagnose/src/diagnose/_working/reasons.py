"""Why a figure is wrong, where its error is exactly something that has a name.

"Taxable income is $6,000 too high" is true, but "the senior deduction was left out" is what a tax
preparer would say. A reason only renames a wrong figure: it never changes an effect or a finding.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from diagnose._differences.situations import GROUPS, PEOPLE
from diagnose._explanations.path import Path, is_money, total
from diagnose._protocols import Situation, Values
from diagnose._scores.hits import hits
from diagnose._working.figures import MONTHS, Claim
from diagnose._working.reading.vocabulary import Vocabulary

_MOST_PARTS = 16
_MOST_CHECKS = 3
# Errors and listed amounts are both often round, and would meet by chance.
_ROUND = 50


@attrs.frozen
class Reason:
    """`remark` follows the figure in a sentence. With the steps of `check` forced, the engine must
    give the figure."""

    cause: str
    remark: str
    check: Sequence[Mapping[str, Any]] = ()


def listed_amounts(situation: Situation) -> Iterator[tuple[float, str]]:
    """Each amount of a household, for one member and for all together, with its name."""
    for table in (*GROUPS, PEOPLE):
        totals: dict[str, float] = {}
        for facts in situation[table].values():
            for variable, dated in facts.items():
                for value in dated.values() if isinstance(dated, Mapping) else ():
                    if isinstance(value, int | float):
                        name = variable.replace("_", " ")
                        totals[name] = totals.get(name, 0) + abs(value)
                        yield round(abs(value)), name
        yield from ((round(value), name) for name, value in totals.items())


def parts_of(claim: Claim, claims: Sequence[Claim], path: Path) -> list[str]:
    """The amounts that go into this figure, and that the model gives no figure for."""
    steps = path.deciding(claim.variable, short_of=[other.variable for other in claims])
    parts = (step.variable for step in steps if is_money(step) and total(step.values))
    return list(itertools.islice(parts, _MOST_PARTS))


def likely_reasons(
    claim: Claim,
    engine: float,
    claims: Sequence[Claim],
    vocabulary: Vocabulary,
    values: Values,
    amounts: Mapping[float, str],
) -> list[Reason]:
    """`values` are the engine's with the earlier figures forced."""
    if not claim.value:
        return []
    path = vocabulary.path
    parts = {part: total(values.get(part)) or 0.0 for part in parts_of(claim, claims, path)}
    return [
        *_earlier_year(claim, engine, path),
        *itertools.islice(_left_out(claim, engine, parts, vocabulary), _MOST_CHECKS),
        *_listed_amount(claim, engine, path, amounts),
    ]


def _earlier_year(claim: Claim, engine: float, path: Path) -> Iterator[Reason]:
    """Where the step is simply a parameter's value."""
    times = MONTHS if path.steps[claim.variable].monthly else 1
    same = (s for s in path.deciding(claim.variable) if hits(total(s.values), engine))
    for step in (path.steps[claim.variable], *same):
        for parameter in step.parameters:
            if not math.isclose(parameter.value * times, engine, rel_tol=0.02):
                continue
            for year in sorted(parameter.earlier, reverse=True):
                if hits(parameter.earlier[year] * times, claim.value):
                    yield Reason(f"an earlier year's {claim.label}", f"the amount for {year}")
                    return


def _left_out(
    claim: Claim, engine: float, parts: Mapping[str, float], vocabulary: Vocabulary
) -> Iterator[Reason]:
    path = vocabulary.path
    error, slack = abs(claim.value - engine), max(claim.rounding, path.slack(claim.variable))
    # One amount passes through several steps. A usual name says most, and a person's least.
    ranked = sorted(
        parts, key=lambda p: (not vocabulary.is_usual(p), path.steps[p].entity == "person")
    )
    distinct = {round(parts[part]): part for part in reversed(ranked)}.values()
    for chosen in (*zip(ranked), *itertools.combinations(sorted(distinct), 2)):
        if abs(abs(math.fsum(parts[part] for part in chosen)) - error) <= slack:
            labels = " and ".join(vocabulary.label(part) for part in chosen)
            yield Reason(
                f"{labels} left out",
                f"as if the {labels} were left out",
                [{"variable": part, "value": 0.0} for part in chosen],
            )


def _listed_amount(
    claim: Claim, engine: float, path: Path, amounts: Mapping[float, str]
) -> Iterator[Reason]:
    error = claim.value - engine
    near = (a for a in amounts if a % _ROUND and a > _ROUND and hits(abs(error), a))
    amount = next(near, None)
    if amount and "income" in claim.label and path.rests_on_amounts(claim.variable):
        name, way = amounts[amount], "added to" if error > 0 else "taken off"
        yield Reason(f"{name} {way} income", f"as if the {name} were {way} income")
