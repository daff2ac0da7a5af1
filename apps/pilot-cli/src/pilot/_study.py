"""`pilot.Study` and its results: the commands' work, from Python and with nothing printed."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import attrs

from contracts import SealedFolder, Summary
from diagnose import Comparison, DiagnosisSummary, Reader, ScoredRun
from diagnose.report import Reports
from engine_bridge import Board, Calculator
from pilot._errors import UsageError
from pilot._folders.folder import open_folder
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.selection import select_study
from pilot._run.design import Design, Terms
from pilot._run.dry_run import DryRun, dry_run
from pilot._run.plan import Plan
from pilot._run.running import Watcher, run_start
from pilot._run.study_file import read_study_file

StrPath = str | os.PathLike[str]


class Study(Design):
    """Models asked about a board's households, in several arms and repeats, under one budget.

    `Study.load` reads one from a file, and `attrs.evolve` changes one.

    Attributes
    ----------
    board, households
        The board, and those of its households that are asked: by default, all.
    models, arms
        Cards and arms, or their names or paths as in a study file.
    control
        The name of the arm that the others are tested against. By default it is the first.
    seed
        Decides the order in which households are asked. None keeps the board's.
    budget_usd
        A hard cap on all that the folder ever spends. By default the folder's last cap, or 50.
    no_budget
        Switches the cap off, as a model without a price needs.
    reserve_usd
        What must be free for a conversation to begin. By default, three requests at their worst.
    rates
        A `contracts.Rate` for each provider that should not have the default.
    keep_board
        Whether the board's files are copied into the folder, as the sample board's are.
    """

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a study file. It raises `UsageError` with every problem at once."""
        return cls(**read_study_file(Path(path), Terms(dry_run=True)))

    def dry_run(
        self,
        folder: StrPath,
        *,
        simulate: bool = False,
        reform: str | None = None,
        allow_unbounded_search: bool = False,
    ) -> DryRun:
        """What `run` would still ask in that folder, and its cost. It needs no key."""
        terms = Terms(
            dry_run=True,
            simulate=simulate,
            reform=reform,
            allow_unbounded_search=allow_unbounded_search,
        )
        return dry_run(Plan(self, Path(folder), terms))

    def run(
        self,
        folder: StrPath,
        *,
        simulate: bool = False,
        reform: str | None = None,
        allow_drift: bool = False,
        allow_unbounded_search: bool = False,
        calculator: Calculator | None = None,
    ) -> "Results":
        """Ask whatever the folder does not hold yet, and keep the answers there.

        If the budget or a provider stops it early, `Results.warnings` says why. Ctrl-C waits for
        the replies in flight and then raises `KeyboardInterrupt`. Either way, the same call goes
        on from there.

        Parameters
        ----------
        simulate
            Rehearse with scripted models, which need no key. The results are marked as simulated.
        reform
            A Python reform to apply to the engine, as ``FILE.py:NAME``.
        allow_drift
            Run even if the calculator does not give the board's references.
        allow_unbounded_search
            Search the web where the provider sets no limit, so that the budget is not hard.
        calculator
            One that is already open for this board and reform, to save loading the engine again.
        """
        terms = Terms(
            simulate=simulate,
            reform=reform,
            allow_drift=allow_drift,
            allow_unbounded_search=allow_unbounded_search,
        )
        watcher = Watcher()
        summary, stop = run_start(Plan(self, Path(folder), terms), watcher, calculator)
        stop.pass_on()
        warnings = (*self.board.warnings, *watcher.warnings)
        return Results(folder, reform=reform, summary=summary, warnings=warnings)


def _as_text(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def _several(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


@attrs.frozen(slots=False, kw_only=True)
class Results:
    """What a study's folder holds. ``Results(folder)`` opens one that was run earlier.

    Nothing here sends a request to a model, unless it is given a `ModelReader` as `readers`.

    Attributes
    ----------
    board
        The folder of the board to score on, if not the study's own: see `on`.
    reform
        The reform that the study was run with. It is code, so it has to be given again.
    without
        Runs to leave out of the comparison and the report, by directory, label, model or arm.
    absent_as_miss
        Compare by PolicyBench's rule: the whole board, with all that is absent a miss.
    metric, programs, weights
        What the comparison is scored by, as in `diagnose.ScoringOptions`. Each cell's own score,
        misses and report stay by exact match.
    summary, warnings
        How the start that returned these results ended, and what it had to say.
    """

    folder: Path = attrs.field(converter=Path, kw_only=False)
    board: str | None = attrs.field(default=None, converter=_as_text)
    reform: str | None = None
    without: Sequence[str] = attrs.field(default=(), converter=_several)
    absent_as_miss: bool = False
    metric: str = "exact"
    programs: Collection[str] | None = None
    weights: StrPath | Mapping[str, float] | None = None
    summary: Summary | None = attrs.field(default=None, repr=False)
    warnings: tuple[str, ...] = ()

    @cached_property
    def comparison(self) -> Comparison:
        """The scores, ranks and tests, with a `conclusion` and `caveats`. It needs no engine."""
        try:
            study = select_study(self.folder, self.without)
        except UsageError as error:
            raise UsageError(" ".join([str(error), *self.warnings])) from None
        board = study.folders[0].board(self.board)
        return study.compare(study.runs(), board, **self._scoring)

    def on(self, board: Board | StrPath) -> "Results":
        """The same answers, scored on another board that asks the same prompts."""
        return attrs.evolve(self, board=board.path if isinstance(board, Board) else board)

    def score(self, model: str, arm: str, repeat: int = 1) -> ScoredRun:
        """One cell's scored answers and conversations, beside the same model's with no tool."""
        folder = open_folder(self.folder)
        own = [cell for cell in folder.cells if (cell.model, cell.repeat) == (model, repeat)]
        cells = tuple(cell for cell in own if cell.arm in (arm, "none"))
        board = folder.board(self.board)
        for scored in attrs.evolve(folder, cells=cells).scored_cells(board):
            if scored.run.arm == arm:
                return scored
        held = ", ".join(dict.fromkeys(f"{c.model} in {c.arm}" for c in folder.cells if c.done))
        raise UsageError(
            f"{self.folder} has no answers of {model} in arm {arm}, repeat {repeat}. "
            f"It has {held or 'none yet'}."
        )

    def diagnose(
        self, model: str, arm: str, repeat: int = 1, *, readers: Sequence[Reader] = ()
    ) -> DiagnosisSummary:
        """Explain every miss of one cell. The engine loads only if that has not been done yet."""
        scored = self.score(model, arm, repeat)
        board = cast(Board, scored.board)
        with engine_diagnoser(board, reform=self.reform, readers=readers) as diagnoser:
            return diagnoser([scored])[0]

    def report(self, *, readers: Sequence[Reader] = ()) -> Path:
        """Diagnose every cell, write the study's page and each cell's, and return the study's."""
        return self._write_reports(readers).path

    def publish(self, folder: StrPath) -> str:
        """Write the study as a new folder that anyone can check, and return the digest to cite."""
        from pilot._publication.publishing import publish

        if self.without:
            raise UsageError("A study is published whole. To leave a cell out, run it without.")
        if self._scoring != Results(self.folder)._scoring:
            raise UsageError("A study is published with the default score, and no other.")
        publish(self.folder, Path(folder), board=self.board, reform=self.reform)
        return str(SealedFolder(Path(folder)).digest)

    def _write_reports(self, readers: Sequence[Reader], *, no_cache: bool = False) -> Reports:
        study = select_study(self.folder, self.without)
        board = study.folders[0].board(self.board)
        engine = engine_diagnoser(board, reform=self.reform, no_cache=no_cache, readers=readers)
        with engine as diagnoser:
            reports = study.report(board, diagnoser, **self._scoring)
        reports.page.write(reports.path)
        return reports

    @property
    def _scoring(self) -> dict[str, Any]:
        names = ("absent_as_miss", "metric", "programs", "weights")
        return {name: getattr(self, name) for name in names}
