"""Loaders for the bearing rigs: CWRU, HUST and PRONOSTIA."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from helpers.errors import InputError
from helpers.io.datasets.sources import assemble, folder_of, missing_note
from helpers.io.read import read_table
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording

Channel = int | str | Sequence[int | str]

# Each class's file at 0 hp. The next three numbers are 1, 2 and 3 hp.
CWRU_FIRST_FILE = {
    "healthy": 97,
    "inner 0.007": 105, "inner 0.014": 169, "inner 0.021": 209,
    "ball 0.007": 118, "ball 0.014": 185, "ball 0.021": 222,
    "outer 0.007": 130, "outer 0.014": 197, "outer 0.021": 234,
}  # fmt: skip
CWRU_RPM = {0: 1797, 1: 1772, 2: 1750, 3: 1730}

HUST_SPEEDS = (20, 25, 30, 35, 40, 60, 65, 70, 75, 80)
HUST_PREFIX = {"healthy": "H"} | {
    f"{fault} {damage}": mark + fault[0].upper()
    for fault in ("inner", "outer", "ball", "combined")
    for damage, mark in (("medium", "0.5X_"), ("severe", ""))
}

PRONOSTIA_RPM = {"1": 1800, "2": 1650, "3": 1500}


def cwru(*, loads: Sequence[int] = (0, 1, 2, 3), channel: Channel = "DE") -> Dataset:
    """Ten classes at 12 kHz, in g, one recording for each load in hp. Groups read like "inner 0.007, 3 hp".

    Channels are "DE" (drive end), "FE" (fan end) and, in faulty files only, "BA" (base).
    """
    if not set(loads) <= set(CWRU_RPM):
        raise InputError(f"CWRU's loads are 0, 1, 2 and 3 hp, not {tuple(loads)}.")
    recordings, missing = [], []
    for label, first in CWRU_FIRST_FILE.items():
        for load in sorted(set(loads)):
            path = folder_of("cwru") / f"{first + load}.mat"
            if not path.exists():
                missing.append(path.name)
                continue
            variables, own = loadmat(path), f"X{first + load:03}"  # 99.mat also holds the variables of 98.mat.
            channels = tuple(end for end in ("DE", "FE", "BA") if f"{own}_{end}_time" in variables)
            recording = Recording(
                np.array([variables[f"{own}_{end}_time"].ravel() for end in channels]),
                48_000 if label == "healthy" else 12_000,
                channels,
                "g",
                path.name,
                label,
                f"{label}, {load} hp",
                float(np.squeeze(variables.get(f"{own}RPM", CWRU_RPM[load]))) / 60,
            )
            recordings.append(recording.pick(channel).resample(12_000))
    return assemble("cwru", recordings, missing_note(missing, len(missing) + len(recordings)))


def hust(*, speeds: Sequence[int | str] = HUST_SPEEDS, channel: Channel = "X") -> Dataset:
    """Nine classes at 25.6 kHz, in g, one recording for each nominal speed in Hz ("variable" is the 0-40-0 Hz run).

    Channels are "X", "Y" and "Z". A one-axis MAT conversion is read where the official file is absent.
    """
    if not set(speeds) <= {*HUST_SPEEDS, "variable"}:
        raise InputError(f"HUST's speeds are {HUST_SPEEDS} Hz and 'variable', not {tuple(speeds)}.")
    on_disk = {path.name.lower(): path for path in folder_of("hust").rglob("*.*")}  # One name ends in "hz".
    recordings, missing, converted = [], [], []
    for label, prefix in HUST_PREFIX.items():
        for speed in dict.fromkeys(speeds):
            stem = f"{prefix}_{'VS_0_40_0' if speed == 'variable' else speed}Hz"
            shaft_hz = None if speed == "variable" else float(speed)
            if path := on_disk.get(f"{stem.lower()}.xls"):
                volts = read_table(path)[1][:, 2:].T  # After time, and a speed column that means nothing.
                recording = Recording(volts, 25_600, ("X", "Y", "Z"), "V", path.name, label, stem, shaft_hz)
                recording = recording.pick(channel)
            elif path := on_disk.get(f"{stem.lower()}.mat"):
                volts = loadmat(path)["vib_signal"].ravel()
                recording = Recording(volts, 25_600, ("unknown axis",), "V", path.name, label, stem, shaft_hz)
                converted.append(f"{path.name} is a third party's conversion of one axis, which it does not name.")
            else:
                missing.append(f"{stem}.xls")
                continue
            recordings.append(recording.to_unit("g", sensitivity=100))
    return assemble("hust", recordings, missing_note(missing, len(missing) + len(recordings)) + converted)


def pronostia(*, run: str = "1_2", channel: Channel = "horizontal") -> Dataset:
    """One run to failure at 25.6 kHz, in g, as one unlabelled recording of 0.1 s per snapshot, in order.

    Snapshot ``acc_<k>.csv`` was taken (k - 1) × 10 s into the run. Channels are "horizontal" and "vertical".
    """
    if run[:1] not in PRONOSTIA_RPM or run[1:2] != "_" or not run[2:].isdigit():
        raise InputError(f"A PRONOSTIA run is a condition from 1 to 3 and a bearing, such as '1_2', not {run!r}.")
    # The challenge also holds truncated copies of its test runs: take the longest.
    copies = [sorted(folder.glob("acc_*.csv")) for folder in folder_of("pronostia").rglob(f"Bearing{run}")]
    paths: list[Path] = max(copies, key=len, default=[])
    recordings = []
    for path in paths:
        samples = read_table(path)[1][:, 4:].T  # After four columns of a clock that wraps.
        shaft_hz = PRONOSTIA_RPM[run[0]] / 60
        recording = Recording(samples, 25_600, ("horizontal", "vertical"), "g", path.name, None, run, shaft_hz)
        recordings.append(recording.pick(channel))
    last = int(paths[-1].stem.removeprefix("acc_")) if paths else 0
    note = f"Run {run} has {len(paths):,} of its snapshots 1 to {last:,} here, which were taken 10 s apart."
    return assemble("pronostia", recordings, [note] if len(paths) < last else [])
