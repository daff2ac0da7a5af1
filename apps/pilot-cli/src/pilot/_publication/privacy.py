"""Takes keys, header values and local paths out of what is published.

A run keeps its own key out of its journal. This is for what came in by other ways: an error that
names a file, a card's `[extra]`, another key that a server echoed.
"""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from pilot._run.manifest import Manifest

_SHORTEST_SECRET = 8
_SECRET_VARIABLE = re.compile(r"(API_KEY|AUTH_TOKEN|ORG_ID|PROJECT_ID|CUSTOM_HEADERS)$")
_LIKE_A_KEY = r"\b(?:(?:sk|xai)-[\w-]{20,}|gsk_\w{20,}|AIza[\w-]{35}|Bearer [\w.~+/-]{20,})"
# In JSON a new line is written with a letter, which would hide the start of a path.
_START = r"(?:(?<![\w.:/~-])|(?<=\\n)|(?<=file://))"
_REST = r"(?:(?:/|\\\\)[\w.@+~-]+)"
_ANY_PATH = re.compile(rf"{_START}(?!/v1|/api/|/chat/)(?:[A-Z]:)?{_REST}{{2,}}", re.ASCII)
_FAILURE = re.compile(r'\{"event": ?"(?:failed|halted|calculated)"')


class Concealer:
    """Counts what it has replaced."""

    def __init__(self, manifests: Iterable[Manifest], places: Iterable[Path]) -> None:
        variables = set(filter(_SECRET_VARIABLE.search, os.environ))
        folders = {Path.home(), Path.cwd(), Path(sys.prefix), Path(tempfile.gettempdir())}
        folders |= {place.resolve() for place in places}
        for manifest in manifests:
            card = manifest.card
            variables |= {card.get("key_variable") or "", *(card.get("headers") or {}).values()}
            folders.add(Path(manifest.board.path).parent)
        values = (os.environ.get(name, "").strip() for name in variables)
        secrets = _any_of(value for value in values if len(value) >= _SHORTEST_SECRET)
        roots = _any_of(str(each) for each in folders if each.is_absolute() and each.name)
        self._secret = re.compile(f"{secrets}|{_LIKE_A_KEY}", re.ASCII)
        self._local = re.compile(rf"{_START}(?:{roots})(?![\w.-]){_REST}*", re.ASCII)
        self.count = 0

    def text(self, text: str) -> str:
        return self._replace(self._local, "[path]", self._replace(self._secret, "[key]", text))

    def journal_line(self, line: str) -> str:
        """A path in an error is taken out wherever it leads: the run may be of another machine."""
        line = self.text(line)
        return self._replace(_ANY_PATH, "[path]", line) if _FAILURE.match(line) else line

    def _replace(self, pattern: re.Pattern[str], mark: str, text: str) -> str:
        text, count = pattern.subn(mark, text)
        self.count += count
        return text


def _any_of(texts: Iterable[str]) -> str:
    """A pattern for these texts as JSON spells them, longest first. Of none, it matches nothing."""
    spelled = sorted({json.dumps(text)[1:-1] for text in texts}, key=len, reverse=True)
    return "|".join(map(re.escape, spelled)) or "(?!)"
