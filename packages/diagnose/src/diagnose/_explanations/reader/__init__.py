"""The built-in reader, which needs no model.

It starts at the final value and follows the written calculations back (`sums`, `chain`, `ending`).
Words then only say which step a figure on that chain is (`vocabulary`, `naming`). `figures`, `law`,
`calculations` and `reasons` turn these into claims, and `proposals` into readings for the checker.
"""

from diagnose._explanations.reader.proposals import propose

__all__ = ["propose"]
