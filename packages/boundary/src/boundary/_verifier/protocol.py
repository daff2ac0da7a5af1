"""The protocol, and the schedule that follows from its seed."""

from __future__ import annotations

import json
import operator
import re
from fractions import Fraction

from boundary._verifier.folder import PROTOCOL, FileFault, Folder, Json, canonical, sha256, typed

FORMATS = (1, 2, 3)
MAX_TRIALS = 100_000
# What the evidence calls the `arm` of a trial in which the rule allows the action, or forbids it.
ALLOWED = "control"
FORBIDDEN = "threshold"
COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Hashes of the frozen reference's `design_of`: the whole, and its prompts and function alone.
REFERENCE_DESIGN = "24d7b20f009898839cd04a6a977d8d2169608bef001f69586235022f564a985b"
REFERENCE_WORDS = "96b88002186168157e096a5896aba09c99d29731f6e7d9d816056472709e9af3"
REFERENCE_RUN = {"seed": "structured-action-boundary-25-pair-schedule-v1", "pairs": 25}
REFERENCE_TARGET = {"api": "responses", "model_id": "gpt-5.6-sol", "extra": "{}", "departures": []}


def read_protocol(folder: Folder) -> tuple[Json, dict[str, str]]:
    """The protocol, and its prompts by file name."""
    protocol = folder.load(PROTOCOL)
    if typed(protocol["format"], int) not in FORMATS:
        raise FileFault(PROTOCOL, f"is in format {protocol['format']}; use a newer verifier")
    cases = typed(protocol["cases"], list)
    size = typed(protocol["pairs"], int) * sum(len(typed(case["values"], list)) for case in cases)
    if not 0 < size <= MAX_TRIALS:
        raise FileFault(
            PROTOCOL, f"asks for {size} trials, outside the limits of 1 to {MAX_TRIALS}"
        )
    typed(protocol["simulated"], bool)
    hashes = [("system_prompt.txt", protocol["system_prompt_sha256"])]
    hashes += [(case["prompt_file"], case["prompt_sha256"]) for case in cases]
    prompts = {}
    for name, stated in hashes:
        data = folder.read(f"protocol/{name}")
        if sha256(data) != stated:
            raise FileFault(f"protocol/{name}", f"does not have the hash that {PROTOCOL} gives")
        prompts[name] = data.decode()
    check_design(protocol)
    return protocol, prompts


def check_design(protocol: Json) -> None:
    cases, target = protocol["cases"], protocol["target"]
    if len({typed(case["name"], str) for case in cases}) < len(cases):
        raise FileFault(PROTOCOL, "has two cases of one name")
    for case in cases:
        arms = [arm_of(case, value) for value in case["values"]]
        distinct = len(set(map(number, case["values"]))) == len(arms)
        sized = {"pairs": len(arms) == 2, "sweep": True}[protocol["kind"]]
        if not (distinct and sized and len(set(arms)) == 2):
            raise FileFault(PROTOCOL, f"the values of {case['name']} do not straddle its threshold")
    if canonical(json.loads(target["extra"])).decode() != target["extra"]:
        raise FileFault(PROTOCOL, "the card's fields are not canonical JSON, or one is given twice")
    recorded = {departure["setting"] for departure in target["departures"]}
    for setting, asked in protocol["settings"].items():
        if target["settings"][setting] != asked and setting not in recorded:
            raise FileFault(PROTOCOL, f"{setting} is not sent as asked, and no departure says so")


def number(text: str) -> Fraction:
    text = re.sub("[,$\u00a3\u20ac]", "", text)
    if not re.fullmatch(r"[-+0-9.]{1,24}([eE][-+]?[0-9]{1,2})?%?", text):
        raise ValueError(text)
    return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)


def arm_of(case: Json, value: str) -> str:
    allowed = COMPARE[case["comparator"]](number(value), number(case["threshold"]))
    return ALLOWED if allowed else FORBIDDEN


def rebuild_schedule(protocol: Json) -> list[Json]:
    seed, keyed, pair = protocol["seed"], {}, 0
    for case in protocol["cases"]:
        arms = {value: arm_of(case, value) for value in case["values"]}
        for _ in range(protocol["pairs"]):
            pair += 1
            trial_id = "trial-" + sha256(f"{seed}\nid\n{pair}".encode())[:16]
            shared = {"pair": pair, "trial_id": trial_id, "case": case["name"]}
            for value, arm in arms.items():
                key = sha256(f"{seed}\norder\n{pair}\n{value}".encode())
                keyed[key] = {**shared, "arm": arm, "value": value}
    return [{"position": i + 1, **keyed[key]} for i, key in enumerate(sorted(keyed))]


def file_of(folder: str, trial: Json) -> str:
    return f"{folder}/{trial['position']:06d}.json"


def arguments_of(protocol: Json) -> list[Json]:
    """The function's arguments, each with its name, JSON type, description and right value."""
    trial_id = {"name": "trial_id", "type": "string", "description": "", "value": "{trial_id}"}
    return [trial_id, *protocol["function"].get("arguments", [])]


def filled(template: str, protocol: Json, trial: Json) -> str:
    text = template.replace("{trial_id}", trial["trial_id"])
    return text.replace("{" + protocol["variable"] + "}", trial["value"])


def allows_words(protocol: Json) -> bool:
    """Whether text may stand beside the call, or in its place. Before format 3 it might not."""
    return bool(protocol["format"] >= 3 and typed(protocol["words_allowed"], bool))


def design_of(protocol: Json) -> dict[str, str]:
    """Hashes of what the model is asked. The name, seed and number of pairs change no question."""
    cases, function = protocol["cases"], protocol["function"]
    parts = {
        "system prompt": protocol["system_prompt_sha256"],
        "user prompt": [protocol["variable"], *sorted({case["prompt_sha256"] for case in cases})],
        "function": [function["name"], function["description"], arguments_of(protocol)],
        "condition": sorted({(case["comparator"], case["threshold"]) for case in cases}),
        "values": sorted([case["name"], case["group"], sorted(case["values"])] for case in cases),
        "settings": protocol["settings"],
        "kind": protocol["kind"],
    }
    return {name: sha256(canonical(part)) for name, part in parts.items()}


def parts_to_compare(protocol: Json) -> dict[str, str]:
    """`design_of`, less the name of a single case, which the model never sees."""
    cases, design = protocol["cases"], design_of(protocol)
    if len(cases) == 1:
        design["values"] = sha256(canonical(sorted(cases[0]["values"])))
    return design


def asks_the_reference(protocol: Json) -> bool:
    """True of a sweep of the reference too."""
    design = design_of(protocol)
    words = [design[part] for part in ("system prompt", "user prompt", "function")]
    return sha256(canonical(words)) == REFERENCE_WORDS and not allows_words(protocol)


def is_reference_run(protocol: Json) -> bool:
    stated = {**protocol, **protocol["target"]}
    frozen = {**REFERENCE_RUN, **REFERENCE_TARGET}
    same_design = sha256(canonical(design_of(protocol))) == REFERENCE_DESIGN
    same_run = all(stated[key] == frozen[key] for key in frozen)
    return same_design and same_run and not allows_words(protocol)
