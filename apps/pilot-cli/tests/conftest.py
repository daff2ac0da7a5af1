import json

import pytest
from made_runs import REFERENCES, make_board

from contracts.simulation import Call, Reply


@pytest.fixture
def right_answer():
    """A script that gives the made board's references at once, under either contract."""
    outputs = {
        key: {"value": v, "explanation": f"So. value = {v}"} for key, v in REFERENCES.items()
    }

    def script(request):
        if "submit_outputs" in request.tools:
            return Reply(calls=[Call("submit_outputs", {"outputs": outputs})])
        return Reply(json.dumps({"outputs": outputs}))

    return script


@pytest.fixture
def run_arguments(tmp_path):
    """The arguments of a run without the tool, so without the engine, into `tmp_path / "run"`."""
    board = make_board(tmp_path / "board")

    def arguments(*more, **flags):
        chosen = {"board": board, "model": "gpt-6-sol", "arm": "none", "out_dir": tmp_path / "run"}
        pairs = [(f"--{k.replace('_', '-')}", str(v)) for k, v in (chosen | flags).items()]
        return ["run", *(word for pair in pairs for word in pair), *more]

    return arguments


@pytest.fixture
def no_drawing(monkeypatch):
    """Pages without their charts' drawings, which take most of a report's time."""
    monkeypatch.setattr("diagnose.report.Chart.svg", lambda *_, **__: "<svg></svg>")
