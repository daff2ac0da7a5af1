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
