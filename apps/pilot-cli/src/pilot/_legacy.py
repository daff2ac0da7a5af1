"""What differs in a published folder of format 1, which af0eb66 wrote."""

import re
from collections.abc import Mapping
from typing import Any

_CORRECTIONS = {
    r".*/(p|p_holm)": "households that differ by equal amounts were miscounted",
    r".*cost_usd(/\w+)?": "what was held for lost requests was counted as the model's price",
    r"/contamination/.*": "more sources now count as contaminating, or as unknown",
}
_CLAIM = re.compile(r"ranks first alone|(?:raises|lowers) the score of(?: \d+ of \d+ models)?")
_OF_THE_BASELINE = (
    r"/(summary/0|difference|household_bootstrap|transitions)\b.*"
    r"|.*/(arm1\w*|baseline\w*|change_pp|transitions?|hit->\w+|miss->\w+)\b.*"
)


def is_of_the_baseline(place: str) -> bool:
    return re.fullmatch(_OF_THE_BASELINE, place) is not None


def with_baselines_aligned(name: str, stored: Any, rebuilt: Any) -> tuple[Any, Any]:
    """A file's stored and rebuilt values, with the baseline's figures in places that say so."""
    if name == "household_scores.csv":
        return _baseline_by_name(stored), _baseline_by_name(rebuilt)
    if name == "score.json" and len(dict(stored).get("summary", ())) > len(rebuilt["summary"]):
        return stored, rebuilt | {"summary": [{}, *rebuilt["summary"]]}
    return stored, rebuilt


def _baseline_by_name(rows: list[dict[str, object]]) -> list[dict[str, object]]:
    return [
        {"baseline" if at == 1 else column: cell for at, (column, cell) in enumerate(row.items())}
        for row in rows
    ]


def correction(place: str, score: Mapping[str, Any]) -> str | None:
    """Why this release rightly gives another figure at that place of a score's file, if it does.

    `score` is the run's score.json, as this release writes it.
    """
    is_partial = score.get("baseline") == "board" and score["summary"][0]["absent_rows"]
    if is_partial and is_of_the_baseline(place):
        return "answers that the board's baseline was never asked for were counted as its misses"
    return next((why for at, why in _CORRECTIONS.items() if re.fullmatch(at, place)), None)


def corrected_conclusion(readme: str, conclusion: str) -> str | None:
    """The conclusion of a study's README, if the tests now find something else.

    A study's tests were stored only in its pages, so this is the one place to see them change.
    """
    stated = re.search(r"^(On .*) \[The report\]", readme, re.MULTILINE)
    if stated and set(_CLAIM.findall(stated[1])) != set(_CLAIM.findall(conclusion)):
        return stated[1]
    return None
