"""The manifest: a table that lists recordings with their labels."""

from dataclasses import dataclass
from pathlib import Path

from helpers.errors import InputError
from helpers.io.failures import naming
from helpers.io.listing import COMMON_TITLES, Row, read_listing, top_of_listing

_TITLES = {
    **COMMON_TITLES,
    "label": [r"labels?", r"class|condition|fault( type)?|state|diagnosis|category|klasse|zustand", r".*\blabel\b.*"],
    "group": [r"group( id)?|gruppe", r"(machine|pump|asset)( id)?|bearing id", r"(run|session)( id)?"],
}
_REQUIRED = ("file", "label")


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


def is_manifest(path: Path) -> bool:
    """Whether a file is a table with a column of files and a column of labels."""
    return bool(top_of_listing(path, _TITLES, _REQUIRED))


def read_manifest(path: Path, encoding: str | None = None) -> tuple[list[Entry], list[str]]:
    """The rows of a manifest, and notes on how it was read. Every cell but a rate or a speed stays text."""
    with naming(path):
        listing = read_listing(path, _TITLES, _REQUIRED, encoding)
        if listing is None:
            raise InputError("it is no manifest. Give a folder, or a table with columns titled file and label.")
        if len(rivals := listing.rivals["label"]) > 1:
            raise InputError(f"any of the columns {rivals} may hold the class. Title the right one, alone, label.")
        if not listing.rows:
            raise InputError("it lists no recording. Add a row for each file.")
        return [_entry(row) for row in listing.rows], listing.notes


def _entry(row: Row) -> Entry:
    row.require(*_REQUIRED)
    return Entry(
        fs=row.hertz("fs"),
        shaft_hz=row.hertz("speed"),
        channel=row.channel(),
        path=row.file(),
        label=row.cells["label"],
        group=row.cells.get("group") or None,
        unit=row.optional("unit") or None,
    )
