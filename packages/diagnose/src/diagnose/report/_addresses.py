"""The addresses of a page's parts."""

from urllib.parse import quote

from diagnose._diagnoses.causes import Cause


def token(name: str) -> str:
    """A name as it stands in an address, where it can hold none of the signs that divide one."""
    return quote(name, safe="", errors="backslashreplace")


def miss_anchor(scenario_id: str, variable: str) -> str:
    return f"{token(scenario_id)}/{token(variable)}"


def household_anchor(scenario_id: str) -> str:
    return f"household:{token(scenario_id)}"


def cause_token(cause: Cause) -> str:
    """A cause's name in an address. One slip can be the model's doing or the board's."""
    return token(cause.name if cause.blame == "model" else f"{cause.name}-{cause.blame}")
