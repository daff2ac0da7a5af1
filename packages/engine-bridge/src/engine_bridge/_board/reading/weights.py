"""How much each group of outputs counts in a score."""

import math
from collections.abc import Collection
from pathlib import Path

from engine_bridge._board.outputs import PUBLISHED_WEIGHTS
from engine_bridge._board.storage.files import expect_object, found, is_number, quote, read_json
from engine_bridge._errors import BoardError


def read_weights(path: Path, groups: Collection[str]) -> tuple[dict[str, float], list[str]]:
    """A weight for each of `groups` at least, and a warning for each that had none.

    Such a group gets the mean of the others. With none at all, a wrong answer would cost nothing.
    """
    weights = _read(path, groups) if path.exists() else dict(PUBLISHED_WEIGHTS)
    counted = [weight for weight in weights.values() if weight] or [1.0]
    mean = math.fsum(counted) / len(counted)
    unweighted = sorted(set(groups) - set(weights))
    weights |= dict.fromkeys(unweighted, mean)
    if not any(weights[group] for group in groups):
        raise BoardError(f"{path}: every output of the board has a weight of 0")
    return weights, [
        f"{group} has no weight, so it got {mean:.4g}, the mean of the other programs' weights; "
        f"give it one in {path.name}"
        for group in unweighted
    ]


def _read(path: Path, groups: Collection[str]) -> dict[str, float]:
    weights, where = expect_object(read_json(path), str(path)), f"{path}: "
    for key in ("countries", "us", "weights", "household"):
        weights = expect_object(weights.get(key), where + key)
        where += f"{key}."
    for group, weight in weights.items():
        if not is_number(weight) or weight < 0:
            raise BoardError(
                f"{path}: the weight of {quote(group)} must be a number, 0 or more, "
                f"not {found(weight)}"
            )
    # A standard program that is absent is more likely misspelt than meant to get the mean.
    if missing := sorted((PUBLISHED_WEIGHTS.keys() & groups) - weights.keys()):
        raise BoardError(f"{path} has no weight for {', '.join(missing)}; write 0 to ignore one")
    return {group: float(weights[group]) for group in sorted(weights)}
