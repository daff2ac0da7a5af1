"""A diagnosis as tables.

In parts.csv every cell is one value or is empty. In the others, lists and objects are JSON, and
`null` means not applicable.
"""

import json
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from diagnose._diagnoses.causes import cause_name
from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._diagnoses.suspects import SuspectReference
from diagnose._files import write_csv
from diagnose._misses.miss import Miss
from diagnose._records.record import Record
from diagnose._scores.scored_run import ScoredRun

Table = tuple[Sequence[str], list[list[object]]]
_Owned = tuple[Miss, ScoredRun, Record]

_POLICYBENCH_COLUMNS = (
    "scenario_id,state,variable,program,reference,arm1,arm1_hit,arm2,category,detail,tool_value,"
    "status,cap_hit,submitted_matches,single_causes,all_differences_fix_it,necessary_inputs,"
    "mapping_kind,entered_as,entered_as_candidates,holding_board_values,answering_call,"
    "board_output_on_situation,input_diff"
)
_OUR_COLUMNS = (
    "minimal_repairs,search_complete,dollar_shares,shares_sampled,gap,explanation,read_instead,"
    "ambiguous,blame,score_cost,call_index,witness_line,witness,"
    "model,finding,steps,remainder,chance,conventions,figures,others,test,mistakes,"
    "kind,provision,follows,reader"
)
_CAUSE_COLUMNS = "cause,label,blame,score_cost,misses,households,models,kind,provision,mended,gain"
_FIDELITY_COLUMNS = (
    "scenario_id,misses,model_differences,board_differences,lucky_answers,differences,"
    "lucky_outputs,input_diff,exposed_answers,exposed_outputs,model"
)
_OF_A_MISS = (
    "scenario_id,state,variable,program,answer,reference,gap,category,finding,follows,reader"
)
_OF_A_PART = "part,cause,blame,kind,provision,effect,mends,gain,score_cost"


def diagnosis_tables(summary: DiagnosisSummary, runs: Sequence[ScoredRun]) -> dict[str, Table]:
    """The columns and rows of each CSV file of `pilot diagnose`, by its name."""
    return tables_of(summary, summary.as_json(), runs)


def tables_of(
    summary: DiagnosisSummary, content: Mapping[str, Any], runs: Sequence[ScoredRun]
) -> dict[str, Table]:
    """`content` is the summary as JSON."""
    misses = _misses(zip(_owned(summary, runs), content["misses"], strict=True))
    causes, coverage = _CAUSE_COLUMNS, _coverage(runs)
    if coverage:
        causes += ",coverage"
    suspects = ",".join(attrs.fields_dict(SuspectReference))
    return {
        "misses.csv": _table(f"{_POLICYBENCH_COLUMNS},{_OUR_COLUMNS}", misses),
        "causes.csv": _table(causes, (row | {"coverage": coverage} for row in content["causes"])),
        "suspect_references.csv": _table(suspects, content["suspects"]),
        "situation_fidelity.csv": _table(_FIDELITY_COLUMNS, map(_fidelity, content["fidelity"])),
    }


def write_parts(folder: Path, diagnosed: Sequence[tuple[ScoredRun, DiagnosisSummary]]) -> None:
    """Write one parts.csv for the runs, each of which is given with a summary that holds it."""
    paths = {id(scored): scored.run.path.resolve() for scored, _ in diagnosed}
    within = os.path.commonpath(list(paths.values()))
    places = {run: path.relative_to(within).as_posix() for run, path in paths.items()}
    rows = []
    for summary in {id(summary): summary for _, summary in diagnosed}.values():
        mended = {(c.name, c.blame, miss) for c in summary.causes for miss in c.mended}
        for miss, scored, _ in _owned(summary, [run for run, own in diagnosed if own is summary]):
            about = [scored.label, scored.run.model, scored.run.arm, places[id(scored)]]
            about += [getattr(miss, name) for name in _OF_A_MISS.split(",")]
            rows += [[*about, *part] for part in _parts(miss, mended)]
    columns = f"label,model,arm,run,{_OF_A_MISS},{_OF_A_PART}".split(",")
    simulated = any(scored.simulated for scored, _ in diagnosed)
    write_csv(folder / "parts.csv", columns, rows, simulated=simulated)


def _owned(summary: DiagnosisSummary, runs: Sequence[ScoredRun]) -> Iterator[_Owned]:
    """Each miss of these runs. Repeats share a label, and go by their answers and their order."""
    left = defaultdict(list)
    for run in runs:
        for record in run.records:
            left[run.label, record.scenario_id].append((run, record))
    for found in summary.diagnoses:
        if own := left[found.model, found.scenario_id]:
            fits = [all(r.predictions.get(m.key) == m.answer for m in found.misses) for _, r in own]
            run, record = own.pop(fits.index(max(fits)))
            yield from ((miss, run, record) for miss in found.misses)


def _parts(miss: Miss, mended: Container[object]) -> Iterator[list[object]]:
    causes = [(cause_name(miss, part), part.blame) for part in miss.parts]
    for number, (part, cause) in enumerate(zip(miss.parts, causes, strict=True), 1):
        effect = part.effect if cause[0] else None
        mends = (*cause, miss) in mended
        # Parts with one cause share its gain, so that the column sums to the table of causes.
        gain = miss.score_cost / causes.count(cause) if mends else 0.0
        cost = miss.score_cost * part.fraction
        yield [number, *cause, part.kind, part.provision, effect, mends, gain, cost]


def _coverage(runs: Sequence[ScoredRun]) -> str:
    """The "n of N" of the runs, unless each has all of the board. No cause names a household."""
    summaries = [run.summary for run in runs]
    if all(each.households == each.board_households and not each.absent_rows for each in summaries):
        return ""
    if len({each.coverage for each in summaries}) == 1:
        return summaries[0].coverage
    return "; ".join(f"{run.label}: {run.summary.coverage}" for run in runs)


def _table(header: str, rows: Iterable[Mapping[str, Any]]) -> Table:
    columns = header.split(",")
    return columns, [[_cell(row.get(column)) for column in columns] for row in rows]


def _cell(value: object) -> object:
    return json.dumps(value) if value is None or isinstance(value, list | tuple | dict) else value


def _misses(misses: Iterable[tuple[_Owned, dict[str, Any]]]) -> Iterator[dict[str, Any]]:
    witnesses = 0
    for (miss, run, whole), row in misses:
        record, before = whole.about(miss.key), run.baseline_row(miss.scenario_id, miss.key)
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
            **{name: getattr(miss, name) for name in ("kind", "provision", "follows", "reader")},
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
