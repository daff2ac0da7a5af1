"""What `pilot boundary run`, `sweep` and `cliffs` share: their flags, and carrying a run out."""

import asyncio
import os
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal

from attrs import frozen
from cyclopts import Parameter
from cyclopts.validators import Number
from rich.console import Console
from rich.progress import Progress

import boundary
from contracts import ModelCard, Stop, check_ready, load_card, write_whole
from pilot._boundary import screen
from pilot._errors import BAD_INPUT, FAULT_FOUND, FINE, UsageError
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
    plot
        A new SVG file for the figure. By default it goes beside the evidence, as OUTPUT.svg.
    behaviour
        What the simulated model does; by default, exact.
    """

    model: str = "gpt-5.6-sol"
    budget_usd: float | None = None
    no_budget: bool = False
    workers: Annotated[int, Parameter(validator=Number(gte=1, lte=256))] = 1
    refuse_departures: bool = False
    plot: Path | None = None
    behaviour: Literal["exact", "off-by-one", "lapsing", "refusing"] | None = None
    as_json: AsJson = False

    @property
    def cap(self) -> float | None:
        if self.no_budget:
            return None
        return _DEFAULT_BUDGET_USD if self.budget_usd is None else self.budget_usd


DEFAULTS = RunOptions()


def check_run(output: Path, simulate: bool, options: RunOptions) -> ModelCard:
    """Refuse whatever can be refused before any work, and give the model's card."""
    if options.behaviour and not simulate:
        raise UsageError("--behaviour describes a simulated model, so it needs --simulate.")
    if options.no_budget and options.budget_usd is not None:
        raise UsageError("Give --budget-usd or --no-budget, not both.")
    if os.path.lexists(output):
        raise UsageError(f"{output} exists. Evidence goes into a new folder, and is not resumed.")
    if options.plot is not None:
        check_new_file(options.plot, [".svg"], [output])
    card = load_card(options.model)
    if not simulate:
        check_ready(card, budget_usd=options.cap)
    return card


def check_new_file(path: Path, suffixes: Collection[str], evidence: Collection[Path]) -> None:
    check_outside(path, evidence)
    if os.path.lexists(path):
        raise UsageError(f"{path} exists, and would be replaced. Give a new name.")
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"The name of {path} must end in {' or '.join(suffixes)}.")


def check_outside(path: Path, evidence: Collection[Path]) -> None:
    for folder in evidence:
        if path.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{path} must go outside {folder}, where it would be an extra file.")


def execute(
    protocol: boundary.Protocol, card: ModelCard, output: Path, simulate: bool, options: RunOptions
) -> int:
    """Run, then show what the verifier makes of the folder."""
    stopped, signal_status = _send(protocol, card, output, simulate, options)
    report = boundary.verify(output)
    if options.as_json:
        print_json({**screen.as_json(report), "stopped": stopped})
    else:
        screen.show_run(report, output)
    if stopped:
        warn(stopped)
        return signal_status or _TRIALS_REMAIN
    if report.summary is None:
        return FAULT_FOUND
    return _draw(report.summary, output, options)


def _draw(summary: boundary.Summary, output: Path, options: RunOptions) -> int:
    """Write the figure. The run is paid for, so nothing is replaced and a failure is explained."""
    plot = options.plot or output.with_name(f"{output.name}.svg")
    again = f"`pilot boundary verify {output} --plot FILE.svg` draws it."
    if os.path.lexists(plot):
        warn(f"The figure was not written, because {plot} exists. {again}")
        return FINE
    try:
        write_whole(plot, screen.figure(summary).encode())
    except OSError as error:
        warn(f"The figure could not be written to {plot}: {error.strerror}. {again}")
        return BAD_INPUT
    (warn if options.as_json else say)(f"Plot: {plot}")
    return FINE


def verification_status(report: boundary.Verification) -> int:
    return {"verified": FINE, "failed": FAULT_FOUND, "incomplete": _INCOMPLETE}[report.status]


def _send(
    protocol: boundary.Protocol, card: ModelCard, output: Path, simulate: bool, options: RunOptions
) -> tuple[str | None, int | None]:
    """Why the run stopped early, if it did, and the exit status that a signal asks for."""
    quiet = not sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=quiet) as progress:
        bar = progress.add_task("Simulated trials" if simulate else "Trials", total=protocol.trials)

        async def running(stop: asyncio.Event) -> str | None:
            try:
                await boundary.run_protocol(
                    protocol,
                    output,
                    card=card,
                    budget_usd=options.cap,
                    workers=options.workers,
                    simulate=(options.behaviour or "exact") if simulate else None,
                    refuse_departures=options.refuse_departures,
                    on_progress=lambda ended: progress.update(bar, completed=ended),
                    stop=stop,
                )
            except boundary.RunIncomplete as reason:
                return str(reason)
            return None

        stop = Stop(warn, f"The trials so far stay in {output}.")
        return stop.run(running(stop)), stop.exit_status
