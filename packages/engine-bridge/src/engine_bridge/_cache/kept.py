"""Keeps derivations, the catalogue and other values in the cache, apart from results."""

import pickle
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import attrs

from engine_bridge._cache.identity import digest
from engine_bridge._cache.store import Store

Question = TypeVar("Question", bound=Hashable)
Answer = TypeVar("Answer")


@attrs.frozen
class Kept:
    store: Store
    #: Stands for the engine and its law.
    scope: str

    def answers(
        self,
        topic: object,
        questions: Sequence[Question],
        find: Callable[[list[Question]], Sequence[Answer]],
    ) -> list[Answer]:
        """The answer to each question, from the cache or else from one call of `find`."""
        prefix = digest(self.scope, _own_code(), topic)
        keys = {question: f"{prefix} {digest(repr(question))}" for question in questions}
        stored = self.store.get(list(keys.values()))
        known: dict[Question, Answer] = {
            question: pickle.loads(stored[key]) for question, key in keys.items() if key in stored
        }
        if missing := [question for question in keys if question not in known]:
            known.update(zip(missing, find(missing), strict=True))
            self.store.put({keys[q]: pickle.dumps(known[q]) for q in missing})
        return [known[question] for question in questions]


@cache
def _own_code() -> str:
    """What is kept is shaped by this code, and not by the engine alone."""
    package = Path(__file__).parents[1]
    files = [file for kind in ("py", "toml") for file in sorted(package.rglob(f"*.{kind}"))]
    shaping = (file for file in files if file.relative_to(package).parts[0] != "_board")
    return digest([file.read_text(encoding="utf-8") for file in shaping])
