"""A run or a study before and after a start, for the terminal and as JSON."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

import attrs

from contracts import CellSummary, Summary
from diagnose import known_total
from diagnose.report.wording import counted, plural, points, spend, spent_of_budget
from pilot._run.dry_run import DryRun
from pilot._run.plan import Plan
from pilot._screens.terminal import table_text


def dry_run_json(ahead: DryRun, plan: Plan) -> dict[str, Any]:
    content = attrs.asdict(ahead)
    del content["warnings"]
    if plan.flat:
        return {"label": ahead.name, **content}
    del content["first_requests"]
    return content


def dry_run_lines(ahead: DryRun, plan: Plan) -> Iterator[str]:
    cells = plural(len(ahead.cells), "cell")
    yield f"{ahead.name}: {cells} of {plural(ahead.households, 'household')}."
    spent = f", on top of the {spend(ahead.spent_usd)} already spent" if ahead.spent_usd else ""
    yield f"Likely cost: {spend(ahead.likely_usd)}{spent}."
    yield from _budget_lines(ahead)
    yield ""
    yield table_text(
        ("model", "arm", "repeat", "provider", "prompts", "to ask", "likely cost"),
        [
            (
                *(cell.model, cell.arm, cell.repeat, cell.provider, cell.prompt_source),
                *(cell.remaining, spend(cell.likely_usd)),
            )
            for cell in ahead.cells
        ],
    )
    yield f"\n{ahead.assumption}"
    if ahead.worst_usd is not None:
        yield f"With no budget, that worst would cost {spend(ahead.worst_usd)}."
    if (smallest := ahead.detectable_difference) is not None:
        size = f"about {points(smallest)} points" if smallest < 1 else "none: it is too small"
        yield (
            f"\nThe smallest effect that it could detect is {size} (4 times in 5, at the 5% level "
            f"over {plural(ahead.comparisons, 'comparison')}). That assumes a typical spread "
            "between households; `pilot power` uses the spread of runs that you have."
        )
    if plan.flat and ahead.first_requests:
        name, request = next(iter(ahead.first_requests.items()))
        yield f"\nThe first request for {name} (--json gives every household's):"
        yield json.dumps(request, indent=2)
        yield f"\nThe likely cost, as above, is {spend(ahead.likely_usd)}."
    yield "Nothing was sent."


def _budget_lines(ahead: DryRun) -> Iterator[str]:
    if ahead.budget_usd is None:
        yield "The budget is switched off."
    elif ahead.likely_usd is None:
        yield "A model has no price: add prices to its card, or switch the budget off."
    else:
        reserve = ahead.reserve_usd or 0
        yield (
            f"Whatever happens, it stops within its budget of {spend(ahead.budget_usd)}. "
            f"A conversation begins only while {spend(reserve)} of that is free."
        )
        if (ahead.spent_usd or 0) + ahead.likely_usd + reserve > ahead.budget_usd:
            yield "At the likely cost it would stop before every household is asked."


def summary_json(summary: Summary, plan: Plan) -> dict[str, Any]:
    if plan.flat:
        return summary.cells[0].as_json()
    status = summary.cells[0].more.get("signal_status")
    own = {"name": plan.study.name, "simulated": plan.terms.simulate, "signal_status": status}
    return summary.as_json() | own


def summary_lines(title: str, summary: Summary, plan: Plan) -> Iterator[str]:
    if plan.flat:
        statuses = summary.cells[0].statuses
        what = plural(summary.conversations, "household") + " done"
        what += f" ({counted(statuses)})" if statuses else ""
    else:
        yield f"{_cells_table(summary)}\n"
        cells = plural(len(summary.cells), "cell")
        what = f"{plural(summary.conversations, 'conversation')} done in {cells}"
    yield (
        f"{title}: {summary.conversations - summary.remaining:,} of {what}; "
        f"{spent_of_budget(summary.spent_usd, summary.budget_usd)}."
    )
    yield _next_step(summary, plan)


def _cells_table(summary: Summary) -> str:
    by_label: dict[str, list[CellSummary]] = {}
    for cell in summary.cells:
        by_label.setdefault(cell.label, []).append(cell)
    rows = []
    for cells in by_label.values():
        asked = sum(cell.households for cell in cells)
        statuses = sum((Counter(cell.statuses) for cell in cells), Counter[str]())
        done = f"{asked - sum(len(cell.remaining) for cell in cells):,} of {asked:,}"
        spent = spend(known_total(cell.spent_usd for cell in cells))
        rows.append((cells[0].model, cells[0].arm, done, spent, counted(statuses)))
    return table_text(("model", "arm", "done", "spent", "statuses"), rows)


def _next_step(summary: Summary, plan: Plan) -> str:
    if (needed := summary.needed_budget_usd) and plan.flat:
        return f"To go on, run the same command with --budget-usd {needed:.2f}"
    if needed:
        return f"To go on, raise budget_usd to {needed:.2f} or more in the file."
    if summary.remaining or summary.stopped:
        return "To go on, run the same command again."
    command = "report --out-dir" if plan.flat else "study report"
    return f"Next: pilot {command} {shlex.quote(str(plan.folder))}"
