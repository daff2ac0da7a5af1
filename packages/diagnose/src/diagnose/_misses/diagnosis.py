"""Diagnose a household: every miss of every model, and how truly each one entered it."""

import functools
from collections.abc import Iterable, Mapping, Sequence

import attrs

from diagnose._differences.contrast import Contrast, contrast
from diagnose._differences.side_by_side import side_by_side
from diagnose._differences.situations import normal_form
from diagnose._engine_trouble import EngineTrouble, guarded
from diagnose._explanations.marking import Marking
from diagnose._explanations.readings import Case, Reader, Reading
from diagnose._misses.by_hand import Opened, check_cases, is_by_hand, open_cases, with_marking
from diagnose._misses.calculations import Calculation, calculations, last_to_compute, main_call
from diagnose._misses.categories import classify
from diagnose._misses.changed_law import is_old_law, under_changed_law
from diagnose._misses.luck import Luck
from diagnose._misses.miss import Diagnosis, Miss, with_calls
from diagnose._misses.parts import parts_of
from diagnose._misses.replaced import replaced_keys, replaced_misses
from diagnose._misses.unread import resolve
from diagnose._protocols import Evaluator, Household, Output, Reviewing
from diagnose._records.record import Record, RecordError
from diagnose._repairs.attribution import Attribution, attribute
from diagnose._repairs.counterfactuals import Counterfactuals
from diagnose._repairs.search import EXHAUSTIVE_LIMIT
from diagnose._scores.hits import hits
from diagnose._wording import amount

_FROM_THE_ENGINE = ("wrong_input_mapping", "wrong_variable_or_period")


def diagnose_record(
    record: Record,
    household: Household,
    evaluator: Evaluator,
    *,
    reentry_pairs: Iterable[tuple[str, str]] = (),
    exhaustive_limit: int = EXHAUSTIVE_LIMIT,
    readings: Iterable[Reading] = (),
    readers: Sequence[Reader] = (),
) -> Diagnosis:
    """Classify, attribute and mark every miss of a record. Options are those of `attribute_miss`
    and `diagnose_runs`."""
    inquiry = Inquiry(household, evaluator, tuple(reentry_pairs), exhaustive_limit)
    begun = inquiry.begin([record])
    markings = check_cases(begun.opened.values(), inquiry.evaluator, readings, readers)
    (found,) = inquiry.finish(begun, markings)
    if isinstance(found, RecordError):
        raise found
    return found


@attrs.frozen
class Begun:
    """A household's records, as far as their calls explain them. `opened` has each miss that was
    worked out by hand, under its record's place and its output."""

    records: Sequence[Record]
    attributed: Sequence[Diagnosis | RecordError]
    opened: Mapping[tuple[int, str], Opened]


@attrs.frozen
class Inquiry:
    """The diagnosis of one household, whose engine work all models share."""

    household: Household
    evaluator: Evaluator = attrs.field(converter=guarded)
    reentry_pairs: Sequence[tuple[str, str]] = ()
    exhaustive_limit: int = EXHAUSTIVE_LIMIT

    def begin(self, records: Sequence[Record]) -> Begun:
        attributed = list(map(self._from_calls, records))
        by_hand = {
            (index, miss.key): (miss, records[index])
            for index, found in enumerate(attributed)
            if isinstance(found, Diagnosis)
            for miss in filter(is_by_hand, found.misses)
            if not is_old_law(miss, self.household)
        }
        opened = open_cases(list(by_hand.values()), self.household, self.evaluator)
        return Begun(records, attributed, dict(zip(by_hand, opened, strict=True)))

    def finish(
        self, begun: Begun, checked: Mapping[Case, Marking | EngineTrouble]
    ) -> list[Diagnosis | RecordError]:
        """For each record its diagnosis, or the error if it is damaged."""
        records, attributed = begun.records, begun.attributed
        markings = {
            key: checked[each] if isinstance(each, Case) else each
            for key, each in begun.opened.items()
        }

        def finished(index: int, found: Diagnosis) -> Diagnosis:
            misses = [_marked(miss, markings.get((index, miss.key))) for miss in found.misses]
            misses = [attrs.evolve(miss, parts=parts_of(miss)) for miss in misses]
            misses = [self._under_changed_law(miss, records[index]) for miss in misses]
            misses += replaced_misses(records[index], self.household)
            causes = (each.undiagnosed for each in misses if each.undiagnosed)
            return attrs.evolve(
                found,
                misses=tuple(misses),
                undiagnosed=next(causes, found.undiagnosed),
            )

        return [
            finished(index, found) if isinstance(found, Diagnosis) else found
            for index, found in enumerate(attributed)
        ]

    def _under_changed_law(self, miss: Miss, record: Record) -> Miss:
        try:
            return under_changed_law(miss, record, self.household, self.evaluator)
        except EngineTrouble as trouble:
            miss = _not_diagnosed(attrs.evolve(miss, attribution=None), trouble)
            return attrs.evolve(miss, parts=parts_of(miss))

    @functools.cached_property
    def _outputs(self) -> Mapping[str, Output]:
        """Those whose causes are sought."""
        others = {*self.household.excluded, *replaced_keys(self.household)}
        return {o.key: o for o in self.household.outputs if o.key not in others}

    @functools.cached_property
    def _luck(self) -> Luck:
        return Luck(self.household, self.evaluator)

    def _from_calls(self, record: Record) -> Diagnosis | RecordError:
        try:
            calls = calculations(record, self.household)
        except RecordError as error:
            return error
        classified = (classify(record, self.household, o, calls) for o in self._outputs.values())
        misses = tuple(filter(None, classified))
        found = Diagnosis(model=record.label, scenario_id=record.scenario_id, misses=misses)
        try:
            return self._attributed(found, record, calls)
        except EngineTrouble as trouble:
            misses = tuple(
                miss if miss.answer is None else _not_diagnosed(miss, trouble) for miss in misses
            )
            return attrs.evolve(found, misses=misses, undiagnosed=str(trouble))

    def _attributed(self, found: Diagnosis, record: Record, calls: list[Calculation]) -> Diagnosis:
        household, evaluator, outputs = self.household, self.evaluator, self._outputs
        by_index = {call.index: call for call in calls}
        misses = self._held_to_the_true_household(found.misses)
        misses = [resolve(miss, calls, household, evaluator) for miss in misses]

        @functools.cache
        def compared(call: Calculation) -> Contrast:
            return contrast(call.as_understood_by(evaluator), household, evaluator, call.people)

        @functools.cache
        def counterfactuals(call: Calculation) -> Counterfactuals:
            wrong = (miss for miss in misses if miss.category == "wrong_input_mapping")
            asked = [outputs[m.key] for m in wrong if m.calls.answering_call == call.index]
            return Counterfactuals(compared(call), asked, evaluator)

        def explained(miss: Miss) -> Miss:
            if miss.calls.answering_call is None:
                return miss
            call = by_index[miss.calls.answering_call]
            differences = compared(call).differences
            if miss.category == "wrong_input_mapping":
                options = self.reentry_pairs, self.exhaustive_limit
                why = attribute(counterfactuals(call), outputs[miss.key], miss.reference, *options)
                miss = _with_attribution(miss, why, self._misreadings(why, call))
                differences = why.differences
            facts = side_by_side(compared(call).alignment, differences)
            return with_calls(miss, differences=differences, comparison=facts)

        lucky = []
        for output in outputs.values():
            call, reference = last_to_compute(calls, output), household.references[output.key]
            if (
                call is not None
                and hits(record.predictions.get(output.key), reference, binary=output.binary)
                and hits(call.read(output), reference, binary=output.binary)
                and not all(difference.hidden for difference in compared(call).differences)
            ):
                lucky.append((output, compared(call)))

        main = main_call(calls)
        return attrs.evolve(
            found,
            misses=tuple(map(explained, misses)),
            differences=compared(main).differences if main else None,
            lucky=tuple(output.key for output, _ in lucky),
            exposed=self._luck.exposed(lucky),
        )

    def _held_to_the_true_household(self, misses: Sequence[Miss]) -> list[Miss]:
        """Clear the model where this engine itself misses the reference.

        No input or reading could then have been right. A model whose calls all failed is cleared
        only if it gives the engine's value. Marking does the same for answers worked by hand.
        """
        checked = [m for m in misses if m.category in (*_FROM_THE_ENGINE, "tool_error_or_cap")]
        if not checked:
            return list(misses)
        true = normal_form(self.household.situation, self.household.year)
        asked = sorted({self._outputs[miss.key].variables[0] for miss in checked})
        values = self.evaluator.evaluate([true], asked)[0].values
        cleared = {}
        for miss in checked:
            output = self._outputs[miss.key]
            value = output.read(values, output.person)
            same = value is not None and hits(miss.answer, value, binary=miss.binary)
            differs = not hits(value, miss.reference, binary=miss.binary)
            if differs and (same or miss.category in _FROM_THE_ENGINE):
                cleared[miss.key] = _engine_differs(miss, value)
        return [cleared.get(miss.key, miss) for miss in misses]

    def _misreadings(self, why: Attribution, call: Calculation) -> tuple[str, ...]:
        """Only the inputs of a repair are asked about: misreading any other changed nothing."""
        causes = {name for repair in why.causes for name in repair}
        inputs = sorted({d.input.rpartition(".")[2] for d in why.differences if d.name in causes})
        if not inputs or not isinstance(self.evaluator, Reviewing):
            return ()
        try:
            return tuple(self.evaluator.misreadings(call.arguments, inputs))
        except ValueError:
            # Another calculator accepted the call, and may have read it otherwise.
            return ()


def _marked(miss: Miss, marking: Marking | EngineTrouble | None) -> Miss:
    if marking is None:
        return miss
    if isinstance(marking, EngineTrouble):
        return _not_diagnosed(miss, marking)
    if marking.blame == "engine":
        return _engine_differs(miss, marking.engine_value)
    return with_marking(miss, marking)


def _not_diagnosed(miss: Miss, trouble: EngineTrouble) -> Miss:
    return attrs.evolve(
        miss,
        undiagnosed=str(trouble),
        detail=f"not diagnosed: {trouble}",
        explanation=f"Not diagnosed: {trouble}.",
    )


def _engine_differs(miss: Miss, value: float | None) -> Miss:
    got, wanted = amount(value, binary=miss.binary), amount(miss.reference, binary=miss.binary)
    return attrs.evolve(
        miss,
        category="engine_differs_from_reference",
        blame="engine",
        detail=f"the true situation gives {got}",
        explanation=f"The engine differs from the reference: it gives {got} on the true household "
        f"and the reference is {wanted}, so the model is not to blame.",
    )


def _with_attribution(miss: Miss, why: Attribution, misreadings: tuple[str, ...]) -> Miss:
    explanation, detail, blame = why.explanation, miss.detail, why.blame
    recorded, binary = miss.calls.tool_value, miss.binary
    if recorded is not None and not hits(why.value, recorded, binary=binary):
        note = (
            f"the record has {amount(recorded, binary=binary)} where this engine gives "
            f"{amount(why.value, binary=binary)}, so the run used another engine or other "
            "conventions"
        )
        explanation = f"{explanation.removesuffix('.')}; {note}."
        detail = "; ".join(filter(None, [detail, note]))
        if hits(why.value, miss.reference, binary=binary):
            blame = "engine"
    return attrs.evolve(
        with_calls(miss, misreadings=misreadings),
        attribution=why,
        blame=blame,
        detail=detail,
        explanation=" ".join([explanation, *misreadings]),
    )
