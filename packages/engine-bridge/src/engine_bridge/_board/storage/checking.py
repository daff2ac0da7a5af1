"""Checking what a file holds against a type, and naming each fault by its path.

By default cattrs reads "false" as true, and a word as a list of letters. Here a value must already
be of its type. A type with a rule of its own is `Annotated` with a function that reads the value,
and raises `ValueError` if it cannot.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import attrs
from cattrs import AttributeValidationNote, BaseValidationError
from cattrs.cols import is_mapping, list_structure_factory, mapping_structure_factory
from cattrs.gen import make_dict_structure_fn
from cattrs.preconf.json import make_converter

from engine_bridge._board.storage.files import quote, read_json
from engine_bridge._calls.problems import clip, suggest
from engine_bridge._errors import BoardError

T = TypeVar("T")
Hook = Callable[..., Any]
MOST_SHOWN = 40


def must(wanted: str, fits: Callable[[Any], object]) -> Hook:
    """A reader that passes on a value which fits, and otherwise says what was `wanted`."""

    def read(value: object, _kind: object = None) -> object:
        if fits(value):
            return value
        cause = "but is missing" if value is attrs.NOTHING else f"not {found(value)}"
        raise ValueError(f"must be {wanted}, {cause}")

    return read


def found(value: object) -> str:
    """A value as a message shows it. `"298"` looks like a number unless it is called text."""
    return f"the text {quote(value)}" if isinstance(value, str) else quote(value)


def is_number(value: object) -> bool:
    """Whether this is a finite number, and not a boolean."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is(origin: object) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) is origin


Text = Annotated[str, must("text", is_text)]
Object = dict[str, Any]
an_object = must("a JSON object", lambda value: isinstance(value, Mapping))
a_number = must("a number", is_number)
_a_list = must("a list", lambda value: isinstance(value, list | tuple))

_converter = make_converter()
_converter.register_structure_hook(float, a_number)
_converter.register_structure_hook(int, must("a whole number", lambda value: type(value) is int))
_converter.register_structure_hook(bool, must("true or false", lambda value: type(value) is bool))
_converter.register_structure_hook(str, must("text", lambda value: isinstance(value, str)))


@_converter.register_structure_hook_factory(_is(Annotated))
def _own_rule(kind: Any) -> Hook:
    return lambda value, _: kind.__metadata__[0](value)


@_converter.register_structure_hook_factory(_is(Literal))
def _choice(kind: Any) -> Hook:
    return must(f"one of {', '.join(filter(None, get_args(kind)))}", get_args(kind).__contains__)


@_converter.register_structure_hook_factory(_is(tuple))
def _list(kind: Any) -> Hook:
    read = list_structure_factory(kind, _converter)
    return lambda value, _: tuple(read(_a_list(value), kind))


@_converter.register_structure_hook_factory(is_mapping)
def _table(kind: Any) -> Hook:
    read: Hook = mapping_structure_factory(kind, _converter)
    return lambda value, _: read(an_object(value), kind)


@_converter.register_structure_hook_factory(attrs.has)
def _record(kind: Any) -> Hook:
    """The reader of a class. Null stands for a default, and unknown keys are passed over."""
    read = make_dict_structure_fn(kind, _converter)
    missing = {f.name: attrs.NOTHING for f in attrs.fields(kind) if f.default is attrs.NOTHING}

    def record(value: object, _kind: object) -> Any:
        given = an_object(value).items()
        return read(missing | {k: v for k, v in given if v is not None or k in missing}, kind)

    return record


def checked(value: object, kind: type[T], where: object) -> T:
    """The value as a `kind`. Raises `BoardError` with its first fault."""
    try:
        return _converter.structure(value, kind)
    except BaseValidationError as error:
        raise BoardError(f"{where}: {next(_faults(error))}") from None
    except ValueError as error:
        raise BoardError(f"{where} {error}") from None


def load(path: Path, kind: type[T]) -> T:
    """A JSON file as a `kind`. One that is absent reads as an empty object."""
    return checked(read_json(path) if path.exists() else {}, kind, path)


def faults(table: Mapping[str, object], kind: type) -> list[str]:
    """All that keeps a table from being a `kind`."""
    try:
        _converter.structure(table, kind)
    except BaseValidationError as error:
        return list(_faults(error))
    return []


def _faults(error: Any, path: str = "") -> Iterator[str]:
    if not isinstance(error, BaseValidationError):
        yield f"{path[1:]}{' ' if str(error).startswith('must') else ': '}{error}"
        return
    for each, note in error.group_exceptions()[0]:  # type: ignore[attr-defined]
        step = note.name if isinstance(note, AttributeValidationNote) else note.index
        is_place = isinstance(step, int) and path
        yield from _faults(each, f"{path}[{step}]" if is_place else f"{path}.{clip(step, 200)}")


def typed_keys(table: Mapping[str, Any], known: Collection[str]) -> tuple[Object, list[str]]:
    """A table that a user typed, by its keys in lower case, and what is wrong with those."""
    fields, problems = {}, []
    for key, value in table.items():
        if (name := key.strip().lower()) in fields:
            problems.append(f"{name} is given twice")
        elif name in known:
            fields[name] = value
        else:
            problems.append(f"unknown key {quote(key)}{suggest(key, known)}")
    return fields, problems


def refuse(heading: str, problems: Sequence[str], *advice: str, most: int = MOST_SHOWN) -> None:
    """Raise `BoardError` with a line for each problem, if there is any."""
    if problems:
        more = [f"and {len(problems) - most:,} more"] if len(problems) > most else []
        lines = (f"  {line}" for line in [*problems[:most], *more])
        raise BoardError("\n".join([f"{heading}, so nothing was written:", *lines, *advice]))
