"""Reads a TOML file of settings into an attrs class, and reports every problem at once.

cattrs converts by default: it takes "false" for true and 2.7 for 2. The hook here accepts a value
only if it already is what its field says.
"""

import math
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from itertools import islice
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import attrs

from contracts._errors import ContractsError

T = TypeVar("T")
_Table = dict[str, Any]

_MOST_BYTES = 1_000_000
_MOST_LEVELS = 32
_MOST_PROBLEMS = 50
# tomllib needs time and memory by the square of a dotted key's length, so it must not see this.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MOST_LEVELS}}}"""
)
_MAPPINGS = (dict, Mapping)
_EXPECTED: dict[Any, str] = {
    bool: "true or false, without quotes",
    int: "a whole number, without quotes",
    float: "a number, without quotes",
    str: "text in quotes",
}
MISPLACED = "a setting of the file itself; move it above the first [table]"


@attrs.frozen
class Rule:
    """A limit on a setting, written as ``Annotated[int, Rule(lambda n: n > 0, "1 or more")]``.

    Attributes
    ----------
    holds
        Is given the value once it has the right type.
    expected
        What a right value is, for the message.
    may_be_secret
        Keeps a wrong value out of the message.
    """

    holds: Callable[[Any], object]
    expected: str
    may_be_secret: bool = False


def read_settings(
    path: str | os.PathLike[str],
    kind: type[T],
    *,
    subject: str = "The file",
    error: type[Exception] = ContractsError,
    complete: Callable[[_Table], _Table] = dict,
    check: Callable[[_Table], Iterable[str]] = lambda _: (),
    resolve: Callable[[T], Iterable[str]] | None = None,
    parse_float: Callable[[str], Any] = float,
) -> T:
    """The TOML file as an instance of the attrs class `kind`.

    A field may be a bool, int, float, str, `Literal`, attrs class, tuple, mapping or union, and
    may carry a `Rule`. Keys and literals match in any letter case, and a lone item counts as a
    list of one. The file may have 1 MB and 32 levels.

    Parameters
    ----------
    subject, error
        What messages call the file, and what is raised. It lists each problem with its path.
    complete
        Fills in the file's outermost table, before anything is checked.
    check
        Gives that table's further problems, each as ``path: what is wrong``.
    resolve
        Gives the problems of what the settings refer to. So that these are listed with the rest,
        it gets each wrong setting at its default, which every field then needs.
    parse_float
        As in `tomllib`.
    """
    subject = f"{subject} {os.fspath(path)}"
    try:
        written = _load(Path(path), parse_float)
    except OSError as failure:
        raise error(f"{subject} cannot be read: {failure.strerror}.") from None
    except UnicodeDecodeError:
        raise error(f"{subject} is not UTF-8 text. Save it as UTF-8.") from None
    except OverflowError:
        raise error(f"{subject} is larger than the limit of 1 MB.") from None
    except RecursionError:
        raise error(f"{subject} is nested past the limit of {_MOST_LEVELS} levels.") from None
    except ValueError as failure:
        raise error(f"{subject} is not valid TOML: {failure}.") from None
    table, repeated = _respelled(written)
    table = complete(table)
    problems = [*(f"{name}: given twice" for name in repeated), *check(table)]
    try:
        settings: T = _read(table, kind)
    except ExceptionGroup as group:
        problems += islice(_problems(group, "", kind), _MOST_PROBLEMS)
    if resolve:
        problems += resolve(_without_wrong_settings(table, kind))
    refuse(subject, problems, error)
    return settings


def _without_wrong_settings(written: Mapping[str, Any], kind: Any) -> Any:
    types = {field.name: field.type for field in attrs.fields(kind)}
    kept = {}
    for name, value in _respelled(written)[0].items():
        parts, is_mapping = get_args(types.get(name)), get_origin(types.get(name)) in _MAPPINGS
        if isinstance(value, dict) and is_mapping and attrs.has(parts[-1]):
            tables = {key: each for key, each in value.items() if isinstance(each, dict)}
            kept[name] = {key: _without_wrong_settings(t, parts[-1]) for key, t in tables.items()}
        elif name in types:
            with suppress(ValueError, ExceptionGroup):
                kept[name] = _read(value, types[name])
    return kind(**kept)


def settle_fields(instance: Any) -> list[str]:
    """Give an attrs instance that was made in Python the checks of a file. Returns its problems."""
    problems: list[str] = []
    for field in attrs.fields(type(instance)):
        try:
            if (value := getattr(instance, field.name)) is not field.default:
                object.__setattr__(instance, field.name, _read(value, field.type))
        except (ValueError, ExceptionGroup) as failure:
            problems += _problems(failure, field.name, type(instance))
    return problems


def refuse(subject: str, problems: Iterable[str], error: type[Exception]) -> None:
    """Raise one error that lists the first problem of each path, if there is any."""
    by_path: dict[str, str] = {}
    for problem in problems:
        by_path.setdefault(problem.partition(": ")[0], problem)
    if by_path:
        lines = islice(by_path.values(), _MOST_PROBLEMS)
        raise error("\n  ".join([f"{subject} cannot be used:", *map(_printable, lines)])) from None


def _printable(line: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line[:1000])


def _load(path: Path, parse_float: Callable[[str], Any]) -> _Table:
    with path.open("rb") as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise OverflowError
    text = data.decode("utf-8-sig")
    if _LONG_KEY.search(text):
        raise RecursionError
    table = tomllib.loads(text, parse_float=parse_float)
    if is_deeper_than(_MOST_LEVELS + 1, table):
        raise RecursionError
    return table


def is_deeper_than(levels: int, content: object) -> bool:
    """Whether a value that the parser could read might still overflow the stack of its users."""
    level = [content]
    for _ in range(levels):
        nested = (each for each in level if isinstance(each, dict | list))
        level = [x for each in nested for x in (each.values() if isinstance(each, dict) else each)]
    return bool(level)


def _respelled(written: Mapping[str, Any]) -> tuple[_Table, list[str]]:
    """The table with ``Base-URL`` and the like as ``base_url``, and the keys that it has twice."""
    table: _Table = {}
    repeated = []
    for key, value in written.items():
        name = re.sub(r"[-\s]+", "_", str(key).strip().lower())
        if name in table:
            repeated.append(name)
        table[name] = value
    return table, repeated


class _WrongKey(ValueError):
    """A key that is given twice, or that is not among the `known` ones."""

    def __init__(self, name: str, known: Collection[str]) -> None:
        self.name, self.known = name, known

    def advice(self, outermost: type) -> str:
        name, known = self.name, self.known
        if name in known:
            return "given twice"
        if name in attrs.fields_dict(outermost):
            return MISPLACED
        near = [each for each in known if name in each.split("_") or each.startswith(name)]
        if near := near or get_close_matches(name, known, n=1):
            return f"unknown key; did you mean {' or '.join(near)}?"
        return f"unknown key; the keys here are {', '.join(known)}"


def _problems(failure: BaseException, path: str, outermost: type) -> Iterator[str]:
    """cattrs nests its errors as the input is nested, and notes on each the key or the index."""
    steps = [getattr(n, "name", None) or n.index for n in getattr(failure, "__notes__", ())]
    if isinstance(failure, _WrongKey):
        steps.append(failure.name)
    for step in steps:
        path = f"{path}[{step}]" if isinstance(step, int) else f"{path}.{step}".removeprefix(".")
    if isinstance(failure, ExceptionGroup):
        for each in failure.exceptions:
            yield from _problems(each, path, outermost)
    elif isinstance(failure, _WrongKey):
        yield f"{path}: {failure.advice(outermost)}"
    elif isinstance(failure, KeyError):
        yield f"{path}: missing"
    else:
        yield f"{path}: {failure}".removeprefix(": ")


@attrs.define
class _Unexpected(ValueError):
    """A value that is not of the kind that its field takes."""

    value: Any
    expected: list[str]
    may_be_secret: bool = False

    def __str__(self) -> str:
        found = "" if self.may_be_secret else f", found {self.value!r:.60}"
        return f"expected {' or '.join(dict.fromkeys(self.expected))}{found}"


def _read(value: Any, kind: Any) -> Any:
    """The hook for every type. It refuses whatever is not a `kind` already."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is Annotated:
        return _read_by_rules(value, parts[0], parts[1:])
    if origin in (Union, UnionType):
        return _read_as_one_of(value, parts)
    if origin is Literal:
        if isinstance(value, str) and value.strip().lower() in parts:
            return value.strip().lower()
        raise _Unexpected(value, ["one of " + ", ".join(f'"{choice}"' for choice in parts)])
    if origin in (tuple, list):
        if isinstance(value, list | tuple):
            return origin(_container_hook(kind)(value, kind))
        with suppress(_Unexpected):
            return origin([_read(value, parts[0])])
        raise _Unexpected(value, ["a list"])
    if attrs.has(kind) and type(value) is kind:
        return _read_table(attrs.asdict(value, recurse=False), kind)
    if attrs.has(kind) or origin in _MAPPINGS:
        if not isinstance(value, Mapping):
            raise _Unexpected(value, ["a table"])
        return _read_table(value, kind) if attrs.has(kind) else _container_hook(kind)(value, kind)
    return _read_plain(value, kind)


def _read_plain(value: Any, kind: Any) -> Any:
    if kind in (int, float) and type(value) in (int, float):
        if -math.inf < value < math.inf and (kind is float or value % 1 == 0):
            return value if kind is float else int(value)
    elif kind in (Any, object) or type(value) is kind:
        return value
    raise _Unexpected(value, [] if kind is NoneType else [_EXPECTED.get(kind, _EXPECTED[float])])


def _read_by_rules(value: Any, kind: Any, rules: Collection[Rule]) -> Any:
    with suppress(_Unexpected):
        read = _read(value, kind)
        if all(rule.holds(read) for rule in rules):
            return read
    expected = " and ".join(rule.expected for rule in rules)
    raise _Unexpected(value, [expected], any(rule.may_be_secret for rule in rules))


def _read_as_one_of(value: Any, kinds: Iterable[Any]) -> Any:
    misses = []
    for kind in kinds:
        try:
            return _read(value, kind)
        except _Unexpected as miss:
            misses.append(miss)
    expected = [each for miss in misses for each in miss.expected]
    raise _Unexpected(value, expected, any(miss.may_be_secret for miss in misses))


def _read_table(written: Mapping[str, Any], kind: type) -> Any:
    table, repeated = _respelled(written)
    known = list(attrs.fields_dict(kind))
    wrong = [*repeated, *(name for name in table if name not in known)]
    failures: list[Exception] = [_WrongKey(name, known) for name in wrong]
    try:
        instance = _container_hook(kind)(table, kind)
    except ExceptionGroup as group:
        failures += group.exceptions
    if failures:
        raise ExceptionGroup("wrong settings", failures)
    return instance


@cache
def _container_hook(kind: Any) -> Callable[[Any, Any], Any]:
    """cattrs' own walk over a class, mapping or list, which gathers the errors of its parts."""
    from cattrs import Converter
    from cattrs.cols import list_structure_factory, mapping_structure_factory
    from cattrs.gen import make_dict_structure_fn

    converter = Converter()
    converter.register_structure_hook_func(lambda _: True, _read)
    for plain in _EXPECTED:
        converter.register_structure_hook(plain, _read)
    if attrs.has(kind):
        return make_dict_structure_fn(kind, converter)
    if get_origin(kind) in _MAPPINGS:
        return mapping_structure_factory(kind, converter)
    return list_structure_factory(kind, converter)
