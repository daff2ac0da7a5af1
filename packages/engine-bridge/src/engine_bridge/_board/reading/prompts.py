"""A board's own prompts, from `prompts.jsonl` or PolicyBench's `data.json`."""

import io
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

import attrs

from engine_bridge._board.storage import files
from engine_bridge._board.storage.checking import Object, Text, checked, load
from engine_bridge._errors import BoardError

CONTRACTS = ("tool", "json")

Prompts = Mapping[str, Mapping[str, str]]


@attrs.frozen
class Prompt:
    """What a model is asked, and whether the words are the board's own or were rendered."""

    text: str
    source: Literal["board", "rendered"]


@attrs.frozen
class _Texts:
    tool: Text
    json: Text


@attrs.frozen
class _Line(_Texts):
    scenario_id: Text


@attrs.frozen
class _Published:
    prompt: _Texts | None = None


def read_prompts(folder: Path, ids: Collection[str]) -> Prompts:
    """Each household's prompt for each contract, or nothing if the board has no prompts."""
    if (path := folder / files.PROMPTS).exists():
        prompts = read_prompt_file(path)
    elif prompts := files.read_either(folder, files.DATA, _read_data, "prompts") or {}:
        path = files.plain_and_packed(folder, files.DATA)[0]
    else:
        return {}
    # A score over two kinds of prompt would compare with nothing, so it is all or none.
    if missing := [each for each in ids if each not in prompts]:
        others = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise BoardError(
            f"{path} has no prompt for {missing[0]}{others}: add one for every household, "
            "or remove the file to have all prompts rendered"
        )
    return {each: prompts[each] for each in ids}


def read_prompt_file(file: str | os.PathLike[str]) -> dict[str, dict[str, str]]:
    """A file in the layout of a board's `prompts.jsonl`, as `{scenario id: {contract: text}}`."""
    path, prompts = Path(file), {}
    with files.opened(path) as stream, io.TextIOWrapper(stream, "utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            where = f"{path}, row {number}"
            texts = attrs.asdict(checked(files.parse_json(line, where), _Line, where))
            if (scenario_id := texts.pop("scenario_id").strip()) in prompts:
                raise BoardError(f"{where}: duplicate prompt for {files.quote(scenario_id)}")
            prompts[scenario_id] = texts
    return prompts


def _read_data(path: Path) -> dict[str, dict[str, str]]:
    data = load(path, Object)
    if "scenarios" not in data:
        countries = checked(data.get("countries"), Object, f"{path}: scenarios or countries")
        data = checked(countries.get("us"), Object, f"{path}: countries.us")
    scenarios = checked(data.get("scenarios"), dict[str, _Published], f"{path}: scenarios")
    return {name: attrs.asdict(each.prompt) for name, each in scenarios.items() if each.prompt}
