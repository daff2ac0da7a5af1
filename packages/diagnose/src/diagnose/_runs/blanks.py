"""Whose doing a blank row of a predictions file is, going by its `error`.

A score of 0 is given only for what the model itself did. So an error counts against the model only
where its words say that the model replied, and any other leaves the row out as never asked.
"""

import re

from diagnose._records.record import STANDING

# PolicyBench adds this to whatever else went wrong, and lists the outputs after it.
_UNANSWERED = re.compile(r"missing (prediction|explanation)s?( after repair)?(:[^;]*)?;?")
_NEVER_REPLIED = re.compile(
    r"time[d -]*out|connect|rate.?limit|quota|api.?key|authenticat|unavailable|overloaded"
    r"|internal.?server|gateway|\b(http|status|code)\W*(429|5\d\d)\b"
)
_STATUSES = {
    "refused": re.compile(r"refus|declin|content.?(filter|policy)|safety"),
    "context_overflow": re.compile(r"context.?(window|length)"),
    "truncated": re.compile(r"truncat|max\w*.tokens? (reached|exhausted)|budget.exhausted"),
    "incomplete": re.compile(
        r"pars(e|ing|able)|json.?decode|(invalid|malformed|not valid) (json|answer|number)"
        r"|no (valid |numeric )?(answer|number|prediction|json|tool.call)"
        r"|(could not|failed to) extract"
    ),
}


def status_of_blank(error: str) -> str:
    """The status that a blank row's error amounts to: the model's own, or `provider_error`."""
    words = _UNANSWERED.sub("", error.casefold()).strip()
    if not words:
        return "incomplete"
    if words in STANDING:
        return words
    if _NEVER_REPLIED.search(words):
        return "provider_error"
    return next((name for name, sign in _STATUSES.items() if sign.search(words)), "provider_error")
