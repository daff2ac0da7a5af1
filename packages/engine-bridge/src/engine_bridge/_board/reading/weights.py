"""How much each group of outputs counts in a score."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from engine_bridge._board.outputs import PUBLISHED_WEIGHTS
from engine_bridge._board.storage.checking import Object, checked, is_number, load, must
from engine_bridge._errors import BoardError

_Weight = Annotated[float, must("a number, 0 or more", lambda v: is_number(v) and v >= 0)]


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
    found, where = load(path, Object), f"{path}: "
    for key in ("countries", "us", "weights"):
        found = checked(found.get(key), Object, where + key)
        where += f"{key}."
    weights = checked(found.get("household"), dict[str, _Weight], f"{where}household")
    # A standard program that is absent is more likely misspelt than meant to get the mean.
    if missing := sorted((PUBLISHED_WEIGHTS.keys() & groups) - weights.keys()):
        raise BoardError(f"{path} has no weight for {', '.join(missing)}; write 0 to ignore one")
    return {group: float(weights[group]) for group in sorted(weights)}
