"""An arm in the words of a paper, made from what its run stored and never from its name."""

from collections.abc import Mapping
from typing import Any

from diagnose._records.record import CALCULATOR, PARAMETER_FINDER, Record
from diagnose._wording import joined, listed, plural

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
# The limits on using tools, which are named where they are not PolicyBench's.
_LIMITS = {
    "calculation_turns": (8, "turn", "at most {} of tool calls"),
    "calculations_per_turn": (4, "call", "at most {} a turn"),
}


def describe_arm(record: Record, conditions: Mapping[str, Any]) -> str:
    """Words that follow a score, such as "with the calculator" or "without tools"."""
    lags = PARAMETER_FINDER in (record.tools or ())
    given = (
        ["the calculator under the old law" if lags else "the calculator"]
        if record.explained_by == "calculations"
        else []
    )
    others = (name for name in record.tools or () if name not in (CALCULATOR, PARAMETER_FINDER))
    given += [_TOOLS.get(name, f"the tool {name}") for name in others]
    given += [words for name, words in _FEATURES.items() if conditions.get(name)]
    words = f"with {listed(given, len(given))}" if given else "without tools"
    limits = [
        wording.format(plural(conditions[name], noun))
        for name, (usual, noun, wording) in _LIMITS.items()
        if record.tools and conditions.get(name, usual) != usual
    ]
    return f"{words} ({joined(limits)})" if limits else words
