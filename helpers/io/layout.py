"""Find the table in the first lines of a text file: its separator, decimal mark, first row, titles and units."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from helpers.errors import InputError
from helpers.io.cells import SEPARATORS, SKIPPED, cells, kind_of, kinds_of, to_float
from helpers.io.settings import known_unit, stated_rates

_SETTING = re.compile(r"(?i)[:=#%]|sens|gain|scale|offset|range|calib|factor|volts|start|delta|x0")
_TITLE_KEY = re.compile(r"(?i)(legend|headers?|(channel|signal|column)?[ _]?(name|title)s?|channels?):?")
_SOURCE = re.compile(r"(?i)((sensor|device|node|channel)[ _]?(id|no\.?)?|axis|id)")
_UNIT_KEY = re.compile(r"(?i)((y|engineering)[ _]?)?(units?([ _]label)?|eu|einheit):?")


@dataclass(frozen=True)
class Layout:
    """`kinds` has a letter of `kind_of` a column.

    `start` is the index of the first line of samples. `hollow` lists the titles over columns that hold nothing.
    """

    separator: str
    decimal_comma: bool
    kinds: str
    start: int
    titles: list[str]
    units: list[str]
    hollow: list[str]
    settings: tuple[str, ...]


def find_layout(lines: list[str]) -> Layout:
    """The layout of the table that `lines`, the head of a file, run into."""
    filled = [i for i, line in enumerate(lines) if not SKIPPED.match(line)]
    separator, kinds = _dialect([lines[i] for i in filled[-(12 if sum(map(len, lines[-12:])) < 4000 else 3) :]])
    start = _first_row(lines, filled, separator, kinds)
    body = [lines[i] for i in filled if i >= start]
    kinds = _with_patchy_columns(body, separator, kinds)
    if (separator, kinds) == (",", "nn") and _is_one_column(body, lines[:start]):
        separator, kinds = ";", "n"
        start = _first_row(lines, filled, separator, kinds)
    above = [line.strip("\r\n").lstrip("#%/ " + ";" * (separator != ";")) for line in lines[:start]]
    above = [line for line in above if re.search(r"\w", line)]
    padded = kinds.ljust(len(cells(body[0], separator)), "-")
    titles, units = _header(above, separator, padded)
    hollow = [title for title, kind in zip(titles, padded, strict=True) if title and kind == "-"]
    settings = tuple(_setting(line, separator) for line in above)
    for keys, values in pairwise(cells(line, separator) for line in above):  # Settings may also run across the page.
        if len(keys) == len(values) > 1 and "n" not in map(kind_of, keys):
            settings += tuple(f"{k}\t{v}" for k, v in zip(keys, values, strict=True) if kind_of(v) == "n")
    return Layout(separator, _has_decimal_comma(body, separator, kinds), kinds, start, titles, units, hollow, settings)


def require_plain_columns(lines: list[str], layout: Layout) -> None:
    """Refuse tables whose numeric columns are not the signals: numbers inside text, or signals that share a column."""
    body = [line for line in lines[layout.start : layout.start + 64] if not SKIPPED.match(line)]
    rows = [cells(line, layout.separator) for line in body] if len(layout.kinds) < 64 and len(body) >= 32 else []
    for kind, title, column in zip(layout.kinds, layout.titles, zip_longest(*rows, fillvalue=""), strict=False):
        if kind == "t" or _SOURCE.fullmatch(title):
            values, busy = list(dict.fromkeys(column)), 2 * sum(a != b for a, b in pairwise(column)) > len(column)
            if busy and all(re.search(r"[:=]\s*[+-]?\d|(^|\s)[+-]?\d+\.\d+,?($|\s)", cell) for cell in column):
                raise InputError(
                    f"its cells mix text and numbers, as in {column[0]!r}. Log the numbers alone, under their titles."
                )
            if busy and len(values) <= 12 and all(values):
                raise InputError(
                    f"its rows belong to several signals in turn ({', '.join(values)}). Give each its own column."
                )


def _dialect(lines: list[str]) -> tuple[str, str]:
    """The first separator that splits most of `lines` cleanly into numbers, and the kinds of cell that it gives."""
    options = []
    for separator in SEPARATORS:
        if separator != "," and not any(separator in line.strip(" \r\n") for line in lines):
            continue
        rows = [kinds for line in reversed(lines) if "n" in (kinds := kinds_of(line, separator))]
        if rows:
            width = Counter(len(kinds.rstrip("-")) for kinds in rows).most_common(1)[0][0]
            columns = list(zip_longest(*(k for k in rows if len(k.rstrip("-")) == width), fillvalue="-"))[:width]
            kinds = "".join(Counter("".join(c).replace("-", "") or "-").most_common(1)[0][0] for c in columns)
            # "1,5;2,5" splits at commas too, but leaves the real separator inside a cell; "1, 2" splits at spaces.
            stray = r"[\t;|]|^[\d,+-]*\d +[-+]?\d+," if separator == "," else r", " if separator == " " else r"$^"
            options.append((not re.search(stray, lines[len(lines) // 2].strip()), len(rows), separator, kinds))
    if not options:
        raise InputError("it holds no table of numbers. Save the samples as text, one row a sample.")
    most = max(option[1] for option in options)
    return max(options, key=lambda option: (2 * option[1] > most, option[0]))[2:]


def _first_row(lines: list[str], filled: list[int], separator: str, kinds: str) -> int:
    """The first line of samples. A damaged row counts, so that it is refused and not taken for a title."""

    def is_key(i: int) -> bool:
        return bool(re.search(r"[:=]", cells(lines[i], separator)[0]))

    def is_row(i: int, free: str = "t") -> bool:
        found = kinds_of(lines[i], separator).ljust(len(kinds), "-")
        return (
            not found[len(kinds) :].strip("-t")
            and all(
                have in (want, "n" * (want == "-")) or want in free for have, want in zip(found, kinds, strict=False)
            )
            and (kinds[0] != "t" or is_key(i) == is_key(filled[-1]))
        )

    def is_whole(i: int) -> bool:
        return all(cell.isdigit() for cell in cells(lines[i], separator) if kind_of(cell) == "n")

    def is_damaged(k: int) -> bool:
        line, wanted = lines[filled[k]], kinds.lstrip("-")
        row = cells(line, separator)[len(kinds) - len(wanted) :] or ["-"]
        found = "".join(map(kind_of, row))
        if re.fullmatch(r"(?!\d+\.\d+\.\d\d)[+-]?\d+[.,]\d\S*", row[0]) or (found + kinds == "-n" and row != ["-"]):
            return wanted == kinds
        if len(row) < len(wanted) or _is_numbering(row, 1):
            return False
        if found[0] != "t":
            return (found[0] == wanted[0] and len(wanted) > 1) or (
                "n" in found and "t" not in found and wanted == kinds
            )
        # Text and then decimals: a spoilt first cell, unless it reads like a setting or follows other settings.
        lone = not (k and re.search(r"\b\d", lines[filled[k - 1]])) and not stated_rates([_setting(line, separator)])
        spoilt = found.count("t") <= wanted.count("t") + 1 and not _SETTING.search(row[0])
        decimals = re.search(r"\d[.,．]\d{4}", line) or ("n" in found and re.search(r"\d[.,．]\d", row[0]))
        return lone and spoilt and bool(decimals)

    for k, i in enumerate(filled):
        if is_row(i):
            # Whole numbers over a table of fractions: a count or a rate above the titles, or pandas' 0,1,2.
            firsts = [to_float(cells(lines[j], separator)[0], False) for j in filled[k : k + 8]]
            numbering = _is_numbering(cells(lines[i], separator), 2) and not all(a < b for a, b in pairwise(firsts))
            apart = numbering or not all(map(is_row, filled[k + 1 : k + 3]))
            if apart and is_whole(i) and not all(map(is_whole, filled[-3:])):
                continue
            # Oscilloscopes write their settings beside the first samples, in columns that are otherwise empty.
            while k and (("-" in kinds and is_row(filled[k - 1], "t-")) or is_damaged(k - 1)):
                k -= 1
            return filled[k]
    raise InputError("its rows differ in their number of cells. Save the samples as one table, one row a sample.")


def _with_patchy_columns(body: list[str], separator: str, kinds: str) -> str:
    """Count as numbers a column that has them, or NaN, higher up, so that a failed channel is not just left out."""
    rows = [cells(line, separator) for line in body[:: len(body) // 8 + 1]] if len(kinds) < 64 else []
    found = list(kinds)
    for i, column in enumerate(zip_longest(*rows, fillvalue="")):
        if 4 * sum(kind_of(cell) == "n" or cell.lower() == "nan" for cell in column) > len(rows):
            found += "-" * (i + 1 - len(found))
            found[i] = "n"
    return "".join(found)


def _is_numbering(row: list[str], least: int) -> bool:
    """Whether `row` only numbers `least` columns or more, perhaps after a title for the first."""
    numbers = row if row[0].isdigit() else row[1:]
    least = least if row[0].isdigit() else 1
    return len(numbers) >= least and any(numbers == [str(i + k) for i in range(len(numbers))] for k in (0, 1))


def _is_one_column(body: list[str], above: list[str]) -> bool:
    """Whether lines such as 12,5 hold one number with a decimal comma rather than two whole numbers."""
    text = "".join(body)
    if re.search(r'[."]|,[^\d]', text):
        return False
    if re.search(r"(?m),0\d|^\s*-0,|\d[eE]", text):
        return True
    pairs = [line.strip().split(",") for line in body if "," in line]
    firsts = [int(pair[0]) for pair in pairs if pair[0].isdigit()]
    counted = len(firsts) == len(pairs) and firsts == sorted(set(firsts))
    if counted or (above and len(cells(above[-1], ",")) == 2) or sum(len(pair[1]) > 1 for pair in pairs) >= 100:
        return False
    raise InputError(
        f"{body[0].strip()!r} may be one number with a decimal comma or two whole numbers. "
        "Save it with decimal points, or put a title over each of the two columns."
    )


def _has_decimal_comma(body: list[str], separator: str, kinds: str) -> bool:
    if separator == "," and not re.search(r'[.":]', text := "".join(body)) and re.search(r"(?m)(^|,)-?0,0\d", text):
        raise InputError("it seems to use commas both between cells and as decimal marks. Save it with semicolons.")
    if not any("," in line and (separator != "," or '"' in line) for line in body):
        return False
    rows = [cells(line, separator) for line in body]
    numbers = [cell for row in rows for cell, kind in zip(row, kinds, strict=False) if kind == "n" == kind_of(cell)]
    commas = [cell for cell in numbers if cell.rfind(",") > cell.rfind(".")]
    grouped = commas and all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) for cell in commas)
    if grouped and (separator == "," or any(re.fullmatch(r"[+-]?\d{3}", row[-1]) for row in rows)):
        raise InputError(f"the comma in {commas[0]!r} may mark decimals or thousands. Save it without grouping.")
    return len(commas) > sum(cell.rfind(".") > cell.rfind(",") for cell in numbers) / 4


def _header(above: list[str], separator: str, kinds: str) -> tuple[list[str], list[str]]:
    """Titles and units, from the nearest lines above the table that have a cell for each column."""
    width = len(kinds.rstrip("-"))
    titles: list[str] = []
    units: list[str] = []
    settled = False
    for distance, line in enumerate(reversed(above)):
        row = _aligned(line, separator, kinds)
        filled = [cell for cell in row if cell.strip("-[]() ")]
        if not filled:
            continue
        # A key that leads its row stands over the time column, or over none if there is a cell to spare.
        keyed = cells(line, separator)[1:]
        keyed = ([*keyed, *[""] * len(kinds)] if any(keyed[width - 1 :]) else ["", *row[1:]])[: len(kinds)]
        known = sum(bool(known_unit(cell) or cell[0] in "[(") for cell in filled)
        if width > 1 and _UNIT_KEY.fullmatch(row[0]):
            units = units or keyed
        elif width > 1 and _TITLE_KEY.fullmatch(row[0]) and set(map(kind_of, filled[1:])) - {"n"}:
            titles, settled = titles if settled else keyed, True
        elif not (units or settled) and 2 * known >= len(filled) + (known < 2):
            units = row
        elif not settled and (width > 1 or distance < 2) and not (titles and len(set(titles)) >= width):
            numbered = _is_numbering(row, 1) or (width > 2 and not distance and all(map(str.isdigit, filled[1:])))
            if numbered or not any(kind_of(cell) in "nc" or re.search(r"[:=：]\s*\d|:$", cell) for cell in row):
                # Distinct titles right on top of the table are final. Others yield to a row that says it holds names.
                distinct = len(set(row)) >= width or row[0] == "X_Value"  # LabVIEW may repeat that for each channel.
                titles, settled = row, distance <= bool(units) and distinct
    if any(re.search(r"[(\[]H[)\]]$", title) for title in titles):  # Beside (H), (V) means vertical and not volts.
        titles = [re.sub(r"\s*[(\[]([HVA])[)\]]$", r" \1", title) for title in titles]
    return titles or [""] * len(kinds), units or [""] * len(kinds)


def _aligned(line: str, separator: str, kinds: str) -> list[str]:
    """One cell a column, or none if `line` cannot be split so."""
    splits = [cells(line, separator)]
    if separator == " ":  # Titles may hold spaces themselves.
        splits += [re.split(gap, line.strip()) for gap in (r"\s+(?![\s(\[])", r"\s{2,}|\t", r"\s*[,;]\s*")]
    for row in splits:
        if separator == " " and kinds.startswith("tc") and len(row) == len(kinds) - 1:
            row = ["", *row]  # A date and a time under one title.
        spare = len(kinds.rstrip("-")) > 1 and separator != " "  # LabVIEW titles a Comment that no row has.
        if len(row) >= len(kinds.rstrip("-")) and not any(row[len(kinds) + spare :]):
            return (row + [""] * len(kinds))[: len(kinds)]
    return []


def _setting(line: str, separator: str) -> str:
    """A line above the table, with tabs between its cells unless a cell holds both a key and its value."""
    row = cells(line, next((mark for mark in (separator, *SEPARATORS[:4]) if mark != " " and mark in line), "\t"))
    return line.replace('"', "").strip(",; \t") if re.search(r"[:= ]\s*\d", row[0]) else "\t".join(row).strip()
