"""References that deserve a second look. A suspect is a lead, and changes no score."""

import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import attrs

from diagnose._misses.diagnosis import Diagnosis
from diagnose._misses.sentences import amount, listed
from diagnose._scores.hits import hits
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.scoring import ScoredRow
from diagnose._working.figures import Marking
from diagnose._working.sentences import conventions

if TYPE_CHECKING:
    from diagnose._diagnoses.summary import DiagnosisSummary

Ground = Literal["agreement", "convention", "assumed_input"]

# Models agree on a zero or a no for any number of reasons, so there nearly all of them must.
_NEARLY_ALL = 0.9
# Makers with models of several names. Any other model's maker is taken to be its first word.
_MAKERS = {
    name: maker
    for maker, names in {
        "openai": "gpt o chatgpt codex",
        "anthropic": "claude opus sonnet haiku",
        "google": "gemini gemma",
        "xai": "grok",
        "meta": "llama muse",
        "mistral": "mixtral magistral ministral devstral codestral",
        "alibaba": "qwen qwq",
        "moonshot": "kimi",
        "zhipu": "glm",
    }.items()
    for name in names.split()
}


@attrs.frozen(kw_only=True)
class SuspectReference:
    """`grounds` holds `agreement`, `convention` or `assumed_input`, and `reason` says it in words.

    Of the `answered` models, `missed` miss the reference, and those in `agreeing` give
    `agreed_value`. `why` is the reference's derivation.
    """

    scenario_id: str
    variable: str
    binary: bool = False
    reference: float
    grounds: tuple[Ground, ...]
    reason: str
    answered: int
    missed: int
    agreed_value: float | None = None
    agreeing: tuple[str, ...] = ()
    why: str = attrs.field(default="", repr=False)


def maker_of(model: str) -> str:
    """Goes by the name after any `vendor/`, since a vendor may serve another maker's model."""
    words = re.findall("[a-z]+", model.rpartition("/")[2].lower()) or [model]
    return next((_MAKERS[word] for word in words[:2] if word in _MAKERS), words[0])


def find_suspects(runs: Sequence[tuple[ScoredRun, Sequence[Diagnosis]]]) -> list[SuspectReference]:
    """Among the references that some model missed; those that most models agree against first."""
    markings = {
        (household.scenario_id, miss.key): miss.marking
        for _, households in runs
        for household in households
        for miss in household.misses
        if miss.marking
    }
    return _suspects([scored for scored, _ in runs], markings)


def shared_suspects(runs: Sequence[tuple[ScoredRun, "DiagnosisSummary"]]) -> list[SuspectReference]:
    """The suspects across runs that were diagnosed apart, each given with its own summary."""
    markings = {
        (miss.scenario_id, miss.variable): Marking(
            finding="unexplained",
            gap=0.0,
            remainder=0.0,
            conventions=miss.conventions or {},
            assumed=miss.assumed or {},
            why=summary.why.get(f"{miss.scenario_id}:{miss.variable}", ""),
        )
        for _, summary in runs
        for miss in summary.misses
        if miss.finding
    }
    return _suspects([scored for scored, _ in runs], markings)


def _suspects(
    runs: Sequence[ScoredRun], markings: Mapping[tuple[str, str], Marking]
) -> list[SuspectReference]:
    """Arm by arm, or a model's answer with the tool would hide the one that it gave without."""
    answers: dict[tuple[str, str, str], dict[str, ScoredRow]] = {}
    for scored in runs:
        for row in scored.score.rows:
            if row.answer is not None:
                where = (scored.run.arm, row.scenario_id, row.variable)
                answers.setdefault(where, {})[scored.run.model] = row
    found = (_suspect(rows, markings.get(where[1:])) for where, rows in answers.items())
    strongest: dict[tuple[str, str], SuspectReference] = {}
    for each in sorted(
        filter(None, found), key=lambda s: (-len(s.agreeing), -s.missed, s.scenario_id, s.variable)
    ):
        strongest.setdefault((each.scenario_id, each.variable), each)
    return list(strongest.values())


def _suspect(rows: dict[str, ScoredRow], marking: Marking | None) -> SuspectReference | None:
    row = next(iter(rows.values()))
    wrong = {model: own.answer or 0.0 for model, own in rows.items() if own.credit < 1}
    agreeing = max(_agreements(wrong, len(rows), row.binary), key=len, default=[])
    value = statistics.median_low(wrong[model] for model in agreeing) if agreeing else None
    reasons: dict[Ground, str] = {}
    if agreeing:
        makers = len(set(map(maker_of, agreeing)))
        reasons["agreement"] = (
            f"{len(agreeing)} of {len(rows)} models, of {makers} makers, agree on "
            f"{amount(value, binary=row.binary)}."
        )
    if marking and marking.conventions:
        labels = conventions(marking.conventions)
        reasons["convention"] = f"It rests on the board's own value for {labels}."
    if marking and marking.assumed:
        reasons["assumed_input"] = (
            f"It rests on assuming that {listed(list(marking.assumed.values()))}."
        )
    if not reasons:
        return None
    return SuspectReference(
        scenario_id=row.scenario_id,
        variable=row.variable,
        binary=row.binary,
        reference=row.reference,
        grounds=tuple(reasons),
        reason=" ".join(reasons.values()),
        answered=len(rows),
        missed=len(wrong),
        agreed_value=value,
        agreeing=tuple(agreeing),
        why=marking.why if marking else "",
    )


def _agreements(wrong: dict[str, float], answered: int, binary: bool) -> Iterator[list[str]]:
    for value in sorted(set(wrong.values())):
        models = [m for m, own in sorted(wrong.items()) if hits(own, value, binary=binary)]
        easy = binary or hits(value, 0.0)
        if len(set(map(maker_of, models))) > 1 and (
            not easy or len(models) >= _NEARLY_ALL * answered
        ):
            yield models
