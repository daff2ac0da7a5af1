"""Which kind of miss it is, from the record alone."""

from collections import Counter
from typing import Any

from diagnose._differences.situations import state_of
from diagnose._misses.calculations import Calls
from diagnose._misses.miss import CallEvidence, Category, Miss
from diagnose._misses.read_instead import matches, read_instead
from diagnose._protocols import Household, Output
from diagnose._records.record import Record
from diagnose._repairs.attribution import output_of
from diagnose._scores.hits import hits, is_right
from diagnose._wording import amount

_MOST_MISTAKES = 3
_LONGEST_MISTAKE = 300


def classify_miss(record: Record, household: Household, key: str) -> Miss | None:
    """Put a miss in one of PolicyBench's categories, with no engine; None if the answer hits."""
    return classify(Calls.of(record, household), output_of(household, key))


def classify(every: Calls, output: Output) -> Miss | None:
    record, household = every.record, every.household
    answer, reference = record.predictions.get(output.key), household.references[output.key]
    accepted = getattr(household, "accepted", {}).get(output.key)
    if output.key in record.absent or is_right(answer, reference, accepted, binary=output.binary):
        return None
    calls = every.about(output.key)
    record = calls.record

    def miss(category: Category, explanation: str, detail: str = "", **evidence: Any) -> Miss:
        return Miss(
            model=record.label,
            scenario_id=record.scenario_id,
            state=state_of(household.situation),
            key=output.key,
            binary=output.binary,
            reference=reference,
            accepted=accepted,
            answer=answer,
            category=category,
            explanation=explanation,
            detail=detail,
            calls=CallEvidence(**evidence),
        )

    if answer is None:
        why = f"The model gave no answer for this output, and ended as {record.status}."
        return miss("no_answer", why, detail=record.status)
    said = amount(answer, binary=output.binary)
    if record.explained_by == "working":
        return miss("answered_without_tool", f"The model answered {said} with no calculator.")
    if not calls.made:
        failures, mistakes = _failures(record), _mistakes(record)
        why = f"The model answered {said}, but {failures}."
        if mistakes:
            told = "; ".join(m.removesuffix(".") for m in mistakes)
            why += f" The calculator said: {told}{'' if told.endswith('?') else '.'}"
        return miss("tool_error_or_cap", why, detail=failures, mistakes=mistakes)

    call = every.last_to_compute(output)
    if call is None:
        instead = read_instead(calls, output, answer)
        unread = f"no call computed {output.variables[0]} for {household.year}"
        source = f"The model's answer of {said} matches {instead or 'no result'}"
        if output.binary and not instead:
            source = f"The model answered {said}"
        return miss(
            "wrong_variable_or_period",
            f"{source}, and {unread}.",
            detail=unread,
            read_instead=instead,
            submitted_matches=None if output.binary else matches(calls, answer),
            **(calls.main.evidence("main call") if calls.main else {}),
        )

    value = call.read(output)
    evidence = {"tool_value": value, **call.evidence("computed the output")}
    got = amount(value, binary=output.binary)
    # Nothing can be read for a person who was left out, and that is the situation's fault.
    absent = output.person is not None and output.person not in call.people
    if absent or (value is not None and hits(answer, value, binary=output.binary)):
        why = f"The model's situation gives {got}, not {amount(reference, binary=output.binary)}."
        return miss("wrong_input_mapping", why, **evidence)
    right = is_right(value, reference, accepted, binary=output.binary)
    verdict = "is right" if right else "also misses"
    return miss(
        "answer_differs_from_tool",
        f"The calculator returned {got}, which {verdict}, but the model answered {said}.",
        detail=f"the tool's value {verdict}",
        submitted_matches=None if output.binary else matches(calls, answer),
        **evidence,
    )


def _failures(record: Record) -> str:
    tried = record.calculations
    if not tried:
        return "it never called the calculator"
    kinds = sorted({str((call.result or {}).get("error", "no result")) for call in tried})
    count = "its one calculation" if len(tried) == 1 else f"all {len(tried)} of its calculations"
    capped = " and it reached the cap" if record.cap_hit else ""
    return f"{count} failed ({', '.join(kinds)}){capped}"


def _mistakes(record: Record) -> tuple[str, ...]:
    """What the calculator told the model. Those that it never mended come first."""
    told = Counter[str]()
    for call in reversed(record.calculations):
        result = call.result or {}
        problems = result.get("problems") or [result.get("message")]
        texts = problems if isinstance(problems, list) else [problems]
        told.update(list(dict.fromkeys(t[:_LONGEST_MISTAKE] for t in texts if isinstance(t, str))))
    return tuple(text for text, _ in told.most_common(_MOST_MISTAKES))
