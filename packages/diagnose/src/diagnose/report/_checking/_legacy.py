"""Where the results that af0eb66 published rightly differ from today's.

A folder can claim that release, so a figure is called corrected only if the cause is in its journal
or board. Where af0eb66 worked a figure out in another way, it must be just what that way gives.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import attrs

from diagnose._records.record import Record
from diagnose._runs.run import read_run
from diagnose.report._checking.values import Mismatch, mismatches, read_values

_OF_THE_BASELINE = re.compile(
    r"/(summary/0|difference|household_bootstrap|transitions)\b.*"
    r"|.*/(arm1\w*|baseline\w*|change_pp|transitions?|hit->\w+|miss->\w+)\b.*"
)
_SPREAD: dict[str, Any] = {"total": math.fsum, "mean": fmean, "median": median, "max": max}
_TIES = "households that differ by equal amounts were miscounted"
_HELD_COST = "what was held for lost requests was counted as the model's price"
_SOURCES = "more sources now count as contaminating, or as unknown"
_UNASKED = "answers that the board's baseline was never asked for were counted as its misses"
_REFUSED = "the settings of a start were stored even if it was then refused"
_NO_LONGER = "was wrongly counted, and is no longer scored"


@attrs.frozen
class Corrections:
    """What has changed in a `rebuilt` folder. `reopened` says why, for each run that lost some."""

    rebuilt: Path
    reopened: Mapping[Path, str]
    _old: dict[Path, Any] = attrs.field(factory=dict, init=False)

    def is_void(self, name: str) -> bool:
        """Whether the file is a result of a run, or a study, of which no outcome still stands."""
        place = Path(name).parent
        has_lost_some = place in self.reopened or bool(self.reopened and place == Path())
        return has_lost_some and not any((self.rebuilt / place).rglob("score.json"))

    def aligned(self, name: str, stored: Any, rebuilt: Any) -> tuple[Any, Any]:
        """A file's stored and rebuilt values, with the baseline's figures in places that say so."""
        file = Path(name).name
        if file == "household_scores.csv":
            return _baseline_by_name(stored), _baseline_by_name(rebuilt)
        if file == "score.json" and len(dict(stored).get("summary", ())) > len(rebuilt["summary"]):
            return stored, rebuilt | {"summary": [{}, *rebuilt["summary"]]}
        return stored, rebuilt

    def why(self, name: str, found: Mismatch) -> str | None:
        """Why this release rightly gives another figure, if it does."""
        place = Path(name).parent
        run = Path(re.sub(r"(^|/)(households|rescored/[^/]+)$", "", place.as_posix()))
        if found.is_new:
            return None
        if name == "study.json" and found.place in ("/budget_usd", "/name"):
            # Only a start that had something left to ask could be refused so late.
            return _REFUSED if _is_unfinished(self.rebuilt) else None
        if why := self.reopened.get(run):
            return f"a household {_NO_LONGER} ({why.rstrip('.')})"
        if self.reopened and _OF_THE_BASELINE.fullmatch(found.place):
            return f"a household of the baseline {_NO_LONGER}"
        if not (self.rebuilt / place / "score.json").exists():
            return None
        if place not in self._old:
            score = read_values(self.rebuilt / place / "score.json")
            old = _old_figures(score, self.rebuilt / place, self.rebuilt / run)
            self._old[place] = score, {at: (figure, why) for at, figure, why in old}
        score, figures = self._old[place]
        is_partial = score["baseline"] == "board" and score["summary"][0]["absent_rows"]
        if is_partial and _OF_THE_BASELINE.fullmatch(found.place):
            return _UNASKED
        figure, why = figures.get(found.place, (None, None))
        return None if any(mismatches(found.stored, figure)) else why


def _is_unfinished(folder: Path) -> bool:
    study = read_values(folder / "study.json")
    scores = (read_values(path) for path in (folder / "cells").rglob("score.json"))
    done = sum(int(score["households"]) for score in scores)
    return done < len(study["cells"]) * len(study["scenarios"])


def _baseline_by_name(rows: list[dict[str, object]]) -> list[dict[str, object]]:
    return [
        {"baseline" if at == 1 else column: cell for at, (column, cell) in enumerate(row.items())}
        for row in rows
    ]


def _old_figures(score: Any, results: Path, run: Path) -> Iterator[tuple[str, object, str]]:
    """Each figure that af0eb66 worked out otherwise: its place, its value then, and the fault."""
    _, *table = read_values(results / "household_scores.csv")
    # A spreadsheet's guard may stand before a name.
    rows = {id.lstrip("'"): (base, float(own)) for id, base, own, *_ in map(dict.values, table)}
    p = _old_p([own - float(base) for base, own in rows.values() if base])
    yield from ((f"/difference/{name}", p, _TIES) for name in ("p", "p_holm"))
    own = _records(run, rows)
    baseline = _records(run / score["baseline_path"], rows) if score["baseline_path"] else {}
    for arm, records in (("arm2", own), ("arm1", baseline)):
        costs = {id: record.totals.cost_usd for id, record in records.items()}
        yield from (
            (f"/{n}/{arm}_cost_usd", costs.get(id), _HELD_COST) for n, id in enumerate(rows, 1)
        )
        if known := [cost for cost in costs.values() if cost is not None]:
            spread = {name: measure(known) for name, measure in _SPREAD.items()}
            yield f"/usage/{arm}_cost_usd", spread, _HELD_COST
            yield from ((f"/usage/{arm}_cost_usd/{k}", v, _HELD_COST) for k, v in spread.items())
    flagged = sorted(id for id, r in own.items() if any(s.mentions_benchmark for s in r.searches))
    clean = [value for id, (_, value) in rows.items() if id not in flagged]
    yield "/contamination/households", flagged, _SOURCES
    yield "/contamination/score_without", fmean(clean) if clean else None, _SOURCES


def _records(run: Path, ids: Collection[str]) -> dict[str, Record]:
    named = ((r.scenario_id.lstrip("'"), r) for r in read_run(run).standing)
    return {id: record for id, record in named if id in ids}


def _old_p(gains: Sequence[float]) -> float:
    """The sign-flip test on a grid, whose rounding could part two patterns that tie."""
    import numpy as np

    gains = [each for each in gains if abs(each) > 1e-12]
    lighter = min(math.fsum(max(sign * each, 0) for each in gains) for sign in (1, -1))
    if not lighter:
        return min(1.0, 2 * 0.5 ** len(gains))
    steps = max(4096, 40 * len(gains))
    chances = np.zeros(steps + math.ceil(math.sqrt(len(gains))) + 1)
    chances[0] = 1
    for gain in gains:
        if (shift := round(abs(gain) / lighter * steps)) < len(chances):
            chances[shift:] += chances[: len(chances) - shift].copy()
        chances *= 0.5
    return min(1.0, 2 * float(chances.sum()))
