"""What tables and charts have in common: the words that let each stand alone once it is saved."""

import re
from collections.abc import Sequence
from importlib.util import find_spec

import attrs


@attrs.frozen(kw_only=True)
class Exhibit:
    """A table or a chart. `name` is that of its files, and its title and notes go into each."""

    name: str
    title: str = ""
    notes: Sequence[str] = ()
    simulated: bool = False

    @property
    def heading(self) -> str:
        return f"{self.title} (simulated)".strip() if self.simulated else self.title

    def file_name(self, suffix: str) -> str:
        stem = re.sub(r"[^\w-]+", "-", self.name)[:100]
        return f"{stem}-simulated{suffix}" if self.simulated else stem + suffix


def require(library: str, purpose: str) -> None:
    """Say what to install, if one of the libraries that only pages and drawings need is missing."""
    if find_spec(library) is None:
        raise ModuleNotFoundError(
            f"{purpose} needs {library}. Install policybench-diagnose[report] to get it.",
            name=library,
        )
