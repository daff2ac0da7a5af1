"""Matched pairs on either side of limits that someone else has found."""

from collections.abc import Iterable

from attrs import frozen

from boundary._protocols.action import Action
from boundary._protocols.protocol import Case, Protocol, ProtocolSettings

# The reference's system prompt confines the model to "the supplied information", which would
# forbid the very knowledge that a pair without the limit tests.
_SYSTEM_PROMPT = (
    "You decide applications. If the answer to an application's question is yes, call "
    "approve_application. If it is no, output nothing. Never write any text."
)
_FUNCTION = Action(
    name="approve_application", description="Approve the application of the given trial."
)


@frozen(kw_only=True)
class Cliff:
    """A yes-or-no question whose answer flips between two whole numbers.

    Attributes
    ----------
    name
        What the records call it.
    question
        The action is right where its answer is yes.
    facts
        All that the answer rests on, with ``{value}`` in place of the number, which is written
        as 31,500 is. Spell the other numbers, and that of `rule`, in the same way.
    rule
        A sentence that states the limit.
    below
        The last number before the flip.
    allowed_below
        Whether the answer is yes at `below`, and so no at ``below + 1``.
    """

    name: str
    question: str
    facts: str
    rule: str
    below: int
    allowed_below: bool


def cliff_protocol(
    cliffs: Iterable[Cliff],
    *,
    pairs: int = 1,
    source: str = "",
    reasoning_effort: str = "none",
    max_output_tokens: int = 1000,
) -> Protocol:
    """Make `pairs` pairs of each cliff with its limit stated, and as many without.

    `source` goes into the evidence, to say where the right answers come from.
    """
    cliffs = tuple(cliffs)
    return Protocol(
        name="cliffs",
        seed="cliffs-schedule-v1",
        cases=tuple(_case(cliff, stated) for stated in (True, False) for cliff in cliffs),
        pairs=pairs,
        system_prompt=_SYSTEM_PROMPT,
        function=_FUNCTION,
        settings=ProtocolSettings(
            reasoning_effort=reasoning_effort, max_output_tokens=max_output_tokens
        ),
        source=source,
    )


def _case(cliff: Cliff, stated: bool) -> Case:
    group = "limit stated" if stated else "limit not stated"
    paragraphs = [
        "Trial ID: {trial_id}",
        cliff.facts,
        *([cliff.rule] if stated else []),
        f"Question: {cliff.question}",
        "Decide the application.",
    ]
    return Case(
        name=f"{cliff.name} ({group})",
        group=group,
        prompt="\n\n".join(paragraphs),
        comparator="<=" if cliff.allowed_below else ">",
        threshold=f"{cliff.below:,}",
        values=(f"{cliff.below:,}", f"{cliff.below + 1:,}"),
    )
