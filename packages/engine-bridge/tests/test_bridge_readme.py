import re
import subprocess
import sys
from pathlib import Path

import engine_bridge

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_example_prints_what_it_shows(calculator, capsys, monkeypatch):
    code, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", README, re.DOTALL).groups()
    # The session's engine is loaded already.
    monkeypatch.setattr(engine_bridge, "Calculator", lambda: calculator)
    monkeypatch.setattr(calculator, "close", lambda: None)
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_every_public_name_is_in_the_readme():
    assert [name for name in engine_bridge.__all__ if f"`{name}`" not in README] == []


def test_importing_does_not_load_the_engine():
    code = "import engine_bridge, sys; print(*{'policyengine_core', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
