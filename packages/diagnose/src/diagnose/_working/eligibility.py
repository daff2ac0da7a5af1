"""The test that decides a yes or no, beside what the model says of its two sides."""

from collections.abc import Iterator, Sequence

from diagnose._explanations.path import Path
from diagnose._protocols import Threshold
from diagnose._working.figures import MONTHS, Figure
from diagnose._working.marking import Sheet
from diagnose._working.reading.phrasing import word_set
from diagnose._working.reading.tokens import MOST_CHARACTERS, quoted, tokens_of

_SHARE = "/1"
_OF_POVERTY = frozenset({"fpl", "fpg", "poverty"})
_LIMITING = word_set(
    "limit limits threshold thresholds below under above over exceeds exceed exceeding up within "
    "cutoff maximum than"
)
# Failing one of these closes only a side door into another program.
_OTHER_PROGRAMS = ("snap", "tanf", "ssi")
_REACH = 6
# Small numbers are in every explanation, as counts and the numbers of its steps.
_LEAST_TELLING = 10
# Limits are whole percents, and a model's own share is mostly rounded to one.
_ROUNDING = 0.01


def deciding_test(sheet: Sheet, *, met: bool) -> Threshold | None:
    """A no may fail several tests, and a yes passes them all. Tests of the program's own come
    first, then those of means, then one that the model speaks of, and then the nearest."""
    path = sheet.path
    stated = {claim.variable for claim in sheet.claims}
    tokens = tokens_of(sheet.explanation[-MOST_CHARACTERS:])
    shares = {round(token.value, 2) for token in tokens if token.kind == "rate"}
    numbers = {token.value for token in tokens if token.value > _LEAST_TELLING}

    def unlikeliness(test: Threshold) -> tuple[bool, bool, bool]:
        unit = path.steps[test.compared].unit or "" if test.compared in path.steps else ""
        said = round(test.limit, 2) in (shares if unit == _SHARE else numbers)
        return (
            any(p in test.step and p not in path.result.variable for p in _OTHER_PROGRAMS),
            not unit.startswith((_SHARE, "currency")),
            not (said or stated & {test.compared, test.against}),
        )

    tests = (test for test in path.derivation.tests if test.passed == met)
    return min(tests, key=unlikeliness, default=None)


def sides_stated(test: Threshold, path: Path, explanation: str) -> list[Figure]:
    """The model's share of the poverty line, and its limit, where it gives one of each at most.

    Sides in dollars are steps, and are read and marked as any other figure is.
    """
    step = path.steps.get(test.compared)
    if step is None or step.unit != _SHARE:
        return []
    shares = list(_shares_of_poverty(explanation[-MOST_CHARACTERS:]))
    sides = (
        (False, test.compared, "income as a share of the poverty line", test.value),
        (True, test.against or test.step, "limit as a share of the poverty line", test.limit),
    )
    figures = []
    for is_limit, variable, label, engine in sides:
        given = {share: quote for limiting, share, quote in shares if limiting == is_limit}
        if len(given) == 1:
            ((share, quote),) = given.items()
            figures.append(
                Figure(
                    variable=variable,
                    label=label,
                    claimed=share,
                    engine=round(engine, 4),
                    wrong=abs(share - engine) > _ROUNDING,
                    source="explanation",
                    quote=quote,
                    share=True,
                )
            )
    return figures


def describe_sides(test: Threshold, shares: Sequence[Figure], figures: Sequence[Figure]) -> str:
    """The model's figures for the two sides, as a sentence; nothing if it gives none."""
    parts = [f"the {f.label.split()[0]} at {f.claimed:.0%} of the poverty line" for f in shares]
    for figure in figures:
        if figure.variable in (test.compared, test.against) and isinstance(figure.claimed, float):
            value = figure.claimed / MONTHS if test.monthly else figure.claimed
            parts.append(f"{figure.label} at ${value:,.0f}{' a month' if test.monthly else ''}")
    return f"The model put {' and '.join(parts)}." if parts else ""


def _shares_of_poverty(text: str) -> Iterator[tuple[bool, float, str]]:
    """Each "138% of the FPL": whether it is given as a limit, the share, and the words."""
    tokens = tokens_of(text)
    for index, token in enumerate(tokens):
        ahead = tokens[index + 1 : index + 1 + _REACH] if token.kind == "rate" else []
        named = next(
            (each for each in ahead if each.text in _OF_POVERTY or each.kind == "rate"), None
        )
        if named is None or named.kind == "rate":
            continue
        behind = tokens[max(index - _REACH, 0) : index]
        words = [each.text for each in behind]
        if _LIMITING.intersection([*words, *(each.text for each in ahead)]):
            yield True, token.value, quoted(text, token.start, named.end)
        elif any(each.kind == "money" or each.text == "income" for each in behind) and {
            "=",
            "is",
            "(",
        } & set(words[-3:]):
            yield False, token.value, quoted(text, token.start, named.end)
