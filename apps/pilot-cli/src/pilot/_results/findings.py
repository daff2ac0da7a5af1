"""What several runs come to together."""

from typing import Any

import attrs

from diagnose import Comparison, SuspectReference
from pilot._results.opening import warn_of_records


@attrs.frozen(kw_only=True)
class SharedCause:
    """`score_cost` is its mean over the runs of `arm`, from 0 to 1."""

    arm: str
    label: str
    blame: str
    models: int
    misses: int
    score_cost: float


@attrs.frozen(kw_only=True)
class RunLink:
    """`report` is seen from the page that links to it."""

    label: str
    directory: str
    weighted_exact: float
    misses: int
    report: str


@attrs.frozen(kw_only=True)
class Findings:
    """What a study or a predictions file found. `causes` are dearest first; `path` is its page."""

    name: str
    comparison: Comparison
    causes: tuple[SharedCause, ...]
    suspects: tuple[SuspectReference, ...]
    undiagnosed: tuple[str, ...]
    runs: tuple[RunLink, ...]
    path: str

    def as_json(self) -> dict[str, Any]:
        content = attrs.asdict(self)
        return {**content.pop("comparison"), **content}

    def warn_of_gaps(self) -> int:
        compared = self.comparison
        return warn_of_records(compared.damaged_records, compared.edited_records, self.undiagnosed)
