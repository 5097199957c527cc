"""Order tracking: resample a recording at even steps of the shaft's angle, so that a changing speed blurs no line."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from helpers.errors import InputError
from helpers.signals.recording import Recording


def order_track(recording: Recording, speed: ArrayLike | None = None) -> Recording:
    """The recording as it would be if the shaft had turned steadily at its mean speed."""
    if speed is not None:
        recording = replace(recording, speed=np.asarray(speed), shaft_hz=None)
    if recording.speed is None:
        raise InputError("Order tracking needs the shaft's speed at each sample. Give speed, in Hz.")
    turns = np.cumsum(recording.speed)
    even = np.linspace(turns[0], turns[-1], recording.n)
    samples = np.stack([np.interp(even, turns, x) for x in recording.samples])
    return replace(recording, samples=samples, speed=None, shaft_hz=float(recording.speed.mean()))
