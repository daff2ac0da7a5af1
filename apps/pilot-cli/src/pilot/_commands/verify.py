import re
from pathlib import Path

from pilot._errors import BAD_INPUT, FAULT_FOUND, FINE, UsageError
from pilot._options import AsJson, ReformOption
from pilot._publication import replaying, verifying
from pilot._publication.readme import CANNOT_PROVE
from pilot._screens.figures import plural
from pilot._screens.terminal import print_json, say, warn


def verify(
    folder: Path,
    /,
    *,
    expect: str | None = None,
    replay: bool = False,
    reform: ReformOption = None,
    as_json: AsJson = False,
) -> int:
    """Check a published folder: its files, its records against its journal, and its scores.

    Parameters
    ----------
    folder
        The `--output` of `pilot publish`. It is only read.
    expect
        The digest that was cited for it.
    replay
        Also run every reference, calculation and witness again. Only this loads the engine.
    """
    if expect is not None:
        expect = expect.strip().lower().removeprefix("sha256:")
        if not re.fullmatch("[0-9a-f]{64}", expect):
            raise UsageError("--expect takes the whole digest: 64 hexadecimal digits.")
    found = verifying.verify(folder, expect)
    again = (
        replaying.replay(folder, reform) if replay and not found.problems else replaying.Replay()
    )
    problems, left_out = [*found.problems, *again.problems], list(dict.fromkeys(again.left_out))
    status = FAULT_FOUND if problems else BAD_INPUT if left_out else FINE
    if as_json:
        print_json(
            {
                "verified": status == FINE,
                "digest": found.digest,
                "simulated": found.derived and found.derived.simulated,
                "problems": problems,
                "replayed": again.done,
                "not_replayed": left_out,
                "notes": [*found.notes, CANNOT_PROVE],
            }
        )
    elif problems or found.derived is None:
        say("\n".join([*problems, f"Not verified: {plural(len(problems), 'problem')}."]))
    else:
        rebuilt = found.derived
        say(
            f"{'Partly verified' if left_out else 'Verified'}{' (simulated)' * rebuilt.simulated}: "
            f"{plural(rebuilt.records, 'record')} and the scores of "
            f"{plural(rebuilt.runs, 'run')} follow from the journal."
        )
        say(rebuilt.outcome.finding)
        if replay:
            say(f"Run again: {', '.join(plural(n, kind) for kind, n in again.done.items())}.")
        say(f"Digest: {found.digest}" + ", as expected" * bool(expect))
        say("\n".join([*found.notes, CANNOT_PROVE]))
        for message in left_out:
            warn(f"not replayed: {message}")
    return status
