"""Find the line at which the samples start. A damaged row counts, so that it is refused and not taken for a title."""

import re
from itertools import pairwise

from helpers.errors import InputError
from helpers.io.settings import stated_rates
from helpers.io.text.cells import EMPTY, NUMBER, TEXT, cells, kind_of, kinds_of, to_float
from helpers.io.text.header import as_setting, only_numbers_columns

_SETTING = re.compile(r"(?i)[:=#%]|sens|gain|scale|offset|range|calib|factor|volts|start|delta|x0")
_STARTS_AS_FRACTION = re.compile(r"(?!\d+\.\d+\.\d\d)[+-]?\d+[.,]\d\S*")  # A date such as 5.3.26 does not.


def find_first_row(lines: list[str], filled: list[int], typical: list[str], sep: str, kinds: str) -> int:
    """The index of the first line of samples among the `filled` ones, in a table with those `typical` rows."""
    rows = [lines[i] for i in filled]

    def is_row(line: str, free: str = TEXT) -> bool:
        # Where the rows start with text, "Rate: ,2000" has their shape but is a setting.
        return _fits(line, sep, kinds, free) and (kinds[0] != TEXT or _has_key(line, sep) == _has_key(typical[0], sep))

    for k, line in enumerate(rows):
        if not is_row(line):
            continue
        # Whole numbers over a table of fractions may be a count or a rate above the titles, or pandas' 0,1,2.
        stands_apart = _is_numbered_titles(rows[k : k + 8], sep) or not all(map(is_row, rows[k + 1 : k + 3]))
        if stands_apart and _is_whole(line, sep) and not all(_is_whole(row, sep) for row in typical):
            continue
        # Oscilloscopes write their settings beside the first samples, in columns that are otherwise empty.
        while k and ((EMPTY in kinds and is_row(rows[k - 1], TEXT + EMPTY)) or _is_damaged(rows[:k], sep, kinds)):
            k -= 1
        return filled[k]
    raise InputError(
        "its rows differ in their number of cells. Save the samples as one table, or give sep or skiprows."
    )


def _fits(line: str, sep: str, kinds: str, free: str) -> bool:
    """Whether a line has the table's kinds of cell. Columns of a kind in `free` may hold anything."""
    found = kinds_of(line, sep).ljust(len(kinds), EMPTY)
    for have, want in zip(found, kinds, strict=False):
        if have != want and want not in free and (have, want) != (NUMBER, EMPTY):
            return False
    return not found[len(kinds) :].strip(EMPTY + TEXT)


def _has_key(line: str, sep: str) -> bool:
    return bool(re.search("[:=]", cells(line, sep)[0]))


def _is_whole(line: str, sep: str) -> bool:
    return all(cell.isdigit() for cell in cells(line, sep) if kind_of(cell) == NUMBER)


def _is_numbered_titles(rows: list[str], sep: str) -> bool:
    """Whether the first row only numbers the columns. Over a rising first column, 0,1 is a time and a sample."""
    firsts = [to_float(cells(row, sep)[0], ".") for row in rows]
    return only_numbers_columns(cells(rows[0], sep), least=2) and not all(a < b for a, b in pairwise(firsts))


def _is_damaged(above: list[str], sep: str, kinds: str) -> bool:
    """Whether the last of the lines `above` the sound rows was meant as a row of samples too."""
    line, wanted = above[-1], kinds.lstrip(EMPTY)
    margin = len(kinds) - len(wanted)
    row = cells(line, sep)[margin:] or [EMPTY]
    found = "".join(map(kind_of, row))
    is_lone_missing_value = (found, kinds) == (EMPTY, NUMBER) and row != ["-"]
    if _STARTS_AS_FRACTION.fullmatch(row[0]) or is_lone_missing_value:
        return not margin
    if len(row) < len(wanted) or only_numbers_columns(row, least=1):
        return False
    if found[0] != TEXT:
        starts_like_a_row = found[0] == wanted[0] and len(wanted) > 1
        return starts_like_a_row or (NUMBER in found and TEXT not in found and not margin)
    # Text and then fractions is a spoilt first cell, unless it reads like a setting or follows other settings.
    follows_settings = len(above) > 1 and re.search(r"\b\d", above[-2])
    is_setting = follows_settings or _SETTING.search(row[0]) or stated_rates([as_setting(line, sep)])
    has_fractions = re.search(r"\d[.,．]\d{4}", line) or (NUMBER in found and re.search(r"\d[.,．]\d", row[0]))
    return bool(has_fractions) and not is_setting and found.count(TEXT) <= wanted.count(TEXT) + 1
