"""What every command shares: a light start, plain errors, and text that stays text."""

import json
import os
import subprocess
import sys

import pytest
from made_runs import HOSTILE, make_board, make_record, make_run, read_csv

from diagnose import write_csv
from pilot._folders.directory import RunDirectory
from pilot._screens.terminal import plain

HEAVY = {"anthropic", "google.genai", "mcp", "openai", "policyengine_core", "policyengine_us"}
LIBRARIES = {"boundary", "contracts", "diagnose", "engine_bridge", "numpy"}
PROBE = """
import sys
from pilot._cli import build_app, main
for command in {commands}:
    main([*command.split(), "--help"])
print(*sys.modules, file=sys.stderr)
"""


@pytest.mark.parametrize(
    ("commands", "unwanted"),
    [("['']", HEAVY | LIBRARIES), ("[name for name in build_app() if name[0] != '-']", HEAVY)],
)
def test_help_is_light(commands, unwanted):
    """`pilot --help` loads no library, and no command's help loads the engine or an SDK."""
    script = PROBE.format(commands=commands)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "Usage: pilot" in done.stdout) == (0, True)
    assert not unwanted & set(done.stderr.split())


def test_a_mistyped_command_is_bad_input(pilot):
    """It exits 2, apart from a fault that a check found, and suggests the command."""
    result = pilot("scroe")
    assert (result.code, "score" in result.err) == (2, True)


def test_terminal_text_holds_no_escape():
    """Controls and direction marks are spelled out; lines, tabs and accents stay."""
    assert plain("é\t\x1b[2J\r\x9b\u202e\ud800\n") == "é\t\\x1b[2J\\r\\x9b\\u202e\\ud800\n"


def test_no_cell_opens_as_a_formula(tmp_path):
    """Negative numbers stay numbers, as values or as text."""
    cells = [HOSTILE, "+1+1", " @x", "-2+3", "\t=1", -5.5, "-1e3", "fine"]
    write_csv(tmp_path / "a.csv", ["cell"], [[cell] for cell in cells])
    assert [row["cell"] for row in read_csv(tmp_path / "a.csv")] == [
        *(f"'{plain(cell)}" for cell in cells[:5]),
        *("-5.5", "-1e3", "fine"),
    ]


def test_an_id_is_never_a_path(tmp_path):
    """Whatever a board lets through, a record lands in households/."""
    for name in ("../x", "/etc/x", "a\\..\\b", ".."):
        assert RunDirectory(tmp_path).record_path(name).resolve().parent == tmp_path / "households"


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": 2}, "Upgrade"), ({"board": 3}, "damaged"), ({"reform": "x.py:r"}, "--reform")],
)
def test_a_manifest_is_not_trusted_blindly(pilot, tmp_path, change, cause):
    """A newer or damaged one is refused, and the code that one names is never run unasked."""
    run = make_run(tmp_path / "run", [make_record("h1")], board=make_board(tmp_path / "board"))
    manifest = run / "manifest-1.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    result = pilot("diagnose", "--out-dir", run)
    assert (result.code, cause in result.err) == (2, True)


def test_a_character_that_the_terminal_lacks_is_spelled_out(tmp_path):
    card = tmp_path / "card.toml"
    card.write_text('name = "modèle"\napi = "chat"\n', encoding="utf-8")
    command = [sys.executable, "-m", "pilot", "models", str(card)]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=ascii_only, capture_output=True, check=False)
    assert (done.returncode, rb"mod\xe8le" in done.stdout) == (0, True), done.stderr
