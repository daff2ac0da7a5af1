"""Keep each run's diagnosis in its folder, and make it again when it no longer holds."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import attrs

from diagnose._diagnoses.diagnosed_run import DiagnosedRuns, diagnose_runs
from diagnose._diagnoses.summary import DiagnosisSummary, read_diagnosis
from diagnose._diagnoses.tables import tables_of, write_parts
from diagnose._explanations.explaining import may_try
from diagnose._explanations.readings import Reader, Reading
from diagnose._explanations.readings_file import stored_readings, write_readings
from diagnose._files import require_outside_boards, write_csv, write_json, write_text
from diagnose._protocols import Evaluator
from diagnose._scores.scored_run import ScoredRun

_FILE = "diagnosis.json"


def write_diagnoses(
    runs: Sequence[ScoredRun],
    evaluator: Evaluator,
    *,
    progress: Callable[[int, int], object] | None = None,
    readings: Iterable[Reading] = (),
    readers: Sequence[Reader] = (),
) -> DiagnosedRuns:
    """Diagnose the runs, and write each one's files into its `results_folder`.

    The readings that are stored there are checked again, together with any that are given.
    """
    for run in runs:
        require_outside_boards(run.results_folder / _FILE)
    given = list(readings)
    anew = {(reading.miss, reading.reader) for reading in given}

    def known(run: ScoredRun) -> list[Reading]:
        """What a reader now says of a miss replaces what it said before."""
        stored = stored_readings(run.results_folder)
        return [*(each for each in stored if (each.miss, each.reader) not in anew), *given]

    found = diagnose_runs(runs, evaluator, progress=progress, readings=known, readers=readers)
    for each in found.runs:
        write_diagnosis(each.scored.results_folder, each.summary, [each.scored])
    return found


def current_diagnoses(
    runs: Sequence[ScoredRun],
    evaluator: Evaluator,
    *,
    progress: Callable[[int, int], object] | None = None,
    readers: Sequence[Reader] = (),
) -> list[DiagnosisSummary]:
    """Each run's stored diagnosis if it still holds, and otherwise a new one, which is stored."""
    stored = [_if_current(run, evaluator, readers) for run in runs]
    stale = [run for run, summary in zip(runs, stored, strict=True) if summary is None]
    found = write_diagnoses(stale, evaluator, progress=progress, readers=readers) if stale else None
    made = iter(found.runs if found else ())
    return [summary or next(made).summary for summary in stored]


def stored_diagnoses(runs: Sequence[ScoredRun]) -> list[DiagnosisSummary]:
    """Each run's diagnosis.json, taken at its word. Its tables are written again from it."""
    summaries = []
    for run in runs:
        summary = read_diagnosis(run.results_folder / _FILE)
        # A household that this release has reopened is no longer scored, whatever was said of it.
        kept = tuple(each for each in summary.diagnoses if each.scenario_id not in run.run.reopened)
        if len(kept) < len(summary.diagnoses):
            # The causes and the suspects were worked out over all the households.
            summary = attrs.evolve(summary, diagnoses=kept, causes=(), suspects=())
        write_diagnosis(run.results_folder, summary, [run])
        summaries.append(summary)
    return summaries


def write_diagnosis(folder: Path, summary: DiagnosisSummary, runs: Sequence[ScoredRun]) -> None:
    """Write diagnosis.json, its tables, its readings and its witnesses."""
    require_outside_boards(folder / _FILE)
    content = summary.as_json()
    for name, (columns, rows) in tables_of(summary, content, runs).items():
        write_csv(folder / name, columns, rows, simulated=summary.simulated)
    write_parts(folder, [(run, summary) for run in runs])
    witnesses = (json.dumps(miss.witness) + "\n" for miss in summary.misses if miss.witness)
    write_text(folder / "witnesses.jsonl", "".join(witnesses))
    waiting = {(m.model, m.scenario_id, m.key) for m in summary.misses if m.undiagnosed}
    kept = [reading for reading in stored_readings(folder) if reading.miss in waiting]
    write_readings(folder, [*summary.readings, *kept])
    # Last, so that tables which a crash left behind are never taken for current.
    write_json(folder / _FILE, content)


def _if_current(
    run: ScoredRun, evaluator: Evaluator, readers: Sequence[Reader]
) -> DiagnosisSummary | None:
    path = run.results_folder / _FILE
    stored = read_diagnosis(path) if path.exists() else None
    if not stored or not stored.holds_for(run, evaluator):
        return None
    markings = (miss.marking for miss in stored.misses if miss.finding != "reproduced")
    tried = [marking.readings for marking in markings if marking and marking.why]
    return None if any(may_try(r.name, own) for r in readers for own in tried) else stored
