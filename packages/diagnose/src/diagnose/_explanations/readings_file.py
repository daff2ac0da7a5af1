"""readings.jsonl, which holds one reading a line."""

import io
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import attrs

from diagnose._explanations.readings import OWN_READERS, Reading, ReadingError, read_claims, shown
from diagnose._files import write_text
from diagnose._records.record import RunError
from diagnose._wording import listed

READINGS_FILE = "readings.jsonl"
_FORMAT = 1
_LARGEST_FILE = 200_000_000
_NAMES = ("model", "scenario_id", "variable", "reader")


@attrs.frozen
class ReadingsFile:
    """The good `lines` of a file by their numbers, and the cause for each `malformed` one."""

    lines: Mapping[int, Reading]
    malformed: Mapping[int, str]

    @property
    def readings(self) -> tuple[Reading, ...]:
        return tuple(self.lines.values())

    def refusals(self, checked: Iterable[Reading]) -> list[str]:
        """A message for each line that was refused, given the readings of a diagnosis."""
        # A line is checked against each repeat of its model, and need fit only one.
        refused_first = sorted(checked, key=lambda reading: reading.finding != "refused")
        outcomes = {_unchecked(reading): reading for reading in refused_first}
        causes = dict(self.malformed)
        for number, reading in self.lines.items():
            outcome = outcomes.get(_unchecked(reading))
            if outcome is None:
                whose = ", ".join(shown(getattr(reading, name)) for name in _NAMES[:-1])
                causes[number] = f"{whose} is no miss that was worked out by hand"
            elif outcome.finding == "refused":
                causes[number] = " ".join(outcome.refusals)
        return [f"line {number}: {causes[number]}" for number in sorted(causes)]


def read_readings(path: str | os.PathLike[str], *, model: str = "") -> ReadingsFile:
    """Read anyone's readings. Raises `RunError` only if the file is empty or cannot be read.

    A line without a `model` is of this one. One without a `reader` goes by the file's name, and so
    does one that names a reader of our own, whose readings are always made anew.
    """
    found = _read(Path(path), {"model": model, "reader": Path(path).name})
    if not found.lines and not found.malformed:
        raise RunError(f"{path} holds no readings.")
    lines = {
        number: attrs.evolve(each, reader=Path(path).name) if each.reader in OWN_READERS else each
        for number, each in found.lines.items()
    }
    return attrs.evolve(found, lines=lines)


def stored_readings(folder: Path) -> list[Reading]:
    """Those beside a diagnosis that cannot be made again for nothing. Raises `RunError` if the
    file is damaged, since it is about to be written over."""
    path = folder / READINGS_FILE
    if not path.exists():
        return []
    found = _read(path, {})
    if found.malformed:
        causes = listed([f"line {number}: {cause}" for number, cause in found.malformed.items()])
        raise RunError(f"{path} is damaged ({causes}). Mend or remove those lines.")
    return [reading for reading in found.readings if reading.reader not in OWN_READERS]


def write_readings(folder: Path, readings: Iterable[Reading]) -> None:
    lines = (json.dumps({"format": _FORMAT, **reading.as_json()}) + "\n" for reading in readings)
    write_text(folder / READINGS_FILE, "".join(lines))


def _unchecked(reading: Reading) -> Reading:
    """Without what the checker filled in. A reader's own refusal is all that such a one holds."""
    return attrs.evolve(reading, finding="", refusals=() if reading.claims else reading.refusals)


def _read(path: Path, defaults: Mapping[str, str]) -> ReadingsFile:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise RunError(f"{path} is over {_LARGEST_FILE // 10**6} MB, which is too large.")
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content), "replace")
    except OSError as error:
        raise RunError(f"{path} cannot be read: {error.strerror}.") from error
    lines, malformed = {}, {}
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line.strip():
                lines[number] = _reading(json.loads(line.rstrip("\n")), defaults)
        except json.JSONDecodeError as error:
            malformed[number] = f"it is not one JSON object ({error.msg}, column {error.colno})"
        except (ValueError, RecursionError) as error:
            malformed[number] = str(error)
    return ReadingsFile(lines, malformed)


def _reading(given: object, defaults: Mapping[str, str]) -> Reading:
    if not isinstance(given, Mapping):
        raise ReadingError("it is not a JSON object")
    if given.get("format", _FORMAT) != _FORMAT:
        raise ReadingError(f"its format is not {_FORMAT}, the only one that this release reads")
    if unknown := given.keys() - {"format", *attrs.fields_dict(Reading)}:
        raise ReadingError(f"it has the unknown field {shown(min(unknown))}")
    names = {name: given.get(name) or defaults.get(name) for name in _NAMES}
    if lacking := [name for name, text in names.items() if not (isinstance(text, str) and text)]:
        raise ReadingError(f"it lacks {' and '.join(lacking)}, as text")
    claims, refusals = read_claims(given.get("claims")), given.get("refusals")
    return Reading(
        **{name: str(text).strip() for name, text in names.items()},
        claims=claims,
        tentative=given.get("tentative") is True,
        refusals=tuple(map(str, refusals)) if not claims and isinstance(refusals, list) else (),
    )
