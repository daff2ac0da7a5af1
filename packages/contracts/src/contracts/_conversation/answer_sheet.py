"""A task's answers, gathered over its first submission and its repairs."""

from attrs import frozen

from contracts._conversation.answers import parse_answer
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
        self.disagreements: list[Disagreement] = []

    @property
    def outstanding(self) -> tuple[Question, ...]:
        done = self.values.keys() & self.explanations.keys()
        return tuple(question for question in self._questions if question.key not in done)

    def read(self, text: str) -> bool:
        """Take in what the text answers, and say whether it answers anything."""
        keys = [question.key for question in self._questions]
        binary_keys = {question.key for question in self._questions if question.binary}
        parsed = parse_answer(text, keys, binary_keys)
        for key, value in parsed.values.items():
            if (kept := self.values.setdefault(key, value)) != value:
                self.disagreements.append(Disagreement(key, kept, value))
        for key, explanation in parsed.explanations.items():
            self.explanations.setdefault(key, explanation)
        return bool(parsed.values or parsed.explanations)
