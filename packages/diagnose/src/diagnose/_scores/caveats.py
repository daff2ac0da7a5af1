"""What a reader must know before quoting a score. Every place that shows one prints these."""

from collections import Counter
from collections.abc import Iterator

from diagnose._records.record import UNKNOWN_MODEL
from diagnose._runs.conditions import undated
from diagnose._runs.run import Run
from diagnose._scores.rescoring import Rescoring
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.searches import Contamination
from diagnose._wording import listed, plural, points

_SIMULATED = "Simulated: scripted stand-ins gave these answers. They say nothing of any real model."
_TOOL_MADE_THE_REFERENCES = (
    "The tool is the engine that made the references, so an arm with the tool measures whether a "
    "model can drive it, not whether the model knows the law."
)
_NOT_A_BOARD_CONDITION = "The pilot is not a board condition, and these are not board scores."
_RENDERED = (
    "The prompts were rendered here and are not the board's own, so these scores are not "
    "comparable with the board's frozen answers or with PolicyBench's published scores."
)
_DRIFT = (
    "The run was started with --allow-drift: the calculator may not give the references, "
    "so a miss may be the engine's and not the model's."
)
_COMPLETE_ONLY = (
    "--complete-only selects on the outcome: it leaves out the households that the model failed "
    "to finish, which flatters the score."
)
_OLD_CALCULATOR = (
    "The model's calculator was the earlier engine, so an answer that it copied rightly can miss "
    "a reference that has since moved."
)


def caveats_of(*runs: Run) -> tuple[str, ...]:
    """What must be said wherever the answers of these runs are shown."""
    labels = Counter(run.label for run in runs)
    notes = [_SIMULATED] if any(run.simulated for run in runs) else []
    for run in runs:
        notes += _of_one(run, run.label if labels[run.label] == 1 else f"{run.label} in {run.path}")
    notes += filter(None, map(serving_note, runs))
    for note, applies in (
        (_RENDERED, any(run.rendered_prompts for run in runs)),
        (_DRIFT, any(run.drift_allowed for run in runs)),
        (_TOOL_MADE_THE_REFERENCES, any(run.has_calculator for run in runs)),
        (_NOT_A_BOARD_CONDITION, not all(run.imported for run in runs)),
    ):
        notes += [note] * applies
    return tuple(dict.fromkeys(notes))


def serving_note(run: Run) -> str | None:
    """A warning if another model answered than was asked, or a note if snapshots of it did."""
    asked, served = run.conditions.get("model_id"), run.served_models
    if not served:
        return None
    counts = listed([f"{name} ({plural(n, 'household')})" for name, n in served.items()], 5)
    if len(set(map(undated, served))) > 1:
        return f"The served model changed: {run.label} pools the answers of {counts}."
    if asked and undated(asked) not in map(undated, served):
        return f"Another model was served: {run.label} asked for {asked} and got {counts}."
    if len(served) > 1 or (asked and asked not in served):
        return f"{run.label} was served as {counts}."
    return None


def caveats_of_score(
    scored: ScoredRun, absent: int, rescored: Rescoring | None, contamination: Contamination | None
) -> list[str]:
    own = [_COMPLETE_ONLY] * scored.complete_only
    paired, every = scored.baseline_score, len(scored.score.households)
    if paired and len(paired.households) < every:
        own.append(
            f"The baseline has only {len(paired.households)} of the {every} scored households. "
            "Its score, the difference and the flips cover those alone."
        )
    if absent:
        own.append(absence_note(scored.label, absent, len(scored.score.rows)))
    if rescored:
        own.append(rescoring_note(scored.label, rescored))
        own += [_OLD_CALCULATOR] * scored.run.has_calculator
    if contamination and contamination.households:
        own.append(contamination_note(scored.label, contamination))
    general, first = caveats_of(*scored.runs), int(scored.simulated)
    return [*general[:first], *own, *general[first:]]


def absence_note(name: str, absent: int, outputs: int) -> str:
    return f"{name} has no row for {absent:,} of {outputs:,} scored outputs. Each counts as a miss."


def rescoring_note(name: str, rescored: Rescoring) -> str:
    gained = sum(change.hit for change in rescored.changed_sides)
    return (
        f"Rescored: {name} was run on the earlier board {rescored.run_on[:12]}. On this one, "
        f"{plural(gained, 'answer')} became right and {len(rescored.changed_sides) - gained:,} "
        "became wrong."
    )


def contamination_note(name: str, found: Contamination) -> str:
    without = found.score_without
    return (
        f"Contaminated: the searches of {name} mention the benchmark in "
        f"{plural(len(found.households), 'household')} ({listed(found.households)}). "
        + ("No other is left." if without is None else f"Without them it scores {points(without)}.")
    )


def _of_one(run: Run, name: str) -> Iterator[str]:
    if run.waiting:
        statuses = Counter(record.status for record in run.waiting)
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
        yield (
            f"Left out of {name}, as not the model's doing: {counts}. "
            "The command that made the run takes those households up again."
        )
    if run.reopened:
        scenario_id, why = min(run.reopened.items())
        yield (
            f"An earlier release wrongly counted {plural(len(run.reopened), 'household')} of "
            f"{name} against the model, such as {scenario_id}: {why}"
        )
    if unbilled := sum(t.estimated_cost_usd + t.unsettled_cost_usd for t in run.attempts):
        yield (
            f"${unbilled:,.{2 if unbilled >= 1 else 4}f} of the cost of {name} is a worst case, "
            "for requests whose usage never came back. Their tokens are not counted."
        )
    if run.passed_over:
        yield (
            f"Passed over {plural(len(run.passed_over), 'row')} of {name} that the board does not "
            f"ask for, such as {run.passed_over[0]}."
        )
    if run.damaged:
        yield f"Left out of {name}: {plural(len(run.damaged), 'damaged record')}."
    if run.edited:
        more = f" The same goes for {len(run.edited) - 1:,} more." * (len(run.edited) > 1)
        yield f"In {name}: {run.edited[0]}{more}"
    if run.unchecked:
        yield (
            f"{plural(len(run.unchecked), 'record')} of {name} could not be checked for edits: "
            "the journal is the first release's, which only `pilot score` can replay."
        )
    if any(record.model_assumed for record in run.records):
        yield (
            f"The records in {run.path} name no model. They are taken for {run.model}'s, since "
            "PolicyBench's script wrote such records when it ran no other."
        )
    if run.model == UNKNOWN_MODEL:
        yield f"The records in {run.path} name no model, so nothing says whose this score is."
