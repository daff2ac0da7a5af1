"""Holds each file of published results against the one that this release rebuilds.

What this release wrote must come out the same. Another release words its pages otherwise, so there
the figures are held by value, and a file that is not the same is never called checked. A folder can
claim any writer, and gains nothing by it but that verdict.
"""

import csv
import re
from collections.abc import Mapping
from pathlib import Path

from diagnose.report._checking._legacy import Corrections
from diagnose.report._checking.agreeing import files_agree
from diagnose.report._checking.values import Mismatch, mismatches, read_values

# The files whose figures every release must agree on, and the places in them that hold those.
_ALL_BUT_WORDS = r"(?!.*/(format|caveats|error|disagreement|baseline_path)\b).*"
_HELD = {
    r"score\.json|study\.json|households/.*": _ALL_BUT_WORDS,
    r"(scored_rows|household_scores|per_program|\w+_by_(program|household))\.csv": _ALL_BUT_WORDS,
    r"misses\.csv": r"(/\d+/(model|scenario_id|variable|reference|arm2))?",
}
_REQUIRED = r"/(label|households|summary|summary/\d+/weighted_exact|status|predictions)"


class Departures:
    """How the `stored` files depart from those that were `rebuilt` in `folder`, each by its name.

    `is_ours` says that this release wrote them. For results that af0eb66 wrote, give `reopened`:
    by each run's place, why some of its outcomes no longer stand.

    Attributes
    ----------
    problems, corrected
        Sentences on what the journal contradicts, and on what this release has put right.
    unchecked
        The names of the files that another release wrote otherwise.
    """

    def __init__(
        self,
        stored: Mapping[str, Path],
        rebuilt: Mapping[str, Path],
        folder: Path,
        *,
        is_ours: bool,
        reopened: Mapping[Path, str] | None = None,
    ) -> None:
        self.problems: list[str] = []
        self.corrected: list[str] = []
        self.unchecked: list[str] = []
        self._is_ours = is_ours
        self._corrections = None if reopened is None else Corrections(folder, reopened)
        for name in sorted(stored.keys() | rebuilt.keys()):
            if name not in rebuilt:
                self._check_extra(name)
            elif name not in stored:
                # An earlier release made fewer files, and every one made these.
                if is_ours or _held_in(name) or name.endswith(("README.md", "report.html")):
                    self.problems.append(f"{name} is missing.")
            else:
                try:
                    self._check_file(name, stored[name], rebuilt[name])
                except (ValueError, TypeError, csv.Error, RecursionError) as error:
                    self.problems.append(f"{name} cannot be read: {error}.")

    def _check_extra(self, name: str) -> None:
        if not (self._corrections and self._corrections.is_void(name)):
            self.problems.append(f"{name} does not follow from the journal.")
            return
        self.unchecked.append(name)
        if Path(name).name == "score.json":
            self.corrected.append(f"{name} has scores, and none of them stands.")

    def _check_file(self, name: str, stored: Path, rebuilt: Path) -> None:
        if files_agree(stored, rebuilt):
            return
        if self._is_ours:
            self.problems.append(f"{name} is not what the journal gives.")
            return
        self.unchecked.append(name)
        if held := _held_in(name):
            self._check_figures(name, held, read_values(stored), read_values(rebuilt))

    def _check_figures(self, name: str, held: str, stored: object, rebuilt: object) -> None:
        """Give one sentence for each reason, with its first figure as the example."""
        if self._corrections:
            stored, rebuilt = self._corrections.aligned(name, stored, rebuilt)
        first: dict[str | None, Mismatch] = {}
        for each in mismatches(stored, rebuilt):
            is_required = not each.is_new or re.fullmatch(_REQUIRED, each.place)
            if is_required and re.fullmatch(held, each.place):
                why = self._corrections.why(name, each) if self._corrections else None
                first.setdefault(why, each)
        for why, each in first.items():
            said = f"{name} has {_brief(each.stored)} at {each.place or 'its top'}"
            if why:
                self.corrected.append(f"{said}, which is now {_brief(each.rebuilt)}: {why}.")
            else:
                self.problems.append(f"{said}, and the journal gives {_brief(each.rebuilt)}.")


def _held_in(name: str) -> str | None:
    # A page's saved tables are its own, even where one has the name of a run's file.
    own = r"(?!(.*/)?tables/[^/]*$)(.*/)?"
    return next((at for file, at in _HELD.items() if re.fullmatch(f"{own}({file})", name)), None)


def _brief(value: object) -> str:
    if isinstance(value, list | dict):
        return f"{len(value):,} entries"
    return f"{value:.6g}" if isinstance(value, float) else f"{value!s:.60}" or "blank"
