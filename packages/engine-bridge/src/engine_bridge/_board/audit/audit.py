"""A board's doubts, grouped into the questions that its prompts should answer, and ranked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.oracle import agree, measure_drift
from engine_bridge._calculator import Calculator
from engine_bridge._doubts.finding import Doubt, Tier, sweep
from engine_bridge._doubts.reading import Kind
from engine_bridge._vocabulary import vocabulary

#: `{model: {scenario id: {output: value or None}}}`.
Answers = Mapping[str, Mapping[str, Mapping[str, float | None]]]


@attrs.frozen(kw_only=True)
class Question:
    """One thing that the prompts should say. `settles` would say it as the references have it.

    `draft` has the keys of a ruling that takes the other reading, all but its decision.
    """

    name: str
    tier: Tier
    kind: Kind
    text: str
    settles: str
    doubts: tuple[Doubt, ...] = attrs.field(repr=False)
    draft: dict[str, Any] = attrs.field(repr=False, hash=False)

    @property
    def references(self) -> int:
        return len({(each.scenario_id, each.variable) for each in self.doubts})

    @property
    def at_stake(self) -> set[tuple[str, str]]:
        """The household and output of each scored reference that it moves."""
        return {(each.scenario_id, each.variable) for each in self.doubts if each.scored}


@attrs.frozen(kw_only=True)
class Audit:
    """A board's open questions, the weightiest first. The answers of `models` were counted."""

    board: Board
    engine_version: str
    questions: tuple[Question, ...] = attrs.field(repr=False)
    models: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return tuple(doubt for question in self.questions for doubt in question.doubts)

    @property
    def likely(self) -> tuple[Question, ...]:
        return tuple(each for each in self.questions if each.tier == "likely")

    @property
    def blind_spots(self) -> tuple[str, ...]:
        """What no audit can see."""
        return tuple(vocabulary("doubts")["blind_spots"])


def audit_board(
    board: Board,
    calculator: Calculator,
    *,
    answers: Answers | None = None,
    likely_only: bool = False,
) -> Audit:
    """Find the other readings of the board's prompts that move a reference.

    `calculator` must have the board's year and law, as from `Calculator.for_board`. `answers` are
    `{model: {scenario id: {output: value}}}`, and by default the board's frozen predictions.
    They change the order of the questions, and never which there are.
    """
    if calculator.year != board.year:
        raise ValueError(f"The board is for {board.year}, and the calculator {calculator.year}")
    if answers is None:
        answers = {model: board.predictions(model) for model in board.prediction_models}
    found = sweep(calculator, board.households, likely_only=likely_only)
    doubts = sorted(found.doubts, key=lambda each: each.scenario_id)
    likely = {each.question for each in doubts if each.tier == "likely"}
    grouped = defaultdict(list)
    for each in doubts:
        # One input can be likely in some households, and only possible in others.
        is_rest = each.tier == "possible" and each.question in likely
        name = f"{each.question}-elsewhere" if is_rest else each.question
        grouped[name].append(_with_answers(attrs.evolve(each, question=name), answers))
    questions = map(_question, grouped.values())
    return Audit(
        board=board,
        engine_version=calculator.engine_version,
        questions=tuple(sorted(questions, key=lambda each: _rank(each, board))),
        models=tuple(sorted(answers)),
        warnings=tuple(_warnings(board, calculator, found.failed)),
    )


def _with_answers(doubt: Doubt, answers: Answers) -> Doubt:
    given = {
        model: answer
        for model, own in sorted(answers.items())
        if (answer := own.get(doubt.scenario_id, {}).get(doubt.variable)) is not None
    }

    def matching(value: float) -> tuple[str, ...]:
        return tuple(m for m, answer in given.items() if agree(answer, value, binary=doubt.binary))

    right = matching(doubt.reference)
    others = tuple(each for each in matching(doubt.alternative_value) if each not in right)
    return attrs.evolve(doubt, matching_reference=right, matching_alternative=others)


def _question(doubts: Sequence[Doubt]) -> Question:
    by_reading = defaultdict(list)
    for each in doubts:
        by_reading[repr((each.setting.set, each.setting.where, each.kind))].append(each)
    usual = max(by_reading.values(), key=_naturalness)
    first = usual[0]
    differ = len({each.settles for each in doubts}) > 1
    return Question(
        name=first.question,
        tier=first.tier,
        kind=first.kind,
        text=first.text,
        settles=f"A sentence for each household, such as: {first.settles}"
        if differ
        else first.settles,
        doubts=tuple(doubts),
        draft=_draft(usual),
    )


def _naturalness(doubts: Sequence[Doubt]) -> tuple[int, bool, int]:
    """How natural a reading is. Of those that differ only in value, answers decide, or order."""
    first = doubts[0]
    return _takers(doubts), first.input in first.setting.set, len(doubts) if first.because else 0


def _draft(doubts: Sequence[Doubt]) -> dict[str, Any]:
    first = doubts[0]
    law = {change["path"]: dict(change) for each in doubts for change in each.setting.parameters}
    parts = {
        "name": first.question,
        "reason": f"The prompt leaves this open: {first.text}",
        "set": dict(first.setting.set),
        "where": first.setting.where,
        "parameters": list(law.values()),
        "scenarios": sorted({each.scenario_id for each in doubts}),
        "outputs": sorted({each.variable for each in doubts}),
    }
    return {key: part for key, part in parts.items() if part}


def _takers(doubts: Sequence[Doubt]) -> int:
    """How many answers give the other value. A zero, yes or no may be given for any reason."""
    telling = (each for each in doubts if not each.binary and abs(each.alternative_value) > 1)
    return len({(d.scenario_id, d.variable, m) for d in telling for m in d.matching_alternative})


def _rank(question: Question, board: Board) -> tuple[object, ...]:
    """A key that sorts by the answers that took the other reading, then by the score at stake."""
    weight = 0.0
    for scenario_id, key in sorted(question.at_stake):
        outputs = board.household(scenario_id).outputs
        group = next(each.group for each in outputs if each.key == key)
        weight += board.weights[group] / sum(each.group == group for each in outputs)
    takers = _takers([each for each in question.doubts if each.scored])
    return question.tier != "likely", -takers, -weight, -question.references, question.name


def _warnings(
    board: Board, calculator: Calculator, failed: Sequence[tuple[str, str]]
) -> Iterator[str]:
    drift = measure_drift(board, calculator)
    if drift.mismatches:
        yield (
            f"This engine misses {len(drift.mismatches):,} of the scored references, and their "
            f"other readings start from its own values. {drift.likely_cause}"
        )
    if failed:
        yield (
            f"The engine could not calculate {len(failed):,} of the readings, such as that of "
            f"{failed[0][1]} in {failed[0][0]}, so any doubts that they hold are missing."
        )
