"""What a study or a predictions file found, and what was wrong with its records."""

from collections.abc import Sequence

from diagnose.report import comparison_screen
from diagnose.report.wording import plural
from pilot._errors import FAULT_FOUND, FINE
from pilot._results.reporting import WrittenFindings
from pilot._screens.terminal import say, warn, width


def show_findings(findings: WrittenFindings) -> None:
    say(comparison_screen(findings, width()))
    say(f"Wrote {findings.path}, which links to {plural(len(findings.runs), 'report')}.")


def warn_of_gaps(findings: WrittenFindings) -> int:
    compared = findings.comparison
    return warn_of_records(compared.damaged_records, compared.edited_records, findings.undiagnosed)


def warn_of_records(
    damaged: Sequence[str], edited: Sequence[str], undiagnosed: Sequence[str] = ()
) -> int:
    """Name each record that was not taken as it stands, and return the exit status."""
    for message in damaged:
        warn(f"skipped: {message}")
    for message in edited:
        warn(f"warning: {message}")
    for message in undiagnosed:
        warn(f"not diagnosed: {message}. Run the command again.")
    return FAULT_FOUND if damaged or edited or undiagnosed else FINE
