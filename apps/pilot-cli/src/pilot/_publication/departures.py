"""Holds each file of a publication against the one that this release rebuilds.

What this release wrote must come out the same. Another release words its pages otherwise, so there
the figures are held by value, and a file that is not the same is never called checked. A folder can
claim any writer, and gains nothing by it but that verdict.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Literal

import attrs

from diagnose.report import drawings_agree, is_drawn, pages_agree
from pilot import _legacy
from pilot._publication.contents import ABSENT, DATA, Difference, differences, read_values
from pilot._publication.layout import ABOUT

# The files whose figures every release must agree on, and the places in them that hold those.
_ALL_BUT_WORDS = r"(?!.*/(format|caveats|error|disagreement|baseline_path)\b).*"
_HELD = {
    r"score\.json|study\.json|households/.*": _ALL_BUT_WORDS,
    r"(scored_rows|household_scores|per_program|\w+_by_(program|household))\.csv": _ALL_BUT_WORDS,
    r"misses\.csv": r"(/\d+/(model|scenario_id|variable|reference|arm2))?",
}
_REQUIRED = r"/(label|households|summary|summary/\d+/weighted_exact|status|predictions)"


@attrs.frozen
class Departure:
    kind: Literal["problem", "corrected", "unchecked"]
    text: str


@attrs.frozen(kw_only=True)
class Provenance:
    """What a folder says of its writer. `reopened` are runs with outcomes that no longer stand."""

    is_ours: bool
    format: int
    reopened: bool


def departures(
    stored: Mapping[str, Path], rebuilt: Mapping[str, Path], origin: Provenance
) -> Iterator[Departure]:
    for name in sorted(stored.keys() | rebuilt.keys()):
        if name not in rebuilt:
            is_retired = origin.format == 1 and PurePosixPath(name).name in _legacy.RETIRED_FILES
            if is_retired:
                yield Departure("unchecked", name)
            else:
                yield Departure("problem", f"{name} does not follow from the journal.")
        elif name not in stored:
            # An earlier release made fewer files, and every one made these.
            if origin.is_ours or _held_in(name) or name.endswith(("README.md", "report.html")):
                yield Departure("problem", f"{name} is missing.")
        else:
            try:
                yield from _of_file(name, stored[name], rebuilt[name], origin)
            except (ValueError, csv.Error, RecursionError) as error:
                yield Departure("problem", f"{name} cannot be read: {error}.")


def _of_file(name: str, stored: Path, rebuilt: Path, origin: Provenance) -> Iterator[Departure]:
    # Even a source that was only copied is read, since it may give a key twice.
    values = read_values(stored) if stored.suffix in DATA else None
    old, new = stored.read_bytes(), rebuilt.read_bytes()
    if old == new:
        return
    found = list(differences(values, read_values(rebuilt))) if stored.suffix in DATA else []
    if stored.suffix in DATA:
        is_same = not found
    elif is_drawn(name):
        is_same = drawings_agree(old, new)
    else:
        is_same = stored.suffix == ".html" and pages_agree(old, new)
    if is_same:
        return
    if origin.is_ours:
        yield Departure("problem", f"{name} is not what the journal gives.")
        return
    if name != ABOUT:
        yield Departure("unchecked", name)
    if held := _held_in(name):
        figures = [each for each in found if re.fullmatch(held, each.place)]
        yield from _of_figures(name, figures, stored, origin)


def _of_figures(
    name: str, figures: list[Difference], stored: Path, origin: Provenance
) -> Iterator[Departure]:
    """One sentence for each reason, with its first figure as the example."""
    first: dict[str | None, Difference] = {}
    for each in figures:
        if each.stored == ABSENT and not re.fullmatch(_REQUIRED, each.place):
            continue
        first.setdefault(_correction(each, stored, origin), each)
    for why, each in first.items():
        said = f"{name} has {_brief(each.stored)} at {each.place or 'its top'}"
        if why:
            yield Departure("corrected", f"{said}, which is now {_brief(each.rebuilt)}: {why}.")
        else:
            yield Departure("problem", f"{said}, and the journal gives {_brief(each.rebuilt)}.")


def _correction(found: Difference, stored: Path, origin: Provenance) -> str | None:
    if origin.format != 1 or found.stored == ABSENT:
        return None
    if origin.reopened:
        return "an outcome that was laid to the model was its server's, and is no longer scored"
    score = stored.with_name("score.json")
    is_frozen = score.exists() and dict(read_values(score)).get("baseline") == "board"
    return _legacy.correction(found.place, frozen_baseline=is_frozen)


def _held_in(name: str) -> str | None:
    return next((at for file, at in _HELD.items() if re.fullmatch(f"(.*/)?({file})", name)), None)


def _brief(value: object) -> str:
    if isinstance(value, list | dict):
        return f"{len(value):,} entries"
    return f"{value:.6g}" if isinstance(value, float) else f"{value!s:.60}"
