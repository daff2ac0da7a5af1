"""The list of a run's misses, with its filters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

import attrs

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._misses.miss import Miss
from diagnose._scores.scored_run import ScoredRun
from diagnose.report import cells
from diagnose.report._addresses import cause_token, token
from diagnose.report._pages.page import Listing
from diagnose.report._run.evidence import Evidence
from diagnose.report._tables.table import Table
from diagnose.report.wording import in_words, program_name


@attrs.frozen
class _Filter:
    """`options` takes each value to its words, and `values` each miss's id to those it has."""

    name: str
    options: Mapping[str, str]
    values: Mapping[str, Sequence[str]]

    @property
    def counts(self) -> Counter[str]:
        return Counter(value for own in self.values.values() for value in own)


def miss_section(run: ScoredRun, diagnosis: DiagnosisSummary) -> Listing:
    misses = sorted(diagnosis.misses, key=lambda miss: -miss.score_cost)
    records = {record.scenario_id: record for record in run.records}
    causes = _cause_filter(diagnosis)
    filters = [
        _filter("program", misses, program_name),
        _filter("state", misses, str),
        _filter("category", misses, in_words),
        _filter("finding", misses, in_words),
        _filter("kind", misses, in_words),
        causes,
    ]
    evidence = [
        Evidence(miss, records[miss.scenario_id], run.baseline_row(miss.scenario_id, miss.variable))
        for miss in misses
    ]
    return Listing(
        "Misses",
        tables=[_table(misses, causes)],
        values={
            "misses": evidence,
            "filters": filters,
            "imported": run.run.imported,
            "faultless": all(row.credit for row in run.score.rows),
        },
    )


def _filter(name: str, misses: Sequence[Miss], words: Callable[[str], str]) -> _Filter:
    found = {miss.id: value for miss in misses if (value := getattr(miss, name))}
    options = sorted(set(found.values()), key=lambda value: (words(value), value))
    return _Filter(
        name,
        {token(value): words(value) for value in options},
        {id: [token(value)] for id, value in found.items()},
    )


def _cause_filter(diagnosis: DiagnosisSummary) -> _Filter:
    options, values = {}, defaultdict(list)
    for cause in diagnosis.causes:
        name = cause_token(cause)
        options[name] = cause.label
        for miss in cause.misses:
            values[miss.id].append(name)
    return _Filter("cause", options, dict(values))


def _table(misses: Sequence[Miss], causes: _Filter) -> Table:
    return Table.of(
        misses,
        {
            "Household": lambda miss: miss.scenario_id,
            "State": lambda miss: miss.state,
            "Program": lambda miss: program_name(miss.program),
            "Output": lambda miss: miss.variable,
            "Category": lambda miss: miss.category,
            "Finding": lambda miss: miss.finding or "",
            "Kind": lambda miss: miss.kind,
            "Provision": lambda miss: miss.provision,
            "Cause": lambda miss: "; ".join(
                causes.options[name] for name in causes.values.get(miss.id, ())
            ),
            "Answer": lambda miss: cells.answer(miss.answer, miss.binary),
            "Reference": lambda miss: cells.reference(miss.reference, miss.accepted, miss.binary),
            "Answer minus reference": lambda miss: cells.gap(miss.gap),
            "Points lost": lambda miss: cells.lost(miss.score_cost),
            "Explanation": lambda miss: miss.explanation,
        },
        name="misses",
        title="Misses",
        forms=(".csv",),
    )
