"""Loaders for the pumps and the rotor: VBL-VA001, NLN-EMP and Wuhan."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.io import loadmat

from helpers.errors import InputError, require_positive
from helpers.io.datasets.bearings import Channel
from helpers.io.datasets.sources import assemble, folder_of
from helpers.io.read import read_table
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording

VBL_CLASSES = ("normal", "misalignment", "unbalance", "bearing")
WUHAN_CLASSES = ("normal", "rub", "unbalance", "misalignment")
NLN_RPM = {50: 740, 75: 1110, 100: 1480, 70: 2070}  # By percent of full speed. Only Motor-4 runs at 70%.
NLN_PAPER_FAULTS = ("loose foot pump", "stator short", "impeller", "unbalance pump")


def vbl(*, channel: Channel = "x", most: int = 25) -> Dataset:
    """Four pumps at 20 kHz, in g, with channels "x", "y" and "z": at most `most` files a class, spread evenly.

    Files whose names differ only in a ``-k`` suffix appear to be cuts of one run, and share a group.
    """
    require_positive(most=most)
    recordings, found = [], 0
    for label in VBL_CLASSES:
        paths = sorted(folder_of("vbl").rglob(f"{label}/*.csv*"), key=lambda path: path.name)
        paths = list({path.name.removesuffix(".gz"): path for path in paths if " - Copy" not in path.name}.values())
        found += len(paths)
        for i in np.linspace(0, len(paths) - 1, min(most, len(paths))).round().astype(int):
            name = paths[i].name
            samples = read_table(paths[i])[1][:, 1:].T
            run = re.sub(r"(-\d+)?(_Ch\d.*|\.csv.*)", "", name)
            recordings.append(Recording(samples, 20_000, ("x", "y", "z"), "g", name, label, run, 49.6).pick(channel))
    notes = [f"{found:,} distinct files are here, of 4,000 in the official set."] if found < 4000 else []
    if len(recordings) < found:
        notes.append(f"{len(recordings)} of them were read. Raise `most` for more.")
    notes += [f"The class {label!r} is missing." for label in VBL_CLASSES if all(r.label != label for r in recordings)]
    return assemble("vbl", recordings, notes)


def nln_emp(
    *,
    conditions: Sequence[str] = NLN_PAPER_FAULTS,
    percents: Sequence[int] = (100, 70),
    channel: int | Sequence[int] = 4,
    most: int = 15,
) -> Dataset:
    """Pump sets at 20 kHz, in g: the first `most` records of 12 s from each condition folder.

    A condition is a folder's name ("impeller 2"), or that name without its number, which takes every severity as one
    class. `percents` are speeds: 50, 75 or 100 for Motor-2 and 70 for Motor-4. Channels keep the authors' numbers:
    1 to 3 on the motor, 4 and 5 at the pump's drive and non-drive ends. Five records in a row share a group.
    """
    require_positive(most=most)
    channels = [int(number) for number in np.atleast_1d(channel)]
    if not set(percents) <= set(NLN_RPM) or not set(channels) <= {1, 2, 3, 4, 5}:
        raise InputError(f"NLN-EMP has percents {sorted(NLN_RPM)} and channels 1 to 5, not {percents} and {channel}.")
    folders = sorted(path for p in set(percents) for path in folder_of("nln-emp").rglob(f"Vibration/Motor-?/{p}/*"))
    recordings, notes = [], []
    for label in conditions:
        own = [folder for folder in folders if re.fullmatch(rf"{re.escape(label)}( \d+)?", folder.name)]
        notes += [] if own else [f"The condition {label!r} is missing."]
        for folder in own:
            place = "/".join(folder.parts[-3:])
            paths = [path for number in channels for path in folder.glob(f"*-ch{number}.csv")]
            if len(paths) != len(channels):
                notes.append(f"{place} is empty or lacks a channel.")
                continue
            tables = [pd.read_csv(path, usecols=lambda name: name.isdigit() and int(name) < most) for path in paths]
            names, shaft_hz = tuple(f"ch{number}" for number in channels), NLN_RPM[int(folder.parent.name)] / 60
            for column in tables[0]:
                # A short record ends in empty cells. One in the middle stays, and Recording refuses it.
                record = pd.concat([table[column] for table in tables], axis=1)
                samples = record.loc[: record.dropna().index.max()].to_numpy().T
                name, group = f"{place} record {column}", f"{place} acquisition {int(column) // 5}"
                recordings.append(Recording(samples, 20_000, names, "g", name, label, group, shaft_hz))
    return assemble("nln-emp", recordings, notes)


def wuhan() -> Dataset:
    """Four states of a rotor at 2,048 Hz, one recording for each of the 180 rows. The unit is not stated."""
    official, copy = (folder_of("wuhan") / name for name in ("180data_new_select_denoised.mat", "WuHan_Data.csv"))
    notes = []
    if official.exists():
        rows, targets = loadmat(official)["Y_wavedeno"], np.repeat([1, 2, 3, 4], 45)
    elif copy.exists():
        rows, targets = np.loadtxt(copy, delimiter=","), np.loadtxt(copy.with_name("WuHan_Target.csv"), dtype=int)
        notes.append(f"This copy holds the first {rows.shape[1]:,} of each record's 2,048 samples.")
    else:
        return assemble("wuhan", [])
    recordings = [
        Recording(row, 2048, name=f"row {i}", label=WUHAN_CLASSES[target - 1], group=f"row {i}", shaft_hz=20.0)
        for i, (row, target) in enumerate(zip(rows, targets, strict=True))
    ]
    return assemble("wuhan", recordings, notes)
