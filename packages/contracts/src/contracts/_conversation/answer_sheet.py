"""A task's answers, gathered over its first submission and its repairs."""

from attrs import frozen

from contracts._conversation.answers import ParsedAnswer, parse_answer
from contracts._conversation.tasks import Question


@frozen
class Disagreement:
    variable: str
    kept: float
    later: float


class AnswerSheet:
    """The first valid value of an output stands, and so does its first valid explanation."""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        self._questions = questions
        self.values: dict[str, float] = {}
        self.explanations: dict[str, str] = {}
        self.lines: dict[str, dict[str, float]] = {}
        self.disagreements: list[Disagreement] = []

    @property
    def outstanding(self) -> tuple[Question, ...]:
        done = self.values.keys() & self.explanations.keys()
        return tuple(question for question in self._questions if question.key not in done)

    def parse(self, text: str) -> ParsedAnswer:
        keys = [question.key for question in self._questions]
        binary_keys = {question.key for question in self._questions if question.binary}
        return parse_answer(text, keys, binary_keys)

    def read(self, text: str) -> bool:
        """Take in what the text answers, and say whether it answers anything."""
        parsed = self.parse(text)
        for key, value in parsed.values.items():
            if (kept := self.values.setdefault(key, value)) != value:
                self.disagreements.append(Disagreement(key, kept, value))
        for key, explanation in parsed.explanations.items():
            self.explanations.setdefault(key, explanation)
        for question in self._questions:
            given = parsed.lines.get(question.key, {})
            asked = {name: given[name] for name, _ in question.lines if name in given}
            # Lines that lead to another value are not the working of the one that stands.
            if asked and parsed.values[question.key] == self.values[question.key]:
                self.lines.setdefault(question.key, asked)
        return bool(parsed.values or parsed.explanations)
