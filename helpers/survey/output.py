"""The folder that a survey writes into."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from helpers.errors import InputError

LEAST_FREE_BYTES = 2**20
"""A disk with less room than this cannot take even a small report."""


def output_folder(output: str | os.PathLike[str]) -> Path:
    """The folder for a report, which need not exist yet. One that cannot be written is refused before any work."""
    folder = Path(output).expanduser()
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not existing.is_dir():
        raise InputError(f"output is a file: {existing}. Give a folder for the report and the table.")
    if shutil.disk_usage(existing).free < LEAST_FREE_BYTES:
        raise InputError(f"output cannot be written: the disk of {folder} is full. Free some space, or choose another.")
    with refusing_a_failed_write(folder), tempfile.TemporaryFile(dir=existing):
        return folder


@contextmanager
def refusing_a_failed_write(folder: Path) -> Iterator[None]:
    """Turn a full disk, a read-only folder or a locked file into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"output cannot be written to {folder}: {error.strerror or error}. Close its files in other programs, "
            "free some space, or choose another folder."
        ) from error


def free_name(folder: Path, stem: str) -> Path:
    """The first of model.safetensors, model-2.safetensors and so on (for the `stem` "model") that is not taken."""
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(path for name in names if not (path := folder / f"{name}.safetensors").exists())
