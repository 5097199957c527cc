"""The flags that a folder's notes give to dead, clipped and too short recordings."""

from helpers.signals.defects import DEAD_SHARE, clipped_samples, missing_samples
from helpers.signals.recording import Recording

SHORTEST = 256
"""Samples below which a recording is too short for any window."""


def flags(recording: Recording) -> list[str]:
    """What is wrong with a recording, as phrases that start with "dead", "clipped" or "too short".

    Check before resampling, which smooths flat stretches away.
    """
    found = []
    for name, x in zip(recording.channels, recording.samples, strict=True):
        where = f"channel {name}" if len(recording.channels) > 1 else "the signal"
        if (missing := missing_samples(x, recording.fs).mean()) > DEAD_SHARE:
            found.append(f"dead: {where} is constant" + (f" for {missing:.0%} of the time" if missing < 0.99 else ""))
        elif clipped := clipped_samples(x).mean():
            found.append(f"clipped: {clipped:.1%} of {where} sits at its limit")
    if recording.n < SHORTEST:
        found.append(f"too short: {recording.n:,} samples, where {SHORTEST:,} are needed")
    return found
