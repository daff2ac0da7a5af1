"""Which runs are repeats of each other, and a label for each group that tells it from the rest."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence

from diagnose._records.record import UNKNOWN_MODEL
from diagnose._runs.conditions import NOT_ALWAYS_RECORDED
from diagnose._runs.run import Run
from diagnose._scores.graded_run import GradedRun

_LONGEST_VALUE = 32


def group_repeats(runs: Sequence[GradedRun]) -> dict[str, list[GradedRun]]:
    """Runs are repeats only if their model, arm and conditions are all equal."""
    namesakes, groups = defaultdict(list), defaultdict(list)
    for each in runs:
        run = each.run
        name = f"{run.label} ({run.path})" if run.model == UNKNOWN_MODEL else run.label
        namesakes[f"{name} (simulated)" if run.simulated else name].append(each)
    for name, alike in namesakes.items():
        differing = differing_conditions([each.run for each in alike])
        for each in alike:
            shown = ", ".join(_shown(key, each.run.conditions.get(key)) for key in differing)
            groups[f"{name} [{shown}]" if shown else name].append(each)
    return groups


def differing_conditions(runs: Sequence[Run]) -> list[str]:
    names = sorted({name for run in runs for name in run.conditions})
    return [name for name in names if _differs(name, [run.conditions.get(name) for run in runs])]


def _differs(name: str, values: list[object]) -> bool:
    if name in NOT_ALWAYS_RECORDED:
        values = [value for value in values if value is not None]
    return any(value != values[0] for value in values)


def _shown(name: str, value: object) -> str:
    if value is None:
        return f"no {name}"
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    if len(text) > _LONGEST_VALUE:
        # Two long values may begin alike, and their labels must still differ.
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
        text = f"{text[:12]}...#{digest}" if isinstance(value, str) else f"#{digest}"
    return f"{name}={text}"
