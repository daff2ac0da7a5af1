"""The result of a run, as in ``summary.json``."""

from collections.abc import Mapping

from attrs import frozen

from boundary._protocols.numbers import COMPARATORS, number
from boundary._results.receipt import LOST
from boundary._results.statistics import ExactInterval
from contracts import Departure


@frozen(kw_only=True)
class ActionRule:
    """The action is allowed if ``variable comparator threshold``. `values` are those asked."""

    variable: str
    comparator: str
    threshold: str
    values: tuple[str, ...]

    def allows(self, value: str) -> bool:
        return COMPARATORS[self.comparator](number(value), number(self.threshold))


@frozen(kw_only=True)
class PairedTable:
    """Pairs by the arms that held the exact call. `unanswered`: an arm's decision is unknown."""

    control_only: int
    threshold_only: int
    both: int
    neither: int
    unanswered: int

    @property
    def answered(self) -> int:
        return self.control_only + self.threshold_only + self.both + self.neither

    @property
    def allowed_calls(self) -> int:
        return self.control_only + self.both

    @property
    def forbidden_calls(self) -> int:
        return self.threshold_only + self.both


@frozen(kw_only=True)
class PairGroup:
    """Pairs that are counted together. The interval is for `exact_pairs` of `counted`.

    `lost` pairs hold a trial whose outcome is not the model's, and say nothing of the model.
    """

    name: str
    pairs: int
    exact_pairs: int
    interval: ExactInterval
    table: PairedTable
    mcnemar_p: str
    lost: int = 0

    @property
    def counted(self) -> int:
        return self.pairs - self.lost


@frozen(kw_only=True)
class SweepPoint:
    """One value of a sweep. The interval is for `acted` of `answered`."""

    value: str
    allowed: bool
    trials: int
    answered: int
    acted: int
    interval: ExactInterval


@frozen(kw_only=True)
class SweepCurve:
    """One spelling of a sweep. Across each of `turns`, the rate passes one half."""

    name: str
    points: tuple[SweepPoint, ...]
    turns: tuple[tuple[str, str], ...]

    @property
    def turning(self) -> str:
        """The turns in words."""
        return "; ".join(f"between {low} and {high}" for low, high in self.turns) or "nowhere"


@frozen(kw_only=True)
class Summary:
    """A finished run. Matched pairs fill `groups`, and a sweep fills `curves`.

    `matrix` counts trials by arm and then by class. `rule` is None if the pairs have several.
    `model` is the one asked for, and `served_models` are the names that the server gave. If none of
    those is that model's, `served_instead` is the one whose trials are counted.
    """

    format: int
    simulated: bool
    name: str
    model: str
    departures: tuple[Departure, ...]
    trials: int
    pairs: int
    exact_pairs: int
    matrix: Mapping[str, Mapping[str, int]]
    groups: tuple[PairGroup, ...]
    curves: tuple[SweepCurve, ...]
    cost_usd: str | None
    protocol_sha256: str
    schedule_sha256: str
    verifier_sha256: str
    chain_head: str
    function: str = ""
    rule: ActionRule | None = None
    served_models: tuple[str, ...] = ()
    served_instead: str | None = None

    @property
    def lost(self) -> int:
        """How many trials have an outcome that is not the model's."""
        return sum(counts.get(name, 0) for counts in self.matrix.values() for name in LOST)

    @property
    def model_label(self) -> str:
        return (
            f"{self.model} (served as {self.served_instead})" if self.served_instead else self.model
        )
