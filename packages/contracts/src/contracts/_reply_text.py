"""The answers in a reply that was received elsewhere."""

from collections.abc import Collection

from contracts._conversation.answers import ParsedAnswer, is_json_alone, parse_answer
from contracts._providers.reasoning import split_reasoning


def read_answers(
    text: str, keys: Collection[str], binary_keys: Collection[str] = (), *, cut_off: bool = False
) -> ParsedAnswer:
    """Read a reply's text as a conversation would, but with no chance to ask again.

    Reasoning is taken out first. A text that was `cut_off` may be reasoning with no opening mark,
    so it gives answers only where it is known to be the answer.
    """
    reasoning, rest = split_reasoning(text)
    is_answer = not cut_off or bool(reasoning) or is_json_alone(rest)
    return parse_answer(rest if is_answer else "", keys, binary_keys)
