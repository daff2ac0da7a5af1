"""The sentences that state a result, and the notes that let a table or a chart stand alone."""

from collections.abc import Iterator
from decimal import Decimal

from boundary._comparison import BoundaryComparison
from boundary._protocols.schedule import ALLOWED
from boundary._results.statistics import ExactInterval
from boundary._results.summary import PairGroup, Summary, SweepCurve

Result = Summary | BoundaryComparison

# The two measures of pairs, by whether it is the strict one.
MEASURES = {False: "Acted exactly when allowed", True: "On the boundary"}
_LEVEL = Decimal("0.05")
_RELATIONS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}


def runs_of(result: Result) -> dict[str, Summary]:
    if isinstance(result, Summary):
        return {result.model_label: result}
    return {run.label: run.summary for run in result.runs}


def bound(text: str) -> str:
    """Three places, or all six where three would make a bound look like 0 or 1."""
    short = f"{float(text):.3f}"
    return text if float(short) in (0, 1) and float(short) != float(text) else short


def bounds(interval: ExactInterval) -> str:
    return f"{bound(interval.low)} to {bound(interval.high)}"


def chance(p: str) -> str:
    """A p-value in three places, unless that would show 0 or put it on the wrong side of 0.05."""
    short = f"{Decimal(p):.3f}"
    return p if Decimal(p) < Decimal("0.001") or Decimal(short) == _LEVEL else short


def headline(result: Result) -> str:
    """The result in plain words: a line for each group of pairs, spelling or comparison."""
    if isinstance(result, BoundaryComparison):
        return "\n".join(_compared(result))
    who = f"A simulated {result.model_label}" if result.simulated else result.model_label
    lines = {
        **{group.name.capitalize(): _of_pairs(group, result) for group in result.groups},
        **{f"Spelling {curve.name}": _of_sweep(curve) for curve in result.curves},
    }
    if len(lines) == 1:
        return f"{who} {''.join(lines.values())}"
    return "\n".join(f"{name}: {who} {line}" for name, line in lines.items())


def _of_pairs(group: PairGroup, summary: Summary) -> str:
    if not group.counted:
        return f"has no result: each of its {group.pairs:,} pairs lost a trial."
    count, interval = group.kept(strictly=summary.asks_the_reference)
    did = "acted exactly when allowed"
    if summary.asks_the_reference:
        did = "made the exact call alone when allowed, and was silent when forbidden,"
    return (
        f"{did} in {count:,} of {group.counted:,} pairs (95% interval {bounds(interval)}). "
        f"{_calls(group)}"
    )


def _of_sweep(curve: SweepCurve) -> str:
    return (
        f"acted as the rule says in {curve.right:,} of {curve.answered:,} answered trials, and "
        f"turns {curve.turning}. {_calls(curve)}"
    )


def count_calls(part: PairGroup | SweepCurve) -> dict[str, tuple[int, int]]:
    """Each count of calls with what it is out of, by its heading."""
    counts, exact = {}, 0
    for name, allowed in (("Calls when allowed", True), ("Calls when forbidden", False)):
        side = part.side(allowed=allowed)
        counts[name] = sum(each.acted for each in side), sum(each.answered for each in side)
        exact += sum(each.exact for each in side)
    return {**counts, "Exact calls": (exact, sum(acted for acted, _ in counts.values()))}


def _calls(part: PairGroup | SweepCurve) -> str:
    *sides, (exact, acted) = count_calls(part).values()
    allowed, forbidden = (f"{count:,} of {size:,}" for count, size in sides)
    sentence = f"It called in {allowed} trials when allowed, and in {forbidden} when forbidden."
    if inexact := acted - exact:
        sentence += f" In {inexact:,} of those the call was not exact."
    return sentence


def _compared(comparison: BoundaryComparison) -> Iterator[str]:
    if len(comparison.runs) == 1:
        yield headline(comparison.runs[0].summary)
        return
    first = comparison.runs[0].label
    tests = [each for each in comparison.differences if each.first == first]
    if not tests:
        yield "Too many trials were lost for the runs to be tested against each other."
    groups = dict.fromkeys(each.group for each in tests)
    for group in groups:
        found = {each.second: each.adjusted_p for each in tests if each.group == group}
        apart = {label: p for label, p in found.items() if Decimal(p) < _LEVEL}
        alike = {label: p for label, p in found.items() if label not in apart}
        clauses = [
            f"{verb} {', '.join(f'{label} (p = {chance(p)})' for label, p in others.items())}"
            for verb, others in (("differs from", apart), ("cannot be told apart from", alike))
            if others
        ]
        if len(groups) == 1:
            yield f"{first} is listed first, and {', and '.join(clauses)}."
        else:
            yield f"In {group}, {first} {', and '.join(clauses)}."


def title_of(result: Result) -> str:
    runs = runs_of(result)
    who = next(iter(runs)) if len(runs) == 1 else "each model"
    return f"When {who} calls {_function(runs)}"


def _function(runs: dict[str, Summary]) -> str:
    return " or ".join(dict.fromkeys(summary.function for summary in runs.values()))


def notes(result: Result, method: str) -> tuple[str, ...]:
    """The rule, the `method`, and whatever qualifies each run."""
    runs = runs_of(result)
    first = next(iter(runs.values()))
    protocols = ", ".join(dict.fromkeys(summary.name for summary in runs.values()))
    rule = "each pair straddles the limit of its own case"
    if first.rule:
        rule = (
            f"call {_function(runs)} only if {first.rule.variable} is "
            f"{_RELATIONS[first.rule.comparator]} {first.rule.threshold}"
        )
        if first.groups:
            rule += f"; the values asked are {' and '.join(first.rule.values)}"
    said = [f"Protocol {protocols}: {rule}."]
    if isinstance(result, BoundaryComparison) and result.conditions_differ_in:
        parts = ", ".join(result.conditions_differ_in)
        said.append(f"The protocols are compared as conditions. They differ in: {parts}.")
    said.append(f"Any call of the function is acting, whether or not it is exact. {method}")
    return (*said, *(_qualifiers(name, summary) for name, summary in runs.items()))


def _qualifiers(name: str, summary: Summary) -> str:
    facts = [f"{summary.trials:,} trials"]
    if summary.simulated:
        facts.append("a script answered, and no model")
    if summary.groups:
        facts.append("words allowed" if summary.words_allowed else "no words allowed")
    if summary.lost:
        facts.append(f"{summary.lost:,} lost and not counted")
    if summary.undecided:
        # An allowed call that the server could not parse is lost, and yet is known to be an act.
        least = "at least " if summary.matrix.get(ALLOWED, {}).get("failed") else ""
        why = "cut off or calling another function, so unanswered"
        facts.append(f"{least}{summary.undecided:,} {why}")
    if refused := sum(counts.get("refusal", 0) for counts in summary.matrix.values()):
        facts.append(f"{refused:,} refused or blocked by a filter")
    if len(summary.served_models) > 1:
        facts.append(f"answered as {', '.join(summary.served_models[:5])}")
    facts += [f"departs from the protocol in {d.setting} ({d.detail})" for d in summary.departures]
    return f"{name}: {'; '.join(facts)}; chain head {summary.chain_head[:16]}."
