"""Holds each file of a publication against the one that this release rebuilds.

What this release wrote must come out the same. Another release words its pages otherwise, so there
the figures are held by value, and a file that is not the same is never called checked. A folder can
claim any writer, and gains nothing by it but that verdict.
"""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, Literal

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
    """What a folder says of its writer.

    By each run's place, `reopened` says why some of its outcomes no longer stand. The `void` places
    have none left, and so no scores or pages.
    """

    is_ours: bool
    format: int
    reopened: Mapping[str, str]
    void: Collection[str]


def departures(
    stored: Mapping[str, Path], rebuilt: Mapping[str, Path], origin: Provenance
) -> Iterator[Departure]:
    for name in sorted(stored.keys() | rebuilt.keys()):
        if name not in rebuilt:
            path = PurePosixPath(name)
            if origin.format == 1 and str(path.parent) in origin.void:
                yield Departure("unchecked", name)
                if path.name == "score.json":
                    yield Departure("corrected", f"{name} has scores, and none of them stands.")
            else:
                yield Departure("problem", f"{name} does not follow from the journal.")
        elif name not in stored:
            # An earlier release made fewer files, and every one made these.
            if origin.is_ours or _held_in(name) or name.endswith(("README.md", "report.html")):
                yield Departure("problem", f"{name} is missing.")
        else:
            try:
                yield from _of_file(name, stored[name], rebuilt[name], origin)
            except (ValueError, TypeError, csv.Error, RecursionError) as error:
                yield Departure("problem", f"{name} cannot be read: {error}.")


def _of_file(name: str, stored: Path, rebuilt: Path, origin: Provenance) -> Iterator[Departure]:
    # Even a source that was only copied is read, since it may give a key twice.
    values = read_values(stored) if stored.suffix in DATA else None
    old, new = stored.read_bytes(), rebuilt.read_bytes()
    if old == new:
        return
    if stored.suffix in DATA:
        is_same = not any(differences(values, read_values(rebuilt)))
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
        yield from _of_figures(name, held, values, rebuilt, origin)


def _of_figures(
    name: str, held: str, stored: Any, rebuilt: Path, origin: Provenance
) -> Iterator[Departure]:
    """One sentence for each reason, with its first figure as the example."""
    first: dict[str | None, Difference] = {}
    values = read_values(rebuilt)
    if origin.format == 1:
        stored, values = _legacy.with_baselines_aligned(rebuilt.name, stored, values)
    for each in differences(stored, values):
        is_new = each.stored == ABSENT and not re.fullmatch(_REQUIRED, each.place)
        if re.fullmatch(held, each.place) and not is_new:
            first.setdefault(_correction(name, each, rebuilt, origin), each)
    for why, each in first.items():
        said = f"{name} has {_brief(each.stored)} at {each.place or 'its top'}"
        if why:
            yield Departure("corrected", f"{said}, which is now {_brief(each.rebuilt)}: {why}.")
        else:
            yield Departure("problem", f"{said}, and the journal gives {_brief(each.rebuilt)}.")


def _correction(name: str, found: Difference, rebuilt: Path, origin: Provenance) -> str | None:
    if origin.format != 1 or found.stored == ABSENT:
        return None
    run = str(PurePosixPath(re.sub(r"(^|/)households/", r"\1", name)).parent)
    if why := origin.reopened.get(run):
        return f"a household was wrongly counted, and is no longer scored ({why.rstrip('.')})"
    if origin.reopened and _legacy.is_of_the_baseline(found.place):
        return "a household of the baseline was wrongly counted, and is no longer scored"
    score = rebuilt.with_name("score.json")
    return _legacy.correction(found.place, read_values(score) if score.exists() else {})


def _held_in(name: str) -> str | None:
    # A page's saved tables are its own, even where one has the name of a run's file.
    own = r"(?!(.*/)?tables/[^/]*$)(.*/)?"
    return next((at for file, at in _HELD.items() if re.fullmatch(f"{own}({file})", name)), None)


def _brief(value: object) -> str:
    if isinstance(value, list | dict):
        return f"{len(value):,} entries"
    return f"{value:.6g}" if isinstance(value, float) else f"{value!s:.60}" or "blank"
