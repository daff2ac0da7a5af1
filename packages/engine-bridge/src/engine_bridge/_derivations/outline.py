"""Chooses the lines of a derivation's tree, so that it reads like a tax return.

Steps are opened in the order in which a reader would ask about them, until the screen is full:
large amounts before small ones. A zero or a no is followed all the way down the route that came
nearest to giving something, and every other route gets just the test or the fact that ends it.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

import attrs

from engine_bridge._derivations.lines import (
    Line,
    own_values,
    parameter_line,
    step_line,
    total,
)
from engine_bridge._derivations.steps import Step, Threshold
from engine_bridge._derivations.wording import MONEY, SHARE, figure

_SCREEN = 32
_FARTHEST = 9
_MOST_ROUTES = 8
_MOST_PARAMETERS = 5
_MOST_TESTS = 2
_MOST_NAMED = 6


@attrs.define(eq=False)
class _Branch:
    #: A step, then those beneath it that only hand the same value on.
    chain: list[Step]
    depth: int
    lowers: bool = False
    own_lines: list[Line] = attrs.field(factory=list)
    children: list["_Branch"] = attrs.field(factory=list)


def outline(
    steps: Sequence[Step], tests: Sequence[Threshold], depth: int | None
) -> tuple[Line, ...]:
    tree = _Tree(steps, tests, whole=depth is not None)
    root = tree.grow(math.inf if depth is None else depth, _SCREEN if depth is None else math.inf)
    lines = list(tree.lines(root, set()))
    return (*lines, *tree.remarks({line.name for line in lines}))


class _Tree:
    def __init__(self, steps: Sequence[Step], tests: Sequence[Threshold], *, whole: bool) -> None:
        self._steps = {step.key: step for step in steps}
        self._result, self._whole = steps[-1], whole
        self._tests: dict[str, list[Threshold]] = {}
        for test in tests:
            self._tests.setdefault(test.step, []).append(test)
        self._is_absent = cache(self._find_absent)
        self._has_money_test = cache(self._find_money_test)

    def grow(self, deepest: float, room: float) -> _Branch:
        root, order = _Branch(self._chain(self._result), 0), count()
        waiting, opened = [(0.0, next(order), root)], set()
        while waiting:
            cost, _, branch = heapq.heappop(waiting)
            step = branch.chain[-1]
            if step.key in opened or branch.depth >= deepest:
                continue
            own, below = list(self._own_lines(step, branch.depth + 1)), self._below(step)
            children = [
                _Branch(
                    self._chain(each),
                    branch.depth + 1,
                    each.key in step.lowering and step.unit == MONEY,
                )
                for each in below
            ]
            costs = [1.0 if self._whole else self._cost(step, each, below) for each in below]
            for child, further in zip(children, costs, strict=True):
                if further == math.inf and step.lacking and child.chain[0].lacking:
                    child.own_lines = self._ending(child.chain[-1], child.depth + 1)
            size = len(own) + sum(1 + len(child.own_lines) for child in children)
            if size > room and branch is not root:
                continue
            room -= size
            opened.add(step.key)
            branch.own_lines, branch.children = own, children
            for child, further in zip(children, costs, strict=True):
                if self._whole or cost + further < _FARTHEST:
                    heapq.heappush(waiting, (cost + further, next(order), child))
        return root

    def lines(self, branch: _Branch, shown: set[str]) -> Iterator[Line]:
        step = branch.chain[0]
        is_said = step.key in shown and step.unit is None and not step.lacking
        if branch.children or branch.own_lines or not is_said:
            yield step_line(branch.chain, branch.depth, lowers=branch.lowers)
        shown.add(step.key)
        yield from (line for line in branch.own_lines if line.kind == "test")
        for child in (
            branch.children if step.lacking else sorted(branch.children, key=_as_on_a_form)
        ):
            yield from self.lines(child, shown)
        yield from (line for line in branch.own_lines if line.kind != "test")

    def remarks(self, shown: set[str | None]) -> Iterator[Line]:
        """Conventions that bear on the result from beneath the lines shown."""
        live = {key for step in self._steps.values() for key in step.bearing} | {self._result.key}
        steps = [step for step in self._steps.values() if step.key in live]
        ends = (step for step in steps if not step.bearing)
        if self._result.lacking and all(s.source == "computed" and not s.needs for s in ends):
            yield Line(kind="remark", depth=0, label="None of its parts applies in this state.")
        conventions = [
            f"{each.label} ({figure(each.value, each.unit)})"
            for step in steps
            for each in step.parameters
            if each.convention and each.bears and each.path not in shown
        ]
        names = list(dict.fromkeys(conventions))
        if len(names) > _MOST_NAMED and not self._whole:
            names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED} more"]
        if names:
            yield Line(
                kind="remark", depth=0, label=f"Also set by conventions: {'; '.join(names)}."
            )

    def _cost(self, parent: Step, step: Step, siblings: list[Step]) -> float:
        if step.lacking:
            is_nearest = parent.lacking and step.key == parent.bearing[0]
            return 0.1 if is_nearest else math.inf
        if self._is_yes(step):
            if any(len(set(months)) > 1 for months in step.months.values()):
                # A test that turns during the year is why an amount is not twelve months' worth.
                return 0.1
            if self._has_money_test(step.key):
                return 0.5 if self._is_yes(parent) else 1.5
            return 2 if self._is_yes(self._result) else math.inf
        if step.unit not in (MONEY, SHARE):
            return math.inf
        sizes = [abs(total(each)) for each in siblings if each.unit == step.unit]
        share = abs(total(step)) / max(sizes) if 0 < max(sizes) < math.inf else 1
        # The sums behind a test matter less than those behind an amount.
        return (2.5 if parent.key in self._tests else 1) + 3 * (1 - math.sqrt(share))

    def _chain(self, step: Step) -> list[Step]:
        chain = [step]
        while (below := self._below(last := chain[-1])) and not any(self._own_lines(last, 0)):
            (only, *others), is_choice = below, self._is_yes(last)
            if others or is_choice != self._is_yes(only):
                break
            if not math.isclose(total(only), total(last), abs_tol=0.005):
                break
            is_a_reason = len(last.bearing) > 1 or only.unit != MONEY or self._is_absent(only.key)
            if last.lacking and is_a_reason:
                break
            chain.append(only)
        return chain

    def _below(self, step: Step) -> list[Step]:
        below = [self._steps[key] for key in step.bearing]
        if self._is_absent(step.key):
            return self._stated_zero(step)
        if self._whole:
            return below
        # A test's sentence has already said what was given.
        tests = self._tests.get(step.key, [])[:_MOST_TESTS]
        stated = {t.compared for t in tests if self._steps[t.compared].source == "given"}
        # That there is any of an amount at all needs no working.
        stated |= {test.compared for test in tests if test.passed and not test.limit}
        below = [each for each in below if each.key not in stated]
        if step.lacking:
            first = step.bearing[:1]
            reasons = [each for each in below if each.key in first or not self._is_absent(each.key)]
            return reasons[:_MOST_ROUTES]
        if self._is_yes(step) and self._is_yes(self._result):
            return below
        return [each for each in below if self._is_news(each) and not self._is_twin(each, step)]

    def _is_twin(self, step: Step, parent: Step) -> bool:
        """Whether it only hands on the amount of another of its parent's readings."""
        others = (self._steps[key] for key in step.bearing if key in parent.bearing)
        return any(total(o) == total(step) == total(parent) for o in others)

    def _stated_zero(self, step: Step) -> list[Step]:
        """The input at the end of an absent amount's nearest route, if the situation gives it."""
        last = step
        while last.bearing:
            last = self._steps[last.bearing[0]]
        is_worth_a_line = last.source == "given" or step is self._result
        return [last] if last is not step and is_worth_a_line else []

    def _is_news(self, step: Step) -> bool:
        """Who is the head, or that a share is the whole, is no news beside an amount."""
        values = own_values(step).values()
        if isinstance(next(iter(values)), bool):
            return not step.lacking and self._has_money_test(step.key)
        return step.unit != SHARE or set(values) != {1} or bool(step.parameters)

    def _ending(self, step: Step, depth: int) -> list[Line]:
        """The test or the fact at the end of a step's nearest route."""
        last = step
        while last.lacking and last.bearing:
            for test in self._tests.get(last.key, ()):
                if test.compared == last.bearing[0] or self._steps[last.bearing[0]].unit:
                    return [Line(kind="test", depth=depth, label=test.sentence)]
            below = self._below(last)
            if not below or (
                last is not step and not below[0].lacking and below[0].source == "given"
            ):
                break
            last = below[0]
        return [] if last is step else [step_line([last], depth, lowers=False)]

    def _own_lines(self, step: Step, depth: int) -> Iterator[Line]:
        tests = self._tests.get(step.key, [])[: None if self._whole else _MOST_TESTS]
        for test in tests:
            yield Line(kind="test", depth=depth, label=test.sentence)
        if step.lacking and not step.bearing and step.source == "computed" and step.unit is None:
            yield Line(
                kind="remark", depth=depth, label="No figure that it reads could change this."
            )
        limits = {test.against for test in tests}
        used = [each for each in step.parameters if each.bears or each.path in limits]
        if not self._whole:
            # A bare number in a schedule only says which of its lines applies.
            used = [
                p for p in used if p.unit in (MONEY, SHARE) or "[" not in p.path or p.path in limits
            ]
        shown = (
            used if self._whole or len(used) <= _MOST_PARAMETERS + 1 else used[:_MOST_PARAMETERS]
        )
        yield from (parameter_line(each, depth) for each in shown)
        if len(shown) < len(used):
            yield Line(kind="remark", depth=depth, label=f"§ and {len(used) - len(shown)} more")

    def _find_absent(self, key: str) -> bool:
        """Whether it is zero only because it gathers amounts that nobody here has."""
        step = self._steps[key]
        if not step.lacking or step.unit != MONEY or key in self._tests:
            return False
        needs = (self._steps[need] for need in step.needs)
        is_sum = not any(need.unit and total(need) for need in needs)
        return is_sum and all(map(self._is_absent, step.bearing))

    def _find_money_test(self, key: str) -> bool:
        tests = self._tests.get(key, ())
        if any(self._steps[test.compared].unit in (MONEY, SHARE) for test in tests):
            return True
        below = (self._steps[each] for each in self._steps[key].bearing)
        return any(self._is_yes(each) and self._has_money_test(each.key) for each in below)

    def _is_yes(self, step: Step) -> bool:
        return isinstance(next(iter(step.values.values())), bool | str) and not step.lacking


def _as_on_a_form(branch: _Branch) -> tuple[bool, bool]:
    """Amounts, then what is taken off them, then the facts that chose the rule."""
    return branch.chain[0].unit is None, branch.lowers
