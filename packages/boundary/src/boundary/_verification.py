"""Verifying a folder of evidence with the installed copy of the verifier."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import asdict, field, frozen
from cattrs import structure

from boundary._errors import BoundaryError
from boundary._results.summary import Summary
from boundary._verifier import check, report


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
    endpoint
        The server that answered, without its path.
    first_error
        The cause of the first trial that was lost, in the server's words.
    design
        A hash of each part of what the model was asked. Runs of one protocol have equal ones.
    """

    status: Literal["verified", "incomplete", "failed"]
    faults: tuple[str, ...]
    warnings: tuple[str, ...]
    reference: bool = False
    summary: Summary | None
    lines: tuple[str, ...]
    endpoint: str = ""
    first_error: str | None = None
    design: Mapping[str, str] = field(factory=dict)

    def as_json(self) -> dict[str, Any]:
        return asdict(self, filter=lambda each, _: each.name not in ("lines", "design"))


def verify(folder: str | os.PathLike[str], *, expect_head: str | None = None) -> Verification:
    """Check a folder of evidence. Nothing in it is executed or changed.

    `expect_head` is the head of its chain as published elsewhere.
    """
    if expect_head is not None and not re.fullmatch(r"[0-9a-f]{64}", expect_head.strip().lower()):
        raise BoundaryError("The expected head must be a whole SHA-256: 64 hexadecimal digits.")
    found = check.verify(Path(folder), expect_head)
    return structure({**found, "lines": report.report_lines(found)}, Verification)
