"""A scored and diagnosed run as one page."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import attrs

from diagnose import Attribution, DiagnosisSummary, Marking, Miss, ScoredRun
from pilot._pages import cells
from pilot._pages.exhibits import Basis, Exhibit, Row
from pilot._pages.rendering import write_page
from pilot._pages.report.evidence import Evidence
from pilot._pages.report.households import household_table, households_of
from pilot._pages.report.overview import WEIGHTING, Overview, cause_name
from pilot._pages.suspects import suspect_table
from pilot._screens.conversation import steps_of


@attrs.frozen
class _Filter:
    """`options` takes each value to its words, and `values` each miss's id to those it has."""

    name: str
    options: Mapping[str, str]
    values: Mapping[str, Sequence[str]]

    @property
    def counts(self) -> Counter[str]:
        return Counter(value for own in self.values.values() for value in own)


def write_report(run: ScoredRun, diagnosis: DiagnosisSummary) -> Path:
    path = run.results_folder / "report.html"
    overview = Overview(run.summary, diagnosis, run.run.has_calculator)
    misses = sorted(diagnosis.misses, key=lambda miss: -miss.score_cost)
    listed = {(miss.scenario_id, miss.variable) for miss in misses}
    households = list(households_of(run, listed))
    write_page(
        path,
        "report/page.html",
        run=run,
        score=run.summary,
        diagnosis=diagnosis,
        overview=overview,
        weighting=WEIGHTING,
        misses=[Evidence(_flat(miss), overview.basis) for miss in misses],
        miss_table=_miss_table(misses, overview.basis),
        listed=listed,
        filters=[each for each in _filters(diagnosis) if each.options],
        suspect_table=suspect_table(diagnosis.suspects, overview.basis),
        households=households,
        household_table=household_table(households, overview.basis),
        records={record.scenario_id: record for record in run.records},
        steps_of=steps_of,
        as_json=json.dumps,
    )
    return path


def _flat(miss: Miss) -> Any:
    fields: dict[str, Any] = dict.fromkeys(
        [*attrs.fields_dict(Attribution), *attrs.fields_dict(Marking)]
    )
    parts: list[Any] = [miss.attribution, miss.marking, miss.calls, miss]
    for part in filter(None, parts):
        fields |= attrs.asdict(part, recurse=False)
    return SimpleNamespace(**fields, id=miss.id, variable=miss.key)


def _filters(diagnosis: DiagnosisSummary) -> list[_Filter]:
    def by(name: str, words: Callable[[str], str]) -> _Filter:
        values = {miss.id: [value] for miss in diagnosis.misses if (value := getattr(miss, name))}
        options = sorted({value for (value,) in values.values()}, key=lambda v: (words(v), v))
        return _Filter(name, {value: words(value) for value in options}, values)

    causes = defaultdict(list)
    for cause in diagnosis.causes:
        for miss in cause.misses:
            causes[miss.id].append(cause_name(cause))
    return [
        by("program", cells.program_name),
        by("state", str),
        by("category", cells.in_words),
        by("finding", cells.in_words),
        _Filter("cause", {cause_name(c): c.label for c in diagnosis.causes}, dict(causes)),
    ]


def _miss_table(misses: Sequence[Miss], basis: Basis) -> Exhibit:
    columns = "Household,State,Output,Category,Finding,Answer,Reference,Points lost,Explanation"
    return Exhibit(
        name="misses",
        title="Misses",
        basis=basis,
        columns=columns.split(","),
        rows=[
            Row(
                [
                    *map(cells.text, (miss.scenario_id, miss.state, miss.variable, miss.category)),
                    cells.text(miss.finding or ""),
                    cells.answer(miss.answer, miss.binary),
                    cells.answer(miss.reference, miss.binary),
                    cells.lost(miss.score_cost),
                    cells.text(miss.explanation),
                ]
            )
            for miss in misses
        ],
    )
