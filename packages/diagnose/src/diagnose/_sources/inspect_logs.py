"""The log of an Inspect AI evaluation, read by Inspect's own library. Each epoch is a repeat."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Protocol

from diagnose._records.record import RunError, Totals
from diagnose._runs.board import ScoredHousehold, law_of
from diagnose._runs.run import Run
from diagnose._sources.origin import Origin

SUFFIXES = (".eval", ".json")
MAX_MEGABYTES = 4_000
_SUBMIT = "submit_outputs"
_STOPS = {
    "max_tokens": "truncated",
    "model_length": "context_overflow",
    "content_filter": "refused",
}
# The other limits, such as those on time and cost, are not the model's doing.
_LIMITS = {
    "context": "context_overflow",
    "token": "truncated",
    "message": "turn_limit",
    "turn": "turn_limit",
}


class _Answers(Protocol):
    @property
    def values(self) -> Mapping[str, float]: ...

    @property
    def explanations(self) -> Mapping[str, str]: ...


class AnswerReader(Protocol):
    """Reads the answers in a model's reply. `contracts.read_answers` is one."""

    def __call__(
        self, text: str, keys: Collection[str], binary_keys: Collection[str], /, *, cut_off: bool
    ) -> _Answers: ...


def read_log(origin: Origin, read_answers: AnswerReader | None) -> list[Run]:
    path, board = origin.path, origin.board
    if read_answers is None:
        raise RunError(
            f"{path} is taken for a log of Inspect's, whose replies are text. Install "
            "policybench-contracts, and give read_answers=contracts.read_answers."
        )
    log = _load(path)
    households = {each.id.casefold(): each for each in board.households}
    samples = [each for each in log.samples or () if str(each.id).casefold() in households]
    if not samples:
        raise RunError(f"{path} has no sample whose id is a household of the board.")
    _require_told(path, samples, law_of(board))
    messages = (each for sample in samples for each in sample.messages)
    used_tool = any(each.role == "tool" and each.function != _SUBMIT for each in messages)
    model, epochs = log.eval.model, defaultdict(list)
    whose = {"model": model, "used_tool": used_tool, "simulated": model.startswith("mockllm/")}
    for sample in samples:
        household = households[str(sample.id).casefold()]
        outcome = _outcome(sample, model, household, read_answers)
        epochs[sample.epoch].append(origin.record(household, **whose, **outcome))
    strays = (each.id for each in log.samples if str(each.id).casefold() not in households)
    passed_over = [f"the sample {id!s:.60}" for id in dict.fromkeys(strays)]
    return [
        origin.run(records, passed_over, str(epoch) if len(epochs) > 1 else None)
        for epoch, records in sorted(epochs.items())
    ]


def _load(path: Path) -> Any:
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                size = sum(part.file_size for part in packed.infolist())
        if size <= MAX_MEGABYTES * 10**6:
            from inspect_ai.log import read_eval_log

            return read_eval_log(path.resolve(), exclude_fields={"events", "store"})
    except ImportError as error:
        raise RunError(
            f"Reading {path} needs Inspect's own library ({error}). Install "
            "policybench-diagnose[inspect], or for the command policybench-pilot[inspect]."
        ) from None
    # Inspect passes on whatever a damaged part makes its parsers raise.
    except Exception as error:
        raise RunError(f"{path} cannot be read as a log of Inspect's: {error!s:.300}") from None
    raise RunError(f"{path} unpacks to more than {MAX_MEGABYTES:,} MB.")


def _require_told(path: Path, samples: list[Any], law: str | None) -> None:
    for sample in (each for each in samples if law and each.output.choices):
        if not any(law in each.text for each in sample.messages if each.role != "assistant"):
            raise RunError(f"{path}: the prompt of {sample.id} lacks the board's change of law.")


def _outcome(
    sample: Any, model: str, household: ScoredHousehold, read_answers: AnswerReader
) -> dict[str, Any]:
    """The fields of a household's record that its sample gives."""
    keys = tuple(output.key for output in household.outputs)
    binary = {output.key for output in household.outputs if output.binary}
    stop = sample.output.stop_reason if sample.output.choices else None
    replies = [each for each in sample.messages if each.role == "assistant"]
    submitted = [
        json.dumps(call.arguments)
        for reply in replies
        for call in reply.tool_calls or ()
        if call.function == _SUBMIT and not call.parse_error
    ]
    found = [read_answers(text, keys, binary, cut_off=False) for text in submitted]
    found.append(read_answers(sample.output.completion, keys, binary, cut_off=stop == "max_tokens"))
    values = {key: value for each in found for key, value in each.values.items()}
    status, error = ("complete", None) if len(values) == len(keys) else _ending(sample, stop)
    return {
        "status": status,
        "error": error,
        "variables": keys,
        "predictions": {} if error else {key: values.get(key) for key in keys},
        "explanations": {key: text for each in found for key, text in each.explanations.items()},
        "absent": keys if error else (),
        "totals": _totals(sample.model_usage.get(model), len(replies)),
        "wall_seconds": sample.total_time,
    }


def _ending(sample: Any, stop: str | None) -> tuple[str, str | None]:
    """The status of a sample that lacks answers, with the error if that was not the model's."""
    if sample.error:
        return "provider_error", sample.error.message or "an error"
    if sample.limit and sample.limit.type not in _LIMITS:
        return "harness_error", f"Inspect's {sample.limit.type} limit"
    if sample.limit:
        return _LIMITS[sample.limit.type], None
    if stop in _STOPS:
        return _STOPS[stop], None
    if stop is None or sample.output.error:
        return "provider_error", sample.output.error or "no reply"
    return "incomplete", None


def _totals(usage: Any, replies: int) -> Totals:
    """Those of the model that was evaluated. A grader's are no part of its price."""
    if usage is None:
        return Totals(model_turns=replies)
    read, written = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
    return Totals(
        model_turns=replies,
        prompt_tokens=usage.input_tokens + read + written,
        cached_prompt_tokens=read,
        cache_write_prompt_tokens=written,
        completion_tokens=usage.output_tokens,
        reasoning_tokens=usage.reasoning_tokens or 0,
        cost_usd=usage.total_cost,
    )
