"""A board with decisions applied or taken back, in memory and as files."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household, Ruled, with_ruled
from engine_bridge._board.reading.rulings import (
    ENGINE_DEFECT,
    LATER_LAW,
    UNLISTED_INPUT,
    Ruling,
    rulings_bytes,
)
from engine_bridge._board.storage import files
from engine_bridge._board.storage.writing import json_bytes, references_bytes
from engine_bridge._cache.identity import version


def as_stated(board: Board) -> Board:
    """The board without its rulings."""

    def restored(household: Household) -> Household:
        ruled, ours = household.ruled, _excluded_by(household.ruled.values())
        replaced = {key: each.stated for key, each in ruled.items() if each.decision == "replace"}
        return attrs.evolve(
            household,
            references={**household.references, **replaced},
            excluded={k: v for k, v in household.excluded.items() if (household.id, k) not in ours},
        )

    households = with_ruled(map(restored, board.households), ())
    return attrs.evolve(board, households=households, rulings=(), ruled=())


def with_decisions(stated: Board, rulings: Sequence[Ruling], moves: Sequence[Ruled]) -> Board:
    by_name = {each.name: each for each in rulings}

    def decided(household: Household) -> Household:
        references, excluded = dict(household.references), dict(household.excluded)
        for move in household.ruled.values():
            if move.decision == "replace" and move.value is not None:
                references[move.variable] = move.value
            elif move.decision == "exclude" and move.scored:
                excluded[move.variable] = _reason_code(by_name[move.ruling])
        return attrs.evolve(household, references=references, excluded=excluded)

    households = tuple(map(decided, with_ruled(stated.households, moves)))
    return attrs.evolve(stated, households=households, rulings=tuple(rulings), ruled=tuple(moves))


def ruled_files(contents: Mapping[str, bytes], before: Board, board: Board) -> dict[str, bytes]:
    """The files of `before`, with the references, rulings and ruled exclusions of `board`."""
    written = {name: content for name, content in contents.items() if name != files.RULINGS}
    written[files.REFERENCES] = references_bytes((h.id, h.references) for h in board.households)
    if board.rulings:
        written[files.RULINGS] = rulings_bytes(board.rulings, board.ruled)
    gone = {(id.casefold(), key.casefold()) for id, key in _excluded_by(before.ruled)}
    if (added := _excluded_by(board.ruled)) or gone:
        stored = json.loads(contents.get(files.EXCLUSIONS, '{"schema_version": 1}'))
        kept = [
            each
            for each in stored.get("exclusions", ())
            if tuple(each[k].strip().casefold() for k in ("scenario_id", "variable")) not in gone
        ]
        by_name = {each.name: each for each in board.rulings}
        kept += (_exclusion(by_name[move.ruling], move) for move in added.values())
        written[files.EXCLUSIONS] = json_bytes(stored | {"exclusions": kept})
    return written


def _excluded_by(moves: Iterable[Ruled]) -> dict[tuple[str, str], Ruled]:
    return {(m.scenario_id, m.variable): m for m in moves if m.decision == "exclude" and m.scored}


def _reason_code(ruling: Ruling) -> str:
    only_parameters = ruling.parameters and not ruling.set
    return ruling.reason_code or (ENGINE_DEFECT if only_parameters else UNLISTED_INPUT)


def _exclusion(ruling: Ruling, move: Ruled) -> dict[str, Any]:
    """An entry with the keys that PolicyBench's own reader requires for its reason code."""
    code, paths = _reason_code(ruling), [str(each.get("path")) for each in ruling.parameters]
    cause = {"root_cause": ruling.name, "law": ", ".join(paths) or ruling.reason}
    particulars = {
        UNLISTED_INPUT: {"unlisted_input": ", ".join(ruling.set) or ruling.name},
        ENGINE_DEFECT: cause | {"defect": ruling.reason, "upstream": "not recorded"},
        LATER_LAW: cause | {"published": ruling.reason},
    }
    reading = [f"{name} = {json.dumps(value)}" for name, value in ruling.set.items()]
    return {
        "scenario_id": move.scenario_id,
        "variable": move.variable,
        "reason_code": code,
        **particulars[code],
        "alternative_reading": "; ".join([*reading, *map(json.dumps, ruling.parameters)])
        or ruling.reason,
        "frozen_value": move.stated,
        "alternative_value": move.value,
        "engine_version": f"policyengine-us {version('policyengine-us')}",
        "decided_on": move.decided_on,
        "decided_by": f"the ruling {ruling.name}",
        "note": ruling.reason,
    }
