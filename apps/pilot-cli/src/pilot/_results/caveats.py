"""What a reader must know before quoting a score. Every place that shows one prints these."""

from collections import Counter
from collections.abc import Sequence

from pilot._results.run_records import RunRecords
from pilot._results.scored_run import ScoredRun
from pilot._screens.figures import counted, plural, spend

SIMULATED = "Simulated: scripted stand-ins gave these answers. They say nothing of any real model."
TOOL_MADE_THE_REFERENCES = (
    "The tool is the engine that made the references, so an arm with the tool measures whether a "
    "model can drive it, not whether the model knows the law."
)
NOT_A_BOARD_CONDITION = "The pilot is not a board condition, and these are not board scores."
RENDERED = (
    "The prompts were rendered here and are not the board's own, so these scores are not "
    "comparable with the board's frozen answers or with PolicyBench's published scores."
)
DRIFT = (
    "The run was started with --allow-drift: the calculator may not give the references, "
    "so a miss may be the engine's and not the model's."
)
COMPLETE_ONLY = (
    "--complete-only selects on the outcome: it leaves out the households that the model failed "
    "to finish, which flatters the score."
)


def caveats_of_runs(runs: Sequence[RunRecords]) -> list[str]:
    notes = [SIMULATED] if any(run.simulated for run in runs) else []
    for run in runs:
        name = run.label if len(runs) == 1 else f"{run.label} in {run.directory.path.name}"
        if run.waiting:
            statuses = counted(Counter(record.status for record in run.waiting))
            notes.append(
                f"Left out of {name}, as not the model's doing: {statuses}. "
                "The same `pilot run` takes those households up again."
            )
        if unbilled := _counted_at_worst(run):
            notes.append(
                f"{spend(unbilled)} of the cost of {name} is a worst case, for requests whose "
                "usage never came back. Their tokens are not counted."
            )
        if run.damaged:
            notes.append(f"Left out of {name}: {plural(len(run.damaged), 'damaged record')}.")
    if any(run.rendered_prompts for run in runs):
        notes.append(RENDERED)
    if any(run.drift_allowed for run in runs):
        notes.append(DRIFT)
    if any(run.arm != "none" for run in runs):
        notes.append(TOOL_MADE_THE_REFERENCES)
    return [*notes, NOT_A_BOARD_CONDITION]


def caveats_of_score(run: ScoredRun) -> list[str]:
    notes = caveats_of_runs(run.runs)
    if run.complete_only:
        notes.insert(int(run.simulated), COMPLETE_ONLY)
    if run.arm1 and len(run.arm1.households) < len(run.arm2.households):
        notes.insert(
            int(run.simulated),
            f"The baseline has only {len(run.arm1.households)} of the {len(run.arm2.households)} "
            "scored households. Its score, the difference and the flips cover those alone.",
        )
    return notes


def _counted_at_worst(run: RunRecords) -> float:
    return sum(totals.estimated_cost_usd + totals.unsettled_cost_usd for totals in run.attempts)
