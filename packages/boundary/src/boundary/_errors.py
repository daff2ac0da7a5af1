"""What can go wrong, in words fit to show a user."""


class BoundaryError(Exception):
    """A protocol, a model or a folder cannot be used."""


class RunIncomplete(BoundaryError):
    """The run stopped before its last trial. The trials it made are in the folder."""


class VerificationFailed(BoundaryError):
    """A folder that was to be compared has a fault."""
