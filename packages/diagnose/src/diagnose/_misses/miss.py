"""A miss with its evidence, and a household's misses together."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import attrs

from diagnose._differences.differences import Blame, Difference
from diagnose._differences.side_by_side import ComparedFact
from diagnose._explanations.marking import Follows, Kind, Marking
from diagnose._protocols import Output, Values
from diagnose._repairs.attribution import Attribution
from diagnose._scores.hits import hits
from diagnose._wording import amount

Category = Literal[
    "no_answer",
    "tool_error_or_cap",
    "wrong_variable_or_period",
    "answer_differs_from_tool",
    "wrong_input_mapping",
    "engine_differs_from_reference",
    "answered_without_tool",
    "change_ignored",
    "wrong_parameter",
    "wrong_parameter_value",
]


@attrs.frozen(kw_only=True)
class CallEvidence:
    """What a model's calls of the calculator show about one miss. It is empty if there were none.

    One call is the evidence. `answering_call` is its index in `Record.calculations`, and
    `answering_call_role` says why it was chosen. The model entered `situation` there, which is not
    stored, and got `tool_value`. `differences` are from the true household, `comparison` sets the
    two side by side, and `misreadings` say where the engine read an input otherwise than it was
    meant.

    Where the answer was not copied from that call, `submitted_matches` names the results that equal
    it, and `read_instead` the one that the model probably read. `board_output_on_situation` and
    `holding_board_values` are the output on that call and on each call that holds the answer;
    `ambiguous` says that they split. Where every call failed, `mistakes` says why.
    """

    answering_call: int | None = None
    answering_call_role: str | None = None
    situation: Mapping[str, Any] | None = attrs.field(default=None, repr=False, eq=False)
    tool_value: float | None = None
    differences: tuple[Difference, ...] = ()
    comparison: tuple[ComparedFact, ...] = attrs.field(default=(), repr=False)
    misreadings: tuple[str, ...] = ()

    submitted_matches: list[str] | None = None
    read_instead: str | None = None
    board_output_on_situation: float | None = None
    holding_board_values: list[float | None] | None = None
    ambiguous: bool = False
    mistakes: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class Part:
    """One thing that went wrong in a miss.

    `cause` is the same wherever the same thing goes wrong. In words it is `subject` and then `how`,
    as in "age left out". The `fraction`s of a miss's parts sum to 1. `effect` is what the part
    adds to the gap, where that is known. `kind` and `provision` are empty where the miss is not
    explained.
    """

    cause: str
    blame: Blame
    subject: str
    how: str = ""
    fraction: float = 1.0
    effect: float | None = None
    kind: Kind = ""
    provision: str = ""


@attrs.frozen(kw_only=True)
class OtherReading:
    """A likely doubt of an audit: with `input` read otherwise, the reference would be `value`.

    `question` names what the prompt leaves open, and `text` asks it.
    """

    question: str
    text: str
    input: str
    value: float
    binary: bool

    def __str__(self) -> str:
        return f"{self.text} Another reading gives {amount(self.value, binary=self.binary)}."


@attrs.frozen(kw_only=True)
class Miss:
    """One answer that is not its reference: whose it is, the verdict, and the evidence.

    `model` is the run's label and `key` the output. `program` and `score_cost`, which is from 0 to
    1, are filled in when a whole run is diagnosed. `accepted` is a second right value, by a ruling.

    `explanation` is the verdict in sentences, and `detail` a note on the category. `parts` are the
    things that went wrong. `undiagnosed` is the cause where the engine could not be asked.
    `doubts` are the likely other readings of the prompt that move the reference.

    A wrong household has an `attribution`, and an answer worked out by hand has a `marking`.
    """

    model: str
    scenario_id: str
    state: str
    key: str
    program: str = ""
    binary: bool
    reference: float
    accepted: float | None = None
    answer: float | None
    score_cost: float = 0.0

    category: Category
    blame: Blame = "model"
    explanation: str
    detail: str = ""
    parts: tuple[Part, ...] = ()
    doubts: tuple[OtherReading, ...] = ()
    undiagnosed: str | None = None

    calls: CallEvidence = attrs.field(default=CallEvidence(), repr=False, hash=False)
    attribution: Attribution | None = attrs.field(default=None, repr=False, hash=False)
    marking: Marking | None = attrs.field(default=None, repr=False, hash=False)

    @property
    def variable(self) -> str:
        """The output's key, as PolicyBench's tables name it."""
        return self.key

    @property
    def id(self) -> str:
        """`scenario_id:key`, which is unique within a run."""
        return f"{self.scenario_id}:{self.key}"

    @property
    def gap(self) -> float | None:
        """The answer less the reference. Every effect and share has this sign."""
        return None if self.answer is None else round(self.answer - self.reference, 6)

    def say(self, value: float | None) -> str:
        """A value of this output in a sentence: an amount, or a yes or a no."""
        return amount(value, binary=self.binary)

    @property
    def gap_in_words(self) -> str:
        """Such as "$374.83 too high" or "no, not yes". It is empty where there is no answer."""
        if self.gap is None:
            return ""
        if self.binary:
            return f"{self.say(self.answer)}, not {self.say(self.reference)}"
        return f"{amount(abs(self.gap))} too {'high' if self.gap > 0 else 'low'}"

    @property
    def finding(self) -> str | None:
        """How far the marking explains the answer, if it was marked."""
        return self.marking.finding if self.marking else None

    @property
    def kind(self) -> Kind:
        """That of the largest part. It is empty where the miss is not explained."""
        return self._largest.kind

    @property
    def provision(self) -> str:
        return self._largest.provision

    @property
    def follows(self) -> Follows:
        """Whether the answer is the result of the model's own working; `none` if it shows none."""
        return self.marking.follows if self.marking else ""

    @property
    def reader(self) -> str:
        """Who proposed the finding."""
        return self.marking.reader if self.marking else ""

    @property
    def _largest(self) -> Part:
        none = Part(cause="", blame=self.blame, subject="")
        return max(self.parts, key=lambda p: (abs(p.effect or 0), p.fraction), default=none)

    @property
    def witness(self) -> Mapping[str, Any] | None:
        """Arguments for the calculator with which anyone can check the explanation."""
        evidence = self.attribution or self.marking
        return evidence.witness if evidence else None

    def is_borne_out(self, output: Output, values: Values) -> bool:
        """Whether the witness's `values` are as it says.

        A repaired household gives the reference, and a what-if the answer less the remainder.
        """
        people: list[str | None] = [output.person]
        wanted = self.reference
        if self.marking and self.marking.result is not None:
            wanted = self.marking.result
        elif self.marking:
            wanted += math.fsum(step.effect or 0 for step in self.marking.steps)
        elif output.person:
            # The household is under the model's own names, and nothing here says who is who.
            people = [*values.get(output.variables[0], ())]
        return any(hits(output.read(values, who), wanted, binary=output.binary) for who in people)


@attrs.frozen(kw_only=True)
class Diagnosis:
    """One model's misses in one household, and how truly it entered that household.

    `differences` are the main call's, and None if there is none. `lucky` names the right answers
    that were read from a household that the model got wrong, and `exposed` those of them that the
    difference could have moved. `undiagnosed` is the cause where the engine could not be asked; the
    misses then hold only what the record shows.
    """

    model: str
    scenario_id: str
    misses: tuple[Miss, ...]
    differences: tuple[Difference, ...] | None = None
    lucky: tuple[str, ...] = ()
    exposed: tuple[str, ...] = ()
    undiagnosed: str | None = None


def with_calls(miss: Miss, **evidence: Any) -> Miss:
    """The miss, with these fields of its `calls` changed."""
    return attrs.evolve(miss, calls=attrs.evolve(miss.calls, **evidence))
