"""A board's files with some names renamed or dropped."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import IMPLIED, Renames
from engine_bridge._board.outputs import STANDARD
from engine_bridge._board.reading.ancestors import read_lineage
from engine_bridge._board.reading.definitions import definitions_bytes
from engine_bridge._board.reading.rulings import Ruling
from engine_bridge._board.scenarios import UNITS
from engine_bridge._board.storage import files
from engine_bridge._board.storage.tables import Row, csv_bytes, read_rows
from engine_bridge._board.storage.writing import json_bytes, references_bytes
from engine_bridge._calls.problems import suggest
from engine_bridge._errors import BoardError
from engine_bridge._legacy import PASSED_OVER, READ_AS

_SCENARIO_COLUMNS = ("scenario_id", "scenario_json")


class Renaming:
    """Applies `renames`, and notes each name that it meets, since one that it never meets is a
    typing mistake which would otherwise be recorded as settled."""

    def __init__(self, board: Board, renames: Renames) -> None:
        self._board = board
        self._renames = renames
        implied = read_lineage(board.path / files.ANCESTORS).implied
        self._met = {now for name in IMPLIED if (now := implied.get(name, name))}

    def read_otherwise(self) -> Iterator[str]:
        """The inputs that the scenarios still state, and that every board's reader replaces."""
        for name in (*READ_AS, *PASSED_OVER):
            if name in self._met and not {name, READ_AS.get(name)} & self._renames.keys():
                use = f"read as {READ_AS[name]}" if name in READ_AS else "not used"
                yield f"The engine has lost the input {name}. As on every board, it is {use}."

    def changed_files(self) -> dict[str, bytes]:
        changed = dict([*self._scenarios(), *self._conventions(), *self._outputs()])
        for name in self._renames:
            if name not in self._met:
                raise BoardError(
                    f"The board has no input, output or convention {files.quote(name)} to rename "
                    f"or drop{suggest(name, sorted(self._met))}"
                )
        return changed

    def rulings(self) -> Iterator[Ruling]:
        """The board's rulings under the new names, but for those that are or use a dropped one."""
        self._met.update(each.name for each in self._board.rulings)
        for each in self._board.rulings:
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

    def _scenarios(self) -> Iterator[tuple[str, bytes]]:
        path = self._board.path / files.SCENARIOS
        rows = list(read_rows(path, _SCENARIO_COLUMNS, others=lambda _: True))
        texts = [self._scenario(row) for row in rows]
        if texts != [row.cells[1] for row in rows]:
            others = list(dict.fromkeys(name for row in rows for name in row.others))
            lines = (
                (row.cells[0], *map(row.others.get, others), text)
                for row, text in zip(rows, texts, strict=True)
            )
            yield files.SCENARIOS, csv_bytes(("scenario_id", *others, "scenario_json"), lines)

    def _scenario(self, row: Row) -> str:
        fields = json.loads(row.cells[1])
        people = [*fields["adults"], *(fields.get("children") or ())]
        for owner, key in [*((each, "inputs") for each in people), *((fields, u) for u in UNITS)]:
            if given := owner.get(key):
                now = {name: self._now(name, READ_AS.get(name, name)) for name in given}
                owner[key] = _renamed(given, now, f"In {row.cells[0]}")
        same = fields == json.loads(row.cells[1])
        return row.cells[1] if same else json.dumps(fields, separators=(",", ":"))

    def _conventions(self) -> Iterator[tuple[str, bytes]]:
        given = self._board.conventions
        renamed = _renamed(given, {path: self._path_now(path) for path in given}, "As conventions")
        if renamed != given:
            yield files.CONVENTIONS, json_bytes(renamed)

    def _path_now(self, path: str) -> str | None:
        """The longest start of the path that is renamed or dropped decides."""
        starts = [path[:end] for end, mark in enumerate(f"{path}.") if mark in ".["]
        self._met.update(starts)
        for start in reversed(starts):
            if start in self._renames:
                return (new := self._renames[start]) and new + path.removeprefix(start)
        return path

    def _outputs(self) -> Iterator[tuple[str, bytes]]:
        board = self._board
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
            yield files.OUTPUTS, definitions_bytes(own)
        if dropped := {key for key, group in asked.items() if group not in kept}:
            yield from _without_outputs(board, dropped)


def _renamed(given: Mapping[str, Any], now: Renames, where: str) -> dict[str, Any]:
    sources: dict[str, str] = {}
    for name in given:
        if (new := now[name]) and (first := sources.setdefault(new, name)) != name:
            raise BoardError(f"{where}, {first} and {name} would both be {new}: drop one of them")
    return {new: given[name] for new, name in sources.items()}


def _without_outputs(board: Board, keys: Collection[str]) -> Iterator[tuple[str, bytes]]:
    def kept(values: Mapping[str, float]) -> dict[str, float]:
        return {key: value for key, value in values.items() if key not in keys}

    yield files.REFERENCES, references_bytes((h.id, kept(h.references)) for h in board.households)
    if (board.path / files.EXCLUSIONS).exists():
        stored = files.read_json(board.path / files.EXCLUSIONS)
        gone = {key.casefold() for key in keys}
        left = [e for e in stored["exclusions"] if e["variable"].strip().casefold() not in gone]
        yield files.EXCLUSIONS, json_bytes(stored | {"exclusions": left})
