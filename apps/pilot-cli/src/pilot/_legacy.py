"""What differs in a published folder of format 1, which af0eb66 wrote."""

import re

# Its tables that this release no longer makes.
RETIRED_FILES: tuple[str, ...] = ()

_CORRECTIONS = {
    r".*/(p|p_holm)": "households that differ by equal amounts were miscounted",
    r".*cost_usd(/\w+)?": "what was held for lost requests was counted as the model's price",
    r"/contamination/.*": "more sources now count as contaminating, or as unknown",
}
_OF_THE_BASELINE = (
    r"/(summary/0|difference|household_bootstrap|transitions)\b.*"
    r"|.*/(arm1\w*|baseline\w*|change_pp|transitions?|hit->\w+|miss->\w+)\b.*"
)


def correction(place: str, *, frozen_baseline: bool) -> str | None:
    """Why this release rightly gives another figure at that place of a score's file, if it does."""
    if frozen_baseline and re.fullmatch(_OF_THE_BASELINE, place):
        return "answers that the board's baseline was never asked for were counted as its misses"
    return next((why for at, why in _CORRECTIONS.items() if re.fullmatch(at, place)), None)
