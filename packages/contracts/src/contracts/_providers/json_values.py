"""Reading and writing the JSON of a server that may put anything anywhere."""

import json
import math
from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def load(raw: bytes | str) -> Any:
    """NaN and infinity are read as null, since they could not be sent back or stored."""
    return json.loads(raw, parse_constant=lambda _: None, parse_float=_finite)


def json_or_text(text: str) -> Any:
    try:
        return load(text)
    except (ValueError, RecursionError):
        return text


def as_text(value: Any) -> str:
    """Arguments or a result as JSON text, which some APIs hand over already parsed."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_bytes(value: Any) -> bytes:
    """JSON that any server takes. Strict ones refuse half a character, which a model can write."""
    text = json.dumps(value, separators=(",", ":"), default=dict)
    if "\\ud" in text:
        halves = json.dumps(value, ensure_ascii=False, default=dict).encode(
            "utf-16", "surrogatepass"
        )
        text = json.dumps(json.loads(halves.decode("utf-16", "replace")), separators=(",", ":"))
    return text.encode()


def optional_text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def without_nulls(item: Mapping[str, Any]) -> Json:
    return {name: value for name, value in item.items() if value is not None}


def dig(table: Any, *path: str) -> Any:
    for name in path:
        table = table.get(name) if isinstance(table, dict) else None
    return table


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts(value: Any) -> tuple[str, ...]:
    """The strings of a list, or the one string."""
    return tuple(filter(None, map(optional_text, value if isinstance(value, list) else [value])))


def amount(table: Any, *path: str) -> float:
    """The number at that path; 0 if it is absent, null or no amount."""
    found = dig(table, *path)
    return found if type(found) in (int, float) and 0 <= found < 2**53 else 0


def count(table: Any, *path: str) -> int:
    return int(amount(table, *path))
