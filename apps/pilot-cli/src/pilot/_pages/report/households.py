"""Every household of a run, scored or not, with its answers and its conversation."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import attrs

from diagnose import Record, ScoredRow, ScoredRun
from pilot._pages import cells
from pilot._pages.exhibits import Basis, Exhibit, Row


@attrs.frozen(kw_only=True)
class Household:
    """`answers` is None for one that is not scored."""

    record: Record
    score: float | None
    misses: int
    is_contaminated: bool
    answers: Exhibit | None


def households_of(run: ScoredRun, listed: Collection[tuple[str, str]]) -> Iterator[Household]:
    """`listed` has the misses that the page can open, by household and output."""
    scored = defaultdict(list)
    for row in run.score.rows:
        scored[row.scenario_id].append(row)
    for record in run.run.records:
        rows = scored[record.scenario_id]
        yield Household(
            record=record,
            score=run.score.households.get(record.scenario_id),
            misses=sum(not row.credit for row in rows),
            is_contaminated=any(search.mentions_benchmark for search in record.searches),
            answers=_answers(run, record, rows, listed) if rows else None,
        )


def household_table(households: Sequence[Household], basis: Basis) -> Exhibit:
    return Exhibit(
        name="households",
        title="Households",
        basis=basis,
        columns=("Household", "Status", "Score", "Misses", "Cost in dollars"),
        rows=[
            Row(
                [
                    cells.text(each.record.scenario_id),
                    cells.text(each.record.status),
                    cells.points(each.score),
                    cells.count(each.misses) if each.answers else cells.points(None),
                    cells.spend(each.record.totals.cost_usd),
                ]
            )
            for each in households
        ],
    )


def _answers(
    run: ScoredRun, record: Record, rows: Sequence[ScoredRow], listed: Collection[tuple[str, str]]
) -> Exhibit:
    # Elsewhere the explanations are in the conversation.
    explained = run.run.imported and any(record.explanations.values())

    def shown(row: ScoredRow) -> Row:
        where = (row.scenario_id, row.variable)
        link = f"#{cells.miss_anchor(*where)}" if where in listed else None
        missing = "absent" if row.variable in record.absent else "miss"
        return Row(
            [
                cells.text(row.variable),
                cells.answer(row.answer, row.binary),
                cells.answer(row.reference, row.binary),
                cells.text("right" if row.credit else missing, link),
                *([cells.text(record.explanations.get(row.variable) or "")] if explained else []),
            ]
        )

    return Exhibit(
        name=f"{cells.token(record.scenario_id)}-answers",
        title="Answers",
        basis=Basis(f"{run.label}, {record.scenario_id}", 1, run.simulated),
        columns=("Output", "Answer", "Reference", "Verdict", *["Explanation"] * explained),
        rows=[shown(row) for row in sorted(rows, key=lambda row: row.credit)],
    )
