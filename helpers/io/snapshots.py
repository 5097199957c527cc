"""Read a folder of snapshots of one machine, in time order."""

import os
import re
from dataclasses import replace
from statistics import median

from helpers.errors import InputError
from helpers.io.folder import find_recordings, same_channels
from helpers.io.read import Channel, read
from helpers.progress import progress
from helpers.signals.dataset import Dataset

_YEAR_LAST = re.compile(r"(?<!\d)(?<!\d{4}[-._])\d\d?[-._]\d\d?[-._]20\d\d(?!\d)")


def read_snapshots(path: str | os.PathLike[str], fs: float | None = None, channel: Channel = None) -> Dataset:
    """One recording a file, in the order of their names (2 before 10, in any letter case), all of one length."""
    files, skipped = find_recordings(path)
    if not files:
        raise InputError(f"{path} holds no recordings. Put one file for each snapshot there.")
    if len(dates := sorted({date for file in files for date in _YEAR_LAST.findall(str(file))})) > 1:
        raise InputError(f"Dates such as {dates[0]} do not sort in time. Put the year first, as in 2024-03-05.")
    files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file).casefold()))
    notes = [f"Skipped, as no recording: {', '.join(file.name for file in skipped)}."] if skipped else []
    found = same_channels([read(file, fs, channel) for file in progress(files, "Reading")], notes)
    first, shortest, usual = found[0], min(found, key=lambda r: r.n), median(r.n for r in found)
    if odd := [r.name for r in found if abs(r.fs / first.fs - 1) > 0.01 or r.unit != first.unit]:
        raise InputError(f"{odd[0]} differs from {first.name} in rate or unit. Keep one set-up in a folder.")
    if shortest.n < usual / 2:
        raise InputError(
            f"{shortest.name} has {shortest.n:,} samples where most have {usual:,.0f}, and cutting all to that would "
            "blunt the alarm. Move it out of the folder."
        )
    if any(r.n > shortest.n for r in found):
        notes.append(f"All are cut to the {shortest.n:,} samples of {shortest.name}.")
    return Dataset(
        tuple(replace(r, fs=first.fs).cut(0, shortest.n) for r in found), "Your snapshots", notes=tuple(notes)
    )
