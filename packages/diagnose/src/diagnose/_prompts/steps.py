"""A derivation, cut down to what a reader needs in order to name a step.

A whole one has up to a thousand steps. Those that decide the result come first. But a model often
errs by giving an amount to a step that is zero, or by applying a test that does not decide, so
such steps are named too, beginning with those whose words are in the explanation.
"""

import re
from collections.abc import Iterable

from diagnose._explanations.path import Path, is_money, total
from diagnose._protocols import Step

# In characters, of which these names take about three and a half to a token.
_ROOM_FOR_DECIDING, _ROOM_FOR_OTHERS = 3_600, 1_700
_MOST_PARAMETERS = 8
_STEM = 5
_NOTHING = ("0", "false")


def compact_derivation(path: Path, explanation: str) -> str:
    said = _stems(explanation)

    def echo(step: Step) -> float:
        """The share of its name that the explanation has, with a long name favoured."""
        own = _stems(step.variable)
        return len(own & said) / (len(own) + 1)

    deciding = [path.result, *filter(_is_news, path.deciding(path.result.key))]
    depths = _depths(path)
    nearest = sorted(deciding, key=lambda step: depths[step.key] - 6 * echo(step))
    lines = _fitting(((s.key, _with_its_law(s, path)) for s in nearest), _ROOM_FOR_DECIDING)
    read = {need for key in lines for need in path.steps[key].needs}
    rest = [s for s in path.steps.values() if s.key not in lines and s.source != "given"]
    rest.sort(key=lambda step: depths[step.key] / 20 - echo(step) - (step.key in read) / 3)
    others = _fitting(((s.key, _briefly(s)) for s in rest), _ROOM_FOR_OTHERS)
    zeros = [key for key, words in others.items() if key == words]
    return "\n".join(
        [
            "The engine's steps, for the year, from the output down. § marks a parameter.",
            *(lines[key] for key in reversed(path.steps) if key in lines),
            f"Steps that are zero here: {', '.join(zeros) or 'none'}.",
            f"Other steps: {'; '.join(w for key, w in others.items() if key != w) or 'none'}.",
        ]
    )


def _fitting(texts: Iterable[tuple[str, str]], room: int) -> dict[str, str]:
    kept = {}
    for key, text in texts:
        if len(text) < room:
            kept[key] = text
            room -= len(text) + 2
    return kept


def _depths(path: Path) -> dict[str, int]:
    depths = dict.fromkeys(path.steps, len(path.steps)) | {path.result.key: 0}
    for key, step in reversed(path.steps.items()):
        for need in depths.keys() & step.needs:
            depths[need] = min(depths[need], depths[key] + 1)
    return depths


def _is_news(step: Step) -> bool:
    """The facts, the state among them, are listed apart. A zero needs only its name."""
    if step.key.isupper():
        return False
    return step.source == "computed" and (bool(step.parameters) or _briefly(step) != step.key)


def _with_its_law(step: Step, path: Path) -> str:
    tests = [test for test in path.derivation.tests if test.step == step.key][:2]
    limits = {test.against for test in tests}
    used = [each for each in step.parameters if each.bears or each.path in limits]
    return "\n".join(
        [
            " ".join([f"{step.key} = {_value(step)}", *(f"({test.sentence})" for test in tests)]),
            *(f"  § {each.path} = {_shown(each.value)}" for each in used[:_MOST_PARAMETERS]),
        ]
    )


def _briefly(step: Step) -> str:
    is_flag = any(isinstance(value, bool) for value in step.values.values())
    return step.key if total(step.values) == 0 and not is_flag else f"{step.key} = {_value(step)}"


def _value(step: Step) -> str:
    shown = {member: _shown(value) for member, value in step.values.items()}
    if len(set(shown.values())) == 1:
        return f"{next(iter(shown.values()))}{' each' if len(shown) > 1 and is_money(step) else ''}"
    return ", ".join(f"{who} {value}" for who, value in shown.items() if value not in _NOTHING)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{2 if abs(value) >= 10 else 7}f}".rstrip("0").rstrip(".")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall("[a-z]{3,}", text.lower())}
