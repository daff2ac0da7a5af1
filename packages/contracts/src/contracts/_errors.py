"""The errors of this package. Every message is fit to show a user, and none holds a key."""


class ContractsError(Exception):
    """Something that the user can put right."""


class CardError(ContractsError):
    """A model card is unknown or wrong, or lacks its key or its price."""


class RunStopped(ContractsError):
    """No further request can succeed: a bad key, no credit, an unknown model, a full disk."""
