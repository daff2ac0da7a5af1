"""What the checker makes of a miss."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from diagnose._differences.differences import Blame
from diagnose._explanations.readings import Reading

Source = Literal["explanation", "worksheet", "hypothesis"]
Finding = Literal["reproduced", "located", "unexplained"]
Kind = Literal[
    "law_value", "rule_missed", "rule_added", "fact", "arithmetic", "answer_off_working", ""
]
Follows = Literal["yes", "no", "none", ""]


@attrs.frozen(kw_only=True)
class Figure:
    """A model's value for one step, beside the engine's with the model's earlier errors made.

    Amounts are for the year, even where the model gave one for a month (`monthly`), and for the
    whole household unless there is a `member`. A `share` is a rate, and not an amount.

    A wrong figure has a `kind`, and a `provision` and `cause` in words that are the same for every
    household, state and model. `effect` is what it does to the output. A figure whose `source` is
    `hypothesis` was found by the search, and has no `quote`.
    """

    variable: str
    label: str
    claimed: float | str | None
    engine: float | str | None
    wrong: bool
    source: Source
    quote: str = ""
    member: str | None = None
    monthly: bool = False
    effect: float | None = None
    cause: str = ""
    share: bool = False
    kind: Kind = ""
    provision: str = ""


@attrs.frozen(kw_only=True)
class Marking:
    """What the engine shows about an answer that no calculation gave.

    `steps` holds every part of the miss, and is empty if it is `unexplained`. Their effects and
    `remainder` sum to `gap`, the answer less the reference. `kind` and `provision` are the largest
    part's. `figures` holds the stated figures that are right or are parts, and all of a worksheet.
    `follows` says whether the answer is the result of the model's own working.

    `reader` proposed what was found, and `readings` has all that were tried. `chance` is how often
    the search matches by luck: an amount that no model gave, or this zero, yes or no. `others`
    describes further hypotheses that fit. `witness` is the what-if that makes the model's errors,
    as arguments for `pilot calc`, and `result` is what it gives.

    `conventions` takes the path of each convention that moves the reference to its label. `test`
    is the one that decides a yes or no, and `why` the reference's derivation. Only diagnoses of
    earlier releases have `assumed` and `remainder_arises`.
    """

    finding: Finding
    explanation: str
    blame: Blame = "model"
    gap: float
    remainder: float
    kind: Kind = ""
    provision: str = ""
    follows: Follows = ""
    reader: str = ""
    figures: tuple[Figure, ...] = ()
    steps: tuple[Figure, ...] = ()
    chance: float | None = None
    others: tuple[str, ...] = ()
    conventions: Mapping[str, str] = attrs.Factory(dict)
    assumed: Mapping[str, str] = attrs.Factory(dict)
    test: str | None = None
    remainder_arises: str | None = None
    result: float | None = None
    why: str = attrs.field(default="", repr=False)
    witness: Mapping[str, Any] | None = attrs.field(default=None, repr=False)
    readings: tuple[Reading, ...] = attrs.field(default=(), repr=False)

    @property
    def tables(self) -> list[str]:
        """Those of the `conventions`. What follows a comma in a label says which line it is."""
        return list(dict.fromkeys(label.partition(",")[0] for label in self.conventions.values()))
