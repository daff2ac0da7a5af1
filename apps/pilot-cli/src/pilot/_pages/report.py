"""A scored and diagnosed run as one page."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs
import cattrs

from diagnose import ScoredRun, ScoreSummary
from pilot._errors import UsageError
from pilot._pages.rendering import write_page
from pilot._results.opening import results_folder
from pilot._screens.conversation import steps_of


@attrs.frozen
class _Fact:
    name: str
    who: str
    variable: str
    model: str
    true: str
    differs: bool


@attrs.frozen
class _Difference:
    name: str
    hidden: bool


@attrs.frozen(kw_only=True)
class _Miss:
    id: str
    scenario_id: str
    state: str
    variable: str
    program: str
    reference: float
    answer: float | None
    category: str
    score_cost: float
    explanation: str
    blame: str = "model"
    tool_value: float | None = None
    answering_call: int | None = None
    minimal_repairs: list[list[str]] | None = None
    search_complete: bool | None = None
    dollar_shares: dict[str, float] | None = None
    shares_sampled: bool | None = None
    witness: dict[str, Any] | None = None
    entered_as: tuple[str, ...] | None = None
    differences: tuple[_Difference, ...] = ()
    comparison: tuple[_Fact, ...] = ()

    @property
    def anchor(self) -> str:
        parts = (self.scenario_id, self.variable)
        return "/".join(quote(part, safe="", errors="backslashreplace") for part in parts)

    @property
    def witness_line(self) -> str:
        return json.dumps(self.witness)

    @property
    def differing(self) -> list[_Fact]:
        """The facts that the model did not enter as they are, those of a repair first."""
        # The engine may make nothing of the variable that an amount was put under, so that it is
        # no difference; yet it is the mistake itself.
        elsewhere = {name.rpartition(".")[2] for name in self.entered_as or ()}
        facts = (
            fact
            for fact in self.comparison
            if fact.differs
            or self.repairs_with(fact)
            or (fact.variable in elsewhere and fact.model != fact.true)
        )
        return sorted(facts, key=lambda fact: not self.repairs_with(fact))

    def is_hidden(self, fact: _Fact) -> bool:
        return _Difference(fact.name, hidden=True) in self.differences

    def repairs_with(self, fact: _Fact) -> list[int]:
        """The numbers, from 1, of the repairs that set this fact right."""
        return [n for n, names in enumerate(self.minimal_repairs or (), 1) if fact.name in names]


@attrs.frozen
class _Cause:
    label: str
    score_cost: float
    miss_ids: tuple[str, ...]


@attrs.frozen
class _Luck:
    answers: int
    households: int


@attrs.frozen
class _Diagnosis:
    """The part of diagnosis.json that the page shows."""

    misses: tuple[_Miss, ...]
    causes: tuple[_Cause, ...]
    luck: _Luck
    damaged: tuple[str, ...]


@attrs.frozen
class _Filter:
    """`options` takes each value to its number in the page, where no name is ever used as a key."""

    options: Mapping[str, int]
    counts: Mapping[str, int]

    @classmethod
    def of(cls, values: Iterable[str]) -> "_Filter":
        counts = Counter(values)
        return cls({value: number for number, value in enumerate(sorted(counts))}, counts)


def write_report(run: ScoredRun, score: ScoreSummary, diagnosis: Mapping[str, Any]) -> Path:
    path = results_folder(run) / "report.html"
    try:
        found = cattrs.structure(diagnosis, _Diagnosis)
    except cattrs.BaseValidationError as error:
        raise UsageError(
            f"{path.with_name('diagnosis.json')} is damaged: {cattrs.transform_error(error)[0]}. "
            "`pilot diagnose` writes it again."
        ) from error
    missed = {miss.scenario_id for miss in found.misses}
    records = {record.scenario_id: record for record in run.records if record.scenario_id in missed}
    causes_of = defaultdict(list)
    for number, cause in enumerate(found.causes):
        for miss_id in cause.miss_ids:
            causes_of[miss_id].append(number)
    write_page(
        path,
        "report.html",
        score=score,
        has_tool=run.run.has_calculator,
        misses=sorted(found.misses, key=lambda miss: -miss.score_cost),
        causes=found.causes,
        causes_of=causes_of,
        luck=found.luck,
        skipped=found.damaged,
        filters={
            name: _Filter.of(getattr(miss, name) for miss in found.misses)
            for name in ("program", "state", "category")
        },
        records=records,
        talks=_Filter.of(records).options,
        steps_of=steps_of,
        arm1_row=run.baseline_row,
        binary={row.variable: row.binary for row in run.score.rows},
    )
    return path
