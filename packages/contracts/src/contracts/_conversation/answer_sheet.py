"""A task's answers, gathered over its first submission and the reminders after it."""

from typing import Any

from contracts._conversation.answers import ParsedAnswer, is_json_alone, parse_answer
from contracts._conversation.tasks import Question


class AnswerSheet:
    """The model's last value for each output, with the explanation and lines that lead to it."""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        self.questions = questions
        self.values: dict[str, float] = {}
        self.explanations: dict[str, str] = {}
        self.lines: dict[str, dict[str, float]] = {}
        self.disagreements: list[dict[str, Any]] = []

    @property
    def outstanding(self) -> tuple[Question, ...]:
        done = self.values.keys() & self.explanations.keys()
        return tuple(question for question in self.questions if question.key not in done)

    def parse(self, text: str) -> ParsedAnswer:
        keys = [question.key for question in self.questions]
        binary_keys = {question.key for question in self.questions if question.binary}
        return parse_answer(text, keys, binary_keys)

    def read(self, text: str) -> bool:
        """Take in what the text answers, and say whether it answers anything."""
        parsed = self.parse(text)
        changed = {k: v for k, v in parsed.values.items() if self.values.get(k, v) != v}
        for key, value in changed.items():
            self.disagreements.append({"variable": key, "kept": value, "earlier": self.values[key]})
        for key in (*changed, *parsed.unclear):
            for table in (self.values, self.explanations, self.lines):
                table.pop(key, None)
        self.values |= parsed.values
        self.explanations |= parsed.explanations
        self.lines |= self.asked_lines(parsed)
        return bool(parsed.values or parsed.explanations or parsed.unclear)

    def read_cut_off(self, text: str, *, follows_reasoning: bool) -> None:
        """Take in a text that broke off, if it is known to be the answer.

        A server may leave reasoning in the text with no opening mark, and drafts in that.
        """
        if follows_reasoning or is_json_alone(text):
            self.read(text)

    def asked_lines(self, parsed: ParsedAnswer) -> dict[str, dict[str, float]]:
        lines = {}
        for question in self.questions:
            given = parsed.lines.get(question.key, {})
            if asked := {name: given[name] for name, _ in question.lines if name in given}:
                lines[question.key] = asked
        return lines
