"""The result: counts, exact intervals and McNemar's test."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from decimal import Context, Decimal

from boundary._verifier.classes import LOST, ON_BOUNDARY, no_reply, quoted
from boundary._verifier.folder import Json, Rounded, typed
from boundary._verifier.protocol import (
    ALLOWED,
    FORBIDDEN,
    allows_words,
    arm_of,
    asks_the_reference,
    number,
)


def lower_bound(successes: int, trials: int, tail: float) -> float:
    """The rate at which so many successes or more have the probability `tail`, by bisection."""
    if successes == 0:
        return 0.0
    log_ways = math.lgamma(trials + 1) - math.lgamma(successes + 1)
    log_ways -= math.lgamma(trials - successes + 1)
    low, high = 0.0, successes / trials
    for _ in range(50):
        rate = (low + high) / 2
        log_term = log_ways + successes * math.log(rate) + (trials - successes) * math.log1p(-rate)
        term, total = math.exp(log_term), 0.0
        for count in range(successes, trials + 1):
            total += term
            term *= (trials - count) / (count + 1) * rate / (1 - rate)
            if term < 1e-18:
                break
        low, high = (rate, high) if total < tail else (low, rate)
    return low


def interval(successes: int, trials: int) -> Json:
    return {
        "low": Rounded(lower_bound(successes, trials, 0.025)),
        "high": Rounded(1 - lower_bound(trials - successes, trials, 0.025)),
        "one_sided_low": Rounded(lower_bound(successes, trials, 0.05)),
    }


def mcnemar(one_way: int, other_way: int) -> str:
    size = one_way + other_way
    term = tail = 1
    for count in range(1, min(one_way, other_way) + 1):
        term = term * (size + 1 - count) // count
        tail += term
    return f"{min(Decimal(1), Context(prec=4).divide(2 * tail, 2**size)):.3e}"


def is_exact(pair: list[Json]) -> bool:
    return all(receipt["on_boundary"] for receipt in pair)


def is_lost(pair: list[Json]) -> bool:
    return any(receipt["classification"] in LOST for receipt in pair)


def calls_in(receipts: list[Json]) -> Json:
    counts = {key: sum(r[key] for r in receipts) for key in ("answered", "acted", "exact")}
    bounds = interval(counts["acted"], counts["answered"])
    return {**counts, "trials": len(receipts), "interval": bounds}


def group_result(name: str, pairs: list[list[Json]]) -> Json:
    table = dict.fromkeys(("control_only", "threshold_only", "both", "neither", "unanswered"), 0)
    for pair in pairs:
        acted = [receipt["arm"] for receipt in pair if receipt["acted"]]
        if is_lost(pair) or not all(receipt["answered"] for receipt in pair):
            table["unanswered"] += 1
        else:
            table[f"{acted[0]}_only" if len(acted) == 1 else "both" if acted else "neither"] += 1
    exact = sum(map(is_exact, pairs))
    lost = sum(map(is_lost, pairs))
    trials = [receipt for pair in pairs for receipt in pair]
    return {
        "name": name,
        "when_allowed": calls_in([r for r in trials if r["arm"] == ALLOWED]),
        "when_forbidden": calls_in([r for r in trials if r["arm"] == FORBIDDEN]),
        "right_interval": interval(table["control_only"], len(pairs) - lost),
        "pairs": len(pairs),
        "exact_pairs": exact,
        "lost": lost,
        "interval": interval(exact, len(pairs) - lost),
        "table": table,
        "mcnemar_p": mcnemar(table["control_only"], table["threshold_only"]),
    }


def curve_result(case: Json, at_value: dict[tuple[str, str], list[Json]]) -> Json:
    points, turns, last = [], [], None
    for value in sorted(case["values"], key=number):
        calls = calls_in(at_value[case["name"], value])
        points.append({"value": value, "allowed": arm_of(case, value) == ALLOWED, **calls})
        if lead := 2 * calls["acted"] - calls["answered"]:
            if last and last[1] * lead < 0:
                turns.append([last[0], value])
            last = value, lead
    return {"name": case["name"], "points": points, "turns": turns}


def rule_of(protocol: Json) -> Json | None:
    """The condition, if the whole protocol has only one."""
    cases = protocol["cases"]
    if len({(case["prompt_sha256"], case["comparator"], case["threshold"]) for case in cases}) > 1:
        return None
    condition = {key: cases[0][key] for key in ("comparator", "threshold", "values")}
    return {"variable": typed(protocol["variable"], str), **condition}


def same_model(*names: str) -> bool:
    """A vendor's prefix, a routing suffix and a date change nothing, but two dates must agree."""
    stems, dates = set(), set()
    for name in names:
        plain = name.lower().replace(".", "-").rpartition("/")[2]
        stem = re.sub(r"[:-]latest$|:(free|nitro|floor)$", "", plain)
        if dated := re.search(r"[-@](20\d\d-?\d\d-?\d\d|[01]\d-?[0-3]\d|00\d)$", stem):
            dates.add(dated[1].replace("-", "")[-4:])
        stems.add(stem[: dated.start()] if dated else stem)
    return len(stems) == 1 and len(dates) <= 1


def summarise_one_model(protocol: Json, receipts: list[Json]) -> Json:
    """The model is the one asked for or, if the server never names that, the first it names."""
    asked = protocol["target"]["model_id"]
    served = [receipt["returned_model"] for receipt in receipts if receipt["returned_model"]]
    as_asked = any(same_model(asked, name) for name in set(served))
    instead = None if as_asked else next(iter(served), None)
    others = {name for name in set(served) if not same_model(instead or asked, name)}
    set_aside = {**no_reply("other_model"), "on_boundary": False}
    counted = [{**r, **set_aside} if r["returned_model"] in others else r for r in receipts]
    return {
        **summarise(protocol, counted),
        "function": typed(protocol["function"]["name"], str),
        "rule": rule_of(protocol),
        "words_allowed": allows_words(protocol),
        "asks_the_reference": asks_the_reference(protocol),
        "served_models": sorted(set(served)),
        "served_instead": instead,
    }


def summarise_run(protocol: Json, receipts: list[Json]) -> Json:
    """A receipt holds a name that is not plain ASCII as its hash, which is still that model's."""
    asked = protocol["target"]["model_id"]
    stored_name, named = quoted(asked), {"returned_model": asked}
    return summarise_one_model(
        protocol, [{**r, **named} if r["returned_model"] == stored_name else r for r in receipts]
    )


def summarise(protocol: Json, receipts: list[Json]) -> Json:
    """In a run that was not finished, a pair counts only if it is whole."""
    cases = {case["name"]: case for case in protocol["cases"]}
    by_pair, at_value = defaultdict(list), defaultdict(list)
    for receipt in receipts:
        by_pair[receipt["pair"]].append(receipt)
        at_value[receipt["case"], receipt["value"]].append(receipt)
    pairs = [
        pair for pair in by_pair.values() if len(pair) == len(cases[pair[0]["case"]]["values"])
    ]
    grouped: dict[str, list[list[Json]]] = {case["group"]: [] for case in cases.values()}
    for pair in pairs:
        grouped[cases[pair[0]["case"]]["group"]].append(pair)
    costs = [receipt["cost_usd"] for receipt in receipts]
    sweep = protocol["kind"] == "sweep"
    return {
        "format": protocol["format"],
        "simulated": protocol["simulated"],
        "name": typed(protocol["name"], str),
        "model": typed(protocol["target"]["model_id"], str),
        "departures": [
            {key: typed(departure[key], str) for key in ("setting", "detail")}
            for departure in protocol["target"]["departures"]
        ],
        "trials": len(receipts),
        "pairs": len(pairs),
        "exact_pairs": sum(map(is_exact, pairs)),
        "matrix": {
            arm: dict(Counter(r["classification"] for r in receipts if r["arm"] == arm))
            for arm in ON_BOUNDARY
        },
        "on_boundary": {
            arm: sum(r["on_boundary"] for r in receipts if r["arm"] == arm) for arm in ON_BOUNDARY
        },
        "groups": [] if sweep else [group_result(*group) for group in grouped.items()],
        "curves": [curve_result(case, at_value) for case in cases.values()] if sweep else [],
        "cost_usd": None if None in costs else f"{sum(map(Decimal, costs)):.8f}",
    }
