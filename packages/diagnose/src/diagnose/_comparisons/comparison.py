"""Runs side by side, on the households that they all have."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from diagnose._comparisons.conclusion import conclude
from diagnose._comparisons.effects import ArmEffect, arm_effects
from diagnose._comparisons.entrants import Entrant, entrant_of, household_means, score_shared
from diagnose._comparisons.labels import group_repeats
from diagnose._records.record import RunError
from diagnose._runs.board import Board
from diagnose._runs.run import Run, RunOrPath, run_on
from diagnose._scores import caveats
from diagnose._scores.usage import known_total, recorded_spend
from diagnose._statistics.differences import ScoreDifference, corrected, paired_difference
from diagnose._statistics.significance import SAME, shared_ranks
from diagnose._wording import listed, plural

FORMAT = 1


@attrs.frozen(kw_only=True)
class Comparison:
    """`entrants` are best first. `differences` holds every pair, the higher minus the lower.

    `comparisons` holds each arm against the control arm of the same model. Each of the two lists
    is corrected as a family of its own. `spent_usd` is what the runs cost, on all their households.
    `frontier` has the labels, cheapest first, that nothing cheaper scores as high as.
    """

    format: int = FORMAT
    conclusion: str
    simulated: bool
    board_identity: str
    households: int
    board_households: int
    spent_usd: float | None
    entrants: tuple[Entrant, ...]
    comparisons: tuple[ArmEffect, ...]
    frontier: tuple[str, ...]
    differences: tuple[ScoreDifference, ...] = attrs.field(repr=False)
    damaged_records: tuple[str, ...]
    edited_records: tuple[str, ...]
    caveats: tuple[str, ...]

    @property
    def coverage(self) -> str:
        return f"{self.households:,} of {self.board_households:,} households"


def compare_runs(runs: Iterable[RunOrPath], board: Board, *, control: str = "none") -> Comparison:
    """Rank runs, or their directories, and test each arm against the arm `control`.

    The order of the runs changes no figure. Raises `RunError`.
    """
    found, shared = read_side_by_side(runs, board)
    groups = group_repeats(found)
    entrants, means, outputs = [], {}, 0
    for label, repeats in groups.items():
        scores = [score_shared(run, board, shared) for run in repeats]
        entrants.append(entrant_of(label, repeats, scores, board))
        means[label], outputs = household_means(scores), len(scores[0].rows)
    entrants.sort(key=lambda entrant: (-round(entrant.weighted_exact, 12), entrant.label))
    order = [entrant.label for entrant in entrants]
    pairs = [
        paired_difference(a, means[a], b, means[b]) for a, b in itertools.combinations(order, 2)
    ]
    differences = corrected(pairs)
    ranks = shared_ranks(order, {(d.label, d.against) for d in differences if d.significant})
    entrants = [attrs.evolve(each, rank=rank) for each, rank in zip(entrants, ranks, strict=True)]
    effects = arm_effects(groups, means, control)
    general, simulated = caveats.caveats_of(*found), any(run.simulated for run in found)
    return Comparison(
        conclusion=conclude(entrants, differences, effects, len(shared)),
        simulated=simulated,
        board_identity=board.identity,
        households=len(shared),
        board_households=len(board.households),
        spent_usd=known_total(map(recorded_spend, found)),
        entrants=tuple(entrants),
        comparisons=effects,
        frontier=_frontier(entrants),
        differences=differences,
        damaged_records=tuple(message for run in found for message in run.damaged),
        edited_records=tuple(f"{run.path}: {message}" for run in found for message in run.edited),
        caveats=(
            *general[:simulated],
            *_of_the_pairing(found, groups, shared),
            *_of_the_entrants(entrants, outputs),
            *_of_the_tests(effects or differences),
            *general[simulated:],
        ),
    )


def read_side_by_side(sources: Iterable[RunOrPath], board: Board) -> tuple[list[Run], set[str]]:
    """The runs, and the households that stand in all of them."""
    runs = [run_on(board, source).without_conversations() for source in sources]
    if not runs:
        raise RunError("There are no runs to compare.")
    places = Counter((run.path.resolve(), run.label) for run in runs)
    (((path, _), count),) = places.most_common(1)
    if count > 1:
        raise RunError(f"{path} is given twice, and would pass for a repeat of itself.")
    shared = set.intersection(*({record.scenario_id for record in run.standing} for run in runs))
    if not score_shared(runs[0], board, shared).households:
        raise RunError(f"These runs have no scored household in common. {_shortest(runs)}")
    return runs, shared


def _frontier(best_first: Sequence[Entrant]) -> tuple[str, ...]:
    priced = [(cost, e) for e in best_first if (cost := e.cost_per_household_usd) is not None]
    kept: list[Entrant] = []
    for _, entrant in sorted(priced, key=lambda pair: pair[0]):
        if not kept or entrant.weighted_exact > kept[-1].weighted_exact + SAME:
            kept.append(entrant)
    return tuple(entrant.label for entrant in kept)


def _shortest(runs: Sequence[Run]) -> str:
    every = {record.scenario_id for run in runs for record in run.standing}
    short = sorted(
        (len(run.standing), str(run.path), run.label)
        for run in runs
        if len(run.standing) < len(every)
    )
    if not short:
        return ""
    named = [f"{label} in {path} has {count:,}" for count, path, label in short]
    return (
        f"Of the {len(every):,} households, {listed(named)}. "
        f"Finish that run, or leave it out: --without {short[0][1]}"
    )


def _of_the_pairing(
    runs: Sequence[Run], groups: Mapping[str, Sequence[Run]], shared: set[str]
) -> Iterator[str]:
    every = {record.scenario_id for run in runs for record in run.standing}
    if lacking := len(every - shared):
        yield f"Left out: {plural(lacking, 'household')} that some run lacks. {_shortest(runs)}"
    if len({(run.digest, run.label) for run in runs}) < len(runs):
        yield "Some directories hold the very same records. Copies are not repeats."
    if len({run.conditions.get("engine") for run in runs} - {None}) > 1:
        yield "The runs did not all have the same engine or reform behind the tool."
    if len(groups) > len({(run.label, run.simulated) for run in runs}):
        yield (
            "Some runs of one model and arm were made under different conditions, so they are not "
            "true repeats and are listed apart. Their labels show the difference."
        )
    for label, repeats in groups.items():
        if len(repeats) > 1 and not all(run.board_identity for run in repeats):
            yield f"The runs of {label} are taken for repeats, with no manifest to confirm it."
    if len(groups) < len(runs):
        yield "Where a label has repeats, each household's score is its mean over them."


def _of_the_tests(shown: Sequence[ScoreDifference]) -> Iterator[str]:
    if any(each.significant and each.interval[0] <= 0 <= each.interval[1] for each in shown):
        yield (
            "An interval allows for rare large losses that these households did not show, so it "
            "can reach zero where p is small. The corrected p decides."
        )


def _of_the_entrants(entrants: Sequence[Entrant], outputs: int) -> Iterator[str]:
    for entrant in entrants:
        for run in entrant.runs:
            name = entrant.label + f" in {run.directory}" * (len(entrant.runs) > 1)
            if run.absent_rows:
                yield caveats.absence_note(name, run.absent_rows, outputs)
            if run.rescored:
                yield caveats.rescoring_note(name, run.rescored)
            if run.contamination and run.contamination.households:
                yield caveats.contamination_note(name, run.contamination)
