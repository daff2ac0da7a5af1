"""Rulings, as a user writes them and as a board keeps them."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import attrs

from engine_bridge._board.households import Decision, Ruled
from engine_bridge._board.storage import checking
from engine_bridge._board.storage.checking import Object, Text, is_number, is_text, must
from engine_bridge._board.storage.files import quote, read_toml
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calls.problems import clip
from engine_bridge._errors import BoardError

DECISIONS: tuple[Decision, ...] = get_args(Decision)[1:]
_ReasonCode = Literal[
    "",
    "reference_depends_on_unlisted_input",
    "reference_engine_defect",
    "reference_law_published_after_freeze",
]
UNLISTED_INPUT, ENGINE_DEFECT, LATER_LAW = get_args(_ReasonCode)[1:]
_MOST_RULINGS = 500


def _is_plain(value: object) -> bool:
    return isinstance(value, bool) or is_number(value) or is_text(value)


def _is_source(value: object) -> bool:
    if isinstance(value, Mapping):
        return bool(value) and all(map(is_number, value.values()))
    if isinstance(value, list | tuple):
        return bool(value) and all(map(is_text, value))
    return _is_plain(value)


_Source = Annotated[Any, must("a value, or the names of other variables", _is_source)]
_Plain = Annotated[Any, must("text, a number, true or false", _is_plain)]


@attrs.frozen(kw_only=True)
class Ruling:
    """Another reading of a board's prompts, and what to do with the references that it moves.

    `set` gives variables a value, or the amount of another variable or the sum of several.
    `parameters` corrects the engine's, as in a what-if. `where` limits both to those who state
    that fact, and `scenarios` and `outputs` to the ones listed. `decision` is "keep", "exclude",
    "replace" or "either", and empty while undecided. `reason_code` is PolicyBench's.
    """

    name: Annotated[str, must("a word or a few", lambda name: is_text(name) and len(name) <= 200)]
    reason: Annotated[str, must("a sentence", is_text)]
    decision: Decision = ""
    set: Mapping[str, _Source] = attrs.field(factory=dict, hash=False)
    where: str = ""
    scenarios: tuple[Text, ...] = ()
    outputs: tuple[Text, ...] = ()
    parameters: tuple[Mapping[str, _Plain], ...] = attrs.field(default=(), hash=False)
    reason_code: _ReasonCode = ""


def read_rulings(path: str | os.PathLike[str]) -> tuple[Ruling, ...]:
    """The rulings of a TOML file. Raises `BoardError` with all that is wrong in it."""
    tables, strays = list[object](), []
    for key, value in read_toml(Path(path)).items():
        if key.lower() == "ruling":
            tables += _as_list(value)
        else:
            strays.append(f"{quote(key)} stands outside any ruling; begin each with [[ruling]]")
    return checked_rulings(tables, str(path), strays)


def checked_rulings(
    tables: Sequence[object], source: str, problems: Sequence[str] = ()
) -> tuple[Ruling, ...]:
    """Rulings from these, each of which is a `Ruling` or a table of its keys."""
    if len(tables) > _MOST_RULINGS:
        raise BoardError(f"{source} has more than the limit of {_MOST_RULINGS} rulings")
    found = [*problems] if problems or tables else ["there is no [[ruling]]"]
    tidy = []
    for number, given in enumerate(tables, 1):
        table, faults = checking.typed_keys(_as_table(given), attrs.fields_dict(Ruling))
        tidy.append(table := {key: _tidied(key, value) for key, value in table.items()})
        name = clip(table.get("name") or f"ruling {number}")
        found += (f"{name}: {fault}" for fault in [*faults, *_faults(table)])
    names = Counter(str(table["name"]).casefold() for table in tidy if "name" in table)
    found += (f"{clip(name)}: {n} rulings have this name" for name, n in names.items() if n > 1)
    checking.refuse(f"{source} cannot be used", found)
    return tuple(checking.checked(table, Ruling, source) for table in tidy)


def _as_table(given: object) -> Mapping[str, Any]:
    if isinstance(given, Ruling):
        return {key: value for key, value in attrs.asdict(given).items() if value}
    return given if isinstance(given, Mapping) else {}


def _as_list(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _tidied(key: str, value: object) -> Any:
    """Letter case and spacing make no difference, and one item passes for a list of one."""
    if key in ("scenarios", "outputs", "parameters"):
        return _as_list(value)
    if isinstance(value, str):
        return " ".join((value.lower() if key == "decision" else value).split())
    return value


def _faults(table: Object) -> Iterator[str]:
    yield from checking.faults(table, Ruling)
    # An empty list of scenarios would otherwise stand for all of them.
    for key in ("set", "where", "scenarios", "outputs", "parameters"):
        if key in table and not table[key]:
            yield f"{key} is empty; fill it in or leave it out"
    if not table.keys() & {"set", "parameters"}:
        if not table.keys() & {"scenarios", "outputs"} or "where" in table:
            yield "it moves nothing, having neither set nor parameters"
        elif table.get("decision") in ("replace", "either"):
            yield f"{table['decision']} needs a second value, so give set or parameters"


@attrs.frozen
class _Stored:
    rulings: tuple[Object, ...]
    references: tuple[Ruled, ...]


def read_stored_rulings(path: Path) -> tuple[tuple[Ruling, ...], tuple[Ruled, ...]]:
    """A board's rulings, and each reference that each of them moved."""
    if not path.exists():
        return (), ()
    stored = checking.load(path, _Stored)
    return checked_rulings(stored.rulings, str(path)), stored.references


def rulings_bytes(rulings: Sequence[Ruling], ruled: Sequence[Ruled]) -> bytes:
    return json_bytes({"rulings": [_as_table(each) for each in rulings], "references": ruled})
