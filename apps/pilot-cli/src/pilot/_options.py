"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

BoardOption = Annotated[
    str | None, Parameter(name="--board", help="A board's folder, or `sample`.")
]
ReformOption = Annotated[
    str | None,
    Parameter(name="--reform", help="A Python reform to apply to the engine, as `FILE.py:NAME`."),
]
LawOption = Annotated[
    Path | None,
    Parameter(name="--law", help="A change of law, as a TOML file, which the prompts will state."),
]
NoCache = Annotated[
    bool,
    Parameter(name="--no-cache", negative=(), help="Neither read nor write the engine's cache."),
]
AllowUnboundedSearch = Annotated[
    bool,
    Parameter(
        name="--allow-unbounded-search",
        help="Search the web where the provider sets no limit, so that the budget is not hard.",
    ),
]
AsJson = Annotated[bool, Parameter(name="--json", negative=(), help="Print JSON.")]
OutDir = Annotated[Path, Parameter(name="--out-dir", help="The run's directory.")]
Without = Annotated[
    list[str] | None,
    Parameter(
        name="--without",
        consume_multiple=True,
        help="Runs to leave out, each by its directory, label, model or arm.",
    ),
]
Predictions = Annotated[
    Path | None,
    Parameter(
        name="--predictions",
        help="PolicyBench's predictions.csv or .csv.gz. Its models become runs in `--out-dir`.",
    ),
]
Models = Annotated[
    list[str] | None,
    Parameter(
        name="--model", consume_multiple=True, help="With `--predictions`, only these models."
    ),
]
