"""How a command ends."""

FINE = 0
FAULT_FOUND = 1
BAD_INPUT = 2
HOUSEHOLDS_REMAIN = 3
INTERRUPTED = 130


class UsageError(Exception):
    """The user can put this right, and the message says how."""
