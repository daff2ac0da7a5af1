"""What `pilot boundary run`, `sweep` and `cliffs` share: their flags, and carrying a run out."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from attrs import frozen
from cyclopts import Parameter
from cyclopts.validators import Number
from rich.console import Console
from rich.progress import Progress

import boundary
from contracts import ModelCard, check_ready, load_card
from pilot._boundary import screen
from pilot._errors import FAULT_FOUND, FINE, UsageError
from pilot._files import write_text
from pilot._options import AsJson
from pilot._screens.terminal import print_json, say, warn

_INCOMPLETE, _TRIALS_REMAIN = 2, 3
_DEFAULT_BUDGET_USD = 50.0

Output = Annotated[
    Path, Parameter(name="--output", alias="--out-dir", help="A new folder for the evidence.")
]


@Parameter(name="*")
@frozen(kw_only=True)
class RunOptions:
    """Flags of every command that sends requests.

    Parameters
    ----------
    model
        A built-in model, or a TOML card.
    budget_usd
        A hard cap, by default 50: a request is sent only if its worst case fits.
    no_budget
        Switch the cap off, as a model with no known price needs.
    workers
        Requests in flight at once.
    refuse_departures
        Do not run if the model cannot be given the protocol's settings exactly.
    behaviour
        What the simulated model does; by default, exact.
    """

    model: str = "gpt-5.6-sol"
    budget_usd: float | None = None
    no_budget: bool = False
    workers: Annotated[int, Parameter(validator=Number(gte=1, lte=256))] = 1
    refuse_departures: bool = False
    behaviour: Literal["exact", "off-by-one", "lapsing", "refusing"] | None = None
    as_json: AsJson = False

    @property
    def cap(self) -> float | None:
        if self.no_budget:
            return None
        return _DEFAULT_BUDGET_USD if self.budget_usd is None else self.budget_usd


DEFAULTS = RunOptions()


def check_run(output: Path, simulate: bool, options: RunOptions) -> ModelCard:
    """The model's card, once all that can be refused early has been."""
    if options.behaviour and not simulate:
        raise UsageError("--behaviour describes a simulated model, so it needs --simulate.")
    if options.no_budget and options.budget_usd is not None:
        raise UsageError("Give --budget-usd or --no-budget, not both.")
    if os.path.lexists(output):
        raise UsageError(f"{output} exists. Evidence goes into a new folder, and is not resumed.")
    card = load_card(options.model)
    if not simulate:
        check_ready(card, budget_usd=options.cap)
    return card


def check_plot_path(plot: Path, folder: Path) -> None:
    if plot.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"The plot must go outside {folder}, where it would be an extra file.")
    if os.path.lexists(plot):
        raise UsageError(f"{plot} exists, and the plot would replace it.")
    if plot.suffix.lower() != ".svg":
        raise UsageError(f"The plot is an SVG picture, so name it {plot.stem}.svg.")


def execute(
    protocol: boundary.Protocol,
    card: ModelCard,
    output: Path,
    simulate: bool,
    options: RunOptions,
    *,
    plot: Path | None = None,
) -> int:
    """Run, then show what the verifier makes of the folder."""
    if protocol.kind == "sweep":
        plot = plot or output.with_name(f"{output.name}.svg")
        check_plot_path(plot, output)
    stopped = _send(protocol, card, output, simulate, options)
    report = boundary.verify(output)
    if plot is not None and report.summary is not None and not stopped:
        write_text(plot, boundary.plot_sweep(report.summary))
        (warn if options.as_json else say)(f"Plot: {plot}")
    if options.as_json:
        print_json({**screen.as_json(report), "stopped": stopped})
    else:
        screen.show(report, output)
    if stopped:
        warn(stopped)
        return _TRIALS_REMAIN
    return verification_status(report)


def verification_status(report: boundary.Verification) -> int:
    return {"verified": FINE, "failed": FAULT_FOUND, "incomplete": _INCOMPLETE}[report.status]


def _send(
    protocol: boundary.Protocol, card: ModelCard, output: Path, simulate: bool, options: RunOptions
) -> str | None:
    """Why the run stopped early, if it did."""
    quiet = not sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=quiet) as progress:
        bar = progress.add_task("Simulated trials" if simulate else "Trials", total=protocol.trials)
        running = boundary.run_protocol(
            protocol,
            output,
            card=card,
            budget_usd=options.cap,
            workers=options.workers,
            simulate=(options.behaviour or "exact") if simulate else None,
            refuse_departures=options.refuse_departures,
            on_progress=lambda ended: progress.update(bar, completed=ended),
        )
        try:
            asyncio.run(running)
        except boundary.RunIncomplete as stop:
            return str(stop)
        except KeyboardInterrupt:
            if output.exists():
                warn(f"Interrupted. The trials so far are in {output}.")
            raise
    return None
