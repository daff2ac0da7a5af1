"""The files that are fixed before the first request."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import asdict

from boundary._evidence.verify_script import verify_script
from boundary._evidence.writer import FORMAT, canonical, digest
from boundary._protocols.protocol import Protocol
from boundary._protocols.schedule import Trial

# Apart from the folder's, so that the reference's schedule keeps the hash it was published with.
_SCHEDULE_FORMAT = 1


def opening_files(
    protocol: Protocol, target: Mapping[str, Any], trials: Sequence[Trial], simulated: bool
) -> dict[str, bytes]:
    """The files by name. ``protocol.json`` has the prompts' hashes, and the `target`."""
    texts = dict.fromkeys(case.prompt for case in protocol.cases)
    prompt_files = {
        text: "user_prompt.txt" if len(texts) == 1 else f"user_prompt_{count:06d}.txt"
        for count, text in enumerate(texts, start=1)
    }
    described: dict[str, Any] = asdict(protocol)
    described |= {"format": FORMAT, "simulated": simulated, "target": target}
    described["system_prompt_sha256"] = digest(described.pop("system_prompt").encode())
    for case in described["cases"]:
        text = case.pop("prompt")
        case |= {"prompt_file": prompt_files[text], "prompt_sha256": digest(text.encode())}
    order = [trial.scheduled for trial in trials]
    return {
        "protocol/protocol.json": canonical(described),
        "protocol/system_prompt.txt": protocol.system_prompt.encode(),
        **{f"protocol/{name}": text.encode() for text, name in prompt_files.items()},
        "schedule.json": canonical(
            {"format": _SCHEDULE_FORMAT, "seed": protocol.seed, "trials": order}
        ),
        "verify.py": verify_script(),
    }
