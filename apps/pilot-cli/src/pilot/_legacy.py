"""What differs in a published folder of format 1, which af0eb66 wrote."""

import re
from pathlib import Path

_CLAIM = re.compile(r"ranks first alone|(?:raises|lowers) the score of(?: \d+ of \d+ models)?")


def corrected_conclusion(readme: Path, conclusion: str) -> list[str]:
    """A sentence that quotes the conclusion of a study's README, if the tests now find otherwise.

    A study's tests were stored only in its pages, so this is the one place to see them change.
    """
    text = readme.read_text("utf-8", "replace") if readme.is_file() else ""
    stated = re.search(r"^(On .*) \[The report\]", text, re.MULTILINE)
    if stated and set(_CLAIM.findall(stated[1])) != set(_CLAIM.findall(conclusion)):
        return [f'README.md says "{stated[1]}" This release finds otherwise: see its conclusion.']
    return []
