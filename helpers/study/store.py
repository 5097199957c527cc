"""A study's table on disk: one CSV row for each finished cell."""

import csv
import hashlib
import json
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from helpers.atomic import replacing
from helpers.errors import InputError
from helpers.paths import project_folder, results_folder
from helpers.signals.dataset import Dataset

FORMAT = "1"
RECORD = (
    "data_source", "cell_seconds", "computed_at", "method_version", "settings", "libraries", "data_fingerprint",
    "cell_code", "cell_inputs", "cell_id", "format",
)  # fmt: skip
"""The columns that follow the grid's and the results'."""


def to_json(value: Any) -> str:
    """One spelling for equal values, NumPy's and ranges included."""

    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray | np.generic | range):
            return np.asarray(item).tolist()
        raise InputError(f"A study stores numbers, text, lists and dicts, not {type(item).__name__}. Convert it.")

    return json.dumps(value, default=plain, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(value: Any) -> str:
    """A short hash of a JSON value."""
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:12]


def fingerprint(data: Dataset) -> str:
    """A hash of all that a cell can see in `data`.

    Samples count in single precision, since the last digits of resampled or simulated ones vary between processors.
    """
    recordings = [
        (hashlib.sha256(r.samples.astype("<f4").tobytes()).hexdigest(), r.samples.shape, r.label, r.group, r.shaft_hz)
        for r in data
    ]
    return digest([data.fs, repr(data.bearing), recordings])


def table_path(name: str, *, writing: bool) -> Path:
    """The project's table of this name. To be read, it may also be the one that came with an installed package."""
    if not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"A study's name is letters, digits, '_' and '-', not {name!r}.")
    own = project_folder() / "data" / "results" / f"{name}.csv"
    return own if writing or own.exists() else results_folder() / own.name


def is_projects_table(path: Path) -> bool:
    """Whether `path` lies among the project's stored results, rather than anywhere that a user chose."""
    return path.resolve().parent in ((project_folder() / "data" / "results").resolve(), results_folder().resolve())


def read_cells(path: Path) -> list[dict[str, str]]:
    """The stored cells as text, each without its empty columns."""
    if not path.exists():
        return []
    rows = pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("records")
    if any(row.get("format") != FORMAT for row in rows):
        raise InputError(f"{path.name} is not a study table of format {FORMAT}. Update the package, or move the file.")
    return [{column: text for column, text in row.items() if text} for row in rows]


def add_cell(path: Path, cell: dict[str, str]) -> None:
    """Store a cell. It replaces only its own earlier self: the same row and settings, on the same data."""
    lock = Path(tempfile.gettempdir()) / f"study-{digest(str(path.resolve()))}.lock"
    with FileLock(lock), replacing(path) as draft:  # Two notebooks may be adding to one table.
        own = (cell["cell_id"], cell["data_fingerprint"])
        cells = [old for old in read_cells(path) if (old["cell_id"], old["data_fingerprint"]) != own] + [cell]
        columns = dict.fromkeys(column for row in cells for column in row if column not in RECORD)
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, [*columns, *RECORD], lineterminator="\n")
            writer.writeheader()
            writer.writerows(cells)
