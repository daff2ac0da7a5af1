"""What a board says of itself: its format, and the engine and conventions of its references."""

import re
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any

from engine_bridge._board.storage.files import (
    NEWEST_FORMAT,
    expect_list,
    expect_object,
    found,
    is_number,
    quote,
    read_json,
)
from engine_bridge._errors import BoardError

Conventions = dict[str, dict[str, Any]]

# The version goes into a command that users are told to run, so nothing else may pass for one.
_VERSION = re.compile(r"(?:policyengine[-_]us[\s=]+)?v?([0-9]+(?:\.[0-9]+)+[a-z0-9.+]*)", re.I)
_SPAN = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})\.([0-9]{4}-[0-9]{2}-[0-9]{2})")


def check_format(path: Path) -> None:
    if not path.exists():
        return
    number = expect_object(read_json(path), str(path)).get("format")
    if type(number) is not int or number < 1:
        raise BoardError(f"{path}: format must be a whole number, not {quote(number)}")
    if number > NEWEST_FORMAT:
        raise BoardError(
            f"{path}: this board has format {number}, and this release reads up to "
            f"{NEWEST_FORMAT}; upgrade to a newer release"
        )


def read_engine_version(path: Path) -> str | None:
    if not path.exists():
        return None
    meta = expect_object(read_json(path), str(path))
    revisions = expect_list(meta.get("revisions") or [], f"{path}: revisions")
    upgrades = [
        revision
        for index, revision in enumerate(revisions)
        if expect_object(revision, f"{path}: revisions[{index}]").get("kind") == "engine_upgrade"
    ]
    if upgrades:
        field, given = "the last engine_version", upgrades[-1].get("engine_version")
    else:
        bundles = expect_object(meta.get("policyengine_bundles") or {}, f"{path}: the bundles")
        bundle = expect_object(bundles.get("us") or {}, f"{path}: policyengine_bundles.us")
        field, given = "model_version", bundle.get("model_version")
        if given is None:
            return None
    if not isinstance(given, str) or not (match := _VERSION.fullmatch(given.strip())):
        raise BoardError(f"{path}: {field} must be a version such as '2.41.0', not {quote(given)}")
    return match[1]


def with_engine_version(path: Path, version: str) -> dict[str, Any]:
    """The metadata with an upgrade to `version` added, as PolicyBench records its own."""
    meta = read_json(path) if path.exists() else {}
    upgrade = {"kind": "engine_upgrade", "engine_version": f"policyengine-us {version}"}
    return {**meta, "revisions": [*(meta.get("revisions") or ()), upgrade]}


def read_conventions(path: Path) -> Conventions:
    """`{parameter: {"start.end": value}}` in sorted order, infinity kept as the text "inf"."""
    if not path.exists():
        return {}
    conventions: Conventions = {}
    for parameter, given in sorted(expect_object(read_json(path), str(path)).items()):
        where = f"{path}: {parameter if parameter.isprintable() else quote(parameter)}"
        spans = dict(sorted(expect_object(given, where).items()))
        dates = [_dates(span, where) for span in spans]
        if any(later[0] <= earlier[1] for earlier, later in pairwise(dates)):
            raise BoardError(f"{where}: two of its periods overlap")
        conventions[parameter] = {span: _value(value, where) for span, value in spans.items()}
    return conventions


def _dates(span: str, where: str) -> tuple[date, date]:
    try:
        if (match := _SPAN.fullmatch(span)) and match[1] <= match[2]:
            return date.fromisoformat(match[1]), date.fromisoformat(match[2])
    except ValueError:
        pass
    raise BoardError(f"{where}: {quote(span)} is not a period such as '2026-01-01.2026-12-31'")


def _value(value: object, where: str) -> object:
    if (word := str(value).strip().lower()) in ("inf", "-inf"):
        return word
    if is_number(value) or isinstance(value, bool | list):
        return value
    raise BoardError(f"{where} must be a number, true, false, 'inf' or a list, not {found(value)}")
