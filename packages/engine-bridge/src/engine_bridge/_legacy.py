"""What boards that were made for earlier engines still state."""

# These two tables are part of a board's identity, so they never grow. What a later engine renames
# or loses is settled by an upgrade.
READ_AS = {"partnership_se_income": "partnership_self_employment_net_earnings"}
PASSED_OVER = ("first_home_mortgage_interest", "second_home_mortgage_interest")
