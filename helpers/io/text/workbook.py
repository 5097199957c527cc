"""XLSX workbooks, whose sheets are read as tab-separated text."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from helpers.io.columns import SHORTEST_SIGNAL, Column
from helpers.io.failures import library_failures
from helpers.io.text.layout import Overrides
from helpers.io.text.table import Table

_STARTS_WITH_NUMBER = re.compile(r'(?m)^\t*"?[-+]?[.,]?\d')
_BLANK_BETWEEN_LONE_NUMBERS = re.compile(r"(?m)^([-+.,\deE]+\t+\n)\t+\n(?=[\t\n]*[-+.,\deE]+\t+\n)")
_LINES_OF_SETTINGS = 200


def sheets(path: Path, most: int | None = None) -> dict[str, str]:
    """Each visible sheet's first `most` rows as tab-separated text, by its name."""
    import openpyxl

    found = {}
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which hold no data.
        with library_failures():
            worksheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in worksheets:
            if sheet.sheet_state == "visible":
                text = io.StringIO()
                writer = csv.writer(text, delimiter="\t", lineterminator="\t\n")
                for row in islice(_rows(sheet), most):
                    writer.writerow("" if cell is None else " ".join(str(cell).split()) for cell in row)
                found[sheet.title] = text.getvalue()
    return found


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    with library_failures():
        sheet.reset_dimensions()  # Some writers state too few rows.
        yield from sheet.values


def workbook_tables(path: Path, given: Overrides, notes: list[str]) -> tuple[dict[str, Table], tuple[str, ...]]:
    """The table of every sheet that holds one, and the lines of the shorter sheets as settings."""
    texts = sheets(path)
    lengths = {name: len(_STARTS_WITH_NUMBER.findall(text)) for name, text in texts.items()}
    tables, settings = {}, []
    for name, text in texts.items():
        if lengths[name] < min(SHORTEST_SIGNAL, max(lengths.values())):
            settings += text.splitlines()[:_LINES_OF_SETTINGS]
            continue
        # In a sheet of one column, a blank row between two samples is an empty cell.
        opener = partial(io.StringIO, _BLANK_BETWEEN_LONE_NUMBERS.sub(r'\1""\n', text))
        tables[name] = Table(opener, replace(given, sep=None, encoding=None), notes, f"sheet {name!r}, row")
    return tables, tuple(settings)


def read_workbook(path: Path, given: Overrides, notes: list[str]) -> list[Column]:
    """The numeric columns of every sheet that holds a table."""
    tables, settings = workbook_tables(path, given, notes)
    return [
        replace(column, settings=column.settings + settings, part=name)
        for name, table in tables.items()
        for column in table.read()
    ]
