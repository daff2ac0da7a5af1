"""Working out a scored run's summary."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import attrs

from diagnose._runs.asked import count_outputs
from diagnose._runs.board import currency_of
from diagnose._runs.run import Run
from diagnose._scores.caveats import caveats_of_score, with_general_caveats
from diagnose._scores.conduct.tool_use import summarize_tool_use
from diagnose._scores.conduct.usage import held_spend, recorded_spend, summarize_usage
from diagnose._scores.graded_run import Baseline, GradedRun
from diagnose._scores.hits import EXACT
from diagnose._scores.rescoring import rescoring_of
from diagnose._scores.scoring import Graded, ScoredRow
from diagnose._scores.summary import TRANSITIONS, ArmSummary, ProgramSummary, ScoreSummary
from diagnose._scores.worth import worth_of
from diagnose._statistics.bootstrap import paired_bootstrap
from diagnose._statistics.differences import paired_difference
from diagnose._statistics.intervals import bounded_interval

WRONG_ANSWER = "wrong_answer"
ABSENT = "absent"


def summarize(own: GradedRun, baseline: Baseline | None, runs: Sequence[Run]) -> ScoreSummary:
    """`runs` are the run and any that is its baseline."""
    run, board, other = own.run, own.board, baseline.run if baseline else None
    arms, difference = [], None
    if baseline:
        before, after = (each.households(baseline.asked) for each in (baseline, own))
        bootstrap = paired_bootstrap(after, baseline=before)
        difference = paired_difference(own.label, [after], own.baseline_label, [before])
        lacking = count_outputs(own.asked) - count_outputs(baseline.asked)
        arms.append(_arm(own.baseline_label, baseline, lacking, bootstrap.baseline_interval))
        arms.append(_arm(own.label, own, own.absent_rows, None if lacking else bootstrap.interval))
    else:
        bootstrap = paired_bootstrap(own.households(own.asked))
        arms.append(_arm(own.label, own, own.absent_rows, bootstrap.interval))
    misses = own.misses(own.asked)
    hits = _hits(own, misses)
    flips = _flips(own, baseline) if baseline else {}
    notes = caveats_of_score(own, baseline, difference.disagreement if difference else None)
    return ScoreSummary(
        label=own.label,
        simulated=any(each.simulated for each in runs),
        comparable_with_board=not any(each.simulated or each.rendered_prompts for each in runs),
        board_identity=board.identity,
        currency=currency_of(board),
        scoring=own.scorer.scoring,
        zero_baseline=arms[-1].zero_baseline,
        baseline="run" if other else "board" if baseline else None,
        baseline_path=_seen_from(run.path, other.path) if other else None,
        complete_only=own.complete_only,
        absent_as_miss=run.absent_as_miss,
        households=len(own.records),
        board_households=len(board.households),
        incomplete_households=tuple(r.scenario_id for r in run.records if r.status != "complete"),
        waiting_households=tuple(record.scenario_id for record in run.waiting),
        damaged_records=tuple(message for each in runs for message in each.damaged),
        edited_records=tuple(message for each in runs for message in each.edited),
        absent_rows=own.absent_rows,
        served_models=run.served_models,
        servers=run.servers,
        providers=run.providers,
        statuses=dict(Counter(record.status for record in run.records).most_common()),
        scored_outputs=count_outputs(own.asked),
        outputs_of_households=own.scorer.count_outputs_of(own.asked),
        summary=tuple(arms),
        misses_by_outcome=_misses_by_outcome(own, misses),
        transitions={name: counts.total() for name, counts in flips.items()},
        household_bootstrap=bootstrap,
        difference=difference,
        rescored=rescoring_of(run, own, own.asked),
        contamination=own.contamination(own.asked),
        programs=tuple(_program(name, *counts, flips) for name, counts in hits.items()),
        tool_use=summarize_tool_use(own.records),
        usage=summarize_usage(own.records),
        baseline_usage=summarize_usage(baseline.records if baseline else ()),
        cap_hit_households=sum(record.cap_hit for record in own.records),
        spent_usd=recorded_spend(run),
        held_usd=held_spend(run),
        caveats=with_general_caveats(notes, *runs),
    )


def _seen_from(origin: Path, other: Path) -> str:
    return Path(os.path.relpath(other.resolve(), origin.resolve())).as_posix()


def _hits(graded: Graded, misses: Sequence[ScoredRow]) -> dict[str, tuple[int, int]]:
    """By program, the number of hits and of outputs."""
    missed = Counter(row.program for row in misses)
    sizes = graded.scorer.count_by_program(graded.asked)
    return {program: (size - missed[program], size) for program, size in sizes.items()}


def _arm(
    label: str, graded: Graded, absent: int, interval: tuple[float, float] | None
) -> ArmSummary:
    """`interval` is the bootstrap's, if one was drawn on these very scores already."""
    scores, misses = graded.households(graded.asked), graded.misses(graded.asked)
    outputs = count_outputs(graded.asked)
    return ArmSummary(
        **attrs.asdict(worth_of([graded], graded.asked), recurse=False),
        model=label,
        households=len(graded.asked),
        weighted_exact_absent_as_miss=graded.mean(graded.scorer.everything, EXACT) or 0.0,
        interval=interval or paired_bootstrap(scores).interval,
        bounded_interval=bounded_interval(list(scores.values())),
        mean_exact=fmean(hits / size for hits, size in _hits(graded, misses).values()),
        hits=outputs - len(misses),
        total_n=outputs,
        parsed_n=outputs - sum(row.answer is None for row in misses),
        absent_rows=absent,
    )


def _misses_by_outcome(own: GradedRun, misses: Sequence[ScoredRow]) -> dict[str, int]:
    """Wrong answers, apart from missing ones, which go under their household's status."""
    records = {record.scenario_id: record for record in own.records}

    def outcome(row: ScoredRow) -> str:
        record = records[row.scenario_id]
        if row.answer is not None:
            return WRONG_ANSWER
        return ABSENT if row.variable in record.absent else record.about(row.variable).status

    return {WRONG_ANSWER: 0, **dict(Counter(map(outcome, misses)).most_common())}


def _flips(own: Graded, baseline: Graded) -> dict[str, Counter[str]]:
    """For each of the `TRANSITIONS`, how many outputs of each program make it."""
    before, after = (
        {(row.program, row.scenario_id, row.variable) for row in each.misses(baseline.asked)}
        for each in (baseline, own)
    )
    lost, gained, missed = (
        Counter(program for program, *_ in outputs)
        for outputs in (after - before, before - after, before & after)
    )
    kept = own.scorer.count_by_program(baseline.asked) - lost - gained - missed
    return dict(zip(TRANSITIONS, (kept, lost, gained, missed), strict=True))


def _program(name: str, hits: int, size: int, flips: Mapping[str, Counter[str]]) -> ProgramSummary:
    own = {transition: counts[name] for transition, counts in flips.items()}
    paired = sum(own.values())
    baseline_hits = own["hit->hit"] + own["hit->miss"] if paired else None
    return ProgramSummary(
        program=name,
        scored_outputs=size,
        baseline_hits=baseline_hits,
        hits=hits,
        baseline_rate=None if baseline_hits is None else baseline_hits / paired,
        rate=hits / size,
        change_pp=100 * (own["miss->hit"] - own["hit->miss"]) / paired if paired else None,
        transitions=own if paired else {},
    )
