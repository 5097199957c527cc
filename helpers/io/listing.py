"""A table that lists files, as a spreadsheet saves it. Manifests and routes are both such tables."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from helpers.errors import InputError
from helpers.io.columns import words
from helpers.io.failures import naming
from helpers.io.formats import format_of
from helpers.io.settings import HERTZ, LEAST_RATE, LEAST_SPEED, known_unit, split_unit, to_number
from helpers.io.text.cells import SEPARATORS
from helpers.io.text.decoding import encoding_of_words, guess_notes, open_text
from helpers.io.text.workbook import sheets

Titles = Mapping[str, Sequence[str]]
"""For each field, patterns of the titles that its column may have, the plainest first."""

COMMON_TITLES: Titles = {
    "file": [r"file ?(name|path)?s?|path|datei(name)?|fichier|archivo", r"recording|name|.* (file|path)"],
    "fs": [r"(fs|sr|rate|sampl(e|ing) ?(rate|freq(uency)?)|abtastrate)( k?hz)?"],
    "channel": [r"channels?|kanal"],
    "speed": [
        r"(speed|drehzahl|shaft|rpm)( hz| rpm)?",
        r"(shaft|rotation(al)?|running) ?(speed|freq(uency)?|hz|rpm)( hz| rpm)?",
        r"(motor|pump|nominal|rated|nameplate) ?(speed|rpm)( hz| rpm)?|(speed|rpm) range( hz| rpm)?",
    ],
    "unit": [r"units?|einheit"],
}

_LINES_SEARCHED = 100
"""The titles stand within so many lines of the top."""
_NOT_GIVEN = ("", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown")


@dataclass(frozen=True)
class Row:
    """One row of a list. `cells` and `titles` are by field, and `number` counts the file's lines from 1."""

    number: int
    cells: dict[str, str]
    titles: dict[str, str]
    folder: Path
    overflows: bool

    def require(self, *fields: str) -> None:
        """Refuse a row whose cells have slipped, or that leaves one of `fields` empty."""
        if self.overflows:
            raise InputError(f"row {self.number} has more cells than there are titles. Quote cells that hold commas.")
        for field in fields:
            if not self.cells[field]:
                raise InputError(f"row {self.number} has no {field}. Fill it in, or delete the row.")

    def optional(self, field: str) -> str:
        """The text of a cell that may be left out, and "" for any way of saying that it is not known."""
        cell = self.cells.get(field, "")
        return "" if cell.lower() in _NOT_GIVEN else cell

    def refusal(self, field: str, cure: str) -> InputError:
        return InputError(f"row {self.number} has {self.cells[field]!r} under {self.titles[field]!r}. {cure}")

    def hertz(self, field: str, cell: str | None = None) -> float | None:
        """A frequency in Hz, with its unit from the cell or else the title. Only a speed must state its unit."""
        cell = self.optional(field) if cell is None else cell
        if not cell:
            return None
        digits, suffix = re.findall(r"^\+?((?:(?!1/)[\d.,'’\s])*(?:[eE][+-]?\d+)?)(.*)", cell)[0]
        title_unit = split_unit(self.titles[field])[1] or (None if field == "speed" else "hz")
        unit = known_unit(suffix) if suffix else title_unit
        value = to_number(digits, (LEAST_RATE if field == "fs" else LEAST_SPEED).get(unit, 0))
        if not value > 0:
            raise self.refusal(field, "Write a positive number, or leave it empty.")
        if unit not in HERTZ:
            raise self.refusal(field, "Its unit is not known. Put Hz or rpm in the title.")
        return value * HERTZ[unit]

    def channel(self) -> list[str] | None:
        """The names or positions in the channel's cell."""
        cell = re.sub(r"^(\d+)[.,]0$", r"\1", self.optional("channel"))  # pandas saves position 1 as 1.0.
        return re.split(r" ?[,;] ?", cell) if cell else None

    def file(self) -> Path:
        """The row's file, as Windows would find it: with either slash, in any case, with its extension hidden."""
        name = self.cells["file"]
        path = self.folder / Path(name.replace("\\", "/")).expanduser()
        found = [path] if path.is_file() else _similar_files(path)
        if len(found) == 1:
            return found[0]
        cause = f"may be any of {[file.name for file in found]}" if found else "does not exist"
        cure = f"Write its path from {self.folder}."
        if not name.isascii():
            cure += " If the name is garbled, give the table's encoding."
        raise InputError(f"row {self.number} names {name!r}, which {cause}. {cure}")


@dataclass(frozen=True)
class Listing:
    """The rows of a list. `rivals` has every title that may be each field's, and `ignored` those of no field."""

    rows: list[Row]
    rivals: dict[str, list[str]]
    ignored: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _Table:
    """The lines of a file or sheet, in which the `titles` are the last of `start` lines above the rows."""

    sheet: str
    lines: list[str]
    start: int
    separator: str
    titles: list[str]
    places: dict[str, list[int]]


def top_of_listing(path: Path, known: Titles, required: Sequence[str]) -> list[str]:
    """The first lines of a list, from its titles on, or none if the file is no list with the `required` fields."""
    try:
        with naming(path):
            contents, _ = _contents(path, None, _LINES_SEARCHED)
    except InputError:
        return []
    tables = [table for sheet, content in contents.items() if (table := _find_table(sheet, content, known, required))]
    return tables[0].lines[tables[0].start - 1 :] if tables else []


def read_listing(path: Path, known: Titles, required: Sequence[str], encoding: str | None = None) -> Listing | None:
    """The list in a text file or workbook, or None if it has no table with the `required` fields."""
    contents, notes = _contents(path, encoding, None)
    tables = [table for sheet, content in contents.items() if (table := _find_table(sheet, content, known, required))]
    if not tables:
        return None
    if len(tables) > 1:
        raise InputError(f"the sheets {[t.sheet for t in tables]} each list recordings. Put them all on one sheet.")
    table = tables[0]
    used = [positions[0] for positions in table.places.values()]
    return Listing(
        rows=list(_rows(table, path.parent)),
        rivals={field: [table.titles[i] for i in positions] for field, positions in table.places.items()},
        ignored=[title for i, title in enumerate(table.titles) if title and i not in used],
        notes=notes,
    )


def _contents(path: Path, encoding: str | None, most: int | None) -> tuple[dict[str, str], list[str]]:
    """The text of a file, or of each sheet by its name, and a note on a guessed encoding."""
    kind = format_of(path)
    if kind != "text":
        return sheets(path, most) if kind == "xlsx" else {}, []
    found = encoding or encoding_of_words(path, is_glance=most is not None)
    with open_text(path, found) as stream:
        return {"": "".join(islice(stream, most))}, [] if encoding else guess_notes(path.name, found)


def _find_table(sheet: str, content: str, known: Titles, required: Sequence[str]) -> _Table | None:
    """The table under the line with the most known titles."""
    lines = io.StringIO(content).readlines()
    tables = []
    for number, line in enumerate(lines[:_LINES_SEARCHED], 1):
        holds_a_word = re.search(r"[^\W\d]{4}", line) and len(line) < csv.field_size_limit()
        for separator in SEPARATORS if holds_a_word else ():
            titles = [_tidy(title) for title in next(_split([line.lstrip("# ")], separator), [])]
            places = _places(titles, known)
            has_required = len({places[field][0] for field in required if field in places}) == len(required)
            # Spaces part the titles only where nothing else does, and where nearly every word is a title.
            has_other_marks = any(mark in line for mark in SEPARATORS if mark != " ")
            unknown_words = len(titles) - len(places)
            is_a_sentence = separator == " " and (has_other_marks or unknown_words >= min(len(places), 2))
            if has_required and not is_a_sentence:
                tables.append(_Table(sheet, lines, number, separator, titles, places))
    return max(tables, key=lambda table: (len(table.places), len(table.titles)), default=None)


def _split(lines: Sequence[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _places(titles: list[str], known: Titles) -> dict[str, list[int]]:
    """For each field, the positions of the titles that name it most plainly."""
    names = [" ".join(words(split_unit(title)[0])) for title in titles]
    places = {}
    for field, patterns in known.items():
        for pattern in patterns:
            if found := [i for i, name in enumerate(names) if name and re.fullmatch(pattern, name)]:
                places[field] = found
                break
    return places


def _rows(table: _Table, folder: Path) -> Iterator[Row]:
    """The rows that list a file. Empty rows, comments and repeated titles are passed over."""
    titles, is_first = table.titles, True
    for number, row in _records(table):
        filled = [cell for cell in row if cell.strip("-=:[]() ")]
        is_comment = bool(row) and row[0].startswith(("#", "```")) and not (len(titles) > 1 and any(row[1:]))
        if not filled or is_comment or filled == list(filter(None, table.titles)):
            continue
        if is_first and all(known_unit(cell) or cell[0] in "[(" for cell in filled):
            units = [cell.strip("[]()") if known_unit(cell) else "" for cell in row]
            titles = [
                f"{title} [{unit}]" if unit else title for title, unit in zip_longest(titles, units, fillvalue="")
            ]
            continue
        is_first = False
        padded = row + [""] * len(titles)
        cells = {field: padded[positions[0]] for field, positions in table.places.items()}
        if any(cells.values()):
            own_titles = {field: titles[positions[0]] for field, positions in table.places.items()}
            yield Row(number, cells, own_titles, folder, overflows=any(row[len(table.titles) :]))


def _records(table: _Table) -> Iterator[tuple[int, list[str]]]:
    """The number of each row's last line, and its cells."""
    reader = _split(table.lines[table.start :], table.separator)
    done = table.start
    try:
        for row in reader:
            last = table.start + reader.line_num
            # A cell may span lines, but one whose quote is never closed would swallow the rows after it.
            list(_split(table.lines[done:last], table.separator, strict=last > done + 1))
            done = last
            yield last, [_tidy(cell) for cell in row]
    except csv.Error:
        raise InputError(f"row {done + 1} opens a quote that it does not close. Remove the quote.") from None


def _tidy(cell: str) -> str:
    """One spelling for text that looks the same: accents composed, and any white space a single space."""
    return " ".join(re.sub("[\0\x1a\u200b\ufeff]", "", unicodedata.normalize("NFC", cell)).split())


def _similar_files(path: Path) -> list[Path]:
    """The files whose paths differ from `path` only in letter case, or by having an extension."""
    found = [Path(path.anchor)]
    for part in path.relative_to(path.anchor).parts:
        inside = [child for parent in found if parent.is_dir() for child in (*parent.iterdir(), parent / "..")]
        found = [
            child for child in inside if part.casefold() in (_tidy(child.name).casefold(), _tidy(child.stem).casefold())
        ]
    return [file for file in found if file.is_file()]
