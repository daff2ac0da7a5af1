"""A board's files with some names renamed or dropped."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import IMPLIED, Renames
from engine_bridge._board.importing.copying import portable_files
from engine_bridge._board.outputs import STANDARD
from engine_bridge._board.reading.definitions import definitions_bytes
from engine_bridge._board.reading.references import (
    SCENARIO_COLUMNS,
    exclusions_bytes,
    references_bytes,
)
from engine_bridge._board.reading.rulings import Ruling
from engine_bridge._board.scenarios import UNITS
from engine_bridge._board.storage import files
from engine_bridge._board.storage.tables import Row, csv_bytes, read_rows
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calls.problems import suggest
from engine_bridge._errors import BoardError
from engine_bridge._legacy import PASSED_OVER, READ_AS


class Renaming:
    """The files, as `contents`, and the `rulings` of a board with `renames` applied.

    A name that is met nowhere is refused: it is a typing mistake, and would be recorded as settled.
    """

    def __init__(self, board: Board, renames: Renames) -> None:
        self._renames = renames
        self._met = {now for name in IMPLIED if (now := board._implied.get(name, name))}
        self.rulings = list(self._rulings(board))
        self.contents = portable_files(board)
        self._rename_inputs(board)
        self._rename_conventions(board)
        self._rename_outputs(board)
        for name in renames:
            if name not in self._met:
                raise BoardError(
                    f"The board has no input, output or convention {files.quote(name)} to rename "
                    f"or drop{suggest(name, sorted(self._met))}"
                )

    def read_otherwise(self) -> Iterator[str]:
        """The inputs that the scenarios still state, and that every board's reader replaces."""
        for name in (*READ_AS, *PASSED_OVER):
            if name in self._met and not {name, READ_AS.get(name)} & self._renames.keys():
                use = f"read as {READ_AS[name]}" if name in READ_AS else "not used"
                yield f"The engine has lost the input {name}. As on every board, it is {use}."

    def _rulings(self, board: Board) -> Iterator[Ruling]:
        """The board's rulings under the new names, but for those that are or use a dropped one."""
        for each in board.rulings:
            self._met.add(each.name)
            with suppress(KeyError):
                yield attrs.evolve(
                    each,
                    name=self._kept(each.name),
                    set=self._kept(each.set),
                    where=each.where and self._kept(each.where),
                    outputs=tuple(o for o in each.outputs if self._now(o))
                    or self._kept(each.outputs),
                    parameters=tuple(
                        {**change, "path": self._kept(change["path"])} for change in each.parameters
                    ),
                )

    def _kept(self, names: Any) -> Any:
        """A name or path, or a table or list of them. Raises `KeyError` for a dropped one."""
        if isinstance(names, Mapping):
            return {self._kept(name): self._kept(value) for name, value in names.items()}
        if isinstance(names, list | tuple):
            return tuple(map(self._kept, names))
        if isinstance(names, str) and (names := self._path_now(names)) is None:
            raise KeyError
        return names

    def _now(self, name: str, *aliases: str) -> str | None:
        self._met.update((name, *aliases))
        return next((self._renames[n] for n in (name, *aliases) if n in self._renames), name)

    def _rename_inputs(self, board: Board) -> None:
        rows = list(read_rows(board.path / files.SCENARIOS, SCENARIO_COLUMNS, others=bool))
        lines = [
            {"scenario_id": row.cells[0], **row.others, "scenario_json": self._scenario(row)}
            for row in rows
        ]
        if [line["scenario_json"] for line in lines] != [row.cells[1] for row in rows]:
            self.contents[files.SCENARIOS] = csv_bytes(list(lines[0]), lines)

    def _scenario(self, row: Row) -> str:
        fields = json.loads(row.cells[1])
        people = [*fields["adults"], *(fields.get("children") or ())]
        for owner, key in [*((each, "inputs") for each in people), *((fields, u) for u in UNITS)]:
            if given := owner.get(key):
                now = {name: self._now(name, READ_AS.get(name, name)) for name in given}
                owner[key] = _renamed(given, now, f"In {row.cells[0]}")
        same = fields == json.loads(row.cells[1])
        return row.cells[1] if same else json.dumps(fields, separators=(",", ":"))

    def _rename_conventions(self, board: Board) -> None:
        given = board.conventions
        renamed = _renamed(given, {path: self._path_now(path) for path in given}, "As conventions")
        if renamed != given:
            self.contents[files.CONVENTIONS] = json_bytes(renamed)

    def _path_now(self, path: str) -> str | None:
        """What has become of a path: the longest start of it that is renamed or dropped decides."""
        starts = [path[:end] for end, mark in enumerate(f"{path}.") if mark in ".["]
        self._met.update(starts)
        for start in reversed(starts):
            if start in self._renames:
                return (new := self._renames[start]) and new + path.removeprefix(start)
        return path

    def _rename_outputs(self, board: Board) -> None:
        asked = {output.key: output.group for each in board.households for output in each.outputs}
        groups = STANDARD | {each.group: each for each in board._own_outputs}
        kept = {}
        for group in sorted(set(asked.values())):
            first, *same = groups[group].variables
            if now := self._now(first, group):
                variables = (now, *(name for name in same if name != now))
                kept[group] = attrs.evolve(groups[group], variables=variables)
        own = [each for group, each in kept.items() if each != STANDARD.get(group)]
        if own != list(board._own_outputs):
            self.contents[files.OUTPUTS] = definitions_bytes(own)
        if dropped := {key for key, group in asked.items() if group not in kept}:
            self.contents[files.REFERENCES] = references_bytes(board.households, without=dropped)
            if stored := self.contents.get(files.EXCLUSIONS):
                gone = {key.casefold() for key in dropped}
                self.contents[files.EXCLUSIONS] = exclusions_bytes(
                    (), stored, lambda _, k: k in gone
                )


def _renamed(given: Mapping[str, Any], now: Renames, where: str) -> dict[str, Any]:
    sources: dict[str, str] = {}
    for name in given:
        if (new := now[name]) and (first := sources.setdefault(new, name)) != name:
            raise BoardError(f"{where}, {first} and {name} would both be {new}: drop one of them")
    return {new: given[name] for new, name in sources.items()}
