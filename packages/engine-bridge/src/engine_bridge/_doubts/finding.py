"""Trying the other readings of some households, to find those that move a reference.

The engine is asked twice, however many households there are: for their true values, and for all
their readings as what-ifs. A reading is compared with this engine's own value and not with the
reference, so that a reference which has drifted does not put every reading in doubt.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

import attrs

from engine_bridge._calls.call import Evaluation
from engine_bridge._calls.facts import without
from engine_bridge._calls.variables import Situation
from engine_bridge._doubts import as_entered, from_engine, from_facts
from engine_bridge._doubts.links import Links
from engine_bridge._doubts.questioned import Output, Questioned
from engine_bridge._doubts.reading import Kind, Reading, Subject
from engine_bridge._doubts.setting import Evaluator, Setting
from engine_bridge._errors import EngineError

Tier = Literal["likely", "possible"]

# The scorer's dollar. Rounding gets half of it, since a right answer is itself rounded.
_TOLERANCE, _ROUNDING_TOLERANCE = 1 + 1e-9, 0.5
# Households whose readings are held in memory at once.
_AT_ONCE = 125


class Engine(Evaluator, Protocol):
    @property
    def _links(self) -> Links: ...

    def what_if_many(
        self, questions: Iterable[tuple[Situation, Iterable[Mapping[str, Any]], Iterable[str]]], /
    ) -> list[list[Evaluation]]: ...


@attrs.frozen(kw_only=True)
class Doubt:
    """Another reading of a prompt, under which the output `variable` is `alternative_value`.

    `question` names what the prompt leaves open, `text` asks it, and `settles` is a sentence that
    would answer it as the reference does. `input` is the variable or parameter that is read
    otherwise, and `because` is the stated fact that leads to that, if one does. `witness` has the
    arguments of a call that gives the alternative. The `matching` fields name models.
    """

    question: str
    text: str
    settles: str
    tier: Tier
    kind: Kind
    scenario_id: str
    variable: str
    binary: bool
    input: str
    because: str
    reference: float
    alternative_value: float
    scored: bool
    witness: dict[str, Any] = attrs.field(repr=False, hash=False)
    setting: Setting = attrs.field(repr=False, hash=False)
    matching_reference: tuple[str, ...] = ()
    matching_alternative: tuple[str, ...] = ()


@attrs.frozen
class Sweep:
    doubts: list[Doubt] = attrs.field(factory=list)
    #: Each household and input whose reading the engine could not calculate.
    failed: list[tuple[str, str]] = attrs.field(factory=list)


@attrs.frozen
class _Trials:
    """The readings that are what-ifs on one situation, which the engine then reads only once."""

    household: Questioned
    outputs: Sequence[Output]
    subject: Subject
    situation: Situation
    readings: list[tuple[Reading, dict[str, Any]]]


def sweep(
    engine: Engine,
    households: Sequence[Questioned],
    *,
    likely_only: bool,
    outputs: Mapping[str, Collection[str]] | None = None,
) -> Sweep:
    """`outputs` has the keys to look at for each household's id, if not all are wanted."""
    found = Sweep()
    # Most of a Simulation's time goes to the states in it.
    by_state = sorted(households, key=lambda each: each.state)
    for start in range(0, len(by_state), _AT_ONCE):
        some = by_state[start : start + _AT_ONCE]
        asked = [
            [o for o in each.outputs if outputs is None or o.key in outputs[each.id]]
            for each in some
        ]
        trials: list[_Trials] = []
        for household, own, subject in zip(
            some, asked, _subjects(engine, some, asked), strict=True
        ):
            if subject.known:
                trials += _trials(household, own, subject, likely_only=likely_only)
            else:
                found.failed.append((household.id, "its facts"))
        answers = engine.what_if_many(
            (
                each.situation,
                [what_if for _, what_if in each.readings],
                sorted(each.subject.results),
            )
            for each in trials
        )
        for trial, answered in zip(trials, answers, strict=True):
            for (reading, what_if), answer in zip(trial.readings, answered, strict=True):
                found.doubts.extend(_moved(trial, reading, what_if, answer))
                if _sound(answer).error or answer.errors:
                    found.failed.append((trial.household.id, reading.input))
    return found


def _subjects(
    engine: Engine, households: Sequence[Questioned], outputs: Sequence[Sequence[Output]]
) -> list[Subject]:
    links = engine._links
    asked = [frozenset(output.variables[0] for output in own) for own in outputs]
    behind = (links.behind(own, each.state) for each, own in zip(households, asked, strict=True))
    taken = {"filing_status", *(name for names in behind for name in names)}
    names = {name for own in asked for name in own} | set(from_engine.wanted(links, taken))
    truths = engine.evaluate([each.situation for each in households], sorted(names))
    # Only roles and flags are asked here, which takes next to no time.
    hidden = {name for each in households for name in each.hidden_inputs}
    shown = [without(each.situation, each.hidden_inputs) for each in households]
    unshown = engine.evaluate(shown, sorted(hidden))
    return [
        Subject(
            situation=each.situation,
            results=results,
            state=each.state,
            year=each.year,
            links=links,
            known=_sound(truth).values,
            unshown={name: _sound(own).values.get(name, {}) for name in each.hidden_inputs},
            prompt=each.own_prompt,
        )
        for each, results, truth, own in zip(households, asked, truths, unshown, strict=True)
    ]


def _sound(evaluation: Evaluation) -> Evaluation:
    """A timeout or a crash is no answer, and must not pass for a reading that moves nothing."""
    if evaluation.kind in ("timeout", "crash", "machine"):
        raise EngineError(str(evaluation.error), kind=evaluation.kind)
    return evaluation


def _trials(
    household: Questioned, outputs: Sequence[Output], subject: Subject, *, likely_only: bool
) -> Iterator[_Trials]:
    said = " ".join([*household.statements, *(subject.prompt or "").split()])
    found = [
        *of_inputs(subject),
        *from_facts.two_readings(subject),
        *from_engine.estimates(subject),
        *from_engine.county(subject),
        *from_engine.projected(subject),
        *as_entered.readings(subject),
    ]
    readings = [r for r in found if r.settles not in said and (r.likely or not likely_only)]
    grounds = subject.situation, subject.links.catalogue, subject.known
    settings = [(each, each.setting.what_if(*grounds)) for each in readings if not each.situation]
    yield _Trials(household, outputs, subject, subject.situation, settings)
    for each in readings:
        if each.situation:
            yield _Trials(household, outputs, subject, each.situation, [(each, {})])


def of_inputs(subject: Subject) -> list[Reading]:
    """The readings that give a value to an input which has none."""
    linked = list(from_facts.suggested_or_unread(subject))
    taken = {each.input for each in linked}
    return linked + [each for each in from_engine.defaults(subject) if each.input not in taken]


def _moved(
    trial: _Trials, reading: Reading, what_if: Mapping[str, Any], answer: Evaluation
) -> Iterator[Doubt]:
    household, subject = trial.household, trial.subject
    least = _TOLERANCE if reading.situation is None else _ROUNDING_TOLERANCE
    for output in trial.outputs:
        true, other = output.read(subject.known), output.read(answer.values)
        if true is None or other is None or output.key in household.ruled:
            continue
        if abs(other - true) > (0 if output.binary else least):
            call = {
                "situation": trial.situation,
                "variables": [output.variables[0]],
                "period": str(subject.year),
            }
            yield Doubt(
                question=reading.question.replace("_", "-"),
                text=reading.text,
                settles=reading.settles,
                tier="likely" if reading.likely else "possible",
                kind=reading.kind,
                scenario_id=household.id,
                variable=output.key,
                binary=output.binary,
                input=reading.input,
                because=reading.because,
                reference=household.references[output.key],
                alternative_value=round(other, 2) + 0.0,
                scored=output.key not in household.excluded,
                witness=call | ({"what_if": what_if} if what_if else {}),
                setting=reading.setting,
            )
