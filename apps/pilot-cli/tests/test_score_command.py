import json
import shutil
import subprocess
import sys

import pytest
from made_runs import IDS, calculation, make_board, make_record, make_run, read_csv, snap_result

FILES = (
    "score.json",
    "scored_rows.csv",
    "per_program.csv",
    "household_scores.csv",
    "flips_by_program.csv",
    "usage_by_household.csv",
)


@pytest.fixture
def board(tmp_path):
    return make_board(tmp_path / "board")


@pytest.fixture
def scored(pilot):
    def score(run, *flags):
        result = pilot("score", "--out-dir", run, "--json", *flags)
        assert result.code == 0, result.err
        assert json.loads(result.out) == json.loads((run / "score.json").read_text())
        return json.loads(result.out)

    return score


def test_both_arms_are_scored_and_paired(tmp_path, scored):
    """The frozen answers are arm 1, and an excluded output counts in neither arm."""
    frozen = {"h1": {"snap": 0}, "h2": {"snap": 0, "payroll_tax": 1}, "h3": {}, "h4": {}}
    board = make_board(tmp_path / "board", frozen=frozen)
    answers = {"h1": {"tanf": 999}, "h2": {"payroll_tax": -5}, "h3": {"payroll_tax": 0}, "h4": {}}
    run = make_run(tmp_path / "run", [make_record(*item) for item in answers.items()], board=board)
    score = scored(run)

    assert [(arm["model"], arm["weighted_exact"], arm["total_n"]) for arm in score["summary"]] == [
        ("m", 0.6875, 12),
        ("m+pe-tool", 0.875, 12),
    ]
    assert (score["households"], score["scored_outputs"]) == (4, 12)
    assert score["unweighted_hits"] == {"arm1": 9, "arm2": 10}
    assert score["transitions"] == {"hit->hit": 8, "hit->miss": 1, "miss->hit": 2, "miss->miss": 1}
    paired = score["household_bootstrap"]
    assert (paired["difference"], paired["households_better"], paired["draws"]) == (
        0.1875,
        2,
        10_000,
    )
    lines = (run / "scored_rows.csv").read_text().splitlines()
    assert lines[0] == "scenario_id,variable,reference,arm1,arm2,arm1_hit,arm2_hit,program"
    assert "h1,snap,1200.0,0.0,1200.0,False,True,snap" in lines
    assert "h2,payroll_tax,3000.0,1.0,-5.0,False,False,payroll_tax" in lines
    assert "snap,4,2,4,0.5,1.0,50.0" in (run / "per_program.csv").read_text()
    assert "payroll_tax,2,1,0,1" in (run / "flips_by_program.csv").read_text()
    assert read_csv(run / "household_scores.csv")[1] == {
        "scenario_id": "h2",
        "m": "0.25",
        "m+pe-tool": "0.75",
    }


def test_mean_exact_gives_each_program_the_same_say(tmp_path, scored):
    """As in PolicyBench, it is not the share of rows: a program asked once counts in full."""
    board = make_board(tmp_path / "board", ids=["h1", "h2"])
    path = board / "reference_outputs.csv"
    path.write_text(path.read_text().replace("h2,snap,1200.0\n", ""))
    run = make_run(tmp_path / "run", [make_record("h1", {"snap": 0}), make_record("h2")])
    assert scored(run, "--board", board)["summary"][0]["mean_exact"] == pytest.approx(2 / 3)


def test_bare_records_are_scored_with_a_board_and_no_baseline(tmp_path, board, pilot, scored):
    """A directory with only households/ needs --board, and arm 1's columns stay empty."""
    run = make_run(tmp_path / "run", [make_record("h1")])
    assert "Give --board" in pilot("score", "--out-dir", run).err
    score = scored(run, "--board", board)
    assert [arm["model"] for arm in score["summary"]] == ["m+pe-tool"]
    assert score["household_bootstrap"]["difference"] is None
    assert {(row["arm1"], row["arm1_hit"]) for row in read_csv(run / "scored_rows.csv")} == {
        ("", "")
    }


def test_the_models_failures_count_and_the_providers_wait(tmp_path, board, pilot, scored):
    """Refusals and truncation score as misses, apart from wrong answers; the rest is left out."""
    records = [
        make_record("h1", {"snap": 7}),
        make_record("h2", status="refused", predictions=None),
        make_record("h3", {"snap": None}, status="truncated"),
        make_record("h4", status="provider_error", predictions=None),
    ]
    records[0]["prior_attempts"] = [{"status": "provider_error", "totals": {"cost_usd": 2}}]
    run = make_run(tmp_path / "run", records, board=board)
    score = scored(run)
    assert score["summary"][0]["weighted_exact"] == pytest.approx(1 / 3)
    assert score["summary"][0]["parsed_n"] == 5
    assert score["misses_by_outcome"] == {"wrong_answer": 1, "refused": 3, "truncated": 1}
    assert score["incomplete_households"] == ["h2", "h3", "h4"]
    assert score["waiting_households"] == ["h4"]
    assert (score["usage"]["arm2_cost_usd"]["total"], score["spent_usd"]) == (0.75, 3)
    out = pilot("score", "--out-dir", run).out
    assert "3 of 4 households" in out
    assert "1 wrong answer; no answer, by status: 3 refused, 1 truncated" in out
    assert "not the model's doing: 1 provider_error" in out

    only = pilot("score", "--out-dir", run, "--complete-only").out
    assert "1 of 4 households" in only
    assert "selects on the outcome" in only


def test_the_caveats_go_wherever_the_score_does(tmp_path, board, pilot, scored):
    """Rendered prompts alone make a run not comparable; the other two caveats always show."""
    own = make_run(tmp_path / "own", [make_record("h1")], board=board)
    rendered = make_run(tmp_path / "r", [make_record("h1")], board=board, prompt_source="rendered")
    out = pilot("score", "--out-dir", own).out
    assert "not a board condition" in out
    assert "whether a model can drive it" in out
    assert "not comparable" not in out
    assert "imulated" not in out
    assert "not comparable" in pilot("score", "--out-dir", rendered).out
    assert [scored(run)["comparable_with_board"] for run in (own, rendered)] == [True, False]


def test_a_simulated_run_says_so_in_every_file(tmp_path, board, pilot):
    """The records are enough to tell."""
    run = make_run(tmp_path / "run", [make_record("h1")], simulated=True)
    assert "(simulated)" in pilot("score", "--out-dir", run, "--board", board).out
    assert json.loads((run / FILES[0]).read_text())["simulated"] is True
    for name in FILES[1:]:
        assert {row["simulated"] for row in read_csv(run / name)} == {"True"}


def test_a_baseline_run_replaces_the_frozen_answers(tmp_path, scored):
    """A household that it has not finished is left out of the pairing, never counted as zero."""
    board = make_board(tmp_path / "board", frozen={id: {} for id in IDS})
    run = make_run(
        tmp_path / "run", [make_record("h1"), make_record("h2", {"snap": 0})], board=board
    )
    records = [make_record("h1", {"snap": 0}, cost=0.1), make_record("h2", status="budget_stop")]
    baseline = make_run(tmp_path / "none", records, board=board, arm="none")
    score = scored(run, "--baseline", baseline)
    assert [(a["weighted_exact"], a["households"]) for a in score["summary"]] == [
        (0.5, 1),
        (0.75, 2),
    ]
    assert score["household_bootstrap"]["difference"] == 0.5
    assert score["usage"]["arm1_cost_usd"]["total"] == 0.1
    assert "only 1 of the 2 scored households" in score["caveats"][0]


@pytest.mark.parametrize(
    ("id", "fields", "cause"),
    [
        ("h1", {}, "with --arm none"),
        ("h1", {"arm": "none", "model": "other"}, "holds other"),
        ("h2", {"arm": "none"}, "share no scored household"),
    ],
)
def test_a_wrong_baseline_is_refused(tmp_path, board, pilot, id, fields, cause):
    """Arm 1 is the same model, without tools, on some of the same households."""
    run = make_run(tmp_path / "run", [make_record("h1")], board=board)
    baseline = make_run(tmp_path / "none", [make_record(id)], **fields)
    result = pilot("score", "--out-dir", run, "--baseline", baseline)
    assert (result.code, cause in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([make_record("h1"), make_record("h2", model="other")], "mixes records"),
        ([make_record("h9")], "has no household h9"),
        ([make_record("h1", variables=["snap"])], "never asked for head_medicaid_eligible"),
        ([make_record("h1", status="budget_stop")], "no household to score"),
        ([make_record("h1", format=2)], "Upgrade"),
        ([], "holds no records"),
    ],
)
def test_what_is_not_one_run_on_this_board_is_refused(tmp_path, board, pilot, records, cause):
    """No score is written."""
    run = make_run(tmp_path / "run", records)
    result = pilot("score", "--out-dir", run, "--board", board)
    assert (result.code, cause in result.err) == (2, True), result.err
    assert not (run / "score.json").exists()


def test_a_copied_record_and_a_run_inside_the_board_are_refused(tmp_path, board, pilot):
    """Neither may pass: one would hide a record, the other write into a board."""
    run = make_run(tmp_path / "run", [make_record("h1")])
    inside = shutil.copytree(run, board / "run")
    shutil.copy(run / "households/h1.json", run / "households/h1 (1).json")
    assert "2 records of h1" in pilot("score", "--out-dir", run, "--board", board).err
    assert "inside the board" in pilot("score", "--out-dir", inside, "--board", board).err


def test_a_damaged_record_is_named_and_the_rest_are_scored(tmp_path, board, pilot):
    """The exit status tells a script that something was skipped."""
    run = make_run(tmp_path / "run", [make_record("h1"), make_record("h2")], board=board)
    (run / "households/h2.json").write_text('{"scenario_id": "h2", "sta')
    result = pilot("score", "--out-dir", run)
    assert (result.code, "h2.json is damaged" in result.err) == (1, True)
    assert "1 of 4 households" in result.out


def test_an_unknown_cost_is_never_shown_as_a_small_one(tmp_path, board, pilot, scored):
    """One household without a price makes the total unknown."""
    run = make_run(tmp_path / "run", [make_record("h1"), make_record("h2", cost=None)], board=board)
    assert scored(run)["usage"]["arm2_cost_usd"] is None
    assert "Cost: unknown" in pilot("score", "--out-dir", run).out


def test_a_cost_that_is_partly_a_worst_case_says_so(tmp_path, board, scored):
    """A request that timed out may or may not have been billed."""
    record = make_record("h1", totals={"cost_usd": 3, "unsettled_cost_usd": 2})
    found = scored(make_run(tmp_path / "run", [record], board=board))
    assert (found["spent_usd"], found["held_usd"]) == (3, 2)
    assert found["usage"]["arm2_cost_usd"]["mean"] == 1
    assert "$2.00" in found["caveats"][0]


def test_tool_use_is_counted(tmp_path, board, scored):
    """Failures go by kind, and problems by the name at fault, in PolicyBench's wording too."""
    problems = [
        "people.you: unknown variable 'wages'. Close matches: employment_income.",
        "people.you: state_code is a household variable; set it under households.",
    ]
    invalid = calculation({"error": "validation", "problems": problems})
    records = [
        make_record("h1", calls=[calculation(snap_result(1))]),
        make_record("h2", calls=[invalid, invalid, calculation(snap_result(1))]),
        make_record("h3", calls=[calculation({"error": "timeout"})], cap_hit=True),
        make_record("h4"),
    ]
    score = scored(make_run(tmp_path / "run", records, board=board))
    use = score["tool_use"]
    assert (use["households_using_tool"], use["first_call_succeeded"]) == (3, 1)
    assert use["households_with_no_successful_call"] == 1
    assert use["failed_calls_by_kind"] == {"validation": 2, "timeout": 1}
    assert use["most_common_unknown_names"] == {"wages": 2}
    assert use["most_common_misplaced_variables"] == {"state_code": 2}
    assert score["usage"]["arm2_cap_hit_households"] == 1


def test_scoring_loads_no_engine_or_sdk(tmp_path, board):
    """Nor does it start a process that could."""
    run = make_run(tmp_path / "run", [make_record("h1")], board=board)
    program = (
        "import sys; from pilot._cli import main\n"
        "starts = ('subprocess.Popen', 'os.fork', 'os.posix_spawn', 'os.exec')\n"
        "sys.addaudithook(lambda event, _: event in starts and sys.exit('started a process'))\n"
        "assert main(['score', '--out-dir', sys.argv[1]]) == 0\n"
        "assert not {'policyengine_us', 'policyengine_core', 'openai'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, run], check=True, capture_output=True)


def test_the_published_misses_are_the_only_ones(tmp_path, shared, scored):
    """On the real board, the four reconstructed records miss exactly the six expected outputs."""
    run = shutil.copytree(
        shared / "cases/misses/gpt-6-sol", tmp_path / "run", copy_function=shutil.copyfile
    )
    run.chmod(0o755)
    score = scored(run, "--board", shared / "board")
    expected = json.loads((shared / "cases/misses/expected.json").read_bytes())
    missed = [row for row in read_csv(run / "scored_rows.csv") if row["arm2_hit"] == "False"]
    assert {(row["scenario_id"], row["variable"]) for row in missed} == {
        (miss["scenario_id"], miss["variable"]) for miss in expected
    }
    assert (score["households"], score["board_households"]) == (4, 100)


def test_searches_are_listed_and_the_score_is_given_without_contaminated_households(
    tmp_path, board, pilot
):
    found = {"queries": ["=snap limits"], "sources": [{"url": "https://a.example/policybench"}]}
    records = [
        make_record("h1", searches=[found]),
        make_record("h2", {"snap": 0}, searches=[{"sources": [{"url": "https://b.example"}]}]),
    ]
    run = make_run(tmp_path / "run", records, board=board, arm="web")
    out = pilot("score", run).out
    assert "75.0" in out
    assert "in 1 household (h1). Without them it scores 50.0" in out
    rows = read_csv(run / "searches.csv")
    assert [(row["query"], row["source"], row["contaminated"]) for row in rows] == [
        ("'=snap limits", "", "True"),
        ("", "https://a.example/policybench", "True"),
        ("", "https://b.example", "False"),
    ]
