"""A household as a prompt, for a board that has none of its own."""

from collections.abc import Mapping
from typing import Any

from engine_bridge._board import labels
from engine_bridge._board.households import HOURS, USUAL_HOURS, Household
from engine_bridge._vocabulary import NOTHING_HIDDEN, SSI_IS_LISTED, STATE_NAMES, TO_THE_CENT

# "Unless listed otherwise" covers the inputs whose default in the engine is not zero or false.
_ASSUMPTIONS = """\
Assumptions:
- The people below live together as one household, which is one tax unit and one benefit unit.
- Every fact holds for the whole year. Amounts are whole dollars a year, except balances, values \
and hourly rates. A negative income is a loss.
- Unless listed otherwise, everyone is a citizen, dependents are relatives of the head, rent \
does not include utilities, and business, farm and rental income is qualified business income.
- Anything else that is not listed is zero or false.
- The household files its tax returns, and takes up every credit and benefit that it can get."""
# What a statement takes back of the assumptions or a label, and the words in its place.
_SUPERSEDED = {
    TO_THE_CENT: ("whole dollars a year", "dollars a year"),
    NOTHING_HIDDEN: ("- The household files", "- Unless listed otherwise, the household files"),
    SSI_IS_LISTED: (f"- {labels.FLAGS['is_disabled']}:", "- has a disability:"),
}

_UNITS = {"tax_units": "Tax unit", "spm_units": "Benefit unit", "households": "Household"}

_SHAPE = '{"outputs": {"<output>": {"value": <number>, "explanation": "<why>. value = <number>"}}}'
_DELIVERY = {
    "tool": "Give your final answer by calling submit_outputs, with arguments of this shape:",
    "json": "Give your final answer as one JSON object of this shape, with nothing around it:",
}
_RULES = """\
Give every output above, zeros too. Each value is a plain number: dollars for the whole year, or \
1 or 0. Each explanation is brief and ends with "value = " and that same number."""


def render_prompt(household: Household, contract: str) -> str:
    questions = [
        f"- {each.key}: {each.description} ({'1 if so, else 0' if each.binary else 'dollars'})"
        for each in household.outputs
    ]
    return "\n\n".join(
        [
            f"Work out the taxes and benefits of this US household for {household.year}.",
            render_facts(household),
            "\n".join(["Outputs:", *questions]),
            "\n".join([_DELIVERY[contract], _SHAPE, _RULES]),
        ]
    )


def render_facts(household: Household, amounts: Mapping[tuple[str, str], str] | None = None) -> str:
    """Any change of law, the assumptions, the place and year, and each fact that is not hidden.

    `amounts` gives, for a (person, variable), the text to put after the dollar sign instead.
    """
    state = household.state
    place = f"{STATE_NAMES[state]} ({state})" if state in STATE_NAMES else state
    assumptions = "\n- ".join([_ASSUMPTIONS, *household.statements])
    sections = [assumptions, f"State: {place}\nYear: {household.year}"]
    for name, inputs in household.situation["people"].items():
        written = {key: text for (who, key), text in (amounts or {}).items() if who == name}
        sections.append("\n".join([f"Person: {name}", *_lines(household, inputs, written)]))
    for group, title in _UNITS.items():
        for inputs in household.situation[group].values():
            if lines := _lines(household, inputs, {}):
                sections.append("\n".join([f"{title}:", *lines]))
    facts = "\n\n".join(sections)
    for statement in _SUPERSEDED.keys() & household.statements:
        facts = facts.replace(*_SUPERSEDED[statement])
    return f"{household.law.statement}\n\n{facts}" if household.law else facts


def label(variable: str) -> str:
    return labels.LABELS.get(variable, variable.replace("_", " "))


def _lines(
    household: Household, inputs: Mapping[str, Any], written: Mapping[str, str]
) -> list[str]:
    has_cents = TO_THE_CENT in household.statements
    texts = {
        name: _value(name, next(iter(dated.values())), has_cents=has_cents)
        for name, dated in inputs.items()
        if name not in ("members", "state_code") and name not in household.hidden_inputs
    }
    texts |= {name: f"${text}" for name, text in written.items()}
    titles = {name: label(name) for name in texts}
    if HOURS in texts and texts.get(USUAL_HOURS) == texts[HOURS]:
        del texts[USUAL_HOURS]
        titles[HOURS] = f"{label(USUAL_HOURS)}, and {label(HOURS)}"
    order = sorted(texts, key=lambda name: (name != "age", name != "employment_income", name))
    return [f"- {titles[name]}: {texts[name]}" for name in order]


def _value(variable: str, value: bool | float | str, *, has_cents: bool) -> str:
    if isinstance(value, str):
        if variable == "county" and "_" in value:
            county, _, state = value.rpartition("_")
            return f"{county.replace('_', ' ').title()}, {state}"
        return value
    if isinstance(value, bool) or variable in labels.FLAGS:
        return "yes" if value else "no"
    if variable in labels.MONEY:
        dollars = value if has_cents and value % 1 else round(value)
        size = f"{abs(dollars):,.2f}" if dollars % 1 else f"{abs(dollars):,}"
        return f"-${size}" if dollars < 0 else f"${size}"
    # Without the engine there is no telling whether an unlabelled number is money, so it is
    # shown as given: a rate must not be rounded to zero.
    return f"{value:,.12g}"
