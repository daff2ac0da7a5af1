"""What a chain's calculations show beside its figures: false sums, and lines that the law lacks."""

from collections.abc import Iterator, Mapping, Sequence

from diagnose._explanations.reader.chain import Link
from diagnose._explanations.reader.naming import Named, Naming
from diagnose._explanations.readings import Claim

_LONGEST_EXPRESSION = 300


def calculations(
    chain: Sequence[Link], figures: Sequence[Named], naming: Naming
) -> Iterator[Claim]:
    """The false ones, and the true ones that prove a wrong figure to have been used."""
    steps = {figure.link: figure.step for figure in figures}
    using = {figure.link.parent for figure in figures if not figure.agrees}
    for link in chain:
        true = (each for each in link.sources if abs(each.value - link.number.value) <= 1)
        written = link.false or (next(true, None) if link in using else None)
        if written and len(written.expression) <= _LONGEST_EXPRESSION:
            result = min(link.mentions, key=lambda each: abs(each.at - written.last))
            yield Claim(
                type="calculation",
                quote=naming.text.quote(written.first, written.last, result.at),
                expression=written.expression,
                value=result.value,
                step=_added_into(link, steps, naming) if link.false else "",
            )


def invented_lines(
    chain: Sequence[Link], figures: Sequence[Named], naming: Naming
) -> Iterator[Claim]:
    steps = {figure.link: figure.step for figure in figures}
    for link in chain:
        name = next(iter(naming.names_of(link.number)), None) if link.sign < 0 else None
        if name and name.invented and link.parent in steps:
            yield Claim(
                type="line",
                quote=naming.text.quote(name.first, name.last, link.number.at),
                name=name.invented,
                step=steps[link.parent],
                value=-abs(link.number.value),
            )


def credits_taken(
    chain: Sequence[Link], figures: Sequence[Named], naming: Naming
) -> Iterator[Claim]:
    """Whatever is taken off the tax on the way to the result is its credits, named or not."""
    vocabulary = naming.vocabulary
    taxes = vocabulary.steps_called("tax before credits")
    incomes = vocabulary.steps_called("taxable income")
    taxed = [
        f.link if f.step in taxes else f.link.parent for f in figures if f.step in taxes + incomes
    ]
    tax = next((link for link in chain if link in taxed or link.brackets), None)
    later = list(tax.above) if tax else []
    taken = [link.number for link in chain if link.parent in later and link.sign < 0]
    if taken and (steps := vocabulary.steps_called("nonrefundable credits")):
        yield Claim(
            type="value",
            quote=naming.text.quote(*(number.at for number in taken)),
            step=steps[0],
            expression=" + ".join(str(abs(number.value)) for number in taken),
        )


def _added_into(link: Link, steps: Mapping[Link, str], naming: Naming) -> str:
    """The first step that takes this figure's error as it is."""
    while link not in steps:
        if link.parent is None:
            return naming.path.result.variable
        if link.sign < 0 or any("*" in each.expression for each in link.parent.sources):
            return ""
        link = link.parent
    return steps[link]
