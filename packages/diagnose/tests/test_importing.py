"""An import of predictions is whole or absent."""

import itertools
import json
import pathlib
import shutil

import pytest
from toy_runs import board, write_run

from diagnose import (
    RunError,
    compare_runs,
    import_predictions,
    imported_runs,
    read_run,
    score_models,
    write_model_scores,
)
from diagnose._sources import importing


@pytest.fixture
def opened(tmp_path):
    return board(2, path=tmp_path / "board")


@pytest.fixture
def bring(tmp_path, opened):
    def bring(answers, households=("h00", "h01"), error="", **options):
        rows = [f'"{m}",{h},tax,{tax},{error}\n' for m, tax in answers.items() for h in households]
        path = tmp_path / "predictions.csv"
        path.write_text("model,scenario_id,variable,prediction,error\n" + "".join(rows), "utf-8")
        return import_predictions(path, opened, tmp_path / "out", **options)

    return bring


def answers_in(folder):
    runs = map(read_run, imported_runs(folder))
    return {run.model: [r.predictions["tax"] for r in run.records] for run in runs}


def test_importing_one_model_again_replaces_it_whole_and_keeps_the_others(tmp_path, bring, opened):
    bring({"alpha": 1, "beta": 2})
    runs = bring({"ALPHA": 100, "beta": 3}, ["h01"], models=["alpha"])
    assert answers_in(tmp_path / "out") == {"ALPHA": [100], "beta": [2, 2]}
    write_model_scores(tmp_path / "out", score_models(runs, opened))
    stored = json.loads((tmp_path / "out/score.json").read_text())
    assert [(each["model"], each["households"]) for each in stored["summary"]] == [
        ("ALPHA", 1),
        ("beta", 2),
    ]
    assert len(compare_runs([tmp_path / "out"], opened).entrants) == 2


def test_results_outlive_an_import_only_where_the_answers_are_the_same(tmp_path, bring, opened):
    out = tmp_path / "out"
    write_model_scores(out, score_models(bring({"a": 1, "b": 2}), opened))
    bring({"a": 1, "b": 3})
    assert [path.parent.name for path in out.rglob("score.json")] == ["a"]


class Killed(BaseException):
    pass


def test_an_import_killed_at_any_step_leaves_the_old_or_the_new(tmp_path, bring, monkeypatch):
    out, seen = tmp_path / "out", set()
    old, new = {"a": [1, 1], "b": [1, 1], "c": [1, 1]}, {"a": [2, 2], "b": [2, 2], "c": [1, 1]}
    for fatal in itertools.count():
        shutil.rmtree(out, ignore_errors=True)
        bring({"a": 1, "b": 1, "c": 1})
        steps = itertools.count(-fatal)

        def dying(real, steps=steps):
            # Once it is dead, nothing that it would do to tidy up happens either.
            def step(*arguments, **options):
                if next(steps) >= 0:
                    raise Killed
                return real(*arguments, **options)

            return step

        with monkeypatch.context() as patch:
            for owner, name in [
                (importing, "write_synced"),
                (pathlib.Path, "rename"),
                (shutil, "rmtree"),
            ]:
                patch.setattr(owner, name, dying(getattr(owner, name)))
            try:
                bring({"a": 2, "b": 2})
                break
            except Killed:
                pass
        found = answers_in(out)
        assert found in (old, new)
        assert [path.name for path in out.iterdir() if path.is_dir()] == ["models"]
        seen.add(found == new)
    assert seen == {False, True}


def test_any_name_gets_a_folder_of_its_own_and_no_control_reaches_a_table(tmp_path, bring, opened):
    names = ["通义千问", "文心一言", "я" * 46, "я" * 47, "../up", ".", "a\x1b[2J\u202eb", "=1+1"]
    runs = bring(dict.fromkeys(names, 1))
    assert sorted(run.model for run in runs) == sorted(names)
    write_model_scores(tmp_path / "out", score_models(runs, opened))
    text = "".join(path.read_text("utf-8") for path in (tmp_path / "out").rglob("*.csv"))
    assert r"a\x1b[2J\u202eb" in text
    assert not {"\x1b", "\u202e"} & set(text)


def test_a_model_that_never_replied_is_named_and_costs_the_others_nothing(bring, opened):
    runs = bring({"a": 100, "keyless": ""}, error="AuthenticationError: no key")
    for result in (score_models(runs, opened), compare_runs(runs, opened)):
        assert result.households == 2
        assert any("Left out: keyless" in caveat for caveat in result.caveats)


def test_an_earlier_import_has_no_household_for_which_it_had_no_row(tmp_path):
    run = write_run(tmp_path, size=2, prompt_source="imported", variables=["tax", "covered"])
    path = run / "households/h01.json"
    unasked = {"status": "incomplete", "predictions": {}, "absent": ["tax", "covered"]}
    path.write_text(json.dumps(json.loads(path.read_text()) | unasked))
    assert [record.scenario_id for record in read_run(run).records] == ["h00"]


def test_the_draft_of_a_killed_command_goes_with_the_next(tmp_path, bring, opened):
    scores = score_models(bring({"a": 1}), opened)
    (tmp_path / "out/.score.json.1.draft").write_text("{")
    write_model_scores(tmp_path / "out", scores)
    assert list(tmp_path.rglob("*.draft")) == []


def test_paid_work_is_never_written_over(tmp_path, bring):
    write_run(tmp_path / "out")
    with pytest.raises(RunError, match="already holds a run"):
        bring({"a": 1})
