"""A score and a diagnosis as text for a terminal."""

from collections.abc import Iterator

import attrs

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._misses.miss import Miss
from diagnose._scores.summary import ScoreSummary
from diagnose.report import cells
from diagnose.report._causes import coverage
from diagnose.report._run import tables
from diagnose.report._scores import score_notes
from diagnose.report._screen import Screen
from diagnose.report._suspects import suspect_table
from diagnose.report.wording import answer, counted, held, plural, points, reference, spend

_SIMULATED = "Simulated: scripted stand-ins gave these answers. They say nothing of any real model."
# Without the calculator there are hundreds of misses, and the files hold them all.
_MOST_MISSES, _MOST_ROWS, _MOST_SUSPECTS, _EXAMPLES_OF_MANY = 40, 20, 10, 5


def score_screen(score: ScoreSummary, width: int = 100) -> str:
    """A run's score beside its baseline, its programs and its caveats."""
    screen = Screen(width)
    mark = " (simulated)" if score.simulated else ""
    title = f"{score.label}{mark}{', rescored' if score.rescored else ''}: {score.coverage}"
    title = ", ".join(filter(None, [title, score.scoring.words]))
    notes = score_notes(score.summary)
    screen.table(attrs.evolve(tables.scores(score), title=title, notes=notes), notes=True)
    cost = "; ".join([spend(score.spent_usd), *held(score.held_usd)])
    screen.say(*_about_the_score(score), f"Cost{mark}: {cost}.")
    screen.table(tables.programs(score, "Baseline", "% right"))
    screen.table(tables.changed_sides(score), _MOST_ROWS)
    screen.say(*score.caveats)
    return str(screen)


def _about_the_score(score: ScoreSummary) -> Iterator[str]:
    yield from tables.paired_difference(score) or [
        "No baseline: the board has no frozen answers of this model here. See --baseline."
    ]
    yield f"Statuses: {counted(score.statuses)}."
    yield tables.misses_by_outcome(score)
    if score.tool_use.calls:
        kinds = counted(score.tool_use.failed_calls_by_kind)
        yield tables.calculations(score) + (f" Failures: {kinds}." if kinds else "")
    if searched := score.contamination:
        yield (
            f"Web searches: {searched.queries:,}, which mention the benchmark in "
            f"{plural(len(searched.households), 'household')}. "
            f"Score without those: {points(searched.score_without)}."
        )


def diagnosis_screen(
    diagnosis: DiagnosisSummary,
    width: int = 100,
    *,
    board_households: int,
    limit: int | None = None,
) -> str:
    """The misses, or only the `limit` costliest, and then the causes and the suspects."""
    screen, misses = Screen(width), diagnosis.misses
    several = len(diagnosis.models) > 1
    label = f"{diagnosis.label} (simulated)" if diagnosis.simulated else diagnosis.label
    asked = f"{diagnosis.households:,} of {plural(board_households, 'household')}"
    categories = f" ({counted(diagnosis.categories)})" if misses else ""
    screen.say(
        f"{label}, on {asked}: {plural(len(misses), 'miss')}{categories}.",
        f"Marked against the engine: {counted(diagnosis.findings)}." if diagnosis.findings else "",
    )
    most = limit or (_EXAMPLES_OF_MANY if several else _MOST_MISSES)
    costliest = sorted(misses, key=lambda miss: (miss.finding == "unexplained", -miss.score_cost))
    # The misses of repeats can be equal.
    shown = set(map(id, costliest[:most]))
    for miss in misses:
        if id(miss) in shown:
            screen.say(*_about_a_miss(miss, several), indent="  ")
    if len(misses) > most:
        screen.say(f"... and {len(misses) - most:,} more in misses.csv.")
    screen.table(tables.causes(diagnosis), limit or _MOST_ROWS)
    screen.say(coverage([diagnosis]) if misses else "")
    if diagnosis.suspects:
        screen.table(suspect_table(diagnosis.suspects), limit or _MOST_SUSPECTS, notes=True)
    screen.say(*_about_the_diagnosis(diagnosis))
    return str(screen)


def _about_a_miss(miss: Miss, several: bool) -> Iterator[str]:
    where = f"{miss.scenario_id} ({miss.state}) {miss.variable}"
    yield f"{where}, {miss.model}" if several else where
    given = answer(miss.answer, miss.binary)
    right = reference(miss.reference, miss.accepted, miss.binary)
    gap = f" ({miss.gap_in_words})" if miss.gap_in_words and not miss.binary else ""
    verdict = ", ".join(filter(None, [miss.category, miss.finding]))
    yield f"{given}, against a reference of {right}{gap}: {verdict}"
    yield miss.explanation
    if miss.calls.ambiguous:
        yield f"The verdict is {miss.detail}."
    if (marking := miss.marking) and marking.chance is not None:
        also = f" Other slips that fit: {len(marking.others)}." if marking.others else ""
        yield f"Chance of such a match by luck: {marking.chance:.1%}.{also}"
    if (attribution := miss.attribution) and not miss.binary:
        shares = sorted((attribution.dollar_shares or {}).items(), key=lambda each: -abs(each[1]))
        named = [f"{name} {cells.gap(share).text}" for name, share in shares if round(share, 2)]
        if len(named) > 1:
            mark = " (sampled)" if attribution.shares_sampled else ""
            yield f"Effects on the answer{mark}: {', '.join(named)}"


def _about_the_diagnosis(diagnosis: DiagnosisSummary) -> Iterator[str]:
    if diagnosis.suspects:
        yield "suspect_references.csv has each suspect reference, with its derivation."
    if any(each.differences is not None for each in diagnosis.diagnoses):
        yield f"Luck: {tables.luck(diagnosis).notes[0]}"
    if diagnosis.absent_rows:
        yield f"Not diagnosed: {plural(diagnosis.absent_rows, 'output')} with no row in the file."
    if diagnosis.waiting:
        yield f"Left out: {plural(diagnosis.waiting, 'household')} waiting for another start."
    if diagnosis.simulated:
        yield _SIMULATED
