"""Everything that is said about a scored run, and its layout in score.json."""

from collections.abc import Mapping
from typing import Any

import attrs

from diagnose._runs.asked import Coverage
from diagnose._scores.choices import Scoring
from diagnose._scores.conduct.searches import Contamination
from diagnose._scores.conduct.tool_use import ToolUse
from diagnose._scores.conduct.usage import Spread
from diagnose._scores.rescoring import Rescoring
from diagnose._scores.worth import Worth
from diagnose._statistics.bootstrap import Bootstrap
from diagnose._statistics.differences import ScoreDifference

FORMAT = 2
TRANSITIONS = ("hit->hit", "hit->miss", "miss->hit", "miss->miss")

# PolicyBench's files call the baseline arm 1 and the run arm 2. No other code uses those names.
_STORED_NAMES = {
    **{name: f"arm2_{name}" for name in ("hits", "rate", "mean", "interval")},
    **{f"baseline_{name}": f"arm1_{name}" for name in ("hits", "rate", "mean", "interval")},
}
_STORED_BASELINE_USAGE = {
    "prompt_tokens": "arm1_prompt_tokens",
    "completion_tokens": "arm1_completion_tokens",
    "reasoning_tokens": "arm1_reasoning_tokens",
    "cost_usd": "arm1_cost_usd",
    "model_seconds": "arm1_seconds",
}


@attrs.frozen(kw_only=True)
class ArmSummary(Worth):
    """The score of a run or of its baseline, over the `households` and `total_n` outputs asked.

    Attributes
    ----------
    weighted_exact_absent_as_miss
        The score by PolicyBench's rule: over the whole board, with all that is absent a miss.
    interval, bounded_interval
        Of `score`. The first is PolicyBench's bootstrap, which collapses near 100.
    mean_exact
        PolicyBench's plain mean, over programs, of the share of hits.
    absent_rows
        The scored outputs that a predictions file lacks: of the board, or for a baseline, of those
        that the run was asked.
    """

    model: str
    households: int
    weighted_exact_absent_as_miss: float
    interval: tuple[float, float]
    bounded_interval: tuple[float, float]
    mean_exact: float
    hits: int
    total_n: int
    parsed_n: int
    absent_rows: int


@attrs.frozen(kw_only=True)
class ProgramSummary:
    """One program's hits. The baseline's, and the transitions, cover what both were asked."""

    program: str
    scored_outputs: int
    baseline_hits: int | None
    hits: int
    baseline_rate: float | None
    rate: float
    change_pp: float | None
    transitions: Mapping[str, int]


@attrs.frozen(kw_only=True)
class ScoreSummary(Coverage):
    """A run's score with its intervals, usage and caveats. `as_json` gives score.json.

    `outputs_of_households` is the number of scored outputs that the `households` have on the board,
    and `scored_outputs` the number that were asked. `held_usd` is the part of `spent_usd` that is a
    worst case, for requests whose usage never came back.
    """

    format: int = FORMAT
    label: str
    simulated: bool
    comparable_with_board: bool
    board_identity: str
    currency: str
    scoring: Scoring
    zero_baseline: float
    baseline: str | None
    baseline_path: str | None
    complete_only: bool
    absent_as_miss: bool
    households: int
    board_households: int
    incomplete_households: tuple[str, ...]
    waiting_households: tuple[str, ...]
    damaged_records: tuple[str, ...]
    edited_records: tuple[str, ...]
    absent_rows: int
    served_models: Mapping[str, int]
    servers: Mapping[str, int]
    providers: Mapping[str, int]
    statuses: Mapping[str, int]
    scored_outputs: int
    outputs_of_households: int
    summary: tuple[ArmSummary, ...]
    misses_by_outcome: Mapping[str, int]
    transitions: Mapping[str, int]
    household_bootstrap: Bootstrap
    difference: ScoreDifference | None
    rescored: Rescoring | None
    contamination: Contamination | None
    programs: tuple[ProgramSummary, ...]
    tool_use: ToolUse
    usage: Mapping[str, Spread | None]
    baseline_usage: Mapping[str, Spread | None]
    cap_hit_households: int
    spent_usd: float | None
    held_usd: float
    caveats: tuple[str, ...]

    @property
    def of_run(self) -> ArmSummary:
        return self.summary[-1]

    @property
    def of_baseline(self) -> ArmSummary | None:
        return self.summary[0] if self.baseline else None

    def as_json(self) -> dict[str, Any]:
        """The content of score.json, in which PolicyBench's keys keep their names."""
        content = attrs.asdict(self)
        usage = stored_usage(content["usage"], content.pop("baseline_usage"))
        before = self.of_baseline
        return content | {
            "summary": [stored_arm(each, is_baseline=each is before) for each in self.summary],
            "unweighted_hits": {"arm1": before and before.hits, "arm2": self.of_run.hits},
            "household_bootstrap": with_stored_names(content["household_bootstrap"]),
            "programs": [with_stored_names(each) for each in content["programs"]],
            "usage": usage | {"arm2_cap_hit_households": self.cap_hit_households},
        }


def stored_arm(arm: ArmSummary, *, is_baseline: bool = False) -> dict[str, Any]:
    return attrs.asdict(arm) | {"arm": "arm1" if is_baseline else "arm2"}


def with_stored_names(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {_STORED_NAMES.get(name, name): value for name, value in fields.items()}


def stored_usage(own: Mapping[str, Any], baseline: Mapping[str, Any]) -> dict[str, Any]:
    return {f"arm2_{name}": value for name, value in own.items()} | {
        stored: baseline.get(name) for name, stored in _STORED_BASELINE_USAGE.items()
    }
