"""Protocols written as TOML."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import Factory, asdict, frozen

from boundary._errors import BoundaryError
from boundary._protocols.action import Action, Argument
from boundary._protocols.protocol import Case, Protocol, ProtocolSettings
from contracts import read_settings

_FORMAT = 1
# TOML reads [400, 1,600] as three numbers. The space after one comma alone shows the slip.
_UNQUOTED_THOUSANDS = re.compile(
    r"""^\s*values\s*=\s*\[(?=[^]]*,\s)(?:[^]"'#]|"[^"]*"|'[^']*')*?\d,\d{3}\b""", re.I | re.M
)


class _Fractional(str):
    """A TOML float as it is spelled, since 0.0100 is not the same prompt as 0.01."""


_Spelled = str | int | _Fractional
_JSON_TYPES = {bool: "boolean", int: "integer", _Fractional: "number", str: "string"}


@frozen(kw_only=True)
class _ArgumentTable:
    value: _Spelled | bool
    type: str | None = None
    description: str = ""


@frozen(kw_only=True)
class _FunctionTable:
    name: str | None = None
    description: str | None = None
    arguments: Mapping[str, _Spelled | bool | _ArgumentTable] = Factory(dict)


@frozen(kw_only=True)
class _SettingsTable(ProtocolSettings):
    temperature: _Spelled = "default"  # type: ignore[assignment]


@frozen(kw_only=True)
class _ProtocolFile:
    user_prompt: str
    comparator: str
    threshold: _Spelled
    values: tuple[_Spelled, ...]
    format: int = _FORMAT
    name: _Spelled | None = None
    seed: _Spelled | None = None
    source: str = ""
    system_prompt: str = ""
    variable: str = "value"
    pairs: int = 25
    words_allowed: bool = True
    function: _FunctionTable = _FunctionTable()
    settings: _SettingsTable = _SettingsTable()


def read_protocol(path: str | os.PathLike[str], *, pairs: int | None = None) -> Protocol:
    """The protocol in a TOML file. With more than two values it is a sweep.

    `pairs` takes the place of the file's own number.
    """
    file = Path(path)
    _refuse_unquoted_thousands(file)
    written = read_settings(
        file,
        _ProtocolFile,
        subject="The protocol",
        error=BoundaryError,
        check=_format_problems,
        parse_float=_Fractional,
    )
    try:
        return _protocol(written, file.stem, written.pairs if pairs is None else pairs)
    except BoundaryError as error:
        raise BoundaryError(f"{file}: {error}") from None


def _format_problems(table: Mapping[str, Any]) -> Iterator[str]:
    if isinstance(version := table.get("format"), int) and version > _FORMAT:
        yield "format: a newer format than this release reads; upgrade it"


def _refuse_unquoted_thousands(file: Path) -> None:
    # `read_settings` explains a file that cannot be read, or is too large.
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as text:
        if _UNQUOTED_THOUSANDS.search(text.read(1_000_000)):
            raise BoundaryError(f'{file}: values: put a number with a comma in quotes: "1,600.00".')


def _protocol(written: _ProtocolFile, stem: str, pairs: int) -> Protocol:
    threshold = str(written.threshold).strip()
    function = _action(written.function, written.variable, threshold)
    known = {each.name: each.value for each in function.arguments if each.name != written.variable}

    def filled(prompt: str) -> str:
        for name, value in {"threshold": threshold, **known}.items():
            prompt = prompt.replace(f"{{{name}}}", value)
        return prompt

    case = Case(
        name=written.variable,
        group="all",
        prompt=filled(written.user_prompt),
        comparator=written.comparator.strip(),
        threshold=threshold,
        values=tuple(str(value).strip() for value in written.values),
    )
    settings = asdict(written.settings)
    for setting in ("reasoning_effort", "temperature"):
        settings[setting] = str(settings[setting]).strip().lower()
    name = stem if written.name is None else str(written.name)
    return Protocol(
        name=name,
        seed=name if written.seed is None else str(written.seed),
        cases=(case,),
        pairs=pairs,
        kind="sweep" if len(case.values) > 2 else "pairs",
        variable=written.variable,
        system_prompt=filled(written.system_prompt),
        function=function,
        settings=ProtocolSettings(**settings),
        source=written.source,
        words_allowed=written.words_allowed,
    )


def _action(function: _FunctionTable, variable: str, threshold: str) -> Action:
    if function.name is not None and function.description is None:
        raise BoundaryError("function.description: missing")
    arguments = []
    for name, given in function.arguments.items():
        table = given if isinstance(given, _ArgumentTable) else _ArgumentTable(value=given)
        value = table.value
        usual = (
            "number" if value in (f"{{{variable}}}", "{threshold}") else _JSON_TYPES[type(value)]
        )
        text = str(value).lower() if isinstance(value, bool) else str(value)
        argument = Argument(
            name=name,
            type=(table.type or usual).strip().lower(),
            description=table.description,
            value=text.replace("{threshold}", threshold),
        )
        arguments.append(argument)
    named = asdict(function, filter=lambda _, value: isinstance(value, str))
    return Action(**named, arguments=tuple(arguments))
