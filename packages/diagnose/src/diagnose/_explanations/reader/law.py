"""The rates, brackets and amounts of the law that a working uses."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

from diagnose._explanations.path import MONTHS, Path
from diagnose._explanations.reader.chain import Link
from diagnose._explanations.reader.naming import Named, Naming, times_off
from diagnose._explanations.reader.sums import Sum
from diagnose._explanations.readings import Claim
from diagnose._explanations.tokens import Token
from diagnose._protocols import Parameter, Step

_SHARE = "/1"
# A number is taken for a value of the law only within this factor of it.
_NEAR = 1.5
_BRACKET = re.compile(r"\[\d+\]\.(rate|threshold)$|\.(rates|thresholds)\.\d")
_Product = tuple[Token, Sum]


def brackets_used(
    chain: Sequence[Link], figures: Sequence[Named], naming: Naming
) -> Iterator[Claim]:
    """The brackets of the output's own income tax. A flat rate on taxable income is one bracket."""
    vocabulary, rates = naming.vocabulary, bearing_rates(naming.path)
    income = vocabulary.steps_called("taxable income")[:1]
    taxed = [figure.value for figure in figures if figure.step in income]
    flat = [(rate, base) for _, rate, base in _products(chain) if base.value in taxed]
    # Gains are taxed beside the brackets, at a rate of their own.
    gains = {each.value for _, each in rates if "capital_gains" in each.path and each.value}
    brackets = next((link.brackets for link in chain if link.brackets), flat[:1])
    brackets = [(rate, base) for rate, base in brackets if rate.value not in gains]
    for step, each in rates if brackets and income else ():
        is_own = vocabulary.split(step.variable)[0] == vocabulary.home
        if is_own and _BRACKET.search(each.path) and "income_tax" in step.variable:
            yield from _schedule(brackets, step, income[0], naming)
            return


def rates_used(chain: Sequence[Link], figures: Sequence[Named], naming: Naming) -> Iterator[Claim]:
    """A rate stands for the law's rate that is nearest, and whose step is of its product's size."""
    path, named = naming.path, {figure.link: figure.step for figure in figures}
    rates = [(step, each) for step, each in bearing_rates(path) if not _BRACKET.search(each.path)]
    products = {rate.value: (link, rate, base) for link, rate, base in _products(chain[::-1])}
    # Models use two rates as one, such as 7.65% for Social Security and Medicare.
    others = {each.value for step in path.steps.values() for each in step.parameters}
    others |= {round(a.value + b.value, 6) for (_, a), (_, b) in itertools.combinations(rates, 2)}
    others |= {rate.value for link in chain for rate, _ in link.brackets}
    for value, (link, rate, base) in products.items():
        fitting = [
            (step, each)
            for step, each in rates
            if each.value == value
            or (_is_near(value, each.value) and value not in others and each.value not in products)
            for amount in (path.value(step.variable), *step.values.values())
            if any(_is_near(base.value * each.value * times, amount) for times in (1, MONTHS))
        ]
        if not fitting:
            continue
        step, each = min(fitting, key=lambda pair: times_off(value, pair[1].value))
        quote = naming.text.quote(rate.at, base.first, base.last)
        if each.value != value:
            if link not in named or step.variable in {named[link], *path.beneath(named[link])}:
                yield Claim(type="parameter", quote=quote, path=each.path, value=value)
        elif step.monthly and step.variable not in named.values():
            # A benefit's rules round each month's amount, and models mostly do not.
            is_monthly = _is_near(base.value * value * MONTHS, path.value(step.variable))
            is_given = abs(link.number.value - base.value * value) <= 1
            yield Claim(
                type="value",
                quote=naming.text.quote(rate.at, base.first, base.last, link.mentions[-1].at),
                step=step.variable,
                value=link.number.value if is_given else None,
                expression="" if is_given else Sum.of(rate).then("*", base).expression,
                per="month" if is_monthly else "year",
            )


def law_stated(chain: Sequence[Link], naming: Naming) -> Iterator[Claim]:
    """Numbers that stand beside a step's name and near one of its values: "the credit is $120 a
    person". Only the engine, by reaching the result with them, can show that they were used."""
    path, text = naming.path, naming.text
    worked = {link.number.value for link in chain if link.sources or not link.parent}
    for step, name in {name.steps[0]: name for name in naming.names if name.steps}.items():
        steps = [path.steps[step], *itertools.islice(path.deciding(step), 2)]
        law = [p for s in steps for p in s.parameters if p.bears and not _BRACKET.search(p.path)]
        clause = text.clause(name.first)
        pairs = [
            (number, each)
            for number in text.tokens[clause.start : clause.stop]
            for each in law
            if number.kind == ("rate" if each.unit == _SHARE else "money")
            if _is_near(number.value, each.value) and number.value not in worked
            if number not in naming.stated
        ]
        if pairs and not name.loose:
            number, each = min(pairs, key=lambda pair: times_off(pair[0].value, pair[1].value))
            if not math.isclose(number.value, each.value):
                quote = text.quote(name.first, name.last, number.at)
                yield Claim(type="parameter", quote=quote, path=each.path, value=number.value)


def bearing_rates(path: Path) -> list[tuple[Step, Parameter]]:
    """The rates of the law that bear on the output."""
    return [(s, p) for s in path.live for p in s.parameters if p.unit == _SHARE and p.bears]


def _products(chain: Sequence[Link]) -> list[tuple[Link, Token, Sum]]:
    return [(link, *each) for link in chain for source in link.sources for each in source.products]


def _schedule(
    brackets: Sequence[_Product], step: Step, income: str, naming: Naming
) -> Iterator[Claim]:
    """The thresholds, where the rates are the law's; or else the whole schedule."""
    text, last = naming.text, brackets[-1][1].last
    starts = []
    for start in itertools.accumulate(base.value for _, base in brackets[:-1]):
        written = [each for each in text.amounts if abs(each.value - start) <= len(brackets)]
        if not written:
            return
        starts.append(min(written, key=lambda each: (not each.is_round, abs(each.at - last))))
    used = [rate.value for rate, _ in brackets]
    law = [each for each in step.parameters if each.unit == _SHARE and each.bears]
    rates = [each.value for each in _line_by_line(step, law[0], "rate")]
    thresholds = [each for each in _line_by_line(step, law[0], "threshold") if each.value]
    if len(used) <= min(len(rates), len(thresholds) + 1) and all(map(math.isclose, used, rates)):
        for number, threshold in zip(starts, thresholds, strict=False):
            quote = text.quote(*text.clause(number.at, frozenset(".;,=+")))
            yield Claim(type="parameter", quote=quote, path=threshold.path, value=number.value)
        return
    places = [at for rate, base in brackets for at in (rate.at, base.first, base.last)]
    yield Claim(
        type="schedule",
        quote=text.quote(*places, *(number.at for number in starts)),
        step=step.variable,
        of=income,
        brackets=tuple(zip([0.0, *(number.value for number in starts)], used, strict=True)),
    )


def _line_by_line(step: Step, rate: Parameter, column: str) -> list[Parameter]:
    """The rates or the thresholds of the schedule that this rate is in."""
    schedule = _BRACKET.split(rate.path)[0]
    found = ((each, _BRACKET.search(each.path)) for each in step.parameters)
    own = (
        each for each, at in found if at and each.path[: at.start()] == schedule and column in at[0]
    )
    return sorted(own, key=lambda each: each.value)


def _is_near(one: float, other: float) -> bool:
    return one > 0 and times_off(one, other) <= _NEAR
