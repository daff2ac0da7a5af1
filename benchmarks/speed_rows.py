"""What `speed.py` times. A new command or library call gets a row here."""

from importlib.util import find_spec
from typing import NamedTuple


class Row(NamedTuple):
    """One thing to time.

    Attributes
    ----------
    command
        ``pilot ARGUMENTS``, or ``call FUNCTION`` of `speed_calls.py`. ``{n}`` is the input's size.
    after
        The row whose folder, with its files and its engine cache, this one starts from. With none,
        the folder and the cache are empty.
    size
        Of the small input. None if the row is run once, on an input that does not grow.
    engine
        Whether it may load the engine.
    is_new
        The last release lacks it.
    is_timed
        False for a step that only writes other rows' inputs.
    """

    name: str
    command: str
    after: str | None = None
    size: int | None = 3
    engine: bool = False
    is_new: bool = False
    is_timed: bool = True


_RUN = "pilot run --board board --model gpt-6-sol"
_FIRST = "synthetic_00001"
_TAX = "federal_income_tax_before_refundable_credits"

# fmt: off
ROWS = [
    Row("help", "pilot --help", size=None),
    Row("models", "pilot models", size=None),
    Row("models search", "pilot models e --json", size=None),
    Row("check", "call check", size=None),
    Row("demo", "pilot demo --out-dir demo", size=None, engine=True),
    Row("variables", "pilot variables child care", "demo", size=None, engine=True),

    # The size is the number of households.
    Row("board new", "pilot board new --households {n} --seed 1913 --out-dir board", "demo",
        engine=True),
    Row("oracle", "pilot oracle --board board --out-dir oracle --no-cache", "board new",
        engine=True),
    Row("board check", "pilot board check board", "board new", engine=True),
    Row("board upgrade", "pilot board upgrade board --out-dir upgraded", "board check",
        engine=True),
    Row("why", f"pilot why {_FIRST} {_TAX} --board board", "board check", size=None, engine=True),
    Row("run none", f"{_RUN} --arm none --simulate --out-dir none", "board check", engine=True),
    Row("run", f"{_RUN} --simulate --out-dir run", "run none", engine=True),
    Row("run --dry-run", f"{_RUN} --arm none --dry-run --out-dir dry", "run none"),
    Row("score", "pilot score run --baseline none", "run"),
    Row("compare", "pilot compare none run --output comparison.html", "run"),
    Row("power", "pilot power none run", "run"),
    Row("show", f"pilot show run {_FIRST}", "run"),
    Row("export", "pilot export run --output exported.csv", "run"),
    Row("diagnose", "pilot diagnose run", "run", engine=True),
    Row("diagnose none", "pilot diagnose none", "diagnose", engine=True),
    Row("readings file", "call write_readings", "diagnose none", is_timed=False),
    Row("diagnose --readings", "pilot diagnose none --readings mine.jsonl", "readings file",
        engine=True, is_new=True),
    Row("diagnose --reader", "call read_misses", "diagnose none", engine=True, is_new=True),
    Row("report", "pilot report run", "diagnose"),
    Row("report none", "pilot report none", "diagnose none"),
    Row("publish", "pilot publish run --output paper", "report"),
    Row("verify", "pilot verify paper", "publish"),
    Row("verify --replay", "pilot verify paper --replay", "publish", size=None, engine=True),
    Row("study file", "call write_study", "diagnose none", is_timed=False),
    Row("study run --dry-run", "pilot study run study.toml --dry-run --out-dir dry", "study file",
        engine=True),
    Row("study run", "pilot study run study.toml --simulate --out-dir study", "study file",
        engine=True),
    Row("study report", "pilot study report study", "study run", engine=True),
    Row("study report again", "pilot study report study", "study report"),
    Row("diagnose.score_run", "call score_runs", "run"),
    Row("diagnose.diagnose_run", "call diagnose_run", "diagnose", engine=True),
    Row("pilot.Study", "call study", "study report", engine=True, is_new=True),
    Row("board audit", "pilot board audit board --out-dir audit", "board check",
        engine=True, is_new=True),
    Row("rulings file", "call write_rulings", "run", is_timed=False),
    Row("board rule", "pilot board rule board rulings.toml --out-dir ruled", "rulings file",
        engine=True, is_new=True),
    Row("board rule --try", "pilot board rule board rulings.toml --try --runs none run",
        "board rule", engine=True, is_new=True),
    Row("people", "call write_people {n}", "demo", is_timed=False),
    Row("board build", "pilot board build people.csv --out-dir built", "people",
        engine=True, is_new=True),
    Row("law file", "call write_law", "demo", size=None, is_timed=False),
    Row("board new --law", "pilot board new --households 3 --seed 1913 --hard --law law.toml "
        "--out-dir board", "law file", size=None, engine=True, is_new=True),
    Row("run old law", f"{_RUN} --arm pe-old-law --simulate --out-dir run", "board new --law",
        size=None, engine=True, is_new=True),

    # The size is the number of households, each answered by four models.
    Row("predictions", "call write_predictions {n}", "board new", 100, is_timed=False),
    Row("board import", "pilot board import wide --out-dir imported", "predictions", 100),
    Row("board check --files-only", "pilot board check wide --files-only", "predictions", 100),
    Row("score --predictions", "pilot score scored --predictions predictions.csv --board wide",
        "predictions", 100),
    Row("engine_bridge.read_board", "call read_board", "predictions", 100),
    Row("diagnose.compare_runs", "call compare_predictions", "predictions", 100),
    Row("diagnose.read_board", "call read_board_alone", "predictions", 100, is_new=True),
    Row("diagnose.report", "call comparison_files", "predictions", 100, is_new=True),

    # The size is the number of answers. The log's rows need the extra `inspect`.
    Row("workbook", "call write_workbook {n}", size=4_000, is_timed=False),
    Row("diagnose.workbook", "call read_workbook", "workbook", 4_000, is_new=True),
    Row("log", "call write_log {n}", size=4_000, is_timed=False),
    Row("diagnose.inspect_log", "call read_log", "log", 4_000, is_new=True,
        is_timed=find_spec("inspect_ai") is not None),

    # The size is the number of calculations.
    Row("calls", "call write_calls {n}", "demo", is_timed=False),
    Row("calc", "pilot calc calls.jsonl", "calls", engine=True),
    Row("mcp", "call mcp", "calls", engine=True),
    Row("engine_bridge.evaluate", "call evaluate", "calls", engine=True),

    # The size is the number of tasks, each a conversation of two turns.
    Row("contracts.preview", "call preview {n}", size=200),
    Row("contracts.run_tasks", "call run_tasks {n}", size=100),
    Row("contracts.read_journal", "call read_journal", "contracts.run_tasks", 100),

    # The size is the number of pairs, of repeats in a sweep, or of households.
    Row("boundary run", "pilot boundary run --simulate --pairs {n} --output first", size=50),
    Row("boundary verify", "pilot boundary verify first", "boundary run", 50),
    Row("boundary.run_protocol", "call run_protocol {n}", "boundary run", 50),
    Row("boundary compare", "pilot boundary compare first second", "boundary.run_protocol", 50),
    Row("boundary.verify", "call verify_evidence", "boundary run", 50),
    Row("boundary sweep", "pilot boundary sweep --simulate --repeats {n} --output sweep"),
    Row("boundary cliffs", "pilot boundary cliffs --board board --programs medicaid --limit 2 "
        "--simulate --output cliffs", "board check", engine=True),
]
# fmt: on
