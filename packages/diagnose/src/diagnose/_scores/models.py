"""The scores of all the models of a predictions file, together."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs

from diagnose._files import write_csv, write_json
from diagnose._records.record import RunError
from diagnose._runs.asked import (
    asked_of,
    asked_of_all,
    count_outputs,
    describe_coverage,
)
from diagnose._runs.run import Run, RunOrPath, run_on
from diagnose._scores.caveats import empty_note
from diagnose._scores.choices import Scoring, ScoringOptions
from diagnose._scores.files import SCORE_FILE, scored_rows, with_scoring, write_score
from diagnose._scores.pairing import rescored_folder
from diagnose._scores.scored_run import ScoredRun, score_with
from diagnose._scores.scoring import Scorer, mean_of
from diagnose._scores.summary import FORMAT, ArmSummary, stored_arm
from diagnose._scores.worth import zero_baseline
from diagnose._sources.board.folder import BoardOrPath, as_board
from diagnose._statistics.significance import fewest_households
from diagnose._wording import plural


@attrs.frozen(kw_only=True)
class ModelScore(ArmSummary):
    """One model's score on all that it was asked, and on what every model was asked."""

    repeat: str | None
    shared_score: float | None
    directory: str


@attrs.frozen(kw_only=True)
class ModelScores:
    """Several models' scores. `as_json` gives the score.json of a folder of imported predictions.

    `households`, `scored_outputs` and `zero_baseline` are of what every model was asked, and
    `summary` is best first on that. Where it is too little to go by, `ranked` is false and the
    models are in name order.
    """

    format: int = FORMAT
    simulated: bool
    board_identity: str
    scoring: Scoring
    zero_baseline: float | None
    absent_as_miss: bool
    ranked: bool
    households: int
    board_households: int
    scored_outputs: int
    outputs_of_households: int
    absent_rows: int
    summary: tuple[ModelScore, ...]
    caveats: tuple[str, ...]
    runs: tuple[ScoredRun, ...] = attrs.field(repr=False, eq=False)

    @property
    def coverage(self) -> str:
        return describe_coverage(
            self.households, self.board_households, self.scored_outputs, self.outputs_of_households
        )

    def as_json(self) -> dict[str, Any]:
        content = attrs.asdict(self, filter=attrs.filters.exclude(attrs.fields(ModelScores).runs))
        return content | {"summary": [stored_arm(each) for each in self.summary]}


def score_models(
    runs: Iterable[RunOrPath],
    board: BoardOrPath,
    *,
    complete_only: bool = False,
    absent_as_miss: bool = False,
    **scoring: Unpack[ScoringOptions],
) -> ModelScores:
    """Score each run as `score_run` does. One with nothing to score is named and left out."""
    board = as_board(board)
    scorer = Scorer.of(board, **scoring)
    found = sorted((run_on(board, run) for run in runs), key=lambda run: run.name)
    empty = [
        run for run in found if not (absent_as_miss or _has_answers(run, scorer, complete_only))
    ]
    scored = [
        score_with(scorer, run, None, complete_only, absent_as_miss)
        for run in found
        if not any(run is each for each in empty)
    ]
    if not scored:
        raise RunError(" ".join(["There is no household to score.", *map(empty_note, empty)]))
    everything = scorer.everything
    asked = [asked_of(each.records, everything, absent_as_miss=absent_as_miss) for each in scored]
    shared = asked_of_all(*asked)
    alike = all(own == shared for own in asked)
    ranked = alike or len(shared) >= fewest_households()
    means = [
        each.score.mean if alike else mean_of(scorer.households(each.run.answers, shared).values())
        for each in scored
    ]
    rows = list(zip(scored, means, strict=True))
    if ranked:
        rows.sort(key=lambda row: -round(row[1] or 0, 12))
    notes = [] if alike else [_unequal_note(len(shared), ranked)]
    notes += [*map(empty_note, empty), *(note for each in scored for note in each.summary.caveats)]
    return ModelScores(
        simulated=any(each.simulated for each in scored),
        board_identity=board.identity,
        scoring=scorer.scoring,
        zero_baseline=zero_baseline(shared, scorer),
        absent_as_miss=absent_as_miss,
        ranked=ranked,
        households=len(shared),
        board_households=len(board.households),
        scored_outputs=count_outputs(shared),
        outputs_of_households=sum(len(everything[id]) for id in shared),
        absent_rows=sum(each.summary.absent_rows for each in scored),
        summary=tuple(
            ModelScore(
                **attrs.asdict(each.summary.of_run, recurse=False),
                repeat=each.run.repeat,
                shared_score=mean,
                directory="/".join(each.run.path.parts[-2:]),
            )
            for each, mean in rows
        ),
        caveats=tuple(dict.fromkeys(notes)),
        runs=tuple(each for each, _ in rows),
    )


def write_model_scores(folder: Path, scores: ModelScores) -> Path:
    """Write each model's score files, and those of all together in the folder that is returned."""
    runs = scores.runs
    for run in runs:
        write_score(run)
    folder = joint_results_folder(folder, runs)
    sheets = [(run.run.name, *scored_rows(run)) for run in runs]
    rows = [(label, *row) for label, _, own in sheets for row in own]
    columns = ("model", *sheets[0][1])
    write_csv(folder / "scored_rows.csv", columns, rows, simulated=scores.simulated)
    households = with_scoring(
        ("scenario_id", *(run.run.name for run in runs)),
        [
            (household.id, *(run.score.households.get(household.id) for run in runs))
            for household in runs[0].board.households
        ],
        runs[0],
    )
    write_csv(folder / "household_scores.csv", *households, simulated=scores.simulated)
    write_json(folder / SCORE_FILE, scores.as_json())
    return folder


def joint_results_folder(folder: Path, runs: Sequence[ScoredRun]) -> Path:
    """Where the results of all the runs in a folder are written."""
    return rescored_folder(folder, runs[0].board) if runs[0].rescored else folder


def _has_answers(run: Run, scorer: Scorer, complete_only: bool) -> bool:
    records = [r for r in run.standing if r.status == "complete" or not complete_only]
    return bool(scorer.households({}, asked_of(records, scorer.everything)))


def _unequal_note(shared: int, ranked: bool) -> str:
    households = plural(shared, "household")
    if ranked:
        order = f"They are listed by their scores on what all were asked, in {households}."
    else:
        order = f"They share {households}, too few to rank, and are listed by name."
    return f"The models were not asked the same things, so their own scores do not compare. {order}"
