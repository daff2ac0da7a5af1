"""Do the intervals cover, and do the tests keep their 5%, on scores as skewed as real ones?

Every score here is simulated, from a fixed seed. The baseline is PolicyBench's percentile
bootstrap, on the same samples. Widths and the chance of finding a true effect are given too, since
an interval of 0 to 100 and a test that never finds anything would otherwise look perfect.
"""

import argparse
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diagnose import paired_bootstrap
from diagnose._statistics.bootstrap import DRAWS, SEED
from diagnose._statistics.intervals import bounded_interval
from diagnose._statistics.sample_size import households_needed
from diagnose._statistics.significance import LEVEL, holm, sign_flip_p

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
        assert np.allclose(self.intervals(sample[None])[0], real.arm2_interval)

    def intervals(self, samples: Array, level: float = LEVEL) -> Array:
        return np.quantile(samples @ self._weights.T, [level / 2, 1 - level / 2], axis=1).T

    def finds(self, gains: Array, level: float) -> bool:
        low, high = self.intervals(gains, level).T
        return bool(((low > 1e-12) | (high < -1e-12)).any())


def coverage(households: int, trials: int, bootstrap: Bootstrap) -> None:
    cases = [(model, None) for model in (WITH_TOOL, BY_HAND, REFUSING)]
    for model, other in [*cases, (WITH_TOOL, BY_HAND), (WITH_TOOL, REFUSING)]:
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

    def pairs(models: int) -> Array:
        scores = BY_HAND.scores(hardness(households), (models,))
        return np.array([a - b for a, b in itertools.combinations(scores, 2)])

    studies = {
        "two equal runs": lambda: pairs(2),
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
    print("\n| True difference | Households planned for 80% | Found |")
    power(trials)


if __name__ == "__main__":
    main()
