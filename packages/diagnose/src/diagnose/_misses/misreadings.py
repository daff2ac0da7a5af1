"""Name what the engine made of the inputs that caused a miss, where it misread them."""

import attrs

from diagnose._misses.categories import Miss
from diagnose._protocols import Evaluator, Reviewing


def with_misreadings(miss: Miss, arguments: str, evaluator: Evaluator) -> Miss:
    """Only the inputs of a repair are asked about: a misreading of any other changed nothing."""
    why = miss.attribution
    if why is None or not isinstance(evaluator, Reviewing):
        return miss
    causes = {name for repair in why.causes for name in repair}
    inputs = sorted({d.input.rpartition(".")[2] for d in why.differences if d.name in causes})
    try:
        found = tuple(evaluator.misreadings(arguments, inputs)) if inputs else ()
    except ValueError:
        # Another calculator accepted the call, and may have read it otherwise.
        return miss
    return attrs.evolve(miss, misreadings=found, explanation=" ".join([miss.explanation, *found]))
