"""The diagnosis of one or more runs, and the layout in which diagnosis.json holds it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from diagnose._diagnoses.causes import Cause, rank_across
from diagnose._diagnoses.stamps import diagnoser, fingerprint_of, records_digest
from diagnose._diagnoses.suspects import SuspectReference, find_suspects
from diagnose._explanations.marking import Marking
from diagnose._explanations.readings import Reading
from diagnose._misses.miss import Diagnosis, Miss
from diagnose._protocols import Evaluator
from diagnose._repairs.attribution import Attribution
from diagnose._scores.scored_run import ScoredRun

FORMAT = 2

_NO_EVIDENCE = dict.fromkeys([*attrs.fields_dict(Attribution), *attrs.fields_dict(Marking)])
# A derivation is stored once for all models, and a situation is in the record.
_NOT_IN_A_ROW = ("key", "calls", "attribution", "marking", "why", "situation", "engine_value")


@attrs.frozen(kw_only=True)
class LuckCount:
    """The lucky answers and their households; then those that the difference could have moved."""

    answers: int
    households: int
    exposed_answers: int | None = None
    exposed_households: int | None = None


@attrs.frozen(kw_only=True)
class DiagnosisSummary:
    """All that is known of the misses of one run, or of several on one board.

    `models` has each run's label, and `diagnoses` an entry for each run and household. `waiting`
    counts the households that wait for another start, and `absent_rows` the outputs for which a
    predictions file had no row. `damaged` has a message for each record that was skipped, and
    `undiagnosed` for each household where the engine could not be asked.

    The last four fields say what it was made from, and `holds_for` compares them.
    """

    models: tuple[str, ...]
    simulated: bool
    diagnoses: tuple[Diagnosis, ...] = attrs.field(repr=False)
    causes: tuple[Cause, ...]
    suspects: tuple[SuspectReference, ...] = ()
    luck: LuckCount

    waiting: int
    absent_rows: int = 0
    damaged: tuple[str, ...]
    undiagnosed: tuple[str, ...] = ()

    board_identity: str
    records_digest: str
    engine_fingerprint: str | None = None
    diagnoser: str | None = None

    @property
    def label(self) -> str:
        return self.models[0] if len(self.models) == 1 else f"{len(self.models)} models"

    @property
    def misses(self) -> tuple[Miss, ...]:
        return tuple(miss for diagnosis in self.diagnoses for miss in diagnosis.misses)

    @property
    def unexplained(self) -> tuple[Miss, ...]:
        """The misses that have no cause."""
        caused = {(miss.model, miss.id) for cause in self.causes for miss in cause.misses}
        return tuple(miss for miss in self.misses if (miss.model, miss.id) not in caused)

    @property
    def readings(self) -> tuple[Reading, ...]:
        """Every reading that was checked, with what came of it."""
        return tuple(each for miss in self.misses if miss.marking for each in miss.marking.readings)

    @property
    def households(self) -> int:
        return len({diagnosis.scenario_id for diagnosis in self.diagnoses})

    @property
    def categories(self) -> Mapping[str, int]:
        """The number of misses in each category, commonest first."""
        return dict(Counter[str](miss.category for miss in self.misses).most_common())

    @property
    def findings(self) -> Mapping[str, int]:
        """The number of marked misses with each finding, commonest first."""
        return dict(Counter(miss.finding for miss in self.misses if miss.finding).most_common())

    def holds_for(self, scored: ScoredRun, evaluator: Evaluator) -> bool:
        """Whether it is whole, and of these answers, this board, this engine and this code."""
        return (
            not self.undiagnosed
            and self.diagnoser == diagnoser()
            and self.board_identity == scored.board.identity
            and self.records_digest == records_digest([scored])
            and self.engine_fingerprint == fingerprint_of(evaluator)
        )

    def as_json(self) -> dict[str, Any]:
        """The content of diagnosis.json, in which each miss and its evidence are one flat row."""
        fields = attrs.asdict(self, filter=lambda f, _: f.name not in ("diagnoses", "causes"))
        return {
            "format": FORMAT,
            "label": self.label,
            "households": self.households,
            "categories": self.categories,
            "findings": self.findings,
            **fields,
            "causes": [self._cause_row(cause) for cause in self.causes],
            "misses": [{"id": self._id(miss), **_miss_row(miss)} for miss in self.misses],
            "fidelity": [_household_row(diagnosis) for diagnosis in self.diagnoses],
            "why": {m.id: m.marking.why for m in self.misses if m.marking and m.marking.why},
        }

    def _id(self, miss: Miss) -> str:
        return f"{miss.model}:{miss.id}" if len(self.models) > 1 else miss.id

    def _cause_row(self, cause: Cause) -> dict[str, Any]:
        return {
            "cause": cause.name,
            "label": cause.label,
            "blame": cause.blame,
            "kind": cause.kind,
            "provision": cause.provision,
            "gain": cause.gain,
            "score_cost": cause.score_cost,
            "mended": None if cause.gain is None else len(cause.mended),
            "misses": len(cause.misses),
            "households": cause.households,
            "models": len(cause.models),
            "miss_ids": [self._id(miss) for miss in cause.misses],
            "mended_ids": [self._id(miss) for miss in cause.mended],
        }


def shared_causes(summaries: Sequence[DiagnosisSummary]) -> list[Cause]:
    """The causes across runs that were diagnosed apart. Give the runs of one arm."""
    return rank_across([summary.causes for summary in summaries])


def shared_suspects(runs: Sequence[tuple[ScoredRun, DiagnosisSummary]]) -> list[SuspectReference]:
    """The suspects across runs that were diagnosed apart, each given with its own summary."""
    misses = (miss for _, summary in runs for miss in summary.misses)
    return find_suspects([scored for scored, _ in runs], misses)


def _miss_row(miss: Miss) -> dict[str, Any]:
    own = attrs.asdict(miss, filter=lambda field, _: field.name != "readings")
    evidence = own["attribution"] or own["marking"] or {"gap": miss.gap}
    row = {**_NO_EVIDENCE, **evidence, **own["calls"], **own, "variable": miss.key}
    row["readings"] = [each.as_json() for each in miss.marking.readings] if miss.marking else None
    return {name: value for name, value in row.items() if name not in _NOT_IN_A_ROW}


def _household_row(diagnosis: Diagnosis) -> dict[str, Any]:
    return {
        "model": diagnosis.model,
        "scenario_id": diagnosis.scenario_id,
        "compared": diagnosis.differences is not None,
        "differences": [attrs.asdict(each) for each in diagnosis.differences or ()],
        "misses": len(diagnosis.misses),
        "lucky_outputs": diagnosis.lucky,
        "exposed_outputs": diagnosis.exposed,
        "undiagnosed": diagnosis.undiagnosed,
    }
