"""A directory's records, checked to be one run on one board."""

from __future__ import annotations

import hashlib
from collections import Counter
from typing import TYPE_CHECKING

import attrs

from diagnose import Record
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._run.directory import RunDirectory

if TYPE_CHECKING:
    from diagnose._records.record import Totals


@attrs.frozen(kw_only=True)
class RunRecords:
    """`records` is never empty and is in the order of its ids; `damaged` names the unread files."""

    directory: RunDirectory
    records: tuple[Record, ...]
    damaged: tuple[str, ...]
    simulated: bool
    rendered_prompts: bool
    drift_allowed: bool

    @property
    def model(self) -> str:
        return self.records[0].model

    @property
    def arm(self) -> str:
        return self.records[0].arm

    @property
    def label(self) -> str:
        return self.records[0].label

    @property
    def standing(self) -> tuple[Record, ...]:
        return tuple(record for record in self.records if record.stands)

    @property
    def waiting(self) -> tuple[Record, ...]:
        return tuple(record for record in self.records if not record.stands)

    @property
    def attempts(self) -> tuple[Totals, ...]:
        """The totals of all that was paid for: every record, and the attempts it replaced."""
        return (
            *(r.totals for r in self.records),
            *(a.totals for r in self.records for a in r.prior_attempts),
        )


def read_run(directory: RunDirectory, board: Board | None = None) -> RunRecords:
    records, damaged = directory.read_records()
    if not records:
        raise UsageError(f"No record in {directory.path} can be read. {damaged[0]}")
    _require_one_run(directory, records)
    manifests = directory.manifests()
    run = RunRecords(
        directory=directory,
        records=tuple(sorted(records, key=lambda record: record.scenario_id)),
        damaged=tuple(damaged),
        simulated=directory.simulated or any(record.simulated for record in records),
        rendered_prompts=any(record.prompt_source == "rendered" for record in records)
        or any(manifest.prompt_source != "board" for manifest in manifests),
        drift_allowed=any(manifest.drift_allowed for manifest in manifests),
    )
    if board is not None:
        _require_board(run, board)
    return run


def records_digest(directory: RunDirectory) -> str:
    """A hash that changes whenever a record is added, removed or rewritten."""
    digest = hashlib.sha256()
    for path in directory.record_paths():
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _require_one_run(directory: RunDirectory, records: list[Record]) -> None:
    labels = sorted({record.label for record in records})
    if len(labels) > 1:
        raise UsageError(
            f"{directory.path} mixes records of {' and '.join(labels)}. "
            "A directory holds one model and arm."
        )
    ((scenario_id, count),) = Counter(record.scenario_id for record in records).most_common(1)
    if count > 1:
        raise UsageError(
            f"{directory.path / 'households'} holds {count} records of {scenario_id}. Keep one."
        )


def _require_board(run: RunRecords, board: Board) -> None:
    """Without a manifest, the households and outputs asked are all that tell the board."""
    manifest = run.directory.manifest()
    wrong = f"{run.directory.path} was not run on the board in {board.path}"
    if manifest and manifest.board.identity != board.identity:
        raise UsageError(
            f"{wrong} (its board is {manifest.board.identity[:12]}, not {board.identity[:12]}). "
            "Scores on different boards do not compare."
        )
    households = {household.id: household for household in board.households}
    for record in run.records:
        household = households.get(record.scenario_id)
        if household is None:
            raise UsageError(f"{wrong}, which has no household {record.scenario_id}.")
        unasked = household.references.keys() - household.excluded.keys() - set(record.variables)
        if record.variables and unasked:
            raise UsageError(f"{wrong}: {household.id} was never asked for {min(unasked)}.")
