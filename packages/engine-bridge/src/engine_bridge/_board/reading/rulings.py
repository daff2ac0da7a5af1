"""Rulings, as a user writes them and as a board keeps them."""

import os
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import cattrs

from engine_bridge._board.households import Decision, Ruled
from engine_bridge._board.storage import files
from engine_bridge._board.storage.files import quote
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calls.problems import clip, suggest
from engine_bridge._errors import BoardError

DECISIONS: tuple[Decision, ...] = ("keep", "exclude", "replace", "either")
UNLISTED_INPUT = "reference_depends_on_unlisted_input"
ENGINE_DEFECT = "reference_engine_defect"
LATER_LAW = "reference_law_published_after_freeze"
_REASON_CODES = (UNLISTED_INPUT, ENGINE_DEFECT, LATER_LAW)
_MOST_RULINGS = 500
_MOST_SHOWN = 40


@attrs.frozen(kw_only=True)
class Ruling:
    """Another reading of a board's prompts, and what to do with the references that it moves.

    `set` gives variables a value, or the amount of another variable or the sum of several.
    `parameters` corrects the engine's, as in a what-if. `where` limits both to those who state
    that fact, and `scenarios` and `outputs` to the ones listed. `decision` is "keep", "exclude",
    "replace" or "either", and empty while undecided. `reason_code` is PolicyBench's.
    """

    name: str
    reason: str
    decision: Decision = ""
    set: Mapping[str, Any] = attrs.field(factory=dict, hash=False)
    where: str = ""
    scenarios: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    parameters: tuple[Mapping[str, Any], ...] = attrs.field(default=(), hash=False)
    reason_code: str = ""


def read_rulings(path: str | os.PathLike[str]) -> tuple[Ruling, ...]:
    """The rulings of a TOML file. Raises `BoardError` with all that is wrong in it."""
    try:
        with files.opened(Path(path)) as stream:
            content = tomllib.loads(stream.read().decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BoardError(f"{path} is not valid TOML: {error}") from None
    tables = [t for key in content if key.lower() == "ruling" for t in _as_list(content[key])]
    strays = [
        f"{quote(key)} stands outside any ruling; begin each with [[ruling]]"
        for key in content
        if key.lower() != "ruling"
    ]
    return checked_rulings(tables, str(path), strays)


def checked_rulings(
    tables: Sequence[object], source: str, problems: Sequence[str] = ()
) -> tuple[Ruling, ...]:
    """Each is a `Ruling`, or a table of its keys."""
    if len(tables) > _MOST_RULINGS:
        raise BoardError(f"{source} has more than the limit of {_MOST_RULINGS} rulings")
    tidy = list(map(_tidied, tables))
    found = [*problems] if problems or tables else ["there is no [[ruling]]"]
    for number, table in enumerate(tidy, 1):
        found += (f"{clip(table.get('name') or f'ruling {number}')}: {p}" for p in _faults(table))
    names = Counter(str(table["name"]).casefold() for table in tidy if "name" in table)
    found += (f"{clip(name)}: {n} rulings have this name" for name, n in names.items() if n > 1)
    refuse(source, found)
    return tuple(Ruling(**table) for table in tidy)


def refuse(source: str, problems: Sequence[str]) -> None:
    if problems:
        more = [f"and {len(problems) - _MOST_SHOWN:,} more"] if len(problems) > _MOST_SHOWN else []
        lines = "".join(f"\n  {line}" for line in [*problems[:_MOST_SHOWN], *more])
        raise BoardError(f"{source} cannot be used, and nothing was written:{lines}")


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _tidied(given: object) -> dict[str, Any]:
    """Letter case and spacing make no difference, and one item passes for a list of one."""
    if isinstance(given, Ruling):
        given = {key: value for key, value in attrs.asdict(given).items() if value}
    table: dict[str, Any] = {}
    for key, value in given.items() if isinstance(given, Mapping) else ():
        name = key if key.lower() in table else key.lower()
        if name in ("scenarios", "outputs", "parameters"):
            value = tuple(_as_list(value))
        elif isinstance(value, str):
            value = " ".join(value.split())
            value = value.lower() if name == "decision" else value
        table[name] = value
    return table


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _are(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda items: isinstance(items, list | tuple) and bool(items) and all(map(test, items))


def _is_plain(value: object) -> bool:
    return isinstance(value, bool) or files.is_number(value) or _is_text(value)


def _is_table(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda table: isinstance(table, Mapping) and _are(test)([*table.values()])


_KEYS: dict[str, tuple[Callable[[Any], object], str]] = {
    "name": (lambda v: _is_text(v) and len(v) <= 200, "a word or a few"),
    "reason": (_is_text, "a sentence"),
    "decision": (lambda v: v in ("", *DECISIONS), f"one of {', '.join(DECISIONS)}"),
    "set": (
        _is_table(lambda v: _is_plain(v) or _are(_is_text)(v) or _is_table(files.is_number)(v)),
        "a table that gives each variable a value, or the names of others",
    ),
    "where": (_is_text, "the name of a stated fact"),
    "scenarios": (_are(_is_text), "a list of ids"),
    "outputs": (_are(_is_text), "a list of names"),
    "parameters": (_are(_is_table(_is_plain)), 'a list such as [{ path = "gov.a.b", value = 1 }]'),
    "reason_code": (lambda v: v in _REASON_CODES, f"one of {', '.join(_REASON_CODES)}"),
}


def _faults(table: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"it needs a {key}" for key in ("name", "reason") if key not in table)
    for key, value in table.items():
        if key not in _KEYS:
            yield f"unknown key {quote(key)}{suggest(key, _KEYS)}"
        elif not _KEYS[key][0](value):
            yield f"{key} must be {_KEYS[key][1]}, not {quote(value)}"
    if not table.keys() & {"set", "parameters"}:
        if not table.keys() & {"scenarios", "outputs"} or "where" in table:
            yield "it moves nothing, having neither set nor parameters"
        elif table.get("decision") in ("replace", "either"):
            yield f"{table['decision']} needs a second value, so give set or parameters"


def read_stored_rulings(path: Path) -> tuple[tuple[Ruling, ...], tuple[Ruled, ...]]:
    """A board's rulings, and each reference that each of them moved."""
    if not path.exists():
        return (), ()
    stored = files.expect_object(files.read_json(path), str(path))
    rulings = checked_rulings(files.expect_list(stored.get("rulings"), str(path)), str(path))
    try:
        ruled = cattrs.structure(stored.get("references"), tuple[Ruled, ...])
    except (cattrs.BaseValidationError, TypeError) as error:
        cause = cattrs.transform_error(error)[0]
        raise BoardError(f"{path} is damaged ({cause}): rule on the parent again") from None
    return rulings, ruled


def rulings_bytes(rulings: Sequence[Ruling], ruled: Sequence[Ruled]) -> bytes:
    tables = [_tidied(each) for each in rulings]
    return json_bytes({"rulings": tables, "references": [attrs.asdict(each) for each in ruled]})
