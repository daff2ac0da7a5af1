"""Reading what earlier releases stored."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any


def record_of(
    last_line: Mapping[str, Any], stored: Mapping[str, Mapping[str, Any]]
) -> Mapping[str, Any] | None:
    """A household's record, where its last line in a journal of format 1 has only an `outcome`.

    The status, answers and explanations are the journal's. The rest comes from the `stored` files.
    """
    name, outcome = last_line["task"], last_line.get("outcome")
    if not outcome:
        return None
    record = stored.get(name)
    if not record:
        sibling = next(filter(None, stored.values()), {})
        whose = ("model", "arm", "label", "explained_by", "prompt_source", "simulated")
        record = {"scenario_id": name} | {key: sibling[key] for key in whose if key in sibling}
    changed = {key: told for key, told in outcome.items() if _given(record.get(key)) != told}
    return {"predictions": None, **record, **changed}


def _given(field: object) -> object:
    if isinstance(field, Mapping):
        return {key: value for key, value in field.items() if value is not None}
    return field or {}


def states_no_outcome(begun_line: Mapping[str, Any]) -> bool:
    """Whether the first release began the conversation. Its journal never says how one ended."""
    return not begun_line.get("asked")


def upgrade_diagnosis(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """A diagnosis.json of format 1 in the layout of format 2.

    Format 1 gave the gap of a wrong household, and its shares, as the reference less the answer.
    The first release diagnosed one run at a time, and marked nothing. The second counted each
    repeat as a model in the label.
    """
    if stored.get("format", 1) > 1:
        return stored
    models = stored.get("models") or [stored["label"]]
    label = models[0] if len(set(models)) == 1 else f"{len(set(models))} models"
    was_counted = len(models) > 1 and stored["label"] == f"{len(models)} models"
    return {
        "findings": {},
        "why": {},
        **stored,
        "models": models,
        "label": label if was_counted else stored["label"],
        "misses": [_upgrade_miss(row, label) for row in stored["misses"]],
        "fidelity": [{"model": label, **row} for row in stored["fidelity"]],
    }


def _upgrade_miss(row: Mapping[str, Any], label: str) -> dict[str, Any]:
    # The first release stored no type, since it gave every output its type by this very rule.
    miss = {"model": label, "binary": row["variable"].endswith("_eligible"), **row}
    if row["minimal_repairs"] is not None:
        miss["gap"] = 0 - row["gap"]
    if row["dollar_shares"]:
        miss["dollar_shares"] = {name: 0 - share for name, share in row["dollar_shares"].items()}
    return miss


# PolicyBench's script first ran only this model, with the tool, and its records then named neither.
FIRST_MODEL = "gemini-4-argon"
# What every search was told to avoid, before records said so themselves.
BLOCKED_DOMAINS = ("policybench.org", "github.com", "githubusercontent.com")
# The records of the first release and of PolicyBench keep only the words of each problem.
_SIGNS_OF_PROBLEMS = {
    "unknown_variable": re.compile(r"""unknown variable ['"](?P<name>[^'"]+)['"]"""),
    "wrong_entity": re.compile(r"(?P<name>\w+)['\"]? is an? \w+ variable"),
    "json": re.compile(r"\bJSON\b|duplicate key"),
    "period": re.compile(r"\bperiods?\b|YYYY"),
    "membership": re.compile(r"\bmembers?\b"),
    "value": re.compile(r"\btakes\b|: expected |allowed values"),
}


def label_of(model: str, arm: str) -> str:
    """The label of a record that states none."""
    return model + {"none": "", "pe": "+pe-tool"}.get(arm, f"+{arm}")


def had_calculator(arm: str) -> bool:
    """Whether the model had the calculator, for a record that does not name its tools."""
    return arm not in ("none", "worksheet")


def is_policybenchs(record: Mapping[str, Any]) -> bool:
    """Its script wrote `tool_turns` from the start, and never the two fields that are ours."""
    return "tool_turns" in record and not {"format", "failed_requests"} & record.keys()


def is_placeholder(variables: Collection[str], absent: Collection[str]) -> bool:
    """Whether a record was imported for a household that had no row, as one release did."""
    return bool(absent) and len(absent) == len(variables)


def problem_from_words(problem: str) -> tuple[str, str | None]:
    """The kind of a problem with a call, and the variable at fault."""
    for kind, sign in _SIGNS_OF_PROBLEMS.items():
        if found := sign.search(problem):
            return kind, found.groupdict().get("name")
    return "other", None


# The engine gives these in dollars, and PolicyBench asks them as yes or no.
_SCHOOL_MEALS = ("free_school_meals", "reduced_price_school_meals")


def was_mistyped(entry: Mapping[str, Any], variable: str, references: set[float]) -> bool:
    """Whether an amount in outputs.json is a yes or no, which an import typed by the engine.

    Only an import writes `personal`, and it now marks a type that the user gave as `confirmed`.
    """
    is_guess = "personal" in entry and not entry.get("confirmed")
    return is_guess and references <= {0, 1} and (1 in references or variable in _SCHOOL_MEALS)


def moved_by_reform(
    ancestors: Sequence[Mapping[str, Any]], engine: str | None, households: Iterable[Any]
) -> str | None:
    """A scored reference that an earlier release's upgrade moved with no change of engine.

    That release would upgrade under any reform, and kept no note of it. Its steps lack `accepted`.
    """
    alike = [each["references"] for each in ancestors if each["engine_version"] == engine]
    if not alike or "accepted" in ancestors[0]:
        return None
    for household in households:
        for key, old in alike[-1].get(household.id, {}).items():
            new = household.references.get(key, old)
            if abs(new - old) >= 1 and key not in household.excluded:
                return f"{key} of {household.id} went from {old:,.2f} to {new:,.2f}"
    return None
