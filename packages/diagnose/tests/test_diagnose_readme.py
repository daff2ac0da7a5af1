import re
import subprocess
import sys
from pathlib import Path

import diagnose

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_toy_example_prints_what_it_shows(capsys):
    """The README's toy example runs with nothing but this package."""
    code, shown = re.search(r"```python\n([^`]*)```\s*```text\n([^`]*)```", README).groups()
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_every_public_name_is_in_the_readme():
    """The README is the reference for the whole public surface."""
    assert [name for name in diagnose.__all__ if f"`{name}" not in README] == []


def test_importing_loads_nothing_heavy():
    """The import stays quick because the numerical libraries wait until they are used."""
    code = "import diagnose, sys; print(*{'numpy', 'scipy', 'cattrs'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
