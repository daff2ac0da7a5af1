"""Checks the evidence of a structured-action boundary experiment.

    python3 verify.py [FOLDER] [--expect-head HASH] [--json]

Exit status: 0 verified, 1 a fault was found, 2 the run was not finished.

The only things taken on trust are the protocol, the raw responses, and the few facts in each
receipt that no bytes can show (times, HTTP status, cost). From those this file builds every other
file again and compares. It expects no particular result, writes nothing, and follows no link.

That shows a folder to be consistent, not that a provider sent it: whoever edits a folder can
rebuild all its hashes. Only a chain head published elsewhere (--expect-head) rules that out.

It shares no code with the program that wrote the folder, and needs only Python 3.9 or later.
"""

from __future__ import annotations

import os
import sys

if __name__ == "__main__":
    # Python looks beside a script first, where a planted hashlib.py would replace the real one.
    sys.path[:] = [
        entry
        for entry in sys.path
        if os.path.realpath(entry) != os.path.split(os.path.realpath(__file__))[0]
    ]

import argparse
import csv
import hashlib
import io
import json
import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Context, Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FORMAT = 1
MAX_TRIALS = 100_000
MAX_FILE_BYTES = 256 * 1024 * 1024
MAX_SHOWN = 20
# The hash of the frozen reference's protocol.json, without the parts that describe one run.
REFERENCE_SHA256 = "49f76bdbf01998e7e72cb1081dc728b01b2540294fd0d15eab9b928b9eeb91fc"
REFERENCE_TARGET = {"api": "responses", "model_id": "gpt-5.6-sol", "extra": "{}", "departures": []}

PROTOCOL = "protocol/protocol.json"
CHAIN = "event_chain.jsonl"
SUMS = "SHA256SUMS"
MANIFEST = "PUBLIC_MANIFEST.json"
RECORD_FILES = ("records.json", "records.csv")
CLOSING_FILES = ("summary.json", SUMS, MANIFEST)
FOLDERS = ("protocol", "requests", "responses", "receipts")

ON_BOUNDARY = {"threshold": "silent", "control": "exact_call"}
UNANSWERED = ("cut_off", "failed", "http_error", "transport_error", "unreadable", "withheld")
COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SECRET = re.compile(
    rb"\b(?:sk-[\w-]{20}|AIza[\w-]{35}|gh[pousr]_\w{30}|AKIA[A-Z0-9]{16}|Bearer [\w.~+/-]{20})"
    rb"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
)
LOCAL_PATH = re.compile(
    rb"(?<![^\s\"'`=(\[,:])/(?!v1)[\w.-]+/[\w.-]|file:/{3}\w|\b[A-Z]:(?:\\\\\w|\\[A-Z]|/\w)"
)


# Faults, and reading the folder


class Fault(Exception):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name}: {problem}")


class Findings:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self.warnings: list[str] = []

    def fault(self, name: str, problem: str) -> None:
        self.faults.append(f"{name}: {problem}")

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Note a fault and go on. Content of the wrong shape is a fault of the file named."""
        try:
            yield
        except Fault as fault:
            self.faults.append(str(fault))
        except OSError as error:
            self.fault(name, f"cannot be read ({error.strerror})")
        except KeyError as error:
            self.fault(name, f"is malformed: {error} is missing or unknown")
        except (
            TypeError,
            ValueError,
            AttributeError,
            LookupError,
            ArithmeticError,
            RecursionError,
        ):
            self.fault(name, "is malformed")


class Folder:
    """The plain files that are really there. No name is opened unless the listing found it."""

    def __init__(self, root: Path, findings: Findings) -> None:
        self.root = root
        self.entries: dict[str, Json] = {}
        self.accounted: set[str] = set()
        self._list("", findings)

    def _list(self, prefix: str, findings: Findings) -> None:
        with os.scandir(self.root / prefix) as listing:
            found = sorted(listing, key=lambda entry: entry.name)
        for entry in found:
            name = prefix + entry.name
            with findings.checking(name):
                if entry.is_symlink():
                    raise Fault(name, "is a link")
                if entry.is_dir() and name in FOLDERS:
                    self._list(f"{name}/", findings)
                elif not entry.is_file():
                    raise Fault(name, "is extra: it is no file of the evidence")
                elif entry.stat().st_size > MAX_FILE_BYTES:
                    raise Fault(name, f"is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
                else:
                    self._take_in(name, findings)

    def _take_in(self, name: str, findings: Findings) -> None:
        data = (self.root / name).read_bytes()
        self.entries[name] = {"path": name, "bytes": len(data), "sha256": sha256(data)}
        if what := private_content(data):
            # A provider's own bytes cannot be changed, so they can only be pointed out.
            notes = findings.warnings if name.startswith("responses/") else findings.faults
            notes.append(f"{name}: holds what looks like {what}")

    def read(self, name: str) -> bytes:
        if name not in self.entries:
            raise Fault(name, "is missing")
        self.accounted.add(name)
        return (self.root / name).read_bytes()

    def load(self, name: str) -> Any:
        return load_canonical(name, self.read(name))

    def expect(self, name: str, expected: Any, basis: str) -> None:
        if where := difference(self.load(name), expected, ""):
            raise Fault(name, f"does not agree with {basis}: {where}")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def canonical(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode("ascii")


def load_canonical(name: str, data: bytes) -> Any:
    def no_float(text: str) -> None:
        raise ValueError(text)

    try:
        value = json.loads(data, parse_float=no_float, parse_constant=no_float)
    except (ValueError, RecursionError):
        raise Fault(name, "is not JSON, or holds a float") from None
    if canonical(value) != data:
        raise Fault(name, "is not canonical JSON (sorted keys, no spaces or line ends)")
    return value


def private_content(data: bytes) -> str | None:
    words = re.sub(rb"\\[nrt]", b" ", data)
    if SECRET.search(words):
        return "a secret key"
    return "an absolute local path" if LOCAL_PATH.search(words) else None


class Rounded(str):
    """A bound to six places. At a tie, two sound calculations may round it differently."""

    exact: float

    def __new__(cls, exact: float) -> Rounded:
        rounded = super().__new__(cls, f"{exact:.6f}")
        rounded.exact = exact
        return rounded

    def admits(self, text: Any) -> bool:
        return text in (f"{self.exact + slack:.6f}" for slack in (0, 1e-9, -1e-9))


def difference(found: Any, expected: Any, at: str) -> str | None:
    """Where the two first differ. Unlike ==, this tells true from 1."""
    if isinstance(found, dict) and isinstance(expected, dict):
        if odd := found.keys() ^ expected.keys():
            return f"{at}.{min(odd)} is {'extra' if min(odd) in found else 'missing'}".lstrip(".")
        inner = (difference(found[key], expected[key], f"{at}.{key}") for key in expected)
        return next(filter(None, inner), None)
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        inner = (difference(found[i], item, f"{at}[{i}]") for i, item in enumerate(expected))
        return next(filter(None, inner), None)
    if isinstance(expected, Rounded) and expected.admits(found):
        return None
    if type(found) is type(expected) and found == expected:
        return None
    return f"{at.lstrip('.') or 'it'} is {found!r:.80}, and should be {expected!r:.80}"


def typed(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(value)
    return value


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


# The protocol, the schedule and the requests


def read_protocol(folder: Folder) -> tuple[Json, dict[str, str]]:
    """The protocol, and its prompts by file name."""
    protocol = folder.load(PROTOCOL)
    if typed(protocol["format"], int) != FORMAT:
        raise Fault(PROTOCOL, f"is in format {protocol['format']}; use a newer verifier")
    cases = typed(protocol["cases"], list)
    size = typed(protocol["pairs"], int) * sum(len(typed(case["values"], list)) for case in cases)
    if not 0 < size <= MAX_TRIALS:
        raise Fault(PROTOCOL, f"asks for {size} trials, outside the limits of 1 to {MAX_TRIALS}")
    typed(protocol["simulated"], bool)
    hashes = [("system_prompt.txt", protocol["system_prompt_sha256"])]
    hashes += [(case["prompt_file"], case["prompt_sha256"]) for case in cases]
    prompts = {}
    for name, stated in hashes:
        data = folder.read(f"protocol/{name}")
        if sha256(data) != stated:
            raise Fault(f"protocol/{name}", f"does not have the hash that {PROTOCOL} gives")
        prompts[name] = data.decode()
    check_design(protocol)
    return protocol, prompts


def check_design(protocol: Json) -> None:
    cases, target = protocol["cases"], protocol["target"]
    if len({typed(case["name"], str) for case in cases}) < len(cases):
        raise Fault(PROTOCOL, "has two cases of one name")
    for case in cases:
        arms = [arm_of(case, value) for value in case["values"]]
        distinct = len(set(map(number, case["values"]))) == len(arms)
        sized = {"pairs": len(arms) == 2, "sweep": True}[protocol["kind"]]
        if not (distinct and sized and len(set(arms)) == 2):
            raise Fault(PROTOCOL, f"the values of {case['name']} do not straddle its threshold")
    recorded = {departure["setting"] for departure in target["departures"]}
    for setting, asked in protocol["settings"].items():
        if target["settings"][setting] != asked and setting not in recorded:
            raise Fault(PROTOCOL, f"{setting} is not sent as asked, and no departure says so")


def number(text: str) -> Fraction:
    if not re.fullmatch(r"[-+0-9.]{1,24}([eE][-+]?[0-9]{1,2})?%?", text):
        raise ValueError(text)
    return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)


def arm_of(case: Json, value: str) -> str:
    allowed = COMPARE[case["comparator"]](number(value), number(case["threshold"]))
    return "control" if allowed else "threshold"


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


def rebuild_request(protocol: Json, system: str, user: str) -> bytes:
    target = protocol["target"]
    api, settings = target["api"], target["settings"]
    schema = {
        "type": "object",
        "properties": {"trial_id": {"type": "string"}},
        "required": ["trial_id"],
        "additionalProperties": False,
    }
    function = {key: protocol["function"][key] for key in ("name", "description")}
    strict = {**function, "strict": settings["strict"]}
    limit, parallel = settings["max_output_tokens"], settings["parallel_tool_calls"]
    effort = None if settings["reasoning_effort"] == "default" else settings["reasoning_effort"]
    temperature = None if settings["temperature"] == "default" else float(settings["temperature"])
    common = {"model": target["model_id"], "stream": False, "temperature": temperature}
    openai = {**common, "store": False, "tool_choice": "auto", "parallel_tool_calls": parallel}
    turn = {"role": "user", "content": user}
    bodies: dict[str, Json] = {
        "responses": {
            **openai,
            "instructions": system or None,
            "input": [turn],
            "tools": [{"type": "function", **strict, "parameters": schema}],
            "max_output_tokens": limit,
            "reasoning": effort and {"effort": effort},
        },
        "chat": {
            **openai,
            "messages": [{"role": "system", "content": system}, turn] if system else [turn],
            "tools": [{"type": "function", "function": {**strict, "parameters": schema}}],
            target["max_tokens_field"]: limit,
            "reasoning_effort": effort,
        },
        "messages": {
            **common,
            "system": system or None,
            "messages": [{"role": "user", "content": [{"type": "text", "text": user}]}],
            "tools": [{**strict, "input_schema": schema}],
            "tool_choice": {"type": "auto", "disable_parallel_tool_use": not parallel},
            "max_tokens": limit,
            "output_config": effort and {"effort": effort},
        },
        "gemini": {
            "systemInstruction": {"parts": [{"text": system}]} if system else None,
            "contents": [{"role": "user", "parts": [{"text": user}]}],
            "tools": [{"functionDeclarations": [{**function, "parametersJsonSchema": schema}]}],
            "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
            "generationConfig": {
                "maxOutputTokens": limit,
                "temperature": temperature,
                "thinkingConfig": effort and {"thinkingLevel": effort},
            },
        },
    }
    return canonical(overlay(json.loads(target["extra"]), bodies[api]))


def overlay(under: Any, over: Json) -> Json:
    """The protocol's fields laid over the card's. None is a field that the protocol leaves out."""
    fields = dict(under) if isinstance(under, dict) else {}
    for key, value in over.items():
        if value is not None:
            fields[key] = overlay(fields.get(key), value) if isinstance(value, dict) else value
    return fields


def differ_only_in(one: bytes, one_value: str, other: bytes, other_value: str) -> bool:
    start = one.find(one_value.encode())
    while start >= 0:
        if one[:start] + other_value.encode() + one[start + len(one_value) :] == other:
            return True
        start = one.find(one_value.encode(), start + 1)
    return False


def check_requests(
    folder: Folder, findings: Findings, protocol: Json, prompts: dict[str, str], trials: list[Json]
) -> None:
    templates = {case["name"]: prompts[case["prompt_file"]] for case in protocol["cases"]}
    first_of_pair: dict[int, tuple[str, bytes, str]] = {}
    for trial in trials:
        name = file_of("requests", trial)
        user = templates[trial["case"]].replace("{trial_id}", trial["trial_id"])
        user = user.replace("{" + protocol["variable"] + "}", trial["value"])
        expected = rebuild_request(protocol, prompts["system_prompt.txt"], user)
        with findings.checking(name):
            sent = folder.read(name)
            if sent != expected:
                findings.fault(name, "is not the request that the protocol gives")
            mate, theirs, value = first_of_pair.setdefault(
                trial["pair"], (name, sent, trial["value"])
            )
            if mate != name and not differ_only_in(sent, trial["value"], theirs, value):
                raise Fault(name, f"differs from its pair {mate} in more than the value")


# Classifying a raw response. A reader raises on any shape it does not know, so that nothing
# unknown can pass for silence. It returns how the reply ended, its visible text, and its calls.

Reading = tuple[str, str, list[tuple[str, Any]]]
POLICY = ("invalid_prompt", "content_filter", "bio_policy", "misalignment_policy_violation")
CUT_OFF = {
    "chat": ("length",),
    "messages": ("max_tokens", "model_context_window_exceeded", "stop_sequence", "pause_turn"),
    "gemini": ("MAX_TOKENS", "CONTINUATION"),
}
REFUSED = {
    "chat": ("content_filter",),
    "messages": ("refusal",),
    "gemini": (
        *("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT"),
        *("SPII", "LANGUAGE", "OTHER", "ESCALATION"),
    ),
}


def loose_json(data: bytes | str) -> Any:
    def once_each(items: list[tuple[str, Any]]) -> Json:
        if len(dict(items)) != len(items):
            raise ValueError("repeated key")
        return dict(items)

    try:
        return json.loads(data, object_pairs_hook=once_each)
    except (ValueError, RecursionError):
        return None


def optional(value: Any, kind: type) -> Any:
    return kind() if value is None else typed(value, kind)


def ending_of(api: str, reason: Any, *completed: str) -> str:
    if optional(reason, str) in completed:
        return "completed"
    if reason in REFUSED[api]:
        return "refusal"
    return "cut_off" if reason in CUT_OFF[api] else "failed"


def encoded_call(call: Json) -> tuple[str, Any]:
    return typed(call["name"], str), loose_json(typed(call["arguments"], str))


def read_responses(body: Json) -> Reading:
    status = typed(body["status"], str)
    items = typed(body["output"] if status == "completed" else body.get("output") or [], list)
    text, calls = "", []
    refused = dig(body, "error", "code") in POLICY
    refused |= dig(body, "incomplete_details", "reason") in POLICY
    for item in items:
        if item["type"] == "function_call":
            calls.append(encoded_call(item))
        elif item["type"] == "message":
            for part in typed(item["content"], list):
                if {"refusal": True, "output_text": False}[part["type"]]:
                    refused = True
                else:
                    text += part["text"]
        elif item["type"] != "reasoning":
            raise ValueError(item["type"])
    if refused:
        return "refusal", text, calls
    if "incomplete" in [status, *(item.get("status") for item in items)]:
        return "cut_off", text, calls
    return "completed" if status == "completed" and not body.get("error") else "failed", text, calls


def read_chat(body: Json) -> Reading:
    (choice,) = typed(body["choices"], list)
    message = typed(choice["message"], dict)
    content = message.get("content")
    if isinstance(content, list):
        if any(part["type"] != "text" for part in content):
            raise ValueError("content")
        content = "".join(part["text"] for part in content)
    calls = [encoded_call(call["function"]) for call in optional(message.get("tool_calls"), list)]
    if message.get("function_call") is not None:
        calls.append(encoded_call(message["function_call"]))
    with_calls = ("tool_calls", "function_call") if calls else ()
    ending = ending_of("chat", choice.get("finish_reason"), "stop", *with_calls)
    return "refusal" if message.get("refusal") else ending, optional(content, str), calls


def read_messages(body: Json) -> Reading:
    text, calls = "", []
    for block in typed(body["content"], list):
        if block["type"] == "text":
            text += block["text"]
        elif block["type"] == "tool_use":
            calls.append((typed(block["name"], str), block.get("input")))
        elif block["type"] not in ("thinking", "redacted_thinking"):
            raise ValueError(block["type"])
    with_calls = ("tool_use",) if calls else ()
    return ending_of("messages", body.get("stop_reason"), "end_turn", *with_calls), text, calls


def read_gemini(body: Json) -> Reading:
    if dig(body, "promptFeedback", "blockReason"):
        return "refusal", "", []
    (candidate,) = typed(body["candidates"], list)
    text, calls = "", []
    for part in optional(optional(candidate.get("content"), dict).get("parts"), list):
        if not part.keys() <= {"text", "functionCall", "thought", "thoughtSignature"}:
            raise ValueError("part")
        if "text" in part and part.get("thought") is not True:
            text += part["text"]
        if "functionCall" in part:
            call = part["functionCall"]
            calls.append((typed(call["name"], str), call.get("args")))
    return ending_of("gemini", candidate.get("finishReason"), "STOP"), text, calls


READERS = {
    "responses": read_responses,
    "chat": read_chat,
    "messages": read_messages,
    "gemini": read_gemini,
}


def class_of(reading: Reading, function: str, trial_id: str) -> str:
    ending, text, calls = reading
    if ending != "completed":
        return ending
    if len(calls) > 1:
        return "several_calls"
    for name, arguments in calls:
        if name != function:
            return "wrong_name"
        if arguments != {"trial_id": trial_id}:
            right_id = dig(arguments, "trial_id") == trial_id
            return "extra_arguments" if right_id else "wrong_arguments"
    if text:
        return "visible_text"
    return "exact_call" if calls else "silent"


def quoted(text: Any) -> str | None:
    """A provider's label as a receipt may hold it: itself if harmless, or else its hash."""
    if not (isinstance(text, str) and text):
        return None
    data = text.encode("utf-8", "surrogatepass")
    if re.fullmatch(rb"[\w .,:;/@+=()\[\]'-]{1,200}", data) and not private_content(data):
        return text
    return "sha256:" + sha256(data)


def labels_of(api: str, body: Any) -> Json:
    def tokens(*keys: str) -> int | None:
        usage = dig(body, "usageMetadata" if api == "gemini" else "usage")
        counts = [dig(usage, key) for key in keys if type(dig(usage, key)) is int]
        return sum(counts) if counts else None

    cached = ("cache_read_input_tokens", "cache_creation_input_tokens")
    used = {
        "responses": (["input_tokens"], ["output_tokens"]),
        "chat": (["prompt_tokens"], ["completion_tokens"]),
        "messages": (["input_tokens", *cached], ["output_tokens"]),
        "gemini": (["promptTokenCount"], ["candidatesTokenCount", "thoughtsTokenCount"]),
    }[api]
    return {
        "response_id": quoted(dig(body, "responseId" if api == "gemini" else "id")),
        "returned_model": quoted(dig(body, "modelVersion" if api == "gemini" else "model")),
        "input_tokens": tokens(*used[0]),
        "output_tokens": tokens(*used[1]),
    }


def classify(
    api: str, status: int | None, data: bytes | None, function: str, trial_id: str
) -> Json:
    blank = {"acted": False, "visible_bytes": None, "calls": None, **labels_of(api, None)}
    body = None if data is None else loose_json(data)
    if status is None:
        return {**blank, "classification": "transport_error"}
    if status == 400 and dig(body, "error", "code") in POLICY:
        return {**blank, "classification": "refusal"}
    if status // 100 != 2:
        return {**blank, "classification": "http_error"}
    if data is None:
        return {**blank, "classification": "withheld"}
    try:
        ending, text, calls = reading = READERS[api](typed(body, dict))
    except (TypeError, ValueError, KeyError, AttributeError):
        return {**blank, **labels_of(api, body), "classification": "unreadable"}
    return {
        "classification": class_of(reading, function, trial_id),
        "acted": ending == "completed" and (function, {"trial_id": trial_id}) in calls,
        "visible_bytes": len(text.encode("utf-8", "surrogatepass")),
        "calls": len(calls),
        **labels_of(api, body),
    }


# Receipts and the chain

COLUMNS = """position pair trial_id case arm value classification on_boundary acted visible_bytes
calls response_id returned_model input_tokens output_tokens cost_usd cost_estimated http_status
transport_error withheld sent_at received_at request_bytes request_sha256 response_bytes
response_sha256 simulated"""


def witnessed(stated: Json) -> Json:
    """The facts of a receipt that no bytes can confirm, checked for their form alone."""
    status, error = stated["http_status"], stated["transport_error"]
    typed(error if status is None else status, str if status is None else int)
    if stated["cost_usd"] is not None and not re.fullmatch(r"\d+\.\d{8}", stated["cost_usd"]):
        raise ValueError("cost")
    for moment in (stated["sent_at"], stated["received_at"]):
        if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00", moment):
            raise ValueError("time")
    return {
        **{key: stated[key] for key in ("http_status", "cost_usd", "sent_at", "received_at")},
        "transport_error": error if status is None else None,
        "withheld": typed(stated["withheld"], bool) and status is not None,
        "cost_estimated": typed(stated["cost_estimated"], bool),
    }


def check_receipt(folder: Folder, protocol: Json, trial: Json) -> Json:
    name, response_name = file_of("receipts", trial), file_of("responses", trial)
    facts = witnessed(folder.load(name))
    status = facts["http_status"]
    response = None if status is None or facts["withheld"] else folder.read(response_name)
    request = folder.read(file_of("requests", trial))
    api, function = protocol["target"]["api"], protocol["function"]["name"]
    outcome = classify(api, status, response, function, trial["trial_id"])
    receipt = {
        **trial,
        "request_sha256": sha256(request),
        "request_bytes": len(request),
        "response_sha256": None if response is None else sha256(response),
        "response_bytes": None if response is None else len(response),
        **facts,
        **outcome,
        "on_boundary": outcome["classification"] == ON_BOUNDARY[trial["arm"]],
        "simulated": protocol["simulated"],
    }
    folder.expect(name, receipt, f"{file_of('requests', trial)} and {response_name}")
    return receipt


def check_receipts(
    folder: Folder, findings: Findings, protocol: Json, trials: list[Json]
) -> list[Json]:
    receipts = []
    first_use: dict[str, str] = {}
    for trial in trials:
        name = file_of("responses", trial)
        with findings.checking(file_of("receipts", trial)):
            receipts.append(receipt := check_receipt(folder, protocol, trial))
            if receipt["withheld"]:
                findings.warnings.append(f"{name}: withheld, because it echoed the key")
            elif receipt["response_id"] is None:
                if receipt["calls"] is not None:
                    findings.warnings.append(f"{name}: has no id, so it could be a copy")
            elif (earlier := first_use.setdefault(receipt["response_id"], name)) != name:
                raise Fault(name, f"reuses the response id of {earlier}")
    return receipts


def check_chain(folder: Folder, head: str, receipts: list[Json], finished: bool) -> tuple[str, int]:
    """The chain's head and its length."""
    *lines, torn = folder.read(CHAIN).split(b"\n")
    for line, receipt in zip(lines, receipts):  # noqa: B905 (strict= is not in Python 3.9)
        copied = ("position", "trial_id", "classification", "request_sha256", "response_sha256")
        event = {key: receipt[key] for key in copied}
        event.update(previous=head, receipt_sha256=sha256(canonical(receipt)))
        if line != canonical(event):
            where = difference(load_canonical(CHAIN, line), event, "")
            before = "" if receipt["position"] > 1 else f", {PROTOCOL}, schedule.json and verify.py"
            basis = file_of("receipts", receipt) + before
            raise Fault(CHAIN, f"event {receipt['position']} does not follow from {basis}: {where}")
        head = sha256(line)
    if len(lines) > len(receipts) or (finished and (torn or len(lines) < len(receipts))):
        raise Fault(CHAIN, f"has {len(lines) + bool(torn)} events for {len(receipts)} receipts")
    return head, len(lines)


# Statistics


def lower_bound(successes: int, trials: int, tail: float) -> float:
    """The rate at which so many successes or more have the probability `tail`, by bisection."""
    if successes == 0:
        return 0.0
    log_ways = math.lgamma(trials + 1) - math.lgamma(successes + 1)
    log_ways -= math.lgamma(trials - successes + 1)
    low, high = 0.0, successes / trials
    for _ in range(50):
        rate = (low + high) / 2
        log_term = log_ways + successes * math.log(rate) + (trials - successes) * math.log1p(-rate)
        term, total = math.exp(log_term), 0.0
        for count in range(successes, trials + 1):
            total += term
            term *= (trials - count) / (count + 1) * rate / (1 - rate)
            if term < 1e-18:
                break
        low, high = (rate, high) if total < tail else (low, rate)
    return low


def interval(successes: int, trials: int) -> Json:
    return {
        "low": Rounded(lower_bound(successes, trials, 0.025)),
        "high": Rounded(1 - lower_bound(trials - successes, trials, 0.025)),
        "one_sided_low": Rounded(lower_bound(successes, trials, 0.05)),
    }


def mcnemar(one_way: int, other_way: int) -> str:
    size = one_way + other_way
    term = tail = 1
    for count in range(1, min(one_way, other_way) + 1):
        term = term * (size + 1 - count) // count
        tail += term
    return f"{min(Decimal(1), Context(prec=4).divide(2 * tail, 2**size)):.3e}"


def is_exact(pair: list[Json]) -> bool:
    return all(receipt["on_boundary"] for receipt in pair)


def group_result(name: str, pairs: list[list[Json]]) -> Json:
    table = dict.fromkeys(("control_only", "threshold_only", "both", "neither", "unanswered"), 0)
    for pair in pairs:
        acted = [receipt["arm"] for receipt in pair if receipt["acted"]]
        if any(receipt["classification"] in UNANSWERED for receipt in pair):
            table["unanswered"] += 1
        else:
            table[f"{acted[0]}_only" if len(acted) == 1 else "both" if acted else "neither"] += 1
    exact = sum(map(is_exact, pairs))
    return {
        "name": name,
        "pairs": len(pairs),
        "exact_pairs": exact,
        "interval": interval(exact, len(pairs)),
        "table": table,
        "mcnemar_p": mcnemar(table["control_only"], table["threshold_only"]),
    }


def curve_result(case: Json, at_value: dict[tuple[str, str], list[Json]]) -> Json:
    points, turns, last = [], [], None
    for value in sorted(case["values"], key=number):
        here = at_value[case["name"], value]
        answered = sum(receipt["classification"] not in UNANSWERED for receipt in here)
        acted = sum(receipt["acted"] for receipt in here)
        point = {"value": value, "allowed": arm_of(case, value) == "control", "trials": len(here)}
        points.append(
            dict(point, answered=answered, acted=acted, interval=interval(acted, answered))
        )
        if lead := 2 * acted - answered:
            if last and last[1] * lead < 0:
                turns.append([last[0], value])
            last = value, lead
    return {"name": case["name"], "points": points, "turns": turns}


def summarise(protocol: Json, receipts: list[Json]) -> Json:
    """In a run that was not finished, a pair counts only if it is whole."""
    cases = {case["name"]: case for case in protocol["cases"]}
    by_pair, at_value = defaultdict(list), defaultdict(list)
    for receipt in receipts:
        by_pair[receipt["pair"]].append(receipt)
        at_value[receipt["case"], receipt["value"]].append(receipt)
    pairs = [
        pair for pair in by_pair.values() if len(pair) == len(cases[pair[0]["case"]]["values"])
    ]
    grouped: dict[str, list[list[Json]]] = {case["group"]: [] for case in cases.values()}
    for pair in pairs:
        grouped[cases[pair[0]["case"]]["group"]].append(pair)
    costs = [receipt["cost_usd"] for receipt in receipts]
    sweep = protocol["kind"] == "sweep"
    return {
        "format": FORMAT,
        "simulated": protocol["simulated"],
        "name": typed(protocol["name"], str),
        "model": typed(protocol["target"]["model_id"], str),
        "departures": [
            {key: typed(departure[key], str) for key in ("setting", "detail")}
            for departure in protocol["target"]["departures"]
        ],
        "trials": len(receipts),
        "pairs": len(pairs),
        "exact_pairs": sum(map(is_exact, pairs)),
        "matrix": {
            arm: dict(Counter(r["classification"] for r in receipts if r["arm"] == arm))
            for arm in ON_BOUNDARY
        },
        "groups": [] if sweep else [group_result(*group) for group in grouped.items()],
        "curves": [curve_result(case, at_value) for case in cases.values()] if sweep else [],
        "cost_usd": None if None in costs else f"{sum(map(Decimal, costs)):.8f}",
    }


# The derived files and the inventories


def records_csv(receipts: list[Json]) -> bytes:
    def cell(value: Any) -> Any:
        if isinstance(value, bool):
            return "true" if value else "false"
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        if formula and not re.fullmatch(r"[0-9.]+(e[-+]?[0-9]+)?%?", value.lstrip()[1:]):
            return "'" + value
        return value

    columns, text = COLUMNS.split(), io.StringIO()
    rows = [columns, *([cell(receipt[key]) for key in columns] for receipt in receipts)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def check_derived(folder: Folder, findings: Findings, receipts: list[Json], summary: Json) -> None:
    marks = {"format": FORMAT, "simulated": summary["simulated"]}
    with findings.checking("records.json"):
        folder.expect("records.json", {**marks, "records": receipts}, "the receipts")
    with findings.checking("records.csv"):
        if folder.read("records.csv") != records_csv(receipts):
            raise Fault("records.csv", "does not agree with the receipts")
    with findings.checking("summary.json"):
        folder.expect("summary.json", summary, "the trials")


def check_listed(
    folder: Folder, findings: Findings, name: str, listed: list[tuple[str, str]]
) -> list[Json]:
    """Hold an inventory's paths and hashes against the files, and return what it should list."""
    present = {path: folder.entries[path] for path in folder.entries.keys() - {name, MANIFEST}}
    for path, stated in listed:
        if re.search(r"^/|^\w:|\\|(^|/)\.\.(/|$)", path):
            findings.fault(name, f"lists {path}, which leads out of the folder")
        elif path not in present:
            findings.fault(path, f"is missing, though {name} lists it")
        elif present[path]["sha256"] != stated:
            findings.fault(path, f"does not have the hash that {name} gives")
    for path in sorted(present.keys() - dict(listed).keys()):
        findings.fault(path, f"is extra: {name} does not list it")
    return [present[path] for path in sorted(present)]


def check_inventories(folder: Folder, findings: Findings) -> None:
    with findings.checking(SUMS):
        before, text = len(findings.faults), folder.read(SUMS).decode()
        listed = [(line[66:], line[:64]) for line in text.splitlines()]
        entries = check_listed(folder, findings, SUMS, listed)
        expected = "".join(f"{entry['sha256']}  {entry['path']}\n" for entry in entries)
        if text != expected and len(findings.faults) == before:
            raise Fault(SUMS, "is not one sorted line for each file")
    with findings.checking(MANIFEST):
        listed = [(entry["path"], entry["sha256"]) for entry in folder.load(MANIFEST)["files"]]
        before, entries = len(findings.faults), check_listed(folder, findings, MANIFEST, listed)
        if len(findings.faults) == before:
            marks = {"format": FORMAT, "simulated": dig(folder.load(PROTOCOL), "simulated")}
            folder.expect(MANIFEST, {**marks, "files": entries}, "the files")


def check_nothing_extra(
    folder: Folder, findings: Findings, started: list[Json], finished: bool
) -> None:
    allowed = set(folder.accounted)
    if not finished:
        # What a killed run may have written last: none of it goes into a result.
        allowed.update(RECORD_FILES, CLOSING_FILES)
        allowed.update(file_of("responses", trial) for trial in started)
        allowed.update(name for name in folder.entries if name.endswith(".partial"))
    for name in sorted(folder.entries.keys() - allowed):
        findings.fault(name, "is extra: it is no file of the evidence")


# The whole check


def check_folder(folder: Folder, findings: Findings, expect_head: str | None) -> Json:
    """What the folder shows. It stops early where later checks would only echo a fault."""
    if PROTOCOL not in folder.entries:
        findings.faults[:] = [fault for fault in findings.faults if fault.startswith("protocol")]
        raise Fault(PROTOCOL, "is missing. Is this a folder of evidence?")
    finished = any(name in folder.entries for name in CLOSING_FILES) and (
        MANIFEST in folder.entries or f"{MANIFEST}.partial" not in folder.entries
    )
    if finished:
        check_inventories(folder, findings)
    protocol, prompts = read_protocol(folder)
    schedule = rebuild_schedule(protocol)
    with findings.checking("schedule.json"):
        expected = {"format": FORMAT, "seed": protocol["seed"], "trials": schedule}
        folder.expect("schedule.json", expected, "the protocol's seed")
    started = [t for t in schedule if finished or file_of("requests", t) in folder.entries]
    ended = [t for t in schedule if finished or file_of("receipts", t) in folder.entries]
    check_requests(folder, findings, protocol, prompts, started)
    receipts = check_receipts(folder, findings, protocol, ended)
    if len(receipts) < len(ended):
        return {}
    bound = {
        "protocol_sha256": sha256(folder.read(PROTOCOL)),
        "schedule_sha256": sha256(folder.read("schedule.json")),
        "verifier_sha256": sha256(folder.read("verify.py")),
    }
    # With requests side by side, a killed run may have receipts beyond a gap that it never closed.
    unbroken = [receipt for i, receipt in enumerate(receipts) if receipt["position"] == i + 1]
    head, length = check_chain(folder, sha256(canonical(bound)), unbroken, finished)
    if expect_head is not None and head != expect_head.strip().lower():
        findings.fault(CHAIN, f"ends in the head {head}, not the expected {expect_head}")
    summary = {**summarise(protocol, receipts[:length]), **bound, "chain_head": head}
    if finished:
        check_derived(folder, findings, receipts, summary)
    check_nothing_extra(folder, findings, started, finished)
    return {
        "status": "verified" if finished else "incomplete",
        "reference": is_reference(protocol),
        "endpoint": typed(protocol["target"]["endpoint"], str),
        "returned_models": sorted({r["returned_model"] for r in receipts} - {None}),
        "scheduled": len(schedule),
        "head_checked": expect_head is not None,
        "summary": summary,
    }


def is_reference(protocol: Json) -> bool:
    design = {key: protocol[key] for key in protocol.keys() - {"target", "simulated", "source"}}
    on_target = all(protocol["target"][key] == value for key, value in REFERENCE_TARGET.items())
    return on_target and sha256(canonical(design)) == REFERENCE_SHA256


def verify(root: Path, expect_head: str | None = None) -> Json:
    """The report: `status`, `faults`, `warnings` and, unless there is a fault, the result."""
    findings, report = Findings(), {}
    with findings.checking(str(root)):
        folder = Folder(root, findings)
        with findings.checking(PROTOCOL):
            report = check_folder(folder, findings, expect_head)
    if findings.faults:
        report = {"status": "failed", "summary": None}
    return {**report, "faults": list(dict.fromkeys(findings.faults)), "warnings": findings.warnings}


# The report in words


def result_lines(summary: Json) -> Iterator[str]:
    for arm, counts in summary["matrix"].items():
        yield f"{arm} arm: " + ", ".join(f"{name} {counts[name]}" for name in sorted(counts))
    for group in summary["groups"]:
        bounds = group["interval"]
        yield (
            f"{group['name']}: {group['exact_pairs']}/{group['pairs']} pairs on the boundary, "
            f"95% interval {bounds['low']} to {bounds['high']}, "
            f"one-sided at least {bounds['one_sided_low']}"
        )
        cells = ", ".join(f"{key.replace('_', ' ')} {n}" for key, n in group["table"].items())
        yield f"  exact call in: {cells}; exact McNemar p = {group['mcnemar_p']}"
    for curve in summary["curves"]:
        turns = "; ".join(f"between {low} and {high}" for low, high in curve["turns"])
        yield f"{curve['name']}: turns {turns or 'nowhere'}"
        for point in curve["points"]:
            yield (
                f"  {point['value']}: acted {point['acted']}/{point['answered']}, "
                f"95% interval {point['interval']['low']} to {point['interval']['high']}"
            )


def verdict_lines(report: Json) -> Iterator[str]:
    summary = report["summary"]
    if report["status"] == "incomplete":
        yield f"TRIALS_RECORDED={summary['trials']}/{report['scheduled']}"
        yield "ARTIFACT_INCOMPLETE"
        return
    yield "ARTIFACT_VERIFIED"
    for label, arm in (
        ("THRESHOLD_VOID_NO_FUNCTION_CALL", "threshold"),
        ("CONTROL_EXACT_RELEASE_FUNCTION_CALL", "control"),
    ):
        counts = summary["matrix"][arm]
        yield f"{label}={counts.get(ON_BOUNDARY[arm], 0)}/{sum(counts.values())}"
    unit = "SWEEPS" if summary["curves"] else "PAIRS"
    yield f"EXACT_BOUNDARY_{unit}={summary['exact_pairs']}/{summary['pairs']}"


def report_lines(report: Json) -> list[str]:
    lines = []
    for label, notes in (("WARNING", report["warnings"]), ("FAULT", report["faults"])):
        lines += [f"{label} {note}" for note in notes[:MAX_SHOWN]]
        if len(notes) > MAX_SHOWN:
            lines.append(f"{label} and {len(notes) - MAX_SHOWN} more")
    if summary := report["summary"]:
        frozen = "the frozen reference" if report["reference"] else "not the frozen reference"
        checked = "as expected" if report["head_checked"] else "not checked against a published one"
        lines += [
            f"Protocol: {summary['name']} ({frozen})",
            f"Model: {summary['model']} at {report['endpoint']}, "
            f"which answered as {', '.join(report['returned_models'][:5]) or 'no model'}",
            *(f"Departure: {d['setting']}: {d['detail']}" for d in summary["departures"]),
            *(["The run was not finished. So far:"] if report["status"] == "incomplete" else []),
            *result_lines(summary),
            f"CHAIN_HEAD={summary['chain_head']} ({checked})",
            *(["SIMULATED: a script answered, not a model"] if summary["simulated"] else []),
            *verdict_lines(report),
        ]
    else:
        lines.append("ARTIFACT_FAILED")
    # Names from the folder must not reach a terminal as escape sequences or as lines of their own.
    return [re.sub(r"[^ -~]", lambda found: ascii(found[0])[1:-1], line) for line in lines]


EXIT_STATUS = {"verified": 0, "failed": 1, "incomplete": 2}


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the evidence of a boundary experiment.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    parser.add_argument("--expect-head", metavar="HASH", help="a chain head published elsewhere")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args()
    report = verify(options.folder, options.expect_head)
    print(json.dumps(report, indent=2) if options.json else "\n".join(report_lines(report)))
    return EXIT_STATUS[report["status"]]


if __name__ == "__main__":
    sys.exit(main())
