"""What a diagnosis was made from. When any of it changes, the diagnosis is made again."""

import functools
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from diagnose._scores.scored_run import ScoredRun


def stamps(runs: Sequence[ScoredRun], engine_fingerprint: str | None) -> dict[str, Any]:
    """The last four fields of a `DiagnosisSummary`."""
    return {
        "board_identity": runs[0].board.identity,
        "records_digest": _records_digest(runs),
        "engine_fingerprint": engine_fingerprint,
        "diagnoser": _diagnoser(),
    }


def _records_digest(runs: Sequence[ScoredRun]) -> str:
    """A hash of all that a diagnosis reads of these runs, wherever they were read from."""
    digest = hashlib.sha256()
    for scored in runs:
        records = [
            [r.scenario_id, r.status, r.cap_hit, r.explained_by, r.explanations, r.lines, r.absent]
            + [[call.arguments, call.result] for call in r.calculations]
            for r in scored.records
        ]
        rows = [
            [row.scenario_id, row.variable, row.answer, row.reference, row.binary, row.weight]
            + ([] if row.accepted is None else [row.accepted])
            for row in scored.score.rows
        ]
        about = [scored.label, scored.simulated, len(scored.run.waiting), len(scored.damaged)]
        digest.update(json.dumps([about, records, rows], sort_keys=True).encode())
    return digest.hexdigest()


@functools.cache
def _diagnoser() -> str:
    """A hash of this package's code, but for its pages. A correction may keep the version."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.suffix in (".py", ".toml", ".json") and not path.is_relative_to(root / "report"):
            digest.update(path.read_bytes())
    return digest.hexdigest()
