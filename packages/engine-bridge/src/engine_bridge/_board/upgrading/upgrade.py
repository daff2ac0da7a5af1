"""Upgrading a board: its households, with the references of the installed engine."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from engine_bridge._board.board import Board, questions_digest, read_board
from engine_bridge._board.households import Household
from engine_bridge._board.importing.copying import about, portable_files
from engine_bridge._board.oracle import agree, calculate_outputs
from engine_bridge._board.reading.ancestors import Ancestor, read_lineage
from engine_bridge._board.reading.predictions import predictions_bytes
from engine_bridge._board.reading.provenance import with_engine_version
from engine_bridge._board.storage import files
from engine_bridge._board.storage.tables import csv_bytes
from engine_bridge._board.storage.writing import (
    Contents,
    about_bytes,
    json_bytes,
    references_bytes,
    require_room,
    write_files,
)
from engine_bridge._board.upgrading.lost_names import require_known_names
from engine_bridge._board.upgrading.renaming import Renaming
from engine_bridge._cache.identity import version
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError, EngineError


@attrs.frozen(kw_only=True)
class Change:
    """A reference that moved so far that its old value would no longer be scored as right."""

    scenario_id: str
    key: str
    group: str
    state: str
    old: float
    new: float
    scored: bool


@attrs.frozen(kw_only=True)
class Upgrade:
    """The new board, the references that moved, and what else its user should know."""

    board: Board
    parent: Board
    changes: tuple[Change, ...]
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, object]:
        """What `pilot board upgrade --json` says of the step."""
        step, columns = self.board.ancestors[0], {"key": "variable", "group": "program"}
        return {
            "parent": step.identity,
            "parent_engine_version": step.engine_version,
            "renamed": dict(step.renamed),
            "dropped": list(step.dropped),
            "notes": list(self.notes),
            "changes": [
                {columns.get(name, name): value for name, value in attrs.asdict(each).items()}
                for each in self.changes
            ],
        }


def upgrade_board(
    folder: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    rename: Mapping[str, str] | None = None,
    drop: Collection[str] = (),
    reform: str | None = None,
    cache: bool = True,
) -> Upgrade:
    """Write the board in `folder` into the new or empty folder `path`, with new references.

    `rename` and `drop` settle the inputs, outputs and conventions that the engine no longer has;
    while any is left, `BoardError` names them all. `reform`, as "FILE.py:NAME", is for a board
    whose references assume one. If anything fails, nothing is written.
    """
    target, renamed = Path(path), dict(rename or {})
    dropped = (drop,) if isinstance(drop, str) else tuple(dict.fromkeys(drop))
    if both := renamed.keys() & set(dropped):
        raise BoardError(f"{files.quote(min(both))} cannot be both renamed and dropped")
    require_room(target)
    parent = read_board(folder, cache=cache)
    step = Ancestor(
        identity=parent.identity,
        engine_version=parent.engine_version,
        renamed=renamed,
        dropped=dropped,
        references={each.id: each.references for each in parent.households},
    )
    renaming = Renaming(parent, {**renamed, **dict.fromkeys(dropped)})
    lineage = read_lineage(parent.path / files.ANCESTORS).followed_by(step, parent.ancestors)
    contents = portable_files(parent) | renaming.changed_files()
    draft = _read_draft(contents | {files.ANCESTORS: lineage.to_bytes()}, parent)
    predictions = _predictions(parent, draft)
    references = _calculate(draft, reform, cache)
    changes = tuple(_changes(draft.households, references))
    questions = questions_digest(draft.households, draft._prompts)
    meta = with_engine_version(parent.path / files.META, version("policyengine-us"))
    contents |= {
        files.ABOUT: about_bytes(about(parent) | {"origin": "upgraded", "parent": parent.identity}),
        files.ANCESTORS: attrs.evolve(lineage, questions=questions).to_bytes(),
        files.META: json_bytes(meta),
        files.REFERENCES: references_bytes(references.items()),
        files.CHANGES: csv_bytes(
            ("scenario_id", "variable", "old", "new", "scored"),
            ((c.scenario_id, c.key, c.old, c.new, c.scored) for c in changes),
        ),
    }
    # A reference that no board may hold is refused here, and not once it has been written.
    _read_draft(contents, parent)
    write_files(target, {**contents, **predictions})
    board = read_board(target)
    notes = (*renaming.read_otherwise(), *_notes(parent, board, reform))
    return Upgrade(board=board, parent=parent, changes=changes, notes=notes)


def _read_draft(contents: Mapping[str, bytes], parent: Board) -> Board:
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), contents)
        try:
            return read_board(scratch)
        except BoardError as error:
            cause = str(error).replace(scratch + os.sep, "")
            raise BoardError(f"{parent.path} would not be a board once upgraded: {cause}") from None


def _predictions(parent: Board, draft: Board) -> Contents:
    """The file as it is, unless it has rows for an output that is no longer asked."""
    if not parent._predictions or parent.predictions_file is None:
        return {}
    before, after = ({key for h in b.households for key in h.references} for b in (parent, draft))
    if dropped := before - after:
        return {files.PACKED_PREDICTIONS: predictions_bytes(parent._predictions, without=dropped)}
    return {parent.predictions_file.name: parent.predictions_file}


def _calculate(board: Board, reform: str | None, cache: bool) -> dict[str, dict[str, float]]:
    with Calculator.for_board(board, reform=reform, cache=cache) as calculator:
        try:
            require_known_names(board, calculator, conventions=False)
        except EngineError:
            # An engine does not start under a convention that it has lost, so another is asked.
            if board.conventions:
                with Calculator(year=board.year, cache=cache, workers=1) as plain:
                    require_known_names(board, plain, conventions=True)
            raise
        values = calculate_outputs(board.households, calculator)
    return {each.id: own for each, own in zip(board.households, values, strict=True)}


def _changes(
    households: Sequence[Household], references: Mapping[str, Mapping[str, float]]
) -> Iterator[Change]:
    for household in households:
        for output in household.outputs:
            old, new = household.references[output.key], references[household.id][output.key]
            if not agree(old, new, binary=output.binary):
                yield Change(
                    scenario_id=household.id,
                    key=output.key,
                    group=output.group,
                    state=household.state,
                    old=old,
                    new=new,
                    scored=output.key not in household.excluded,
                )


def _notes(parent: Board, board: Board, reform: str | None) -> Iterator[str]:
    step = board.ancestors[0]
    kept = {each.name.removesuffix(".gz") for each in board.path.iterdir()}
    others = (each.name for each in parent.path.iterdir() if not each.name.startswith("."))
    if left := sorted(name for name in others if name.removesuffix(".gz") not in kept):
        prompts = " Its prompts are in prompts.jsonl." if board._prompts else ""
        yield f"Not copied from the old board: {', '.join(left)}.{prompts}"
    if board._prompts and (step.renamed or step.dropped):
        yield "The board's own prompts are unchanged: they may state what was renamed or dropped."
    if reform:
        yield "The new references assume the reform: give --reform wherever the board is used."
    elif not parent.conventions and not about(parent).get("synthetic"):
        yield (
            "The board has no conventions, so the new references are the plain engine's. If the "
            "old ones assumed any, some changes come from that."
        )
    if parent.engine_version == board.engine_version:
        yield f"The board's references already came from policyengine-us {board.engine_version}."
