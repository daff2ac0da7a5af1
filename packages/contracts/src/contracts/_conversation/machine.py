"""The conversation: one state machine for every provider, with no I/O and no clock.

At any moment it has ended (`status`), awaits tool results (`pending`), or has a `request` to
send. It is a pure function of the replies and results that it was given, so feeding it a journal
brings it back to where a crashed run left off.

A reply that is cut off below the ceiling is discarded, and the request is repeated at the ceiling.
One that the server paused in a web search goes back as it is, to be continued. One that
it paused at its limit for a request is asked for again, with the token that continues it.
Any other reply spends a turn, and the first case that fits applies:

1. It submits: read the answer. Calls beside it do not run.
2. It calls tools when the answer is due: none runs.
3. It calls tools: a calculation turn.
4. No call was required of it, and its text holds some of the answer: read it.
5. Anything else: nudge. If it searched the web, the turn counts toward the cap.

Every call that enters the history is followed by its one result before any user text, and the
history only grows, because providers reject anything else.
"""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import define, evolve, field

from contracts._cards.card import ModelCard
from contracts._conversation import wording
from contracts._conversation.answer_sheet import AnswerSheet
from contracts._conversation.messages import (
    CallResult,
    Function,
    HistoryEntry,
    ModelReply,
    ToolCall,
    TurnRequest,
    UserText,
)
from contracts._conversation.tasks import SUBMIT, Limits, Task

Ending = Literal["complete", "incomplete", "turn_limit", "truncated", "refused", "context_overflow"]
# Records call the turn after a reminder "repair", as PolicyBench's do.
TurnKind = Literal["open", "forced_answer", "repair"]

MOST_CONTINUATIONS = 3


@define
class Turn:
    index: int
    kind: TurnKind
    max_tokens: int
    reply: ModelReply
    discarded: bool = False
    continued: bool = False
    # By the call's position in the reply: not every API gives its calls ids.
    results: dict[int, Mapping[str, Any]] = field(factory=dict)


class Conversation:
    def __init__(self, card: ModelCard, task: Task, limits: Limits) -> None:
        self._card, self._task, self._limits = card, task, limits
        self._tools = tuple(Function(t.name, t.description, t.parameters) for t in task.tools)
        self._max_tokens = card.output_budget
        self._hops: tuple[ModelReply, ...] = ()
        self._turns_spent = self._search_turns = self._continuations = 0
        opening = f"{task.prompt}\n\n{task.notice}" if task.notice else task.prompt
        self.history: list[HistoryEntry] = [UserText(opening)]
        self.turns: list[Turn] = []
        self.answers = AnswerSheet(task.questions)
        self.pending: dict[int, ToolCall] = {}
        self.tool_turns = 0
        self.reminders = 0
        self.status: Ending | None = None

    @property
    def cap_hit(self) -> bool:
        return self.tool_turns + self._search_turns >= self._limits.calculation_turns

    @property
    def has_spoken(self) -> bool:
        return any(isinstance(entry, ModelReply) for entry in self.history)

    def request(self) -> TurnRequest:
        by_tool = self._card.contract == "tool"
        functions = opening = self._tools
        if by_tool:
            opening = (*self._tools, wording.submit_function(self._task.questions))
            functions = (*self._tools, wording.submit_function(self.answers.outstanding))
        # In JSON mode a server either refuses tools or silently keeps the model from calling them.
        json_only = self._card.json_mode and self._answer_is_due and not self._task.web_search
        return TurnRequest(
            history=tuple(self.history),
            functions=() if json_only else functions,
            opening_functions=opening,
            must_call=self._must_call,
            forced=SUBMIT if self._must_call and self._answer_is_due else None,
            max_tokens=self._max_tokens,
            json_only=json_only,
            web_search=self._task.web_search,
            hops=self._hops,
        )

    def receive(self, reply: ModelReply) -> None:
        if self.status or self.pending:
            raise ValueError("a reply where no request was due")
        turn = Turn(self._turns_spent, self._kind, self._max_tokens, reply)
        self.turns.append(turn)
        if reply.continuation:
            turn.continued = True
            self._hops += (reply,)
            return
        reply, self._hops = _with_all_its_output(reply, self._hops), ()
        if reply.finish == "length" and self._max_tokens < self._card.output_ceiling:
            turn.discarded = True
            self._max_tokens = self._retry_budget()
            return
        self._max_tokens = self._card.output_budget
        is_paused = reply.finish == "paused" and not reply.calls
        if is_paused and self._continuations < MOST_CONTINUATIONS:
            turn.continued = True
            self._continuations += 1
            self.history.append(reply)
            return
        self._turns_spent += 1
        self._continuations = 0
        if reply.finish == "length":
            self._keep_what_is_complete(reply)
        elif reply.finish == "content_filter":
            self.status = "refused"
        elif reply.finish == "malformed_call" or _is_empty(reply):
            self._nudge()
        else:
            self.history.append(reply)
            self._act_on(turn)
        self._check_turn_limit()

    def receive_result(self, position: int, result: Mapping[str, Any]) -> None:
        """The results of a turn's `pending` calls may come in any order."""
        if self.pending.pop(position, None) is None:
            raise ValueError("a result where no call was waiting")
        self.turns[-1].results[position] = result
        if not self.pending:
            self._end_calculation_turn(self.turns[-1])
            self._check_turn_limit()

    def change_output_budget(self, card: ModelCard) -> None:
        """Go on under a card that differs only in its output budget and ceiling."""
        self._card = card
        repeating = bool(self.turns) and self.turns[-1].discarded
        if not self._hops:
            self._max_tokens = self._retry_budget() if repeating else card.output_budget

    def submits(self, call: ToolCall) -> bool:
        return self._card.contract == "tool" and call.name == SUBMIT

    def answer_texts(self, reply: ModelReply) -> list[str]:
        """The parts of a reply in which the contract looks for an answer."""
        submitted = [call.arguments for call in reply.calls if self.submits(call)]
        return submitted if submitted or self._must_call else [reply.text]

    @property
    def _must_call(self) -> bool:
        return self._card.contract == "tool" and self._card.tool_choice != "auto"

    @property
    def _kind(self) -> TurnKind:
        if self.reminders:
            return "repair"
        forced_from_the_start = self._must_call and not self._has_means
        return "forced_answer" if self.cap_hit or forced_from_the_start else "open"

    @property
    def _answer_is_due(self) -> bool:
        is_reminded_by_tool = self._card.contract == "tool" and self.reminders > 0
        return self.cap_hit or is_reminded_by_tool or not self._has_means

    @property
    def _has_means(self) -> bool:
        return bool(self._tools or self._task.web_search)

    def _retry_budget(self) -> int:
        return self._card.output_ceiling

    def _keep_what_is_complete(self, reply: ModelReply) -> None:
        is_apart = bool(reply.reasoning or (reply.usage and reply.usage.reasoning))
        for text in self.answer_texts(reply):
            self.answers.read_cut_off(text, follows_reasoning=is_apart)
        self.status = "truncated"

    def _act_on(self, turn: Turn) -> None:
        calls = turn.reply.calls
        if any(map(self.submits, calls)):
            self._take_submission(turn)
        elif calls and self._answer_is_due:
            refusal = wording.answer_is_due(self._card.contract)
            turn.results = dict.fromkeys(range(len(calls)), refusal)
            self._answer_calls(turn)
        elif calls:
            self._begin_calculation_turn(turn)
        elif not self._must_call and self.answers.read(turn.reply.text):
            self._judge_answers()
        else:
            self._search_turns += bool(turn.reply.searches)
            self._nudge()

    def _take_submission(self, turn: Turn) -> None:
        for position, call in enumerate(turn.reply.calls):
            if self.submits(call):
                self.answers.read(call.arguments)
                turn.results[position] = wording.RECEIVED
            else:
                turn.results[position] = wording.beside_an_answer()
        self._answer_calls(turn)
        self._judge_answers()

    def _begin_calculation_turn(self, turn: Turn) -> None:
        self.tool_turns += 1
        names = [tool.name for tool in self._tools]
        for position, call in enumerate(turn.reply.calls):
            if call.name not in names:
                offered = [*names, SUBMIT] if self._card.contract == "tool" else names
                turn.results[position] = wording.unknown_function(offered)
            elif len(self.pending) < self._limits.calculations_per_turn:
                self.pending[position] = call
            else:
                turn.results[position] = wording.too_many_calls(len(self.pending))
        if not self.pending:
            self._end_calculation_turn(turn)

    def _end_calculation_turn(self, turn: Turn) -> None:
        self._answer_calls(turn)
        if self.cap_hit:
            self._say(wording.cap_reached(self._card.contract))

    def _answer_calls(self, turn: Turn) -> None:
        for position, call in enumerate(turn.reply.calls):
            self.history.append(CallResult(call, turn.results[position]))

    def _judge_answers(self) -> None:
        if not (outstanding := self.answers.outstanding):
            self.status = "complete"
        elif self.reminders >= self._limits.repair_rounds:
            self.status = "incomplete"
        elif self._turns_spent < self._limits.turns:
            self.reminders += 1
            self._say(wording.reminder(self._card.contract, outstanding))

    def _nudge(self) -> None:
        self._say(wording.nudge(self._card.contract, self.answers.outstanding))

    def _say(self, text: str) -> None:
        if self._turns_spent < self._limits.turns:
            self.history.append(UserText(text))

    def _check_turn_limit(self) -> None:
        if not self.status and not self.pending and self._turns_spent >= self._limits.turns:
            self.status = "turn_limit"


def _with_all_its_output(reply: ModelReply, hops: tuple[ModelReply, ...]) -> ModelReply:
    """The reply with the output tokens of all its hops, which later requests read again."""
    if not (hops and reply.usage):
        return reply
    counts = [each.usage for each in (*hops, reply) if each.usage]
    completion, reasoning = sum(c.completion for c in counts), sum(c.reasoning for c in counts)
    return evolve(reply, usage=evolve(reply.usage, completion=completion, reasoning=reasoning))


def _is_empty(reply: ModelReply) -> bool:
    return not (reply.calls or reply.text.strip() or reply.searches)
