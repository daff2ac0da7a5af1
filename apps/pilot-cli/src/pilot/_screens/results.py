"""What a study or a predictions file found, and what was wrong with its records."""

from collections.abc import Sequence

from diagnose.report import Reports, comparison_screen
from diagnose.report.wording import plural
from pilot._errors import FAULT_FOUND, FINE
from pilot._screens.terminal import print_json, say, warn, width


def show_reports(reports: Reports, *, as_json: bool) -> int:
    if as_json:
        print_json(reports.as_json())
    else:
        say(comparison_screen(reports.findings, width()))
        say(f"Wrote {reports.path}, which links to {plural(len(reports.runs), 'report')}.")
    return warn_of_gaps(reports)


def warn_of_gaps(reports: Reports) -> int:
    compared, undiagnosed = reports.findings.comparison, reports.findings.undiagnosed
    return warn_of_records(compared.damaged_records, compared.edited_records, undiagnosed)


def warn_of_records(
    damaged: Sequence[str], edited: Sequence[str] = (), undiagnosed: Sequence[str] = ()
) -> int:
    """Name each record that was not taken as it stands, and return the exit status."""
    for message in damaged:
        warn(f"skipped: {message}")
    for message in edited:
        warn(f"warning: {message}")
    for message in undiagnosed:
        warn(f"not diagnosed: {message}. Run the command again.")
    return FAULT_FOUND if damaged or edited or undiagnosed else FINE
