"""The libraries that only pages and drawings need."""

from importlib.util import find_spec


def require(library: str, purpose: str) -> None:
    """Say what to install, if the library is missing."""
    if find_spec(library) is None:
        raise ModuleNotFoundError(
            f"{purpose} needs {library}. Install policybench-diagnose[report] to get it.",
            name=library,
        )
