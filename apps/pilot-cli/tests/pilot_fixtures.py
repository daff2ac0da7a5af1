"""Fixtures for the app's tests and for the tests that cross packages."""

import contextlib
import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

PROJECT = Path(__file__).resolve().parents[3]
PROVIDER_PREFIXES = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_")
BASE_URLS = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL")


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """Keep the developer's keys and cache out of reach, in subprocesses too."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(PROVIDER_PREFIXES)]:
            patch.delenv(name)
        for name in BASE_URLS:
            patch.setenv(name, "http://127.0.0.1:9")
        cache = os.environ.get("PILOT_TEST_CACHE_DIR") or tmp_path_factory.mktemp("cache")
        patch.setenv("PILOT_CACHE_DIR", str(cache))
        # Otherwise what a command prints would depend on how busy the machine is.
        patch.setattr("pilot._screens.engine_progress.LONGEST_SILENCE_SECONDS", float("inf"))
        yield


@pytest.fixture(scope="session")
def pilot():
    """Run the command line in this process."""
    from pilot._cli import main

    def invoke(*arguments, env=None, stdin=None):
        out, err = io.StringIO(), io.StringIO()
        with (
            pytest.MonkeyPatch.context() as patch,
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            for name, value in (env or {}).items():
                patch.setenv(name, str(value))
            if stdin is not None:
                data = stdin if isinstance(stdin, bytes) else stdin.encode()
                patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
            code = main([str(argument) for argument in arguments])
        return Result(code, out.getvalue(), err.getvalue())

    return invoke


@pytest.fixture(scope="session")
def sample_board(tmp_path_factory):
    from engine_bridge import write_sample_board

    path = tmp_path_factory.mktemp("boards") / "sample"
    write_sample_board(path)
    return path


@pytest.fixture(scope="session")
def shared():
    """The folder that holds PolicyBench's real board and the cases with known results."""
    path = Path(os.environ.get("PILOT_SHARED") or PROJECT.parent / "shared")
    if not (path / "board").is_dir():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"The real board is not in {path}; PILOT_SHARED names its parent folder.")
    return path
