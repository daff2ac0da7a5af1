"""What a board's change of law has to do with a miss.

The evaluator is under the new law. A model whose calculator was under the old one had to set the
change in each call. Its household, calculated again here, parts the two faults that it can make:
from there to what it got is due to its settings, and from the reference to there to its household.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import attrs

from diagnose._misses.calculations import Calculation, calculations
from diagnose._misses.categories import classify_miss
from diagnose._misses.miss import Category, Miss, Part
from diagnose._protocols import Evaluation, Evaluator, Household, Situation, WhatIf
from diagnose._records.record import PARAMETER_FINDER, Record
from diagnose._repairs.attribution import output_of
from diagnose._scores.hits import hits
from diagnose._wording import amount, joined

_PROVISION = "change of law"
_OLD_LAW = Part(
    cause="old_law",
    blame="model",
    subject="the answer is the old law's value",
    kind="law_value",
    provision=_PROVISION,
)


class Law(Protocol):
    @property
    def values(self) -> Mapping[str, bool | float]:
        """Each new value, by its parameter's path."""


@runtime_checkable
class UnderLaw(Protocol):
    """A household of a board that may have a change of law."""

    @property
    def law(self) -> Law | None: ...

    @property
    def old_references(self) -> Mapping[str, float]:
        """The old law's value of each output that the change moved."""


@runtime_checkable
class Varying(Protocol):
    def what_if(
        self, situation: Situation, what_ifs: Sequence[WhatIf], variables: Sequence[str], /
    ) -> Sequence[Evaluation]:
        """It also takes `"law": False` for a parameter, which puts back the old law's value."""


@attrs.frozen
class _Slip:
    """One way in which a call's settings are not the change. `undo` makes the same slip here."""

    category: Category
    path: str
    how: str
    deed: str
    undo: Mapping[str, Any]


def is_old_law(miss: Miss, household: Household) -> bool:
    old = household.old_references.get(miss.key) if isinstance(household, UnderLaw) else None
    return old is not None and hits(miss.answer, old, binary=miss.binary)


def under_changed_law(
    miss: Miss, record: Record, household: Household, evaluator: Evaluator
) -> Miss:
    """The explained miss, put down to the change of law as far as that is its cause."""
    if not isinstance(household, UnderLaw) or household.law is None or miss.answer is None:
        return miss
    if miss.undiagnosed or miss.category == "engine_differs_from_reference":
        return miss
    plain = classify_miss(record, household, miss.key) or miss
    if PARAMETER_FINDER in (record.tools or ()) and miss.calls.tool_value is not None:
        calls = calculations(record, household)
        call = next(each for each in calls if each.index == miss.calls.answering_call)
        miss = _with_settings(miss, call, household.law, household, evaluator)
    if not is_old_law(miss, household):
        return miss
    named = "The answer is the value under the old law."
    if miss.category != plain.category or miss.category == "wrong_input_mapping":
        # Its calls show the cause, and a wrong household can give that value by chance.
        return attrs.evolve(miss, explanation=f"{miss.explanation} {named}")
    parts = (attrs.evolve(_OLD_LAW, effect=miss.gap),)
    return attrs.evolve(plain, explanation=f"{plain.explanation} {named}", parts=parts)


def _with_settings(
    miss: Miss, call: Calculation, law: Law, household: Household, evaluator: Evaluator
) -> Miss:
    slips, output = _slips(call, law.values), output_of(household, miss.key)
    if not slips or not isinstance(evaluator, Varying):
        return miss
    what_ifs = [{}, *({"parameters": [slip.undo]} for slip in slips)]
    found = evaluator.what_if(call.as_understood_by(evaluator), what_ifs, output.variables[:1])
    rightly, *alone = (call.read(output, each.values) for each in found)
    got, binary = miss.calls.tool_value, miss.binary
    if rightly is None or got is None or hits(got, rightly, binary=binary):
        return miss
    moving = [s for s, v in zip(slips, alone, strict=True) if not hits(v, rightly, binary=binary)]
    slips = moving or slips
    if all(slip.category == "change_ignored" for slip in slips):
        # What it set in their place need have moved nothing, and is still the mistake.
        slips += (s for s in _slips(call, law.values) if s.category == "wrong_parameter")
    said = (
        f"The model's call {joined([slip.deed for slip in slips])}, and so gave "
        f"{amount(got, binary=binary)}. With the change set as stated, it gives "
        f"{amount(rightly, binary=binary)}"
    )
    if miss.category != "wrong_input_mapping":
        return attrs.evolve(miss, explanation=f"{miss.explanation} {said}.")
    worst = slips[-1].category
    blamed = [
        slip for slip in slips if worst == "change_ignored" or slip.category != "change_ignored"
    ]
    rest: tuple[Part, ...] = ()
    if hits(rightly, miss.reference, binary=binary) or not miss.attribution:
        explanation, attribution = f"{said}, which is right.", None
    else:
        attribution, rest = miss.attribution, miss.parts
        wrong = [f"{said}, so the household is wrong too.", attribution.explanation]
        explanation = " ".join([*wrong, *miss.calls.misreadings])
    share = 0.5 if rest else 1.0
    parts = (
        Part(
            cause=f"{slip.category}:{slip.path}",
            blame="model",
            subject=slip.path,
            how=slip.how,
            kind="law_value",
            provision=_PROVISION,
            fraction=share / len(blamed),
            effect=round(got - rightly, 2) if len(blamed) == 1 else None,
        )
        for slip in blamed
    )
    return attrs.evolve(
        miss,
        category=worst,
        blame="model",
        detail="the household is wrong too" if rest else "",
        explanation=explanation,
        attribution=attribution,
        parts=(*parts, *(attrs.evolve(part, fraction=part.fraction / 2) for part in rest)),
    )


def _slips(call: Calculation, new: Mapping[str, bool | float]) -> list[_Slip]:
    """What was left out comes first, then what was set by mistake, then the wrong values."""
    given = json.loads(call.arguments).get("parameters") or {}
    chosen = json.loads(given) if isinstance(given, str) else given
    slips = [
        _Slip(
            "change_ignored",
            path,
            "not set",
            f"left {path} as it was",
            {"path": path, "law": False},
        )
        for path in new
        if path not in chosen
    ]
    for path in sorted(chosen, key=new.__contains__):
        deed = f"set {path} to {json.dumps(chosen[path])}"
        undo = {"path": path, "value": chosen[path]}
        if path not in new:
            deed += " (it is no part of the change)"
            slips.append(_Slip("wrong_parameter", path, "set by mistake", deed, undo))
        elif chosen[path] != new[path]:
            deed += f" (the change makes it {json.dumps(new[path])})"
            slips.append(_Slip("wrong_parameter_value", path, "set to a wrong value", deed, undo))
    return slips
