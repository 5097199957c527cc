"""The report on a batch of recordings: one self-contained page, and one table for spreadsheets."""

import csv
import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
import pandas as pd

from helpers.atomic import replacing
from helpers.display.findings import Finding, examine, plot_finding
from helpers.display.plots import to_png
from helpers.display.style import STYLE
from helpers.errors import InputError
from helpers.io.duplicates import SampleIndex
from helpers.io.folder import find_recordings
from helpers.io.read import Channel, read
from helpers.models.diagnoser import Diagnoser
from helpers.progress import progress
from helpers.result import Result
from helpers.signals.bearing import Bearing, as_bearing
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording, require_facts

Source = Recording | str | os.PathLike[str]

MOST_PICTURES = 200
"""Recordings that get pictures, about 60 kB each. Any further ones still get their verdicts."""


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """Where the page is, the table of diagnoses, the finding behind each row, and the notes at the top."""

    path: Path
    table: pd.DataFrame
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def write_report(
    model: Diagnoser | None,
    recordings: Source | Iterable[Source],
    output: str | os.PathLike[str],
    *,
    fs: float | None = None,
    channel: Channel = None,
    unit: str | None = None,
    sensitivity: float | None = None,
    shaft_hz: float | None = None,
    bearing: Bearing | str | Sequence[float] | None = None,
    vanes: int | None = None,
    notes: Sequence[str] = (),
    training: Dataset | None = None,
) -> Report:
    """Diagnose recordings, files or folders one at a time, and write report.html and diagnoses.csv into `output`.

    `fs`, `unit` and `shaft_hz` serve for recordings that state none; `sensitivity` (mV/g) turns volts into g.
    `bearing` and `shaft_hz` default to the model's. A file that cannot be read or does not fit the model gets an
    error row. With no model, the report holds only what needs no training. `notes` are shown at the top. Given the
    model's `training` data, a recording that repeats any of it is flagged.
    """
    if model is not None and not (isinstance(model, Diagnoser) and model.__sklearn_is_fitted__()):
        raise InputError("model is no trained Diagnoser. Fit one, use Diagnoser.load(path), or pass None.")
    folder = output_folder(output)
    require_facts(unit, fs=fs, sensitivity=sensitivity, shaft_hz=shaft_hz, vanes=vanes)
    geometry = as_bearing(bearing) or (None if model is None else model.bearing_)
    nominal = shaft_hz or (None if model is None or model.needs_speed_ else model.shaft_hz_)
    sources, skipped = list_sources(recordings)
    notes = (*notes, f"Skipped, as no recording: {', '.join(skipped)}.") if skipped else tuple(notes)
    findings = []
    pictures: dict[int, str] = {}
    learnt = SampleIndex(training.recordings if training else ())
    for i, (name, source) in enumerate(progress(sources, "Diagnosing")):
        try:
            recording = source if isinstance(source, Recording) else read(source, None, channel, default_fs=fs)
            recording = replace(recording, name=name).described(unit=unit, sensitivity=sensitivity, shaft_hz=nominal)
            finding = examine(recording, model, geometry)
            if training and (same := learnt.matches(recording.resample(training.fs))):
                warning = f"It is a duplicate of training recording {training[same[0]].name}, so it tests nothing."
                finding = replace(finding, notes=(warning, *finding.notes))
            if len(pictures) < MOST_PICTURES:
                with mpl.rc_context(STYLE):
                    pictures[i] = b64encode(to_png(plot_finding(recording, finding, model, vanes=vanes))).decode()
        except InputError as error:
            finding = Finding(name, error=str(error).replace(str(source), name))
        except MemoryError:
            finding = Finding(name, error="It does not fit in memory. Check that it is whole, or cut it into parts.")
        findings.append(finding)

    table = pd.DataFrame([finding.row for finding in findings])
    loader = jinja2.PackageLoader("helpers.display", ".")
    template = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("report.html.jinja")
    page = template.render(model=model, findings=findings, pictures=pictures, notes=notes, most=MOST_PICTURES)
    sheet = table.map(_inert).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    with replacing(folder / "report.html") as page_draft, replacing(folder / "diagnoses.csv") as sheet_draft:
        page_draft.write_text(page, "utf-8", errors="replace")
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
        sheet_draft.write_text(sheet, "ascii" if sheet.isascii() else "utf-8-sig", errors="replace")
    return Report(folder / "report.html", table, tuple(findings), notes)


def output_folder(output: str | os.PathLike[str]) -> Path:
    """The folder for a report, which need not exist yet."""
    folder = Path(output).expanduser()
    if taken := [path for path in (folder, *folder.parents) if path.is_file()]:
        raise InputError(f"output is a file: {taken[0]}. Give a folder for the report and the table.")
    return folder


def list_sources(recordings: Source | Iterable[Source]) -> tuple[list[tuple[str, Recording | Path]], list[str]]:
    """Each recording or file under the name that the report gives it, and the names of the strays that are skipped."""
    sources: list[tuple[str, Recording | Path]] = []
    skipped = []
    for item in [recordings] if isinstance(recordings, Recording | str | os.PathLike) else recordings:
        if isinstance(item, Recording):
            sources.append((item.name or f"recording {len(sources) + 1}", item))
        elif not isinstance(item, str | os.PathLike):
            raise InputError("recordings must be files, folders or Recordings. Wrap an array: hp.Recording(x, fs).")
        elif os.path.isdir(path := Path(item).expanduser()):  # Unlike Path.is_dir, this never raises.
            files, strays = find_recordings(path)
            sources += [(file.relative_to(path).as_posix(), file) for file in files]
            skipped += [stray.relative_to(path).as_posix() for stray in strays]
        else:
            sources.append((path.name, path))
    if not any(isinstance(source, Recording) or os.path.exists(source) for _, source in sources):
        raise InputError(f"There is no recording in {recordings}. Check the path.")
    names = [name for name, _ in sources]
    twice = {name for name, repeated in zip(names, pd.Index(names).duplicated(), strict=True) if repeated}
    return [(str(s) if name in twice and isinstance(s, Path) else name, s) for name, s in sources], skipped


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula, marked as text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell
