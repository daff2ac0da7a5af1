"""The reader's vocabulary, which is data: English in words.toml, and US law in terms.toml."""

import tomllib
from importlib.resources import files
from typing import Any


def data(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


_ENGLISH = data("words.toml")
SPELLINGS: dict[str, str] = _ENGLISH["spellings"]
OPERATORS: dict[str, str] = _ENGLISH["operators"]
COUNTS: dict[str, int] = _ENGLISH["counts"]
#: Each class of words, by its name in the file.
WORDS = {name: frozenset(words.split()) for name, words in _ENGLISH["classes"].items()}
