"""The table that lists labelled recordings, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from helpers.errors import InputError
from helpers.io import text
from helpers.io.cells import SEPARATORS
from helpers.io.columns import words
from helpers.io.formats import naming, reader_of
from helpers.io.settings import HERTZ, LEAST_RATE, LEAST_SPEED, known_unit, split_unit, to_number

_TITLES = {
    "file": [r"file ?(name|path)?s?|path|datei(name)?|fichier|archivo", r"recording|name|.* (file|path)"],
    "label": [r"labels?", r"class|condition|fault( type)?|state|diagnosis|category|klasse|zustand", r".*\blabel\b.*"],
    "fs": [r"(fs|sr|rate|sampl(e|ing) ?(rate|freq(uency)?)|abtastrate)( k?hz)?"],
    "channel": [r"channels?|kanal"],
    "shaft_hz": [
        r"(speed|drehzahl|shaft|rpm)( hz| rpm)?",
        r"(shaft|rotation(al)?|running) ?(speed|freq(uency)?|hz|rpm)( hz| rpm)?",
        r"(motor|pump) ?(speed|rpm)( hz| rpm)?",
    ],
    "group": [r"group( id)?|gruppe", r"(machine|pump|asset)( id)?|bearing id", r"(run|session)( id)?"],
    "unit": [r"units?|einheit"],
}
"""The titles that each column may have, the plainest first."""

_ENCODINGS = (*text.ENCODINGS[:-1], "cp1251")
"""With more code pages to choose from, short labels in UTF-8 or a Western one are often mistaken."""


@dataclass(frozen=True)
class Entry:
    """One labelled file, and what its manifest row says of it."""

    path: Path
    label: str
    fs: float | None = None
    channel: list[str] | None = None
    shaft_hz: float | None = None
    group: str | None = None
    unit: str | None = None


class _Table(NamedTuple):
    """A list of files and labels, whose titles are the last of the `start` lines that come before its rows."""

    sheet: str
    titles: list[str]
    separator: str
    lines: list[str]
    start: int

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's number and cells."""
        parse = partial(csv.reader, delimiter=self.separator, skipinitialspace=True)
        reader, done = parse(self.lines[self.start :]), self.start
        for row in reader:
            first, done = done, self.start + reader.line_num
            try:  # A cell may span lines, but one whose quote is never closed would swallow the rows after it.
                list(parse(self.lines[first:done], strict=done > first + 1))
            except csv.Error:
                raise InputError(f"row {first + 1} opens a quote that it does not close. Remove the quote.") from None
            yield done, list(map(_tidy, row))


def _tables(path: Path, most: int | None = None) -> list[_Table]:
    """The list of files and labels in a text file, or that of each sheet which has one."""
    reader = reader_of(path)
    if reader is text.read_text:
        with text.open_text(path, _ENCODINGS, 1 << (16 if most else 26)) as stream:
            contents = [("", "".join(islice(stream, most)))]
    else:
        contents = list(text.sheets(path, most)) if reader is text.read_workbook else []
    return [table for sheet, content in contents if (table := _find_table(sheet, io.StringIO(content).readlines()))]


def _find_table(sheet: str, lines: list[str]) -> _Table | None:
    for number, line in enumerate(lines[:100], 1):
        for separator in SEPARATORS if re.search(r"[^\W\d]{4}", line) else ():
            rows = csv.reader(io.StringIO(line.lstrip("# ")), delimiter=separator, skipinitialspace=True)
            titles = [title.strip() for title in next(rows, [])]
            places = _places(titles)
            titled = "file" in places and places.get("label", places["file"])[0] != places["file"][0]
            if titled and (separator != " " or len(titles) <= len(places) + 1):
                return _Table(sheet, titles, separator, lines, number)
    return None


def _tidy(cell: str) -> str:
    """One spelling for text that looks the same: accents composed, and any white space a single space."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("\0", "").split())


def _places(titles: list[str]) -> dict[str, list[int]]:
    """For each known column, the positions of the titles that name it most plainly."""
    names = [" ".join(words(split_unit(title)[0])) for title in titles]
    places = {}
    for field, patterns in _TITLES.items():
        for pattern in patterns:
            if found := [i for i, name in enumerate(names) if name and re.fullmatch(pattern, name)]:
                places[field] = found
                break
    return places


def is_manifest(path: Path) -> bool:
    """Whether a file is a table with a column of files and a column of labels."""
    try:
        with naming(path):
            return bool(_tables(path, 100))
    except ValueError:
        return False


def read_manifest(path: Path) -> list[Entry]:
    """The rows of a manifest. Paths are taken from its folder, and every cell but a rate or a speed stays text."""
    with naming(path):
        if not (tables := _tables(path)):
            raise InputError("it is no manifest. Give a folder, or a table with columns titled file and label.")
        if len(tables) > 1:
            raise InputError(f"the sheets {[t.sheet for t in tables]} each list recordings. Put them all on one sheet.")
        titles = tables[0].titles
        found = _places(titles)
        if len(rivals := [titles[i] for i in found["label"]]) > 1:
            raise InputError(f"any of the columns {rivals} may hold the class. Title the right one, alone, label.")
        places = {field: positions[0] for field, positions in found.items()}
        entries: list[Entry] = []
        for number, row in tables[0].rows():
            cell = {field: row[i] if i < len(row) else "" for field, i in places.items()}
            if not any(cell.values()) or (row[0].startswith(("#", "```")) and not cell["label"]):
                continue
            if not entries and all(known_unit(unit) or not unit.strip("-[]()") for unit in row):
                titles = [
                    f"{title} [{unit.strip('[]()')}]" if known_unit(unit) else title
                    for title, unit in zip_longest(titles, row, fillvalue="")
                ]
                continue
            if any(row[len(titles) :]):
                raise InputError(f"row {number} has more cells than there are titles. Quote cells that hold commas.")
            if empty := [field for field in ("file", "label") if not cell[field]]:
                raise InputError(f"row {number} has no {empty[0]}. Fill it in, or delete the row.")
            fs, shaft_hz = (
                _hertz(cell[field], titles[places[field]], field, number) if field in cell else None
                for field in ("fs", "shaft_hz")
            )
            channel = (
                re.split(r" ?[,;] ?", re.sub(r"^(\d+)[.,]0$", r"\1", cell["channel"])) if cell.get("channel") else None
            )
            file = _locate(path.parent, cell["file"], number)
            entries.append(
                Entry(file, cell["label"], fs, channel, shaft_hz, cell.get("group") or None, cell.get("unit") or None)
            )
        if not entries:
            raise InputError("it lists no recording. Add a row for each file.")
        return entries


def _hertz(cell: str, title: str, field: str, number: int) -> float | None:
    """A rate or a speed in Hz, with its unit from the cell or else the title."""
    if cell.lower() in ("", "-", "?", "na", "n/a", "nan"):
        return None
    digits, suffix = re.findall(r"(?s)^([\d.,'\s]*(?:[eE][+-]?\d+)?)(.*)", cell)[0]
    unit = known_unit(suffix) if suffix else split_unit(title)[1] or ("hz" if field == "fs" else None)
    try:
        value = to_number(digits, (LEAST_RATE if field == "fs" else LEAST_SPEED).get(unit, 0))
    except ValueError:
        value = 0.0
    if not value:
        raise InputError(f"row {number} has {cell!r} under {title!r}. Write a positive number, or leave it empty.")
    if unit not in HERTZ:
        raise InputError(f"row {number} has {cell!r} under {title!r}, in no known unit. Put Hz or rpm in the title.")
    return value * HERTZ[unit]


def _locate(folder: Path, name: str, number: int) -> Path:
    """The file that a row names, as Windows would find it: with either slash, in any case, its extension hidden."""
    path = folder / name.replace("\\", "/")
    if path.is_file():
        return path
    found = [Path(path.anchor)]
    for part in path.parts[bool(path.anchor) :]:
        inside = [child for parent in found if parent.is_dir() for child in (*parent.iterdir(), parent / "..")]
        found = [
            child for child in inside if part.casefold() in map(_tidy, (child.name.casefold(), child.stem.casefold()))
        ]
    if len(found := [file for file in found if file.is_file()]) != 1:
        cause = f"may be any of {[file.name for file in found]}" if found else "does not exist"
        cure = "Write its path from the manifest's folder." + " If it is garbled, save as XLSX." * (not name.isascii())
        raise InputError(f"row {number} names {name!r}, which {cause}. {cure}")
    return found[0]
