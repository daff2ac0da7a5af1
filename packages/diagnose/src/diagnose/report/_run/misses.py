"""The list of a run's misses, with its filters."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._misses.miss import Miss
from diagnose._scores.scored_run import ScoredRun
from diagnose.report import cells
from diagnose.report._addresses import cause_token, token
from diagnose.report._pages.page import Listing
from diagnose.report._run.evidence import Evidence
from diagnose.report._tables.table import Table
from diagnose.report.wording import in_words, program_name

# Each field that misses are filtered by, with what puts its values in words.
_FIELDS: Mapping[str, Callable[[str], str]] = {
    "program": program_name,
    "state": str,
    "category": in_words,
    "finding": in_words,
    "kind": in_words,
}
# A filter's options, each as its address and its words, with the misses that pass it.
_Options = Mapping[tuple[str, str], Sequence[Miss]]


def miss_section(run: ScoredRun, diagnosis: DiagnosisSummary) -> Listing:
    misses = sorted(diagnosis.misses, key=lambda miss: -miss.score_cost)
    filters = {field: _options(misses, field) for field in _FIELDS}
    filters["cause"] = {(cause_token(each), each.label): each.misses for each in diagnosis.causes}
    passed = defaultdict(list)
    for name, options in filters.items():
        for option, passing in options.items():
            for miss in passing:
                passed[miss.id, name].append(option)
    records = {record.scenario_id: record for record in run.records}
    evidence = [
        Evidence(miss, records[miss.scenario_id], run.baseline_row(miss.scenario_id, miss.variable))
        for miss in misses
    ]
    table = _table(misses, lambda miss: "; ".join(words for _, words in passed[miss.id, "cause"]))
    values = {"run": run, "misses": evidence, "filters": filters, "passed": passed}
    faultless = all(row.credit for row in run.score.rows)
    return Listing(table.title, tables=[table], values={**values, "faultless": faultless})


def _options(misses: Sequence[Miss], field: str) -> _Options:
    found = defaultdict(list)
    for miss in misses:
        if value := getattr(miss, field):
            found[token(value), _FIELDS[field](value)].append(miss)
    return dict(sorted(found.items(), key=lambda option: option[0][::-1]))


def _table(misses: Sequence[Miss], causes: Callable[[Miss], str]) -> Table:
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
            "Cause": causes,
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
