"""Each public set's credit, weak point, folder and official files."""

import csv
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.io.channels import Channel
from helpers.io.columns import listed
from helpers.paths import data_folder
from helpers.progress import progress
from helpers.signals.bearing import BEARINGS, Bearing
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording

REGISTRY = Path(__file__).with_name("registry.csv")


class MissingDataError(InputError):
    """None of the files asked for is on disk."""


@dataclass(frozen=True)
class Source:
    """What is known of a set beyond its samples. `by_hand` says how to get one that has no checksum to fetch by."""

    title: str
    folder: str
    citation: str
    licence: str
    caveat: str
    bearing: Bearing | None = None
    by_hand: str = ""


SOURCES = {
    "cwru": Source(
        "CWRU",
        "cwru",
        "Case Western Reserve University Bearing Data Center",
        "none stated",
        "Each class is a single physical bearing, so a model can score well by recognising the bearing, not the fault.",
        BEARINGS["SKF 6205"],
    ),
    "hust": Source(
        "HUST",
        "hust",
        "Zhao, Zio and Shen (2024), doi:10.1016/j.ress.2024.109964",
        "free to use with citation",
        "Each class has one recording per speed, and the shaft turns about 1% slower than its nominal speed.",
        BEARINGS["ER-16K"],
    ),
    "nln-emp": Source(
        "NLN-EMP",
        "nln_emp",
        "Bruinsma, Geertsma, Loendersloot and Tinga (2024), doi:10.1016/j.dib.2023.109987",
        "CC0",
        "Unbalance was recorded on another pump set at another speed than the other faults, which gives it away.",
        by_hand="Fetch doi:10.4121/2b61183e-c14f-4131-829b-cc4822c369d0.v4 (20.8 GB, about 90 GB unpacked) and unpack "
        "both nested 7z archives there.",
    ),
    "vbl": Source(
        "VBL-VA001",
        "vbl_va001",
        "Atmaja, Ihsannur, Suyanto and Arifianto (2024), doi:10.1007/s42417-023-00959-9",
        "CC BY 4.0",
        "None of the five pumps is in two classes, and the vibration level is enough to tell three groups apart.",
        BEARINGS["NTN 6201"],
    ),
    "wuhan": Source(
        "Wuhan rotor",
        "wuhan_rotor",
        "Liu et al. (2019), Measurement 135:712–724",
        "unknown",
        "Its authors picked and denoised the records, and those of one class closely resemble each other.",
        by_hand="Save 180data_new_select_denoised.mat from https://data.mendeley.com/datasets/p9bsmj4xwg/1 there.",
    ),
    "pronostia": Source(
        "PRONOSTIA",
        "pronostia",
        "Nectoux et al. (2012), FEMTO-ST, IEEE PHM 2012 challenge",
        "none stated",
        "Nobody recorded which part failed or when the damage began.",
    ),
    "adi": Source(
        "ADI rig",
        "adi_rig",
        "Analog Devices, Motor Fault Sample Dataset",
        "none stated",
        "Each condition has one recording of 2 s at each speed, so a test at one speed shares it with training.",
        Bearing(8, 0.2375, 1.0),  # The geometry is not stated. This one fits the fault lines in the recordings.
        by_hand="Copy the folder Data_ADXL356C of the GitHub repository analogdevicesinc/CbM-Datasets there.",
    ),
    "ims": Source(
        "IMS test 2",
        "ims_test2",
        "Lee, Qiu, Yu, Lin and Rexnord (2007), University of Cincinnati, NASA Prognostics Data Repository",
        "none stated",
        "It is a single run, and the machine has stopped in the last snapshot.",
        Bearing(16, 0.331, 2.815, 15.17),
        by_hand="Unpack the second test of the IMS bearing set in NASA's Prognostics Data Repository there.",
    ),
    "mfpt": Source(
        "MFPT",
        "mfpt",
        "Bechhoefer (2013), Society for Machinery Failure Prevention Technology",
        "CC BY-NC-SA 4.0",
        "The faults are easy to see, and the healthy bearing was recorded at one load only.",
        Bearing(8, 0.235, 1.245),
        by_hand="Copy the MAT files of the GitHub repository mathworks/RollingElementBearingFaultDiagnosis-Data there.",
    ),
}
"""The title, credit, licence and weak point of each public set."""


def folder_of(name: str) -> Path:
    """Where a set belongs, whether or not it is there."""
    if name not in SOURCES:
        raise InputError(f"There is no public dataset {name!r}. Choose from {list(SOURCES)}.")
    return data_folder() / SOURCES[name].folder


def official_files(name: str) -> list[dict[str, str]]:
    """The name, bytes, sha256 and url of each file that can be fetched."""
    with REGISTRY.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if row["dataset"] == name]


def missing_note(missing: Sequence[str], total: int) -> list[str]:
    """A note that lists the absent files of a partial set, or no note."""
    return [f"{len(missing)} of the {total} files selected are missing: {listed(missing, 12)}."] if missing else []


def partial_note(found: int, total: int) -> list[str]:
    """A note that counts the files of a partial set, or no note."""
    return [f"{found:,} distinct files are here, of {total:,} in the official set."] if found < total else []


def read_numbers(path: Path, **layout: Any) -> np.ndarray:
    """The (columns, rows) of a text file without titles, whose `layout` is known and given as pandas takes it."""
    try:
        return np.ascontiguousarray(
            pd.read_csv(path, header=None, dtype=float, encoding="latin_1", **layout).to_numpy().T
        )
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"{path} is not laid out as the official files are ({error}). Fetch it again.") from error


def assemble(
    name: str,
    recordings: Sequence[Recording],
    notes: Iterable[str] = (),
    channel: Channel = None,
    fs: float | None = None,
) -> Dataset:
    """The recordings' `channel` at the rate `fs`, with their set's credit, or an error that says how to get them."""
    source = SOURCES[name]
    if not recordings:
        fetch = f"Run `python run.py data {name}` to fetch the set ({_size(official_files(name))})."
        raise MissingDataError(
            f"No {source.title} file for this selection is in {folder_of(name)}. {source.by_hand or fetch} "
            "If you have it elsewhere, set PUMP_DATA to the folder above it."
        )
    if channel is not None:
        recordings = [recording.pick(channel) for recording in recordings]
    if fs is not None:
        recordings = [recording.resample(fs) for recording in recordings]
    credit = {"citation": source.citation, "licence": source.licence, "caveat": source.caveat}
    return Dataset(tuple(recordings), source.title, False, source.bearing, notes=tuple(notes), **credit)


def describe_download(name: str) -> str:
    """What `download` would fetch of a set, with its size and licence, or how to get a set that it cannot fetch.

    Args:
        name: The set's name, as `load` takes it.

    Example:
        >>> describe_download("wuhan").startswith("Wuhan rotor cannot be downloaded for you.")
        True
    """
    folder, source = folder_of(name), SOURCES[name]
    if source.by_hand:
        return f"{source.title} cannot be downloaded for you. It belongs in {folder}. {source.by_hand}"
    absent = _absent_files(name)
    return f"{source.title} (licence: {source.licence}): fetching {len(absent)} files, {_size(absent)}."


def _absent_files(name: str) -> list[dict[str, str]]:
    return [file for file in official_files(name) if not (folder_of(name) / file["name"]).exists()]


def download(name: str, *, mirror: str | None = None) -> Path:
    """State the size of a set's absent files, fetch them, check their SHA-256 and unpack them. Returns the folder.

    Args:
        name: The set's name, as `load` takes it.
        mirror: An address that serves the same files by name, in place of the official ones.
    """
    import pooch

    folder, source = folder_of(name), SOURCES[name]
    if source.by_hand:
        raise InputError(describe_download(name))
    print(describe_download(name), flush=True)
    for file in progress(_absent_files(name), source.title):
        address = f"{mirror.rstrip('/')}/{file['name']}" if mirror else file["url"]
        try:
            pooch.retrieve(address, f"sha256:{file['sha256']}", file["name"], folder)
        except (OSError, ValueError) as error:  # No connection, no such file, or a wrong checksum.
            raise InputError(
                f"{address} could not be fetched ({error}). Try again, or save the file in {folder} yourself."
            ) from error
    for file in official_files(name):
        _unpack(folder / file["name"])
    return folder


def _unpack(path: Path) -> None:
    """Unpack a zip archive beside itself, and the archives inside it."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                _unpack(Path(archive.extract(member, path.parent)))


def _size(files: Iterable[dict[str, str]]) -> str:
    return f"{sum(int(file['bytes']) for file in files) / 1e6:,.0f} MB"
