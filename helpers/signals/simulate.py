"""Seeded physical models of a bearing rig, a pump and a rotor rig: the built-in data.

Speed, gain (±6 dB) and transfer path are drawn for each recording, whatever its class. The models show textbook
signatures clearly, so accuracy on them says little about a real machine. Their amplitudes are not measurements: they
are round numbers, relative to the healthy machine's vibration, that make each signature visible.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from helpers.errors import require_choice, require_count
from helpers.signals.bearing import BEARINGS, Bearing
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording
from helpers.signals.sources import Resonance, Rig

Seed = int | Sequence[int]

BEARING_CLASSES = (
    "healthy",
    *(f"{part} {size}" for part in ("inner", "outer", "ball", "combined") for size in ("medium", "severe")),
)
PUMP_CLASSES = ("healthy", "loose foot", "unbalance", "stator short", "impeller damage", "cavitation")
"""The conditions of the simulated pump."""

ROTOR_FAULTS = ("misalignment", "rub", "coupled")
SEVERITIES = {"slight": 0.25, "medium": 0.5, "severe": 1.0}
ROTOR_CLASSES = ("healthy", *(f"{fault} {size}" for fault in ROTOR_FAULTS for size in SEVERITIES))

GAIN_SPREAD = 2.0
"""A recording's gain lies within this factor of the machine's usual one, which is ±6 dB."""

BEARING_FS, PUMP_FS, ROTOR_FS = 25_600.0, 20_000.0, 1000.0
"""The sampling rates in Hz: those of paper A's two datasets, and of paper B's rig."""

RIG_RPM = (1000, 2000, 3000)
"""The ends and the middle of paper B's range of speeds."""

ROTOR_ORBIT_UM = 20.0
"""The usual radius of the healthy rotor's orbit."""

STATOR = Resonance(hz=260, damping=0.07)
"""What a rubbing rotor sets ringing."""

ROTOR_SLOTS = 28
"""Slots in the rotor of the simulated pump's motor."""

VANES = 5
"""Vanes on the simulated pump's impeller."""

MOTOR_SLIP = 0.03
"""The share by which the simulated pump's two-pole motor lags its supply frequency."""

CAVEAT = "The faults are textbook models, cleaner and more alike than real ones."


def bearing_recording(
    label: str = "healthy",
    *,
    shaft_hz: float = 30.0,
    duration: float = 2.0,
    fs: float = BEARING_FS,
    bearing: Bearing = BEARINGS["ER-16K"],
    strength: float | np.ndarray = 1.0,
    seed: Seed = 0,
) -> Recording:
    """Housing acceleration in g, after McFadden and Smith (1984) with Randall and Antoni's slip.

    Impacts ring two resonances. Those of the inner race pass through the load zone once a revolution, and those of a
    ball once a turn of the cage. A severe spall strikes harder, and twice: on entry and on exit.

    Args:
        label: One of `BEARING_CLASSES`. "combined" has both races damaged.
        shaft_hz: The shaft's speed in revolutions a second.
        duration: The length in seconds.
        fs: The sampling rate in Hz. The resonances lie at fixed shares of it.
        bearing: The geometry, which sets the rates of the impacts.
        strength: Scales the impacts, as one number or one for each sample.
        seed: Sets the gain, the resonances and the noise.

    Example:
        >>> bearing_recording("outer severe", duration=0.5).n
        12800
    """
    require_choice("class", label, BEARING_CLASSES)
    rig = Rig(fs, duration, shaft_hz, seed)
    gain = rig.vary(0.1, GAIN_SPREAD)
    path = [
        Resonance(rig.vary(0.125 * fs, 1.1), rig.vary(0.05, 1.3)),
        Resonance(rig.vary(0.3 * fs, 1.1), rig.vary(0.04, 1.3), rig.vary(0.4, 1.5)),
    ]
    # The roughness of a sound bearing rings the same resonances as a fault does.
    x = rig.tones({1: 0.6, 2: 0.3, 3: 0.15, 4: 0.08}) + 0.5 * rig.ring(rig.noise(), path) + 0.4 * rig.noise()
    part, _, size = label.partition(" ")
    damaged_parts = {"healthy": (), "combined": ("inner", "outer")}.get(part, (part,))
    exit_lag, level = (0.12, 1.4) if size == "severe" else (0.0, 0.7)
    for fault in damaged_parts:
        force = rig.impacts(rig.vary(bearing.orders[fault], 1.003), slip=0.01, lag=exit_lag)
        if fault == "inner":
            force *= rig.load_zone(1)
        elif fault == "ball":
            force *= rig.load_zone(bearing.orders["cage"])
        loudness = 0.7 * level if fault == "ball" else level
        x += strength * rig.vary(loudness, 1.15) * rig.ring(force, path)
    return Recording(gain * x, fs, ("housing",), "g", label, label, shaft_hz=shaft_hz, meta=_facts(label))


def pump_recording(
    label: str = "healthy", *, shaft_hz: float = 48.5, duration: float = 2.0, seed: Seed = 0
) -> Recording:
    """Casing acceleration in g at 20 kHz, of a five-vane centrifugal pump on a two-pole induction motor.

    Args:
        label: One of `PUMP_CLASSES`.
        shaft_hz: The shaft's speed in revolutions a second.
        duration: The length in seconds.
        seed: Sets the gain, the resonances and the noise.
    """
    require_choice("class", label, PUMP_CLASSES)
    rig = Rig(PUMP_FS, duration, shaft_hz, seed)
    gain = rig.vary(0.1, GAIN_SPREAD)
    foot = [Resonance(rig.vary(600, 1.15), 0.08), Resonance(rig.vary(1700, 1.15), 0.06, rig.vary(0.6, 1.3))]
    casing = [Resonance(rig.vary(4200, 1.1), 0.12), Resonance(rig.vary(7000, 1.1), 0.1, rig.vary(0.7, 1.3))]
    hum = 2 / (1 - MOTOR_SLIP)  # Magnetic pull peaks twice in each cycle of the supply.
    x = rig.tones({1: 0.5, 2: 0.2, 3: 0.1, hum: 0.1, VANES: 0.5, 2 * VANES: 0.2, 3 * VANES: 0.1, ROTOR_SLOTS: 0.1})
    flow = rig.ring(rig.noise(), [Resonance(rig.vary(300, 1.2), 0.7), *foot])
    x += 0.5 * flow + 0.2 * rig.ring(rig.noise(), casing) + 0.15 * rig.noise()
    if label == "loose foot":  # The foot lifts and lands once a revolution.
        x += rig.tones({0.5: 0.3, 1.5: 0.25, 2.5: 0.15} | {k: 0.9 / k**0.5 for k in (4, 6, 7, 8)})
        x += 0.6 * rig.ring(rig.impacts(1), foot)
    elif label == "unbalance":
        x += rig.tones({1: 2.2})
    elif label == "stator short":  # An uneven field hums, and modulates the rotor's slot frequency.
        x += rig.tones({hum: 1.2, 2 * hum: 0.5, 3 * hum: 0.25, ROTOR_SLOTS - hum: 0.45, ROTOR_SLOTS + hum: 0.45})
    elif label == "impeller damage":  # One vane differs, so vane pass is modulated once a revolution.
        sidebands: dict[float, float] = {k * VANES + side: 0.6 / k for k in (1, 2, 3) for side in (-1, 1)}
        x += rig.tones({VANES: 1.5, 2 * VANES: 0.7, **sidebands})
    elif label == "cavitation":  # Bubbles collapse at random, most often as a vane passes.
        rate = 1500 / rig.fs * (1 + 0.6 * np.cos(2 * np.pi * VANES * rig.turns))
        loudness = rig.vary(0.9, 1.2)
        collapses = rig.rng.random(rig.n) < rate
        x += loudness * rig.ring(collapses * rig.noise(), casing)
    return Recording(gain * x, rig.fs, ("casing",), "g", label, label, shaft_hz=shaft_hz, meta={"fault": label})


def rotor_recording(
    label: str = "healthy", *, shaft_hz: float = 30.0, duration: float = 7.2, seed: Seed = 0
) -> Recording:
    """Shaft displacement in µm at 1 kHz, on a rig like paper B's.

    Misalignment adds the second to fourth harmonics. A rub flattens one side of the orbit and knocks the stator once a
    revolution. From medium severity on, the rotor also bounces at half the shaft speed.

    Args:
        label: One of `ROTOR_CLASSES`. "coupled" is misalignment and rub together.
        shaft_hz: The shaft's speed in revolutions a second.
        duration: The length in seconds.
        seed: Sets the gain, the stator's resonance and the noise.
    """
    require_choice("class", label, ROTOR_CLASSES)
    rig = Rig(ROTOR_FS, duration, shaft_hz, seed)
    gain = rig.vary(ROTOR_ORBIT_UM, GAIN_SPREAD)
    stator = Resonance(rig.vary(STATOR.hz, 1.1), rig.vary(STATOR.damping, 1.3))
    fault, _, size = label.partition(" ")
    x = gain * _rotor_motion(rig, fault, SEVERITIES.get(size, 0.0), stator)
    return Recording(x, rig.fs, ("probe",), "um", label, label, shaft_hz=shaft_hz, meta=_facts(label))


def _rotor_motion(rig: Rig, fault: str, severity: float, stator: Resonance) -> np.ndarray:
    """The displacement of a rotor whose healthy orbit has a radius of about 1."""
    orbit = rig.tones({1: 1.0})
    x = rig.tones({2: 0.06, 3: 0.03}) + 0.04 * rig.ring(rig.noise(), [stator]) + 0.05 * rig.noise()
    if fault in ("misalignment", "coupled"):
        x += severity * rig.tones({2: 1.2, 3: 0.35, 4: 0.2})
    if fault in ("rub", "coupled"):
        clearance = (1 - 0.6 * severity) * orbit.max()
        orbit = np.minimum(orbit, clearance)
        knocks = 0.4 * severity * rig.ring(rig.impacts(1), [stator])
        bounce = rig.tones({0.5: 0.5 * (severity - SEVERITIES["slight"])})
        x += knocks + bounce
    x += orbit
    return x - x.mean()


def simulate_rotor_rig(*, duration: float = 60.0, seed: int = 0) -> Dataset:
    """Paper B's likeliest design: a healthy rotor, and three faults at each of three speeds, as ten classes.

    The paper does not list its classes. It names misalignment, rub and both together, made on one rig "at different
    rotational speeds" from 1,000 to 3,000 rpm, and it cuts each class's signal in time. So each class here is one
    recording, all with the same gain and the same stator, and every fault is of medium severity. The speed is part of
    the class, which makes this a far easier task than ``simulate("rotor")``.

    Args:
        duration: The length of each recording in seconds. The paper's 500 windows a class would need 257.
        seed: Sets the noise and the tones' sizes.

    Example:
        >>> simulate_rotor_rig(duration=1).classes[:3]
        ['healthy', 'misalignment 1000 rpm', 'misalignment 2000 rpm']
    """
    states = [("healthy", RIG_RPM[1])] + [(fault, rpm) for fault in ROTOR_FAULTS for rpm in RIG_RPM]
    recordings = []
    for number, (fault, rpm) in enumerate(states):
        rig = Rig(ROTOR_FS, duration, rpm / 60, (seed, number))
        x = ROTOR_ORBIT_UM * _rotor_motion(rig, fault, SEVERITIES["medium"], STATOR)
        label = fault if fault == "healthy" else f"{fault} {rpm} rpm"
        facts = {"fault": fault, "rpm": rpm}
        recordings.append(Recording(x, rig.fs, ("probe",), "um", label, label, label, rig.shaft_hz, meta=facts))
    return Dataset(tuple(recordings), "Rotor rig, faults × speeds", simulated=True, caveat=CAVEAT)


# Each machine's model, classes and range of shaft speeds in Hz.
_MACHINES: dict[str, tuple[Callable[..., Recording], tuple[str, ...], tuple[float, float]]] = {
    "bearing": (bearing_recording, BEARING_CLASSES, (28.5, 31.5)),
    "pump": (pump_recording, PUMP_CLASSES, (47.0, 50.0)),
    "rotor": (rotor_recording, ROTOR_CLASSES, (1000 / 60, 3000 / 60)),
}


def simulate(machine: str = "bearing", *, per_class: int = 4, duration: float | None = None, seed: int = 0) -> Dataset:
    """Independent recordings of each class of one machine.

    Every class's recordings spread over the whole range of speeds, so the speed says nothing about the class.

    Args:
        machine: "bearing", "pump" or "rotor".
        per_class: The number of recordings in each class.
        duration: Their length in seconds: by default 2, or paper B's 7.2 for the rotor.
        seed: Sets every random draw.

    Example:
        >>> len(simulate("pump", per_class=2, duration=0.1))
        12
    """
    require_choice("machine", machine, _MACHINES)
    require_count("per_class", per_class)
    record, classes, (slowest, fastest) = _MACHINES[machine]
    options = {} if duration is None else {"duration": duration}
    rng = np.random.default_rng(seed)
    recordings = []
    for c, label in enumerate(classes):
        # One speed from each of `per_class` equal stretches of the range, in random order.
        shares = (rng.permutation(per_class) + rng.random(per_class)) / per_class
        for i, share in enumerate(shares.tolist()):
            run = record(label, shaft_hz=slowest + share * (fastest - slowest), seed=(seed, c, i), **options)
            recordings.append(replace(run, name=f"{label} {i + 1}", group=f"{label} {i + 1}"))
    bearing = BEARINGS["ER-16K"] if machine == "bearing" else None
    return Dataset(tuple(recordings), machine.capitalize(), simulated=True, bearing=bearing, caveat=CAVEAT)


def simulate_life(count: int = 150, *, onset: float | None = 0.7, length: int = 2560, seed: int = 0) -> Dataset:
    """`count` snapshots of one bearing, whose outer race starts to spall after the share `onset` of its life.

    The impacts then grow exponentially, from 20 dB under those of "outer medium" to 20 dB over them. With `onset`
    None the bearing stays sound. Either way it runs in 2 dB louder, drifts by 1 dB, and its level scatters by 0.5 dB.

    Args:
        count: The number of snapshots.
        onset: The share of the life, from 0 to below 1, at which the spall starts, or None.
        length: Samples in a snapshot, at `BEARING_FS`.
        seed: Sets every random draw.
    """
    age = np.arange(count) / count
    strength = np.zeros(count)
    if onset is not None:
        damage = (age - onset) / (1 - onset)
        strength = np.where(damage >= 0, 10 ** (2 * damage - 1), 0.0)
    run = bearing_recording(
        "outer medium", duration=count * length / BEARING_FS, strength=strength.repeat(length), seed=seed
    )
    rng = np.random.default_rng([seed, 1])
    running_in = 2 * np.exp(-20 * age)
    drift = np.sin(2 * np.pi * (1.5 * age + rng.random()))
    level_db = running_in + drift + rng.normal(0, 0.5, count)
    snapshots = run.x.reshape(count, length) * 10 ** (level_db[:, None] / 20)
    recordings = [
        replace(run, samples=x, name=f"snapshot {i}", label=None, group="life", meta={})
        for i, x in enumerate(snapshots)
    ]
    return Dataset(tuple(recordings), "Bearing life", simulated=True, bearing=BEARINGS["ER-16K"], caveat=CAVEAT)


def _facts(label: str) -> dict[str, str]:
    """The `meta` of a bearing's or a rotor's class: "outer severe" is the fault "outer" at the severity "severe"."""
    fault, _, severity = label.partition(" ")
    return {"fault": fault, "severity": severity} if severity else {"fault": fault}
