"""What a study or a predictions file found, in the terminal."""

from diagnose.report import comparison_screen
from diagnose.report.wording import plural
from pilot._results.reporting import WrittenFindings
from pilot._screens.terminal import say, width


def show_findings(findings: WrittenFindings) -> None:
    say(comparison_screen(findings, width()))
    say(f"Wrote {findings.path}, which links to {plural(len(findings.runs), 'report')}.")
