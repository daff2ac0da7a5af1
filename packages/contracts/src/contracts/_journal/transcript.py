"""What happened in one task, and its record in PolicyBench's layout."""

import hashlib
import pickle
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import asdict, field, frozen

from contracts._conversation.machine import Conversation, Turn
from contracts._conversation.messages import CallResult, HistoryEntry, ModelReply, Usage, UserText
from contracts._journal.events import STANDING
from contracts._journal.progress import Attempt, Progress
from contracts._journal.reading import total_cost
from contracts._providers.json_values import as_text

RECORD_FORMAT = 1
_TOKEN_FIELDS = {
    "prompt_tokens": "prompt",
    "completion_tokens": "completion",
    "reasoning_tokens": "reasoning",
    "cached_prompt_tokens": "cache_read",
    "cache_write_prompt_tokens": "cache_write",
}


@frozen(kw_only=True)
class Transcript:
    """How a task ended. `run_tasks` makes these.

    Attributes
    ----------
    status
        The model's doing: ``complete``, ``incomplete``, ``turn_limit``, ``truncated``, ``refused``,
        ``context_overflow``. Not its doing: ``provider_error``, ``budget_stop``, ``harness_error``.
    error
        What the provider or the harness said, where that ended the task.
    predictions, explanations
        By question key, for the questions that got one.
    cost_usd
        All that the task cost, with unsettled requests and abandoned attempts; None with no price.
    """

    task_id: str
    status: str
    error: str | None
    predictions: Mapping[str, float] = field(hash=False)
    explanations: Mapping[str, str] = field(hash=False)
    cost_usd: float | None
    _progress: Progress = field(repr=False, eq=False)
    _record_fields: Mapping[str, Any] = field(repr=False, eq=False)

    @property
    def stands(self) -> bool:
        """Whether the outcome is the model's own. If not, the next start takes the task up."""
        return self.status in STANDING

    @property
    def lines(self) -> Mapping[str, Mapping[str, float]]:
        """By question key, those of its `lines` that the answer gave."""
        parts = self._progress.attempt.parts
        return {key: lines for part in parts for key, lines in part.answers.lines.items()}

    @property
    def served_models(self) -> set[str]:
        """The names that the server gave to the model that replied."""
        replies = (event.reply for event in self._progress.attempt.replies)
        return {reply.model for reply in replies if reply.model}

    def to_record(self) -> dict[str, Any]:
        """The whole record in PolicyBench's layout, ready for JSON, with the run's own fields."""
        # A copy for the caller to change, made many times as fast as by `deepcopy`.
        record: dict[str, Any] = pickle.loads(pickle.dumps(record_of(self)))
        return record


def transcript_of(progress: Progress, record_fields: Mapping[str, Any]) -> Transcript:
    """The transcript of a task that has begun, as far as it has got."""
    status, halt = progress.status, progress.attempt.halt
    error = halt.error if halt else None
    sheets = [part.answers for part in progress.attempt.parts]
    return Transcript(
        task_id=progress.task.id,
        status=status or "harness_error",
        error=error if status else "The run stopped in mid-conversation.",
        predictions={key: value for sheet in sheets for key, value in sheet.values.items()},
        explanations={key: text for sheet in sheets for key, text in sheet.explanations.items()},
        cost_usd=total_cost(map(_cost, progress.attempts)),
        progress=progress,
        record_fields=record_fields,
    )


def record_of(transcript: Transcript) -> dict[str, Any]:
    """The record, for writing or comparing at once: it shares its parts with the conversation."""
    progress, predictions = transcript._progress, transcript.predictions
    card, task, reopened = progress.card, progress.task, progress.reopened
    *earlier, attempt = progress.attempts
    parts, turns = attempt.parts, _turns(attempt)
    keys = [question.key for question in task.questions]
    # No reply names its server in a journal of an earlier release, whose records lack the domains.
    search = task.web_search if any(attempt.servers) else None
    return {
        "format": RECORD_FORMAT,
        "scenario_id": task.id,
        "model": card.name,
        # The layout's names for a run with tools and for one without.
        "arm": "pe" if task.tools else "none",
        **transcript._record_fields,
        "api": card.api,
        "contract": card.contract,
        "tools": [tool.name for tool in task.tools],
        "variables": keys,
        "board_prompt_sha256": _sha256(task.prompt),
        "tool_notice_sha256": _sha256(task.notice) if task.notice else None,
        "status": transcript.status,
        "error": transcript.error,
        **({"reopened": reopened} if reopened and not transcript.stands else {}),
        "predictions": {key: predictions.get(key) for key in keys} if predictions else None,
        "explanations": transcript.explanations,
        **({"lines": transcript.lines} if any(each.lines for each in task.questions) else {}),
        **({"searches": _searches(attempt)} if task.web_search else {}),
        **({"blocked_domains": list(search.blocked_domains)} if search else {}),
        "repair_disagreements": [each for part in parts for each in part.answers.disagreements],
        "tool_turns": sum(part.tool_turns for part in parts),
        "cap_hit": any(part.cap_hit for part in parts),
        "repair_rounds": sum(part.reminders for part in parts),
        **({"parts": list(map(_part, parts))} if attempt.is_in_parts else {}),
        "wall_seconds": round(attempt.wall_seconds, 3),
        "totals": _totals(attempt, turns),
        "turns": turns,
        "failed_requests": [
            {"kind": f.kind, "error": f.message, "cost_usd": f.cost_usd, "unsettled": f.unsettled}
            for f in attempt.failures
        ],
        "prior_attempts": [
            {
                "status": each.status or "provider_error",
                "error": _why_abandoned(each),
                "totals": _totals(each, _turns(each)),
            }
            for each in earlier
        ],
        "messages": [_message(entry) for part in parts for entry in part.history],
    }


def _why_abandoned(attempt: Attempt) -> str | None:
    if attempt.is_void and attempt.halt:
        return attempt.halt.error
    return attempt.failures[-1].message if attempt.failures else None


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _cost(attempt: Attempt) -> float | None:
    costs = [each.cost_usd for each in attempt.replies]
    return total_cost(costs + [each.cost_usd for each in attempt.failures])


def _tokens(usage: Usage | None) -> dict[str, int | None]:
    known = usage is not None and not usage.estimated
    return {name: getattr(usage, own) if known else None for name, own in _TOKEN_FIELDS.items()}


def _part(part: Conversation) -> dict[str, Any]:
    """`turns` and `messages` count those of the record's that are this part's."""
    return {
        "variables": [question.key for question in part.answers.questions],
        "status": part.status,
        "cap_hit": part.cap_hit,
        "turns": len(part.turns),
        "messages": len(part.history),
    }


def _indexed(attempt: Attempt) -> Iterator[tuple[int, Turn]]:
    """Every turn, with an index that runs on from part to part."""
    before = 0
    for part in attempt.parts:
        yield from ((before + turn.index, turn) for turn in part.turns)
        before += part.turns[-1].index + 1 if part.turns else 0


def _turns(attempt: Attempt) -> list[dict[str, Any]]:
    records = []
    for number, (index, turn) in enumerate(_indexed(attempt)):
        reply, event = turn.reply, attempt.replies[number]
        record: dict[str, Any] = {
            "index": index,
            "kind": turn.kind,
            "completion_budget": turn.max_tokens,
            "finish_reason": reply.finish,
            "provider_finish_reason": reply.provider_finish,
            "content": reply.text or None,
            "response_id": reply.response_id,
            "response_model": reply.model,
            "latency_seconds": event.seconds,
            **_tokens(reply.usage),
            "total_cost_usd": event.cost_usd,
            "cost_estimated": reply.usage is None or reply.usage.estimated,
        }
        if reply.provider:
            record["provider"] = reply.provider
        if server := attempt.servers[number]:
            record["server"] = server
        if reply.reasoning:
            record["reasoning_content"] = reply.reasoning
        if reply.usage and reply.usage.searches:
            record["web_searches"] = reply.usage.searches
        if turn.continued:
            record["paused_and_continued"] = True
        if turn.discarded:
            record["truncated_and_retried"] = True
        else:
            record["calls"] = _calls(attempt, number, turn)
        records.append(record)
    return records


def _searches(attempt: Attempt) -> list[dict[str, Any]]:
    return [
        {"turn": index, "queries": [*found.queries], "sources": [*map(asdict, found.sources)]}
        for index, turn in _indexed(attempt)
        for found in turn.reply.searches
    ]


def _calls(attempt: Attempt, number: int, turn: Turn) -> list[dict[str, Any]]:
    submits = attempt.conversation.submits
    records = []
    for position, call in enumerate(turn.reply.calls):
        record = {
            "name": call.name,
            "arguments": call.arguments,
            "result": turn.results.get(position),
            "tool_latency_seconds": attempt.tool_seconds.get((number, position), 0.0),
        }
        if submits(call):
            record["ignored_calls"] = sum(not submits(other) for other in turn.reply.calls)
        records.append(record)
    return records


def _totals(attempt: Attempt, turns: list[dict[str, Any]]) -> dict[str, Any]:
    results = [
        call["result"]
        for turn in turns
        for call in turn.get("calls", ())
        if call["result"] is not None and "ignored_calls" not in call
    ]
    errors = [str(result["error"]) for result in results if "error" in result]
    retries = sum("truncated_and_retried" in turn for turn in turns)
    pauses = sum("paused_and_continued" in turn for turn in turns)
    searches = sum(turn.get("web_searches", 0) for turn in turns)
    return {
        **({"web_searches": searches, "continuations": pauses} if searches or pauses else {}),
        "model_turns": len(turns) - retries - pauses,
        "truncation_retries": retries,
        "tool_calls": len(results),
        "tool_errors": len(errors),
        "tool_error_kinds": sorted(set(errors)),
        **{name: sum(turn[name] or 0 for turn in turns) for name in _TOKEN_FIELDS},
        "cost_usd": _cost(attempt),
        "estimated_cost_usd": total_cost(t["total_cost_usd"] for t in turns if t["cost_estimated"]),
        "unsettled_cost_usd": total_cost(f.cost_usd for f in attempt.failures if f.unsettled),
        "failed_requests": len(attempt.failures),
        "malformed_replies": sum(turn["finish_reason"] == "malformed_call" for turn in turns),
        "model_seconds": round(sum(each.seconds for each in attempt.replies), 3),
        "tool_seconds": round(sum(attempt.tool_seconds.values()), 3),
    }


def _message(entry: HistoryEntry) -> dict[str, Any]:
    """The history in one shape for every API: that of Chat Completions."""
    match entry:
        case UserText(text):
            return {"role": "user", "content": text}
        case CallResult(call, result):
            answers = {"tool_call_id": call.id, "name": call.name}
            return {"role": "tool", **answers, "content": as_text(result)}
        case ModelReply():
            calls = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in entry.calls
            ]
            message = {"role": "assistant", "content": entry.text or None}
            return {**message, "tool_calls": calls} if calls else message
