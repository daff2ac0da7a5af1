"""Protocols written as TOML."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from boundary._errors import BoundaryError
from boundary._protocol import Case, Function, Protocol, Settings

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
    "function": {"name": str, "description": str},
    "settings": {
        "max_output_tokens": int,
        "reasoning_effort": str,
        "temperature": str,
        "parallel_tool_calls": bool,
        "strict": bool,
    },
}
_KINDS = {int: "a whole number", str: "text", bool: "true or false", list: "a list of numbers"}


def read_protocol(path: str | os.PathLike[str], *, pairs: int | None = None) -> Protocol:
    """The protocol in a TOML file. With more than two values it is a sweep.

    `pairs` takes the place of the file's own number.
    """
    file = Path(path)
    problems: list[str] = []
    fields = _checked(_read_toml(file), _FIELDS, "", problems)
    if fields.pop("format", _FORMAT) > _FORMAT:
        raise BoundaryError(f"{file} is in a newer format than this release reads. Upgrade it.")
    problems += [f"{name}: missing" for name in _REQUIRED if name not in fields]
    if "name" in (function := fields.get("function", {})) and "description" not in function:
        problems.append("function.description: missing")
    if problems:
        raise BoundaryError("\n  ".join([f"{file}: The protocol cannot be used:", *problems]))
    fields.setdefault("name", file.stem)
    fields["pairs"] = fields.get("pairs", 25) if pairs is None else pairs
    try:
        return _protocol(fields)
    except BoundaryError as error:
        raise BoundaryError(f"{file}: {error}") from None


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise BoundaryError(f"{file} is larger than a protocol's limit of 1 MB.")
        # A float would lose the spelling, and 0.0100 is not the same prompt as 0.01.
        return tomllib.loads(file.read_text(encoding="utf-8-sig"), parse_float=str)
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
        elif isinstance(kind, dict) and isinstance(value, dict):
            fields[name] = _checked(value, kind, f"{name}.", problems)
        elif type(value) is kind or (kind is str and type(value) is int):
            fields[name] = kind(value)
        else:
            wanted = "a table" if isinstance(kind, dict) else _KINDS[kind]
            problems.append(f"{prefix}{name}: must be {wanted}")
    return fields


def _protocol(fields: dict[str, Any]) -> Protocol:
    threshold = fields.pop("threshold").strip()
    values = tuple(str(value).strip() for value in fields.pop("values"))
    case = Case(
        name=fields.get("variable", "value"),
        group="all",
        prompt=fields.pop("user_prompt").replace("{threshold}", threshold),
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
        system_prompt=fields.pop("system_prompt", "").replace("{threshold}", threshold),
        function=Function(**fields.pop("function", {})),
        settings=Settings(**settings),
        **fields,
    )
