"""A small simulated plant with half a year of monthly readings, for trying the survey without any recordings."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

import numpy as np

from helpers.io import Route, Stop
from helpers.signals import BEARINGS, VANES, Machine, Recording, Rig, bearing_recording, pump_recording
from helpers.signals.sources import Resonance

MONTHS = 6
HEALTHY_MONTHS = 2
SECONDS = 2.0

PUMP = Machine(rpm=2950, vanes=VANES, mains_hz=50, limits="ISO 10816-7 category II")
MOTOR = Machine(rpm=1800, bearing=BEARINGS["ER-16K"], mains_hz=60, limits="ISO 20816-3 group 1 rigid")


def simulated_route() -> Route:
    """Six simulated machines, each named with what was done to it. Their first two readings are marked healthy."""
    stories: dict[str, tuple[Machine, Callable[[int], Recording]]] = {
        "Pump 1 (left healthy)": (PUMP, lambda month: _pump(1, month)),
        "Pump 2 (slowly unbalanced)": (PUMP, lambda month: _pump(2, month, {1: 0.02 * 1.4**month})),
        "Pump 3 (foot comes loose)": (PUMP, _pump_with_a_loose_foot),
        "Pump 4 (starts to cavitate)": (PUMP, _cavitating_pump),
        "Pump 5 (cable breaks)": (PUMP, _pump_with_a_broken_cable),
        "Motor 6 (outer race spalls)": (MOTOR, _spalling_motor),
    }
    stops = []
    for machine, (nameplate, record) in stories.items():
        for month in range(MONTHS):
            taken_at = datetime(2026, 1 + month, 5, 9)
            name = f"{machine.split(' (')[0]}, {taken_at:%Y-%m}"
            # As in a real plant, only the nameplate tells the speed.
            recording = replace(record(month), name=name, label=None, shaft_hz=None)
            stops.append(Stop(recording, name, machine, "", taken_at, nameplate, baseline=month < HEALTHY_MONTHS))
    return Route(tuple(stops), ("All machines and recordings are simulated. The survey does not read their names.",))


def _month_of(whole: Recording, month: int) -> Recording:
    """One reading cut from a long run, so that all of a machine's readings share its resonances."""
    length = whole.n // MONTHS
    return whole.cut(month * length, (month + 1) * length)


def _pump(number: int, month: int, added_g: dict[float, float] | None = None) -> Recording:
    """A reading of a healthy pump, with tones of these amplitudes added at these orders."""
    shaft_hz = 48.5
    whole = pump_recording("healthy", shaft_hz=shaft_hz, duration=MONTHS * SECONDS, seed=number)
    if added_g:
        # A rig with the same seed turns through the same angles.
        whole = replace(whole, samples=whole.x + Rig(whole.fs, whole.duration, shaft_hz, number).tones(added_g))
    return _month_of(whole, month)


def _pump_with_a_loose_foot(month: int) -> Recording:
    rattle = {0.5: 0.1, 1: 0.3, 1.5: 0.1, 2: 0.2, 3: 0.3, 4: 0.3, 6: 0.3}
    return _pump(3, month, rattle if month == MONTHS - 1 else None)


def _cavitating_pump(month: int) -> Recording:
    reading = _pump(4, month)
    if month < MONTHS - 1:
        return reading
    rig = Rig(reading.fs, reading.duration, 48.5, seed=month)
    hiss = rig.ring(rig.noise(), [Resonance(4200, 0.12), Resonance(7000, 0.1, 0.7)])
    return replace(reading, samples=reading.x + 0.3 * hiss)


def _pump_with_a_broken_cable(month: int) -> Recording:
    reading = _pump(5, month)
    if month < MONTHS - 1:
        return reading
    return replace(reading, samples=np.where(reading.times < SECONDS / 2, reading.x, 0.0))


def _spalling_motor(month: int) -> Recording:
    strength = (0.0, 0.0, 0.0, 0.2, 0.6, 1.5)[month]
    whole = bearing_recording("outer medium", shaft_hz=29.6, duration=MONTHS * SECONDS, strength=strength, seed=6)
    return _month_of(whole, month)
