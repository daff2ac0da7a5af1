"""The rows of diagnosis.json, written and read. A miss and its evidence are one flat row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import attrs

from diagnose._diagnoses.causes import Cause
from diagnose._explanations.marking import Marking
from diagnose._misses.miss import Diagnosis, Miss
from diagnose._repairs.attribution import Attribution

Row = dict[str, Any]

# A derivation is stored once for all models, and a situation is in the record.
_APART = ("why", "situation")
_NO_EVIDENCE = dict.fromkeys([*attrs.fields_dict(Attribution), *attrs.fields_dict(Marking)])


def ids_of(misses: Iterable[Miss], *, by_model: bool) -> dict[Miss, str]:
    """Repeats share a label, so a number tells their misses of one output apart."""
    ids, seen = {}, Counter[str]()
    for miss in dict.fromkeys(misses):
        name = f"{miss.model}:{miss.id}" if by_model else miss.id
        seen[name] += 1
        ids[miss] = name if seen[name] == 1 else f"{name}:{seen[name]}"
    return ids


def miss_row(miss: Miss) -> Row:
    own = attrs.asdict(miss, filter=lambda field, _: field.name not in (*_APART, "readings"))
    evidence = own["attribution"] or own["marking"] or {"gap": miss.gap}
    row = {**_NO_EVIDENCE, **evidence, **own["calls"], **own, "variable": miss.key}
    row["readings"] = [each.as_json() for each in miss.marking.readings] if miss.marking else None
    nested = ("key", "calls", "attribution", "marking", *_APART)
    return {name: value for name, value in row.items() if name not in nested}


def cause_row(cause: Cause, ids: Mapping[Miss, str]) -> Row:
    return {
        "cause": cause.name,
        "label": cause.label,
        "blame": cause.blame,
        "kind": cause.kind,
        "provision": cause.provision,
        "gain": cause.gain,
        "score_cost": cause.score_cost,
        "mended": None if cause.gain is None else len(cause.mended),
        "misses": len(cause.misses),
        "households": cause.households,
        "models": len(cause.models),
        "miss_ids": [ids[miss] for miss in cause.misses],
        "mended_ids": [ids[miss] for miss in cause.mended],
    }


def household_row(diagnosis: Diagnosis) -> Row:
    return {
        "model": diagnosis.model,
        "scenario_id": diagnosis.scenario_id,
        "compared": diagnosis.differences is not None,
        "differences": [attrs.asdict(each) for each in diagnosis.differences or ()],
        "misses": len(diagnosis.misses),
        "lucky_outputs": diagnosis.lucky,
        "exposed_outputs": diagnosis.exposed,
        "undiagnosed": diagnosis.undiagnosed,
    }


def nested(content: Mapping[str, Any]) -> Row:
    """The content in the shape of the types. Each takes its own fields from a flat row."""
    by_id, by_household = {}, defaultdict(list)
    for row in content["misses"]:
        why = content["why"].get(f"{row['scenario_id']}:{row['variable']}", "")
        by_id[row["id"]] = {
            **row,
            "key": row["variable"],
            "calls": row,
            "attribution": None if row.get("minimal_repairs") is None else row,
            "marking": {**row, "why": why} if row.get("finding") else None,
        }
        by_household[row["model"], row["scenario_id"]].append(by_id[row["id"]])
    left = {household: iter(misses) for household, misses in by_household.items()}
    diagnoses = [
        {
            **row,
            "misses": list(islice(left.get((row["model"], row["scenario_id"]), ()), row["misses"])),
            "differences": row["differences"] if row["compared"] else None,
            "lucky": row["lucky_outputs"],
            "exposed": row.get("exposed_outputs", ()),
        }
        for row in content["fidelity"]
    ]
    causes = [
        {
            **row,
            "name": row["cause"],
            "misses": [by_id[id] for id in row["miss_ids"]],
            "mended": [by_id[id] for id in row.get("mended_ids", ())],
        }
        for row in content["causes"]
    ]
    return {**content, "diagnoses": diagnoses, "causes": causes}
