"""The text around a table: its titles, its row of units, and the instrument's settings."""

import re
from itertools import pairwise

from helpers.io.settings import known_unit
from helpers.io.text.cells import EMPTY, NUMBER, SEPARATORS, STAMP, TEXT, cells, kind_of

_TITLE_KEY = re.compile(r"(?i)(legend|headers?|(channel|signal|column)?[ _]?(name|title)s?|channels?):?")
_UNIT_KEY = re.compile(r"(?i)((y|engineering|vertical)[ _]?)?(units?([ _]label)?|eu|einheit):?")
_HOLDS_A_VALUE = re.compile(r"[:=：]\s*\d|:$")
_GAPS_BETWEEN_TITLES = (r"\s+(?![\s(\[])", r"\s{2,}|\t", r"\s*[,;]\s*")
_ROWS_WITH_SETTINGS = 40


def read_header(above: list[str], sep: str, kinds: str) -> tuple[list[str], list[str], int]:
    """Titles and units from the nearest lines `above` a table with a cell for each column, and their top line."""
    width = len(kinds.rstrip(EMPTY))
    titles: list[str] = []
    units: list[str] = []
    is_final, top = False, len(above)
    lines = [(i, _uncommented(line, sep)) for i, line in enumerate(above) if re.search(r"\w", line)]
    for distance, (i, line) in enumerate(reversed(lines)):
        row = _aligned(line, sep, kinds)
        filled = [cell for cell in row if cell.strip("-[]() ")]
        if not filled:
            continue
        has_distinct_titles = bool(titles) and len(set(titles)) >= width
        is_near = width > 1 or distance < 2  # Over a single column, any line has the right number of cells.
        if width > 1 and not units and _UNIT_KEY.fullmatch(row[0]):
            units = _after_key(line, row, sep, kinds)
        elif width > 1 and not is_final and _TITLE_KEY.fullmatch(row[0]) and set(map(kind_of, filled[1:])) - {NUMBER}:
            titles, is_final = _after_key(line, row, sep, kinds), True
        elif not (units or is_final) and _looks_like_units(filled):
            units = row
        elif is_near and not (is_final or has_distinct_titles) and _looks_like_titles(row, width, distance):
            # Distinct titles right on top of the table are final. Others yield to a row that says it holds names.
            is_on_top = distance <= (1 if units else 0)
            titles, is_final = row, is_on_top and (len(set(row)) >= width or row[0] == "X_Value")
        else:
            continue
        top = i
    if any(re.search(r"[(\[]H[)\]]$", title) for title in titles):  # Beside (H), (V) means vertical and not volts.
        titles = [re.sub(r"\s*[(\[]([HVA])[)\]]$", r" \1", title) for title in titles]
    return titles or [""] * len(kinds), units or [""] * len(kinds), top


def only_numbers_columns(row: list[str], least: int) -> bool:
    """Whether `row` counts `least` columns or more from 0 or 1, or counts any after a title for the first."""
    numbers, least = (row, least) if row[0].isdigit() else (row[1:], 1)
    return len(numbers) >= least and any(numbers == [str(i + first) for i in range(len(numbers))] for first in (0, 1))


def _looks_like_units(filled: list[str]) -> bool:
    """Whether at least half of the cells are units. A single one must be all there is."""
    # Oscilloscopes give their row counter the unit "Sequence".
    units = sum(bool(known_unit(cell) or cell[0] in "[(" or cell == "Sequence") for cell in filled)
    return units == len(filled) or (units >= 2 and 2 * units >= len(filled))


def _looks_like_titles(row: list[str], width: int, distance: int) -> bool:
    named_by_numbers = width > 2 and distance == 0 and all(cell.isdigit() for cell in row[1:] if cell)
    holds_values = any(kind_of(cell) in NUMBER + STAMP for cell in row) or any(map(_HOLDS_A_VALUE.search, row[:width]))
    return only_numbers_columns(row, least=1) or named_by_numbers or not holds_values


def _after_key(line: str, row: list[str], sep: str, kinds: str) -> list[str]:
    """The cells of a row such as "Unit,g,g". Its key stands over the time column, or over none if a cell is spare."""
    values = cells(line, sep)[1:]
    if any(values[len(kinds.rstrip(EMPTY)) - 1 :]):
        return (values + [""] * len(kinds))[: len(kinds)]
    return ["", *row[1:]]


def _aligned(line: str, sep: str, kinds: str) -> list[str]:
    """One cell for each column, or none if `line` cannot be split so."""
    width = len(kinds.rstrip(EMPTY))
    splits = [cells(line, sep)]
    if sep == " ":  # Titles may hold spaces themselves.
        splits += [re.split(gap, line.strip()) for gap in _GAPS_BETWEEN_TITLES]
    for row in splits:
        if sep == " " and kinds.startswith(TEXT + STAMP) and len(row) == len(kinds) - 1:
            row = ["", *row]  # A date and a time stand under one title.
        # Instruments title columns that no row has, such as Comment, or write settings after the titles.
        may_overhang = width > 1 and sep != " " and sum(map(bool, row[len(kinds) :])) <= 2
        if len(row) >= width and (may_overhang or not any(row[len(kinds) :])):
            return (row + [""] * len(kinds))[: len(kinds)]
    return []


def _uncommented(line: str, sep: str) -> str:
    return line.strip("\r\n").lstrip("#%/ " if sep == ";" else "#%/ ;")


def settings_above(above: list[str], sep: str) -> list[str]:
    """The lines above a table as settings, whether each holds its own or a row of values stands under one of keys."""
    lines = [_uncommented(line, sep).rstrip(sep) for line in above if re.search(r"\w", line)]
    settings = [as_setting(line, sep) for line in lines]
    for keys, values in pairwise(cells(line, sep) for line in lines):
        if len(keys) == len(values) > 1 and NUMBER not in map(kind_of, keys):
            settings += [f"{key}\t{value}" for key, value in zip(keys, values, strict=True) if kind_of(value) == NUMBER]
    return settings


def settings_beside(body: list[str], sep: str, kinds: str) -> list[str]:
    """What the first rows hold in columns that are otherwise empty, where oscilloscopes write their settings."""
    settings = []
    for margin in re.finditer(f"{EMPTY}{{2,}}", kinds):
        for line in body[:_ROWS_WITH_SETTINGS]:
            settings.append("\t".join(cells(line, sep)[margin.start() : margin.end()]).strip())
    return [setting for setting in settings if setting]


def as_setting(line: str, sep: str) -> str:
    """A line with tabs between its cells, unless its first cell holds both a key and a value."""
    marks = [mark for mark in (sep, *SEPARATORS) if mark != " " and mark in line]
    row = cells(line, marks[0] if marks else "\t")
    if re.search(r"[:= ]\s*\d", row[0]):
        return line.replace('"', "").strip(",; \t")
    return "\t".join(row).strip()
