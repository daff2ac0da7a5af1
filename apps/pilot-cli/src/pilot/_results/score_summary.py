"""Everything that is said about a scored run, laid out as in score.json."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

import attrs

from diagnose import paired_bootstrap
from pilot._results.baseline import baseline_label
from pilot._results.caveats import caveats_of_score
from pilot._results.scored_run import ScoredRun
from pilot._results.tool_use import ToolUse, summarize_tool_use
from pilot._results.usage import Spread, recorded_spend, summarize_usage

if TYPE_CHECKING:
    from diagnose._scores.bootstrap import Bootstrap
    from diagnose._scores.scoring import Score, ScoredRow

FORMAT = 1
TRANSITIONS = ("hit->hit", "hit->miss", "miss->hit", "miss->miss")
WRONG_ANSWER = "wrong_answer"


@attrs.frozen(kw_only=True)
class ArmSummary:
    """`mean_exact` is PolicyBench's: the plain mean over programs of the share of hits."""

    model: str
    arm: str
    households: int
    weighted_exact: float
    interval: tuple[float, float]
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
    statuses: Mapping[str, int]
    scored_outputs: int
    summary: tuple[ArmSummary, ...]
    unweighted_hits: Mapping[str, int | None]
    misses_by_outcome: Mapping[str, int]
    transitions: Mapping[str, int]
    household_bootstrap: Bootstrap
    programs: tuple[ProgramSummary, ...]
    tool_use: ToolUse
    usage: Mapping[str, Spread | int | None]
    spent_usd: float | None
    caveats: tuple[str, ...]

    @property
    def coverage(self) -> str:
        return f"{self.households:,} of {self.board_households:,} households"


def summarize(run: ScoredRun) -> ScoreSummary:
    source, other = run.source, run.baseline and run.baseline.run
    arms = [_arm("arm2", run.label, run.arm2)]
    if run.arm1:
        arms.insert(0, _arm("arm1", baseline_label(source), run.arm1))
    return ScoreSummary(
        label=run.label,
        simulated=run.simulated,
        comparable_with_board=not any(own.simulated or own.rendered_prompts for own in run.runs),
        board_identity=run.board.identity,
        baseline=None if run.baseline is None else "run" if other else "board",
        baseline_path=os.path.relpath(
            other.directory.path.resolve(), source.directory.path.resolve()
        )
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
        statuses=dict(Counter(record.status for record in source.records).most_common()),
        scored_outputs=len(run.arm2.rows),
        summary=tuple(arms),
        unweighted_hits={
            "arm1": _hits(run.arm1.rows) if run.arm1 else None,
            "arm2": _hits(run.arm2.rows),
        },
        misses_by_outcome=_misses_by_outcome(run),
        transitions=_transitions(run, run.arm2.rows),
        household_bootstrap=_bootstrap(run),
        programs=_programs(run),
        tool_use=summarize_tool_use(run.records),
        usage=summarize_usage(run),
        spent_usd=recorded_spend(source),
        caveats=tuple(caveats_of_score(run)),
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
        mean_exact=fmean(_hits(rows) / len(rows) for rows in _by_program(scored.rows).values()),
        total_n=len(scored.rows),
        parsed_n=sum(row.answer is not None for row in scored.rows),
    )


def _bootstrap(run: ScoredRun) -> Bootstrap:
    if run.arm1 is None:
        return paired_bootstrap(run.arm2.households)
    paired = {id: run.arm2.households[id] for id in run.arm1.households}
    return paired_bootstrap(paired, baseline=run.arm1.households)


def _misses_by_outcome(run: ScoredRun) -> dict[str, int]:
    """Wrong answers, apart from missing ones, which go under their household's status."""
    statuses = {record.scenario_id: record.status for record in run.records}
    outcomes = Counter(
        statuses[row.scenario_id] if row.answer is None else WRONG_ANSWER
        for row in run.arm2.rows
        if not row.credit
    )
    return {WRONG_ANSWER: 0, **dict(outcomes.most_common())}


def _transitions(run: ScoredRun, rows: Sequence[ScoredRow]) -> dict[str, int]:
    counts = Counter(
        "->".join("hit" if side.credit else "miss" for side in (before, row))
        for row in rows
        if (before := run.arm1_row(row.scenario_id, row.variable))
    )
    return {name: counts[name] for name in TRANSITIONS} if counts else {}


def _programs(run: ScoredRun) -> tuple[ProgramSummary, ...]:
    programs = []
    for program, rows in _by_program(run.arm2.rows).items():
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
