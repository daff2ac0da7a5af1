"""The boards that a board was upgraded from."""

from collections.abc import Mapping
from pathlib import Path

import attrs
import cattrs

from engine_bridge._board.households import IMPLIED, Renames
from engine_bridge._board.storage.files import expect_object, read_json
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._errors import BoardError


@attrs.frozen(kw_only=True)
class Ancestor:
    """A board that was upgraded or ruled on, and the names renamed or dropped in that step.

    `references` are all of its own, as `{scenario id: {output: value}}`: one that moved by less
    than the hit rule can still carry an answer across it. `accepted` are its second values.
    """

    identity: str
    engine_version: str | None
    renamed: Mapping[str, str] = attrs.field(hash=False)
    dropped: tuple[str, ...]
    references: Mapping[str, Mapping[str, float]] = attrs.field(hash=False, repr=False)
    accepted: Mapping[str, Mapping[str, float]] = attrs.field(factory=dict, hash=False, repr=False)


@attrs.frozen
class Lineage:
    """`ancestors.json`. `questions` is a hash of what the board asked when it was written.

    `implied` is what has become of inputs that no scenario states, and so no file could rename.
    """

    questions: str = ""
    implied: Renames = attrs.field(factory=dict)
    ancestors: tuple[Ancestor, ...] = ()

    def followed_by(self, step: Ancestor, earlier: tuple[Ancestor, ...]) -> "Lineage":
        changed = {**step.renamed, **dict.fromkeys(step.dropped)}
        before = {name: self.implied.get(name, name) for name in sorted(IMPLIED)}
        after = {name: now and changed.get(now, now) for name, now in before.items()}
        implied = {name: now for name, now in after.items() if now != name}
        return Lineage(implied=implied, ancestors=(step, *earlier))

    def to_bytes(self) -> bytes:
        return json_bytes(attrs.asdict(self))


def read_lineage(path: Path) -> Lineage:
    if not path.exists():
        return Lineage()
    try:
        return cattrs.structure(expect_object(read_json(path), str(path)), Lineage)
    except cattrs.BaseValidationError as error:
        cause = cattrs.transform_error(error)[0]
        raise BoardError(f"{path} is damaged ({cause}): upgrade the parent again") from None
