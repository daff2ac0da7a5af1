"""What a study would cost, and the smallest effect that it could find."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from contracts import Preview, preview
from diagnose import detectable_difference
from pilot._run.running import Start
from pilot._run.study.directory import CellRecord, known_total
from pilot._run.study.file import Study
from pilot._run.study.running import cell_record


@attrs.frozen(kw_only=True)
class CellAhead(CellRecord):
    """The costs are those of the households that are still to be asked."""

    provider: str
    remaining: int
    likely_usd: float | None
    worst_usd: float | None
    reserve_usd: float | None


@attrs.frozen(kw_only=True)
class StudyAhead:
    """`detectable_difference` is a share of 1, and None where there is nothing to compare."""

    name: str
    households: int
    spent_usd: float | None
    likely_usd: float | None
    worst_usd: float | None
    budget_usd: float | None
    comparisons: int
    detectable_difference: float | None
    assumption: str
    cells: tuple[CellAhead, ...]


def look_ahead(
    study: Study, folder: Path, starts: Sequence[Start], retired: Sequence[CellRecord]
) -> StudyAhead:
    # Repeats cost the same, unless some are further on.
    previews: dict[object, Preview] = {}
    cells = []
    for start in starts:
        plan, due = start.plan, start.due
        if (key := (plan.label, tuple(task.id for task in due))) not in previews:
            previews[key] = preview(plan.card, due, limits=plan.arm.limits)
        ahead = previews[key]
        cells.append(
            CellAhead(
                **attrs.asdict(cell_record(folder, start, start.before.spent_usd)),
                provider=plan.provider,
                remaining=len(due),
                likely_usd=ahead.likely_usd,
                worst_usd=ahead.worst_usd,
                reserve_usd=ahead.reserve_usd if plan.reserve_usd is None else plan.reserve_usd,
            )
        )
    models, households = len(study.models), len(study.households)
    # With one arm, what is left to compare is each pair of models.
    comparisons = models * (len(study.arms) - 1) or models * (models - 1) // 2
    detectable = None
    if comparisons and households > 1:
        detectable = detectable_difference(
            households, repeats=study.repeats, comparisons=comparisons
        )
    return StudyAhead(
        name=study.name,
        households=households,
        spent_usd=known_total(cell.spent_usd for cell in (*cells, *retired)),
        likely_usd=known_total(cell.likely_usd for cell in cells),
        worst_usd=known_total(cell.worst_usd for cell in cells),
        budget_usd=starts[0].plan.budget_usd,
        comparisons=comparisons,
        detectable_difference=detectable,
        assumption=ahead.assumption,
        cells=tuple(cells),
    )
