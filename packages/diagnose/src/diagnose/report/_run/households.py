"""Every household of a run, scored or not, with its answers and its conversation."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import cast

from diagnose._differences.situations import listed_facts
from diagnose._protocols import Household
from diagnose._records.record import Record
from diagnose._runs.board import currency_of
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.scoring import ScoredRow
from diagnose.report import cells
from diagnose.report._addresses import miss_anchor, token
from diagnose.report._pages.page import Listing
from diagnose.report._run.conversation import steps_of
from diagnose.report._tables.table import Table


def household_section(run: ScoredRun, misses: Collection[str]) -> Listing:
    """`misses` has the anchors of the misses that the page can open."""
    rows = defaultdict(list)
    for row in run.score.rows:
        rows[row.scenario_id].append(row)
    missed = {id: sum(not row.credit for row in own) for id, own in rows.items()}
    # A board that was read for scoring alone has no situations.
    facts = {
        each.id: listed_facts(cast(Household, each))
        for each in run.board.households
        if missed.get(each.id) and hasattr(each, "situation")
    }
    answers = {
        record.scenario_id: _answers(record, rows[record.scenario_id], misses, run)
        for record in run.run.records
        if record.scenario_id in rows
    }
    table = Table.of(
        run.run.records,
        {
            "Household": lambda each: each.scenario_id,
            "Status": lambda each: each.status,
            "Score": lambda each: cells.points(run.score.households.get(each.scenario_id)),
            "Misses": lambda each: missed.get(each.scenario_id),
            "Cost in dollars": lambda each: cells.spend(each.totals.cost_usd),
        },
        name="households",
        title="Households",
        forms=(".csv",),
    )
    values = {"run": run, "answers": answers, "missed": missed, "facts": facts, "steps": steps_of}
    return Listing(table.title, tables=[table], values=values)


def _answers(
    record: Record, rows: Sequence[ScoredRow], misses: Collection[str], run: ScoredRun
) -> Table:
    def verdict(row: ScoredRow) -> cells.CellLike:
        if row.credit:
            return "right"
        anchor = miss_anchor(row.scenario_id, row.variable)
        words = "absent" if row.variable in record.absent else "miss"
        return cells.linked(words, f"#{anchor}" if anchor in misses else None)

    # Elsewhere the explanations are in the conversation.
    explanations = record.explanations if run.run.imported else {}
    currency = currency_of(run.board)
    return Table.of(
        sorted(rows, key=lambda row: row.credit),
        {
            "Output": lambda row: row.variable,
            "Answer": lambda row: cells.answer(row.answer, row.binary, currency),
            "Reference": lambda row: cells.reference(
                row.reference, row.accepted, row.binary, currency
            ),
            "Verdict": verdict,
            "Explanation": lambda row: explanations.get(row.variable) or None,
        },
        name=f"{token(record.scenario_id)}-answers",
        title=f"Answers for {record.scenario_id}",
    )
