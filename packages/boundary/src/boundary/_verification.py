"""The installed verifier, with its report as a value."""

import os
import re
from pathlib import Path
from typing import Literal

from attrs import frozen
from cattrs import structure

from boundary import _verifier
from boundary._errors import BoundaryError
from boundary._summary import Summary


@frozen(kw_only=True)
class Verification:
    """What the verifier found.

    Attributes
    ----------
    status
        ``"incomplete"``: what is there holds, but the run was not finished.
    faults, warnings
        Each begins with the name of a file.
    reference
        Whether this is the frozen reference protocol on its own model, with no departure.
    summary
        Recomputed from the raw bytes; None if there is a fault. For an incomplete run it covers
        the trials in the chain.
    lines
        The report as ``verify.py`` prints it.
    """

    status: Literal["verified", "incomplete", "failed"]
    faults: tuple[str, ...]
    warnings: tuple[str, ...]
    reference: bool = False
    summary: Summary | None
    lines: tuple[str, ...]


def verify(folder: str | os.PathLike[str], *, expect_head: str | None = None) -> Verification:
    """Check a folder of evidence. Nothing in it is executed or changed.

    `expect_head` is the head of its chain as published elsewhere.
    """
    if expect_head is not None and not re.fullmatch(r"[0-9a-f]{64}", expect_head.strip().lower()):
        raise BoundaryError("The expected head must be a whole SHA-256: 64 hexadecimal digits.")
    report = _verifier.verify(Path(folder), expect_head)
    return structure({**report, "lines": _verifier.report_lines(report)}, Verification)
