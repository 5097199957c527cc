"""Seeded physical models of a bearing rig, a pump and a rotor rig: the built-in data.

Speed, gain (±6 dB) and transfer path are drawn for each recording, whatever its class. The models show textbook
signatures clearly, so accuracy on them says little about a real machine.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from helpers.errors import InputError
from helpers.signals.bearing import BEARINGS, Bearing
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording
from helpers.signals.sources import Rig

Seed = int | Sequence[int]

BEARING_CLASSES = (
    "healthy",
    *(f"{part} {size}" for part in ("inner", "outer", "ball", "combined") for size in ("medium", "severe")),
)
PUMP_CLASSES = ("healthy", "loose foot", "unbalance", "stator short", "impeller damage", "cavitation")
ROTOR_CLASSES = (
    "healthy",
    *(f"{fault} {size}" for fault in ("misalignment", "rub", "coupled") for size in ("slight", "medium", "severe")),
)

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
    fs: float = 25_600.0,
    bearing: Bearing = BEARINGS["ER-16K"],
    strength: float | np.ndarray = 1.0,
    seed: Seed = 0,
) -> Recording:
    """Housing acceleration in g, after McFadden and Smith (1984) with Randall and Antoni's slip.

    Impacts ring two resonances. Those of the inner race pass through the load zone once a revolution, and those of a
    ball once a turn of the cage. A severe spall strikes harder, and twice: on entry and on exit. "combined" has both
    races damaged. `strength` scales the impacts, as one number or one for each sample.
    """
    _require_class(label, BEARING_CLASSES)
    rig = Rig(fs, duration, shaft_hz, seed)
    gain = rig.vary(0.1, 2)
    path = [
        (rig.vary(0.125 * fs, 1.1), rig.vary(0.05, 1.3), 1.0),
        (rig.vary(0.3 * fs, 1.1), rig.vary(0.04, 1.3), rig.vary(0.4, 1.5)),
    ]
    # The roughness of a sound bearing rings the same resonances as a fault does.
    x = rig.tones({1: 0.6, 2: 0.3, 3: 0.15, 4: 0.08}) + 0.5 * rig.ring(rig.noise(), path) + 0.4 * rig.noise()
    part, _, size = label.partition(" ")
    for fault in {"healthy": (), "combined": ("inner", "outer")}.get(part, (part,)):
        force = rig.impacts(rig.vary(bearing.orders[fault], 1.003), slip=0.01, lag=0.12 * (size == "severe"))
        if fault != "outer":
            force *= rig.load_zone(1 if fault == "inner" else bearing.orders["cage"])
        level = (1.4 if size == "severe" else 0.7) * (0.7 if fault == "ball" else 1)
        x += strength * rig.vary(level, 1.15) * rig.ring(force, path)
    return Recording(gain * x, fs, ("housing",), "g", label, label, shaft_hz=shaft_hz)


def pump_recording(
    label: str = "healthy", *, shaft_hz: float = 48.5, duration: float = 2.0, seed: Seed = 0
) -> Recording:
    """Casing acceleration in g at 20 kHz, of a five-vane centrifugal pump on a two-pole induction motor."""
    _require_class(label, PUMP_CLASSES)
    rig = Rig(20_000.0, duration, shaft_hz, seed)
    gain = rig.vary(0.1, 2)
    foot = [(rig.vary(600, 1.15), 0.08, 1.0), (rig.vary(1700, 1.15), 0.06, rig.vary(0.6, 1.3))]
    casing = [(rig.vary(4200, 1.1), 0.12, 1.0), (rig.vary(7000, 1.1), 0.1, rig.vary(0.7, 1.3))]
    hum = 2 / (1 - MOTOR_SLIP)  # Magnetic pull peaks twice in each cycle of the supply.
    slots = 28
    x = rig.tones({1: 0.5, 2: 0.2, 3: 0.1, hum: 0.1, VANES: 0.5, 2 * VANES: 0.2, 3 * VANES: 0.1, slots: 0.1})
    flow = rig.ring(rig.noise(), [(rig.vary(300, 1.2), 0.7, 1.0), *foot])
    x += 0.5 * flow + 0.2 * rig.ring(rig.noise(), casing) + 0.15 * rig.noise()
    if label == "loose foot":  # The foot lifts and lands once a revolution.
        x += rig.tones({0.5: 0.3, 1.5: 0.25, 2.5: 0.15} | {k: 0.9 / k**0.5 for k in (4, 6, 7, 8)})
        x += 0.6 * rig.ring(rig.impacts(1), foot)
    elif label == "unbalance":
        x += rig.tones({1: 2.2})
    elif label == "stator short":  # An uneven field hums, and modulates the rotor's slot frequency.
        x += rig.tones({hum: 1.2, 2 * hum: 0.5, 3 * hum: 0.25, slots - hum: 0.45, slots + hum: 0.45})
    elif label == "impeller damage":  # One vane differs, so vane pass is modulated once a revolution.
        sidebands: dict[float, float] = {k * VANES + side: 0.6 / k for k in (1, 2, 3) for side in (-1, 1)}
        x += rig.tones({VANES: 1.5, 2 * VANES: 0.7, **sidebands})
    elif label == "cavitation":  # Bubbles collapse at random, most often as a vane passes.
        rate = 1500 / rig.fs * (1 + 0.6 * np.cos(2 * np.pi * VANES * rig.turns))
        x += rig.vary(0.9, 1.2) * rig.ring((rig.rng.random(rig.n) < rate) * rig.noise(), casing)
    return Recording(gain * x, rig.fs, ("casing",), "g", label, label, shaft_hz=shaft_hz)


def rotor_recording(
    label: str = "healthy", *, shaft_hz: float = 30.0, duration: float = 7.2, seed: Seed = 0
) -> Recording:
    """Shaft displacement in µm at 1 kHz, on a rig like paper B's. "coupled" is misalignment and rub together.

    Misalignment adds the second to fourth harmonics. A rub flattens one side of the orbit and knocks the stator once a
    revolution. From medium severity on, the rotor also bounces at half the shaft speed.
    """
    _require_class(label, ROTOR_CLASSES)
    rig = Rig(1000.0, duration, shaft_hz, seed)
    gain = rig.vary(20, 2)
    stator = [(rig.vary(260, 1.1), rig.vary(0.07, 1.3), 1.0)]
    orbit = rig.tones({1: 1.0})
    x = rig.tones({2: 0.06, 3: 0.03}) + 0.04 * rig.ring(rig.noise(), stator) + 0.05 * rig.noise()
    fault, _, size = label.partition(" ")
    severity = {"slight": 0.25, "medium": 0.5, "severe": 1.0}.get(size, 0.0)
    if fault in ("misalignment", "coupled"):
        x += severity * rig.tones({2: 1.2, 3: 0.35, 4: 0.2})
    if fault in ("rub", "coupled"):
        orbit = np.minimum(orbit, (1 - 0.6 * severity) * orbit.max())
        x += 0.4 * severity * rig.ring(rig.impacts(1), stator) + rig.tones({0.5: 0.5 * (severity - 0.25)})
    x += orbit
    return Recording(gain * (x - x.mean()), rig.fs, ("probe",), "um", label, label, shaft_hz=shaft_hz)


# Each machine's model, classes and range of shaft speeds in Hz.
_MACHINES: dict[str, tuple[Callable[..., Recording], tuple[str, ...], tuple[float, float]]] = {
    "bearing": (bearing_recording, BEARING_CLASSES, (28.5, 31.5)),
    "pump": (pump_recording, PUMP_CLASSES, (47.0, 50.0)),
    "rotor": (rotor_recording, ROTOR_CLASSES, (1000 / 60, 3000 / 60)),
}


def simulate(machine: str = "bearing", *, per_class: int = 4, duration: float | None = None, seed: int = 0) -> Dataset:
    """`per_class` independent recordings of each class of a "bearing", "pump" or "rotor".

    They last `duration` seconds: by default 2, or paper B's 7.2 for the rotor. Every class's recordings spread over
    the whole range of speeds, so the speed says nothing about the class.
    """
    if machine not in _MACHINES:
        raise InputError(f"There is no simulated {machine!r}. Choose from {list(_MACHINES)}.")
    if not isinstance(per_class, int | np.integer) or per_class < 1:
        raise InputError(f"per_class must be a whole number of at least 1, not {per_class!r}.")
    record, classes, (slowest, fastest) = _MACHINES[machine]
    options = {} if duration is None else {"duration": duration}
    rng = np.random.default_rng(seed)
    recordings = []
    for c, label in enumerate(classes):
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
    """
    age = np.arange(count) / count
    strength = np.zeros(count) if onset is None else (age >= onset) * 10 ** (2 * (age - onset) / (1 - onset) - 1)
    run = bearing_recording(
        "outer medium", duration=count * length / 25_600, strength=strength.repeat(length), seed=seed
    )
    rng = np.random.default_rng([seed, 1])
    level_db = 2 * np.exp(-20 * age) + np.sin(2 * np.pi * (1.5 * age + rng.random())) + rng.normal(0, 0.5, count)
    snapshots = run.x.reshape(count, length) * 10 ** (level_db[:, None] / 20)
    recordings = [
        replace(run, samples=x, name=f"snapshot {i}", label=None, group="life") for i, x in enumerate(snapshots)
    ]
    return Dataset(tuple(recordings), "Bearing life", simulated=True, bearing=BEARINGS["ER-16K"], caveat=CAVEAT)


def _require_class(label: str, classes: tuple[str, ...]) -> None:
    if label not in classes:
        raise InputError(f"There is no simulated class {label!r}. Choose from {list(classes)}.")
