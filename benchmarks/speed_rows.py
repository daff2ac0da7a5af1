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
        The row whose folder, with its files and its engine cache, this one starts from.
    size
        Of the small input. None if the row has no input that could grow.
    engine
        Whether it may load the engine.
    is_cold
        It starts with an empty engine cache.
    is_new
        An earlier release may lack it.
    is_timed
        False for a step that only writes other rows' inputs.
    """

    name: str
    command: str
    after: str | None = None
    size: int | None = 5
    engine: bool = False
    is_cold: bool = False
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
    Row("demo", "pilot demo --out-dir demo", size=None, engine=True, is_cold=True),

    # The size is the number of households.
    Row("board new", "pilot board new --households {n} --seed 1913 --out-dir board",
        engine=True, is_cold=True),
    Row("people", "call write_people {n}", size=20, is_timed=False),
    Row("board build", "pilot board build people.csv --out-dir built", "people", 20,
        engine=True, is_cold=True, is_new=True),
    # What building cannot avoid. The row above should take at most a fifth longer.
    Row("compute and audit", "call compute_and_audit", "board build", 20,
        engine=True, is_cold=True, is_new=True),
    Row("law file", "call write_law", size=None, is_timed=False),
    Row("board new law", "pilot board new --households {n} --seed 1913 --hard --law law.toml "
        "--out-dir board", "law file", engine=True, is_cold=True, is_new=True),
    Row("run old law", f"{_RUN} --arm pe-old-law --simulate --out-dir run", "board new law",
        engine=True, is_new=True),
    Row("oracle", "pilot oracle --board board --out-dir oracle", "board new",
        engine=True, is_cold=True),
    Row("board check", "pilot board check board", "oracle", engine=True),
    Row("board upgrade", "pilot board upgrade board --out-dir upgraded", "oracle", engine=True),
    Row("board audit", "pilot board audit board --out-dir audit", "oracle",
        engine=True, is_new=True),
    Row("rulings file", "call write_rulings", "oracle", is_timed=False),
    Row("board rule", "pilot board rule board rulings.toml --out-dir ruled", "rulings file",
        engine=True, is_new=True),
    Row("why", f"pilot why {_FIRST} {_TAX} --board board", "oracle", size=None, engine=True),
    Row("variables", "pilot variables child care", "oracle", size=None, engine=True),
    Row("run none", f"{_RUN} --arm none --simulate --out-dir none", "oracle", engine=True),
    Row("run", f"{_RUN} --simulate --out-dir run", "run none", engine=True),
    Row("run dry", f"{_RUN} --arm none --dry-run --out-dir dry", "run none"),
    Row("score", "pilot score run --baseline none", "run"),
    Row("compare", "pilot compare none run --output comparison.html", "run"),
    Row("power", "pilot power none run", "run"),
    Row("show", f"pilot show run {_FIRST}", "run"),
    Row("export", "pilot export run --output exported.csv", "run"),
    Row("diagnose", "pilot diagnose run", "run", engine=True),
    Row("diagnose --reader", "call read_misses", "run none", engine=True, is_new=True),
    Row("report", "pilot report run", "diagnose"),
    Row("publish", "pilot publish run --output paper", "report"),
    Row("verify", "pilot verify paper", "publish"),
    Row("study file", "call write_study", "diagnose", is_timed=False),
    Row("study run", "pilot study run study.toml --simulate --out-dir study", "study file",
        engine=True),
    Row("study report", "pilot study report study", "study run", engine=True),
    Row("diagnose.score_run", "call score_runs", "run"),
    Row("diagnose.diagnose_run", "call diagnose_run", "run", engine=True),
    Row("pilot.Study", "call study", "study file", engine=True, is_new=True),

    # The size is the number of households, each answered by four models.
    Row("predictions", "call write_predictions {n}", "board new", 200, is_timed=False),
    Row("board import", "pilot board import wide --out-dir imported", "predictions", 200),
    Row("board check files", "pilot board check wide --files-only", "predictions", 200),
    Row("score predictions", "pilot score scored --predictions predictions.csv --board wide",
        "predictions", 200),
    Row("engine_bridge.read_board", "call read_board", "predictions", 200),
    Row("diagnose.compare_runs", "call compare_predictions", "predictions", 200),
    Row("diagnose.read_board", "call read_board_alone", "predictions", 200, is_new=True),

    # The size is the number of answers. The log's rows need the extra `inspect`.
    Row("workbook", "call write_workbook {n}", size=20_000, is_timed=False),
    Row("diagnose.workbook", "call read_workbook", "workbook", 20_000, is_new=True),
    Row("log", "call write_log {n}", size=20_000, is_timed=False),
    Row("diagnose.inspect_log", "call read_log", "log", 20_000, is_new=True,
        is_timed=find_spec("inspect_ai") is not None),

    # The size is the number of calculations.
    Row("calls", "call write_calls {n}", "oracle", is_timed=False),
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
    Row("boundary cliffs", "pilot boundary cliffs --board board --simulate --output cliffs",
        "oracle", engine=True),
]
# fmt: on
