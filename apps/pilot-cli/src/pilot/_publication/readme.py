"""A publication's README, with a methods paragraph drawn from its manifests and journals."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import attrs
import jinja2

from diagnose.report import markdown_text
from diagnose.report.wording import joined, plural, spend
from engine_bridge import Board
from pilot._folders.manifest import Manifest
from pilot._publication.layout import About
from pilot._run.arms import PARAMETER_FINDER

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
    """How one run was carried out."""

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

    conclusion: str
    title: str = ""
    coverage: str = ""
    spent_usd: float | None = None
    caveats: Sequence[str] = ()
    report: Path = Path()


def readme(
    about: About,
    board: Board,
    conducts: Sequence[Conduct],
    outcome: Outcome,
    readers: Collection[str],
) -> str:
    """The README. `readers` are those whose readings were checked, besides the built-in one."""
    manifests = [each.manifest for each in conducts]
    times = [time for each in conducts for time in each.start_times]
    first, last = (f"{datetime.fromtimestamp(end(times), UTC):%Y-%m-%d}" for end in (min, max))
    versions = (f"{n} {m.versions[n]}" for n in _VERSIONS for m in manifests if n in m.versions)
    source = (files(__package__) / "README.md.jinja").read_text(encoding="utf-8")
    templates = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    return templates.from_string(source).render(
        text=markdown_text,
        about=about,
        board=board,
        outcome=outcome,
        simulated=any(each.simulated for each in manifests),
        models=joined(list(dict.fromkeys(_model(each, conducts) for each in manifests))),
        rulings=joined([f"{each.name} ({each.decision})" for each in board.rulings]),
        runs=plural(len(conducts), "run"),
        dates=f"on {first}" if first == last else f"between {first} and {last}",
        arms=" ".join(dict.fromkeys(map(_arm, manifests))),
        versions=joined(list(dict.fromkeys(versions))),
        readers=joined(sorted(readers)),
        cost=spend(outcome.spent_usd),
        cannot_prove=CANNOT_PROVE,
    )


def _model(manifest: Manifest, conducts: Sequence[Conduct]) -> str:
    own = [each for each in conducts if each.manifest.model == manifest.model]
    served = joined(sorted({name for each in own for name in each.served}))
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
    tools = joined([tool["name"] for tool in manifest.tools])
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
    return f"In arm {manifest.arm} the model {joined(clauses)}."
