"""Whom a trial of rulings scores, and on what."""

from made_runs import IDS, make_board, make_record, make_run

from diagnose import Standing, read_leaderboard
from engine_bridge import read_board


def test_a_frozen_model_joins_the_runs_only_if_it_was_asked_as_much(tmp_path):
    board = read_board(make_board(tmp_path / "board", frozen={"h1": {"snap": 0}}))
    one, every = (
        make_run(tmp_path / name, list(map(make_record, ids)), board=board.path)
        for name, ids in (("one", IDS[:1]), ("every", IDS))
    )
    assert read_leaderboard([], board).standings(board) == {"m": Standing(0.5, 1)}
    both = read_leaderboard([one], board).standings(board)
    assert both == {"m+pe-tool": Standing(1, 1), "m (frozen)": Standing(0.5, 2)}
    assert list(read_leaderboard([every], board).standings(board)) == ["m+pe-tool"]


def test_repeats_are_averaged_and_counted(tmp_path):
    board = read_board(make_board(tmp_path / "board"))
    runs = [
        make_run(tmp_path / str(snap), [make_record("h1", {"snap": snap})], board=board.path)
        for snap in (1200, 900)
    ]
    models = read_leaderboard(runs, board)
    assert models.standings(board) == {"m+pe-tool": Standing(0.75, 1)}
    assert models.giving("h1", "snap", 900.5, False) == ["m+pe-tool (1 of 2)"]


def test_models_that_share_no_household_are_scored_but_not_ranked(tmp_path):
    board = read_board(make_board(tmp_path / "board"))
    runs = [make_run(tmp_path / id, [make_record(id)], board=board.path, model=id) for id in IDS]
    assert set(read_leaderboard(runs, board).standings(board).values()) == {Standing(1, None)}
