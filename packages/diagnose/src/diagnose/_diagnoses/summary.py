"""A diagnosis as it is stored, in diagnosis.json.

Fields have only been added since the first release, each with a default, so the format is still 1.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from diagnose._diagnoses.diagnosed_run import fingerprint_of
from diagnose._diagnoses.suspects import SuspectReference
from diagnose._differences.differences import Difference
from diagnose._differences.side_by_side import Line
from diagnose._protocols import Evaluator
from diagnose._records.record import FORMAT, RecordError, RunError, load_json
from diagnose._scores.scored_run import ScoredRun
from diagnose._working.figures import Figure


@attrs.frozen(kw_only=True)
class MissRow:
    """A `Miss` with its place in a run, and its attribution or marking laid flat.

    `id` is `scenario_id:variable`, with `model:` before it in a summary of several runs.
    """

    id: str
    model: str = ""
    scenario_id: str
    state: str
    variable: str
    binary: bool = False
    program: str
    reference: float
    answer: float | None
    tool_value: float | None = None
    category: str
    blame: str = "model"
    score_cost: float
    explanation: str
    detail: str = ""
    undiagnosed: str | None = None
    mistakes: tuple[str, ...] = ()
    misreadings: tuple[str, ...] = ()
    answering_call: int | None = None
    answering_call_role: str | None = None
    submitted_matches: list[str] | None = None
    read_instead: str | None = None
    holding_board_values: list[float | None] | None = None
    board_output_on_situation: float | None = None
    ambiguous: bool = False
    minimal_repairs: list[list[str]] | None = None
    search_complete: bool | None = None
    dollar_shares: dict[str, float] | None = None
    shares_sampled: bool | None = None
    gap: float | None = None
    witness: dict[str, Any] | None = attrs.field(default=None, repr=False)
    single_causes: list[str] | None = None
    all_differences_fix_it: bool | None = None
    necessary_inputs: list[str] | None = None
    mapping_kind: str | None = None
    entered_as: list[str] | None = None
    entered_as_candidates: list[str] | None = None
    differences: tuple[Difference, ...] = ()
    comparison: tuple[Line, ...] = attrs.field(default=(), repr=False)
    finding: str | None = None
    figures: tuple[Figure, ...] | None = None
    steps: tuple[Figure, ...] | None = None
    remainder: float | None = None
    remainder_arises: str | None = None
    chance: float | None = None
    others: tuple[str, ...] | None = None
    conventions: dict[str, str] | None = None
    assumed: dict[str, str] | None = None
    test: str | None = None


@attrs.frozen(kw_only=True)
class CauseRow:
    """A `Cause`, with the numbers of its misses, households and models."""

    cause: str
    label: str
    blame: str
    score_cost: float
    misses: int
    households: int
    models: int = 1
    miss_ids: tuple[str, ...] = attrs.field(repr=False)


@attrs.frozen(kw_only=True)
class LuckCount:
    """The lucky answers and their households; then those that the difference could have moved."""

    answers: int
    households: int
    exposed_answers: int | None = None
    exposed_households: int | None = None


@attrs.frozen(kw_only=True)
class FidelityRow:
    """How true one household was in the model's main call. Without one, it is not `compared`."""

    model: str = ""
    scenario_id: str
    compared: bool
    differences: tuple[Difference, ...]
    misses: int
    lucky_outputs: tuple[str, ...]
    exposed_outputs: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class DiagnosisSummary:
    """The content of diagnosis.json, for one run or several.

    `undiagnosed` has a message for each household where the engine could not be asked, and
    `absent_rows` counts the outputs for which a predictions file had no row. `findings` counts
    the marked misses. `why` holds their references' derivations, by `scenario_id:variable`.
    """

    format: int = FORMAT
    label: str
    models: tuple[str, ...] = ()
    simulated: bool
    board_identity: str
    records_digest: str
    engine_fingerprint: str | None = None
    households: int
    waiting: int
    absent_rows: int = 0
    damaged: tuple[str, ...]
    undiagnosed: tuple[str, ...] = ()
    categories: Mapping[str, int]
    findings: Mapping[str, int] = attrs.Factory(dict)
    causes: tuple[CauseRow, ...]
    suspects: tuple[SuspectReference, ...] = ()
    luck: LuckCount
    misses: tuple[MissRow, ...] = attrs.field(repr=False)
    fidelity: tuple[FidelityRow, ...] = attrs.field(repr=False)
    why: Mapping[str, str] = attrs.field(factory=dict, repr=False)

    def holds_for(self, scored: ScoredRun, evaluator: Evaluator) -> bool:
        """Whether it is whole, and of these records, this board, and this engine and its law."""
        stamp = (self.records_digest, self.board_identity)
        return (
            not self.undiagnosed
            and stamp == (scored.run.digest, scored.board.identity)
            and self.engine_fingerprint == fingerprint_of(evaluator)
        )


def read_diagnosis(path: str | os.PathLike[str]) -> DiagnosisSummary:
    """Read a diagnosis.json of this or any earlier release. Raises `RunError`."""
    import cattrs.preconf.json

    try:
        converter = cattrs.preconf.json.make_converter()
        return converter.structure(load_json(Path(path)), DiagnosisSummary)
    except RecordError as error:
        raise RunError(str(error)) from error
    except cattrs.BaseValidationError as error:
        problem = cattrs.transform_error(error)[0]
    except (OSError, ValueError, RecursionError) as error:
        problem = str(error)
    raise RunError(f"{path} is damaged: {problem}. `pilot diagnose` writes it again.")
