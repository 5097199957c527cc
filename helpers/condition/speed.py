"""The shaft's speed, refined from a nameplate value or found within a range."""

from dataclasses import dataclass

import numpy as np

from helpers.condition.lines import Lines, find_speed
from helpers.result import Result
from helpers.signals.machine import Machine
from helpers.signals.recording import Recording


@dataclass(frozen=True, eq=False, repr=False)
class ShaftSpeed(Result):
    """What a recording shows of its shaft's speed."""

    hz: float | None
    confirmed: bool = False
    doubt: str = ""
    profile: np.ndarray | None = None


def find_shaft_speed(recording: Recording, machine: Machine) -> ShaftSpeed:
    """The speed that the recording's lines show, near the machine's nominal speed or within its range."""
    if recording.speed is not None:
        return ShaftSpeed(float(recording.speed.mean()), True, "", recording.speed)
    given = machine.shaft_hz or recording.shaft_hz
    if given is None:
        return ShaftSpeed(None)
    nominal = float(np.mean(given))
    tolerance = max(float(np.ptp(given)) / 2 / nominal, 0.03)
    share = find_speed(Lines.of(recording.samples, recording.duration * nominal), tolerance)
    if share is None:
        return ShaftSpeed(nominal, False, f"No shaft line confirms the speed of {nominal:.4g} Hz. Check it.")
    return ShaftSpeed(share * nominal, True)
