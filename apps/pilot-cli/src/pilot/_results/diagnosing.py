"""Diagnose a run, and keep the result in its directory."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
from rich.console import Console
from rich.progress import track

from diagnose import RecordError, ScoredRun, diagnose_record, rank_causes
from engine_bridge import Board, Calculator
from pilot._errors import UsageError
from pilot._files import write_json
from pilot._results.diagnosis_tables import write_tables
from pilot._results.opening import open_scored, results_folder
from pilot._results.scoring import require_outside_boards
from pilot._run.directory import RunDirectory

if TYPE_CHECKING:
    from diagnose._misses.categories import Miss
    from diagnose._misses.diagnosis import Diagnosis
    from diagnose._scores.scoring import ScoredRow

FORMAT = 1
_FILE = "diagnosis.json"
_FROM_ATTRIBUTION = (
    "minimal_repairs",
    "search_complete",
    "dollar_shares",
    "shares_sampled",
    "gap",
    "witness",
    "single_causes",
    "all_differences_fix_it",
    "necessary_inputs",
    "mapping_kind",
    "entered_as",
    "entered_as_candidates",
)


def diagnose_run(
    directory: RunDirectory, board: Board, calculator: Calculator, *, baseline: Path | None = None
) -> dict[str, Any]:
    """Write the diagnosis and its tables. Returns the content of `diagnosis.json`."""
    require_outside_boards(directory.path / _FILE)
    run = open_scored(directory, board, baseline=baseline)
    diagnoses, damaged = _diagnose_all(run, board, calculator)
    rows = {(row.scenario_id, row.variable): row for row in run.score.rows}
    misses = [
        _describe_miss(run, board, rows[found.scenario_id, miss.key], miss)
        for found in diagnoses
        for miss in found.misses
    ]
    content = {
        "format": FORMAT,
        "label": run.label,
        "simulated": run.simulated,
        "board_identity": board.identity,
        "records_digest": run.run.digest,
        "households": len(diagnoses),
        "waiting": len(run.run.waiting),
        "damaged": [*run.damaged, *damaged],
        "categories": dict(Counter(miss["category"] for miss in misses).most_common()),
        "causes": [
            {
                "cause": cause.name,
                "label": cause.label,
                "blame": cause.blame,
                "score_cost": cause.score_cost,
                "misses": len(cause.misses),
                "households": len({scenario_id for scenario_id, _ in cause.misses}),
                "miss_ids": [":".join(where) for where in cause.misses],
            }
            for cause in rank_causes(diagnoses, run.score)
        ],
        "luck": {
            "answers": sum(len(found.lucky) for found in diagnoses),
            "households": sum(bool(found.lucky) for found in diagnoses),
        },
        "misses": misses,
        "fidelity": [_describe_fidelity(found) for found in diagnoses],
    }
    write_tables(results_folder(run), content, run)
    write_json(results_folder(run) / _FILE, content)
    return content


def read_diagnosis(run: ScoredRun) -> dict[str, Any] | None:
    """The stored diagnosis; None if there is none, or the records or board have since changed."""
    path = results_folder(run) / _FILE
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError) as error:
        raise UsageError(f"{path} is damaged. `pilot diagnose` writes it again.") from error
    if newer:
        raise UsageError(
            f"{path} has format {content['format']}, and this pilot reads up to {FORMAT}. "
            "Upgrade policybench-pilot."
        )
    stamp = (content.get("records_digest"), content.get("board_identity"))
    return content if stamp == (run.run.digest, run.board.identity) else None


def _diagnose_all(
    run: ScoredRun, board: Board, calculator: Calculator
) -> tuple[list[Diagnosis], list[str]]:
    diagnoses, damaged = [], []
    # The threads only wait on the engine's workers; there are enough to keep each one busy.
    pool = ThreadPoolExecutor(max_workers=min(8, (os.cpu_count() or 1) + 1))
    try:
        pending = [
            pool.submit(diagnose_record, record, board.household(record.scenario_id), calculator)
            for record in run.records
        ]
        for future in track(
            pending,
            description="Diagnosing",
            console=Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
        ):
            try:
                diagnoses.append(future.result())
            except RecordError as error:
                damaged.append(str(error))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return diagnoses, damaged


def _describe_miss(run: ScoredRun, board: Board, row: ScoredRow, miss: Miss) -> dict[str, Any]:
    return {
        "id": f"{row.scenario_id}:{miss.key}",
        "scenario_id": row.scenario_id,
        "state": board.household(row.scenario_id).state,
        "variable": miss.key,
        "program": row.program,
        "binary": row.binary,
        "reference": miss.reference,
        "answer": miss.answer,
        "tool_value": miss.tool_value,
        "category": miss.category,
        "blame": miss.blame,
        "score_cost": row.weight / len(run.score.households),
        "explanation": miss.explanation,
        "detail": miss.detail,
        "answering_call": miss.call,
        "answering_call_role": miss.answering_call,
        "submitted_matches": miss.submitted_matches,
        "read_instead": miss.read_instead,
        "holding_board_values": miss.holding_board_values,
        "board_output_on_situation": miss.board_output_on_situation,
        "ambiguous": miss.ambiguous,
        **{name: getattr(miss.attribution, name, None) for name in _FROM_ATTRIBUTION},
        "differences": [attrs.asdict(difference) for difference in miss.differences or ()],
        "comparison": [attrs.asdict(line) for line in miss.comparison],
    }


def _describe_fidelity(found: Diagnosis) -> dict[str, Any]:
    return {
        "scenario_id": found.scenario_id,
        "compared": found.differences is not None,
        "differences": [attrs.asdict(difference) for difference in found.differences or ()],
        "misses": len(found.misses),
        "lucky_outputs": list(found.lucky),
    }
