"""Do the intervals cover, and do the tests keep their 5%, on scores as skewed as real ones?

Every score here is simulated, from a fixed seed. The baseline is PolicyBench's percentile
bootstrap, on the same samples. Widths and the chance of finding a true effect are given too, since
an interval of 0 to 100 and a test that never finds anything would otherwise look perfect.
"""

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diagnose import Record, Run, compare_runs, paired_bootstrap
from diagnose._statistics.bootstrap import DRAWS, SEED
from diagnose._statistics.differences import p_of_repeats
from diagnose._statistics.intervals import bounded_interval
from diagnose._statistics.sample_size import households_needed
from diagnose._statistics.sign_flip import sign_flip_p
from diagnose._statistics.significance import LEVEL, holm

Array = NDArray[np.float64]
SIZES = (20, 100)
MODELS, ARMS, REPEATS = 12, 3, 3
random = np.random.default_rng(20261227)


class Model(NamedTuple):
    """It misses in a share of households, and then loses a draw of `loss`, of mean `mean_loss`."""

    name: str
    misses: float
    loss: Callable[[tuple[int, ...]], Array]
    mean_loss: float

    @property
    def score(self) -> float:
        return 1 - self.misses * self.mean_loss

    def scores(self, hardness: Array, runs: tuple[int, ...] = ()) -> Array:
        """Hard households are hard for every run, as on a real board."""
        shape = (*runs, len(hardness))
        return 1 - self.loss(shape) * (random.random(shape) < self.misses * hardness)


def an_output_or_two(shape: tuple[int, ...]) -> Array:
    return random.beta(2, 9, shape)


WITH_TOOL = Model("with the tool", 0.04, an_output_or_two, 2 / 11)
BY_HAND = Model("without it", 0.27, an_output_or_two, 2 / 11)
REFUSING = Model("all or nothing", 0.03, np.ones, 1)
# It always misses the same output, so every household that differs does so by the same amount.
ONE_OUTPUT = Model("one output or none", 0.27, lambda shape: np.full(shape, 0.25), 0.25)


def hardness(households: int) -> Array:
    """Of mean 1, and under 3.6, so that no chance of a miss passes 1."""
    return 3.6 * random.beta(0.5, 1.3, households)


class Bootstrap:
    """`paired_bootstrap`'s own draws, made once, so that thousands of samples can share them."""

    def __init__(self, households: int) -> None:
        drawn = np.random.default_rng(SEED).integers(0, households, (DRAWS, households))
        self._weights = np.array([np.bincount(row, minlength=households) for row in drawn])
        self._weights = self._weights / households
        sample = random.random(households)
        real = paired_bootstrap({f"{n:04}": value for n, value in enumerate(sample)})
        assert np.allclose(self.intervals(sample[None])[0], real.interval)

    def intervals(self, samples: Array, level: float = LEVEL) -> Array:
        return np.quantile(samples @ self._weights.T, [level / 2, 1 - level / 2], axis=1).T

    def finds(self, gains: Array, level: float) -> bool:
        """Whether an interval leaves out zero: too few draws fall at it or on its far side."""
        means = gains @ self._weights.T
        sides = (means <= 1e-12).sum(axis=1), (means >= -1e-12).sum(axis=1)
        return bool((np.minimum(*sides) < DRAWS * level / 2).any())


def coverage(households: int, trials: int, bootstrap: Bootstrap) -> None:
    cases = [(model, None) for model in (WITH_TOOL, BY_HAND, REFUSING, ONE_OUTPUT)]
    pairs = [(WITH_TOOL, BY_HAND), (WITH_TOOL, REFUSING), (ONE_OUTPUT, ONE_OUTPUT)]
    for model, other in [*cases, *pairs]:
        truth = model.score - (other.score if other else 0)
        boards = [hardness(households) for _ in range(trials)]
        samples = np.array([model.scores(b) - (other.scores(b) if other else 0) for b in boards])
        ours = np.array([bounded_interval(list(s), -1 if other else 0) for s in samples])
        cells = [
            f"{np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])):.1%} "
            f"| {100 * np.mean(ends[:, 1] - ends[:, 0]):.1f}"
            for ends in (ours, bootstrap.intervals(samples))
        ]
        name = model.name + (f", minus {other.name}" if other else "")
        print(f"| {name} | {100 * truth:.1f} | {households} | {' | '.join(cells)} |")


def findings(households: int, trials: int, bootstrap: Bootstrap) -> None:
    def arms(tool: Model) -> Array:
        board = hardness(households)
        control = BY_HAND.scores(board, (MODELS, 1, REPEATS)).mean(axis=2)
        others = tool.scores(board, (MODELS, ARMS - 1, REPEATS)).mean(axis=2)
        return (others - control).reshape(-1, households)

    def pairs(models: int, model: Model = BY_HAND) -> Array:
        scores = model.scores(hardness(households), (models,))
        return np.array([a - b for a, b in itertools.combinations(scores, 2)])

    studies = {
        "two equal runs": lambda: pairs(2),
        "two equal runs, with equal differences": lambda: pairs(2, ONE_OUTPUT),
        f"{MODELS} equal models ranked": lambda: pairs(MODELS),
        f"{MODELS} models in {ARMS} arms of no effect": lambda: arms(BY_HAND),
        "the same with a true effect (higher is better)": lambda: arms(WITH_TOOL),
    }
    for name, study in studies.items():
        found = np.mean(
            [
                (
                    min(holm([sign_flip_p(list(each)) for each in gains])) <= LEVEL,
                    bootstrap.finds(gains, LEVEL),
                    bootstrap.finds(gains, LEVEL / len(gains)),
                )
                for gains in (study() for _ in range(trials))
            ],
            axis=0,
        )
        print(f"| {name} | {households} | {' | '.join(f'{share:.1%}' for share in found)} |")


def unequal_repeats(households: int, trials: int) -> None:
    """Five repeats against one. The baseline is the sign-flip test on the means alone."""
    for name, (many, once) in {
        "equal models that seldom miss": (WITH_TOOL, WITH_TOOL),
        "equal models that often miss": (BY_HAND, BY_HAND),
        "a true difference (higher is better)": (WITH_TOOL, BY_HAND),
    }.items():
        found = []
        for _ in range(trials):
            board = hardness(households)
            ours, theirs = many.scores(board, (5,)), once.scores(board, (1,))
            plain = sign_flip_p(list(ours.mean(axis=0) - theirs[0]))
            found.append((p_of_repeats(ours.tolist(), theirs.tolist()) <= LEVEL, plain <= LEVEL))
        cells = " | ".join(f"{share:.1%}" for share in np.mean(found, axis=0))
        print(f"| {name} | {households} | {cells} |")


def unequal_coverage(trials: int, size: int = 100) -> None:
    """Whole comparisons of models that were asked different parts of one board.

    The baseline is PolicyBench's rule, by which all that is absent is a miss.
    """
    outputs = [SimpleNamespace(key=key, binary=False, group=key) for key in ("tax", "snap")]
    references = {"tax": 100.0, "snap": 100.0}
    households = [
        SimpleNamespace(id=f"{n:03}", outputs=outputs, references=references, excluded=())
        for n in range(size)
    ]
    board = SimpleNamespace(identity="board", households=households, weights={"tax": 1, "snap": 3})

    def run(name: str, model: Model, share_asked: float, hard: Array) -> Run:
        missed = model.scores(hard) < 1
        records = (
            Record(
                scenario_id=households[n].id,
                status="complete",
                model=name,
                arm="none",
                predictions=references | ({"tax": 0.0} if missed[n] else {}),
            )
            for n in np.sort(random.permutation(size)[: round(share_asked * size)])
        )
        return Run(path=Path(name), records=tuple(records), digest=name)

    better = ONE_OUTPUT._replace(misses=0.04)
    for name, entered in {
        "equal models asked 100, 80 and 50": [(ONE_OUTPUT, share) for share in (1, 0.8, 0.5)],
        "equal models asked 26 and 90": [(ONE_OUTPUT, share) for share in (0.26, 0.9)],
        "a better model asked 50, a worse 100": [(better, 0.5), (ONE_OUTPUT, 1)],
    }.items():
        truth = {str(n): model.score for n, (model, _) in enumerate(entered)}
        results = []
        for _ in range(trials):
            hard = hardness(size)
            runs = [run(str(n), *each, hard) for n, each in enumerate(entered)]
            for rule in (False, True):
                found = compare_runs(runs, board, absent_as_miss=rule).differences
                gaps = [(each, truth[each.label] - truth[each.against]) for each in found]
                shown = [each.difference * gap > 0 for each, gap in gaps if each.significant]
                covered = [each.interval[0] <= gap <= each.interval[1] for each, gap in gaps]
                results.append((not all(shown), any(shown), np.mean(covered)))
        shares = np.reshape(results, (trials, -1)).mean(axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")


def power(trials: int) -> None:
    for better in (WITH_TOOL, BY_HAND._replace(misses=0.16)):

        def gains(households: int, better: Model = better) -> Array:
            board = hardness(households)
            return better.scores(board) - BY_HAND.scores(board)

        difference = better.score - BY_HAND.score
        needed = households_needed(difference, float(gains(200_000).var()))
        found = np.mean([sign_flip_p(list(gains(needed))) <= LEVEL for _ in range(trials)])
        print(f"| {100 * difference:.1f} | {needed} | {found:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    bootstraps = {households: Bootstrap(households) for households in SIZES}
    print(f"Simulated, {trials:,} trials a row.\n")
    print("| Mean of | Truth | Households | Covered | Width | Bootstrap: covered | Width |")
    for households, bootstrap in bootstraps.items():
        coverage(households, trials, bootstrap)
    print("\n| Study | Households | Reports a finding | Bootstrap | Bootstrap with Bonferroni |")
    for households, bootstrap in bootstraps.items():
        findings(households, trials, bootstrap)
    print("\n| Five repeats against one | Households | Reports a finding | On the means alone |")
    for households in SIZES:
        unequal_repeats(households, trials)
    print("\n| Coverage | False finding | True one | Covered | The same three, absent as miss |")
    unequal_coverage(trials)
    print("\n| True difference | Households planned for 80% | Found |")
    power(trials)


if __name__ == "__main__":
    main()
