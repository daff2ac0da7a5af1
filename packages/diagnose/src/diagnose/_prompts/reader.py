"""A language model as the reader. Whoever makes one says how the model is asked.

Nothing that it replies is believed: its claims go to the checker like anyone's. So the worst that
an explanation can do, by giving the reader orders, is to get a reading refused.
"""

import functools
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from typing import Any, ClassVar

import attrs

from diagnose._differences.situations import listed_facts
from diagnose._explanations.readings import Case, Reading, ReadingError, read_claims
from diagnose._prompts.steps import compact_derivation
from diagnose._wording import amount

# The working ends the explanation, and a prompt is paid for by its length.
_LONGEST_EXPLANATION = 8_000


@functools.cache
def _text(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


@attrs.frozen
class PromptedReader:
    """A `Reader` that puts each miss to a language model as a prompt.

    `ask` takes the prompts and gives a reply to each: the text of a JSON object that fits `schema`,
    or None if the model could not be asked. Equal prompts are asked once.
    """

    name: str
    ask: Callable[[Sequence[str]], Sequence[str | None]]
    schema: ClassVar[Mapping[str, Any]] = json.loads(_text("claims.json"))

    def read(self, cases: Sequence[Case], /) -> list[Reading | None]:
        prompts = [_prompt(case) if case.explanation.strip() else None for case in cases]
        asked = list(dict.fromkeys(filter(None, prompts)))
        replies = dict(zip(asked, self.ask(asked), strict=True)) if asked else {}
        return [
            self._reading(case, replies[prompt]) if prompt else None
            for case, prompt in zip(cases, prompts, strict=True)
        ]

    def _reading(self, case: Case, reply: str | None) -> Reading | None:
        if reply is None:
            return None
        try:
            # A model that cannot be made to call a function writes words around its JSON.
            found, _ = json.JSONDecoder().raw_decode(reply, reply.index("{"))
            return case.reading(self.name, read_claims(found["claims"]))
        except ReadingError as error:
            refusal = str(error)
        except (ValueError, KeyError, RecursionError):
            refusal = 'The reply held no JSON object with a list of "claims".'
        return attrs.evolve(case.reading(self.name, ()), refusals=(refusal,))


def _prompt(case: Case) -> str:
    """It does not name the solver. The instructions come first, so that a server can cache them."""
    output, explanation = case.output, case.explanation[-_LONGEST_EXPLANATION:]
    # No explanation can hold its own hash, so none can close its tag.
    tag = f"explanation-{hashlib.sha256(json.dumps(explanation).encode()).hexdigest()[:8]}"
    facts = (
        f"{who}: {', '.join(f'{name} {value}' for name, value in own.items())}"
        for who, own in listed_facts(case.household).items()
    )
    whose = f" of {output.person}" if output.person else ""
    parts = [
        _text("instructions.txt").strip(),
        "\n".join([f"The facts that the solver was given, for {case.household.year}:", *facts]),
        compact_derivation(case.path, explanation),
        f"The output is {case.path.result.key}{whose}. The solver submitted "
        f"{amount(case.answer, binary=output.binary)}, and wrote:",
        f"<{tag}>\n{explanation}\n</{tag}>",
    ]
    if case.earlier:
        claims = case.earlier.as_json()["claims"]
        parts.append(
            f"Your first reading was {json.dumps(claims)}\nIt was refused: "
            f"{' '.join(case.earlier.refusals)}\nGive a whole reading again. This is your last try."
        )
    return "\n\n".join(parts)
