"""The causes that several runs share: ranked, model by model, and miss by miss."""

from collections.abc import Iterator, Mapping

from diagnose.report import cells
from diagnose.report._causes import GAINED, GAINED_AXIS, HOW_TO_READ, cause_token, gained
from diagnose.report._common import ROWS_SHOWN, bar_chart, miss_anchor, token, whose
from diagnose.report._comparison.findings import Findings, SharedCause
from diagnose.report._pages.page import Listing, Section
from diagnose.report._tables.table import Table
from diagnose.report.wording import NO_VALUE

# More models than this run down the page, beside as many of the leading causes.
_MOST_ACROSS = 6
# A cause of fifty models can have thousands of misses, and parts.csv holds them all.
_MOST_LISTED = 200


def cause_sections(findings: Findings, links: Mapping[str, str]) -> Iterator[Section]:
    if not findings.causes:
        if findings.coverage_of_causes:
            yield Section("Causes", text=" ".join(findings.coverage_of_causes))
        return
    table = cause_table(findings)
    chart = bar_chart(table.first(3 * ROWS_SHOWN), GAINED, GAINED_AXIS)
    yield Section(
        table.title,
        name=table.name,
        short="Causes",
        tables=[table],
        charts=[chart],
        shown=ROWS_SHOWN,
    )
    if len({each.model for each in findings.comparison.entrants}) > 1:
        table = _by_model(findings)
        yield Section(
            table.title, name=table.name, short="By model", tables=[table], shown=ROWS_SHOWN
        )
    yield Listing(
        "Each cause's misses",
        name="cause-misses",
        short="Misses",
        template="causes.html",
        values={
            "causes": {_anchor(cause): (cause, _arm(findings, cause)) for cause in findings.causes},
            "links": links,
            "anchor": miss_anchor,
            "most": _MOST_LISTED,
        },
    )


def cause_table(findings: Findings) -> Table:
    return Table.of(
        findings.causes,
        {
            "Cause": lambda cause: cells.linked(cause.label, f"#{_anchor(cause)}"),
            "Arm": lambda cause: _arm(findings, cause),
            GAINED: lambda cause: gained(cause.gain, cause.score_cost),
            "Mended": lambda cause: None if cause.gain is None else cause.mended,
            "Misses": lambda cause: cause.misses,
            "Models": lambda cause: cause.models,
            "Whose doing": lambda cause: whose(cause.blame),
        },
        name="causes",
        title="Causes across models",
        notes=[*findings.coverage_of_causes, f"{HOW_TO_READ} They are the mean of the arm's runs."],
    )


def _by_model(findings: Findings) -> Table:
    entrants = findings.comparison.entrants
    models = list(dict.fromkeys(each.model for each in entrants))
    asked = {(each.model, each.arm) for each in entrants}

    def cell(cause: SharedCause, model: str) -> cells.CellLike:
        if (model, cause.arm) not in asked:
            return cells.Cell(NO_VALUE, None)
        if not (own := cause.by_model.get(model)):
            return cells.Cell("0", {"": 0, "misses": 0})
        gain = gained(own.gain, own.score_cost)
        points = {"": gain.value} if isinstance(gain.value, float) else {}
        return cells.Cell(f"{gain.text} ({own.misses:,})", {**points, "misses": own.misses})

    def name(cause: SharedCause) -> str:
        blame = None if cause.blame == "model" else whose(cause.blame)
        return ", ".join(filter(None, [cause.label, _arm(findings, cause), blame]))

    notes = ["The points that mending the cause alone would gain, and in brackets its misses."]
    if len(models) <= _MOST_ACROSS:
        columns = ["Cause", *models]
        rows = [
            [cells.linked(name(c), f"#{_anchor(c)}"), *(cell(c, model) for model in models)]
            for c in findings.causes
        ]
    else:
        leading = findings.causes[:_MOST_ACROSS]
        columns = ["Model", *map(name, leading)]
        rows = [[model, *(cell(cause, model) for cause in leading)] for model in models]
        notes.append("These are the leading causes, and parts.csv has them all.")
    title = "Models against causes"
    return Table(columns=columns, rows=rows, name="causes-by-model", title=title, notes=notes)


def _arm(findings: Findings, cause: SharedCause) -> str | None:
    arms = findings.comparison.arms
    return arms.get(cause.arm, cause.arm) if len(arms) > 1 else None


def _anchor(cause: SharedCause) -> str:
    return f"cause:{token(cause.arm)}:{cause_token(cause)}"
