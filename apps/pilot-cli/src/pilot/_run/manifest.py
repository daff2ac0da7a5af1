"""What one start of a run was asked to do."""

import json
from pathlib import Path
from typing import Any, TypeVar

import attrs
import cattrs

from pilot._errors import UsageError

FORMAT = 1

T = TypeVar("T")


@attrs.frozen
class BoardLocation:
    identity: str
    path: str
    # Seen from the run directory, so that a run and its board can move together.
    relative_path: str


@attrs.frozen(kw_only=True)
class Manifest:
    format: int = FORMAT
    model: str
    arm: str
    label: str
    simulated: bool = False
    board: BoardLocation
    scenarios: tuple[str, ...] = ()
    prompt_source: str = "rendered"
    reform: str | None = None
    engine_fingerprint: str | None = None
    conventions_sha256: str | None = None
    drift_allowed: bool = False
    budget_usd: float | None = None
    card: dict[str, Any] = attrs.Factory(dict)
    versions: dict[str, str] = attrs.Factory(dict)
    tools: list[dict[str, Any]] = attrs.Factory(list)
    limits: dict[str, Any] = attrs.Factory(dict)
    arm_definition: dict[str, Any] = attrs.Factory(dict)
    # Which of the journal's starts this is, from 1.
    start: int | None = None
    # The name of the study that this run is a cell of.
    study: str | None = None


def read_stored(path: Path, kind: type[T]) -> T | None:
    """The value in a file; None for a manifest of PolicyBench's own, which carries no format.

    It is None too for what a power cut leaves of a file that was not synced: less than all of it.
    """
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        return None
    try:
        if "format" not in content:
            return None
        if content["format"] > FORMAT:
            raise UsageError(
                f"{path} has format {content['format']}, and this pilot reads up to {FORMAT}. "
                "Upgrade policybench-pilot."
            )
        return cattrs.structure(content, kind)
    except cattrs.BaseValidationError as error:
        raise UsageError(
            f"{path} is damaged: {'; '.join(cattrs.transform_error(error))}"
        ) from error
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path} is damaged: {error}") from error
