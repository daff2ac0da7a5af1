"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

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
ReaderOption = Annotated[
    str | None,
    Parameter(
        name="--reader",
        help="A model or card that reads the misses which the built-in reader leaves open.",
    ),
]
ReaderBudget = Annotated[
    float | None,
    Parameter(name="--budget-usd", help="A hard cap on all that `--reader` spends in this folder."),
]
NoReaderBudget = Annotated[
    bool,
    Parameter(name="--no-budget", negative=(), help="No cap, for a `--reader` without a price."),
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
        help="A table of predictions, as .csv, .csv.gz or .xlsx, or a log of Inspect's. Its models "
        "become runs in `--out-dir`.",
    ),
]
Models = Annotated[
    list[str] | None,
    Parameter(
        name="--model", consume_multiple=True, help="With `--predictions`, only these models."
    ),
]
AbsentAsMiss = Annotated[
    bool,
    Parameter(
        help="Use PolicyBench's rule: score the whole board, with all that is absent a miss."
    ),
]
Metric = Annotated[
    Literal["exact", "within1pct", "continuous"],
    Parameter(name="--metric", help="Which of PolicyBench's metrics credits an amount."),
]
Programs = Annotated[
    list[str] | None,
    Parameter(name="--programs", consume_multiple=True, help="Score only these programs."),
]
Weights = Annotated[
    str | None,
    Parameter(
        name="--weights",
        help="In place of the board's weights: `equal`, another weighting in its "
        "population_weights.json, or a file that gives each program's.",
    ),
]
