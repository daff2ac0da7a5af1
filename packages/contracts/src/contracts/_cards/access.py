"""Where a card's requests go, and the key and headers that they carry."""

import os
import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from contracts._cards.card import ModelCard
from contracts._cards.rules import BASE_URL_FORM, is_base_url
from contracts._cards.vendors import MAKERS, VENDORS, Vendor
from contracts._errors import CardError

# The SDKs refuse to start without a key, and would otherwise find a real one by themselves.
NO_KEY = "no-key-needed"
_LONG_STEP = re.compile("[^/]{16,}")


def home_of(card: ModelCard) -> Vendor:
    """The vendor whose address, key and prices the card has where it gives none."""
    return VENDORS[card.vendor or MAKERS[card.api]]


def base_url(card: ModelCard) -> str:
    """The card's base URL, else the environment's, else the provider's; no trailing slash."""
    home = home_of(card)
    url = card.base_url or os.environ.get(home.base_url_variable, "").strip() or home.base_url
    if not is_base_url(url):
        raise CardError(f"{home.base_url_variable} must be {BASE_URL_FORM}.")
    return url.rstrip("/")


def server_of(card: ModelCard) -> str:
    """Which server the card's requests go to, in a form that is fit to store and to publish.

    Some gateways take an account or a token in the path, so a long step gives way to its hash.
    """
    address = urlsplit(base_url(card))
    path = _LONG_STEP.sub(lambda step: sha256(step[0].encode()).hexdigest()[:8], address.path)
    return address.netloc.lower() + path


def key_variable(card: ModelCard) -> str | None:
    """The variable that holds the card's key, or None if it sends none."""
    return card.key_variable or (None if card.base_url else home_of(card).key_variable)


def api_key(card: ModelCard) -> str:
    """The key in the card's variable, else in the file that ``<variable>_FILE`` names."""
    variable = key_variable(card)
    if variable is None:
        return NO_KEY
    source, key = variable, os.environ.get(variable, "").strip()
    if not key and os.environ.get(f"{variable}_FILE"):
        source, key = f"The file named by {variable}_FILE", _key_in_file(f"{variable}_FILE")
    if not key:
        raise CardError(
            f"{card.name} needs a key: set {variable}, or {variable}_FILE to a file that holds it."
        )
    # An HTTP library quotes a header that it cannot send, which would put the key in an error.
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise CardError(f"{source} must hold the key alone: one line of ASCII without spaces.")
    return key


def _key_in_file(variable: str) -> str:
    # No message shows the path: a key put in the wrong variable would be shown with it.
    try:
        key = Path(os.environ[variable]).expanduser().read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise CardError(f"Cannot read the file named by {variable}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise CardError(f"The file named by {variable} is not UTF-8. Save it as UTF-8.") from None
    if not key:
        raise CardError(f"The file named by {variable} is empty.")
    return key


def header_values(card: ModelCard) -> dict[str, str]:
    """The card's further headers, with their values from the environment."""
    values = {name: os.environ.get(variable, "").strip() for name, variable in card.headers.items()}
    for name, value in values.items():
        if not (value and value.isascii() and value.isprintable()):
            raise CardError(
                f"{card.name} sends the header {name}: set {card.headers[name]} to its value, "
                "one line of ASCII."
            )
    return values
