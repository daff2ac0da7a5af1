"""parts.csv: a row for each part of each miss, in which every cell is one value or is empty."""

import os
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from diagnose._diagnoses.causes import cause_name
from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._files import write_csv
from diagnose._misses.miss import Miss
from diagnose._scores.scored_run import ScoredRun

_OF_A_RUN = ("label", "model", "arm", "run")
_OF_A_MISS = ("scenario_id", "state", "variable", "program", "answer", "reference", "gap")
_OF_A_VERDICT = ("category", "finding", "follows", "reader")
_OF_A_PART = (
    "part",
    "cause",
    "blame",
    "kind",
    "provision",
    "effect",
    "mends",
    "gain",
    "score_cost",
)


def write_parts(folder: Path, diagnosed: Sequence[tuple[ScoredRun, DiagnosisSummary]]) -> None:
    """Write one parts.csv for the runs, each of which is given with a summary that holds it."""
    within = os.path.commonpath([scored.run.path.resolve() for scored, _ in diagnosed])
    rows = []
    for scored, summary in diagnosed:
        run, place = scored.run, scored.run.path.resolve().relative_to(within).as_posix()
        mended = {(c.name, c.blame, m.model, m.id) for c in summary.causes for m in c.mended}
        for miss in (each for each in summary.misses if each.model == scored.label):
            about = [scored.label, run.model, run.arm, place]
            about += [getattr(miss, name) for name in (*_OF_A_MISS, *_OF_A_VERDICT)]
            rows += [[*about, *part] for part in _parts(miss, mended)]
    columns = (*_OF_A_RUN, *_OF_A_MISS, *_OF_A_VERDICT, *_OF_A_PART)
    simulated = any(scored.simulated for scored, _ in diagnosed)
    write_csv(folder / "parts.csv", columns, rows, simulated=simulated)


def _parts(miss: Miss, mended: Container[object]) -> Iterator[list[object]]:
    causes = [(cause_name(miss, part), part.blame) for part in miss.parts]
    for number, (part, cause) in enumerate(zip(miss.parts, causes, strict=True), 1):
        effect = part.effect if cause[0] else None
        mends = (*cause, miss.model, miss.id) in mended
        # Parts with one cause share its gain, so that the column sums to the table of causes.
        gain = miss.score_cost * mends / causes.count(cause)
        cost = miss.score_cost * part.fraction
        yield [number, *cause, part.kind, part.provision, effect, mends, gain, cost]
