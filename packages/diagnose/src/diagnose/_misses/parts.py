"""Split an explained miss into the things that went wrong."""

from collections import defaultdict

from diagnose._differences.differences import Difference
from diagnose._misses.miss import Miss, Part
from diagnose._repairs.attribution import Attribution

_CATEGORIES = {
    "no_answer": "no answer was given",
    "tool_error_or_cap": "no calculation succeeded",
    "answer_differs_from_tool": "the answer is not what the calculator returned",
    "engine_differs_from_reference": "the engine differs from the reference",
    "answered_without_tool": "answered with no calculator, and unexplained",
    "wrong_input_mapping": "no wrong input was found",
}
_OF_A_PERSON = ("missing_person", "extra_person")
_KINDS = {
    "left_out": "left out",
    "wrong_value": "given a wrong value",
    "other_period": "given for another period",
    "added": "added",
    "overridden": "overridden",
    "missing_person": "left out",
    "extra_person": "added",
    "grouping": "divided otherwise",
    "rounding": "of the prompt's amounts",
}


def parts_of(miss: Miss) -> tuple[Part, ...]:
    """A miss that nothing splits is one part, named after its category."""
    if miss.marking and (steps := miss.marking.steps):
        return tuple(
            Part(
                cause=step.cause,
                blame=miss.blame,
                subject=step.cause,
                fraction=1 / len(steps),
                effect=step.effect,
                kind=step.kind,
                provision=step.provision,
            )
            for step in steps
        )
    if miss.attribution and any(miss.attribution.causes):
        return _wrong_inputs(miss.attribution)
    return (_whole(miss),)


def cause_of(difference: Difference) -> str:
    return difference.kind if difference.kind in _OF_A_PERSON else difference.input


def _whole(miss: Miss) -> Part:
    if miss.category == "wrong_variable_or_period":
        instead = miss.calls.read_instead
        how = f"replaced by {instead}" if instead else "never calculated"
        cause = f"{miss.category}:{miss.key}"
        return Part(cause=cause, blame=miss.blame, subject=miss.key, how=how, effect=miss.gap)
    subject = _CATEGORIES[miss.category]
    return Part(cause=miss.category, blame=miss.blame, subject=subject, effect=miss.gap)


def _wrong_inputs(why: Attribution) -> tuple[Part, ...]:
    """The miss is split equally among its repairs, and within each among its differences."""
    fractions: dict[str, float] = defaultdict(float)
    for repair in why.causes:
        for name in repair:
            fractions[name] += 1 / len(why.causes) / len(repair)
    differences = {difference.name: difference for difference in why.differences}
    return tuple(_wrong_input(differences[name], why, share) for name, share in fractions.items())


def _wrong_input(difference: Difference, why: Attribution, fraction: float) -> Part:
    if entered_as := why.reentries.get(difference.name):
        how = f"entered as {entered_as}"
    elif difference.hidden and difference.kind != "rounding":
        how = "hidden by the prompt"
    else:
        how = _KINDS[difference.kind]
    subject = "a person" if difference.kind in _OF_A_PERSON else difference.input.rpartition(".")[2]
    return Part(
        kind="fact",
        provision=subject.replace("_", " "),
        cause=cause_of(difference),
        blame="board" if difference.hidden else "model",
        subject=subject,
        how=how,
        fraction=fraction,
        effect=(why.dollar_shares or {}).get(difference.name),
    )
