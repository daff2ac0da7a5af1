"""Diagnose records: every miss, and how truly each model entered its household.

There are three stages, since each shares its engine work more widely than the one before. A
record's calls are followed by themselves, a household is traced once for all models, and the
answers that were worked out by hand are marked for all households together.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import attrs

from diagnose._differences.contrast import Contrast, contrast
from diagnose._differences.differences import Difference
from diagnose._differences.side_by_side import side_by_side
from diagnose._engine_trouble import EngineTrouble, guarded
from diagnose._explanations.explaining import explain
from diagnose._explanations.readings import LARGEST, Case, Reader, Reading
from diagnose._misses import verdicts
from diagnose._misses.calculations import Calculation, Calls
from diagnose._misses.categories import classify
from diagnose._misses.changed_law import under_changed_law
from diagnose._misses.luck import Luck
from diagnose._misses.miss import Diagnosis, Miss, with_calls
from diagnose._misses.parts import parts_of
from diagnose._misses.truth import Truth
from diagnose._misses.unread import resolve
from diagnose._protocols import Evaluator, Household, Reviewing
from diagnose._records.record import Record
from diagnose._repairs.attribution import Attribution, attribute
from diagnose._repairs.counterfactuals import Counterfactuals
from diagnose._repairs.search import EXHAUSTIVE_LIMIT
from diagnose._scores.hits import hits

_FROM_THE_ENGINE = ("wrong_input_mapping", "wrong_variable_or_period")
_BY_HAND = ("answered_without_tool", "answer_differs_from_tool")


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
    truth = Truth(household, guarded(evaluator))
    inquiry = Inquiry(record, truth, tuple(reentry_pairs), exhaustive_limit)
    investigate([inquiry])
    mark([([inquiry], readings)], truth.evaluator, readers)
    return inquiry.diagnosis()


def investigate(inquiries: Sequence["Inquiry"]) -> None:
    """The first two stages, for the records of one household."""
    for inquiry in inquiries:
        with _giving_up([inquiry]):
            inquiry.follow_calls()
    if waiting := [each for each in inquiries if each.luck or each.by_hand]:
        with _giving_up(waiting):
            waiting[0].truth.trace(key for each in waiting for key in each.to_trace)
            for inquiry in waiting:
                with _giving_up([inquiry]):
                    inquiry.follow_trace()


@contextmanager
def _giving_up(inquiries: Sequence["Inquiry"]) -> Iterator[None]:
    """Trouble ends only these, so that one model's household costs no other its diagnosis."""
    try:
        yield
    except EngineTrouble as trouble:
        for inquiry in inquiries:
            inquiry.give_up(trouble)


def mark(
    runs: Iterable[tuple[Sequence["Inquiry"], Iterable[Reading]]],
    evaluator: Evaluator,
    readers: Sequence[Reader],
) -> None:
    """The last stage, for the records of all households. Each run has its own readings."""
    cases, owners = {}, {}
    for inquiries, readings in runs:
        given = defaultdict(list)
        for reading in readings:
            given[reading.miss].append(reading)
        for inquiry, case in ((each, case) for each in inquiries for case in each.cases):
            cases[case], owners[case] = (
                given[case.model, case.scenario_id, case.output.key],
                inquiry,
            )
    by_household = dict(sorted(cases.items(), key=lambda pair: pair[0].scenario_id))
    for case, marking in explain(by_household, evaluator, readers).items():
        misses, key = owners[case].misses, case.output.key
        if isinstance(marking, EngineTrouble):
            misses[key] = verdicts.not_diagnosed(misses[key], marking)
        else:
            misses[key] = verdicts.marked(misses[key], marking)


class Inquiry:
    """One record's diagnosis while it is being made. Raises `RecordError` if that is damaged.

    A miss is settled once it has its parts, and no cause is then sought for it.
    """

    def __init__(
        self,
        record: Record,
        truth: Truth,
        reentry_pairs: Sequence[tuple[str, str]] = (),
        exhaustive_limit: int = EXHAUSTIVE_LIMIT,
    ) -> None:
        self.record, self.truth, household = record, truth, truth.household
        self._options = reentry_pairs, exhaustive_limit
        self._calls = Calls.of(record, household)
        scored = [output for output in household.outputs if output.key not in household.excluded]
        classified = filter(None, (classify(self._calls, output) for output in scored))
        replaced = verdicts.replacements(household)
        self._outputs = [output for output in scored if output.key not in replaced]
        self._classified = {
            miss.key: verdicts.under_ruling(miss, replaced.get(miss.key)) for miss in classified
        }
        self._contrast = functools.cache(self._compare)
        self._begin()

    def _begin(self) -> None:
        self.misses = dict(self._classified)
        self.luck: list[Luck] = []
        self.cases: list[Case] = []
        self._differences: tuple[Difference, ...] | None = None
        self._exposed: set[str] = set()
        self._trouble: str | None = None

    def give_up(self, trouble: EngineTrouble) -> None:
        """Keep only what the record shows."""
        self._begin()
        self._trouble = str(trouble)
        for miss in self._open():
            self.misses[miss.key] = verdicts.not_diagnosed(miss, trouble)

    def diagnosis(self) -> Diagnosis:
        misses = tuple(attrs.evolve(m, parts=m.parts or parts_of(m)) for m in self.misses.values())
        lucky = {output.key for luck in self.luck for output in luck.outputs}
        return Diagnosis(
            model=self.record.label,
            scenario_id=self.record.scenario_id,
            misses=misses,
            differences=self._differences,
            lucky=tuple(key for key in self.truth.outputs if key in lucky),
            exposed=tuple(key for key in self.truth.outputs if key in self._exposed),
            undiagnosed=next((m.undiagnosed for m in misses if m.undiagnosed), self._trouble),
        )

    def _open(self, *categories: str) -> list[Miss]:
        """The answers that are not yet settled: all, or those of these categories."""
        answers = (m for m in self.misses.values() if m.answer is not None and not m.parts)
        return [miss for miss in answers if not categories or miss.category in categories]

    @property
    def by_hand(self) -> list[str]:
        return [miss.key for miss in self._open(*_BY_HAND)]

    @property
    def to_trace(self) -> list[str]:
        return [*self.by_hand, *(key for luck in self.luck for key in luck.to_trace)]

    def follow_calls(self) -> None:
        self._hold_to_the_truth(*_FROM_THE_ENGINE, "tool_error_or_cap")
        for miss in self._open("wrong_variable_or_period"):
            self.misses[miss.key] = resolve(miss, self._calls, self.truth)
        for call in self._calls.made:
            self._attribute(call)
        for miss in self._open():
            self.misses[miss.key] = under_changed_law(miss, self._calls, self.truth)

        right = defaultdict(list)
        for output in self._outputs:
            if last := self._calls.last_to_compute(output):
                reference = self.truth.household.references[output.key]
                given = self.record.predictions.get(output.key), last.read(output)
                if all(hits(each, reference, binary=output.binary) for each in given):
                    right[last].append(output)
        self.luck = [
            Luck(outputs, self._contrast(call), self.truth)
            for call, outputs in right.items()
            if not all(difference.hidden for difference in self._contrast(call).differences)
        ]
        if main := self._calls.main:
            self._differences = self._contrast(main).differences

    def follow_trace(self) -> None:
        self._exposed = {key for luck in self.luck for key in luck.exposed()}
        values = self._hold_to_the_truth(*_BY_HAND)
        for miss in self._open(*_BY_HAND):
            key, answer = miss.key, miss.answer or 0.0
            is_on_track = hits(values[key], miss.reference, binary=miss.binary)
            if is_on_track and key in self.truth.paths and abs(answer) < LARGEST:
                case = Case(
                    model=miss.model,
                    scenario_id=miss.scenario_id,
                    output=self.truth.outputs[key],
                    answer=answer,
                    explanation=self.record.explanations.get(key) or "",
                    household=self.truth.household,
                    situation=self.truth.situation,
                    path=self.truth.paths[key],
                    worksheet=self.record.lines.get(key, {}),
                )
                self.cases.append(case)
            else:
                self.misses[key] = verdicts.unmarked(miss, values[key])

    def _hold_to_the_truth(self, *categories: str) -> dict[str, float | None]:
        """Clear the model where this engine itself misses the reference, and give its values.

        No input or reading could then have been right. An answer that did not come from the engine
        is cleared only if it is the engine's value.
        """
        misses = self._open(*categories)
        values = self.truth.values([miss.key for miss in misses])
        for miss, value in zip(misses, values.values(), strict=True):
            same = value is not None and hits(miss.answer, value, binary=miss.binary)
            differs = not hits(value, miss.reference, binary=miss.binary)
            if differs and (same or miss.category in _FROM_THE_ENGINE):
                self.misses[miss.key] = verdicts.engine_differs(miss, value)
        return values

    def _compare(self, call: Calculation) -> Contrast:
        household, evaluator = self.truth.household, self.truth.evaluator
        return contrast(call.as_understood_by(evaluator), household, evaluator, call.people)

    def _attribute(self, call: Calculation) -> None:
        """Give its differences to each miss that has this call as its evidence."""
        outputs, evaluator = self.truth.outputs, self.truth.evaluator
        own = [self.misses[o.key] for o in self._outputs if o.key in self.misses]
        own = [miss for miss in own if miss.calls.answering_call == call.index]
        if not own:
            return
        compared = self._contrast(call)
        wrong = [outputs[miss.key] for miss in own if miss.category == "wrong_input_mapping"]
        space = Counterfactuals(compared, wrong, evaluator)
        for miss in own:
            if miss.category == "wrong_input_mapping":
                why = attribute(space, outputs[miss.key], miss.reference, *self._options)
                miss = verdicts.attributed(miss, why, _misreadings(why, call, evaluator))
            differences = (miss.attribution or compared).differences
            facts = side_by_side(compared.alignment, differences)
            self.misses[miss.key] = with_calls(miss, differences=differences, comparison=facts)


def _misreadings(why: Attribution, call: Calculation, evaluator: Evaluator) -> tuple[str, ...]:
    """Only the inputs of a repair are asked about: misreading any other changed nothing."""
    causes = {name for repair in why.causes for name in repair}
    inputs = sorted({d.input.rpartition(".")[2] for d in why.differences if d.name in causes})
    if not inputs or not isinstance(evaluator, Reviewing):
        return ()
    try:
        return tuple(evaluator.misreadings(call.arguments, inputs))
    except ValueError:
        # Another calculator accepted the call, and may have read it otherwise.
        return ()
