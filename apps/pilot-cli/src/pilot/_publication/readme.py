"""A publication's README, with a methods paragraph drawn from its manifests and journals."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import attrs

from contracts import Replayed
from diagnose.report import markdown_text
from diagnose.report.wording import plural, spend
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._publication.layout import About
from pilot._run.arms import PARAMETER_FINDER
from pilot._run.directory import RunDirectory
from pilot._run.manifest import Manifest

CANNOT_PROVE = (
    "It cannot prove that a provider wrote the replies: nobody signs them, so an author could "
    "have written the journal, or have left other runs unpublished."
)
_OF_AN_ARM = {
    "web_search": "could search the web",
    "worksheet": "filled in a worksheet",
    "prompts": "got the arm's own prompts",
    "instructions": 'was told "{}"',
}
_VERSIONS = ("policybench-pilot", "policyengine-us", "policyengine-core", "genai-prices")


@attrs.frozen(kw_only=True)
class Conduct:
    """How one run was held."""

    path: Path
    manifest: Manifest
    served: frozenset[str]
    start_times: tuple[float, ...]
    records: int
    #: Why one of its outcomes, as an earlier release judged it, no longer stands.
    reopened: str | None


@attrs.frozen(kw_only=True)
class Outcome:
    """What a run or a study found."""

    title: str
    finding: str
    coverage: str
    spent_usd: float | None
    caveats: tuple[str, ...]
    report: Path
    #: Those whose readings were checked, besides the built-in reader.
    readers: tuple[str, ...] = ()


def conduct_of(run: RunDirectory, true: Replayed) -> Conduct:
    manifest = run.manifest()
    if manifest is None:
        raise UsageError(f"{run.path} has no manifest-*.json, so how it was run is not known.")
    turns = (turn for record in true.records.values() for turn in record["turns"])
    return Conduct(
        path=run.path,
        manifest=manifest,
        served=frozenset(filter(None, (turn["response_model"] for turn in turns))),
        start_times=true.journal.start_times,
        records=len(true.records),
        reopened=min(true.journal.reopened.values(), default=None),
    )


def readme(about: About, board: Board, conducts: Sequence[Conduct], outcome: Outcome) -> str:
    parts = [f"# {markdown_text(outcome.title)}"]
    if any(each.manifest.simulated for each in conducts):
        parts[0] += " (simulated)"
        parts += [
            "**Simulated: scripts gave these answers, and they say nothing of any real model.**"
        ]
    parts += [
        f"{markdown_text(outcome.finding)} [The report]({outcome.report.as_posix()}) has the "
        "scores and the misses.",
        "## Methods",
        markdown_text(_methods(about, board, conducts, outcome)),
    ]
    if board.law:
        stated = (f"> {markdown_text(line)}" for line in board.law.statement.splitlines())
        parts += ["Every prompt stated the change of law in these words:", "\n>\n".join(stated)]
    if outcome.caveats:
        parts += ["## Caveats", "\n".join(f"- {markdown_text(each)}" for each in outcome.caveats)]
    parts += [
        "## Checking this folder",
        "```console\n$ pilot verify . --expect DIGEST\n$ pilot verify . --replay\n```",
        "`pilot` is the command of the PolicyBench pilot. The digest is the SHA-256 of "
        "`SHA256SUMS`; take it from the paper that cites this folder. The first command checks "
        "every file against it, rebuilds the records from `journal.jsonl`, and rebuilds the "
        "scores and pages from the records. The second also runs the references, the model's "
        f"calculations and the diagnosis on the engine again. {CANNOT_PROVE} A mark such as "
        "`[key 1]` or `[path 1]` stands for a secret or a local path that was taken out.",
    ]
    return "\n\n".join(parts) + "\n"


def _rulings(board: Board) -> str:
    rulings = _listed(f"{each.name} ({each.decision})" for each in board.rulings)
    return (
        f"The board's rulings are {rulings}; its rulings.json has the reasons. " if rulings else ""
    )


def _readers(outcome: Outcome) -> str:
    if not outcome.readers:
        return ""
    return (
        f"Some were read by {_listed(outcome.readers)}, whose cost is not counted here; each "
        "run's readings.jsonl has the readings, and only what the engine confirms is stated. "
    )


def _methods(about: About, board: Board, conducts: Sequence[Conduct], outcome: Outcome) -> str:
    manifests = [each.manifest for each in conducts]
    times = [time for each in conducts for time in each.start_times]
    first, last = (f"{datetime.fromtimestamp(end(times), UTC):%Y-%m-%d}" for end in (min, max))
    versions = _listed(
        f"{name} {each.versions[name]}"
        for name in _VERSIONS
        for each in manifests
        if name in each.versions
    )
    references = (
        f"policyengine-us {board.engine_version}" if board.engine_version else "PolicyEngine"
    ) + (f' under a change of law, "{board.law.name}"' if board.law else "")
    return (
        f"We asked {_listed(_model(each, conducts) for each in manifests)} for the "
        f"{board.year} taxes and benefits of {outcome.coverage} on board {board.identity[:12]}, "
        f"whose references come from {references}. {_rulings(board)}"
        f"The {plural(len(conducts), 'run')} started "
        f"{f'on {first}' if first == last else f'between {first} and {last}'} (UTC). "
        f"{' '.join(dict.fromkeys(map(_arm, manifests)))} "
        "An amount is right within $1 of its reference, and a yes or no when it equals it; the "
        "score weights the outputs by program and averages over households. "
        f"The software was {versions}, and the misses were explained on policyengine-us "
        f"{about.engine_version}. {_readers(outcome)}The cost at list prices was "
        f"{spend(outcome.spent_usd)}"
        f"{', simulated and not spent' if any(each.simulated for each in manifests) else ''}."
    )


def _model(manifest: Manifest, conducts: Sequence[Conduct]) -> str:
    own = [each for each in conducts if each.manifest.model == manifest.model]
    served = _listed(sorted({name for each in own for name in each.served}))
    card = manifest.card
    settings = [
        f"served as {served}" if served else "which the server did not name",
        f"{card.get('api')} API",
        f"{card.get('contract')} contract",
        f"{card.get('output_budget')} output tokens a reply",
        *([f'system prompt "{card["system"]}"'] if card.get("system") else []),
        *(f"{name} {value}" for name, value in (card.get("extra") or {}).items()),
    ]
    return f"{manifest.model} ({'; '.join(settings)})"


def _arm(manifest: Manifest) -> str:
    limits, definition = manifest.limits, manifest.arm_definition
    tools = _listed(tool["name"] for tool in manifest.tools)
    if PARAMETER_FINDER in definition.get("tools", ()):
        tools += ", which followed the old law unless a call set the change,"
    clauses = [
        f"had {tools} for up to {plural(limits.get('calculation_turns', 0), 'turn')} of "
        f"{plural(limits.get('calculations_per_turn', 0), 'call')}"
        if tools
        else "had no calculator",
        *(
            words.format(definition[key])
            for key, words in _OF_AN_ARM.items()
            if definition.get(key)
        ),
        f"had {plural(limits.get('repair_rounds', 0), 'round')} to supply missing answers",
    ]
    return f"In arm {manifest.arm} the model {_listed(clauses)}."


def _listed(parts: Iterable[str]) -> str:
    *most, last = dict.fromkeys(parts) or [""]
    return f"{', '.join(most)} and {last}" if most else last
