"""What is left of a start, and what it would cost, with no key and no request."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import asdict, field, frozen

from contracts._directory.cell_start import CellStart
from contracts._directory.places import CellRecord
from contracts._journal.reading import total_cost
from contracts._run.preview import Preview, preview


@frozen(kw_only=True)
class CellCost(CellRecord):
    """What one cell would cost, for its `remaining` tasks. An amount is None with no price."""

    provider: str
    prompt_source: str | None
    remaining: int
    likely_usd: float | None
    worst_usd: float | None
    reserve_usd: float | None


@frozen(kw_only=True)
class Forecast:
    """What all the cells would cost. An amount is None if a model has no price.

    Attributes
    ----------
    likely_usd, worst_usd
        On the `assumption`, and on top of `spent_usd`.
    reserve_usd
        What must be free for the dearest conversation to begin.
    first_requests
        By task id, the first request of the first cell.
    """

    spent_usd: float | None
    likely_usd: float | None
    worst_usd: float | None
    reserve_usd: float | None
    budget_usd: float | None
    assumption: str
    cells: tuple[CellCost, ...] = field(repr=False)
    first_requests: Mapping[str, Any] = field(repr=False)


def forecast(
    cells: Sequence[CellStart], spent_usd: float | None, budget_usd: float | None
) -> Forecast:
    # Repeats cost the same, unless some are further on.
    previews: dict[object, Preview] = {}
    costs = []
    for each in cells:
        cell, due, record = each.cell, each.due, each.record
        if (key := (record.model, record.arm, tuple(task.id for task in due))) not in previews:
            previews[key] = preview(cell.card, due, limits=cell.limits)
        ahead = previews[key]
        costs.append(
            CellCost(
                **asdict(record),
                provider=cell.provider,
                prompt_source=cell.record_fields.get("prompt_source"),
                remaining=len(due),
                likely_usd=ahead.likely_usd,
                worst_usd=ahead.worst_usd,
                reserve_usd=ahead.reserve_usd if cell.reserve_usd is None else cell.reserve_usd,
            )
        )
    reserves = [cost.reserve_usd for cost in costs if cost.reserve_usd is not None]
    first = next(iter(previews.values()))
    return Forecast(
        spent_usd=spent_usd,
        likely_usd=total_cost(cost.likely_usd for cost in costs),
        worst_usd=total_cost(cost.worst_usd for cost in costs),
        reserve_usd=max(reserves, default=None),
        budget_usd=budget_usd,
        assumption=max((each.assumption for each in previews.values()), key=len),
        cells=tuple(costs),
        first_requests={name: json.loads(body) for name, body in first.bodies.items()},
    )
