"""From diagnosed runs to their summary."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

import attrs

from diagnose._diagnoses.diagnosed_run import DiagnosedRun, DiagnosedRuns
from diagnose._diagnoses.summary import CauseRow, DiagnosisSummary, FidelityRow, LuckCount, MissRow
from diagnose._misses.causes import Cause
from diagnose._protocols import Household
from diagnose._working.reading.vocabulary import state_of


def summarize(found: DiagnosedRuns) -> DiagnosisSummary:
    runs, first = found.runs, found.runs[0]
    labels = [run.scored.label for run in runs]
    prefixes = [f"{label}:" if len(runs) > 1 else "" for label in labels]
    misses = [row for run, prefix in zip(runs, prefixes, strict=True) for row in _rows(run, prefix)]
    households = [(run.scored.label, each) for run in runs for each in run.households]
    digests = "".join(run.scored.run.digest for run in runs)
    ids: dict[tuple[str, str], list[str]] = {}
    for run, prefix in zip(runs, prefixes, strict=True):
        for cause in run.causes:
            own = (prefix + ":".join(where) for where in cause.misses)
            ids.setdefault((cause.name, cause.blame), []).extend(own)
    return DiagnosisSummary(
        label=labels[0] if len(runs) == 1 else f"{len(runs)} models",
        models=tuple(labels),
        simulated=any(run.scored.simulated for run in runs),
        board_identity=first.scored.board.identity,
        records_digest=digests if len(runs) == 1 else hashlib.sha256(digests.encode()).hexdigest(),
        engine_fingerprint=first.engine_fingerprint,
        households=len({each.scenario_id for _, each in households}),
        waiting=sum(len(run.scored.run.waiting) for run in runs),
        absent_rows=sum(map(_absent_rows, runs)),
        damaged=tuple(message for run in runs for message in run.damaged),
        undiagnosed=tuple(
            dict.fromkeys(
                f"{d.scenario_id}: {d.undiagnosed}" for _, d in households if d.undiagnosed
            )
        ),
        categories=dict(Counter(miss.category for miss in misses).most_common()),
        findings=dict(Counter(miss.finding for miss in misses if miss.finding).most_common()),
        causes=tuple(_cause(cause, ids[cause.name, cause.blame]) for cause in found.causes),
        suspects=found.suspects,
        luck=LuckCount(
            answers=sum(len(each.lucky) for _, each in households),
            households=sum(bool(each.lucky) for _, each in households),
            exposed_answers=sum(len(each.exposed) for _, each in households),
            exposed_households=sum(bool(each.exposed) for _, each in households),
        ),
        misses=tuple(misses),
        fidelity=tuple(
            FidelityRow(
                model=label,
                scenario_id=each.scenario_id,
                compared=each.differences is not None,
                differences=each.differences or (),
                misses=len(each.misses),
                lucky_outputs=each.lucky,
                exposed_outputs=each.exposed,
            )
            for label, each in households
        ),
        why={
            f"{each.scenario_id}:{miss.key}": miss.marking.why
            for _, each in households
            for miss in each.misses
            if miss.marking and miss.marking.why
        },
    )


def _absent_rows(run: DiagnosedRun) -> int:
    absent = {(record.scenario_id, key) for record in run.scored.records for key in record.absent}
    return sum((row.scenario_id, row.variable) in absent for row in run.scored.score.rows)


def _cause(cause: Cause, ids: list[str]) -> CauseRow:
    return CauseRow(
        cause=cause.name,
        label=cause.label,
        blame=cause.blame,
        score_cost=cause.score_cost,
        misses=len(cause.misses),
        households=len({scenario_id for scenario_id, _ in cause.misses}),
        models=len(cause.models),
        miss_ids=tuple(ids),
    )


def _rows(run: DiagnosedRun, prefix: str) -> Iterator[MissRow]:
    score = run.scored.score
    scored = {(row.scenario_id, row.variable): row for row in score.rows}
    households = {each.id: cast(Household, each) for each in run.scored.board.households}
    for diagnosis in run.households:
        for miss in diagnosis.misses:
            row = scored[diagnosis.scenario_id, miss.key]
            fields = _shared_fields(miss.attribution or miss.marking) | _shared_fields(miss)
            fields |= {
                "id": f"{prefix}{row.scenario_id}:{miss.key}",
                "model": run.scored.label,
                "state": state_of(households[row.scenario_id].situation),
                "score_cost": row.weight / len(score.households),
                "answering_call": miss.call,
                "answering_call_role": miss.answering_call,
                "differences": miss.differences or (),
            }
            yield MissRow(**_shared_fields(row) | fields)


def _shared_fields(value: attrs.AttrsInstance | None) -> dict[str, Any]:
    """Those that a row has under the same name."""
    names = attrs.fields_dict(MissRow)
    fields = {} if value is None else attrs.asdict(value, recurse=False)
    return {name: item for name, item in fields.items() if name in names}
