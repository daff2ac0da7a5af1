"""What the search for hypotheses is asked, and what it finds."""

from collections.abc import Mapping
from typing import Any

import attrs

from diagnose._protocols import Output, WhatIf


@attrs.frozen
class Answer:
    """A model's wrong answer."""

    output: Output
    value: float
    explanation: str = ""
    #: The wrong figures already found, as a what-if's steps. Slips are tried on top of them.
    forced: tuple[Mapping[str, Any], ...] = ()
    #: The keys of steps for which the model's own figures account. No slip touches them.
    settled: frozenset[str] = frozenset()


@attrs.frozen(kw_only=True)
class Hypothesis:
    """A slip with which the engine gives the answer."""

    family: str
    #: A few words that are the same wherever this slip is made.
    cause: str
    #: The step or parameter, with its value under the slip and in the engine.
    variable: str
    label: str
    claimed: float | str | None
    engine: float | str | None
    #: The output under the slip, and how much of that is the slip's doing.
    result: float
    effect: float
    #: How often the same search matches nearby answers that nobody gave. None for a zero, a yes
    #: or a no, which rest on `quote`.
    chance: float | None
    #: The words of the explanation that support it, if it needed any.
    quote: str
    sentence: str
    what_if: WhatIf
