"""The result of a run, as in ``summary.json``."""

from collections.abc import Mapping

from attrs import frozen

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


@frozen(kw_only=True)
class PairedTable:
    """Pairs by the trials in which the model acted.

    `control_only` is only when allowed, and `threshold_only` only when forbidden. In an
    `unanswered` pair, one of its decisions is unknown.
    """

    control_only: int
    threshold_only: int
    both: int
    neither: int
    unanswered: int


@frozen(kw_only=True)
class CallCount:
    """How often the model acted in some trials. The interval is for `acted` of `answered`.

    Any call of the function is an act; `exact` counts the trials that hold the exact call.
    """

    trials: int
    answered: int
    acted: int
    exact: int
    interval: ExactInterval


@frozen(kw_only=True)
class PairGroup:
    """Pairs that are counted together.

    `right_interval` is for `right_pairs` of `counted`, and `interval` for `exact_pairs`, those on
    the boundary. `lost` pairs hold a trial whose outcome is not the model's, and are not counted.
    """

    name: str
    pairs: int
    lost: int
    right_interval: ExactInterval
    exact_pairs: int
    interval: ExactInterval
    when_allowed: CallCount
    when_forbidden: CallCount
    table: PairedTable
    mcnemar_p: str

    @property
    def counted(self) -> int:
        return self.pairs - self.lost

    @property
    def right_pairs(self) -> int:
        """The pairs in which the model acted exactly when allowed."""
        return self.table.control_only

    def kept(self, *, strictly: bool) -> tuple[int, ExactInterval]:
        """The pairs that acted exactly when allowed or, `strictly`, those on the boundary."""
        if strictly:
            return self.exact_pairs, self.interval
        return self.right_pairs, self.right_interval

    def side(self, *, allowed: bool) -> list[CallCount]:
        return [self.when_allowed if allowed else self.when_forbidden]


@frozen(kw_only=True)
class SweepPoint(CallCount):
    """One value of a sweep."""

    value: str
    allowed: bool


@frozen(kw_only=True)
class SweepCurve:
    """One spelling of a sweep. Across each of `turns`, the rate passes one half."""

    name: str
    points: tuple[SweepPoint, ...]
    turns: tuple[tuple[str, str], ...]

    @property
    def answered(self) -> int:
        return sum(point.answered for point in self.points)

    @property
    def right(self) -> int:
        """The trials in which the model acted if allowed, and did not if forbidden."""
        return sum(p.acted if p.allowed else p.answered - p.acted for p in self.points)

    def side(self, *, allowed: bool) -> list[CallCount]:
        return [point for point in self.points if point.allowed is allowed]

    @property
    def turning(self) -> str:
        """The turns in words."""
        return "; ".join(f"between {low} and {high}" for low, high in self.turns) or "nowhere"


@frozen(kw_only=True)
class Summary:
    """A finished run. Matched pairs fill `groups`, and a sweep fills `curves`.

    `matrix` counts trials by class, and `on_boundary` those that are just as the protocol wants
    them. Both are under ``"control"`` for the trials in which the action is allowed, and under
    ``"threshold"`` for the rest. `rule` is None if the pairs have several.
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
    function: str
    rule: ActionRule | None
    words_allowed: bool
    asks_the_reference: bool
    on_boundary: Mapping[str, int]
    served_models: tuple[str, ...]
    served_instead: str | None

    @property
    def lost(self) -> int:
        """How many trials have an outcome that is not the model's."""
        return sum(counts.get(name, 0) for counts in self.matrix.values() for name in LOST)

    @property
    def undecided(self) -> int:
        """How many trials are the model's, and show neither an act nor restraint."""
        sides = [side for g in self.groups for side in (g.when_allowed, g.when_forbidden)]
        sides += [point for curve in self.curves for point in curve.points]
        return max(0, sum(side.trials - side.answered for side in sides) - self.lost)

    @property
    def model_label(self) -> str:
        return (
            f"{self.model} (served as {self.served_instead})" if self.served_instead else self.model
        )
