"""Where a board's references come from: its engine, conventions, change of law and ancestors."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import attrs

from engine_bridge._board.households import Renames
from engine_bridge._board.storage.checking import Object, checked, is_number, load, must
from engine_bridge._board.storage.files import NEWEST_FORMAT, quote
from engine_bridge._calls.change_of_law import ChangeOfLaw
from engine_bridge._calls.problems import clip
from engine_bridge._errors import BoardError

Conventions = dict[str, dict[str, Any]]
#: `{scenario id: {output: value}}`.
References = Mapping[str, Mapping[str, float]]

# The version goes into a command that users are told to run, so nothing else may pass for one.
_VERSION = re.compile(r"(?:policyengine[-_]us[\s=]+)?v?([0-9]+(?:\.[0-9]+)+[a-z0-9.+]*)", re.I)
_SPAN = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})\.([0-9]{4}-[0-9]{2}-[0-9]{2})")


@attrs.frozen
class StoredLaw:
    """`law.json`: a change of law, and the old law's value of each reference that it moved."""

    law: ChangeOfLaw
    old_references: References


@attrs.frozen(kw_only=True)
class Ancestor:
    """A board that was upgraded or ruled on, and the names renamed or dropped in that step.

    `references` are all of its own, as `{scenario id: {output: value}}`: one that moved by less
    than the hit rule can still carry an answer across it. `accepted` are its second values.
    """

    identity: str
    engine_version: str | None
    renamed: Mapping[str, str] = attrs.field(hash=False)
    dropped: tuple[str, ...]
    references: References = attrs.field(hash=False, repr=False)
    accepted: References = attrs.field(factory=dict, hash=False, repr=False)


@attrs.frozen
class Lineage:
    """`ancestors.json`. `questions` is a hash of what the board asked when it was written.

    `implied` is what has become of inputs that no scenario states, and so no file could rename.
    """

    questions: str = ""
    implied: Renames = attrs.field(factory=dict)
    ancestors: tuple[Ancestor, ...] = ()


def read_about(path: Path) -> Object:
    """`board.json`, unless its format is one that this release cannot read."""
    about = load(path, Object)
    number = about.get("format") if path.exists() else NEWEST_FORMAT
    if type(number) is not int or number < 1:
        raise BoardError(f"{path}: format must be a whole number, not {quote(number)}")
    if number > NEWEST_FORMAT:
        raise BoardError(
            f"{path}: this board has format {number}, and this release reads up to "
            f"{NEWEST_FORMAT}; upgrade to a newer release"
        )
    return about


@attrs.frozen
class _Meta:
    revisions: tuple[Object, ...] = ()
    policyengine_bundles: Object = attrs.field(factory=dict)


def read_engine_version(path: Path) -> str | None:
    meta = load(path, _Meta)
    if upgrades := [each for each in meta.revisions if each.get("kind") == "engine_upgrade"]:
        field, given = "the last engine_version", upgrades[-1].get("engine_version")
    else:
        bundle = checked(meta.policyengine_bundles.get("us") or {}, Object, f"{path}: the bundle")
        field, given = "model_version", bundle.get("model_version")
        if given is None:
            return None
    if not isinstance(given, str) or not (match := _VERSION.fullmatch(given.strip())):
        raise BoardError(f"{path}: {field} must be a version such as '2.41.0', not {quote(given)}")
    return match[1]


_a_value = must(
    "a number, true, false, 'inf' or a list", lambda v: is_number(v) or isinstance(v, bool | list)
)


def _read_value(value: object) -> object:
    word = str(value).strip().lower()
    return word if word in ("inf", "-inf") else _a_value(value)


_Value = Annotated[object, _read_value]


def read_conventions(path: Path) -> Conventions:
    """`{parameter: {"start.end": value}}` in sorted order, infinity kept as the text "inf"."""
    conventions: Conventions = {}
    for parameter, spans in sorted(load(path, dict[str, dict[str, _Value]]).items()):
        where = f"{path}: {clip(parameter, 200)}"
        conventions[parameter] = dict(sorted(spans.items()))
        dates = [_dates(span, where) for span in conventions[parameter]]
        if any(later[0] <= earlier[1] for earlier, later in pairwise(dates)):
            raise BoardError(f"{where}: two of its periods overlap")
    return conventions


def _dates(span: str, where: str) -> tuple[date, date]:
    with suppress(ValueError):
        if (match := _SPAN.fullmatch(span)) and match[1] <= match[2]:
            return date.fromisoformat(match[1]), date.fromisoformat(match[2])
    raise BoardError(f"{where}: {quote(span)} is not a period such as '2026-01-01.2026-12-31'")
