"""Runs side by side: ranked on what all were asked, and each pair tested on what both were."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import attrs

from diagnose._comparisons import caveats, conclusion, reversals
from diagnose._comparisons.effects import ArmEffect, arm_effects, describe_arms
from diagnose._comparisons.endings import explain_by_endings
from diagnose._comparisons.entrants import Entrant, entrant_of
from diagnose._comparisons.groups import Group, read_groups
from diagnose._runs.asked import Coverage, asked_of_all, count_outputs
from diagnose._runs.board import currency_of
from diagnose._runs.run import RunOrPath
from diagnose._scores.caveats import board_notes, empty_note, scoring_notes, with_general_caveats
from diagnose._scores.choices import Scoring, ScoringOptions
from diagnose._scores.conduct.usage import held_spend, known_total, recorded_spend
from diagnose._scores.scoring import Scorer
from diagnose._sources.board.folder import BoardOrPath
from diagnose._statistics.differences import ScoreDifference, corrected
from diagnose._statistics.significance import SAME, fewest_households, shared_ranks
from diagnose._wording import listed, plural

FORMAT = 2
_SAME_USD = 1e-9


@attrs.frozen(kw_only=True)
class Comparison(Coverage):
    """Runs ranked and tested against each other.

    Attributes
    ----------
    households, scored_outputs
        What every run was asked. `planned_households` is what a study meant to ask.
    ranked
        False where that is too little to rank anything. If the runs then differ in what they were
        asked, each entrant is scored on its own households, and they are in the order of labels.
    zero_baseline
        The score of answering zero to everything. None where the entrants each have their own.
    entrants
        Best first.
    comparisons, differences
        Each arm against the `control` arm of its model; and every pair that shares a household,
        the earlier entrant minus the later. Each list is corrected as a family of its own.
    arms
        Each arm's name, and a reader's words for it.
    frontier
        The labels, cheapest first, that no other beats in both score and cost.
    cheapest_of_best
        The cheapest label of the first rank, where the cost of each of them is known.
    spent_usd, held_usd
        What the runs shown cost, on all their households; and the part that is a worst case.
    omitted
        The runs that the caller left out.
    """

    format: int = FORMAT
    conclusion: str
    simulated: bool
    board_identity: str
    currency: str
    scoring: Scoring
    zero_baseline: float | None
    absent_as_miss: bool
    ranked: bool
    households: int
    planned_households: int | None
    board_households: int
    scored_outputs: int
    outputs_of_households: int
    spent_usd: float | None
    held_usd: float
    control: str
    arms: dict[str, str]
    entrants: tuple[Entrant, ...]
    comparisons: tuple[ArmEffect, ...]
    frontier: tuple[str, ...]
    cheapest_of_best: str | None
    differences: tuple[ScoreDifference, ...] = attrs.field(repr=False)
    omitted: tuple[str, ...]
    damaged_records: tuple[str, ...]
    edited_records: tuple[str, ...]
    caveats: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        """What `pilot compare --json` prints."""
        return attrs.asdict(self)


def compare_runs(
    runs: Iterable[RunOrPath],
    board: BoardOrPath,
    *,
    control: str = "none",
    absent_as_miss: bool = False,
    planned_households: int | None = None,
    omitted: Sequence[str] = (),
    notes: Sequence[str] = (),
    **scoring: Unpack[ScoringOptions],
) -> Comparison:
    """Rank runs, or their directories, and test each arm against the arm `control`.

    The order of the runs changes nothing. `absent_as_miss` is as for `score_run`. A study says how
    many households it planned, which runs were `omitted`, and in `notes` what else is unfinished.
    `metric`, `programs` and `weights` are those of `ScoringOptions`. Raises `RunError`.
    """
    scorer = Scorer(board, **scoring)
    groups, empty = read_groups(runs, scorer, absent_as_miss=absent_as_miss)
    by_label = {group.label: group for group in groups}
    found = [run for group in groups for run in group.runs]
    shared, arms = asked_of_all(*(group.asked for group in groups)), describe_arms(groups)
    weighted = len(groups[0].households(shared)[0])
    ranked = weighted >= fewest_households()
    on_shared = ranked or all(group.asked == shared for group in groups)
    parts = {group.label: shared if on_shared else group.asked for group in groups}
    entrants = [entrant_of(group, parts[group.label], arms[group.runs[0].arm]) for group in groups]
    if on_shared:
        entrants.sort(key=lambda entrant: -round(entrant.score, 12))
    pairs = itertools.combinations([by_label[entrant.label] for entrant in entrants], 2)
    differences = corrected([each for ours, theirs in pairs if (each := ours.against(theirs))])
    if ranked:
        entrants = _with_ranks(entrants, differences)
    effects = arm_effects(groups, control, arms)

    counts = [each.households for each in effects] or [weighted]
    basis = _basis(counts, planned_households, entrants, absent_as_miss)
    outputs, of_households = count_outputs(shared), scorer.count_outputs_of(shared)
    # An arm is tested on what its own pair was asked, which may be more than all were.
    if outputs < of_households and (not effects or len(entrants) == 2):
        basis += f" ({outputs:,} of their {of_households:,} outputs)"
    basis = ", ".join(filter(None, [basis, scorer.scoring.words]))
    sentences = _conclude(
        entrants, effects, differences, by_label, basis, any_shared=bool(weighted)
    )
    floor = entrants[0].zero_baseline if on_shared else None
    if floor is not None:
        sentences.append(conclusion.against_the_floor(entrants, floor))

    own = [*scoring_notes(scorer), *notes, *map(empty_note, empty), *board_notes(scorer, shared)]
    if omitted:
        own.append(f"Left out on request, with their cost: {listed(sorted(set(omitted)), 12)}.")
    own += caveats.of_the_coverage(groups, shared, on_shared=on_shared)
    own += caveats.of_the_repeats(groups)
    own += caveats.of_the_effects(effects, by_label)
    for entrant in entrants:
        own += caveats.of_the_runs(by_label[entrant.label], parts[entrant.label])
    own += filter(None, (each.disagreement for each in (*effects, *differences)))
    return Comparison(
        conclusion=" ".join(sentences),
        simulated=any(run.simulated for run in found),
        board_identity=scorer.board.identity,
        currency=currency_of(scorer.board),
        scoring=scorer.scoring,
        zero_baseline=floor,
        absent_as_miss=absent_as_miss,
        ranked=ranked,
        households=len(shared),
        planned_households=planned_households,
        board_households=len(scorer.households),
        scored_outputs=outputs,
        outputs_of_households=of_households,
        spent_usd=known_total(map(recorded_spend, found)),
        held_usd=math.fsum(map(held_spend, found)),
        control=control,
        arms=arms,
        entrants=tuple(entrants),
        comparisons=effects,
        frontier=_frontier(entrants) if on_shared else (),
        cheapest_of_best=_cheapest_of_best(entrants),
        differences=differences,
        omitted=tuple(sorted(set(omitted))),
        damaged_records=tuple(message for run in found for message in run.damaged),
        edited_records=tuple(f"{run.path}: {message}" for run in found for message in run.edited),
        caveats=with_general_caveats([note for note in own if note not in sentences], *found),
    )


def _conclude(
    entrants: Sequence[Entrant],
    effects: Sequence[ArmEffect],
    differences: Sequence[ScoreDifference],
    groups: Mapping[str, Group],
    basis: str,
    *,
    any_shared: bool,
) -> list[str]:
    shown: Sequence[ScoreDifference]
    if effects:
        shown, sentences = effects, conclusion.conclude_on_arms(effects, basis)
        sentences += reversals.of_the_differences(conclusion.with_a_direction(effects), groups)
    elif entrants[0].rank or len(entrants) == 1:
        shown = [each for each in differences if each.label == entrants[0].label]
        sentences = conclusion.conclude_on_ranking(entrants, shown, basis)
        sentences += reversals.of_the_leader(entrants)
    else:
        shown = [each for each in differences if each.significant]
        sentences = conclusion.conclude_unranked(differences, basis if any_shared else None)
        sentences += reversals.of_the_differences(shown, groups)
    sentences += conclusion.too_few_households(effects or differences)
    return sentences + explain_by_endings(shown, groups)


def _with_ranks(entrants: Sequence[Entrant], pairs: Sequence[ScoreDifference]) -> list[Entrant]:
    beats = {each.ahead_and_behind for each in pairs if each.significant}
    ranks = shared_ranks({entrant.label: entrant.score for entrant in entrants}, beats)
    return [attrs.evolve(entrant, rank=ranks[entrant.label]) for entrant in entrants]


def _basis(
    counts: Sequence[int], planned: int | None, entrants: Sequence[Entrant], absent_as_miss: bool
) -> str:
    """The households that a conclusion rests on, such as "8 of the 50 planned households"."""
    fewest, most = min(counts), max(counts)
    if planned and fewest < planned:
        words = f"{most:,} of the {planned:,} planned households"
    else:
        words = plural(most, "household")
    if fewest < most:
        words = f"{fewest:,} to {words}"
    if any(entrant.simulated for entrant in entrants):
        words = f"simulated answers for {words}"
    return f"{words}, with absent rows counted as misses" if absent_as_miss else words


def _frontier(entrants: Sequence[Entrant]) -> tuple[str, ...]:
    priced = sorted(
        (cost, -entrant.score, entrant.label)
        for entrant in entrants
        if (cost := entrant.cost_per_household_usd) is not None
    )

    def is_beaten(cost: float, loss: float) -> bool:
        return any(
            (other_cost < cost - _SAME_USD and other_loss <= loss + SAME)
            or (other_cost <= cost + _SAME_USD and other_loss < loss - SAME)
            for other_cost, other_loss, _ in priced
        )

    return tuple(label for cost, loss, label in priced if not is_beaten(cost, loss))


def _cheapest_of_best(entrants: Sequence[Entrant]) -> str | None:
    best = [entrant for entrant in entrants if entrant.rank == 1]
    if not best or any(entrant.cost_per_household_usd is None for entrant in best):
        return None
    return min(best, key=lambda entrant: round(entrant.cost_per_household_usd or 0, 9)).label
