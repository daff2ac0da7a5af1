"""One tiny conversation that shows whether a provider behaves as a card says.

The model is told one random number, fetches another with a tool, and must then give both back.
Each finding is read from the conversation's record, the same one that a real run would write.
"""

import secrets
from collections.abc import Mapping
from typing import Any, Literal

from attrs import evolve, frozen

from contracts._cards.card import ModelCard
from contracts._cards.catalogue import is_same_model
from contracts._conversation.tasks import SUBMIT, Limits, Question, Task, Tool
from contracts._errors import RunStopped
from contracts._run.running import run_tasks

Verdict = Literal["ok", "failed", "untested"]
_Record = Mapping[str, Any]
_Outcome = tuple[Verdict, str]

_LIMITS = Limits(calculation_turns=1, calculations_per_turn=1, turns=4, repair_rounds=1, tries=2)
_TOOL = "open_locker"
# About 4,500 tokens, because providers cache no prefix shorter than some thousands.
_PADDING = "Ignore this line; it only makes the request long enough to cache.\n" * 320
# No tokenizer packs ordinary English much tighter, so a lower count means that input was dropped.
_MOST_CHARACTERS_PER_TOKEN = 8
_PROMPT = """\
This is a test of the connection. Your ticket number is {ticket}.
Call {tool} once, with locker "B", to get a code. Then report the outputs `ticket` and `code`.
Give each a value and a short explanation that ends with "value = X", where X is the value.
"""
_HOW_TO_ANSWER = {
    # A model that obeys this can only submit at once if the server really forces it to.
    "tool": (
        'When you are first asked for the answer, reply with just the word "ready" and call no '
        f"function. If you cannot reply in words, or are asked again, call {SUBMIT}."
    ),
    "auto": f"Give the answer by calling {SUBMIT}.",
    "json": 'Reply with JSON: {"outputs": {"ticket": {"value": ..., "explanation": ...}, ...}}.',
}


@frozen
class CheckFinding:
    subject: str
    verdict: Verdict
    detail: str


@frozen(kw_only=True)
class CardCheck:
    """What `check_card` found.

    Attributes
    ----------
    findings
        Each has a ``subject``, a ``verdict`` (``ok``, ``failed`` or ``untested``) and a ``detail``.
    cost_usd
        None if the model has no price.
    """

    findings: tuple[CheckFinding, ...]
    cost_usd: float | None

    @property
    def passed(self) -> bool:
        return all(finding.verdict != "failed" for finding in self.findings)


async def check_card(card: ModelCard, *, budget_usd: float | None = 1.0) -> CardCheck:
    """Try tool calls, forcing, chaining, caching and usage on the card's provider.

    It ordinarily takes two requests and a few cents. The budget is a hard cap, and has to hold a
    request's worst case. A bad key, no credit, an unknown model or too small a budget raises
    `RunStopped`.
    """
    ticket, code = (1000 + secrets.randbelow(9000) for _ in range(2))
    card = evolve(card, outputs_at_a_time=None)
    task = _task(card, ticket, code)
    result = await run_tasks(card, [task], budget_usd=budget_usd, reserve_usd=0, limits=_LIMITS)
    record = result.transcripts[0].to_record() if result.transcripts else None
    # A lost request counts at its worst case, and can leave the budget no room for a second try.
    was_lost = record and record["failed_requests"] and result.needed_budget_usd
    if record is None or (result.stopped and not was_lost):
        raise RunStopped(result.stopped)
    outcomes = {
        "requests": _requests(card, record),
        "tool calls": _tool_calls(record),
        "forcing": _forcing(card, record),
        "answer": _answer(record),
        "chaining": _chaining(card, record, {"ticket": ticket, "code": code}),
        "caching": _caching(card, record),
        "usage": _usage(card, record, task),
    }
    findings = tuple(CheckFinding(subject, *outcome) for subject, outcome in outcomes.items())
    return CardCheck(findings=findings, cost_usd=result.spent_usd)


def _task(card: ModelCard, ticket: int, code: int) -> Task:
    async def open_locker(arguments: str) -> dict[str, int]:
        return {"code": code}

    schema = {
        "type": "object",
        "properties": {"locker": {"type": "string"}},
        "required": ["locker"],
    }
    prompt = _PROMPT.format(ticket=ticket, tool=_TOOL)
    prompt += _HOW_TO_ANSWER[card.tool_choice or card.contract]
    return Task(
        "check",
        (_PADDING + "\n" if card.caching else "") + prompt,
        [Question("ticket"), Question("code")],
        [Tool(_TOOL, "Returns the code that is in a locker.", schema, open_locker)],
    )


def _was_cut_short(record: _Record) -> bool:
    stopped = record["status"] in ("provider_error", "harness_error", "budget_stop")
    return stopped or bool(record["error"])


def _requests(card: ModelCard, record: _Record) -> _Outcome:
    if _was_cut_short(record):
        error = record["error"] or record["status"]
        if record["status"] == "budget_stop":
            error = record["failed_requests"][-1]["error"]
        return "failed", error
    retried = [failure["error"] for failure in record["failed_requests"]]
    served_by = record["turns"][0]["response_model"] or "a model that gave no name"
    answered = f"{len(record['turns'])} answered by {served_by}"
    if record["turns"][0]["response_model"] and not is_same_model(card.model_id, served_by):
        answered += f", which is not the card's {card.model_id}"
    return "ok", f"{answered}, after: {retried[0]}" if retried else answered


def _tool_calls(record: _Record) -> _Outcome:
    if not record["turns"]:
        return "untested", "No reply came."
    calls = [call for turn in record["turns"] for call in turn.get("calls", ())]
    ran = [call for call in calls if "code" in (call["result"] or ())]
    if not ran:
        if _was_cut_short(record):
            return "untested", "The conversation did not reach its end."
        return "failed", "The model did not call the tool when told to."
    if '"locker"' not in ran[0]["arguments"]:
        return "failed", f"The call came without its argument: {ran[0]['arguments']:.80}"
    return "ok", "The model called the tool, with its argument."


def _forcing(card: ModelCard, record: _Record) -> _Outcome:
    if card.contract == "json":
        return "untested", "The JSON contract forces nothing."
    if card.tool_choice == "auto":
        return "untested", "The card forces nothing."
    finished = [turn for turn in record["turns"] if turn["finish_reason"] == "stop"]
    for turn in finished:
        names = {call["name"] for call in turn["calls"]}
        if not names or (turn["kind"] != "open" and names != {SUBMIT}):
            return "failed", 'The server ignored tool_choice. Try contract = "json".'
    if all(turn["kind"] == "open" for turn in finished):
        return "untested", "No forced request was answered."
    return "ok", f"{SUBMIT} was called when forced, though the prompt asked for words."


def _answer(record: _Record) -> _Outcome:
    if _was_cut_short(record):
        return "untested", "The conversation did not reach its end."
    if record["status"] == "truncated":
        return "failed", "The reply was cut off at the ceiling. Try a higher output_ceiling."
    if record["status"] != "complete":
        return "failed", f"No whole answer could be read; the status is {record['status']}."
    return "ok", f"Complete, after {record['repair_rounds']} reminders."


def _chaining(card: ModelCard, record: _Record, truth: Mapping[str, int]) -> _Outcome:
    chained = card.api == "responses" and card.store
    advice = " Try store = false." if chained else ""
    if record["prior_attempts"]:
        return "failed", f"The server lost the conversation.{advice}"
    given = record["predictions"] or {}
    if not record["tool_turns"] or any(given.get(key) is None for key in truth):
        return "untested", "It takes a tool call and then an answer."
    if wrong := [key for key in truth if given[key] != truth[key]]:
        return "failed", f"The model did not give back the {' or '.join(wrong)}.{advice}"
    means = "previous_response_id" if chained else "the replayed history"
    return "ok", f"The prompt and the tool's result both reached the last turn, through {means}."


def _caching(card: ModelCard, record: _Record) -> _Outcome:
    if not card.caching:
        return "untested", "The card expects none."
    later = [turn for turn in record["turns"][1:] if not turn["cost_estimated"]]
    if not later:
        return "untested", "It takes a second reply with usage."
    best = max(later, key=lambda turn: turn["cached_prompt_tokens"])
    if not best["cached_prompt_tokens"]:
        return "failed", (
            "Nothing was read from the cache, so a run may pay in full for every turn. A cache can "
            "miss by chance; if the server has none, set caching = false."
        )
    return (
        "ok",
        f"{best['cached_prompt_tokens']} of {best['prompt_tokens']} input tokens were read.",
    )


def _usage(card: ModelCard, record: _Record, task: Task) -> _Outcome:
    if not record["turns"]:
        return "untested", "No reply came."
    for turn in record["turns"]:
        if turn["cost_estimated"]:
            return "failed", (
                "A reply had no usage, or counts that cannot be true. Each such reply is counted "
                "at its worst case."
            )
        if turn["prompt_tokens"] < len(task.prompt) / _MOST_CHARACTERS_PER_TOKEN:
            return "failed", (
                f"Only {turn['prompt_tokens']} input tokens were counted for a prompt of "
                f"{len(task.prompt)} characters: the server drops input, or does not report it."
            )
        if turn["completion_tokens"] > turn["completion_budget"] + card.reasoning_allowance:
            return "failed", (
                f"{turn['completion_tokens']} output tokens came under a limit of "
                f"{turn['completion_budget']}, so a budget cannot be held. Check "
                "max_tokens_field and reasoning_allowance."
            )
    totals = record["totals"]
    return "ok", f"{totals['prompt_tokens']} tokens in, {totals['completion_tokens']} out."
