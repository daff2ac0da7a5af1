"""Every check. `uv run nox` runs the default ones, and `uv run nox --list` shows them all."""

import os
import shutil
import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"
nox.options.reuse_venv = "yes"
nox.options.allow_parallel = True
nox.options.parallel = 2

# The engine's cache starts empty, and the sessions' processes inherit it, so few start cold.
EMPTY_CACHE = tempfile.TemporaryDirectory(prefix="pilot-test-cache-")
os.environ.setdefault("PILOT_TEST_CACHE_DIR", EMPTY_CACHE.name)

# Without stored bytecode, each process that a test starts compiles the SDKs and the engine again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

ROOT = Path(__file__).parent.resolve()
# Sessions start in the order of their definition, so the two slowest, seams and this first member,
# run side by side.
MEMBERS = {
    "engine-bridge": "packages/engine-bridge",
    "contracts": "packages/contracts",
    "diagnose": "packages/diagnose",
    "boundary": "packages/boundary",
    "pilot": "apps/pilot-cli",
}
ENGINES = ["2.41.0", "2.60.0", "newest"]


def sync(session: nox.Session, *selection: str) -> None:
    """Make the session's environment hold the selection, built as wheels, and nothing else."""
    session.run_install(
        *("uv", "sync", "--quiet", "--no-editable", "--no-default-groups", *selection),
        env={"UV_PROJECT_ENVIRONMENT": session.virtualenv.location},
    )


def pytest(session: nox.Session, *arguments: str) -> None:
    session.run("pytest", "--durations=5", *arguments, *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all code, mypy on the source, and who may import whom."""
    sync(session, "--group=lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def seams(session: nox.Session) -> None:
    """The tests that cross packages. One runs mypy on the bridge against diagnose's protocols."""
    sync(session, "--group=test", "--group=lint", "--extra=inspect")
    pytest(session)


def test_alone(session: nox.Session) -> None:
    """One member's tests, with only its declared dependencies installed."""
    sync(session, f"--package=policybench-{session.name}", "--group=test")
    session.chdir(MEMBERS[session.name])
    pytest(session)


for member in MEMBERS:
    nox.session(test_alone, name=member)


@nox.session
def mutants(session: nox.Session) -> None:
    """Four broken conversations must each fail the invariants on the matching assertion."""
    sync(session, "--package=policybench-contracts", "--group=test")
    session.chdir(MEMBERS["contracts"])
    pytest(session, "tests/mutants.py")


@nox.session(default=False, venv_backend="none")
@nox.parametrize("folder", [".", *MEMBERS.values()], ids=["seams", *MEMBERS])
def quick(session: nox.Session, folder: str) -> None:
    """ruff, and the tests that take no time and need no engine, on the source as it stands."""
    in_place = ("uv", "run", "--quiet", f"--project={ROOT}", "--group=test", "--group=lint")
    session.chdir(folder)
    session.run(*in_place, "ruff", "check")
    session.run(*in_place, "pytest", "-q", "-m", "not engine and not slow", *session.posargs)


@nox.session(default=False)
def llama(session: nox.Session) -> None:
    """Three adapters against llama.cpp on loopback. Downloads a model of 270 MB."""
    sync(session, "--group=test", "--group=llama")
    server = shutil.which("llama-server") or session.cache_dir / "llama/bin/llama-server"
    if not Path(server).exists():
        prefix = f"--prefix={(session.cache_dir / 'llama').resolve()}"
        build = ("--override-channels", "--channel=conda-forge", "llama.cpp=*=cpu*")
        session.run("micromamba", "create", "--yes", "--quiet", prefix, *build, external=True)
    model = (session.cache_dir / "smollm2.gguf").resolve()
    if not model.exists():
        session.run("python", "tests/local_model/smollm_gguf.py", str(model))
    session.env.update(LLAMA_SERVER=str(Path(server).resolve()), LLAMA_MODEL=str(model))
    pytest(session, "tests/local_model/llama_cpp_trial.py")


@nox.session(default=False)
@nox.parametrize("source", ["wheels", "git"], ids=["wheels", "git"])
def install(session: nox.Session, source: str) -> None:
    """Run the demo outside the checkout: from wheels on the newest engine, and from a git URL."""
    with tempfile.TemporaryDirectory() as outside:
        if source == "wheels":
            session.run("uv", "build", "--all-packages", "--wheel", f"--out-dir={outside}")
            wanted = [str(wheel) for wheel in Path(outside).glob("*.whl")]
        else:
            wanted = [
                f"policybench-pilot @ git+{ROOT.as_uri()}#subdirectory=apps/pilot-cli",
                "policyengine-us==2.41.0",
            ]
        # Outside the checkout, uv does not see the workspace's pins.
        with session.chdir(outside):
            session.install("--upgrade", "--reinstall", *wanted)
            session.run("uv", "pip", "show", "policyengine-us")
            session.run("pilot", "demo", env={"PILOT_CACHE_DIR": str(Path(outside, "cache"))})


@nox.session(default=False)
@nox.parametrize("release", ENGINES, ids=ENGINES)
def engines(session: nox.Session, release: str) -> None:
    """The tests of batching and of the snapshot, at full size, on a release of the engine."""
    engine = "policyengine-us" if release == "newest" else f"policyengine-us=={release}"
    bridge = ROOT / MEMBERS["engine-bridge"]
    # Outside the checkout, uv does not see the workspace's pins.
    with tempfile.TemporaryDirectory() as outside, session.chdir(outside):
        fresh = ("--upgrade", "--no-sources", "--reinstall-package=policybench-engine-bridge")
        session.install(*fresh, str(bridge), engine, "pytest", "pytest-socket")
        session.run("uv", "pip", "show", "policyengine-us")
    session.chdir(bridge)
    session.env["PILOT_FULL_TESTS"] = "1"
    pytest(session, "tests/test_batching.py", "tests/test_reforms.py", "tests/test_snapshot.py")


@nox.session(default=False)
def commands(session: nox.Session) -> None:
    """Write docs/commands.md again from the commands' own help."""
    sync(session)
    session.run("python", "tests/command_reference.py")
