"""The README's example is run as it is printed."""

import re
from pathlib import Path

import contracts

README = Path(__file__).parents[1].joinpath("README.md").read_text(encoding="utf-8")


def test_the_example_runs_and_then_resumes(tmp_path, monkeypatch, capsys):
    """It prints what its comment says, and a second run sends nothing."""
    example, _ = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    for results_sent in ([(), ({"letters": 10},)], []):
        names = {}
        exec(example, names)
        assert capsys.readouterr().out == example.rpartition("# ")[2]
        assert [request.results for request in names["server"].requests] == results_sent


def test_the_second_example_keeps_a_run_directory(tmp_path, monkeypatch, capsys):
    first, second = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(first + second, {})
    assert capsys.readouterr().out.endswith(second.rpartition("# ")[2])
    assert (tmp_path / "runs/berry/households/berry.json").is_file()


def test_every_export_is_listed():
    """The table of names cannot fall behind the package."""
    assert [name for name in contracts.__all__ if f"`{name}`" not in README] == []


def test_the_stand_in_has_the_other_name_that_the_last_release_documented():
    from contracts import simulation, testing

    assert all(getattr(testing, name) is getattr(simulation, name) for name in simulation.__all__)
