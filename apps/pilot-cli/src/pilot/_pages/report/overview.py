"""The tables and figures about a whole run."""

from collections.abc import Iterator, Mapping

import attrs

from diagnose import Cause, DiagnosisSummary, ScoreSummary
from pilot._pages import cells
from pilot._pages.exhibits import Basis, Exhibit, Mark, Row, estimate
from pilot._screens.figures import chance, gain, interval, plural

WEIGHTING = (
    "Scores are weighted: every household counts the same, and within it each program counts by "
    "its weight on the board."
)
_ROWS_SHOWN = 12


def cause_name(cause: Cause) -> str:
    """One slip can be the model's doing in one household and the board's in another."""
    return cause.name if cause.blame == "model" else f"{cause.name}-{cause.blame}"


@attrs.frozen
class Overview:
    """Each method gives one exhibit, or None where the run has nothing to put in it."""

    score: ScoreSummary
    diagnosis: DiagnosisSummary
    has_tool: bool

    @property
    def basis(self) -> Basis:
        return Basis(self.score.label, self.score.households, self.score.simulated)

    @property
    def arm_names(self) -> tuple[str, str]:
        return ("Without the tool", "With the tool") if self.has_tool else ("Baseline", "This run")

    def scores(self) -> Exhibit:
        about = WEIGHTING
        if paired := self.score.difference:
            about += (
                f" Paired difference: {gain(paired.difference)} points (95% interval "
                f"{interval(paired.interval, signed=True)}; p {chance(paired.p)})."
            )
        return Exhibit(
            name="scores",
            title="Scores",
            about=about,
            basis=self.basis,
            columns=("Label", "Score", "95% interval", "Households", "Outputs", "Outputs right"),
            rows=[
                Row(
                    [
                        cells.text(arm.model),
                        cells.points(arm.weighted_exact),
                        cells.interval(arm.bounded_interval),
                        cells.count(arm.households),
                        cells.count(arm.total_n),
                        cells.count(self.score.unweighted_hits[arm.arm] or 0),
                    ],
                    estimate(arm.weighted_exact, arm.bounded_interval),
                )
                for arm in self.score.summary
            ],
            axis_title="Score out of 100, with its 95% interval",
            is_main=True,
        )

    def programs(self) -> Exhibit:
        paired, (before, after) = bool(self.score.baseline), self.arm_names
        rows = []
        for each in sorted(self.score.programs, key=lambda each: each.arm2_rate):
            marks = [Mark("dot", 100 * each.arm2_rate)]
            if each.arm1_rate is not None:
                was = 100 * each.arm1_rate
                marks = [Mark("span", 100 * each.arm2_rate, was), Mark("ring", was), *marks]
            name = cells.text(cells.program_name(each.program))
            rates = [cells.points(each.arm1_rate)] * paired + [cells.points(each.arm2_rate)]
            rows.append(Row([name, *rates, cells.count(each.scored_outputs)], marks))
        return Exhibit(
            name="programs",
            title="Accuracy by program",
            about="Percent of outputs right, with no weighting.",
            basis=self.basis,
            columns=("Program", *((before, after) if paired else ("Right",)), "Outputs"),
            rows=rows,
            axis_title="Outputs right (%)",
            key={"ring": before, "dot": after} if paired else {},
            is_main=True,
        )

    def flips(self) -> Exhibit | None:
        if not (total := self.score.transitions):
            return None
        rows = []
        for each in sorted(self.score.programs, key=lambda each: each.arm2_rate):
            if each.transitions:
                fixed, broken = each.transitions["miss->hit"], each.transitions["hit->miss"]
                name = cells.text(cells.program_name(each.program))
                marks = [Mark("outline", -broken), Mark("bar", fixed), Mark("zero", 0)]
                rows.append(Row([name, cells.count(broken), cells.count(fixed)], marks))
        return Exhibit(
            name="flips",
            title=f"What {'the tool' if self.has_tool else 'this run'} fixed and broke",
            about=f"{plural(total['miss->hit'], 'output')} fixed, {total['hit->miss']:,} broken, "
            f"{total['miss->miss']:,} wrong both times.",
            basis=self.basis,
            columns=("Program", "Broken", "Fixed"),
            rows=rows,
            axis_title="Outputs broken (below 0) and fixed",
            key={"outline": "Broken", "bar": "Fixed"},
            is_main=True,
        )

    def causes(self) -> Exhibit | None:
        if not self.diagnosis.causes:
            return None
        return Exhibit(
            name="causes",
            title="Causes, by the score they cost",
            about="A miss with several causes is shared among them.",
            basis=self.basis,
            columns=("Cause", "Points lost", "Misses", "Whose doing"),
            rows=[
                Row(
                    [
                        cells.text(cause.label, f"#misses?cause={cells.token(cause_name(cause))}"),
                        cells.lost(cause.score_cost),
                        cells.count(len(cause.misses)),
                        cells.whose(cause.blame),
                    ],
                    [Mark("bar", 100 * cause.score_cost)],
                )
                for cause in self.diagnosis.causes
            ],
            axis_title="Points lost, out of 100",
            shown=_ROWS_SHOWN,
            is_main=True,
        )

    def luck(self) -> Exhibit | None:
        luck = self.diagnosis.luck
        if not luck.exposed_answers:
            return None
        return Exhibit(
            name="luck",
            title="Right by luck",
            about=f"{plural(luck.exposed_answers, 'right answer')} came from "
            f"{plural(luck.exposed_households or 0, 'household')} that the model entered wrongly, "
            "in a way that could have moved the answer.",
            basis=self.basis,
            columns=("Household", "Entered wrongly", "Right all the same"),
            rows=[
                Row(
                    [
                        cells.household(each.scenario_id),
                        cells.text(
                            ", ".join(d.name for d in (each.differences or ()) if not d.hidden)
                        ),
                        cells.text(", ".join(each.exposed)),
                    ]
                )
                for each in self.diagnosis.diagnoses
                if each.exposed
            ],
            shown=_ROWS_SHOWN // 2,
        )

    def changed_sides(self) -> Exhibit | None:
        if not (self.score.rescored and self.score.rescored.changed_sides):
            return None
        return Exhibit(
            name="changed-sides",
            title="Answers that changed sides",
            about="Each is right on only one of the run's own board and this upgrade of it.",
            basis=self.basis,
            columns=("Household", "Output", "Answer", "Old reference", "New reference", "Now"),
            rows=[
                Row(
                    [
                        cells.household(each.scenario_id),
                        cells.text(each.variable),
                        cells.answer(each.answer, each.binary),
                        cells.answer(each.old_reference, each.binary),
                        cells.answer(each.reference, each.binary),
                        cells.text("right" if each.hit else "miss"),
                    ]
                )
                for each in self.score.rescored.changed_sides
            ],
            shown=_ROWS_SHOWN,
        )

    def failed_calls(self) -> Iterator[Exhibit]:
        use = self.score.tool_use
        tallies = (
            ("Failed calls", "Kind", _in_words(use.failed_calls_by_kind)),
            ("Problems in their arguments", "Kind", _in_words(use.validation_problems_by_kind)),
            ("Names that the engine does not have", "Name", use.most_common_unknown_names),
            ("Variables set on the wrong entity", "Variable", use.most_common_misplaced_variables),
        )
        for title, column, counts in tallies:
            if counts:
                yield Exhibit(
                    name=title.lower().replace(" ", "-"),
                    title=title,
                    basis=self.basis,
                    columns=(column, "Times"),
                    rows=[
                        Row([cells.text(name), cells.count(times)], [Mark("bar", times)])
                        for name, times in counts.items()
                    ],
                    axis_title="Times",
                )


def _in_words(counts: Mapping[str, int]) -> dict[str, int]:
    return {cells.in_words(name): times for name, times in counts.items()}
