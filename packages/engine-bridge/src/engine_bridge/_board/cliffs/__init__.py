"""The dollars of wages at which eligibility flips."""
