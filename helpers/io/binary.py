"""MAT, NumPy, WAV, TDMS and UFF 58 files as columns, each through its own library."""

import math
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from helpers.errors import InputError
from helpers.io.columns import Column, require_size

_CUT_SHORT = "it ends in the middle of its data. Copy or export it again."


def read_wav(path: Path) -> list[Column]:
    """Integers are scaled so that full scale is 1."""
    import soundfile

    with path.open("rb") as file:
        start = file.read(28)
    field = {b"RIFF": "<4xI", b"RIFX": ">4xI", b"riff": "<16xQ", b"RF64": "<20xQ"}.get(start[:4])
    size = struct.unpack_from(field, start)[0] if field else 0
    if path.stat().st_size < size and not 0x7FFF0000 <= size < 2**32:  # Streaming recorders leave it at its largest.
        raise InputError(_CUT_SHORT)
    with path.open("rb") as file, soundfile.SoundFile(file) as sound:
        require_size(sound.frames * sound.channels)
        samples = sound.read(dtype="float64" if sound.subtype in ("DOUBLE", "PCM_32") else "float32", always_2d=True)
        return [Column(str(i), x, settings=(f"fs\t{sound.samplerate} Hz",)) for i, x in enumerate(samples.T)]


def read_npy(path: Path) -> list[Column]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    require_size(array.size)
    return list(_walk({"": np.array(array)}))


def read_npz(path: Path) -> list[Column]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                old = np.lib.format.read_magic(member) == (1, 0)
                header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
                shape, _, dtype = header(member)
            if dtype.hasobject:
                raise InputError(f"{name} holds pickled objects, which are never loaded. Save plain arrays.")
            require_size(math.prod(shape))
    with np.load(path, allow_pickle=False) as arrays:
        return list(_walk(dict(arrays)))


def read_mat(path: Path) -> list[Column]:
    import h5py
    import pymatreader
    import scipy.io

    if h5py.is_hdf5(path):
        sizes: list[tuple[int, int]] = []
        with h5py.File(path) as file:
            file.visititems(lambda _, item: sizes.append((getattr(item, "size", 0) or 0, getattr(item, "nbytes", 0))))
        require_size(max((size for size, _ in sizes), default=0), sum(nbytes for _, nbytes in sizes))
    else:
        require_size(unpacked=_unpacked_mat(path))
        require_size(max((math.prod(shape) for _, shape, _ in scipy.io.whosmat(path)), default=0))
    return list(_walk({name: item for name, item in pymatreader.read_mat(path).items() if not name.startswith("__")}))


def _unpacked_mat(path: Path) -> int:
    """The sizes that the variables of a version 5 file declare, which covers what is inside structs."""
    total = 0
    with path.open("rb") as file:
        order = {b"IM": "<II", b"MI": ">II"}.get(file.read(128)[126:])
        while order and len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(order, tag)
            end = file.tell() + size
            total += (
                struct.unpack(order, zlib.decompressobj().decompress(file.read(1024), 8))[1] if kind == 15 else size
            )
            file.seek(end)
    return total


def _walk(tree: Mapping[str, Any], prefix: str = "", inherited: tuple[str, ...] = ()) -> Iterator[Column]:
    """The vectors in nested variables. Scalars and texts are the settings of the vectors beside and below them."""
    tree = {key: _unwrapped(item) for key, item in tree.items()}
    settings = (*_settings(tree), *inherited)
    lists = {key.lower(): list(item) for key, item in tree.items() if _is_texts(item)}
    names = next((lists[key] for key in ("channels", "channel_names", "names", "columns") if key in lists), [])
    units = lists.get("units") or lists.get("unit") or []
    for key, item in tree.items():
        title = prefix + key
        if isinstance(item, Mapping):
            yield from _walk(item, title and title + ".", settings)
        elif isinstance(item, list) and not _is_texts(item):  # A cell array.
            yield from _walk({str(i): cell for i, cell in enumerate(item)}, title + ".", settings)
        elif isinstance(item, np.ndarray) and item.dtype.kind in "iufMmc" and item.size > 1:
            if item.ndim > 2 or item.dtype.kind == "c":
                continue
            rows = item[None] if item.ndim == 1 else item if item.shape[0] < item.shape[1] else item.T
            for i, row in enumerate(rows):
                own = title if len(rows) == 1 else f"{title}.{i}" if title else ""
                own = str(names[i]).strip() if len(names) == len(rows) > 1 else own
                yield _column(own, row, str(units[i]) if len(units) == len(rows) else "", settings)


def _unwrapped(item: Any) -> Any:
    if isinstance(item, Mapping) and item and all(isinstance(field, list) for field in item.values()):
        # A struct array comes as a list a field. Make it a struct an element, each under its name if it has one.
        structs = [dict(zip(item, fields, strict=False)) for fields in zip(*item.values(), strict=False)]
        names = [str(one.get("Name", one.get("name", i))) for i, one in enumerate(structs)]
        return dict(zip(names if len(set(names)) == len(names) else map(str, range(len(names))), structs, strict=True))
    if isinstance(item, np.ndarray | np.generic):
        if item.dtype.names:
            record: Any = np.asarray(item)
            return {name: record[name] for name in item.dtype.names}
        item = item.item() if item.size == 1 else item.squeeze()
    return item.decode("latin_1") if isinstance(item, bytes) else item


def _is_texts(item: Any) -> bool:
    return isinstance(item, list | np.ndarray) and len(item) > 0 and isinstance(item[0], str)


def _settings(tree: Mapping[str, Any]) -> Iterator[str]:
    """The scalars of `tree`, and of structs in it that hold no vector."""
    for key, item in tree.items():
        item = _unwrapped(item)
        if isinstance(item, str | int | float):
            yield f"{key}\t{item}"
        elif isinstance(item, Mapping) and not any(_walk(item)):
            yield from _settings(item)


def _column(title: str, values: np.ndarray, unit: str, settings: tuple[str, ...], part: str = "") -> Column:
    if values.dtype.kind in "Mm":
        title, values, unit = "time", (values - values[0]) / np.timedelta64(1, "s"), "s"
    return Column(title, values, unit, settings, part)


def read_tdms(path: Path) -> list[Column]:
    """Raw values are scaled as the file prescribes."""
    from nptdms import TdmsFile

    columns = []
    with path.open("rb") as stream, TdmsFile.open(stream) as file:
        if file.file_status.incomplete_final_segment:
            raise InputError(_CUT_SHORT)
        channels = [(group, channel) for group in file.groups() for channel in group.channels()]
        require_size(sum(len(channel) for _, channel in channels))
        for group, channel in channels:
            if len(channel) and channel.dtype.kind in "iufM":
                properties = {**file.properties, **group.properties, **channel.properties}
                if (step := properties.pop("wf_increment", 1)) != 1:  # LabVIEW writes 1 where it knows no rate.
                    properties["dt"] = f"{step} {properties.get('wf_xunit_string') or 's'}"
                unit = str(properties.get("unit_string", ""))
                columns.append(_column(channel.name, channel[:], unit, tuple(_settings(properties)), group.name))
    return columns


def read_uff(path: Path) -> list[Column]:
    """The time responses among the datasets 58 and 58b."""
    import pyuff

    require_size(unpacked=path.stat().st_size)
    with path.open("rb") as stream:  # pyuff would pass over a last dataset that lacks its end mark.
        stream.seek(max(path.stat().st_size - 400, 0))
        if not stream.read().rstrip(b" \r\n\x1a\0").endswith(b"    -1"):
            raise InputError(_CUT_SHORT)
    file = pyuff.UFF(str(path))
    columns: list[Column] = []
    for i in np.flatnonzero(file.get_set_types() == 58):
        record = file.read_sets(int(i))
        if record["func_type"] in (0, 1) and record["abscissa_spec_data_type"] != 18 and np.isrealobj(record["data"]):
            if len(record["data"]) < record["num_pts"]:
                raise InputError(f"dataset {i + 1} ends before its {record['num_pts']:,} values. Export it again.")
            title = record["id1"].strip()  # Often only the kind of function.
            if title.lower().startswith(("none", "time")) or title in ("", *(column.title for column in columns)):
                title = f"node {record['rsp_node']} direction {record['rsp_dir']}"
            step = f"dt\t{record['abscissa_inc']} {record['abscissa_axis_units_lab'].strip().lower()}"
            even = record["abscissa_spacing"] == 1
            columns += [] if even else [Column("time", record["x"], "s")]
            unit = record["ordinate_axis_units_lab"]
            columns.append(Column(title, record["data"][: record["num_pts"]], unit, (step,) if even else ()))
    return columns
