"""Runs side by side: the one page of `pilot compare`, a study and a predictions file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import attrs

from diagnose import Comparison, Entrant, Repeat, ScoreDifference, rescored_folder
from pilot._pages import cells
from pilot._pages.drawings import Point, Scatter
from pilot._pages.exhibits import Axis, Basis, Exhibit, Mark, Row, estimate
from pilot._pages.rendering import write_page
from pilot._pages.report.overview import WEIGHTING
from pilot._pages.suspects import suspect_table
from pilot._results.findings import Findings
from pilot._screens.figures import counted, interval, plural, points

# Fifty labels make 1,225 pairs, which nobody reads.
_MOST_PAIRS = 28
_MOST_LABELS_ACROSS = 6
_ROWS_SHOWN = 12
_SCORE_AXIS = "Score out of 100, with its 95% interval"


def write_comparison(page: Path, comparison: Comparison, findings: Findings | None = None) -> None:
    runs = sum(len(entrant.runs) for entrant in comparison.entrants)
    name = findings.name if findings else f"{plural(runs, 'run')} compared"
    basis = Basis(name, comparison.households, comparison.simulated)
    write_page(
        page,
        "comparison.html",
        name=name,
        comparison=comparison,
        findings=findings,
        shown=_Exhibits(comparison, basis, page),
        suspect_table=findings and suspect_table(findings.suspects, basis),
    )


@attrs.frozen
class _Exhibits:
    comparison: Comparison
    basis: Basis
    page: Path

    def ranking(self) -> Exhibit:
        entrants = self.comparison.entrants
        priced = any(each.cost_per_household_usd is not None for each in entrants)
        repeated = any(len(each.runs) > 1 for each in entrants)
        rows = []
        for each in entrants:
            links = [(str(n), self._link(run)) for n, run in enumerate(each.runs, 1)]
            shown = [
                cells.count(each.rank),
                cells.text(each.label, links[0][1] if len(links) == 1 else None),
                cells.points(each.weighted_exact),
                cells.interval(each.interval),
                *[cells.spend(each.cost_per_household_usd)] * priced,
                *[attrs.evolve(cells.count(len(links)), links=links)] * repeated,
            ]
            rows.append(Row(shown, estimate(each.weighted_exact, each.interval)))
        further = ["Cost a household"] * priced + ["Runs"] * repeated
        return Exhibit(
            name="ranking",
            title="Ranking",
            about=f"Those that cannot be told apart share a rank. {WEIGHTING}",
            basis=self.basis,
            columns=("Rank", "Label", "Score", "95% interval", *further),
            rows=rows,
            axis_title=_SCORE_AXIS,
            is_main=True,
        )

    def effects(self) -> Exhibit | None:
        if not (effects := self.comparison.comparisons):
            return None
        # Only a model that was run with two cards has more than one control to tell apart.
        one_each = len({each.against for each in effects}) == len({each.model for each in effects})
        return self._differences(
            "effects",
            "The effect of each arm",
            f"Each label's score minus that of the same model in arm {effects[0].control}",
            effects,
            ("label",) if one_each else ("label", "against"),
        )

    def pairs(self) -> Exhibit | None:
        """None where the effects already show every pair."""
        pairs = self.comparison.differences
        if len(pairs) <= len(self.comparison.comparisons):
            return None
        about = "The higher score minus the lower"
        return self._differences("pairs", "Every pair", about, pairs, ("label", "against"))

    def pairs_to_read(self) -> Exhibit | None:
        pairs, leader = self.comparison.differences, self.comparison.entrants[0].label
        if len(pairs) <= _MOST_PAIRS:
            return self.pairs()
        exhibit = self._differences(
            "leads",
            "The leader against the rest",
            f"The score of {leader} minus each other",
            [pair for pair in pairs if pair.label == leader],
            ("against",),
            tests=len(pairs),
        )
        return attrs.evolve(exhibit, shown=_ROWS_SHOWN)

    def cost(self) -> Scatter | None:
        entrants, frontier = self.comparison.entrants, self.comparison.frontier
        priced = [(e, cost) for e in entrants if (cost := e.cost_per_household_usd) is not None]
        if len(priced) < 2:
            return None
        unpriced = len(entrants) - len(priced)
        exhibit = Exhibit(
            name="score-against-cost",
            title="Score against cost",
            about="The dashed line joins the frontier: the labels that nothing cheaper scores as "
            "high as."
            + f" Left out: {plural(unpriced, 'label')} of unknown cost."
            * bool(unpriced),
            basis=self.basis,
            columns=("No.", "Label", "Score", "Cost a household", "Frontier"),
            rows=[
                Row(
                    [
                        cells.count(number),
                        cells.text(each.label),
                        cells.points(each.weighted_exact),
                        cells.spend(cost),
                        cells.text("yes" if each.label in frontier else "no"),
                    ]
                )
                for number, (each, cost) in enumerate(priced, 1)
            ],
            shown=_ROWS_SHOWN,
            is_main=True,
        )
        # A point's shape gives its arm, so the model's name is enough unless two cards share it.
        distinct = len({(each.model, each.arm) for each, _ in priced}) == len(priced)
        mixed = len({each.simulated for each, _ in priced}) > 1
        dots = [
            Point(
                each.model if distinct and not mixed else each.label,
                f"arm {each.arm}",
                cost,
                100 * each.weighted_exact,
                (100 * each.interval[0], 100 * each.interval[1]),
                each.label in frontier,
            )
            for each, cost in priced
        ]
        return Scatter(
            exhibit=exhibit,
            x_axis=Axis.of_costs("Cost a household, in dollars", [dot.x for dot in dots]),
            y_axis=Axis.around(_SCORE_AXIS, (end for dot in dots for end in dot.ends)),
            points=dots,
        )

    def causes(self, findings: Findings) -> Exhibit:
        return Exhibit(
            name="causes",
            title="Causes across models",
            about="The points that a cause costs the average run of its arm, on all of that run's "
            "households.",
            basis=self.basis,
            columns=("Cause", "Points lost", "Models", "Misses", "Arm", "Whose doing"),
            rows=[
                Row(
                    [
                        cells.text(cause.label),
                        cells.lost(cause.score_cost),
                        cells.count(cause.models),
                        cells.count(cause.misses),
                        cells.text(cause.arm),
                        cells.whose(cause.blame),
                    ],
                    [Mark("bar", 100 * cause.score_cost)],
                )
                for cause in findings.causes
            ],
            axis_title="Points lost, out of 100",
            shown=_ROWS_SHOWN,
            is_main=True,
        )

    def programs(self) -> Exhibit:
        """A few labels run across the page, and many run down it."""
        entrants = self.comparison.entrants
        labels, programs = [each.label for each in entrants], list(entrants[0].program_rates)
        names = [cells.program_name(program) for program in programs]
        rates = [[each.program_rates[program] for program in programs] for each in entrants]
        corner, down, across = "Label", labels, names
        if len(labels) <= _MOST_LABELS_ACROSS:
            corner, down, across = "Program", names, labels
            rates = [list(column) for column in zip(*rates, strict=True)]
        return Exhibit(
            name="programs",
            title="Accuracy by program",
            about="Percent of outputs right, with no weighting.",
            basis=self.basis,
            columns=(corner, *across),
            rows=[
                Row([cells.text(name), *map(cells.points, own)])
                for name, own in zip(down, rates, strict=True)
            ],
            shown=_ROWS_SHOWN if down is labels else None,
            is_main=True,
        )

    def repeats(self) -> Iterator[Exhibit]:
        for each in self.comparison.entrants:
            if each.spread:
                yield self._repeats(each)

    def runs(self) -> Exhibit:
        runs = [(each, run) for each in self.comparison.entrants for run in each.runs]
        # Seen from the folder that holds them all, no name tells where that folder is.
        within = os.path.commonpath([Path(run.directory).resolve().parent for _, run in runs])
        unreported = not all(self._report(run).is_file() for _, run in runs)
        return Exhibit(
            name="runs",
            title="Each run",
            about="On the households that are compared."
            + " A run with no report yet links to its folder: the report command writes one."
            * unreported,
            basis=self.basis,
            columns=("Run", "Label", "Score", "Cost a household", "Statuses"),
            rows=[
                Row(
                    [
                        cells.text(_seen_from(within, run.directory), self._link(run)),
                        cells.text(each.label),
                        cells.points(run.weighted_exact),
                        cells.spend(run.cost_per_household_usd),
                        cells.text(counted(run.statuses)),
                    ]
                )
                for each, run in runs
            ],
            shown=_ROWS_SHOWN,
        )

    def _differences(
        self,
        name: str,
        title: str,
        about: str,
        pairs: Sequence[ScoreDifference],
        named_by: Sequence[str],
        tests: int = 0,
    ) -> Exhibit:
        tests = tests or len(pairs)
        figures = ("Difference", "95% interval", "p", "p (Holm)", "Households better", "Worse")
        return Exhibit(
            name=name,
            title=title,
            about=f"{about}, in points, paired by household."
            + f" Holm's p allows for the {tests:,} tests made." * (tests > 1),
            basis=self.basis,
            columns=(*map(cells.in_words, named_by), *figures),
            rows=[
                Row(
                    [
                        *(cells.text(getattr(pair, side)) for side in named_by),
                        cells.gain(pair.difference),
                        cells.interval(pair.interval, signed=True),
                        cells.chance(pair.p),
                        cells.chance(pair.p_holm),
                        cells.count(pair.households_better),
                        cells.count(pair.households_worse),
                    ],
                    [
                        Mark("zero", 0),
                        *estimate(
                            pair.difference, pair.interval, "dot" if pair.significant else "ring"
                        ),
                    ],
                )
                for pair in pairs
            ],
            axis_title="Difference in points, with its 95% interval",
            key={"dot": "Holm's p is 0.05 or less", "ring": "Cannot be told from chance"},
            is_main=True,
        )

    def _repeats(self, entrant: Entrant) -> Exhibit:
        runs, recurring = len(entrant.runs), plural(len(entrant.recurring_misses), "miss")
        numbered = (f"Run {number + 1}" for number in range(runs))
        return Exhibit(
            name="recurring-misses",
            title=f"{runs} repeats of {entrant.label}",
            about=f"Spread {interval(entrant.spread)}, standard deviation "
            f"{points(entrant.standard_deviation)}. {recurring} in more than one run, "
            f"{entrant.single_misses:,} in one alone.",
            basis=self.basis,
            columns=("Household", "Output", "Missed in", "Reference", *numbered),
            rows=[
                Row(
                    [
                        cells.text(miss.scenario_id),
                        cells.text(miss.variable),
                        cells.Cell(f"{miss.missed_in} of {runs}", miss.missed_in),
                        *(cells.answer(v, miss.binary) for v in (miss.reference, *miss.answers)),
                    ]
                )
                for miss in entrant.recurring_misses
            ],
        )

    def _report(self, run: Repeat) -> Path:
        folder = Path(run.directory)
        if run.rescored:
            folder = rescored_folder(folder, self.comparison.board_identity)
        return folder / "report.html"

    def _link(self, run: Repeat) -> str:
        report = self._report(run)
        path = _seen_from(self.page.parent, report if report.is_file() else run.directory)
        return quote(os.fsencode(path))


def _seen_from(folder: str | Path, path: str | Path) -> str:
    return Path(os.path.relpath(Path(path).resolve(), Path(folder).resolve())).as_posix()
