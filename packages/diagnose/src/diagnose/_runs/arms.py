"""An arm in the words of a paper, made from what its run stored and never from its name."""

from collections.abc import Mapping
from typing import Any

from diagnose._records.record import CALCULATOR, PARAMETER_FINDER, Record
from diagnose._wording import listed

# A predictions file says only that some tool was used.
UNNAMED_TOOL = "tool"

_TOOLS = {UNNAMED_TOOL: "a tool", "find_variables": "a variable search"}
_FEATURES = {
    "hints": "hints",
    "web_search": "web search",
    "worksheet": "a worksheet",
    "instructions": "extra instructions",
    "prompts": "other prompts",
}


def describe_arm(record: Record, conditions: Mapping[str, Any]) -> str:
    """Words that follow a score, such as "with the calculator" or "without tools"."""
    lags = PARAMETER_FINDER in (record.tools or ())
    given = (
        ["the calculator" + " under the old law" * lags]
        if record.explained_by == "calculations"
        else []
    )
    others = (name for name in record.tools or () if name not in (CALCULATOR, PARAMETER_FINDER))
    given += [_TOOLS.get(name, f"the tool {name}") for name in others]
    given += [words for name, words in _FEATURES.items() if conditions.get(name)]
    return f"with {listed(given, len(given))}" if given else "without tools"
