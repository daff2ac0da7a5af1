"""What a board's change of law has to do with a miss.

The evaluator is under the new law. A model whose calculator was under the old one had to set the
change in each call. Its household, calculated again here, parts the two faults that it can make:
from there to what it got is due to its settings, and from the reference to there to its household.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from diagnose._misses.calculations import Calculation, Calls
from diagnose._misses.miss import Category, Miss, Part
from diagnose._misses.parts import parts_of
from diagnose._misses.truth import Truth
from diagnose._protocols import Varying
from diagnose._records.record import PARAMETER_FINDER
from diagnose._scores.hits import hits
from diagnose._wording import joined

_OLD_LAW = Part(
    cause="old_law",
    blame="model",
    subject="the answer is the old law's value",
    kind="law_value",
    provision="change of law",
)
_HOW = {
    "change_ignored": "not set",
    "wrong_parameter": "set by mistake",
    "wrong_parameter_value": "set to a wrong value",
}


@attrs.frozen
class _Fault:
    """One way in which a call's settings are not the change. `setting` does the same here."""

    category: Category
    deed: str
    setting: Mapping[str, Any]


def under_changed_law(miss: Miss, calls: Calls, truth: Truth) -> Miss:
    """The miss, put down to the change of law as far as that is its cause."""
    if (law := getattr(truth.household, "law", None)) is None:
        return miss
    # Its calls show the cause, and a wrong household can give the old value by chance.
    has_a_cause = miss.category == "wrong_input_mapping"
    if PARAMETER_FINDER in (calls.record.tools or ()):
        for call in (each for each in calls.made if each.index == miss.calls.answering_call):
            miss = _with_settings(miss, call, list(_faults(call, law.values)), truth)
    old = getattr(truth.household, "old_references", {}).get(miss.key)
    if old is None or not hits(miss.answer, old, binary=miss.binary):
        return miss
    parts = miss.parts if has_a_cause else (attrs.evolve(_OLD_LAW, effect=miss.gap),)
    explanation = f"{miss.explanation} The answer is the value under the old law."
    return attrs.evolve(miss, explanation=explanation, parts=parts)


def _with_settings(miss: Miss, call: Calculation, faults: Sequence[_Fault], truth: Truth) -> Miss:
    evaluator, output, got = truth.evaluator, truth.outputs[miss.key], miss.calls.tool_value
    if not faults or got is None or not isinstance(evaluator, Varying):
        return miss
    what_ifs = [{}, *({"parameters": [fault.setting]} for fault in faults)]
    found = evaluator.what_if(call.as_understood_by(evaluator), what_ifs, output.variables[:1])
    rightly, *alone = (call.read(output, each.values) for each in found)
    if rightly is None or hits(got, rightly, binary=miss.binary):
        return miss
    moving = (
        f for f, v in zip(faults, alone, strict=True) if not hits(v, rightly, binary=miss.binary)
    )
    named = list(moving) or list(faults)
    if all(fault.category == "change_ignored" for fault in named):
        # What it set in their place need have moved nothing, and is still the mistake.
        named += (fault for fault in faults if fault.category == "wrong_parameter")
    said = (
        f"The model's call {joined([fault.deed for fault in named])}, and so gave {miss.say(got)}. "
        f"With the change set as stated, it gives {miss.say(rightly)}"
    )
    if miss.category != "wrong_input_mapping":
        return attrs.evolve(miss, explanation=f"{miss.explanation} {said}.")
    rest: tuple[Part, ...] = ()
    if hits(rightly, miss.reference, binary=miss.binary) or not miss.attribution:
        miss = attrs.evolve(
            miss, explanation=f"{said}, which is right.", detail="", attribution=None
        )
    else:
        detail, rest = "the household is wrong too", parts_of(miss)
        sentences = [f"{said}, so {detail}.", miss.attribution.explanation, *miss.calls.misreadings]
        miss = attrs.evolve(miss, explanation=" ".join(sentences), detail=detail)
    blamed = [fault for fault in named if fault.category != "change_ignored"] or named
    own = (
        attrs.evolve(
            _OLD_LAW,
            cause=f"{fault.category}:{fault.setting['path']}",
            subject=fault.setting["path"],
            how=_HOW[fault.category],
            fraction=1 / len(blamed),
            effect=round(got - rightly, 2) if len(blamed) == 1 else None,
        )
        for fault in blamed
    )
    share = 0.5 if rest else 1.0
    parts = tuple(attrs.evolve(part, fraction=part.fraction * share) for part in (*own, *rest))
    return attrs.evolve(miss, category=named[-1].category, blame="model", parts=parts)


def _faults(call: Calculation, new: Mapping[str, bool | float]) -> Iterator[_Fault]:
    """What was left out comes first, then what was set by mistake, then the wrong values."""
    given = json.loads(call.arguments).get("parameters") or {}
    chosen = json.loads(given) if isinstance(given, str) else given
    for path in (each for each in new if each not in chosen):
        yield _Fault("change_ignored", f"left {path} as it was", {"path": path, "law": False})
    for path in sorted(chosen, key=new.__contains__):
        deed = f"set {path} to {json.dumps(chosen[path])}"
        setting = {"path": path, "value": chosen[path]}
        if path not in new:
            yield _Fault("wrong_parameter", f"{deed} (it is no part of the change)", setting)
        elif chosen[path] != new[path]:
            deed += f" (the change makes it {json.dumps(new[path])})"
            yield _Fault("wrong_parameter_value", deed, setting)
