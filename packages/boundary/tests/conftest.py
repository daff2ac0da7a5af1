import os
import shutil

import pytest
from boundary_helpers import exact, run
from hypothesis import HealthCheck, settings

import boundary

settings.register_profile(
    "boundary",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("boundary")


@pytest.fixture(scope="session", autouse=True)
def _no_real_provider():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_")):
                patch.delenv(name)
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
            patch.setenv(name, "http://127.0.0.1:9")
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """No test cuts the power, and syncing four files a trial would take most of their time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(scope="session")
def honest(tmp_path_factory):
    """Three exact pairs. Tests that change anything take `evidence`, a copy."""
    folder = tmp_path_factory.mktemp("honest") / "evidence"
    run(folder, exact, boundary.reference_protocol(pairs=3))
    return folder


@pytest.fixture
def evidence(honest, tmp_path):
    return shutil.copytree(honest, tmp_path / "evidence")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "protocol.toml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return boundary.read_protocol(path, **options)

    return read
