"""A new board from an old one, by an upgrade or by rulings: the same questions, scored anew."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from engine_bridge._board.board import Board, questions_digest
from engine_bridge._board.households import IMPLIED, Renames, Ruled
from engine_bridge._board.importing.copying import portable_files
from engine_bridge._board.law.moved import law_files
from engine_bridge._board.opening import read_board
from engine_bridge._board.oracle import agree
from engine_bridge._board.reading.predictions import predictions_bytes
from engine_bridge._board.reading.provenance import Ancestor, Lineage
from engine_bridge._board.rulings.applying import ruled_files
from engine_bridge._board.rulings.trial import Rulings, try_rulings
from engine_bridge._board.storage import files
from engine_bridge._board.storage.tables import csv_bytes
from engine_bridge._board.storage.writing import Contents, json_bytes, require_room, write_files
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError

_COLUMNS = {"key": "variable", "group": "program"}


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

    def as_row(self) -> dict[str, object]:
        return {_COLUMNS.get(name, name): value for name, value in attrs.asdict(self).items()}


@attrs.frozen(kw_only=True)
class Upgrade:
    """The board that an upgrade or rulings made, what moved, and what else its user should know."""

    board: Board
    parent: Board
    changes: tuple[Change, ...]
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, object]:
        """What `pilot board upgrade --json` and `pilot board rule --json` say of the step."""
        step = self.board.ancestors[0]
        return {
            "parent": step.identity,
            "parent_engine_version": step.engine_version,
            "renamed": dict(step.renamed),
            "dropped": list(step.dropped),
            "notes": list(self.notes),
            "changes": [{k: v for k, v in c.as_row().items() if v != ""} for c in self.changes],
        }


def rule_board(
    board: Board | str | os.PathLike[str],
    rulings: Rulings,
    path: str | os.PathLike[str],
    *,
    reform: str | None = None,
    cache: bool = True,
) -> Upgrade:
    """Write the board with these rulings decided into the new or empty folder `path`.

    It keeps the rulings that the board already holds, unless one of these has the same name.
    `BoardError` is as for `try_rulings`. If anything fails, nothing is written.
    """
    require_room(Path(path))
    parent = board if isinstance(board, Board) else read_board(board, cache=cache)
    with Calculator.for_board(parent, reform=reform, cache=cache) as calculator:
        tried = try_rulings(parent, rulings, calculator, decided=True)
        contents, scored = portable_files(parent), tried.as_decided()
        return write_successor(parent, Path(path), contents, scored, calculator, {}, tried.moves)


def lineage_after(parent: Board, renames: Renames, questions: str = "") -> Lineage:
    step = Ancestor(
        identity=parent.identity,
        engine_version=parent.engine_version,
        renamed={old: new for old, new in renames.items() if new is not None},
        dropped=tuple(old for old, new in renames.items() if new is None),
        references={each.id: each.references for each in parent.households},
        accepted={each.id: each.accepted for each in parent.households if each.accepted},
    )
    before = {name: parent._implied.get(name, name) for name in sorted(IMPLIED)}
    after = {name: now and renames.get(now, now) for name, now in before.items()}
    implied = {name: now for name, now in after.items() if now != name}
    return Lineage(questions, implied, (step, *parent.ancestors))


def write_successor(
    parent: Board,
    target: Path,
    contents: Mapping[str, bytes],
    scored: Board,
    calculator: Calculator,
    renames: Renames,
    moves: Sequence[Ruled] = (),
) -> Upgrade:
    """Write `contents` with the references and rulings of `scored`, whole or not at all.

    An upgrade may have `renames`. A step that decides rulings has their `moves`.
    """
    changes = tuple(_changes(parent, scored, moves))
    columns = ["scenario_id", "variable", "old", "new", "scored"]
    about = {"format": files.FORMAT, **parent._about}
    about |= {"origin": "ruled" if moves else "upgraded", "parent": parent.identity}
    if moves:
        columns += ["ruling", "decision"]
    if scored.rulings:
        # An earlier release would score a second accepted value as a miss.
        about["format"] = files.NEWEST_FORMAT
    questions = questions_digest(scored.households, scored._prompts)
    contents = {
        **ruled_files(contents, parent, scored),
        **law_files(scored.households, calculator),
        files.ABOUT: json_bytes(about),
        files.ANCESTORS: json_bytes(lineage_after(parent, renames, questions)),
        files.CHANGES: csv_bytes(columns, map(Change.as_row, changes)),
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
