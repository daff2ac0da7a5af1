"""A directory's records, checked to be one run."""

import functools
import json
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from diagnose import _legacy
from diagnose._files import reading
from diagnose._records.reading import load_json, read_record
from diagnose._records.record import (
    PARAMETER_FINDER,
    Attempt,
    Record,
    RecordError,
    RunError,
    Totals,
    Turn,
)
from diagnose._runs.arms import describe_arm
from diagnose._runs.board import Answers, Board, ancestor_of, prompt_digests
from diagnose._runs.conditions import conditions_of, households_by
from diagnose._runs.journal import true_records


@attrs.frozen(kw_only=True)
class Run:
    """One model's answers in one arm. `records` is never empty, and is in the order of its ids.

    Attributes
    ----------
    damaged, edited
        A message for each record that could not be read, and for each that disagreed with the
        journal and gave way to it.
    unchecked
        The households that a journal of the first release could not vouch for.
    reopened
        By household, why an outcome that an earlier release laid to the model now waits.
    passed_over
        The rows of a predictions file that the board does not ask for.
    absent_as_miss
        Whether the run is scored by PolicyBench's rule, in which what was never asked is a miss.
    board_identity
        None without a manifest.
    asked_otherwise
        On another board than its own, the records whose prompt that board does not ask.
    repeat
        Which repeat it is, where a file of predictions holds several.
    conditions
        Whatever could have changed the answers. Repeats are equal in it.
    served_models, servers, providers
        How many households each answered: models by the name that the server gave, servers by
        their address, and the providers behind a router by their name.
    digest
        A hash that changes with any record.
    """

    path: Path
    records: tuple[Record, ...] = attrs.field(repr=False)
    damaged: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    reopened: Mapping[str, str] = attrs.Factory(dict)
    passed_over: tuple[str, ...] = attrs.field(default=(), repr=False)
    absent_as_miss: bool = False
    simulated: bool = False
    rendered_prompts: bool = False
    drift_allowed: bool = False
    board_identity: str | None = None
    asked_otherwise: tuple[Record, ...] = attrs.field(default=(), repr=False)
    repeat: str | None = None
    conditions: Mapping[str, Any] = attrs.field(factory=dict, repr=False)
    served_models: Mapping[str, int] = attrs.Factory(dict)
    servers: Mapping[str, int] = attrs.Factory(dict)
    providers: Mapping[str, int] = attrs.Factory(dict)
    digest: str = ""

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
    def name(self) -> str:
        """The label, which repeats share, with the repeat where a file names one."""
        return f"{self.label} (repeat {self.repeat})" if self.repeat else self.label

    @property
    def arm_words(self) -> str:
        """The arm as a paper would name it, such as "with the calculator"."""
        return describe_arm(self.records[0], self.conditions)

    @property
    def has_calculator(self) -> bool:
        return self.records[0].explained_by == "calculations"

    @property
    def under_old_law(self) -> bool:
        """Whether its calculator lacked the board's change of law, for the model to set."""
        return PARAMETER_FINDER in (self.records[0].tools or ())

    @property
    def imported(self) -> bool:
        """Whether the answers come from a predictions file, and so have no conversations."""
        return self.records[0].prompt_source == "imported"

    @functools.cached_property
    def standing(self) -> tuple[Record, ...]:
        """The records whose outcome is the model's own. Only these are scored."""
        return tuple(record for record in self.records if record.stands)

    @functools.cached_property
    def answers(self) -> Answers:
        """The answers of the records that stand, by household and output."""
        return {record.scenario_id: record.predictions for record in self.standing}

    @property
    def waiting(self) -> tuple[Record, ...]:
        return tuple(record for record in self.records if not record.stands)

    @property
    def attempts(self) -> tuple[Totals, ...]:
        """The totals of all that was paid for: every record, and the attempts it replaced."""
        paid = (*self.records, *self.asked_otherwise)
        return (*(r.totals for r in paid), *(a.totals for r in paid for a in r.prior_attempts))

    def without_conversations(self) -> "Run":
        """All that a comparison needs. The conversations of a whole study would fill the memory."""
        return attrs.evolve(self, records=tuple(map(_without_conversation, self.records)))


def _without_conversation(record: Record) -> Record:
    if not record.turns and not record.messages:
        return record
    # Each reply's cost stays, since the model's price is made of them.
    turns = tuple(Turn(total_cost_usd=turn.total_cost_usd) for turn in record.turns)
    return attrs.evolve(record, turns=turns, messages=(), explanations={})


RunOrPath = Run | str | os.PathLike[str]


def read_run(
    path: str | os.PathLike[str],
    *,
    records: Mapping[str, Mapping[str, Any]] | None = None,
    households: Collection[str] | None = None,
) -> Run:
    """Read a run's directory. Its records come from its journal, if it has one. Raises `RunError`.

    `records`, by household, are used in place of the journal's: give them where you have replayed
    its conversations. Either way, a file that says something else is named in `Run.edited`.
    With `households`, the journal's other records are left out.
    """
    folder = Path(path)
    if not folder.is_dir():
        raise RunError(f"{folder} is not a directory.")
    manifests = _read_manifests(folder)
    manifest = manifests[-1] if manifests else {}
    true = true_records(folder, records, households)
    found, damaged = [], []
    for source in true.sources:
        try:
            found.append(read_record(source, model=manifest.get("model")))
        except RecordError as error:
            damaged.append(str(error))
    found = [r for r in found if not (r.stands and _legacy.is_placeholder(r.variables, r.absent))]
    _require_one_run(folder, found, damaged)
    simulated = any(m.get("simulated") for m in manifests) or any(r.simulated for r in found)
    sources = {r.prompt_source for r in found} | {m.get("prompt_source") for m in manifests}
    return Run(
        path=folder,
        records=tuple(sorted(found, key=lambda record: record.scenario_id)),
        damaged=tuple(damaged),
        edited=true.edited,
        unchecked=true.unchecked,
        reopened=true.reopened,
        simulated=simulated,
        rendered_prompts="rendered" in sources,
        drift_allowed=any(m.get("drift_allowed") for m in manifests),
        board_identity=manifest.get("board"),
        repeat=manifest.get("imported_repeat"),
        conditions=conditions_of(manifest, found, simulated=simulated),
        served_models=households_by(found, lambda turn: turn.response_model),
        servers={} if simulated else households_by(found, lambda turn: turn.server),
        providers=households_by(found, lambda turn: turn.provider),
        digest=true.digest,
    )


def run_on(board: Board, source: RunOrPath) -> Run:
    """The run, or the part of it that this board asks in the same words."""
    run = source if isinstance(source, Run) else read_run(source)
    wrong = f"{run.path} was not run on this board"
    own = run.board_identity
    if own and own != board.identity and ancestor_of(board, own) is None:
        run = _with_the_same_prompts(run, board)
    # Without a manifest, the households and outputs asked are all that tell the board.
    households = {household.id: household for household in board.households}
    for record in run.records:
        household = households.get(record.scenario_id)
        if household is None:
            raise RunError(f"{wrong}, which has no household {record.scenario_id}.")
        unasked = household.references.keys() - {*household.excluded, *record.variables}
        if record.variables and unasked:
            raise RunError(f"{wrong}: {household.id} was never asked for {min(unasked)}.")
    return run


def _with_the_same_prompts(run: Run, board: Board) -> Run:
    digests = {
        contract: prompt_digests(board, contract)
        for contract in {record.contract for record in run.records} & {"tool", "json"}
        if contract
    }
    # A board that was put together again may call a household by another id.
    renamed = {digest: id for own in digests.values() for id, digest in own.items()}
    same: dict[str, Record] = {}
    others = []
    for record in run.records:
        digest = record.board_prompt_sha256 or ""
        if digests.get(record.contract or "", {}).get(record.scenario_id) == digest:
            same[record.scenario_id] = record
        else:
            others.append(record)
    otherwise = list(run.asked_otherwise)
    for record in others:
        if (id := renamed.get(record.board_prompt_sha256 or "")) and id not in same:
            same[id] = attrs.evolve(record, scenario_id=id)
        else:
            otherwise.append(_without_conversation(record))
    if not same:
        raise RunError(
            f"{run.path} was not run on this board (its board is {run.board_identity!s:.12}, not "
            f"{board.identity[:12]}), and none of its prompts is known to be this board's. Scores "
            "on different boards compare only where the prompts are the same."
        )
    records = tuple(same[id] for id in sorted(same))
    return attrs.evolve(run, records=records, asked_otherwise=tuple(otherwise))


def with_absent_as_misses(run: Run, board: Board) -> Run:
    """The run under PolicyBench's rule: every household of the board counts, answered or not."""
    standing = {record.scenario_id: record for record in run.standing}
    first, records = run.records[0], []
    for household in sorted(board.households, key=lambda household: household.id):
        keys = tuple(output.key for output in household.outputs)
        unasked = Record(
            scenario_id=household.id,
            status="incomplete",
            model=first.model,
            arm=first.arm,
            given_label=first.label,
            tools=first.tools,
            explained_by=first.explained_by,
            prompt_source=first.prompt_source,
            variables=keys,
            absent=keys,
        )
        records.append(standing.get(household.id, unasked))
    # What the households that wait have cost was still spent.
    waited = {r.scenario_id: (*r.prior_attempts, Attempt(totals=r.totals)) for r in run.waiting}
    records = [
        attrs.evolve(r, prior_attempts=waited.get(r.scenario_id, r.prior_attempts)) for r in records
    ]
    return attrs.evolve(run, records=tuple(records), absent_as_miss=True)


def _read_manifests(folder: Path) -> list[dict[str, Any]]:
    """One for each start, oldest first, but for PolicyBench's and any that a power cut tore.

    Of each one's `board`, only the identity is kept.
    """
    manifests = []
    for path in sorted(folder.glob("manifest-*.json")):
        with reading(path), suppress(json.JSONDecodeError):
            if "format" in (content := load_json(path)):
                # This raises on a field of the wrong shape, which is named here.
                conditions_of(content, ())
                board = content.get("board")
                manifests.append({**content, "board": str(board["identity"]) if board else None})
    return manifests


def _require_one_run(folder: Path, records: Sequence[Record], damaged: Sequence[str]) -> None:
    if not records:
        raise RunError(
            f"No record in {folder} can be read. {damaged[0]}"
            if damaged
            else f"{folder} holds no records: households/*.json is missing."
        )
    labels = sorted({record.label for record in records})
    if len(labels) > 1:
        raise RunError(
            f"{folder} mixes records of {' and '.join(labels)}. "
            "A directory holds one model and arm."
        )
    ((scenario_id, count),) = Counter(record.scenario_id for record in records).most_common(1)
    if count > 1:
        raise RunError(f"{folder / 'households'} holds {count} records of {scenario_id}. Keep one.")
