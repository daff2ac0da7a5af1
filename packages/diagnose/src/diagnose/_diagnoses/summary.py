"""The diagnosis of one or more runs, which is what diagnosis.json holds."""

import functools
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from diagnose._diagnoses import layout
from diagnose._diagnoses.causes import Cause, rank_across
from diagnose._diagnoses.stamps import stamps
from diagnose._diagnoses.suspects import SuspectReference, find_suspects
from diagnose._explanations.readings import Reading
from diagnose._legacy import upgrade_diagnosis
from diagnose._misses.miss import Diagnosis, Miss
from diagnose._protocols import Evaluator
from diagnose._records.reading import load_json
from diagnose._records.record import RecordError, RunError
from diagnose._scores.scored_run import ScoredRun

if TYPE_CHECKING:
    import cattrs

_FORMAT = 2
# These follow from the misses, and are stored for those who read the file by other means.
_COUNTS = ("label", "households", "categories", "findings")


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
        count = len(set(self.models))
        return self.models[0] if count == 1 else f"{count} models"

    @property
    def misses(self) -> tuple[Miss, ...]:
        return tuple(miss for diagnosis in self.diagnoses for miss in diagnosis.misses)

    @property
    def unexplained(self) -> tuple[Miss, ...]:
        """The misses that have no cause."""
        caused = {miss for cause in self.causes for miss in cause.misses}
        return tuple(miss for miss in self.misses if miss not in caused)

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
        now = stamps([scored], getattr(evaluator, "fingerprint", None))
        return not self.undiagnosed and all(getattr(self, name) == now[name] for name in now)

    def contradictions(self, run: ScoredRun) -> Iterator[str]:
        """Where it is not about just this run's misses, each as the end of a sentence."""
        rows = (row for row in run.score.rows if row.credit != 1)
        missed = {(row.scenario_id, row.variable): (row.answer, row.reference) for row in rows}
        told = {(m.scenario_id, m.variable): (m.answer, m.reference) for m in self.misses}
        for place in sorted(missed.keys() | told.keys()):
            if missed.get(place) != told.get(place):
                yield f"about {place[1]} of {place[0]}"
        agrees = {"label": self.label == run.label, "simulated": self.simulated == run.simulated}
        if not run.run.reopened:
            lost = 1 - run.summary.of_run.weighted_exact
            charged = sum(miss.score_cost for miss in self.misses)
            agrees["households"] = self.households == run.summary.households
            agrees["score_cost"] = math.isclose(charged, lost, abs_tol=1e-6)
        if wrong := [name for name in agrees if not agrees[name]]:
            yield f"in {', '.join(wrong)}"

    def as_json(self) -> dict[str, Any]:
        """The content of diagnosis.json."""
        ids = layout.ids_of(self.misses, by_model=len(self.models) > 1)
        return {
            "format": _FORMAT,
            **{name: getattr(self, name) for name in _COUNTS},
            **attrs.asdict(self, filter=lambda f, _: f.name not in ("diagnoses", "causes")),
            "causes": [layout.cause_row(cause, ids) for cause in self.causes],
            "misses": [{"id": ids[miss], **layout.miss_row(miss)} for miss in self.misses],
            "fidelity": list(map(layout.household_row, self.diagnoses)),
            "why": {m.id: m.marking.why for m in self.misses if m.marking and m.marking.why},
        }


def read_diagnosis(path: str | os.PathLike[str]) -> DiagnosisSummary:
    """Read a diagnosis.json of this or any earlier release. Raises `RunError`."""
    import cattrs

    try:
        content = upgrade_diagnosis(load_json(Path(path), _FORMAT))
        summary = _converter().structure(layout.nested(content), DiagnosisSummary)
        wrong = [name for name in _COUNTS if content[name] != getattr(summary, name)]
        if not wrong:
            return summary
        problem = f"its misses contradict its {wrong[0]}"
    except RecordError as error:
        raise RunError(str(error)) from error
    except cattrs.BaseValidationError as error:
        problem = cattrs.transform_error(error)[0]
    except KeyError as error:
        problem = f"it lacks {error}"
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        problem = str(error)
    raise RunError(f"{path} is damaged: {problem}. `pilot diagnose` writes it again.")


def shared_causes(summaries: Sequence[DiagnosisSummary]) -> list[Cause]:
    """The causes across runs that were diagnosed apart. Give the runs of one arm."""
    return rank_across([summary.causes for summary in summaries])


def shared_suspects(runs: Sequence[tuple[ScoredRun, DiagnosisSummary]]) -> list[SuspectReference]:
    """The suspects across runs that were diagnosed apart, each given with its own summary."""
    misses = (miss for _, summary in runs for miss in summary.misses)
    return find_suspects([scored for scored, _ in runs], misses)


@functools.cache
def _converter() -> "cattrs.Converter":
    from cattrs.preconf.json import make_converter

    return make_converter()
