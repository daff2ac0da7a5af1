"""A task whose questions are asked a few at a time, each few in a conversation of its own.

A part must not ask for what it will not read, so the prompt's own list of the questions is cut
down to the part's. That is how PolicyBench words its parts, down to the key in its example.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from attrs import evolve

from contracts._cards.card import ModelCard
from contracts._conversation import wording
from contracts._conversation.tasks import Question, Task

_ITEM = re.compile(r"\s*[-*] `?(.+?)`?(?::\s|:?\s*$)")


def parts_of(card: ModelCard, task: Task) -> Iterator[Task]:
    """The task as the card's model is asked it: whole, or `outputs_at_a_time` questions a part.

    Where the prompt lists the questions, one a line as ``- key`` or ``- key: words``, each part's
    prompt lists only its own. Any other prompt is followed by a sentence that names them.
    """
    size = card.outputs_at_a_time
    if size is None or size >= len(task.questions):
        yield task
        return
    keys = {question.key for question in task.questions}
    cut = _around_the_list(task.prompt, keys)
    for start in range(0, len(task.questions), size):
        own = task.questions[start : start + size]
        others = keys - {question.key for question in own}
        if cut:
            before, listed, after = cut
            prompt = before + _without(others, listed) + _with_own_example(after, others, own)
        else:
            prompt = f"{task.prompt}\n\n{wording.only_these(own)}"
        yield evolve(task, prompt=prompt, questions=own, notice=_without(others, task.notice))


def _key_of(line: str) -> str | None:
    return item[1] if (item := _ITEM.match(line)) else None


def _around_the_list(prompt: str, keys: Collection[str]) -> tuple[str, str, str] | None:
    """The last run of lines that lists every key. A lone fact may be named like an output."""
    runs = [[*run] for _, run in groupby(prompt.splitlines(True), lambda x: _key_of(x) in keys)]
    texts = ["".join(run) for run in runs]
    for at in reversed(range(len(runs))):
        if set(map(_key_of, runs[at])) == set(keys):
            return "".join(texts[:at]), texts[at], "".join(texts[at + 1 :])
    return None


def _without(keys: Collection[str], text: str) -> str:
    return "".join(line for line in text.splitlines(True) if _key_of(line) not in keys)


def _with_own_example(text: str, others: Collection[str], own: Sequence[Question]) -> str:
    def replaced(entry: re.Match[str]) -> str:
        return own[0].key if entry[0] in others else entry[0]

    return re.sub(r'(?<=\{"outputs": \{")[^"]+', replaced, text)
