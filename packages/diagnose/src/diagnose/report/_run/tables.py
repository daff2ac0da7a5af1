"""The tables and sentences about a whole run, which its page and its screens share."""

from collections.abc import Iterator

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._scores.summarizing import WRONG_ANSWER
from diagnose._scores.summary import ScoreSummary
from diagnose.report import cells
from diagnose.report._addresses import cause_token, household_anchor
from diagnose.report._causes import HOW_TO_READ, cause_table, coverage
from diagnose.report._scores import BY_PROGRAM, score_columns, score_notes, scoring_notes, weighting
from diagnose.report._tables.table import Table
from diagnose.report.wording import chance, counted, gain, in_words, interval, plural, program_name


def paired_difference(score: ScoreSummary) -> list[str]:
    """The run against its baseline, in a sentence or two."""
    if not (paired := score.difference):
        return []
    sentence = (
        f"Difference: {gain(paired.difference)} points (95% interval "
        f"{interval(paired.interval, signed=True)}; p {chance(paired.p)}), paired over "
        f"{plural(paired.households, 'household')}, with "
        f"{paired.households_better:,} up and {paired.households_worse:,} down; "
        f"{plural(score.transitions['miss->hit'], 'output')} fixed, "
        f"{score.transitions['hit->miss']:,} broken."
    )
    return [sentence, paired.disagreement] if paired.disagreement else [sentence]


def scores(score: ScoreSummary) -> Table:
    return Table.of(
        score.summary,
        {
            "Label": lambda arm: arm.model,
            **score_columns(score.summary, lambda arm: arm.bounded_interval),
            "Right outputs": lambda arm: cells.part_of(arm.hits, arm.total_n),
            "Households": lambda arm: cells.part_of(arm.households, score.board_households),
        },
        name="scores",
        title="Scores",
        notes=[
            weighting(score.scoring),
            *scoring_notes(score.scoring),
            *score_notes(score.summary),
            *paired_difference(score),
        ],
    )


def programs(score: ScoreSummary, before: str, after: str) -> Table:
    """`before` and `after` head the columns of the baseline and of the run."""
    return Table.of(
        sorted(score.programs, key=lambda each: each.rate),
        {
            "Program": lambda each: program_name(each.program),
            before: lambda each: cells.points(each.baseline_rate) if score.baseline else None,
            after: lambda each: cells.points(each.rate),
            "Fixed": lambda each: each.transitions.get("miss->hit"),
            "Broken": lambda each: each.transitions.get("hit->miss"),
            "Outputs": lambda each: each.scored_outputs,
        },
        **BY_PROGRAM,
    )


def changed_sides(score: ScoreSummary) -> Table:
    return Table.of(
        score.rescored.changed_sides if score.rescored else (),
        {
            "Household": lambda each: _household(each.scenario_id),
            "Output": lambda each: each.variable,
            "Answer": lambda each: cells.answer(each.answer, each.binary, score.currency),
            "Old reference": lambda each: cells.answer(
                each.old_reference, each.binary, score.currency
            ),
            "New reference": lambda each: cells.answer(each.reference, each.binary, score.currency),
            "Now": lambda each: "right" if each.hit else "miss",
        },
        name="changed-sides",
        title="Answers that changed sides",
        notes=["Each is right on only one of the run's own board and this one."],
    )


def misses_by_outcome(score: ScoreSummary) -> str:
    unanswered = dict(score.misses_by_outcome)
    wrong = plural(unanswered.pop(WRONG_ANSWER), "wrong answer")
    if unanswered:
        return f"Misses: {wrong}; no answer, by status: {counted(unanswered)}."
    return f"Misses: {wrong}."


def calculations(score: ScoreSummary) -> str:
    use = score.tool_use
    return (
        f"{use.failed_calls:,} of {plural(use.calls, 'calculation')} failed. The first one worked "
        f"in {use.first_call_succeeded:,} of {plural(use.households_using_tool, 'household')}."
    )


def failed_calls(score: ScoreSummary) -> Iterator[Table]:
    use = score.tool_use
    for title, heading, counts in (
        ("Failed calls", "Kind", use.failed_calls_by_kind),
        ("Problems in their arguments", "Kind", use.validation_problems_by_kind),
        ("Names that the engine does not have", "Name", use.most_common_unknown_names),
        ("Variables set on the wrong entity", "Variable", use.most_common_misplaced_variables),
    ):
        if counts:
            yield Table(
                columns=(heading, "Times"),
                rows=[(in_words(n) if heading == "Kind" else n, x) for n, x in counts.items()],
                name=title.lower().replace(" ", "-"),
                title=title,
            )


def causes(diagnosis: DiagnosisSummary) -> Table:
    runs = len(diagnosis.models)
    for_whom = " the average model" if runs > 1 else ""
    return cause_table(
        diagnosis.causes,
        link=lambda cause: f"#misses?cause={cause_token(cause)}",
        runs=lambda _: runs,
        count_models=runs > 1,
        title=f"Causes, by what mending each would gain{for_whom}",
        notes=[coverage([diagnosis]), HOW_TO_READ],
        simulated=diagnosis.simulated,
    )


def luck(diagnosis: DiagnosisSummary) -> Table:
    count = diagnosis.luck
    return Table.of(
        [each for each in diagnosis.diagnoses if each.exposed],
        {
            "Household": lambda each: _household(each.scenario_id),
            "Entered wrongly": lambda each: ", ".join(
                difference.name for difference in each.differences or () if not difference.hidden
            ),
            "Right all the same": lambda each: ", ".join(each.exposed),
        },
        name="luck",
        title="Right by luck",
        notes=[
            f"{plural(count.exposed_answers or 0, 'right answer')} came from "
            f"{plural(count.exposed_households or 0, 'household')} that the model entered wrongly, "
            "in a way that could have moved the answer."
        ],
    )


def _household(scenario_id: str) -> cells.Cell:
    return cells.linked(scenario_id, f"#{household_anchor(scenario_id)}")
