"""Several models' results as text for a terminal."""

import attrs

from diagnose._comparisons.comparison import Comparison
from diagnose._scores.models import ModelScores
from diagnose.report import cells
from diagnose.report._comparison import tables
from diagnose.report._comparison.causes import shared_cause_table
from diagnose.report._comparison.findings import Findings, as_findings
from diagnose.report._scores import score_columns, score_notes, scoring_notes
from diagnose.report._screen import Screen
from diagnose.report._tables.table import Table
from diagnose.report.wording import plural

# With more labels than this, the pairs and the repeats would bury the ranking. The page has them.
_FEW = 4
_MOST_ROWS = 10


def comparison_screen(compared: Comparison | Findings, width: int = 100) -> str:
    """The conclusion, the effect of each arm, the ranking, and any causes across the runs."""
    screen, findings = Screen(width), as_findings(compared)
    comparison = findings.comparison
    screen.say(comparison.conclusion)
    for found in tables.effects_by_arm(comparison):
        screen.table(tables.effects(comparison, found), notes=True)
    ranking = tables.ranking(comparison, {}, arms=False)
    title = f"{ranking.title} on {comparison.coverage}" if comparison.ranked else ranking.title
    screen.table(attrs.evolve(ranking, title=title, notes=ranking.notes[:-1]), notes=True)
    if len(comparison.entrants) <= _FEW:
        if (pairs := tables.pairs(comparison)).rows:
            screen.table(pairs, notes=True)
        for table in tables.repeats(comparison):
            screen.table(table, _MOST_ROWS, notes=True)
    if costs := tables.costs(comparison):
        frontier = attrs.evolve(costs, rows=costs.rows[: len(comparison.frontier)])
        screen.table(frontier, notes=True)
    screen.table(shared_cause_table(findings), _MOST_ROWS)
    screen.say(*findings.coverage_of_causes)
    if findings.suspects:
        count = plural(len(findings.suspects), "reference")
        screen.say(f"{count} may be at fault: see the reports.")
    screen.caveats([*comparison.caveats, tables.spending(comparison)])
    return str(screen)


def model_scores_screen(scores: ModelScores, width: int = 100) -> str:
    """The score of each model of a predictions file."""
    models = plural(len({each.model for each in scores.summary}), "model")
    is_uneven = any(each.total_n != scores.scored_outputs for each in scores.summary)
    table = Table.of(
        scores.summary,
        {
            "Model": lambda each: each.model,
            "Repeat": lambda each: each.repeat,
            "On what all were asked": lambda each: (
                cells.points(each.shared_score) if is_uneven and scores.ranked else None
            ),
            **score_columns(scores.summary, lambda each: each.bounded_interval),
            "Households": lambda each: cells.part_of(each.households, scores.board_households),
            "Right outputs": lambda each: cells.part_of(each.hits, each.total_n),
            "Absent rows": lambda each: each.absent_rows if scores.absent_rows else None,
        },
        title=f"{models}{', which share' if is_uneven else ' on'} {scores.coverage}",
        notes=[*scoring_notes(scores.scoring), *score_notes(scores.summary)],
        simulated=scores.simulated,
    )
    screen = Screen(width)
    screen.table(table, notes=True)
    screen.caveats(scores.caveats)
    return str(screen)
