"""Runs side by side, on the households that they all have."""

from __future__ import annotations

import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from diagnose import paired_bootstrap
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._results.caveats import caveats_of_runs
from pilot._results.run_records import RunRecords, read_run, records_digest
from pilot._results.scored_run import score_on_board
from pilot._run.directory import RunDirectory
from pilot._screens.figures import known_total, plural

if TYPE_CHECKING:
    from diagnose._scores.scoring import Score

FORMAT = 1


@attrs.frozen(kw_only=True)
class Repeat:
    directory: str
    weighted_exact: float
    cost_per_household_usd: float | None
    statuses: Mapping[str, int]


@attrs.frozen(kw_only=True)
class RecurringMiss:
    """`answers` has one entry for each repeat, hit or miss."""

    scenario_id: str
    variable: str
    reference: float
    answers: tuple[float | None, ...]
    missed_in: int


@attrs.frozen(kw_only=True)
class Entrant:
    """The runs of one label. A household's score is its mean over them."""

    label: str
    simulated: bool
    weighted_exact: float
    interval: tuple[float, float]
    cost_per_household_usd: float | None
    program_rates: Mapping[str, float]
    runs: tuple[Repeat, ...]
    spread: tuple[float, float] | None
    standard_deviation: float | None
    recurring_misses: tuple[RecurringMiss, ...]
    single_misses: int


@attrs.frozen(kw_only=True)
class Difference:
    """`label` minus `against`."""

    label: str
    against: str
    difference: float
    interval: tuple[float, float]
    households_better: int
    households_worse: int


@attrs.frozen(kw_only=True)
class Comparison:
    format: int = FORMAT
    simulated: bool
    board_identity: str
    households: int
    board_households: int
    entrants: tuple[Entrant, ...]
    differences: tuple[Difference, ...]
    damaged_records: tuple[str, ...]
    caveats: tuple[str, ...]

    @property
    def coverage(self) -> str:
        return f"{self.households:,} of {self.board_households:,} households"


def compare_runs(paths: Sequence[Path], given_board: str | None) -> Comparison:
    if len(paths) < 2:
        raise UsageError("Give at least two runs' directories. For one, use `pilot score`.")
    ((path, count),) = Counter(path.resolve() for path in paths).most_common(1)
    if count > 1:
        raise UsageError(f"{path} is given twice, and would pass for a repeat of itself.")
    directories = [RunDirectory(path) for path in paths]
    board = _common_board(directories, given_board)
    runs = [read_run(directory, board) for directory in directories]
    shared = set.intersection(*({record.scenario_id for record in run.standing} for run in runs))

    groups: dict[str, list[tuple[RunRecords, Score]]] = defaultdict(list)
    for run in runs:
        answers = {r.scenario_id: r.predictions for r in run.standing if r.scenario_id in shared}
        scored = score_on_board(board, answers)
        if not scored.households:
            raise UsageError("These runs have no scored household in common.")
        groups[_name(run)].append((run, scored))
    means = {name: _household_means(group) for name, group in groups.items()}
    return Comparison(
        simulated=any(run.simulated for run in runs),
        board_identity=board.identity,
        households=len(shared),
        board_households=len(board.households),
        entrants=tuple(_entrant(group, means[name], shared) for name, group in groups.items()),
        differences=tuple(_difference(b, a, means) for a, b in itertools.combinations(means, 2)),
        damaged_records=tuple(message for run in runs for message in run.damaged),
        caveats=(*caveats_of_runs(runs), *_caveats_of_pairing(runs, shared, len(groups))),
    )


def _name(run: RunRecords) -> str:
    """Runs of one name are repeats, and a simulated run is never a repeat of a real one."""
    return f"{run.label} (simulated)" if run.simulated else run.label


def _common_board(directories: Sequence[RunDirectory], given: str | None) -> Board:
    named = [(one, manifest) for one in directories if (manifest := one.manifest())]
    for (first, ours), (second, theirs) in itertools.pairwise(named):
        if ours.board.identity != theirs.board.identity:
            raise UsageError(
                f"{first.path} and {second.path} were run on different boards "
                f"({ours.board.identity[:12]} and {theirs.board.identity[:12]}), "
                "so their scores do not compare."
            )
    return (named[0][0] if named else directories[0]).board(given)


def _household_means(group: Sequence[tuple[RunRecords, Score]]) -> dict[str, float]:
    scores = [scored.households for _, scored in group]
    return {id: statistics.fmean(own[id] for own in scores) for id in scores[0]}


def _entrant(
    group: Sequence[tuple[RunRecords, Score]], means: Mapping[str, float], shared: set[str]
) -> Entrant:
    repeats = [_repeat(run, scored, shared) for run, scored in group]
    scores = [repeat.weighted_exact for repeat in repeats]
    cost = known_total(repeat.cost_per_household_usd for repeat in repeats)
    overall = paired_bootstrap(means)
    credits: dict[str, list[float]] = defaultdict(list)
    misses = []
    for rows in zip(*(scored.rows for _, scored in group), strict=True):
        credits[rows[0].program] += [row.credit for row in rows]
        if missed_in := sum(not row.credit for row in rows):
            misses.append(
                RecurringMiss(
                    scenario_id=rows[0].scenario_id,
                    variable=rows[0].variable,
                    reference=rows[0].reference,
                    answers=tuple(row.answer for row in rows),
                    missed_in=missed_in,
                )
            )
    recurring = sorted((m for m in misses if m.missed_in > 1), key=lambda miss: -miss.missed_in)
    return Entrant(
        label=_name(group[0][0]),
        simulated=group[0][0].simulated,
        weighted_exact=overall.arm2_mean,
        interval=overall.arm2_interval,
        cost_per_household_usd=None if cost is None else cost / len(repeats),
        program_rates={name: statistics.fmean(credits[name]) for name in sorted(credits)},
        runs=tuple(repeats),
        spread=(min(scores), max(scores)) if len(scores) > 1 else None,
        standard_deviation=statistics.stdev(scores) if len(scores) > 1 else None,
        recurring_misses=tuple(recurring),
        single_misses=len(misses) - len(recurring),
    )


def _repeat(run: RunRecords, scored: Score, shared: set[str]) -> Repeat:
    records = [record for record in run.standing if record.scenario_id in shared]
    cost = known_total(record.totals.cost_usd for record in records)
    return Repeat(
        directory=str(run.directory.path),
        weighted_exact=statistics.fmean(scored.households.values()),
        cost_per_household_usd=None if cost is None else cost / len(records),
        statuses=dict(Counter(record.status for record in records).most_common()),
    )


def _difference(name: str, against: str, means: Mapping[str, Mapping[str, float]]) -> Difference:
    paired = paired_bootstrap(means[name], baseline=means[against])
    assert paired.difference is not None and paired.difference_interval is not None
    return Difference(
        label=name,
        against=against,
        difference=paired.difference,
        interval=paired.difference_interval,
        households_better=paired.households_better or 0,
        households_worse=paired.households_worse or 0,
    )


def _caveats_of_pairing(runs: Sequence[RunRecords], shared: set[str], labels: int) -> list[str]:
    notes = []
    every = {record.scenario_id for run in runs for record in run.standing}
    if len(every) > len(shared):
        notes.append(f"Left out: {plural(len(every - shared), 'household')} that some run lacks.")
    if len({records_digest(run.directory) for run in runs}) < len(runs):
        notes.append("Some directories hold the very same records. Copies are not repeats.")
    manifests = [m for run in runs if run.arm != "none" and (m := run.directory.manifest())]
    if len({manifest.engine_fingerprint for manifest in manifests}) > 1:
        notes.append("The runs did not all have the same engine or reform behind the tool.")
    settings = defaultdict(list)
    for run in runs:
        if manifest := run.directory.manifest():
            # A stand-in has a new port at each start.
            card = manifest.card | {"base_url": None} if run.simulated else manifest.card
            settings[_name(run)].append((card, manifest.limits, manifest.tools))
    notes += [
        f"The runs of {name} differ in their card, limits or tools, so they are not true repeats."
        for name, (first, *others) in settings.items()
        if any(other != first for other in others)
    ]
    if labels < len(runs):
        notes.append(
            "A label's score is its mean over repeats. Its interval resamples households; "
            "the spread shows how much a new run differs."
        )
    return notes
