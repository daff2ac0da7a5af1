"""What a reader must know before quoting a score. Every place that shows one prints these."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from diagnose._records.record import UNKNOWN_MODEL
from diagnose._runs.asked import Asked, count_outputs
from diagnose._runs.board import law_of
from diagnose._runs.conditions import undated
from diagnose._runs.run import Run
from diagnose._scores.conduct.searches import Contamination
from diagnose._scores.conduct.usage import held_spend
from diagnose._scores.graded_run import Baseline, GradedRun
from diagnose._scores.hits import EXACT
from diagnose._scores.rescoring import Rescoring, rescoring_of
from diagnose._scores.scoring import Scorer
from diagnose._wording import listed, plural, points

_SIMULATED = "Simulated: scripted stand-ins gave these answers. They say nothing of any real model."
_TOOL_MADE_THE_REFERENCES = (
    "The tool is the engine that made the references, so an arm with the tool measures whether a "
    "model can drive it, not whether the model knows the law."
)
_TOOL_LAGS = (
    "The calculator under the old law gives the references once a call sets the change, so its arm "
    "measures whether a model can drive it and enter the change."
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
    "The model's calculator was that of the run's own board, so an answer that it copied rightly "
    "can miss a reference that differs on this one."
)


def caveats_of(*runs: Run) -> tuple[str, ...]:
    """What must be said wherever the answers of these runs are shown."""
    return with_general_caveats([], *runs)


def with_general_caveats(own: Iterable[str], *runs: Run) -> tuple[str, ...]:
    """A result's `own` caveats and those of its runs. That they are simulated comes first."""
    labels = Counter(run.name for run in runs)
    notes = [_SIMULATED, *own] if any(run.simulated for run in runs) else [*own]
    for run in runs:
        notes += _of_one(run, run.name if labels[run.name] == 1 else f"{run.name} in {run.path}")
    notes += filter(None, map(serving_note, runs))
    applies = {
        _RENDERED: any(run.rendered_prompts for run in runs),
        _DRIFT: any(run.drift_allowed for run in runs),
        _TOOL_MADE_THE_REFERENCES: any(
            run.has_calculator and not run.under_old_law for run in runs
        ),
        _TOOL_LAGS: any(run.under_old_law for run in runs),
        _NOT_A_BOARD_CONDITION: not all(run.imported for run in runs),
    }
    return tuple(dict.fromkeys([*notes, *filter(applies.get, applies)]))


def serving_note(run: Run) -> str | None:
    """Who answered, if that was not one server with the model that was asked for."""
    notes = [_served_model_note(run)]
    if len(run.servers) > 1:
        notes.append(_change_note("server", run, run.servers))
    if len(run.providers) > 1:
        notes.append(_change_note("provider", run, run.providers))
    elif run.providers:
        notes.append(f"{run.label} was answered by the provider {_households(run.providers)}.")
    return " ".join(filter(None, notes)) or None


def caveats_of_score(
    own: GradedRun, baseline: Baseline | None, disagreement: str | None
) -> Iterator[str]:
    """The caveats of one run beside its baseline, without the general ones."""
    yield from scoring_notes(own.scorer)
    if own.complete_only:
        yield _COMPLETE_ONLY
    yield from board_notes(own.scorer, own.asked)
    if baseline and baseline.asked != own.asked:
        yield (
            f"The baseline has only {len(own.households(baseline.asked)):,} of the "
            f"{len(own.households(own.asked)):,} scored households, and "
            f"{count_outputs(baseline.asked):,} of the {count_outputs(own.asked):,} outputs. Its "
            f"score, the difference and the flips cover those alone, on which {own.label} scores "
            f"{points(own.mean(baseline.asked) or 0)}."
        )
    if disagreement:
        yield disagreement
    yield from run_notes(own.label, own, own.asked)
    if own.rescored and own.run.has_calculator:
        yield _OLD_CALCULATOR
    moved = baseline and baseline.run and rescoring_of(baseline.run, baseline, baseline.asked)
    if moved:
        yield _rescoring_note(own.baseline_label, moved)


def run_notes(name: str, own: GradedRun, part: Asked) -> Iterator[str]:
    """What is absent, rescored or contaminated in a run that is scored on this part."""
    if absent := own.absent_rows:
        rule = (
            "By PolicyBench's rule, each counts as a miss."
            if own.run.absent_as_miss
            else "They are left out; --absent-as-miss counts them as misses, as PolicyBench does."
        )
        yield f"{name} was not asked for {absent:,} of the board's scored outputs. {rule}"
    if rescored := rescoring_of(own.run, own, part):
        yield _rescoring_note(name, rescored)
    if (found := own.contamination(part)) and (found.households or found.unknown):
        yield " ".join(_contamination_notes(name, found))


def empty_note(run: Run) -> str:
    error = next((record.error for record in run.records if record.error), None)
    cause = f" Its first error: {error[:200]}" if error else ""
    return f"Left out: {run.name}, which has no household to score.{cause}"


def scoring_notes(scorer: Scorer) -> Iterator[str]:
    if words := scorer.scoring.words:
        is_exact = scorer.scoring.metric == EXACT
        counts = "" if is_exact else " Counts of right outputs stay by exact match."
        yield f"Scores are {words}, and so are not PolicyBench's headline score.{counts}"


def board_notes(scorer: Scorer, part: Asked) -> Iterator[str]:
    if law := law_of(scorer.board):
        yield f'The references follow a change of law that the prompts state: "{law}".'
    if count := sum(len(keys.intersection(scorer.accepted[id])) for id, keys in part.items()):
        references = plural(count, "reference")
        yield f"By the board's rulings, a second value is right too for {references}."


def _rescoring_note(name: str, rescored: Rescoring) -> str:
    old, new = rescored.run_on[:12], rescored.scored_on[:12]
    both = f"Rescored: {name} was run on the board {old}, and is scored on {new}"
    if rescored.knows_changes:
        gained = sum(change.hit for change in rescored.changed_sides)
        lost = len(rescored.changed_sides) - gained
        return f"{both}, where {plural(gained, 'answer')} became right and {lost:,} became wrong."
    if others := rescored.asked_otherwise:
        return f"{both}. Left out, since this board does not ask the same prompt: {_named(others)}."
    return f"{both}, which asks the same prompts."


def _contamination_notes(name: str, found: Contamination) -> Iterator[str]:
    if found.households:
        yield (
            f"Contaminated: the searches of {name} mention the benchmark or reach a blocked domain "
            f"in {_named(found.households)}."
        )
    if found.unknown:
        where = _named(found.unknown)
        yield f"Contamination unknown: {name} searched and gave no sources in {where}."
    without = found.score_without
    yield "No other is left." if without is None else f"Without them it scores {points(without)}."


def _named(households: Sequence[str]) -> str:
    return f"{plural(len(households), 'household')} ({listed(households)})"


def _served_model_note(run: Run) -> str | None:
    asked, served = run.conditions.get("model_id"), run.served_models
    if not served:
        return None
    if len(set(map(undated, served))) > 1:
        return _change_note("served model", run, served)
    if asked and undated(asked) not in map(undated, served):
        got = _households(served)
        return f"Another model was served: {run.label} asked for {asked} and got {got}."
    if len(served) > 1 or (asked and asked not in served):
        return f"{run.label} was served as {_households(served)}."
    return None


def _change_note(what: str, run: Run, counts: Mapping[str, int]) -> str:
    return f"The {what} changed: {run.label} pools the answers of {_households(counts)}."


def _households(counts: Mapping[str, int]) -> str:
    return listed([f"{name} ({plural(n, 'household')})" for name, n in counts.items()], 5)


def _of_one(run: Run, name: str) -> Iterator[str]:
    if run.imported:
        yield from _of_imported(run, name)
    elif run.waiting:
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
    if held := held_spend(run):
        yield (
            f"${held:,.{2 if held >= 1 else 4}f} of the spend of {name} is a worst case, held for "
            "requests whose usage never came back. It is no part of the cost a household."
        )
    if run.damaged:
        yield f"Left out of {name}: {plural(len(run.damaged), 'damaged record')}."
    if run.edited:
        more = f" The same goes for {len(run.edited) - 1:,} more." if len(run.edited) > 1 else ""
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


def _of_imported(run: Run, name: str) -> Iterator[str]:
    errors = [record.error for record in run.records if record.error]
    if errors and not run.absent_as_miss:
        yield (
            f"Left out of {name}, as not the model's doing: the blank rows of "
            f"{plural(len(errors), 'household')}, with errors such as {errors[0][:120]!r}."
        )
    if run.passed_over:
        yield (
            f"Passed over {plural(len(run.passed_over), 'row')} of {name} that the board does not "
            f"ask for, such as {run.passed_over[0]}."
        )
