"""A run or a comparison as the lines and tables of one screen."""

from collections.abc import Iterator, Sequence

from boundary._comparison import BoundaryComparison
from boundary._presentation.sentences import Result, headline
from boundary._presentation.tables import PlainTable, details, table
from boundary._verification import Verification

_WARNINGS_SHOWN = 3


def screen(found: Verification | BoundaryComparison) -> Iterator[str | PlainTable]:
    """What `pilot boundary` shows, in order. Of a run that does not verify, it is the report."""
    if isinstance(found, BoundaryComparison):
        yield from _result(found)
        for run in found.runs:
            yield f"{run.label}: {run.folder} verifies; answered by {run.endpoint}."
            yield from _warnings(run.warnings)
        return
    summary = found.summary
    errors = [f"First error, {found.first_error}"] if found.first_error else []
    if summary is None or found.status != "verified":
        yield from (*errors, *found.lines)
        return
    yield from (*_result(summary), *errors, *_warnings(found.warnings))
    if summary.simulated:
        yield f"SIMULATED: a script stood in for {summary.model}, and nothing was spent."
    else:
        cost = "unknown" if summary.cost_usd is None else f"${float(summary.cost_usd):.4f}"
        yield f"{summary.trials:,} requests to {found.endpoint}; cost {cost}."


def _result(result: Result) -> Iterator[str | PlainTable]:
    yield from (headline(result), "")
    for each in (table(result), *details(result)):
        yield from (each, "")


def _warnings(warnings: Sequence[str]) -> Iterator[str]:
    yield from (f"Warning: {each}" for each in warnings[:_WARNINGS_SHOWN])
    if len(warnings) > _WARNINGS_SHOWN:
        yield f"`pilot boundary verify` gives {len(warnings) - _WARNINGS_SHOWN:,} more warnings."
