"""The inputs, outputs and conventions of a board that the installed engine no longer has."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from engine_bridge._board.board import Board
from engine_bridge._board.importing.restating import walk_parameters
from engine_bridge._board.storage.checking import MOST_SHOWN, refuse
from engine_bridge._calculator import Calculator
from engine_bridge._calls.problems import clip, suggest
from engine_bridge._calls.variables import MEMBERS, PLURALS, Catalogue
from engine_bridge._errors import EngineError


def require_known_names(board: Board, calculator: Calculator, *, cache: bool) -> None:
    """Raise `BoardError` with every lost name at once."""
    try:
        _refuse_lost(board, calculator, [])
    except EngineError:
        # An engine does not start under a convention that it has lost, so another is asked.
        if board.conventions:
            with Calculator(year=board.year, cache=cache, workers=1) as plain:
                _refuse_lost(board, plain, plain._in_engine(_conventions, [*board.conventions]))
        raise


def _refuse_lost(board: Board, calculator: Calculator, conventions: Sequence[str]) -> None:
    catalogue = calculator.catalogue()
    lost = [*_inputs(board, catalogue), *_outputs(board, catalogue), *conventions]
    refuse(
        f"policyengine-us {calculator.engine_version} does not have {len(lost):,} name(s) that "
        "this board uses",
        lost,
        "Settle each with --rename OLD=NEW or --drop NAME. For conventions, the start of a path "
        "stands for all that lie under it.",
    )


def _inputs(board: Board, catalogue: Catalogue) -> Iterator[str]:
    users: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for household in board.households:
        for entity, plural in PLURALS.items():
            for inputs in household.situation[plural].values():
                for name in inputs.keys() - {MEMBERS}:
                    users[name, entity][household.id] = None
    for (name, entity), ids in sorted(users.items()):
        where = f"the input {name}, in {_households(ids)}"
        if name not in catalogue:
            alike = [each.name for each in catalogue.values() if each.entity == entity]
            yield where + suggest(name, alike)
        elif catalogue[name].entity != entity:
            yield f"{where}, is set on a {entity} and belongs to a {catalogue[name].entity}"


def _households(ids: Collection[str]) -> str:
    shown = [*list(ids)[:5], "..."] if len(ids) > 5 else ids
    return f"{len(ids):,} household(s) ({', '.join(shown)})"


def _outputs(board: Board, catalogue: Catalogue) -> Iterator[str]:
    asked = {(o.variables[0], o.group) for household in board.households for o in household.outputs}
    for name, group in sorted(asked):
        if name not in catalogue:
            yield f"the variable {name}, which answers the output {group}{suggest(name, catalogue)}"


def _conventions(system: Any, paths: Sequence[str]) -> list[str]:
    """A line for each path that the engine lacks. Runs in a worker."""
    known = [path for path, node in walk_parameters(system.parameters) if hasattr(node, "update")]
    lost = sorted(set(paths) - set(known))
    # Each search goes through some hundred thousand paths.
    return [
        f"the convention {clip(path, 200)}{suggest(path, known) if number < MOST_SHOWN else ''}"
        for number, path in enumerate(lost)
    ]
