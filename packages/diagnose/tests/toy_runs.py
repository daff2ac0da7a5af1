"""A board and run directories small enough to score by hand."""

import json
from types import SimpleNamespace

# The yes-or-no output has a name that does not say so.
REFERENCES = {"tax": 100.0, "covered": 1.0}
WEIGHTS = {"tax": 3, "health": 1}


def board(size=4, *, identity="board", references=REFERENCES, **methods):
    outputs = [
        SimpleNamespace(key="tax", binary=False, group="tax"),
        SimpleNamespace(key="covered", binary=True, group="health"),
    ]
    households = [
        SimpleNamespace(id=f"h{n:02}", outputs=outputs, references=references, excluded=())
        for n in range(size)
    ]
    return SimpleNamespace(identity=identity, households=households, weights=WEIGHTS, **methods)


def write_run(path, wrong=(), *, size=4, model="m", arm="pe", manifest=None, **fields):
    """The tax is wrong in the households numbered in `wrong`, which costs each 0.75."""
    (path / "households").mkdir(parents=True)
    for n in range(size):
        record = {
            "scenario_id": f"h{n:02}",
            "model": model,
            "arm": arm,
            "status": "complete",
            "predictions": REFERENCES | ({"tax": 0.0} if n in wrong else {}),
            "totals": {"cost_usd": 0.5},
        }
        (path / f"households/h{n:02}.json").write_text(json.dumps(record | fields))
    content = {"format": 1, "board": {"identity": "board"}, "card": {"model_id": model}}
    (path / "manifest-1.json").write_text(json.dumps(content | (manifest or {})))
    return path


def edit(run, scenario_id, **fields):
    path = run / f"households/{scenario_id}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
