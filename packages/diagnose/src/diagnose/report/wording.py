"""Numbers and names as they are shown, the same on a screen, on a page and in a paper."""

from collections.abc import Mapping

from diagnose._statistics.significance import LEVEL
from diagnose._wording import gain as gain
from diagnose._wording import joined as joined
from diagnose._wording import listed as listed
from diagnose._wording import plural as plural
from diagnose._wording import points as _points

NO_VALUE = "\N{EN DASH}"
_PROGRAM_NAMES = {
    "federal_income_tax_before_refundable_credits": "Federal income tax",
    "state_income_tax_before_refundable_credits": "State income tax",
    "self_employment_tax": "Self-employment tax",
    "reduced_price_school_meals_eligible": "Reduced-price meals",
    "person_chip_eligible": "CHIP",
    "person_wic_eligible": "WIC",
    "person_head_start_eligible": "Head Start",
    "person_early_head_start_eligible": "Early Head Start",
    "pip": "PIP",
    "snap": "SNAP",
    "ssi": "SSI",
    "tanf": "TANF",
}


def points(share: float | None) -> str:
    """A share of 1 as points of 100. Only a faultless score shows as 100.0."""
    return NO_VALUE if share is None else _points(share)


def cost(share: float) -> str:
    """Score lost, in points. One output of a large run costs far less than a tenth."""
    return "<0.01" if 0 < share < 5e-5 else f"{100 * share:.2f}"


def interval(ends: tuple[float, float] | None, *, signed: bool = False) -> str:
    show = gain if signed else points
    return NO_VALUE if ends is None else f"{show(ends[0])} to {show(ends[1])}"


def spend(usd: float | None) -> str:
    """What a model was paid, with the digits that a small price needs."""
    if usd is None:
        return "unknown"
    if 0 < usd < 5e-5:
        return "<$0.0001"
    return f"${usd:,.2f}" if usd >= 1 or usd == 0 else f"${usd:.4f}"


def spent_of_budget(usd: float | None, budget_usd: float | None) -> str:
    if usd is None:
        return "spend unknown (no price)"
    if budget_usd is None:
        return f"spent {spend(usd)}"
    return f"spent {spend(usd)} of {spend(budget_usd)}"


def held(usd: float | None) -> list[str]:
    """The note on a spend of which some may never be billed, if it needs one."""
    return [f"{spend(usd)} of it is held for lost requests"] if usd else []


def dollars(usd: float, currency: str = "$") -> str:
    return f"{'-' if round(usd, 2) < 0 else ''}{currency}{abs(usd):,.2f}"


def answer(value: float | None, binary: bool, currency: str = "$") -> str:
    """An amount, or a yes or no."""
    if value is None:
        return "no answer"
    if binary:
        return {0.0: "no", 1.0: "yes"}.get(value, str(value))
    return dollars(value, currency)


def reference(value: float, accepted: float | None, binary: bool, currency: str = "$") -> str:
    """With the second value that a ruling accepts, if there is one."""
    values = (value,) if accepted is None else (value, accepted)
    return " or ".join(answer(each, binary, currency) for each in values)


def chance(p: float) -> str:
    if LEVEL < p < LEVEL + 0.0005:
        # Rounded, it would seem to pass.
        return f">{LEVEL:.3f}"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def title_of(name: str, *, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]


def in_words(name: str) -> str:
    """An identifier as the start of a sentence."""
    return capitalized(name.replace("_", " "))


def program_name(program: str) -> str:
    bare = program.removeprefix("person_").removesuffix("_eligible")
    return _PROGRAM_NAMES.get(program) or in_words(bare)


def whose(blame: str) -> str:
    return "model and board" if blame == "both" else blame
