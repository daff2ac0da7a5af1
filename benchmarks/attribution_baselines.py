"""Other ways to attribute a miss. Each is given the planted edits, with no harmless ones."""

from collections.abc import Callable, Sequence

Names = frozenset[str]
Repairs = Callable[[Names], bool]


def single_then_leave_one_out(names: Sequence[str], repairs: Repairs) -> set[Names]:
    """PolicyBench's method."""
    singles = {frozenset({name}) for name in names if repairs(frozenset({name}))}
    return singles or {frozenset(n for n in names if not repairs(frozenset(names) - {n}))}


def ddmin(names: Sequence[str], repairs: Repairs) -> set[Names]:
    """Delta debugging, after Zeller and Hildebrandt (2002)."""
    current, pieces = list(names), 2
    while len(current) > 1:
        cuts = [len(current) * index // pieces for index in range(pieces + 1)]
        parts = [current[cuts[index] : cuts[index + 1]] for index in range(pieces)]
        rests = [[name for name in current if name not in part] for part in parts]
        if part := next((part for part in parts if repairs(frozenset(part))), None):
            current, pieces = part, 2
        elif rest := next((rest for rest in rests if repairs(frozenset(rest))), None):
            current, pieces = rest, max(pieces - 1, 2)
        elif pieces < len(current):
            pieces = min(len(current), 2 * pieces)
        else:
            break
    return {frozenset(current)}


def inputs_only(names: Sequence[str], repairs: Repairs) -> set[Names]:
    """Leave-one-out by a method that compares inputs, and not who is there or in which unit."""
    return single_then_leave_one_out([name for name in names if "." in name], repairs)
