"""A board with decisions applied or taken back, in memory and as files."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household, Ruled, by_household
from engine_bridge._board.reading.references import exclusions_bytes, references_bytes
from engine_bridge._board.reading.rulings import (
    ENGINE_DEFECT,
    LATER_LAW,
    UNLISTED_INPUT,
    Ruling,
    rulings_bytes,
)
from engine_bridge._board.storage import files
from engine_bridge._cache.identity import version


def with_rulings(board: Board, rulings: Sequence[Ruling], moves: Sequence[Ruled]) -> Board:
    """The board with these rulings in place of those that it holds."""
    codes, ruled_of = {each.name: _reason_code(each) for each in rulings}, by_household(moves)

    def decided(household: Household) -> Household:
        references, excluded = dict(household.references), dict(household.excluded)
        for key, earlier in household.ruled.items():
            if earlier.decision == "replace":
                references[key] = earlier.stated
            elif earlier.excludes:
                excluded.pop(key, None)
        ruled = ruled_of.get(household.id, {})
        for key, move in ruled.items():
            if move.decision == "replace" and move.value is not None:
                references[key] = move.value
            elif move.excludes:
                excluded[key] = codes[move.ruling]
        return attrs.evolve(household, references=references, excluded=excluded, ruled=ruled)

    households = tuple(map(decided, board.households))
    return attrs.evolve(board, households=households, rulings=tuple(rulings), ruled=tuple(moves))


def as_stated(board: Board) -> Board:
    """The board without its rulings."""
    return with_rulings(board, (), ())


def ruled_files(contents: Mapping[str, bytes], before: Board, board: Board) -> dict[str, bytes]:
    """The files of `before`, with the references, rulings and ruled exclusions of `board`."""
    written = {name: content for name, content in contents.items() if name != files.RULINGS}
    written[files.REFERENCES] = references_bytes(board.households)
    if board.rulings:
        written[files.RULINGS] = rulings_bytes(board.rulings, board.ruled)
    by_name = {each.name: each for each in board.rulings}
    gone = {(m.scenario_id.casefold(), m.variable.casefold()) for m in before.ruled if m.excludes}
    added = {(m.scenario_id, m.variable): m for m in board.ruled if m.excludes}
    if added or gone:
        entries = (_exclusion(by_name[move.ruling], move) for move in added.values())
        stored = contents.get(files.EXCLUSIONS)
        written[files.EXCLUSIONS] = exclusions_bytes(entries, stored, lambda *key: key in gone)
    return written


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
