"""Working out a scored run's summary."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

import attrs

from diagnose._records.record import Record
from diagnose._runs.asked import Asked, asked_of, count_outputs
from diagnose._runs.board import Answers, currency_of
from diagnose._runs.run import Run
from diagnose._scores.caveats import caveats_of_score
from diagnose._scores.conduct.searches import contamination_of
from diagnose._scores.conduct.tool_use import summarize_tool_use
from diagnose._scores.conduct.usage import held_spend, recorded_spend, summarize_usage
from diagnose._scores.metrics import EXACT
from diagnose._scores.pairing import Pairing, baseline_answers
from diagnose._scores.rescoring import rescoring_of
from diagnose._scores.scoring import Score, ScoredRow, Scorer
from diagnose._scores.summary import TRANSITIONS, ArmSummary, ProgramSummary, ScoreSummary
from diagnose._scores.worth import worth_of
from diagnose._statistics.bootstrap import paired_bootstrap
from diagnose._statistics.differences import paired_difference
from diagnose._statistics.intervals import bounded_interval

WRONG_ANSWER = "wrong_answer"
ABSENT = "absent"


def summarize(scored: Pairing) -> ScoreSummary:
    run, other, board = scored.run, scored.baseline_run, scored.board
    scorer, everything = scored.scorer, scored.scorer.everything
    absent = absent_rows(run, everything)
    arms = [_arm(scored.label, scored.score, run.answers, scorer, absent)]
    bootstrap, difference = paired_bootstrap(scored.score.households), None
    if (before := scored.baseline_score) and (after := scored.paired_score):
        lacking = len(scored.score.rows) - len(before.rows)
        answers = baseline_answers(run, other, board)
        arms.insert(0, _arm(scored.baseline_label, before, answers, scorer, lacking))
        bootstrap = paired_bootstrap(after.households, baseline=before.households)
        difference = paired_difference(
            scored.label, [after.households], scored.baseline_label, [before.households]
        )
    rescored = rescoring_of(run, scored.score, board)
    contamination = contamination_of(scored.records, scored.score)
    return ScoreSummary(
        label=scored.label,
        simulated=scored.simulated,
        comparable_with_board=not any(own.simulated or own.rendered_prompts for own in scored.runs),
        board_identity=board.identity,
        currency=currency_of(board),
        scoring=scorer.scoring,
        zero_baseline=arms[-1].zero_baseline,
        baseline=None if before is None else "run" if other else "board",
        baseline_path=_seen_from(run.path, other.path) if other else None,
        complete_only=scored.complete_only,
        absent_as_miss=run.absent_as_miss,
        households=len(scored.records),
        board_households=len(board.households),
        incomplete_households=tuple(r.scenario_id for r in run.records if r.status != "complete"),
        waiting_households=tuple(record.scenario_id for record in run.waiting),
        damaged_records=scored.damaged,
        edited_records=scored.edited,
        absent_rows=absent,
        served_models=run.served_models,
        servers=run.servers,
        providers=run.providers,
        statuses=dict(Counter(record.status for record in run.records).most_common()),
        scored_outputs=len(scored.score.rows),
        outputs_of_households=sum(len(everything[r.scenario_id]) for r in scored.records),
        summary=tuple(arms),
        misses_by_outcome=_misses_by_outcome(scored),
        transitions=_transitions(scored, scored.score.rows),
        household_bootstrap=bootstrap,
        difference=difference,
        rescored=rescored,
        contamination=contamination,
        programs=_programs(scored),
        tool_use=summarize_tool_use(scored.records),
        usage=summarize_usage(scored.records),
        baseline_usage=summarize_usage(baseline_records(scored)),
        cap_hit_households=sum(record.cap_hit for record in scored.records),
        spent_usd=recorded_spend(run),
        held_usd=held_spend(run),
        caveats=caveats_of_score(scored, absent, difference, rescored, contamination),
    )


def absent_rows(run: Run, everything: Asked) -> int:
    """How many of the board's scored outputs a predictions file lacks for this run."""
    if not (run.imported or run.absent_as_miss):
        return 0
    return count_outputs(everything) - count_outputs(asked_of(run.standing, everything))


def baseline_records(scored: Pairing) -> list[Record]:
    """The baseline run's records of the households that are scored."""
    households = {record.scenario_id for record in scored.records}
    standing = scored.baseline_run.standing if scored.baseline_run else ()
    return [record for record in standing if record.scenario_id in households]


def _seen_from(origin: Path, other: Path) -> str:
    return Path(os.path.relpath(other.resolve(), origin.resolve())).as_posix()


def _hits(rows: Sequence[ScoredRow]) -> int:
    return sum(row.hit for row in rows)


def _by_program(rows: Sequence[ScoredRow]) -> dict[str, list[ScoredRow]]:
    programs = defaultdict(list)
    for row in rows:
        programs[row.program].append(row)
    return dict(sorted(programs.items()))


def _arm(label: str, score: Score, answers: Answers, scorer: Scorer, absent: int) -> ArmSummary:
    by_household = groupby(score.rows, lambda row: row.scenario_id)
    asked = {id: frozenset(row.variable for row in rows) for id, rows in by_household}
    whole_board = scorer.households(answers, scorer.everything, EXACT)
    return ArmSummary(
        **attrs.asdict(worth_of([answers], asked, scorer), recurse=False),
        model=label,
        households=len(asked),
        weighted_exact_absent_as_miss=fmean(whole_board.values()),
        interval=paired_bootstrap(score.households).interval,
        bounded_interval=bounded_interval(list(score.households.values())),
        mean_exact=fmean(_hits(rows) / len(rows) for rows in _by_program(score.rows).values()),
        hits=_hits(score.rows),
        total_n=len(score.rows),
        parsed_n=sum(row.answer is not None for row in score.rows),
        absent_rows=absent,
    )


def _misses_by_outcome(scored: Pairing) -> dict[str, int]:
    """Wrong answers, apart from missing ones, which go under their household's status."""
    records = {record.scenario_id: record for record in scored.records}

    def outcome(row: ScoredRow) -> str:
        record = records[row.scenario_id]
        if row.answer is not None:
            return WRONG_ANSWER
        return ABSENT if row.variable in record.absent else record.about(row.variable).status

    outcomes = Counter(outcome(row) for row in scored.score.rows if not row.hit)
    return {WRONG_ANSWER: 0, **dict(outcomes.most_common())}


def _transitions(scored: Pairing, rows: Sequence[ScoredRow]) -> dict[str, int]:
    counts = Counter(
        "->".join("hit" if side.hit else "miss" for side in (before, row))
        for row in rows
        if (before := scored.baseline_row(row.scenario_id, row.variable))
    )
    return {name: counts[name] for name in TRANSITIONS} if counts else {}


def _programs(scored: Pairing) -> tuple[ProgramSummary, ...]:
    programs = []
    for program, rows in _by_program(scored.score.rows).items():
        flips = _transitions(scored, rows)
        paired = sum(flips.values())
        baseline_hits = flips["hit->hit"] + flips["hit->miss"] if flips else None
        change = 100 * (flips["miss->hit"] - flips["hit->miss"]) / paired if flips else None
        programs.append(
            ProgramSummary(
                program=program,
                scored_outputs=len(rows),
                baseline_hits=baseline_hits,
                hits=_hits(rows),
                baseline_rate=None if baseline_hits is None else baseline_hits / paired,
                rate=_hits(rows) / len(rows),
                change_pp=change,
                transitions=flips,
            )
        )
    return tuple(programs)
