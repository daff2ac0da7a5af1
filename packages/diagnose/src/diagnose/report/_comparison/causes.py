"""The causes that several runs share: ranked, model by model, and miss by miss."""

from collections.abc import Iterator, Mapping

from diagnose.report import cells
from diagnose.report._addresses import cause_token, token
from diagnose.report._causes import HOW_TO_READ, cause_section, cause_table, gained
from diagnose.report._comparison.findings import Findings, SharedCause
from diagnose.report._pages.page import ROWS_SHOWN, Listing, Section
from diagnose.report._tables.table import Table
from diagnose.report.wording import NO_VALUE, whose

# More models than this run down the page, beside as many of the leading causes.
_MOST_ACROSS = 6
# A cause of fifty models can have thousands of misses, and parts.csv holds them all.
_MOST_LISTED = 200


def cause_sections(findings: Findings, links: Mapping[str, str]) -> Iterator[Section | None]:
    yield cause_section(shared_cause_table(findings), findings.coverage_of_causes)
    if not findings.causes:
        return
    if len({each.model for each in findings.comparison.entrants}) > 1:
        yield Section.of(_by_model(findings), short="By model", shown=ROWS_SHOWN)
    causes = {_anchor(cause): (cause, _arm(findings, cause)) for cause in findings.causes}
    values = {"causes": causes, "links": links, "most": _MOST_LISTED}
    yield Listing("Each cause's misses", name="cause-misses", short="Misses", values=values)


def shared_cause_table(findings: Findings) -> Table:
    return cause_table(
        findings.causes,
        link=lambda cause: f"#{_anchor(cause)}",
        runs=lambda cause: cause.runs.total(),
        arm=lambda cause: _arm(findings, cause),
        count_models=True,
        title="Causes across models",
        notes=[*findings.coverage_of_causes, f"{HOW_TO_READ} They are the mean of the arm's runs."],
    )


def _by_model(findings: Findings) -> Table:
    def name(cause: SharedCause) -> str:
        blame = None if cause.blame == "model" else whose(cause.blame)
        return ", ".join(filter(None, [cause.label, _arm(findings, cause), blame]))

    models = list(dict.fromkeys(each.model for each in findings.comparison.entrants))
    notes = ["The points that mending the cause alone would gain, and in brackets its misses."]
    if len(models) <= _MOST_ACROSS:
        columns = ["Cause", *models]
        rows: list[list[cells.CellLike]] = [
            [cells.linked(name(c), f"#{_anchor(c)}"), *(_part(c, model) for model in models)]
            for c in findings.causes
        ]
    else:
        leading = findings.causes[:_MOST_ACROSS]
        columns = ["Model", *map(name, leading)]
        rows = [[model, *(_part(cause, model) for cause in leading)] for model in models]
        notes.append("These are the leading causes, and parts.csv has them all.")
    title = "Models against causes"
    return Table(columns=columns, rows=rows, name="causes-by-model", title=title, notes=notes)


def _part(cause: SharedCause, model: str) -> cells.Cell:
    if model not in cause.runs:
        return cells.Cell(NO_VALUE, None)
    if not (own := cause.by_model.get(model)):
        return cells.Cell("0", {"": 0, "misses": 0})
    gain, misses = gained(own, cause.runs[model]), len(own.misses)
    points = {"": gain.value} if isinstance(gain.value, float) else {}
    return cells.Cell(f"{gain.text} ({misses:,})", {**points, "misses": misses})


def _arm(findings: Findings, cause: SharedCause) -> str | None:
    arms = findings.comparison.arms
    return arms.get(cause.arm, cause.arm) if len(arms) > 1 else None


def _anchor(cause: SharedCause) -> str:
    return f"cause:{token(cause.arm)}:{cause_token(cause)}"
