"""The references that rulings move, by the engine.

A ruling never edits a household, whose prompt stays as it was: it is a what-if. Its value is set
beside the engine's own for the household as stated, so that drift is never taken for a move.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import combinations
from typing import Any

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household, Ruled
from engine_bridge._board.oracle import agree, outputs_in
from engine_bridge._board.outputs import Output
from engine_bridge._board.reading.rulings import Ruling
from engine_bridge._calculator import Calculator
from engine_bridge._calls.call import Evaluation
from engine_bridge._calls.facts import stated
from engine_bridge._calls.problems import clip, suggest
from engine_bridge._calls.variables import Catalogue
from engine_bridge._doubts.setting import Setting, what_ifs
from engine_bridge._engine.parameters.laws import lineage
from engine_bridge._errors import BoardError, BridgeError

_WORDS = ("enum", "str")


def find_moves(
    board: Board, rulings: Sequence[Ruling], calculator: Calculator
) -> tuple[list[Ruled], dict[str, list[str]]]:
    """What the rulings move on a board as stated; and by name, why some cannot be applied."""
    catalogue, problems = calculator.catalogue(), {}
    for ruling in rulings:
        if unknown := list(_unknown_names(ruling, board, catalogue)):
            problems[ruling.name] = unknown
    cases = [
        (ruling, household, outputs)
        for ruling in rulings
        if ruling.name not in problems
        for household, outputs in _within(ruling, board)
    ]
    readings = what_ifs(calculator, [(h.situation, _setting(ruling)) for ruling, h, _ in cases])
    answers = calculator.what_if_many(
        (household.situation, [{}, reading] if reading else [], [o.variables[0] for o in outputs])
        for (_, household, outputs), reading in zip(cases, readings, strict=True)
    )
    moves: list[Ruled] = []
    for (ruling, household, outputs), reading, found in zip(cases, readings, answers, strict=True):
        try:
            moves += _moves(ruling, household, outputs, reading, found)
        except BridgeError as error:
            problems.setdefault(ruling.name, [str(error)])
    return [each for each in moves if each.ruling not in problems], problems


def _setting(ruling: Ruling) -> Setting:
    return Setting(set=ruling.set, where=ruling.where or None, parameters=ruling.parameters)


def _within(ruling: Ruling, board: Board) -> Iterator[tuple[Household, list[Output]]]:
    """Each household that the ruling reaches, with the outputs that it reaches there."""
    ids, names = ({each.casefold() for each in own} for own in (ruling.scenarios, ruling.outputs))
    for each in board.households:
        if ids and each.id.casefold() not in ids:
            continue
        if ruling.where and not any(stated(each.situation, ruling.where).values()):
            continue
        if outputs := [o for o in each.outputs if not names or {o.key.casefold(), o.group} & names]:
            yield each, outputs


def _moves(
    ruling: Ruling,
    household: Household,
    outputs: Sequence[Output],
    what_if: dict[str, Any],
    found: Sequence[Evaluation],
) -> Iterator[Ruled]:
    """What moves in one household. `found` is the engine's without the ruling and with it.

    It is empty where the ruling sets nothing here, as one that only lists references never does.
    """
    if not found and (ruling.set or ruling.parameters):
        return
    values = [outputs_in(each, household, outputs) for each in found]
    for output in outputs:
        reference, value = household.references[output.key], None
        scored = output.key not in household.excluded
        if values:
            plain, value = (each[output.key] for each in values)
            if agree(value, plain, binary=output.binary):
                continue
            if scored and not agree(plain, reference, binary=output.binary):
                raise BoardError(
                    f"without the ruling this engine gives {plain:,.2f} for {output.key} of "
                    f"{household.id}, whose reference is {reference:,.2f}; `pilot board check` "
                    "says why, and `pilot board upgrade` moves the board to this engine"
                )
        yield Ruled(
            scenario_id=household.id,
            variable=output.key,
            ruling=ruling.name,
            decision=ruling.decision,
            reason=ruling.reason,
            decided_on=datetime.now(UTC).date().isoformat(),
            binary=output.binary,
            scored=scored,
            stated=reference,
            value=value,
            what_if=what_if,
        )


def _unknown_names(ruling: Ruling, board: Board, catalogue: Catalogue) -> Iterator[str]:
    sources: list[str] = []
    for target, value in ruling.set.items():
        is_word = target in catalogue and catalogue[target].value_type in _WORDS
        if isinstance(value, str):
            sources += [] if is_word else [value]
        elif not isinstance(value, int | float):
            sources += value
    for name in (*ruling.set, *sources, *filter(None, [ruling.where])):
        if name not in catalogue:
            yield f"unknown variable '{clip(name)}'{suggest(name, catalogue)}"
        elif name in sources and catalogue[name].value_type in _WORDS:
            yield f"{name} is not an amount, so no other variable can take its value"
    for path in (str(each.get("path")) for each in ruling.parameters):
        for changed in board.law.values if board.law else ():
            if path in lineage(changed):
                yield f"{changed} is part of the board's change of law, which its prompts state"
    asked = {name for h in board.households for o in h.outputs for name in (o.key, o.group)}
    for what, given, known_names in (
        ("scenario", ruling.scenarios, {each.id for each in board.households}),
        ("output", ruling.outputs, asked),
    ):
        folded = {name.casefold() for name in known_names}
        for name in (name for name in given if name.casefold() not in folded):
            yield f"the board has no {what} '{clip(name)}'{suggest(name, sorted(known_names))}"


def disagreements(moves: Sequence[Ruled]) -> Iterator[str]:
    """A sentence for each pair of decided rulings that would do different things to a reference."""
    by_reference, pairs = defaultdict(list), defaultdict(list)
    for move in (each for each in moves if each.decision):
        by_reference[move.scenario_id, move.variable].append(move)
    for ours, theirs in (pair for own in by_reference.values() for pair in combinations(own, 2)):
        # Of a reference that the board already excludes, only the value can be in dispute.
        if (ours.scored or "replace" in (ours.decision, theirs.decision)) and _differ(ours, theirs):
            pairs[ours.ruling, theirs.ruling].append((ours, theirs))
    for (ours, theirs), *others in pairs.values():
        yield (
            f"{ours.ruling} and {theirs.ruling} disagree about {ours.variable} of "
            f"{ours.scenario_id}{f' and {len(others):,} more' if others else ''}: "
            f"{_outcome(ours)} against {_outcome(theirs)}. Join them into one ruling, or limit "
            "one with scenarios or outputs"
        )


def _differ(ours: Ruled, theirs: Ruled) -> bool:
    return ours.decision != theirs.decision or (
        ours.decision in ("replace", "either")
        and not agree(ours.value or 0, theirs.value or 0, binary=ours.binary)
    )


def _outcome(move: Ruled) -> str:
    uses_value = move.decision in ("replace", "either")
    return f"{move.decision} ({move.value:,.2f})" if uses_value else move.decision
