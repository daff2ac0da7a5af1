"""The scores of all the models of a predictions file, together."""

from collections.abc import Iterable
from typing import Any, Unpack

import attrs

from diagnose._records.record import RunError
from diagnose._runs.asked import Coverage, asked_of_all, count_outputs
from diagnose._runs.run import RunOrPath
from diagnose._scores.caveats import empty_note
from diagnose._scores.choices import Scoring, ScoringOptions
from diagnose._scores.graded_run import frozen_baseline
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.scoring import Scorer
from diagnose._scores.summary import FORMAT, ArmSummary, stored_arm
from diagnose._sources.board.folder import BoardOrPath
from diagnose._statistics.significance import fewest_households
from diagnose._wording import plural


@attrs.frozen(kw_only=True)
class ModelScore(ArmSummary):
    """One model's score on all that it was asked, and on what every model was asked."""

    repeat: str | None
    shared_score: float | None
    directory: str


@attrs.frozen(kw_only=True)
class ModelScores(Coverage):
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
    scorer, scored, empty = Scorer(board, **scoring), [], []
    rules = {"absent_as_miss": absent_as_miss, "complete_only": complete_only}
    found = (ScoredRun.of(run, scorer, **rules) for run in runs)
    for own in sorted(found, key=lambda own: own.run.name):
        if own.households(own.asked):
            scored.append(attrs.evolve(own, baseline=frozen_baseline(own)))
        else:
            empty.append(empty_note(own.run))
    if not scored:
        raise RunError(" ".join(["There is no household to score.", *empty]))
    shared = asked_of_all(*(each.asked for each in scored))
    alike = all(each.asked == shared for each in scored)
    if ranked := alike or len(shared) >= fewest_households():
        scored.sort(key=lambda each: -round(each.mean(shared) or 0, 12))
    notes = [] if alike else [_unequal_note(len(shared), ranked)]
    by_name = sorted(scored, key=lambda each: each.run.name)
    notes += [*empty, *(note for each in by_name for note in each.summary.caveats)]
    return ModelScores(
        simulated=any(each.simulated for each in scored),
        board_identity=scorer.board.identity,
        scoring=scorer.scoring,
        zero_baseline=scorer.zeros.mean(shared),
        absent_as_miss=absent_as_miss,
        ranked=ranked,
        households=len(shared),
        board_households=len(scorer.households),
        scored_outputs=count_outputs(shared),
        outputs_of_households=scorer.count_outputs_of(shared),
        absent_rows=sum(each.absent_rows for each in scored),
        summary=tuple(
            ModelScore(
                **attrs.asdict(each.summary.of_run, recurse=False),
                repeat=each.run.repeat,
                shared_score=each.mean(shared),
                directory="/".join(each.run.path.parts[-2:]),
            )
            for each in scored
        ),
        caveats=tuple(dict.fromkeys(notes)),
        runs=tuple(scored),
    )


def _unequal_note(shared: int, ranked: bool) -> str:
    households = plural(shared, "household")
    if ranked:
        order = f"They are listed by their scores on what all were asked, in {households}."
    else:
        order = f"They share {households}, too few to rank, and are listed by name."
    return f"The models were not asked the same things, so their own scores do not compare. {order}"
