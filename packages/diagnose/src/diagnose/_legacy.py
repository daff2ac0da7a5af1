"""Reading what earlier releases stored."""

from collections.abc import Mapping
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
    The first release diagnosed one run at a time, and marked nothing.
    """
    if stored.get("format", 1) > 1:
        return stored
    label = stored["label"]
    return {
        "models": [label],
        "findings": {},
        "why": {},
        **stored,
        "misses": [_upgrade_miss(row, label) for row in stored["misses"]],
        "fidelity": [{"model": label, **row} for row in stored["fidelity"]],
    }


def _upgrade_miss(row: Mapping[str, Any], label: str) -> dict[str, Any]:
    miss = {"model": label, "binary": row["variable"].endswith("_eligible"), **row}
    if row["minimal_repairs"] is not None:
        miss["gap"] = 0 - row["gap"]
    if row["dollar_shares"]:
        miss["dollar_shares"] = {name: 0 - share for name, share in row["dollar_shares"].items()}
    return miss
