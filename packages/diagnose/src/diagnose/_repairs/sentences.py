"""Repairs in plain words."""

from collections.abc import Mapping, Sequence

from diagnose._differences.differences import Difference
from diagnose._repairs.search import Findings
from diagnose._wording import amount, joined

_MOST_REPAIRS = 3
_MOST_DIFFERENCES = 6


def explain_repairs(
    repairs: Sequence[Sequence[Difference]],
    *,
    entered_as: Mapping[str, str],
    findings: Findings,
    reference: float,
    binary: bool,
) -> str:
    got, wanted = amount(findings.before, binary=binary), amount(reference, binary=binary)
    partial = "" if findings.complete else " (the search was not complete)"
    if not repairs:
        return (
            f"The model's situation gives {got}, and no set of differences was found that brings "
            f"it to {wanted}{partial}."
        )
    if not repairs[0]:
        return f"The model's situation gives {got} here, which hits, so no input is at fault."

    shown = repairs[:_MOST_REPAIRS]
    involved = list({d.name: d for repair in shown for d in repair}.values())
    faults = _faults(involved[:_MOST_DIFFERENCES], entered_as)
    if len(involved) > _MOST_DIFFERENCES:
        faults += f", among {len(involved)} differences"
    if len(repairs) == 1:
        remedy = {1: "that", 2: "both"}.get(len(involved), "all of them")
    else:
        options = [" with ".join(d.name for d in repair) for repair in shown]
        if len(repairs) > len(shown):
            options.append(f"one of {len(repairs) - len(shown)} other sets")
        remedy = joined(options, "or")
    return (
        f"{faults[0].upper()}{faults[1:]}; setting {remedy} right takes the result from {got} "
        f"to {wanted}{partial}."
    )


def _faults(differences: Sequence[Difference], entered_as: Mapping[str, str]) -> str:
    own = [_fault(d, entered_as.get(d.name)) for d in differences if not d.hidden]
    hidden = [
        "the cents of its amounts" if d.kind == "rounding" else f"{d.name} ({d.true})"
        for d in differences
        if d.hidden
    ]
    parts = [f"the model {joined(own)}"] if own else []
    if hidden:
        parts.append(f"the prompt does not show {joined(hidden, 'or')}, which is the board's doing")
    return ", and ".join(parts)


def _fault(difference: Difference, entered_as: str | None) -> str:
    name, model, true = difference.name, difference.model, difference.true
    if entered_as:
        return f"entered {name} ({true}) as {entered_as}"
    return {
        "left_out": f"left out {name} ({true})",
        "wrong_value": f"entered {model} for {name} (truly {true})",
        "other_period": f"entered {model} for {name} (truly {true} for the year)",
        "added": f"entered {model} for {name} (not a fact of this household)",
        "overridden": f"entered {model} for {name} (which the engine works out itself)",
        "missing_person": f"left out {name}",
        "extra_person": f"added a person who is not in the household ({name})",
        "grouping": f"divided {name} as [{model}] (truly [{true}])",
    }[difference.kind]
