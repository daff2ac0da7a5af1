"""The inputs that a rendered prompt has words for, by how it shows their values."""

from engine_bridge._vocabulary import vocabulary

MONEY: dict[str, str] = vocabulary("labels")["money"]
COUNTS: dict[str, str] = vocabulary("labels")["counts"]
FLAGS: dict[str, str] = vocabulary("labels")["flags"]
TEXTS: dict[str, str] = vocabulary("labels")["texts"]
LABELS = MONEY | COUNTS | FLAGS | TEXTS
