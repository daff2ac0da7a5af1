"""A new board from an old one, by an upgrade or by rulings: the same questions, scored anew."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from engine_bridge._board.board import Board, questions_digest, read_board
from engine_bridge._board.households import Ruled
from engine_bridge._board.importing.copying import about
from engine_bridge._board.law.moved import law_files
from engine_bridge._board.oracle import agree
from engine_bridge._board.reading.ancestors import Ancestor, Lineage, read_lineage
from engine_bridge._board.reading.predictions import predictions_bytes
from engine_bridge._board.rulings.applying import ruled_files
from engine_bridge._board.storage import files
from engine_bridge._board.storage.tables import csv_bytes
from engine_bridge._board.storage.writing import Contents, about_bytes, write_files
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError


@attrs.frozen(kw_only=True)
class Change:
    """A reference that moved so far that its old value would no longer be scored as right.

    Where a `ruling` has just moved it, `new` is its value under the ruling, and `decision` says
    what became of that value.
    """

    scenario_id: str
    key: str
    group: str
    state: str
    old: float
    new: float | None
    scored: bool
    ruling: str = ""
    decision: str = ""


@attrs.frozen(kw_only=True)
class Upgrade:
    """The board that an upgrade or rulings made, what moved, and what else its user should know."""

    board: Board
    parent: Board
    changes: tuple[Change, ...]
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, object]:
        """What `pilot board upgrade --json` and `pilot board rule --json` say of the step."""
        step, columns = self.board.ancestors[0], {"key": "variable", "group": "program"}
        return {
            "parent": step.identity,
            "parent_engine_version": step.engine_version,
            "renamed": dict(step.renamed),
            "dropped": list(step.dropped),
            "notes": list(self.notes),
            "changes": [
                {columns.get(k, k): v for k, v in attrs.asdict(each).items() if v != ""}
                for each in self.changes
            ],
        }


def lineage_after(
    parent: Board, renamed: Mapping[str, str] | None = None, dropped: Sequence[str] = ()
) -> Lineage:
    step = Ancestor(
        identity=parent.identity,
        engine_version=parent.engine_version,
        renamed=renamed or {},
        dropped=tuple(dropped),
        references={each.id: each.references for each in parent.households},
        accepted={each.id: each.accepted for each in parent.households if each.accepted},
    )
    return read_lineage(parent.path / files.ANCESTORS).followed_by(step, parent.ancestors)


def write_successor(
    parent: Board,
    target: Path,
    contents: Mapping[str, bytes],
    scored: Board,
    calculator: Calculator,
    *,
    origin: str,
    lineage: Lineage | None = None,
    moves: Sequence[Ruled] = (),
) -> Upgrade:
    """Write `contents` with the references and rulings of `scored`, whole or not at all.

    `moves` are those of the rulings that this step decides.
    """
    changes = tuple(_changes(parent, scored, moves))
    columns = ("scenario_id", "variable", "old", "new", "scored", "ruling", "decision")
    rows = [(c.scenario_id, c.key, c.old, c.new, c.scored, c.ruling, c.decision) for c in changes]
    width = None if moves else 5
    questions = questions_digest(scored.households, scored._prompts)
    lineage = attrs.evolve(lineage or lineage_after(parent), questions=questions)
    facts = about(parent) | {"origin": origin, "parent": parent.identity}
    contents = ruled_files(contents, parent, scored) | law_files(scored.households, calculator)
    contents |= {
        # An earlier release would score a second accepted value as a miss.
        files.ABOUT: about_bytes(
            facts | ({"format": files.NEWEST_FORMAT} if scored.rulings else {})
        ),
        files.ANCESTORS: lineage.to_bytes(),
        files.CHANGES: csv_bytes(columns[:width], (row[:width] for row in rows)),
    }
    # A reference that no board may hold is refused here, and not once it has been written.
    read_draft(contents, parent)
    write_files(target, {**contents, **_predictions(parent, scored)})
    board = read_board(target)
    return Upgrade(board=board, parent=parent, changes=changes, notes=_left(parent, board))


def read_draft(contents: Mapping[str, bytes], parent: Board) -> Board:
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), contents)
        try:
            return read_board(scratch)
        except BoardError as error:
            cause = str(error).replace(scratch + os.sep, "")
            raise BoardError(f"{parent.path} would not be a board once changed: {cause}") from None


def _predictions(parent: Board, board: Board) -> Contents:
    """The file as it is, unless it has rows for an output that is no longer asked."""
    if not parent._predictions or parent.predictions_file is None:
        return {}
    before, after = ({key for h in b.households for key in h.references} for b in (parent, board))
    if dropped := before - after:
        return {files.PACKED_PREDICTIONS: predictions_bytes(parent._predictions, without=dropped)}
    return {parent.predictions_file.name: parent.predictions_file}


def _changes(parent: Board, board: Board, moves: Sequence[Ruled]) -> Iterator[Change]:
    decided = {(m.scenario_id, m.variable): m for m in moves if m.decision != "keep"}
    for household in board.households:
        for output in household.outputs:
            old = parent.household(household.id).references[output.key]
            new, move = household.references[output.key], decided.get((household.id, output.key))
            if move or not agree(old, new, binary=output.binary):
                yield Change(
                    scenario_id=household.id,
                    key=output.key,
                    group=output.group,
                    state=household.state,
                    old=move.stated if move else old,
                    new=move.value if move else new,
                    scored=output.key not in household.excluded,
                    ruling=move.ruling if move else "",
                    decision=move.decision if move else "",
                )


def _left(parent: Board, board: Board) -> tuple[str, ...]:
    kept = {each.name.removesuffix(".gz") for each in board.path.iterdir()}
    others = (each.name for each in parent.path.iterdir() if not each.name.startswith("."))
    left = sorted(name for name in others if name.removesuffix(".gz") not in kept)
    prompts = " Its prompts are in prompts.jsonl." if board._prompts else ""
    return (f"Not copied from the old board: {', '.join(left)}.{prompts}",) if left else ()
