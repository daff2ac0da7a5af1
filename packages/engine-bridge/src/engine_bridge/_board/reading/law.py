"""A board's change of law, and the old law's value of each reference that it moved."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import cattrs
from cattrs.preconf.json import make_converter

from engine_bridge._board.households import Household
from engine_bridge._board.storage import files
from engine_bridge._calls.change_of_law import ChangeOfLaw
from engine_bridge._errors import BoardError


@attrs.frozen
class StoredLaw:
    """`law.json`."""

    law: ChangeOfLaw
    old_references: Mapping[str, Mapping[str, float]]

    def on(self, household: Household) -> Household:
        if household.year != self.law.year:
            raise BoardError(f"{files.LAW} is for {self.law.year}, and {household.id} is not")
        old = self.old_references.get(household.id, {})
        asked = {key: value for key, value in old.items() if key in household.references}
        return attrs.evolve(household, law=self.law, old_references=asked)


def read_stored_law(folder: Path) -> tuple[StoredLaw | None, Any]:
    """The file's value and its JSON. Without the file, the references would follow a law untold."""
    path, about = folder / files.LAW, folder / files.ABOUT
    if not path.exists() and not (about.exists() and files.read_json(about).get("law")):
        return None, None
    content = files.expect_object(files.read_json(path), str(path))
    try:
        return make_converter().structure(content, StoredLaw), content
    except cattrs.BaseValidationError as error:
        cause = cattrs.transform_error(error)[0]
        raise BoardError(f"{path} is damaged ({cause}): make the board again") from None
