"""Reading what earlier releases stored.

The first release's journal holds only a hash of each task, and nothing of whose run it is. Both
are taken from the files beside it, and a replay checks each task against its hash.

Journals are replayed by the rules under which they were written, so that what was paid for stays as
it was. `look_again` then says which of their outcomes cannot stand under today's.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from attrs import evolve

from contracts._cards.card import ModelCard
from contracts._conversation.answer_sheet import AnswerSheet
from contracts._conversation.answers import ParsedAnswer, parse_entries, statements
from contracts._conversation.loose_json import Object, Value
from contracts._conversation.machine import Conversation, Turn
from contracts._conversation.messages import ModelReply, Usage
from contracts._conversation.reasoning import split_reasoning
from contracts._conversation.tasks import Question, Task, Tool, never_run
from contracts._errors import ContractsError
from contracts._journal.events import Halted
from contracts._journal.progress import Progress
from contracts._prices.rates import SEARCH_FEES, Service, rates_for
from contracts._providers.faults import Complaint, classify
from contracts._providers.formats.adapter import FailureInReply, Reading
from contracts._providers.outgoing import Outgoing
from contracts._providers.signs import ending_of
from contracts._providers.verdict import judge

Json = Mapping[str, Any]

# The first release had no JSON mode.
USUAL_SETTINGS = {"json_mode": False}
_STORED_ERROR = re.compile(r"HTTP (\d+)(?: ([^:]+))?: ?(.*)", re.DOTALL)


def record_fields_of(records: Iterable[Json], manifest: Json) -> dict[str, Any]:
    source = manifest or next(filter(None, records), {})
    names = ("model", "arm", "label", "simulated", "prompt_source")
    return {name: source[name] for name in names if name in source}


def tasks_of(records: Iterable[Json], manifest: Json) -> Iterator[Task]:
    for record in records:
        with suppress(LookupError, TypeError, AttributeError, ContractsError):
            prompt, notice = record["messages"][0]["content"], ""
            if record["tool_notice_sha256"]:
                prompt, _, notice = prompt.rpartition("\n\n")
            # In that release an output was a yes or a no just when its name ended so.
            questions = [Question(key, key.endswith("_eligible")) for key in record["variables"]]
            tools = [Tool(run=never_run, **tool) for tool in manifest.get("tools", ())]
            yield Task(record["scenario_id"], prompt, questions, tools, notice)


def cost_in_format_1(card: ModelCard, usage: Usage, at: float) -> float | None:
    """What a journal of format 1 counted for a reply.

    It knew one fee for a search on each API, and no surcharge on a card's own prices.
    """
    if (rates := rates_for(card)) is None:
        return None
    served = Service(usage.service_tier)
    if card.prices:
        usage = evolve(usage, cache_write_for_an_hour=0)
    if card.prices or rates.unpriced(served):
        served = Service()
    fees = (card.request_fee_usd or 0.0) + usage.searches * SEARCH_FEES[card.api]
    return max(rates.of_tokens(usage, at, served) + fees, usage.stated_usd or 0.0)


class FirstWordSheet(AnswerSheet):
    """Answers as the first two releases read them: an output's first value stood."""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        super().__init__(questions)
        self.as_read_now = AnswerSheet(questions)

    def parse(self, text: str) -> ParsedAnswer:
        found = list(statements(text, [question.key for question in self.questions]))
        wrapped = [entry for each in found for entry in each.wrapped]
        counted = (each for each in found if each.wrapped or each.is_stray or not wrapped)
        first: dict[str, Value] = {}
        for key, entry in wrapped + [entry for each in counted for entry in each.others]:
            first.setdefault(key, _first_of_each(entry))
        return parse_entries(first, [each.key for each in self.questions if each.binary])

    def read(self, text: str) -> bool:
        self.as_read_now.read(text)
        return self._read_as_then(text)

    def read_cut_off(self, text: str, *, follows_reasoning: bool) -> None:
        self.as_read_now.read_cut_off(text, follows_reasoning=follows_reasoning)
        self._read_as_then(text)

    def to_go_on_with(self) -> AnswerSheet:
        """What was read so far, on a sheet that reads later replies by today's rule."""
        sheet = AnswerSheet(self.questions)
        sheet.values, sheet.explanations, sheet.lines = self.values, self.explanations, self.lines
        sheet.disagreements = self.disagreements
        return sheet

    def _read_as_then(self, text: str) -> bool:
        parsed = self.parse(text)
        for key, value in parsed.values.items():
            if (kept := self.values.setdefault(key, value)) != value:
                self.disagreements.append({"variable": key, "kept": kept, "later": value})
        for key, explanation in parsed.explanations.items():
            self.explanations.setdefault(key, explanation)
        for key, lines in self.asked_lines(parsed).items():
            if parsed.values[key] == self.values[key]:
                self.lines.setdefault(key, lines)
        return bool(parsed.values or parsed.explanations)


def _first_of_each(entry: Value) -> Value:
    if not isinstance(entry, Object):
        return entry
    members: dict[str, Value] = {}
    for name, value in entry.members:
        members.setdefault(name, _first_of_each(value))
    return Object(tuple(members.items()), entry.closed)


def read_as_stored(progress: Progress) -> None:
    """Have a task's latest conversation read answers as the release that began it did."""
    if not (conversation := progress.attempt.conversation).turns:
        conversation.answers = FirstWordSheet(progress.task.questions)


def look_again(progress: Progress, edition: int) -> None:
    """Judge an attempt of an earlier release by what is recognised now."""
    attempt = progress.attempt
    failure = attempt.failures[-1] if attempt.failures and attempt.halt else None
    if reason := why_not_the_models(attempt.conversation):
        attempt.is_void = True
    elif failure and failure.kind == "context_overflow" and attempt.size_to_lower:
        reason = "The card asked for more than the model's window holds."
    elif failure and progress.stands and edition == 1:
        reason = why_not_the_models_error(failure.kind, failure.message)
    if reason:
        progress.reopened = reason
        attempt.halt = Halted(task=progress.task.id, status="provider_error", error=reason)
    sheet = attempt.conversation.answers
    if isinstance(sheet, FirstWordSheet) and not (attempt.is_void or progress.stands):
        attempt.conversation.answers = sheet.to_go_on_with()


def why_not_the_models(conversation: Conversation) -> str | None:
    """Why a conversation of an earlier release cannot be scored or built on, if it cannot."""
    sheet = conversation.answers
    replies = [turn.reply for turn in conversation.turns if not turn.discarded]
    if any(_holds_a_draft(conversation, reply) for reply in replies):
        return "A draft in the model's reasoning was read as its answer."
    if isinstance(sheet, FirstWordSheet) and sheet.values != sheet.as_read_now.values:
        return "A value that was not the model's last word was read as its answer."
    # A whole answer is the model's own, whatever the server did on the way to it.
    for turn in conversation.turns if conversation.status != "complete" else ():
        if _has_the_servers_ending(turn.reply) or _is_judged_otherwise(conversation, turn):
            said = turn.reply.provider_finish or "with nothing in it"
            return f"The server ended a reply ({said}), and that was counted against the model."
    return None


def why_not_the_models_error(kind: str, message: str) -> str | None:
    """Why an error that the first release laid to the model was the server's, if it was."""
    if kind in ("context_overflow", "refused") and (stored := _STORED_ERROR.fullmatch(message)):
        complaint = Complaint.of(int(stored[1]), {"code": stored[2], "message": stored[3]})
        if classify(complaint) != kind:
            return f"The server's error was taken for the model's doing. {message}"
    return None


def _has_the_servers_ending(reply: ModelReply) -> bool:
    word = reply.provider_finish
    if word is None:
        return not (reply.text or reply.calls)
    # "incomplete" was stored where a reply filled its limit and the server gave no reason.
    return ending_of(word) in (None, "failed") and not word.startswith(("HTTP ", "incomplete"))


def _is_judged_otherwise(conversation: Conversation, turn: Turn) -> bool:
    reply, usage = turn.reply, turn.reply.usage
    if turn.discarded or not usage or usage.estimated or reply.provider_finish == "incomplete":
        return False
    request = conversation.request()
    outgoing = Outgoing(
        body=b"",
        input_tokens=usage.prompt,
        output_tokens=usage.completion,
        searches=bool(request.web_search),
        max_tokens=turn.max_tokens,
        least_input_tokens=0,
        timeout_seconds=0,
        limit_field="",
        functions=tuple(function.name for function in request.opening_functions),
    )
    try:
        return judge(Reading(reply, gives_no_endings=not reply.provider_finish), outgoing) != reply
    except FailureInReply:
        return True


def _holds_a_draft(conversation: Conversation, reply: ModelReply) -> bool:
    parse = conversation.answers.parse
    for text in conversation.answer_texts(reply):
        reasoning, rest = split_reasoning(text)
        if reasoning and parse(text).values != parse(rest).values:
            return True
    return False
