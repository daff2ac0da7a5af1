"""The cells of a table: what a reader sees, with the bare number that a spreadsheet gets."""

from collections.abc import Sequence
from urllib.parse import quote

import attrs

from pilot._screens import figures

_PROGRAM_NAMES = {
    "federal_income_tax_before_refundable_credits": "Federal income tax",
    "state_income_tax_before_refundable_credits": "State income tax",
    "self_employment_tax": "Self-employment tax",
    "reduced_price_school_meals_eligible": "Reduced-price meals",
    "person_chip_eligible": "CHIP",
    "person_wic_eligible": "WIC",
    "person_head_start_eligible": "Head Start",
    "person_early_head_start_eligible": "Early Head Start",
    "snap": "SNAP",
    "ssi": "SSI",
    "tanf": "TANF",
}
_WHOSE = {"both": "model and board"}


@attrs.frozen
class Cell:
    """`value` is a pair for an interval. On a page, `links` (words, address) replace `text`."""

    text: str
    value: str | float | tuple[float, float] | None
    is_number: bool = True
    links: Sequence[tuple[str, str]] = ()


def text(words: str, link: str | None = None) -> Cell:
    return Cell(words, words, False, [(words, link)] if link else ())


def household(scenario_id: str) -> Cell:
    return text(scenario_id, f"#{household_anchor(scenario_id)}")


def count(number: int) -> Cell:
    return Cell(f"{number:,}", number)


def points(share: float | None) -> Cell:
    return Cell(figures.points(share), None if share is None else _of_100(share))


def gain(share: float) -> Cell:
    return Cell(figures.gain(share), _of_100(share))


def lost(share: float) -> Cell:
    return Cell(figures.cost(share), _of_100(share))


def interval(ends: tuple[float, float], *, signed: bool = False) -> Cell:
    return Cell(figures.interval(ends, signed=signed), (_of_100(ends[0]), _of_100(ends[1])))


def chance(p: float) -> Cell:
    return Cell(figures.chance(p), p)


def spend(usd: float | None) -> Cell:
    return Cell(figures.spend(usd), None if usd is None else round(usd, 6))


def answer(value: float | None, binary: bool) -> Cell:
    return Cell(figures.answer(value, binary), value)


def whose(blame: str) -> Cell:
    return text(_WHOSE.get(blame, blame))


def program_name(program: str) -> str:
    bare = program.removeprefix("person_").removesuffix("_eligible")
    return _PROGRAM_NAMES.get(program) or in_words(bare)


def in_words(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def token(name: str) -> str:
    """A name as it stands in an address, where it can hold none of the signs that divide one."""
    return quote(name, safe="", errors="backslashreplace")


def miss_anchor(scenario_id: str, variable: str) -> str:
    return f"{token(scenario_id)}/{token(variable)}"


def household_anchor(scenario_id: str) -> str:
    return f"household:{token(scenario_id)}"


def _of_100(share: float) -> float:
    return round(100 * share, 4) + 0.0
