"""How much each program counts in a score, as a file gives it."""

import math
from collections.abc import Mapping
from pathlib import Path

from diagnose._files import reading
from diagnose._records.record import RunError
from diagnose._sources.board.files import read_json
from diagnose._sources.numbers import read_numbers
from diagnose._sources.table import read_table

WEIGHTS = "population_weights.json"


def read_weights(path: Path, country: str, weighting: str = "household") -> dict[str, float]:
    """From PolicyBench's layout, a plain JSON object, or a table of `program` and `weight`."""
    if path.suffix.lower() != ".json":
        return checked_weights(_table(path), str(path))
    content = read_json(path)
    with reading(path):
        if "countries" in content or weighting != "household":
            weightings = content["countries"][country]["weights"]
            if weighting not in weightings:
                raise RunError(
                    f"{path} has no weighting {weighting}: only {', '.join(weightings)}."
                )
            content = weightings[weighting]
        return checked_weights(content, str(path))


def checked_weights(weights: Mapping[str, object], where: str) -> dict[str, float]:
    checked = {}
    for program, weight in sorted(weights.items()):
        if isinstance(weight, bool) or not isinstance(weight, int | float):
            raise RunError(f"{where}: the weight of {program} is {weight!r:.40}, not a number.")
        if not 0 <= weight < math.inf:
            raise RunError(f"{where}: the weight of {program} must be finite, and 0 or more.")
        checked[program] = float(weight)
    return checked


def _table(path: Path) -> dict[str, float | None]:
    table = read_table(path, ("program", "weight"))
    table.require_filled("program", "weight")
    programs = table.read("program", str.casefold)
    table.require_unique(programs, "weight")
    return dict(zip(programs, read_numbers(table, table["weight"]), strict=True))
