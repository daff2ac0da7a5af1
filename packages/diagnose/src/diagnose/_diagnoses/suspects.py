"""References that deserve a second look. A suspect is a lead, and changes no score.

Agreement is counted arm by arm, since a right answer with the calculator would hide what the same
model answered without it. Every run counts, repeats included, and the evidence names them all.
"""

import functools
import os
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

import attrs

from diagnose._misses.doubts import explaining
from diagnose._misses.miss import Miss
from diagnose._scores.hits import hits
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.scoring import ScoredRow
from diagnose._wording import amount, joined, listed, plural

Ground = Literal["agreement", "convention", "assumed_input"]

# Models agree on a zero or a no for any number of reasons, so there nearly all of them must.
_NEARLY_ALL = 0.9
_MOST_NAMED = 6
# The names that tell a model's maker. A model with none of them may be anyone's, under an alias.
_MAKERS = {
    "openai": "gpt o chatgpt codex",
    "anthropic": "claude opus sonnet haiku",
    "google": "gemini gemma",
    "xai": "grok",
    "meta": "llama muse",
    "mistral": "mixtral magistral ministral devstral codestral",
    "alibaba": "qwen qwq",
    "moonshot": "kimi",
    "zhipu": "glm",
    "deepseek": "",
    "minimax": "",
    "amazon": "nova",
    "microsoft": "phi",
    "nvidia": "nemotron",
    "cohere": "",
}
_MAKER_OF = {name: maker for maker, names in _MAKERS.items() for name in (maker, *names.split())}


@attrs.frozen(kw_only=True)
class SuspectReference:
    """A reference in doubt, with its `grounds`, which `reason` says in words.

    Of the `answered` runs in `arm`, `missed` miss the reference, and those named in `agreeing` give
    `agreed_value`. `contrary` has the answer of each run, in any arm, that gives something else.
    `why` is the reference's derivation. `question` names the audit's question whose other reading
    gives the agreed value, if one does.
    """

    scenario_id: str
    variable: str
    binary: bool = False
    reference: float
    grounds: tuple[Ground, ...]
    reason: str
    answered: int
    missed: int
    agreed_value: float | None = None
    agreeing: tuple[str, ...] = ()
    why: str = attrs.field(default="", repr=False)
    arm: str = ""
    contrary: Mapping[str, float] = attrs.Factory(dict)
    question: str = ""


@attrs.frozen
class _Answer:
    run: str
    maker: str | None
    arm: str
    value: float
    row: ScoredRow
    # Models that overlook a change of law agree, and that is no fault of the reference.
    is_old_law: bool


def _maker_of(model: str) -> str | None:
    """A model's maker, from its name after any `vendor/`: a vendor may serve another's model."""
    words = re.findall(r"\bo(?=\d)|[a-z]{2,}", model.rpartition("/")[2].lower())
    return next(filter(None, map(_MAKER_OF.get, words)), None)


def _makers(answers: Iterable[_Answer]) -> int:
    return len({each.maker for each in answers} - {None})


def find_suspects(runs: Sequence[ScoredRun], misses: Iterable[Miss]) -> list[SuspectReference]:
    """The suspects among the references that some run missed.

    Those whose agreed value is another reading's come first, and then the most agreed against.
    """
    answers: dict[tuple[str, str], list[_Answer]] = defaultdict(list)
    for name, scored in sorted(zip(_names(runs), runs, strict=True), key=lambda pair: pair[0]):
        maker, arm = _maker_of(scored.run.model), scored.run.arm
        old = {each.id: getattr(each, "old_references", {}) for each in scored.board.households}
        for row in scored.score.rows:
            if row.answer is not None:
                before = old[row.scenario_id].get(row.variable)
                is_old_law = before is not None and hits(row.answer, before, binary=row.binary)
                answer = _Answer(name, maker, arm, row.answer, row, is_old_law)
                answers[row.scenario_id, row.variable].append(answer)
    missed: dict[tuple[str, str], list[Miss]] = defaultdict(list)
    for miss in misses:
        missed[miss.scenario_id, miss.key].append(miss)
    found = filter(None, (_suspect(own, missed[where]) for where, own in answers.items()))
    return sorted(
        found,
        key=lambda s: (not s.question, -len(s.agreeing), -s.missed, s.scenario_id, s.variable),
    )


def _names(runs: Sequence[ScoredRun]) -> Iterator[str]:
    """Each run's label. That of a repeat is followed by the part of its path that is its own."""
    paths = defaultdict(list)
    for scored in runs:
        paths[scored.label].append(scored.run.path.absolute())
    for scored in runs:
        own = scored.run.path.absolute().relative_to(os.path.commonpath(paths[scored.label]))
        yield f"{scored.label} ({own.as_posix()})" if own.parts else scored.label


def _suspect(answers: Sequence[_Answer], misses: Sequence[Miss]) -> SuspectReference | None:
    row, markings = answers[0].row, [miss.marking for miss in misses if miss.marking]
    doubts = list(dict.fromkeys(doubt for miss in misses for doubt in miss.doubts))
    arms = [[a for a in answers if a.arm == arm] for arm in sorted({a.arm for a in answers})]
    agreeing, in_arm = max(
        ((_agreeing(own), own) for own in arms),
        key=lambda pair: (len(pair[0]), len(_wrong(pair[1]))),
    )
    reasons: dict[Ground, str] = {}
    value, contrary = None, []
    if agreeing:
        value = statistics.median_low(each.value for each in agreeing)
        contrary = [
            each
            for each in answers
            if each.row.credit == 1
            or not (each in agreeing or hits(each.value, value, binary=row.binary))
        ]
        reasons["agreement"] = _agreement(agreeing, len(in_arm), value, contrary)
    if tables := {table for marking in markings for table in marking.tables}:
        reasons["convention"] = f"It rests on the board's own value for {joined(sorted(tables))}."
    taken = None if value is None else explaining(doubts, value)
    if taken:
        reasons["assumed_input"] = f"They answer another reading of the prompt: {taken.text}"
    elif doubts:
        one_a_question = {each.text: str(each) for each in reversed(doubts)}
        asked = reversed(one_a_question.values())
        reasons["assumed_input"] = " ".join(["The prompt leaves this open:", *asked])
    if not reasons:
        return None
    return SuspectReference(
        scenario_id=row.scenario_id,
        variable=row.variable,
        binary=row.binary,
        reference=row.reference,
        grounds=tuple(reasons),
        reason=" ".join(reasons.values()),
        arm=in_arm[0].arm,
        answered=len(in_arm),
        missed=len(_wrong(in_arm)),
        agreed_value=value,
        agreeing=tuple(each.run for each in agreeing),
        contrary={each.run: each.value for each in contrary},
        question=taken.question if taken else "",
        why=max((marking.why for marking in markings), default=""),
    )


def _wrong(answers: Sequence[_Answer]) -> list[_Answer]:
    return [each for each in answers if each.row.credit < 1]


def _agreeing(answers: Sequence[_Answer]) -> list[_Answer]:
    """The most runs, of two or more makers, that give one wrong value."""
    wrong = [each for each in _wrong(answers) if not each.is_old_law]
    binary, groups = answers[0].row.binary, []
    for value in sorted({each.value for each in wrong}):
        group = [each for each in wrong if hits(each.value, value, binary=binary)]
        needed = _NEARLY_ALL * len(answers) if binary or hits(value, 0.0) else 0
        if _makers(group) > 1 and len(group) >= needed:
            groups.append(group)
    return max(groups, key=len, default=[])


def _agreement(
    agreeing: Sequence[_Answer], answered: int, value: float, contrary: Sequence[_Answer]
) -> str:
    row, makers = agreeing[0].row, str(_makers(agreeing))
    if not all(each.maker for each in agreeing):
        makers = f"at least {makers}"
    said = functools.partial(amount, binary=row.binary)
    sentences = [
        f"In arm {agreeing[0].arm}, {len(agreeing)} of {plural(answered, 'run')}, by {makers} "
        f"makers, answer {said(value)} where the reference is {said(row.reference)}: "
        f"{listed([each.run for each in agreeing], _MOST_NAMED)}."
    ]
    if right := [each.run for each in contrary if each.row.credit == 1]:
        sentences.append(f"The reference is given by {listed(right, _MOST_NAMED)}.")
    if others := [f"{said(each.value)} from {each.run}" for each in _wrong(contrary)]:
        sentences.append(f"Other answers: {listed(others, _MOST_NAMED)}.")
    return " ".join(sentences)
