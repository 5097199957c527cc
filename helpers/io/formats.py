"""Tell a file's format from its first bytes, whatever its name, and read it into columns."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from helpers.errors import InputError
from helpers.io import binary, text
from helpers.io.columns import Column, require_size

Reader = Callable[[Path], list[Column]]
_SIGNATURES: dict[bytes, Reader] = {
    rb"RIF[FX]|RF64|riff|fLaC": binary.read_wav,
    rb"MATLAB \d\.\d MAT-file|\x89HDF": binary.read_mat,
    rb"\x93NUMPY": binary.read_npy,
    rb"TDSm": binary.read_tdms,
    rb"\s*    -1 *\r?\n +(58|15|18|151|164|1858|2411|2420)(b| *\r?\n(?! *-?\d+\s*\n))": binary.read_uff,
}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file makes a library raise into an InputError that names the file."""
    try:
        yield
    except (MemoryError, ImportError):
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:
        raise InputError(f"{path}: it cannot be read ({error}). Check that it is whole, or export it again.") from error


def reader_of(path: Path) -> Reader:
    if not path.is_file():
        raise InputError(
            "it is a folder. Use read_folder." if path.is_dir() else "there is no such file. Check the path."
        )
    with path.open("rb") as file:
        start = file.read(256)
    if not start:
        raise InputError("it is empty. Copy or export it again.")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is an Excel 97 or password-protected workbook. Save it as plain XLSX or CSV.")
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            require_size(unpacked=sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                return text.read_workbook
            if not all(name.endswith(".npy") for name in archive.namelist()):
                raise InputError("it is an archive, not a recording. Unpack it first.")
        return binary.read_npz
    other = binary.read_mat if path.suffix.lower() == ".mat" and b"\0" in start else text.read_text  # Version 4.
    return next((reader for signature, reader in _SIGNATURES.items() if re.match(signature, start)), other)
