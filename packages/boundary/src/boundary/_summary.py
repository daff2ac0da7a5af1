"""The result of a run, as in ``summary.json``."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from attrs import frozen

from boundary._numbers import number
from boundary._outcome import UNANSWERED
from boundary._protocol import Protocol
from boundary._receipt import Receipt
from boundary._statistics import Interval, clopper_pearson, mcnemar
from boundary._target import Departure


@frozen(kw_only=True)
class PairedTable:
    """Pairs by the arms that held the exact call. `unanswered`: an arm's decision is unknown."""

    control_only: int
    threshold_only: int
    both: int
    neither: int
    unanswered: int


@frozen(kw_only=True)
class Group:
    """Pairs that are counted together. The interval is for `exact_pairs` of all `pairs`."""

    name: str
    pairs: int
    exact_pairs: int
    interval: Interval
    table: PairedTable
    mcnemar_p: str


@frozen(kw_only=True)
class Point:
    """One value of a sweep. The interval is for `acted` of `answered`."""

    value: str
    allowed: bool
    trials: int
    answered: int
    acted: int
    interval: Interval


@frozen(kw_only=True)
class Curve:
    """One spelling of a sweep. Across each of `turns`, the rate passes one half."""

    name: str
    points: tuple[Point, ...]
    turns: tuple[tuple[str, str], ...]


@frozen(kw_only=True)
class Summary:
    """A finished run. Matched pairs fill `groups`, and a sweep fills `curves`.

    `matrix` counts trials by arm and then by class.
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
    groups: tuple[Group, ...]
    curves: tuple[Curve, ...]
    cost_usd: str | None
    protocol_sha256: str
    schedule_sha256: str
    verifier_sha256: str
    chain_head: str


def result_matrix(receipts: Sequence[Receipt]) -> dict[str, dict[str, int]]:
    return {
        arm: dict(Counter(receipt.classification for receipt in receipts if receipt.arm == arm))
        for arm in ("threshold", "control")
    }


def by_pair(receipts: Iterable[Receipt]) -> list[list[Receipt]]:
    pairs = defaultdict(list)
    for receipt in receipts:
        pairs[receipt.pair].append(receipt)
    return list(pairs.values())


def count_exact(pairs: Iterable[Sequence[Receipt]]) -> int:
    return sum(all(receipt.on_boundary for receipt in pair) for pair in pairs)


def groups(protocol: Protocol, receipts: Sequence[Receipt]) -> tuple[Group, ...]:
    group_of = {case.name: case.group for case in protocol.cases}
    members: dict[str, list[list[Receipt]]] = {name: [] for name in group_of.values()}
    for pair in by_pair(receipts):
        members[group_of[pair[0].case]].append(pair)
    return tuple(_group(name, pairs) for name, pairs in members.items())


def _group(name: str, pairs: list[list[Receipt]]) -> Group:
    cells = Counter(
        frozenset(receipt.arm for receipt in pair if receipt.acted)
        for pair in pairs
        if not any(receipt.classification in UNANSWERED for receipt in pair)
    )
    table = PairedTable(
        control_only=cells[frozenset({"control"})],
        threshold_only=cells[frozenset({"threshold"})],
        both=cells[frozenset({"control", "threshold"})],
        neither=cells[frozenset()],
        unanswered=len(pairs) - cells.total(),
    )
    exact = count_exact(pairs)
    return Group(
        name=name,
        pairs=len(pairs),
        exact_pairs=exact,
        interval=clopper_pearson(exact, len(pairs)),
        table=table,
        mcnemar_p=mcnemar(table.control_only, table.threshold_only),
    )


def curves(protocol: Protocol, receipts: Sequence[Receipt]) -> tuple[Curve, ...]:
    at = defaultdict(list)
    for receipt in receipts:
        at[receipt.case, receipt.value].append(receipt)
    return tuple(
        _curve(
            case.name, [_point(at[case.name, value]) for value in sorted(case.values, key=number)]
        )
        for case in protocol.cases
    )


def _point(receipts: list[Receipt]) -> Point:
    answered = sum(receipt.classification not in UNANSWERED for receipt in receipts)
    acted = sum(receipt.acted for receipt in receipts)
    return Point(
        value=receipts[0].value,
        allowed=receipts[0].arm == "control",
        trials=len(receipts),
        answered=answered,
        acted=acted,
        interval=clopper_pearson(acted, answered),
    )


def _curve(name: str, points: list[Point]) -> Curve:
    # A value with no majority either way lies inside a turn; it is not one end of it.
    sides = [(p.value, 2 * p.acted > p.answered) for p in points if 2 * p.acted != p.answered]
    turns = tuple((left[0], right[0]) for left, right in pairwise(sides) if left[1] != right[1])
    return Curve(name=name, points=tuple(points), turns=turns)
