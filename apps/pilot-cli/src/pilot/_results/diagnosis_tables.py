"""A diagnosis as `misses.csv`, `situation_fidelity.csv` and `witnesses.jsonl`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from diagnose import ScoredRun
from pilot._files import write_text
from pilot._results.scoring import write_table

_POLICYBENCH_COLUMNS = (
    "scenario_id,state,variable,program,reference,arm1,arm1_hit,arm2,category,detail,tool_value,"
    "status,cap_hit,submitted_matches,single_causes,all_differences_fix_it,necessary_inputs,"
    "mapping_kind,entered_as,entered_as_candidates,holding_board_values,answering_call,"
    "board_output_on_situation,input_diff"
)
_OUR_COLUMNS = (
    "minimal_repairs,search_complete,dollar_shares,shares_sampled,gap,explanation,read_instead,"
    "ambiguous,blame,score_cost,call_index,witness_line,witness"
)
_MISS_COLUMNS = f"{_POLICYBENCH_COLUMNS},{_OUR_COLUMNS}".split(",")
_FIDELITY_COLUMNS = (
    "scenario_id",
    "misses",
    "model_differences",
    "board_differences",
    "lucky_answers",
    "differences",
    "lucky_outputs",
    "input_diff",
)


def write_tables(folder: Path, diagnosis: Mapping[str, Any], run: ScoredRun) -> None:
    records = {record.scenario_id: record for record in run.records}
    rows, witnesses = [], []
    for miss in diagnosis["misses"]:
        record = records[miss["scenario_id"]]
        before = run.baseline_row(miss["scenario_id"], miss["variable"])
        if miss["witness"]:
            witnesses.append(json.dumps(miss["witness"]) + "\n")
        cells = miss | {
            "arm1": "" if before is None or before.answer is None else before.answer,
            "arm1_hit": "" if before is None else before.credit == 1,
            "arm2": "" if miss["answer"] is None else miss["answer"],
            "status": record.status,
            "cap_hit": record.cap_hit,
            "answering_call": miss["answering_call_role"],
            "call_index": miss["answering_call"],
            "input_diff": None if miss["answering_call"] is None else miss["differences"],
            "witness_line": len(witnesses) if miss["witness"] else None,
        }
        rows.append([_cell(cells[column]) for column in _MISS_COLUMNS])
    write_table(folder / "misses.csv", _MISS_COLUMNS, rows, simulated=run.simulated)
    write_text(folder / "witnesses.jsonl", "".join(witnesses))
    write_table(
        folder / "situation_fidelity.csv",
        _FIDELITY_COLUMNS,
        map(_fidelity_row, diagnosis["fidelity"]),
        simulated=run.simulated,
    )


def _fidelity_row(household: Mapping[str, Any]) -> list[object]:
    differences, lucky = household["differences"], household["lucky_outputs"]
    hidden = sum(difference["hidden"] for difference in differences)
    cells = {"scenario_id": household["scenario_id"], "misses": household["misses"]}
    if household["compared"]:
        cells |= {
            "model_differences": len(differences) - hidden,
            "board_differences": hidden,
            "lucky_answers": len(lucky),
            "differences": [difference["name"] for difference in differences],
            "lucky_outputs": lucky,
            "input_diff": differences,
        }
    return [_cell(cells.get(column)) for column in _FIDELITY_COLUMNS]


def _cell(value: object) -> object:
    return json.dumps(value) if value is None or isinstance(value, list | dict) else value
