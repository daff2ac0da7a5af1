"""What `pilot boundary run`, `sweep` and `cliffs` share: their flags, and carrying a run out."""

import os
from pathlib import Path
from typing import Annotated, Literal

from attrs import frozen
from cyclopts import Parameter
from cyclopts.validators import Number

import boundary
from contracts import ModelCard, Stop, check_ready, load_card, write_whole
from pilot._boundary import screen
from pilot._errors import BAD_INPUT, FAULT_FOUND, FINE, HOUSEHOLDS_REMAIN, UsageError
from pilot._options import FLATTENED, AsJson
from pilot._screens.terminal import present, progress_bar, say, warn

_DEFAULT_BUDGET_USD = 50.0


@FLATTENED
@frozen(kw_only=True)
class Run:
    """The flags of every command that sends requests.

    Parameters
    ----------
    output
        A new folder for the evidence.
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
    simulate
        Ask a script on a local stand-in server, and mark the evidence as simulated.
    behaviour
        What the simulated model does; by default, exact.
    """

    output: Annotated[Path, Parameter(alias="--out-dir")]
    model: str = "gpt-5.6-sol"
    budget_usd: float | None = None
    no_budget: bool = False
    workers: Annotated[int, Parameter(validator=Number(gte=1, lte=256))] = 1
    refuse_departures: bool = False
    plot: Path | None = None
    simulate: bool = False
    behaviour: Literal["exact", "off-by-one", "lapsing", "refusing"] | None = None
    as_json: AsJson = False

    def check(self) -> ModelCard:
        """Refuse whatever can be refused before any work, and give the model's card."""
        if self.behaviour and not self.simulate:
            raise UsageError("--behaviour describes a simulated model, so it needs --simulate.")
        if self.no_budget and self.budget_usd is not None:
            raise UsageError("Give --budget-usd or --no-budget, not both.")
        if os.path.lexists(new := self.output):
            raise UsageError(f"{new} exists. Evidence goes into a new folder, and is not resumed.")
        if self.plot is not None:
            boundary.check_new_file(self.plot, [".svg"], [self.output])
        card = load_card(self.model)
        if not self.simulate:
            check_ready(card, budget_usd=self.cap)
        return card

    @property
    def cap(self) -> float | None:
        if self.no_budget:
            return None
        return _DEFAULT_BUDGET_USD if self.budget_usd is None else self.budget_usd

    def execute(self, protocol: boundary.Protocol) -> int:
        """Run, then show what the verifier makes of the folder."""
        stop = Stop(warn, f"The trials so far stay in {self.output}.")
        stopped = self._send(protocol, self.check(), stop)
        report = boundary.verify(self.output)
        lines = list(screen.lines(report))
        if report.status == "verified":
            command = f"pilot boundary verify {self.output}"
            lines.append(f"The evidence verifies. `{command}` gives the chain head to publish.")
        present(self.as_json, {**report.as_json(), "stopped": stopped}, lines)
        if stopped:
            warn(stopped)
            return stop.exit_status or HOUSEHOLDS_REMAIN
        return self._draw(report.summary) if report.summary else FAULT_FOUND

    def _send(self, protocol: boundary.Protocol, card: ModelCard, stop: Stop) -> str | None:
        """Send the trials, and say why if they stopped early."""
        with progress_bar() as progress:
            title = "Simulated trials" if self.simulate else "Trials"
            bar = progress.add_task(title, total=protocol.trials)
            running = boundary.run_protocol(
                protocol,
                self.output,
                card=card,
                budget_usd=self.cap,
                workers=self.workers,
                simulate=(self.behaviour or "exact") if self.simulate else None,
                refuse_departures=self.refuse_departures,
                on_progress=lambda ended: progress.update(bar, completed=ended),
                stop=stop,
            )
            try:
                stop.run(running)
            except boundary.RunIncomplete as reason:
                return str(reason)
        return None

    def _draw(self, summary: boundary.Summary) -> int:
        """Write the figure. The run is paid for, so it replaces nothing and explains a fault."""
        plot = self.plot or self.output.with_name(f"{self.output.name}.svg")
        again = f"`pilot boundary verify {self.output} --plot FILE.svg` draws it."
        if os.path.lexists(plot):
            warn(f"The figure was not written, because {plot} exists. {again}")
            return FINE
        try:
            write_whole(plot, screen.figure(summary).encode())
        except OSError as error:
            warn(f"The figure could not be written to {plot}: {error.strerror}. {again}")
            return BAD_INPUT
        tell = warn if self.as_json else say
        tell(f"Plot: {plot}")
        return FINE
