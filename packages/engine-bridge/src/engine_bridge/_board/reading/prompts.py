"""A board's own prompts, from `prompts.jsonl` or PolicyBench's `data.json`."""

import io
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

import attrs

from engine_bridge._board.storage import files
from engine_bridge._board.storage.files import expect_object, expect_text, quote
from engine_bridge._errors import BoardError

CONTRACTS = ("tool", "json")

Prompts = Mapping[str, Mapping[str, str]]


@attrs.frozen
class Prompt:
    """What a model is asked, and whether the words are the board's own or were rendered."""

    text: str
    source: Literal["board", "rendered"]


def read_prompts(folder: Path, ids: Collection[str]) -> Prompts:
    """Each household's prompt for each contract, or nothing if the board has no prompts."""
    if (folder / files.PROMPTS).exists():
        path = folder / files.PROMPTS
        return _covering(path, read_prompt_file(path), ids)
    paths = files.plain_and_packed(folder, files.DATA)
    found = [_read_data(path) for path in paths]
    if len(found) > 1 and found[0] != found[1]:
        raise BoardError(f"{paths[0]} and {paths[1].name} hold different prompts: remove one")
    return _covering(paths[0], found[0], ids) if any(found) else {}


def _covering(path: Path, prompts: Prompts, ids: Collection[str]) -> Prompts:
    """A score over two kinds of prompt would compare with nothing, so it is all or none."""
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
            fields = expect_object(files.parse_json(line, where), where)
            scenario_id = expect_text(fields.get("scenario_id"), f"{where}: scenario_id").strip()
            if scenario_id in prompts:
                raise BoardError(f"{where}: duplicate prompt for {quote(scenario_id)}")
            prompts[scenario_id] = _texts(fields, f"{where}: ")
    return prompts


def _read_data(path: Path) -> Prompts:
    data = expect_object(files.read_json(path), str(path))
    if "scenarios" not in data:
        countries = expect_object(data.get("countries"), f"{path}: scenarios or countries")
        data = expect_object(countries.get("us"), f"{path}: countries.us")
    prompts = {}
    for name, scenario in expect_object(data.get("scenarios"), f"{path}: scenarios").items():
        where = f"{path}: scenarios[{quote(name)}]"
        if (prompt := expect_object(scenario, where).get("prompt")) is not None:
            prompts[name] = _texts(expect_object(prompt, f"{where}.prompt"), f"{where}.prompt.")
    return prompts


def _texts(fields: Mapping[str, object], prefix: str) -> dict[str, str]:
    return {each: expect_text(fields.get(each), prefix + each) for each in CONTRACTS}
