"""Writes docs/commands.md from the commands' own help: `uv run nox -s commands`."""

from pathlib import Path

from pilot._cli import build_app

PAGE = Path(__file__).resolve().parents[1] / "docs/commands.md"
HEADING = """\
# Commands

Generated from the commands' own help by `uv run nox -s commands`.

| Exit status | Meaning |
|---|---|
| 0 | Done. |
| 1 | A check found a fault: a mismatch, a damaged record, evidence that does not verify. |
| 2 | Bad input, or incomplete evidence. |
| 3 | The run stopped, and work remains. |
| 130 | Interrupted. |

"""


def command_reference():
    app = build_app()
    # A group inherits this when it is run, but not here, where it would list flags that it lacks.
    for name in app:
        app[name].default_parameter = app.default_parameter
    commands = app.generate_docs(heading_level=2).strip()
    # A `console` block is a command to type, and these are patterns.
    return HEADING + commands.replace("```console", "```text") + "\n"


if __name__ == "__main__":
    PAGE.write_text(command_reference(), encoding="utf-8")
