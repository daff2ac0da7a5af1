"""When an answer counts as right."""

TOLERANCE_USD = 1.0
# In binary floating point 2.14 - 1.14 is a shade over 1, and the tolerance is inclusive.
FLOAT_SLACK = 1e-9


def hits(answer: float | None, reference: float, *, binary: bool = False) -> bool:
    """An amount hits within $1, inclusive; a binary only as exactly 0 or 1; no answer never."""
    if answer is None:
        return False
    if binary:
        return answer in (0, 1) and answer == reference
    return abs(answer - reference) <= TOLERANCE_USD + FLOAT_SLACK


def is_right(
    answer: float | None, reference: float, accepted: float | None, *, binary: bool
) -> bool:
    """Whether it hits the reference, or the second value that a ruling has `accepted`."""
    values = (reference,) if accepted is None else (reference, accepted)
    return any(hits(answer, each, binary=binary) for each in values)
