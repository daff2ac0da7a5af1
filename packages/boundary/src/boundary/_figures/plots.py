"""A result's figure, and the words that let it stand alone."""

from boundary._errors import BoundaryError
from boundary._figures import pairs, sweeps
from boundary._figures.svg import figure
from boundary._results.comparison import BoundaryComparison
from boundary._results.summary import Summary


def plot(result: Summary | BoundaryComparison) -> str:
    """A run's or a comparison's rates with their 95% intervals, as SVG text."""
    if isinstance(result, Summary):
        runs, who = {result.model_label: result}, f"does {result.model_label}"
    else:
        runs, who = {run.label: run.summary for run in result.runs}, "does each model"
    first = next(iter(runs.values()))
    rule, call = first.rule, first.function or "the function"
    if first.curves:
        (body, size), note = sweeps.sweep_panels(runs), sweeps.NOTE
        axes = (
            f"{rule.variable if rule else 'Value'}, as spelled in the prompt",
            "Rate of the exact call",
        )
    else:
        (body, size), note = pairs.pair_panels(runs), pairs.NOTE
        axes = "Share of pairs", "Model"
    simulated = [summary.simulated for summary in runs.values()]
    mark = "Simulated: " if all(simulated) else "Partly simulated: " if any(simulated) else ""
    condition = (
        f"Rule: call only if {rule.variable} {rule.comparator} {rule.threshold}"
        if rule
        else "Each pair straddles the limit of its own case"
    )
    trials = sum(summary.trials for summary in runs.values())
    return figure(
        title=f"{mark}When {who} call {call}?",
        lead=[f"{condition}. Protocol {first.name}, n = {trials:,} trials."],
        body=body,
        size=size,
        axes=axes,
        notes=[note, *(_source(name, summary) for name, summary in runs.items())],
    )


def plot_sweep(summary: Summary) -> str:
    """`plot`, for a sweep only."""
    if not summary.curves:
        raise BoundaryError("This run is no sweep. `plot` draws any run.")
    return plot(summary)


def _source(name: str, summary: Summary) -> str:
    departures = ", ".join(departure.setting for departure in summary.departures)
    facts = [
        summary.simulated and "a script answered, and no model",
        summary.lost and f"{summary.lost:,} of {summary.trials:,} trials lost and not counted",
        departures and f"departs from the protocol in {departures}",
        f"chain head {summary.chain_head[:16]}",
    ]
    return f"{name}: {'; '.join(fact for fact in facts if fact)}."
