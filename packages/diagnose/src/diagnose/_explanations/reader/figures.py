"""The steps' values on a chain, and those that prose states where the chain breaks."""

import itertools
from collections.abc import Sequence

import attrs

from diagnose._explanations.path import Path
from diagnose._explanations.reader.chain import Link
from diagnose._explanations.reader.law import bearing_rates
from diagnose._explanations.reader.naming import Named, Naming

_MOST_CARRIED = 5


def used_figures(chain: Sequence[Link], naming: Naming, *, first: bool = False) -> list[Named]:
    """One figure for each step: of "AGI before the IRA" and "AGI", the one nearer the result.

    The chain's `first` link is no step where it is the result.
    """
    path = naming.path
    found = (
        naming.figure(n) or _taxed_at_a_rate(n, chain, naming) for n in chain if n.parent or first
    )
    named = list(filter(None, found))
    named = [one for one in named if not any(_is_at_odds(one, other, path) for other in named)]
    by_step: dict[str, list[Named]] = {}
    for figure in named:
        alike = by_step.setdefault(figure.step, [])
        if not any(other.link in figure.link.above for other in alike):
            alike.append(figure)
    return [whole for alike in by_step.values() if (whole := _whole(alike, naming))]


def stated_figures(
    chain: Sequence[Link], used: Sequence[Named], naming: Naming
) -> tuple[list[Link], list[Named]]:
    """Adds, where prose breaks the chain, the last figure of each other step and what is behind it.

    Nothing written shows that these were used. The engine can, by reaching the result from them,
    unless a later figure is forced too and hides them. So that one must show the same error.
    """
    path, vocabulary, links, known = naming.path, naming.vocabulary, list(chain), list(used)
    stated = [figure for figure in naming.stated.values() if _whole([figure], naming)]
    settled = {figure.step for figure in used}
    for figure in sorted(stated, key=lambda each: -path.order[each.step]):
        # An amount that the law does not give, and that no calculation uses, was only considered.
        counts = figure.engine and figure.step in path.bearing
        # Much gives a zero, so there another return's figure shows nothing.
        tells = chain or figure.agrees or vocabulary.split(figure.step)[0] == vocabulary.home
        is_open = figure.step not in settled and not path.equals_result(figure.step)
        if counts and tells and is_open and _carries_on(figure, known, stated, path):
            behind = naming.arithmetic.chain(figure.link.number)
            more = [f for f in used_figures(behind, naming, first=True) if f.step not in settled]
            links, known = links + behind, known + more
            settled.update(each.step for each in (figure, *more))
    return links, known


def sure(figures: Sequence[Named], path: Path, *, tentative: bool) -> list[Named]:
    """Without the wrong figures that may be misnamed, since nothing after them shows their error.

    The next figure then bears that error, which says less and is still true. The last figures of a
    `tentative` reading are shown to be rightly named if the engine reaches the result from them.
    """

    def is_sure(figure: Named) -> bool:
        later = _next_of(figure, figures, path)
        if later is None:
            return figure.agrees or tentative or not (figure.loose or figure.adds_up)
        parent = figure.link.parent
        if later.link in figure.link.above:
            is_a_term = parent and parent is not later.link and _is_a_total(parent)
            is_used = not is_a_term and not later.agrees
        else:
            is_used = parent is not None
        return (is_used and not figure.loose) or _carries_on(figure, figures, figures, path)

    return list(filter(is_sure, figures))


def _is_a_total(link: Link) -> bool:
    operands = [pair for source in link.sources for pair in source.operands]
    return bool(operands) and all(sign > 0 and n.kind == "money" for n, sign in operands)


def _taxed_at_a_rate(link: Link, chain: Sequence[Link], naming: Naming) -> Named | None:
    """What has no name is known by its use: what the tax rate multiplies is taxable income."""
    path, vocabulary = naming.path, naming.vocabulary
    widths = ([base.value for _, base in each.brackets] for each in chain if each.brackets)
    if any(abs(sum(own) - link.number.value) <= len(own) for own in widths):
        incomes = vocabulary.steps_called("taxable income")
        gains = vocabulary.steps_of(vocabulary.home, ["net_capital_gain"])
        is_all = incomes and not any(map(path.value, gains))
        return naming.figure_as(incomes[0], link) if is_all else None
    products = (
        (pair for source in link.parent.sources for pair in source.products) if link.parent else ()
    )
    rates = [rate.value for rate, base in products if base.operands == ((link.number, 1),)]
    for step, law in bearing_rates(path) if rates else ():
        for need in filter(path.steps.__contains__, step.bearing):
            product = path.value(need) * law.value
            if law.value in rates and product and abs(product - path.value(step.variable)) <= 1:
                return naming.figure_as(need, link)
    return None


def _is_at_odds(figure: Named, other: Named, path: Path) -> bool:
    """Whether the calculation shows that a figure is not the whole of the step that names it.

    It is not if the addition for age is taken off beside the "standard deduction", or if the
    "standard deduction" is taken off what is already the taxable income.
    """
    one, two = figure.link, other.link
    if one.parent is None or one.parent is not two.parent or not other.value:
        return False
    if one.sign == two.sign:
        return other.step in path.steps[figure.step].needs and one.number.value != two.number.value
    return one.sign < 0 and figure.step in path.beneath(other.step) and not other.loose


def _whole(parts: Sequence[Named], naming: Naming) -> Named | None:
    """The figure for a step. People's amounts, and amounts in one sum, are added up to give it."""
    first, step = parts[0], naming.path.steps[parts[0].step]
    if not first.adds_up and (step.entity != "person" or first.claim.member):
        siblings = (each.link.parent is first.link.parent for each in parts[1:])
        is_a_term = first.link.parent and first.link.parent.brackets
        return None if any(siblings) or (is_a_term and first.loose) else first
    parts = parts if first.adds_up else parts[:1]
    value = sum(each.value for each in parts)
    if any(abs(value - own) < abs(value - first.engine) for own in step.values.values() if own):
        return None
    if not parts[1:]:
        return first
    places = tuple(at for each in parts for at in each.places)
    expression = " + ".join(str(each.claim.value) for each in parts)
    quote = naming.text.quote(*places)
    claim = attrs.evolve(first.claim, value=None, expression=expression, quote=quote)
    return attrs.evolve(first, claim=claim, value=value, places=places)


def _next_of(figure: Named, figures: Sequence[Named], path: Path) -> Named | None:
    """The figure that this one went into, or else the first that the engine works out from it."""
    later = {other.link: other for other in figures if figure.step in path.beneath(other.step)}
    if written := next((later[link] for link in figure.link.above if link in later), None):
        return written
    # A deduction mostly rests on the income only in name.
    moved = (
        f for f in later.values() if any(s.variable == figure.step for s in path.deciding(f.step))
    )
    return min(moved, key=lambda other: path.order[other.step], default=None)


def _carries_on(figure: Named, known: Sequence[Named], stated: Sequence[Named], path: Path) -> bool:
    """Whether the next known figure is off by this one's error, with or without some others."""
    later = _next_of(figure, known, path)
    if figure.agrees or later is None:
        return True
    beside = {
        other.step: other.error
        for other in reversed(stated)
        if other.step != figure.step and other.step in path.beneath(later.step) and not other.agrees
    }
    errors = list(beside.values())[:_MOST_CARRIED]
    totals = (
        figure.error + sum(sign * error for sign, error in zip(signs, errors, strict=True))
        for signs in itertools.product((0, 1, -1), repeat=len(errors))
    )
    return not later.agrees and any(abs(abs(t) - abs(later.error)) <= later.leeway for t in totals)
