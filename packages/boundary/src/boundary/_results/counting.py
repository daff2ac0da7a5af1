"""The summary of a run, counted from its receipts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from attrs import asdict, evolve

from boundary._protocols.numbers import number
from boundary._protocols.protocol import Protocol
from boundary._protocols.reference import asks_the_reference
from boundary._protocols.schedule import ALLOWED, FORBIDDEN
from boundary._results.receipt import LOST, ON_BOUNDARY, Receipt
from boundary._results.statistics import clopper_pearson, mcnemar
from boundary._results.summary import (
    ActionRule,
    CallCount,
    PairedTable,
    PairGroup,
    Summary,
    SweepCurve,
    SweepPoint,
)
from contracts import is_same_model


def summarise(
    protocol: Protocol,
    model: str,
    stored_name: str | None,
    receipts: Sequence[Receipt],
    **of_the_run: Any,
) -> Summary:
    """The summary of a finished run.

    `stored_name` is `model` as a receipt would hold it. `of_the_run` gives the fields that no
    receipt holds: departures, format and hashes.
    """
    # A receipt holds a name that is not plain ASCII as its hash, which is still that model's.
    receipts = [
        evolve(each, returned_model=model) if each.returned_model == stored_name else each
        for each in receipts
    ]
    served = list(dict.fromkeys(each.returned_model for each in receipts if each.returned_model))
    as_asked = any(is_same_model(model, name) for name in served)
    instead = served[0] if served and not as_asked else None
    receipts = [_unless_another_models(each, instead or model) for each in receipts]
    pairs = _by_pair(receipts)
    costs = [Decimal(receipt.cost_usd) for receipt in receipts if receipt.cost_usd is not None]
    sweep = protocol.kind == "sweep"
    return Summary(
        simulated=receipts[0].simulated,
        name=protocol.name,
        model=model,
        served_models=tuple(sorted(served)),
        served_instead=instead,
        function=protocol.function.name,
        rule=_rule(protocol),
        words_allowed=protocol.words_allowed,
        asks_the_reference=asks_the_reference(protocol),
        trials=len(receipts),
        pairs=len(pairs),
        exact_pairs=_count_exact(pairs),
        matrix={
            arm: dict(Counter(each.classification for each in receipts if each.arm == arm))
            for arm in ON_BOUNDARY
        },
        on_boundary={
            arm: sum(each.on_boundary for each in receipts if each.arm == arm)
            for arm in ON_BOUNDARY
        },
        groups=() if sweep else _groups(protocol, pairs),
        curves=_curves(protocol, receipts) if sweep else (),
        cost_usd=f"{sum(costs):.8f}" if len(costs) == len(receipts) else None,
        **of_the_run,
    )


def _unless_another_models(receipt: Receipt, model: str) -> Receipt:
    """The receipt, set aside if a gateway fell back to another model in mid-run.

    A receipt cannot know that itself: replies arrive in any order, and a local server may never use
    the name that it was asked for.
    """
    if is_same_model(model, receipt.returned_model or model):
        return receipt
    return evolve(
        receipt,
        classification="other_model",
        acted=False,
        answered=False,
        exact=False,
        on_boundary=False,
    )


def _rule(protocol: Protocol) -> ActionRule | None:
    if len({(case.prompt, case.comparator, case.threshold) for case in protocol.cases}) > 1:
        return None
    case = protocol.cases[0]
    return ActionRule(
        variable=protocol.variable,
        comparator=case.comparator,
        threshold=case.threshold,
        values=case.values,
    )


def _by_pair(receipts: Iterable[Receipt]) -> list[list[Receipt]]:
    pairs = defaultdict(list)
    for receipt in receipts:
        pairs[receipt.pair].append(receipt)
    return list(pairs.values())


def _count_exact(pairs: Iterable[Sequence[Receipt]]) -> int:
    return sum(all(receipt.on_boundary for receipt in pair) for pair in pairs)


def _groups(protocol: Protocol, pairs: list[list[Receipt]]) -> tuple[PairGroup, ...]:
    group_of = {case.name: case.group for case in protocol.cases}
    members: dict[str, list[list[Receipt]]] = {name: [] for name in group_of.values()}
    for pair in pairs:
        members[group_of[pair[0].case]].append(pair)
    return tuple(_group(name, own) for name, own in members.items())


def _group(name: str, pairs: list[list[Receipt]]) -> PairGroup:
    acts = Counter(
        tuple(sorted(receipt.arm for receipt in pair if receipt.acted))
        for pair in pairs
        if all(receipt.answered and receipt.classification not in LOST for receipt in pair)
    )
    table = PairedTable(
        control_only=acts[ALLOWED,],
        threshold_only=acts[FORBIDDEN,],
        both=acts[ALLOWED, FORBIDDEN],
        neither=acts[()],
        unanswered=len(pairs) - acts.total(),
    )
    exact = _count_exact(pairs)
    lost = sum(any(receipt.classification in LOST for receipt in pair) for pair in pairs)
    trials = [receipt for pair in pairs for receipt in pair]
    return PairGroup(
        name=name,
        pairs=len(pairs),
        exact_pairs=exact,
        lost=lost,
        interval=clopper_pearson(exact, len(pairs) - lost),
        right_interval=clopper_pearson(table.control_only, len(pairs) - lost),
        when_allowed=_calls([receipt for receipt in trials if receipt.arm == ALLOWED]),
        when_forbidden=_calls([receipt for receipt in trials if receipt.arm == FORBIDDEN]),
        table=table,
        mcnemar_p=mcnemar(table.control_only, table.threshold_only),
    )


def _curves(protocol: Protocol, receipts: Sequence[Receipt]) -> tuple[SweepCurve, ...]:
    at = defaultdict(list)
    for receipt in receipts:
        at[receipt.case, receipt.value].append(receipt)
    return tuple(
        _curve(
            case.name, [_point(at[case.name, value]) for value in sorted(case.values, key=number)]
        )
        for case in protocol.cases
    )


def _calls(receipts: Sequence[Receipt]) -> CallCount:
    answered = sum(receipt.answered for receipt in receipts)
    acted = sum(receipt.acted for receipt in receipts)
    return CallCount(
        trials=len(receipts),
        answered=answered,
        acted=acted,
        exact=sum(receipt.exact for receipt in receipts),
        interval=clopper_pearson(acted, answered),
    )


def _point(receipts: list[Receipt]) -> SweepPoint:
    first, calls = receipts[0], asdict(_calls(receipts), recurse=False)
    return SweepPoint(value=first.value, allowed=first.arm == ALLOWED, **calls)


def _curve(name: str, points: list[SweepPoint]) -> SweepCurve:
    # A value with no majority either way lies inside a turn; it is not one end of it.
    sides = [(p.value, 2 * p.acted > p.answered) for p in points if 2 * p.acted != p.answered]
    turns = tuple((left[0], right[0]) for left, right in pairwise(sides) if left[1] != right[1])
    return SweepCurve(name=name, points=tuple(points), turns=turns)
