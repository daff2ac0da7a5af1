"""What boards that were made by earlier releases, or for earlier engines, still state."""

from collections.abc import Mapping

# These two tables are part of a board's identity, so they never grow. What a later engine renames
# or loses is settled by an upgrade.
READ_AS = {"partnership_se_income": "partnership_self_employment_net_earnings"}
PASSED_OVER = ("first_home_mortgage_interest", "second_home_mortgage_interest")


def type_was_guessed(entry: Mapping[str, object]) -> bool:
    """Whether an entry of `outputs.json` may be one that called any number an amount.

    A release did so when it copied a board. It wrote the key `personal`, which users leave out.
    """
    return "personal" in entry and not entry.get("confirmed")
