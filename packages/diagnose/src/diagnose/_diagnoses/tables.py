"""A diagnosis as tables. In them, lists and objects are JSON, and `null` means not applicable."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._diagnoses.suspects import SuspectReference
from diagnose._scores.scored_run import ScoredRun

Table = tuple[Sequence[str], list[list[object]]]

_POLICYBENCH_COLUMNS = (
    "scenario_id,state,variable,program,reference,arm1,arm1_hit,arm2,category,detail,tool_value,"
    "status,cap_hit,submitted_matches,single_causes,all_differences_fix_it,necessary_inputs,"
    "mapping_kind,entered_as,entered_as_candidates,holding_board_values,answering_call,"
    "board_output_on_situation,input_diff"
)
_OUR_COLUMNS = (
    "minimal_repairs,search_complete,dollar_shares,shares_sampled,gap,explanation,read_instead,"
    "ambiguous,blame,score_cost,call_index,witness_line,witness,"
    "model,finding,steps,remainder,chance,conventions,figures,others,test,mistakes"
)
_OF_THE_LARGEST_PART = ("kind", "provision", "follows", "reader")
_CAUSE_COLUMNS = "cause,label,blame,score_cost,misses,households,models,kind,provision,mended,gain"
_FIDELITY_COLUMNS = (
    "scenario_id,misses,model_differences,board_differences,lucky_answers,differences,"
    "lucky_outputs,input_diff,exposed_answers,exposed_outputs,model"
)


def diagnosis_tables(summary: DiagnosisSummary, runs: Sequence[ScoredRun]) -> dict[str, Table]:
    """The columns and rows of each CSV file of `pilot diagnose`, by its name."""
    stored, suspects = summary.as_json(), list(attrs.fields_dict(SuspectReference))
    columns = [*f"{_POLICYBENCH_COLUMNS},{_OUR_COLUMNS}".split(","), *_OF_THE_LARGEST_PART]
    misses = (
        row | {name: getattr(miss, name) for name in _OF_THE_LARGEST_PART}
        for miss, row in zip(summary.misses, stored["misses"], strict=True)
    )
    return {
        "misses.csv": _table(columns, _misses(misses, runs)),
        "causes.csv": _table(_CAUSE_COLUMNS.split(","), stored["causes"]),
        "suspect_references.csv": _table(suspects, stored["suspects"]),
        "situation_fidelity.csv": _table(
            _FIDELITY_COLUMNS.split(","), map(_fidelity, stored["fidelity"])
        ),
    }


def _table(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Table:
    return columns, [[_cell(row.get(column)) for column in columns] for row in rows]


def _cell(value: object) -> object:
    return json.dumps(value) if value is None or isinstance(value, list | tuple | dict) else value


def _misses(rows: Iterable[dict[str, Any]], runs: Sequence[ScoredRun]) -> Iterator[dict[str, Any]]:
    by_label = {run.label: run for run in runs}
    records = {(run.label, record.scenario_id): record for run in runs for record in run.records}
    witnesses = 0
    for row in rows:
        record = records[row["model"], row["scenario_id"]].about(row["variable"])
        before = by_label[row["model"]].baseline_row(row["scenario_id"], row["variable"])
        witnesses += bool(row["witness"])
        yield row | {
            "arm1": "" if before is None or before.answer is None else before.answer,
            "arm1_hit": "" if before is None else before.credit == 1,
            "arm2": "" if row["answer"] is None else row["answer"],
            "status": record.status,
            "cap_hit": record.cap_hit,
            "answering_call": row["answering_call_role"],
            "call_index": row["answering_call"],
            "input_diff": None if row["answering_call"] is None else row["differences"],
            "witness_line": witnesses if row["witness"] else None,
        }


def _fidelity(row: dict[str, Any]) -> dict[str, Any]:
    if not row["compared"]:
        return {name: row[name] for name in ("scenario_id", "misses", "model")}
    hidden = sum(difference["hidden"] for difference in row["differences"])
    return row | {
        "model_differences": len(row["differences"]) - hidden,
        "board_differences": hidden,
        "lucky_answers": len(row["lucky_outputs"]),
        "exposed_answers": len(row["exposed_outputs"]),
        "differences": [difference["name"] for difference in row["differences"]],
        "input_diff": row["differences"],
    }
