"""Which of a board's conventions move a reference."""

from collections.abc import Mapping

import attrs

from diagnose._hypotheses.slips import Working
from diagnose._protocols import Derivation, Deriving, Household, WhatIf
from diagnose._scores.hits import hits

# Every parameter of the engine is beneath this path.
_ALL = "gov"


@attrs.frozen
class ConventionEffect:
    #: The label of each parameter that moves the reference, by its path.
    paths: Mapping[str, str]
    #: The output without any of the conventions, and the what-if that gives it.
    without: float
    what_if: WhatIf


def convention_effects(
    household: Household, evaluator: Deriving, derivations: Mapping[str, Derivation]
) -> dict[str, ConventionEffect]:
    """By output, for those whose reference is no hit on the engine without the conventions."""
    outputs = {output.key: output for output in household.outputs}
    read: dict[str, dict[str, str]] = {}
    for key, derivation in derivations.items():
        working = Working(derivation)
        parameters = (each for step in (*working.live, working.result) for each in step.parameters)
        if labels := {each.path: each.label for each in parameters if each.convention}:
            read[key] = labels
    if not read:
        return {}
    paths = [_ALL, *dict.fromkeys(path for labels in read.values() for path in labels)]
    variables = list(dict.fromkeys(outputs[key].variables[0] for key in read))
    found = evaluator.what_if(dict(household.situation), list(map(_without, paths)), variables)
    values = {path: evaluation.values for path, evaluation in zip(paths, found, strict=True)}
    effects = {}
    for key, labels in read.items():
        output, reference = outputs[key], household.references[key]
        results = {path: output.read(values[path], output.person) for path in (_ALL, *labels)}
        moved = {
            path: result
            for path, result in results.items()
            if result is not None and not hits(result, reference, binary=output.binary)
        }
        if _ALL in moved:
            # Several may each move it by less than a dollar.
            moving = {path: label for path, label in labels.items() if path in moved} or labels
            effects[key] = ConventionEffect(moving, moved[_ALL], _without(_ALL))
    return effects


def _without(path: str) -> WhatIf:
    return {"parameters": [{"path": path, "conventions": False}]}
