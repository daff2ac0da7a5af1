"""What rulings would do to a board and to the models that have answered it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import attrs

from diagnose import Leaderboard
from diagnose.report import Cell, Table, cells, wording
from engine_bridge import Board, Ruled, TriedRulings
from pilot._screens.terminal import width

_MOST_LISTED = 50


def outcomes(tried: TriedRulings, models: Leaderboard) -> dict[str, Any]:
    """What `pilot board rule --try --json` prints."""

    def standings(boards: Mapping[str, Board]) -> dict[str, Any]:
        found = {name: models.standings(board).items() for name, board in boards.items()}
        return {name: {k: attrs.asdict(v) for k, v in own} for name, own in found.items()}

    def reference(move: Ruled) -> dict[str, Any]:
        giving = partial(models.giving, move.scenario_id, move.variable, binary=move.binary)
        return {
            "scenario_id": move.scenario_id,
            "variable": move.variable,
            "binary": move.binary,
            "reference": move.stated,
            "alternative_value": move.value,
            "scored": move.scored,
            "matching_reference": giving(move.stated),
            "matching_alternative": giving(move.value),
        }

    rulings = [
        {
            "name": ruling.name,
            "reason": ruling.reason,
            "decision": ruling.decision or None,
            "references": list(map(reference, tried.moved_by(ruling))),
            "standings": standings(tried.boards(ruling)),
        }
        for ruling in tried.rulings
    ]
    together = standings({"now": tried.board, "as decided": tried.as_decided()})
    return {"rulings": rulings, "standings": together, "note": models.note}


def outcome_lines(found: Mapping[str, Any]) -> Iterator[str]:
    """The same for the screen."""
    answered = bool(found["standings"]["now"])
    for ruling in found["rulings"]:
        moves = ruling["references"]
        yield (
            f"The ruling {ruling['name']} ({ruling['decision'] or 'undecided'}) bears on "
            f"{wording.plural(len(moves), 'reference')}, {sum(m['scored'] for m in moves):,} of "
            f"them scored. {ruling['reason']}\n"
        )
        yield _references(moves, answered).first(_MOST_LISTED).text(width()) + "\n"
        if answered:
            yield _standings(ruling["standings"], "Score (rank) under each decision")
    if answered and sum(bool(each["decision"]) for each in found["rulings"]) > 1:
        yield _standings(found["standings"], "Score (rank) with all the decisions together")
    yield found["note"] if answered else "The board has no answers: give --runs to see scores."
    yield "Nothing was written. Give --out-dir in place of --try to write the new board."


def _references(moves: Sequence[Mapping[str, Any]], answered: bool) -> Table:
    def names(models: Sequence[str]) -> str | None:
        return (wording.listed(models, 3) if models else "nobody") if answered else None

    def other_value(move: Mapping[str, Any]) -> Cell | None:
        value = move["alternative_value"]
        return None if value is None else cells.answer(value, move["binary"])

    return Table.of(
        moves,
        {
            "Household": lambda m: m["scenario_id"],
            "Output": lambda m: m["variable"],
            "Reference": lambda m: cells.answer(m["reference"], m["binary"]),
            "Under the ruling": other_value,
            "Scored": lambda m: m["scored"],
            "Give the reference": lambda m: names(m["matching_reference"]),
            "Give the other value": lambda m: names(m["matching_alternative"]),
        },
    )


def _standings(columns: Mapping[str, Mapping[str, Any]], title: str) -> str:
    def shown(own: Mapping[str, Any]) -> Cell:
        rank = f" ({own['rank']})" if own["rank"] else ""
        return Cell(wording.points(own["score"]) + rank, own["score"])

    labels = next(iter(columns.values()))
    rows: list[list[cells.CellLike]] = [
        [label, *(shown(own[label]) for own in columns.values())] for label in labels
    ]
    return Table(columns=("Model", *columns), rows=rows, title=title).text(width()) + "\n"
