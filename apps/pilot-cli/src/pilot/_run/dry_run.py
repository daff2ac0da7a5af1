"""What a start would send and cost, and the smallest effect that it could find."""

import json
from collections.abc import Mapping
from typing import Any

import attrs

from contracts import CellRecord, Preview, preview
from diagnose import detectable_difference, known_total
from pilot._run.design import check_models
from pilot._run.plan import Plan
from pilot._run.problems import Problems
from pilot._run.refusals import checked


@attrs.frozen(kw_only=True)
class CellCost(CellRecord):
    """What one cell would cost, for its `remaining` households. An amount is None with no price."""

    provider: str
    prompt_source: str
    remaining: int
    likely_usd: float | None
    worst_usd: float | None
    reserve_usd: float | None


@attrs.frozen(kw_only=True)
class DryRun:
    """What is left of a study, and what it would cost. An amount is None with no price.

    Attributes
    ----------
    likely_usd, worst_usd
        On the `assumption`, and on top of `spent_usd`.
    reserve_usd
        What must be free for the dearest conversation to begin.
    detectable_difference
        As a share of 1, over so many `comparisons`. It is None where there is nothing to compare.
    warnings
        The missing keys and prices that would refuse a real start.
    first_requests
        By household, the first request of the first cell.
    """

    name: str
    households: int
    spent_usd: float | None
    likely_usd: float | None
    worst_usd: float | None
    reserve_usd: float | None
    budget_usd: float | None
    comparisons: int
    detectable_difference: float | None
    assumption: str
    warnings: tuple[str, ...]
    cells: tuple[CellCost, ...] = attrs.field(repr=False)
    first_requests: Mapping[str, Any] = attrs.field(repr=False)


def dry_run(plan: Plan) -> DryRun:
    with checked(plan) as calculator:
        start = plan.start(plan.cells(calculator))
    study, unready = plan.study, Problems()
    cards = plan.keyed("models", study.models)
    check_models(cards, study.arms, plan.terms, plan.budget_usd, unready)
    # Repeats cost the same, unless some are further on.
    previews: dict[object, Preview] = {}
    costs = []
    for each in start.cells:
        cell, due = each.cell, each.due
        if (key := (each.record.label, tuple(task.id for task in due))) not in previews:
            previews[key] = preview(cell.card, due, limits=cell.limits)
        ahead = previews[key]
        costs.append(
            CellCost(
                **attrs.asdict(each.record),
                provider=cell.provider,
                prompt_source=cell.record_fields["prompt_source"],
                remaining=len(due),
                likely_usd=ahead.likely_usd,
                worst_usd=ahead.worst_usd,
                reserve_usd=ahead.reserve_usd if study.reserve_usd is None else study.reserve_usd,
            )
        )
    models, households = len(study.models), len(study.households)
    # With one arm, what is left to compare is each pair of models.
    comparisons = models * (len(study.arms) - 1) or models * (models - 1) // 2
    smallest = None
    if comparisons and households > 1:
        smallest = detectable_difference(households, repeats=study.repeats, comparisons=comparisons)
    reserves = [cost.reserve_usd for cost in costs if cost.reserve_usd is not None]
    first = next(iter(previews.values()))
    return DryRun(
        name=study.name,
        households=households,
        spent_usd=start.spent_usd,
        likely_usd=known_total(cost.likely_usd for cost in costs),
        worst_usd=known_total(cost.worst_usd for cost in costs),
        reserve_usd=max(reserves, default=None),
        budget_usd=plan.budget_usd,
        comparisons=comparisons,
        detectable_difference=smallest,
        assumption=max((each.assumption for each in previews.values()), key=len),
        warnings=tuple(unready.found),
        cells=tuple(costs),
        first_requests={name: json.loads(body) for name, body in first.bodies.items()},
    )
