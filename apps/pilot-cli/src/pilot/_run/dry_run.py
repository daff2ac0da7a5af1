"""What a start would send and cost, and the smallest effect that it could find."""

import attrs

from contracts import Forecast
from diagnose import detectable_difference
from pilot._run.arm_file import no_problems
from pilot._run.design import check_models
from pilot._run.plan import Plan
from pilot._run.refusals import checked


@attrs.frozen(kw_only=True)
class DryRun(Forecast):
    """What is left of a study, with its cost as in a `contracts.Forecast`.

    Attributes
    ----------
    detectable_difference
        As a share of 1, over so many `comparisons`. It is None where there is nothing to compare.
    warnings
        The missing keys and prices that would refuse a real start.
    """

    name: str
    households: int
    comparisons: int
    detectable_difference: float | None
    warnings: tuple[str, ...]


def dry_run(plan: Plan) -> DryRun:
    with checked(plan) as calculator:
        start = plan.start(plan.cells(calculator))
    study, unready = plan.study, no_problems()
    cards = plan.keyed("models", study.models)
    check_models(cards, study.arms, plan.terms, plan.budget_usd, unready)
    models, households = len(study.models), len(study.households)
    # With one arm, what is left to compare is each pair of models.
    comparisons = models * (len(study.arms) - 1) or models * (models - 1) // 2
    smallest = None
    if comparisons and households > 1:
        smallest = detectable_difference(households, repeats=study.repeats, comparisons=comparisons)
    return DryRun(
        **attrs.asdict(start.forecast(), recurse=False),
        name=study.name,
        households=households,
        comparisons=comparisons,
        detectable_difference=smallest,
        warnings=tuple(unready.found),
    )
