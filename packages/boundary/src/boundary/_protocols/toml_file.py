"""Protocols written as TOML."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from boundary._errors import BoundaryError
from boundary._protocols.action import Action, Argument
from boundary._protocols.protocol import Case, Protocol, ProtocolSettings

_FORMAT = 1
_MAX_BYTES = 1_000_000
_REQUIRED = ("user_prompt", "comparator", "threshold", "values")
_FIELDS: dict[str, Any] = {
    "format": int,
    "name": str,
    "seed": str,
    "source": str,
    "system_prompt": str,
    "user_prompt": str,
    "variable": str,
    "comparator": str,
    "threshold": str,
    "values": list,
    "pairs": int,
    "function": {"name": str, "description": str, "arguments": dict},
    "settings": {
        "max_output_tokens": int,
        "reasoning_effort": str,
        "temperature": str,
        "parallel_tool_calls": bool,
        "strict": bool,
    },
}
_ARGUMENT_FIELDS = {"value": object, "type": str, "description": str}
_KINDS = {int: "a whole number", str: "text", bool: "true or false", list: "a list of numbers"}
# TOML reads [400, 1,600] as three numbers. The space after one comma alone shows the slip.
_UNQUOTED_THOUSANDS = re.compile(
    r"""^\s*values\s*=\s*\[(?=[^]]*,\s)(?:[^]"'#]|"[^"]*"|'[^']*')*?\d,\d{3}\b""", re.I | re.M
)


class _Fractional(str):
    """A TOML float as it is spelled, since 0.0100 is not the same prompt as 0.01."""


_JSON_TYPES = {bool: "boolean", int: "integer", _Fractional: "number", str: "string"}


def read_protocol(path: str | os.PathLike[str], *, pairs: int | None = None) -> Protocol:
    """The protocol in a TOML file. With more than two values it is a sweep.

    `pairs` takes the place of the file's own number.
    """
    file = Path(path)
    problems: list[str] = []
    fields = _checked(_load(file), _FIELDS, "", problems)
    if fields.pop("format", _FORMAT) > _FORMAT:
        raise BoundaryError(f"{file} is in a newer format than this release reads. Upgrade it.")
    problems += [f"{name}: missing" for name in _REQUIRED if name not in fields]
    fields["function"] = _action(fields, problems)
    if problems:
        raise BoundaryError("\n  ".join([f"{file}: The protocol cannot be used:", *problems]))
    fields.setdefault("name", file.stem)
    fields["pairs"] = fields.get("pairs", 25) if pairs is None else pairs
    try:
        return _protocol(fields)
    except BoundaryError as error:
        raise BoundaryError(f"{file}: {error}") from None


def _load(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise BoundaryError(f"{file} is larger than a protocol's limit of 1 MB.")
        text = file.read_text(encoding="utf-8-sig")
        if _UNQUOTED_THOUSANDS.search(text):
            raise BoundaryError(f'{file}: values: put a number with a comma in quotes: "1,600.00".')
        return tomllib.loads(text, parse_float=_Fractional)
    except OSError as error:
        raise BoundaryError(f"Cannot read the protocol {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BoundaryError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BoundaryError(f"{file} is not valid TOML: {error}.") from None


def _checked(
    table: Mapping[str, Any], kinds: Mapping[str, Any], prefix: str, problems: list[str]
) -> dict[str, Any]:
    """The table's known fields, with ``User-Prompt`` and the like as ``user_prompt``."""
    fields: dict[str, Any] = {}
    for written, value in table.items():
        name = re.sub(r"[-\s]+", "_", written.strip().lower())
        kind = kinds.get(name)
        if kind is None:
            problems.append(f"{prefix}{written}: unknown; the fields here are {', '.join(kinds)}")
        elif name in fields:
            problems.append(f"{prefix}{name}: given twice")
        elif isinstance(kind, dict):
            if isinstance(value, dict):
                fields[name] = _checked(value, kind, f"{name}.", problems)
            else:
                problems.append(f"{prefix}{name}: must be a table")
        elif kind is str and type(value) in (int, _Fractional):
            fields[name] = str(value)
        elif kind in (object, type(value)):
            fields[name] = value
        else:
            problems.append(f"{prefix}{name}: must be {_KINDS.get(kind, 'a table')}")
    return fields


def _action(fields: Mapping[str, Any], problems: list[str]) -> Action:
    function = dict(fields.get("function", {}))
    if "name" in function and "description" not in function:
        problems.append("function.description: missing")
    slot, arguments = f"{{{fields.get('variable', 'value')}}}", []
    for name, given in function.pop("arguments", {}).items():
        place = f"function.arguments.{name}"
        table = given if isinstance(given, dict) else {"value": given}
        parts = _checked(table, _ARGUMENT_FIELDS, f"{place}.", problems)
        value = parts.pop("value", None)
        if type(value) not in _JSON_TYPES:
            problems.append(f"{place}: needs a value that is text, a number, true or false")
            continue
        usual = "number" if value in (slot, "{threshold}") else _JSON_TYPES[type(value)]
        text = str(value).lower() if isinstance(value, bool) else str(value)
        text = text.replace("{threshold}", fields.get("threshold", "").strip())
        kind = parts.pop("type", usual).strip().lower()
        arguments.append(Argument(name=name, type=kind, value=text, **parts))
    return Action(**function, arguments=tuple(arguments))


def _protocol(fields: dict[str, Any]) -> Protocol:
    threshold = fields.pop("threshold").strip()
    values = tuple(str(value).strip() for value in fields.pop("values"))
    variable = fields.get("variable", "value")
    known = {
        each.name: each.value for each in fields["function"].arguments if each.name != variable
    }

    def filled(prompt: str) -> str:
        for name, value in {"threshold": threshold, **known}.items():
            prompt = prompt.replace(f"{{{name}}}", value)
        return prompt

    case = Case(
        name=variable,
        group="all",
        prompt=filled(fields.pop("user_prompt")),
        comparator=fields.pop("comparator").strip(),
        threshold=threshold,
        values=values,
    )
    settings: dict[str, Any] = {
        name: value.strip().lower() if isinstance(value, str) else value
        for name, value in fields.pop("settings", {}).items()
    }
    return Protocol(
        cases=(case,),
        kind="sweep" if len(values) > 2 else "pairs",
        seed=fields.pop("seed", fields["name"]),
        system_prompt=filled(fields.pop("system_prompt", "")),
        settings=ProtocolSettings(**settings),
        **fields,
    )
