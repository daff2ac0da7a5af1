"""Everything that is said about a scored run, laid out as in score.json."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import attrs

from diagnose._scores.caveats import caveats_of_score
from diagnose._scores.rescoring import Rescoring, rescoring_of
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.scoring import Score, ScoredRow
from diagnose._scores.searches import Contamination, contamination_of
from diagnose._scores.tool_use import ToolUse, summarize_tool_use
from diagnose._scores.usage import Spread, recorded_spend, summarize_usage
from diagnose._statistics.bootstrap import Bootstrap, paired_bootstrap
from diagnose._statistics.differences import ScoreDifference, paired_difference
from diagnose._statistics.intervals import bounded_interval

FORMAT = 1
TRANSITIONS = ("hit->hit", "hit->miss", "miss->hit", "miss->miss")
WRONG_ANSWER = "wrong_answer"
ABSENT = "absent"


@attrs.frozen(kw_only=True)
class ArmSummary:
    """`mean_exact` is PolicyBench's: the plain mean over programs of the share of hits.

    `interval` is PolicyBench's bootstrap, which collapses near 100. Quote `bounded_interval`.
    """

    model: str
    arm: str
    households: int
    weighted_exact: float
    interval: tuple[float, float]
    bounded_interval: tuple[float, float]
    mean_exact: float
    total_n: int
    parsed_n: int


@attrs.frozen(kw_only=True)
class ProgramSummary:
    """Arm 1's fields and the transitions cover the outputs that both arms have."""

    program: str
    scored_outputs: int
    arm1_hits: int | None
    arm2_hits: int
    arm1_rate: float | None
    arm2_rate: float
    change_pp: float | None
    transitions: Mapping[str, int]


@attrs.frozen(kw_only=True)
class ScoreSummary:
    """The content of score.json. As in PolicyBench, arm 1 is the baseline and arm 2 the run."""

    format: int = FORMAT
    label: str
    simulated: bool
    comparable_with_board: bool
    board_identity: str
    baseline: str | None
    baseline_path: str | None
    complete_only: bool
    households: int
    board_households: int
    incomplete_households: tuple[str, ...]
    waiting_households: tuple[str, ...]
    damaged_records: tuple[str, ...]
    edited_records: tuple[str, ...]
    absent_rows: int
    served_models: Mapping[str, int]
    statuses: Mapping[str, int]
    scored_outputs: int
    summary: tuple[ArmSummary, ...]
    unweighted_hits: Mapping[str, int | None]
    misses_by_outcome: Mapping[str, int]
    transitions: Mapping[str, int]
    household_bootstrap: Bootstrap
    difference: ScoreDifference | None
    rescored: Rescoring | None
    contamination: Contamination | None
    programs: tuple[ProgramSummary, ...]
    tool_use: ToolUse
    usage: Mapping[str, Spread | int | None]
    spent_usd: float | None
    caveats: tuple[str, ...]

    @property
    def coverage(self) -> str:
        return f"{self.households:,} of {self.board_households:,} households"


def summarize(run: ScoredRun) -> ScoreSummary:
    source, other = run.run, run.baseline_run
    arms = [_arm("arm2", run.label, run.score)]
    if run.baseline_score:
        arms.insert(0, _arm("arm1", run.baseline_label, run.baseline_score))
    outcomes = _misses_by_outcome(run)
    rescored = rescoring_of(source, run.score, run.board)
    contamination = contamination_of(run.records, run.score)
    return ScoreSummary(
        label=run.label,
        simulated=run.simulated,
        comparable_with_board=not any(own.simulated or own.rendered_prompts for own in run.runs),
        board_identity=run.board.identity,
        baseline=None if run.baseline_score is None else "run" if other else "board",
        baseline_path=os.path.relpath(other.path.resolve(), source.path.resolve())
        if other
        else None,
        complete_only=run.complete_only,
        households=len(run.records),
        board_households=len(run.board.households),
        incomplete_households=tuple(
            r.scenario_id for r in source.records if r.status != "complete"
        ),
        waiting_households=tuple(record.scenario_id for record in source.waiting),
        damaged_records=run.damaged,
        edited_records=run.edited,
        absent_rows=outcomes.get(ABSENT, 0),
        served_models=source.served_models,
        statuses=dict(Counter(record.status for record in source.records).most_common()),
        scored_outputs=len(run.score.rows),
        summary=tuple(arms),
        unweighted_hits={
            "arm1": _hits(run.baseline_score.rows) if run.baseline_score else None,
            "arm2": _hits(run.score.rows),
        },
        misses_by_outcome=outcomes,
        transitions=_transitions(run, run.score.rows),
        household_bootstrap=_bootstrap(run),
        difference=_difference(run),
        rescored=rescored,
        contamination=contamination,
        programs=_programs(run),
        tool_use=summarize_tool_use(run.records),
        usage=summarize_usage(run.records, other),
        spent_usd=recorded_spend(source),
        caveats=tuple(caveats_of_score(run, outcomes.get(ABSENT, 0), rescored, contamination)),
    )


def _hits(rows: Sequence[ScoredRow]) -> int:
    return sum(row.credit == 1 for row in rows)


def _by_program(rows: Sequence[ScoredRow]) -> dict[str, list[ScoredRow]]:
    programs = defaultdict(list)
    for row in rows:
        programs[row.program].append(row)
    return dict(sorted(programs.items()))


def _arm(arm: str, label: str, scored: Score) -> ArmSummary:
    alone = paired_bootstrap(scored.households)
    return ArmSummary(
        model=label,
        arm=arm,
        households=len({row.scenario_id for row in scored.rows}),
        weighted_exact=alone.arm2_mean,
        interval=alone.arm2_interval,
        bounded_interval=bounded_interval(list(scored.households.values())),
        mean_exact=fmean(_hits(rows) / len(rows) for rows in _by_program(scored.rows).values()),
        total_n=len(scored.rows),
        parsed_n=sum(row.answer is not None for row in scored.rows),
    )


def _bootstrap(run: ScoredRun) -> Bootstrap:
    if run.baseline_score is None:
        return paired_bootstrap(run.score.households)
    paired = {id: run.score.households[id] for id in run.baseline_score.households}
    return paired_bootstrap(paired, baseline=run.baseline_score.households)


def _difference(run: ScoredRun) -> ScoreDifference | None:
    if run.baseline_score is None:
        return None
    before = run.baseline_score.households
    return paired_difference(run.label, run.score.households, run.baseline_label, before)


def _misses_by_outcome(run: ScoredRun) -> dict[str, int]:
    """Wrong answers, apart from missing ones, which go under their household's status."""
    records = {record.scenario_id: record for record in run.records}

    def outcome(row: ScoredRow) -> str:
        record = records[row.scenario_id]
        if row.answer is not None:
            return WRONG_ANSWER
        return ABSENT if row.variable in record.absent else record.status

    outcomes = Counter(outcome(row) for row in run.score.rows if not row.credit)
    return {WRONG_ANSWER: 0, **dict(outcomes.most_common())}


def _transitions(run: ScoredRun, rows: Sequence[ScoredRow]) -> dict[str, int]:
    counts = Counter(
        "->".join("hit" if side.credit else "miss" for side in (before, row))
        for row in rows
        if (before := run.baseline_row(row.scenario_id, row.variable))
    )
    return {name: counts[name] for name in TRANSITIONS} if counts else {}


def _programs(run: ScoredRun) -> tuple[ProgramSummary, ...]:
    programs = []
    for program, rows in _by_program(run.score.rows).items():
        flips = _transitions(run, rows)
        paired = sum(flips.values())
        arm1_hits = flips["hit->hit"] + flips["hit->miss"] if flips else None
        programs.append(
            ProgramSummary(
                program=program,
                scored_outputs=len(rows),
                arm1_hits=arm1_hits,
                arm2_hits=_hits(rows),
                arm1_rate=None if arm1_hits is None else arm1_hits / paired,
                arm2_rate=_hits(rows) / len(rows),
                change_pp=100 * (flips["miss->hit"] - flips["hit->miss"]) / paired
                if flips
                else None,
                transitions=flips,
            )
        )
    return tuple(programs)
