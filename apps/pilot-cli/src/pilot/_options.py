"""Flags that several commands share. A class stands for all of its fields."""

from pathlib import Path
from typing import Annotated, Literal

import attrs
from cyclopts import Parameter

FLATTENED = Parameter(name="*")
Words = Annotated[list[str] | None, Parameter(consume_multiple=True)]

AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON.")]
BoardOption = Annotated[str | None, Parameter(help="A board's folder, or `sample`.")]
NoCache = Annotated[bool, Parameter(help="Neither read nor write the engine's cache.")]
OutDir = Annotated[Path, Parameter(help="The run's directory.")]
ReformOption = Annotated[
    str | None, Parameter(help="A Python reform to apply to the engine, as `FILE.py:NAME`.")
]
Without = Annotated[
    Words, Parameter(help="Runs to leave out, each by its directory, label, model or arm.")
]


@FLATTENED
@attrs.frozen
class ScoringFlags:
    """What runs are scored by.

    Attributes
    ----------
    absent_as_miss
        Use PolicyBench's rule: score the whole board, with all that is absent a miss.
    metric
        Which of PolicyBench's metrics credits an amount.
    programs
        Score only these programs.
    weights
        In place of the board's weights: `equal`, another weighting in its
        population_weights.json, or a file that gives each program's.
    """

    absent_as_miss: bool = False
    metric: Literal["exact", "within1pct", "continuous"] = "exact"
    programs: Words = None
    weights: str | None = None


@FLATTENED
@attrs.frozen
class ImportFlags:
    """Answers that were made elsewhere.

    Attributes
    ----------
    predictions
        A table of predictions, as .csv, .csv.gz or .xlsx, or a log of Inspect's. Its models become
        runs in `--out-dir`.
    models
        With `--predictions`, only these models.
    """

    predictions: Path | None = None
    models: Annotated[Words, Parameter(name="--model")] = None
