"""Find every minimal repair of one output, and each difference's share of the gap.

Benefit cliffs make outputs non-monotonic: a repair can stop being one when more is set right.
So the only proof is to try every subset, and the only saving is to have fewer differences.

A difference that is unread in one situation can be read in another. The search grows a set of
*live* differences until, over every subset of it, the engine reads no other. Then setting any
others right changes nothing that the engine looks at, in any of those situations, so they change
no value and belong to no minimal repair. Likewise it admits any dormant place that loses its true
value in one of those subsets, and goes round again.
"""

from collections.abc import Callable

import attrs

from diagnose._differences.equivalence import ROUNDING
from diagnose._protocols import Output
from diagnose._repairs.counterfactuals import Counterfactuals
from diagnose._repairs.sampling import THOROUGH, THRIFTY, sample
from diagnose._repairs.subsets import Names, exact_shares, minimal, subsets
from diagnose._scores.hits import hits

EXHAUSTIVE_LIMIT = 12
# Up to these sizes, trying every subset costs the engine less than finding out what it reads.
_FEW_DIFFERENCES = 7
_FEW_COMPUTED = 3
# Each computed variable that is set in some situations and not in others doubles the Simulations.
_MANY_COMPUTED = 6
NOTHING: Names = frozenset()


@attrs.frozen(kw_only=True)
class Findings:
    """What the search found. `shares` is None if the engine failed on a counterfactual."""

    searched: Names
    repairs: list[Names]
    complete: bool
    shares: dict[str, float] | None
    sampled: bool
    before: float | None
    after: float | None
    necessary: Names


def search(space: Counterfactuals, output: Output, reference: float, limit: int) -> Findings:
    """Search the differences; if they explain nothing, rounding too; then the dormant places."""

    def right(value: float | None) -> bool:
        return hits(value, reference, binary=output.binary)

    contrast = space.contrast
    findings = _search(space, output, right, contrast.differing, limit)
    if not findings.repairs and ROUNDING in contrast.fixes:
        findings = _search(space, output, right, findings.searched | {ROUNDING}, limit + 1)
    if not findings.repairs and contrast.dormant - findings.searched:
        literal = findings.searched | contrast.dormant
        if right(space.values(output, [literal])[literal]):
            findings = _search(space, output, right, literal, limit)
    return findings


def _search(
    space: Counterfactuals,
    output: Output,
    right: Callable[[float | None], bool],
    searched: Names,
    limit: int,
) -> Findings:
    live = NOTHING
    while True:
        live = _close(space, output, searched, live, limit)
        sets = subsets(live) if len(live) <= limit else [NOTHING, live]
        values = space.values(output, sets)
        if not (strayed := space.strayed(sets) - searched):
            break
        searched |= strayed

    sampled = len(live) > limit
    if sampled:
        effort = THRIFTY if space.computed(live) > _MANY_COMPUTED else THOROUGH
        values, repairs, shares = sample(live, lambda s: space.values(output, s), right, effort)
    else:
        repairs = minimal(names for names in sets if right(values[names]))
        shares = exact_shares(live, values)
    failed = space.failed(output, values)
    return Findings(
        searched=searched,
        repairs=repairs,
        complete=not (sampled or failed),
        shares=None if failed else {name: shares.get(name, 0.0) for name in sorted(searched)},
        sampled=sampled,
        before=values[NOTHING],
        after=values[live],
        necessary=frozenset(name for name in live if not right(values[live - {name}])),
    )


def _close(
    space: Counterfactuals, output: Output, searched: Names, live: Names, limit: int
) -> Names:
    """Grow `live` until the engine reads no other difference in any subset, or past the limit."""
    if len(searched) <= min(_FEW_DIFFERENCES, limit) and space.computed(searched) <= _FEW_COMPUTED:
        return searched
    live |= space.read(output, [NOTHING, searched], searched)
    while live != searched and len(live) <= limit:
        if len(live) + 1 == len(searched) <= limit:
            return searched
        if not (more := space.read(output, subsets(live), searched - live)):
            break
        live |= more
    return live
