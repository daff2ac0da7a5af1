"""Reasoning that a server leaves in a reply's text.

It often holds a draft of the answer, so it is taken out before anything is read. The marks are
those of the templates that vLLM, SGLang and llama.cpp have reasoning parsers for. A template may
open the reasoning in the prompt, so that only its end is marked (sgl-project/sglang#36285); a reply
that was cut off may have only its start.
"""

import json
import re

_NAME = r"(?:\w{1,12}[:|])?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
_OPENS = (
    rf"<{_NAME}(?:[ _][^<>]{{0,40}})?>",  # DeepSeek, Qwen, GLM; <seed:think>, <mm:think>
    r"\[think\]",  # Mistral
    "◁think▷",  # Kimi
    r"<\|(?:start_thinking|begin_of_thought|inner_prefix|think)\|>",  # Cohere, Apertus and others
    r"<\|channel\|>analysis",  # gpt-oss
    r"\Aanalysis(?=(?-i:[A-Z]))",  # gpt-oss, on a server that drops the special tokens
    r"<\|channel>thought",  # Gemma
)
_CLOSES = (
    rf"</{_NAME}(?:_[^<>]{{0,40}})?>",
    r"\[/think\]",
    "◁/think▷",
    r"<\|(?:end_thinking|end_of_thought|inner_suffix|/think)\|>",
    r"<\|channel\|>final[^{]{0,40}?<\|message\|>",
    "assistantfinal",
    r"<channel\|>",
    r"\[begin final response\]",  # Apriel
)
_MARK = re.compile(f"(?P<opens>{'|'.join(_OPENS)})|{'|'.join(_CLOSES)}", re.IGNORECASE)
# Granite's marks are plain words, so they count only as a pair that opens the text.
_GRANITE = re.compile(r"\s*Here(?: is|'s) my thought process:.*?Here(?: is|'s) my response:", re.S)
BEFORE_JSON = re.compile(r"\s*(?:```\w*\s*)?(?=\{)")
_AFTER_JSON = re.compile(r"\s*(?:```\s*)?\Z")
_DECODER = json.JSONDecoder(strict=False)


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning, and the rest. A text without reasoning is returned unchanged."""
    if _is_json_from(text, 0):
        return "", text
    granite = _GRANITE.match(text)
    position = granite.end() if granite else 0
    reasoning, rest, is_inside = [text[:position]], [], False
    for mark in _MARK.finditer(text, position):
        # Within an answer that is whole JSON, a mark is only being quoted.
        if not is_inside and _is_json_from(text, position):
            break
        passage = text[position : mark.start()]
        if mark["opens"] and not is_inside:
            rest.append(passage)
            reasoning.append(mark[0])
        else:
            if not is_inside:
                reasoning += rest
                rest.clear()
            reasoning.append(passage + mark[0])
        position, is_inside = mark.end(), bool(mark["opens"])
    if not position:
        return "", text
    (reasoning if is_inside else rest).append(text[position:])
    return "".join(reasoning), "".join(rest).lstrip()


def _is_json_from(text: str, position: int) -> bool:
    if not (before := BEFORE_JSON.match(text, position)):
        return False
    try:
        _, end = _DECODER.raw_decode(text, before.end())
    except (ValueError, RecursionError):
        return False
    return bool(_AFTER_JSON.match(text, end))
