"""Tells the values that the law has published from those that the engine made by an index.

The loaded tree no longer shows which is which, so a parameter's own file is read again.
"""

from functools import cache
from pathlib import Path
from typing import Any

from policyengine_core.parameters import load_parameter_file

from engine_bridge._engine.parameters import laws


def indexed_lines(system: Any, table: Any, year: int) -> dict[str, tuple[float, float]]:
    """For each such line of a file: its value in the year, and the last one in the file."""
    day, found = f"{year}-12-31", {}
    for path, written in _as_written(str(table.file_path), table.name).items():
        if (
            path not in system.before_conventions
            and max(_dates(written, day), default=day) < day[:4]
        ):
            value, last = laws.find(system.parameters, path)(day), written(day)
            if value != last and all(isinstance(each, int | float) for each in (value, last)):
                found[path] = float(value), float(last)
    return found


def _dates(parameter: Any, until: str) -> list[str]:
    return [each.instant_str for each in parameter.values_list if each.instant_str <= until]


@cache
def _as_written(file: str, name: str) -> dict[str, Any]:
    if not file.endswith(".yaml") or "uprating" not in Path(file).read_text(encoding="utf-8"):
        return {}
    return dict(laws.leaves(load_parameter_file(file, name), name))
