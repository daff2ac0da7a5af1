"""Upgrading a board: its households, with the references of the installed engine."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.law.unstated import require_assumed
from engine_bridge._board.opening import read_board
from engine_bridge._board.oracle import calculate_outputs
from engine_bridge._board.reading.rulings import Ruling
from engine_bridge._board.rulings.applying import as_stated, with_rulings
from engine_bridge._board.rulings.moves import disagreements, find_moves
from engine_bridge._board.storage import files
from engine_bridge._board.storage.checking import Object, load, refuse
from engine_bridge._board.storage.writing import json_bytes, require_room
from engine_bridge._board.upgrading import succession
from engine_bridge._board.upgrading.lost_names import require_known_names
from engine_bridge._board.upgrading.renaming import Renaming
from engine_bridge._cache.identity import version
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError


def upgrade_board(
    folder: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    rename: Mapping[str, str] | None = None,
    drop: Collection[str] = (),
    reform: str | None = None,
    cache: bool = True,
) -> succession.Upgrade:
    """Write the board in `folder` into the new or empty folder `path`, with new references.

    `rename` and `drop` settle the inputs, outputs and conventions that the engine no longer has;
    while any is left, `BoardError` names them all. `reform`, as "FILE.py:NAME", is for a board
    whose references assume one. The board's rulings are applied again, but for any whose name is
    in `drop`. If anything fails, nothing is written.
    """
    dropped = dict.fromkeys([drop] if isinstance(drop, str) else drop)
    if both := dropped.keys() & (rename or {}).keys():
        raise BoardError(f"{files.quote(min(both))} cannot be both renamed and dropped")
    require_room(Path(path))
    parent, renames = read_board(folder, cache=cache), {**(rename or {}), **dropped}
    renaming = Renaming(parent, renames)
    contents = renaming.contents | {files.META: _upgraded_meta(parent)}
    contents[files.ANCESTORS] = json_bytes(succession.lineage_after(parent, renames))
    draft = succession.read_draft(contents, parent)
    with Calculator.for_board(draft, reform=reform, cache=cache) as calculator:
        require_known_names(draft, calculator, cache=cache)
        if reform:
            require_assumed(reform, as_stated(draft), calculator, cache=cache)
        scored = _recalculated(draft, renaming.rulings, calculator)
        done = succession.write_successor(parent, Path(path), contents, scored, calculator, renames)
    notes = (*renaming.read_otherwise(), *done.notes, *_notes(parent, done.board, reform))
    return attrs.evolve(done, notes=notes)


def _upgraded_meta(parent: Board) -> bytes:
    """The metadata with this upgrade added, as PolicyBench records its own."""
    meta, engine = load(parent.path / files.META, Object), version("policyengine-us")
    upgrade = {"kind": "engine_upgrade", "engine_version": f"policyengine-us {engine}"}
    return json_bytes(meta | {"revisions": [*(meta.get("revisions") or ()), upgrade]})


def _recalculated(draft: Board, rulings: Sequence[Ruling], calculator: Calculator) -> Board:
    stated = as_stated(draft)
    values = zip(stated.households, calculate_outputs(stated.households, calculator), strict=True)
    stated = attrs.evolve(
        stated, households=tuple(attrs.evolve(h, references=v) for h, v in values)
    )
    moves, problems = find_moves(stated, rulings, calculator) if rulings else ([], {})
    found = [f"{name}: {problem}" for name, own in problems.items() for problem in own]
    refuse(
        f"The board's rulings cannot be applied on policyengine-us {calculator.engine_version}",
        [*found, *disagreements(moves)],
        "Settle a lost name with --rename OLD=NEW, or leave a ruling out with --drop RULING.",
    )
    days = {each.ruling: each.decided_on for each in draft.ruled}
    moves = [attrs.evolve(m, decided_on=days.get(m.ruling, m.decided_on)) for m in moves]
    return with_rulings(stated, rulings, moves)


def _notes(parent: Board, board: Board, reform: str | None) -> Iterator[str]:
    step = board.ancestors[0]
    moved = Counter(each.ruling for each in board.ruled)
    for each in board.rulings:
        yield (
            f"The ruling {each.name} ({each.decision}) now moves {moved[each.name]:,} reference(s)."
            if moved[each.name]
            else f"The ruling {each.name} no longer moves anything."
        )
    kept = {each.name for each in board.rulings} | {*step.renamed, *step.dropped}
    for name in (each.name for each in parent.rulings if each.name not in kept):
        yield f"The ruling {name} is left out, since it uses a name that was dropped."
    if board._prompts and (step.renamed or step.dropped):
        yield "The board's own prompts are unchanged: they may state what was renamed or dropped."
    if reform:
        yield "The new references assume the reform: give --reform wherever the board is used."
    elif not parent.conventions and "synthetic" not in parent._about:
        yield (
            "The board has no conventions, so the new references are the plain engine's. If the "
            "old ones assumed any, some changes come from that."
        )
    if parent.engine_version == board.engine_version:
        yield f"The board's references already came from policyengine-us {board.engine_version}."
