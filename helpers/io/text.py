"""Delimited text, gzipped or not, and workbooks: a table read block by block into columns."""

import csv
import gzip
import io
import re
import warnings
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from charset_normalizer import from_bytes

from helpers import limits
from helpers.errors import InputError
from helpers.io.cells import ARROW, SKIPPED, cells, kind_of, stamps_to_seconds, to_float, to_seconds
from helpers.io.columns import Column, require_size
from helpers.io.layout import Layout, find_layout, require_plain_columns

ENCODINGS = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1")
"""Among rows of digits, one ² or ° is too little evidence to choose between all the world's code pages."""

_HEAD = 1 << 16
_BLOCK = 1 << 17  # Small enough to be parsed in the cache.
_LONGEST_LINE = 1 << 28
_LIVE = re.compile(r"""^[\s"+,.;0-]*[1-9]|[,;\t ]-?\d+[.,]\d*[1-9]""")
Opener = Callable[[], AbstractContextManager[IO[str]]]


def _open_bytes(path: Path) -> Any:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if packed else path.open("rb")


@contextmanager
def open_text(path: Path, encodings: Sequence[str] = ENCODINGS, sample: int = _HEAD) -> Iterator[IO[str]]:
    """The file as text, unpacked and decoded. Its first `sample` bytes decide the encoding."""
    with _open_bytes(path) as file:
        match = from_bytes(file.read(sample), cp_isolation=list(encodings), threshold=np.inf).best()
        if match is None:
            raise InputError("it is not text, nor any other known format. Export it as CSV.")
        file.seek(0)
        yield io.TextIOWrapper(file, "utf_8_sig" if match.encoding == "utf_8" else match.encoding, "replace")


def head(stream: IO[str]) -> list[str]:
    """Enough lines to reach well into the table, and past any silence that it starts with."""
    lines: list[str] = []
    size = live = 0
    while live < 300 and (size < 8 * _HEAD or len(lines) < 4) and (line := stream.readline(_LONGEST_LINE)):
        lines.append(line)
        size += len(line)
        live += bool(_LIVE.search(line))
    return lines


def read_text(path: Path) -> list[Column]:
    """The numeric columns of a text file. Clock times become seconds."""
    require_size(unpacked=path.stat().st_size)
    return _table(partial(open_text, path), "line", partial(_require_text_size, path))


def _require_text_size(path: Path, width: int) -> None:
    """Count rows without keeping them, where the first block suggests that the file may pass a limit."""
    with _open_bytes(path) as file:
        block = file.read(_HEAD // 4)
        stored = len(gzip.compress(block)) if isinstance(file, gzip.GzipFile) else len(block)
        scale = 2 * path.stat().st_size / stored
        samples = size = 0
        if block.count(b"\n") * width * scale > limits.MAX_SAMPLES or len(block) * scale > limits.MAX_UNPACKED_BYTES:
            while block:
                samples += block.count(b"\n") * width
                size += len(block)
                require_size(samples, size)
                block = file.read(_BLOCK)


def sheets(path: Path, most: int | None = None) -> Iterator[tuple[str, str]]:
    """Each visible sheet's name and its first `most` rows as tab-separated text, a line a row."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which hold no data.
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some writers state too few rows.
                text = io.StringIO()
                rows = ([" ".join(str(c).split()) if c is not None else "" for c in row] for row in sheet.values)
                csv.writer(text, delimiter="\t", lineterminator="\t\n").writerows(islice(rows, most))
                yield sheet.title, text.getvalue()


def read_workbook(path: Path) -> list[Column]:
    """The numeric columns of every sheet that holds a table. Shorter sheets are read as settings."""
    found = dict(sheets(path))
    rows = {name: len(re.findall(r'(?m)^\t*"?[-+]?[.,]?\d', text)) for name, text in found.items()}
    tables = [name for name in found if rows[name] >= min(32, max(rows.values()))]
    settings = tuple(line for name in found if name not in tables for line in found[name].splitlines()[:200])
    columns = []
    for name in tables:
        # In a sheet of one column, a blank row between two samples is an empty cell.
        text = re.sub(r"(?m)^([-+.,\deE]+\t+\n)\t+\n(?=[\t\n]*[-+.,\deE]+\t+\n)", r'\1""\n', found[name])
        for column in _table(partial(io.StringIO, text), f"sheet {name!r}, row", lambda width: None):
            columns.append(replace(column, settings=column.settings + settings, part=name))
    return columns


def _table(opener: Opener, row_word: str, check_size: Callable[[int], None]) -> list[Column]:
    with opener() as stream:
        lines = head(stream)
        layout = find_layout(lines)
        require_plain_columns(lines, layout)
        kept = [i for i, kind in enumerate(layout.kinds) if kind in "nc"]
        check_size(len(kept))
        first, text = layout.start, "".join(lines[layout.start :])
        grown = [array("d") for _ in kept]  # These grow in place, so a long recording is never held twice.
        size = 0
        while text := text + stream.read(_BLOCK) + stream.readline(_LONGEST_LINE):
            block, count = _parse(text, layout, kept, row_word, first)
            for buffer, values in zip(grown, block.T, strict=True):
                buffer.frombytes(values.tobytes())
            first, size, text = first + count, size + len(text), ""
            require_size(len(grown[0]) * len(kept), size)
    series = [np.frombuffer(buffer) for buffer in grown]

    def place(index: int) -> str:
        with opener() as stream:
            numbered = islice(enumerate(stream, 1), layout.start, None)
            number, line = next(islice((row for row in numbered if not SKIPPED.match(row[1])), index, None))
        return f"{row_word} {number} ({line.strip()[:80]!r})"

    columns = []
    for i, values in zip(kept, series, strict=True):
        if layout.kinds[i] == "c":  # Only differences matter, so the date and its order of day and month do not.
            # Midnight, or 1 o'clock on a 12-hour dial. A clock that falls back more often is left to be refused.
            for k in np.flatnonzero(np.diff(values) < -43000)[:99]:
                values[k + 1 :] += 43200 * np.rint((values[k] - values[k + 1]) / 43200)
            columns.append(Column("time", values, "s", layout.settings, place=place))
        else:
            columns.append(Column(layout.titles[i], values, layout.units[i], layout.settings, place=place))
    return columns + [Column(title, np.broadcast_to(np.nan, len(series[0])), place=place) for title in layout.hollow]


def _parse(text: str, layout: Layout, kept: list[int], row_word: str, first: int) -> tuple[np.ndarray, int]:
    """The (rows, columns) values in a block of whole lines, and its number of lines."""
    separator, kinds = layout.separator, layout.kinds
    plain = (text.replace(ARROW, separator) if "c" in kinds else text).replace("−", "-")
    if plain.endswith(separator + "\n") and len(kinds) > 1:
        plain = plain.replace(separator + "\n", "\n")
    if layout.decimal_comma and separator != ",":  # Swapped, so that a point that groups thousands is no number.
        plain = plain.replace(".", "'").replace(",", ".") if "c" not in kinds else plain.replace(",", ".")
    lines = plain.removesuffix("\n").split("\n")
    fields = np.dtype([(f"f{i}", {"n": "f8", "c": "S48"}.get(kind, "U1")) for i, kind in enumerate(kinds)])
    load = partial(np.loadtxt, delimiter=None if separator == " " else separator, comments=None, quotechar='"')
    for tidy in (False, True):
        rows = [line.rstrip(separator + " ") for line in lines if not SKIPPED.match(line)] if tidy else lines
        if not any(rows):
            return np.empty((0, len(kept))), len(lines)
        try:
            if not kinds.strip("n"):
                values = load(rows, ndmin=2)
            else:
                table: Any = load(rows, fields, ndmin=1)
                values = np.column_stack(
                    [table[f"f{i}"] if kinds[i] == "n" else stamps_to_seconds(table[f"f{i}"]) for i in kept]
                )
        except ValueError:
            continue
        # An unclosed quote would swallow the lines after it.
        if values.shape[1] == len(kept) and (len(values) == len(rows) or len(values) == len(rows) - rows.count("")):
            return values, len(lines)
    return _parse_damaged(text, layout, kept, row_word, first), len(lines)


def _parse_damaged(text: str, layout: Layout, kept: list[int], row_word: str, first: int) -> np.ndarray:
    """Cell by cell, with NaN for each that holds no number. Whether that matters depends on the channel asked for."""
    width = len(layout.kinds)
    rows = []
    for number, line in enumerate(text.split("\n"), first + 1):
        if not SKIPPED.match(line):
            row = cells(line, layout.separator) + [""] * width
            extra = "n" in map(kind_of, row[width:])
            if extra or (layout.separator == " " and not row[width - 1]):
                raise InputError(
                    f"{row_word} {number} ({line.strip()[:80]!r}) does not have the table's {width} cells. "
                    "Repair that row, or cut the file there."
                )
            rows.append(
                [to_float(row[i], layout.decimal_comma) if layout.kinds[i] == "n" else to_seconds(row[i]) for i in kept]
            )
    return np.array(rows).reshape(-1, len(kept))
