"""A law file: a name, an optional description, and new values of parameters.

name = "A larger standard deduction"
[parameters]
"gov.irs.deductions.standard.amount.SINGLE" = 20000
"""

import math
import os
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import attrs

from engine_bridge._board.law.statement import statement
from engine_bridge._board.storage import checking, files
from engine_bridge._calculator import Calculator
from engine_bridge._calls.change_of_law import ChangeOfLaw, ParameterChange
from engine_bridge._calls.problems import clip
from engine_bridge._derivations.wording import SHARE
from engine_bridge._guide.old_law import MOST_PARAMETERS
from engine_bridge._guide.parameters import ParameterInfo, look_up

_MOST_BYTES = 50_000
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_PERCENTAGE = re.compile(r"(-?[0-9]{1,6}(?:\.[0-9]+)?) ?%")


def _text(shortest: int, longest: int) -> checking.Hook:
    return checking.must(
        f"text in quotes, of up to {longest:,} characters and no control codes",
        lambda v: (
            isinstance(v, str) and shortest <= len(v.strip()) <= longest and not _CONTROL.search(v)
        ),
    )


@attrs.frozen
class _Heading:
    name: Annotated[str, _text(1, 200)]
    description: Annotated[str, _text(0, 4_000)] = ""


def read_law(file: str | os.PathLike[str], *, year: int = 2026, cache: bool = True) -> ChangeOfLaw:
    """The change of law in a TOML file, with the engine's labels and old values for `year`.

    Raises `BoardError` with every problem at once.
    """
    written = files.read_toml(Path(file), _MOST_BYTES)
    fields, problems = checking.typed_keys(written, ("name", "description", "parameters"))
    problems += checking.faults(fields, _Heading)
    for key in written:
        if key.strip().lower().startswith("gov"):
            problems.append(f"{clip(key)}: a parameter goes below the line [parameters]")
    given = _parameters(fields.get("parameters"), problems)
    with Calculator(year=year, cache=cache, workers=1) as calculator:
        found = look_up(calculator, [key for key, _ in given]) if given else []
    changes: dict[str, tuple[ParameterInfo, bool | float]] = {}
    for (key, value), info in zip(given, found, strict=True):
        if isinstance(info, str):
            problems.append(f"parameters: {info}")
        elif isinstance(new := _new_value(value, info, year), str):
            problems.append(f"{clip(key, 200)}: {new}")
        elif info.path in changes:
            problems.append(f"{info.path}: given twice")
        else:
            changes[info.path] = info, new
    heading = f"The law file {file} has {len(problems)} problem(s)"
    checking.refuse(heading, problems, most=len(problems))
    name = " ".join(fields["name"].split())
    description = "\n".join(fields.get("description", "").strip().splitlines())
    return ChangeOfLaw(
        name=name,
        description=description,
        year=year,
        changes=tuple(_change(*each) for each in changes.values()),
        statement=statement(name, description, year, list(changes.values())),
    )


def _parameters(table: object, problems: list[str]) -> list[tuple[str, object]]:
    if not isinstance(table, dict) or not table:
        problems.append('parameters: expected the line [parameters], and below it "path" = value')
        return []
    given = []
    for key, value in _flat(table):
        if key.lower() in attrs.fields_dict(_Heading):
            problems.append(f"parameters.{key}: move it above the line [parameters]")
        else:
            given.append((key, value))
    if len(given) > MOST_PARAMETERS:
        problems.append(f"parameters: at most {MOST_PARAMETERS} are allowed, got {len(given):,}")
        return []
    return given


def _flat(table: dict[str, object]) -> Iterator[tuple[str, object]]:
    """Each path and its value. TOML reads a path without quotes as tables within tables."""
    left = list(reversed(table.items()))
    while left:
        key, value = left.pop()
        if isinstance(value, dict) and value:
            left += ((f"{key}.{name}", each) for name, each in reversed(value.items()))
        else:
            yield key.strip(), value


def _new_value(given: object, old: ParameterInfo, year: int) -> bool | float | str:
    """The value, or what is wrong with it."""
    percentage = _PERCENTAGE.fullmatch(given.strip()) if isinstance(given, str) else None
    is_switch, new = isinstance(old.value, bool), given
    if percentage and old.unit == SHARE:
        new = float(Decimal(percentage[1]) / 100)
    if not isinstance(new, int | float) or isinstance(new, bool) != is_switch:
        wanted = "true or false" if is_switch else "a number"
        return f"expected {wanted}, without quotes, got {checking.found(given)}"
    if not abs(new) < 1e15:
        return f"expected a number of at most 15 digits, got {files.quote(given)}"
    if old.unit == SHARE and not percentage and new >= 1 and new >= 10 * abs(old.value):
        return (
            f"it is a rate, now {old.value:g}, so {new:g} would be {new * 100:,g}%. Say which is "
            f'meant: "{new:g}%" or "{new * 100:g}%", in quotes'
        )
    if new == old.value and not old.later:
        return f"it is already {str(new).lower()} in {year}, so this changes nothing"
    return new


def _change(info: ParameterInfo, new: bool | float) -> ParameterChange:
    old = info.value if math.isfinite(info.value) else None
    return ParameterChange(
        path=info.path, table=info.table, label=info.label, unit=info.unit, old=old, new=new
    )
