"""Find the recordings in a folder, and read labelled ones into a dataset."""

import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from helpers.errors import InputError
from helpers.io import text
from helpers.io.duplicates import repeats
from helpers.io.formats import naming, reader_of
from helpers.io.layout import find_layout
from helpers.io.manifest import Entry, is_manifest, read_manifest
from helpers.io.quality import flags
from helpers.io.read import Channel, read
from helpers.io.settings import known_unit
from helpers.progress import progress
from helpers.signals.dataset import Dataset
from helpers.signals.recording import SAME_RATE, Recording, require_facts

_STRAY = re.compile(
    r"(?i)(\.|~\$|__macosx|(read ?me|licen[cs]e|changelog)\b).*|thumbs\.db|diagnoses\.csv"
    r"|.*(~|\.(md|rst|pdf|docx?|pptx?|odt|rtf|html?"
    r"|png|jpe?g|gif|svg|bmp|tiff?|heic|mp4|ini|json|ya?ml|toml|xml|py|m|ipynb|lnk|url|bak|tmp|tdms_index|zip|7z|rar))"
)
_RECORDING = re.compile(r"(?i).*\.(csv|tsv|dat|xlsx?|mat|wav|flac|np[yz]|tdms|uff|unv)(\.gz)?")
_SIDES = {"train", "training", "test", "testing", "val", "valid", "validation"}


def find_recordings(path: str | os.PathLike[str]) -> tuple[list[Path], list[Path]]:
    """The recordings in a folder and below it, in order of name, and the strays that were skipped.

    A file named like a recording counts as one even if it is damaged, so that reading it gives an error.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    files, skipped = ([path], []) if path.is_file() else ([], [])
    for child in sorted(path.iterdir()) if path.is_dir() else ():
        if child.is_dir() and not child.name.lower().startswith((".", "__macosx")):
            if child.resolve() not in (parent.resolve() for parent in child.parents):  # A link may lead back up.
                try:
                    more, strays = find_recordings(child)
                except PermissionError:  # Such as a memory stick's System Volume Information.
                    more, strays = [], [child]
                files += more
                skipped += strays
        else:
            (skipped if _STRAY.fullmatch(child.name) or not _is_recording(child) else files).append(child)
    return files, skipped


def _is_recording(path: Path) -> bool:
    """Whether a file holds samples, or by its name should. Manifests and other lists do not."""
    expected = bool(_RECORDING.fullmatch(path.name))
    try:
        with naming(path):
            reader = reader_of(path)
            if reader is not text.read_text:
                return not is_manifest(path)
            with text.open_text(path) as stream:
                lines = text.head(stream)
            layout = find_layout(lines)
    except ValueError:
        return expected and not is_manifest(path)
    if not layout.kinds.strip("nc") and len(lines) - layout.start >= 8:
        return True
    return (expected or len(lines) - layout.start >= 100) and not is_manifest(path)


def read_folder(
    path: str | os.PathLike[str],
    fs: float | None = None,
    channel: Channel = None,
    *,
    unit: str | None = None,
    sensitivity: float | None = None,
    shaft_hz: float | None = None,
) -> Dataset:
    """Labelled recordings, from a subfolder a class, a manifest, or a folder that holds a manifest.

    `fs`, `channel`, `unit` and `shaft_hz` serve for the files of which neither the file nor the manifest says
    otherwise, and `sensitivity` (mV/g) turns volts into g. The recordings come back at one rate (the lowest), in one
    unit and with the same channels. Recordings that share a run or samples share a group. `notes` lists all that was
    skipped, changed or flagged. Any unreadable recording is an error.
    """
    require_facts(unit, fs=fs, sensitivity=sensitivity, shaft_hz=shaft_hz)
    path = Path(path).expanduser()
    root, entries, notes = _entries(path)
    spellings: dict[str, str] = {}
    if others := {e.label for e in entries if spellings.setdefault(e.label.casefold(), e.label) != e.label}:
        notes.append(f"Labels that differ only in letter case are one class: {', '.join(sorted(others))}.")
        entries = [replace(entry, label=spellings[entry.label.casefold()]) for entry in entries]
    recordings, errors = [], []
    for entry in progress(entries, "Reading"):
        try:
            recording = _read_entry(entry, root, fs, channel)
            recordings.append(recording.described(unit=unit, sensitivity=sensitivity, shaft_hz=shaft_hz))
        except InputError as error:
            errors.append(str(error))
    if errors:
        more = [f"{len(errors) - 5} more of the {len(entries)} recordings cannot be read."] if len(errors) > 5 else []
        raise InputError("\n".join(errors[:5] + more))
    rates = sorted({r.fs for r in recordings})
    if fs and all(abs(rate / fs - 1) > 0.01 for rate in rates):
        raise InputError(f"The sampling rates disagree: fs is {fs:g} Hz, but {path} states {rates} Hz. Leave fs out.")
    recordings = _same_unit(same_channels(recordings, notes), notes)
    alive = []
    for entry, recording in zip(entries, recordings, strict=True):
        dead = (recording.samples.min(1) == recording.samples.max(1)).all()
        notes += [f"{recording.name} is {flag}{', so it is left out' * bool(dead)}." for flag in flags(recording)]
        alive += [] if dead else [(entry, recording)]
    if lost := {entry.label for entry in entries} - {entry.label for entry, _ in alive}:
        raise InputError(f"Every recording of {sorted(lost)} in {path} is dead (constant). Record them again.")
    recordings = _grouped([entry for entry, _ in alive], [recording for _, recording in alive], notes)
    return Dataset(tuple(_same_rate(recordings, notes)), root.resolve().name, notes=tuple(notes))


def _entries(path: Path) -> tuple[Path, list[Entry], list[str]]:
    """The folder that names are taken from, the labelled files, and notes on the others."""
    if path.is_file():
        return path.parent, *read_manifest(path)
    files, skipped = find_recordings(path)
    manifests = [f for f in skipped if f.parent == path and not _STRAY.fullmatch(f.name) and is_manifest(f)]
    if len(manifests) > 1:
        raise InputError(f"{path} holds several manifests: {[file.name for file in manifests]}. Give the path of one.")
    if manifests:
        entries, why = read_manifest(manifests[0])[0], f"not in {manifests[0].name}"
    else:
        folders = {file.relative_to(path).parts[0] for file in files if file.parent != path}
        if len(folders) == 1 and all(len(file.relative_to(path).parts) > 2 for file in files):
            inner = {file.relative_to(path).parts[1] for file in files}
            if len(inner) > 1:  # An archive unpacked into a folder of its own.
                return _entries(path / folders.pop())
        if not folders or (len(folders) > 1 and {folder.lower() for folder in folders} <= _SIDES):
            raise InputError(
                f"{path} holds no labelled recordings. Put each class in a subfolder named after it, "
                "or add a manifest: a table with columns titled file and label."
            )
        entries = [Entry(file, file.relative_to(path).parts[0]) for file in files if file.parent != path]
        why = "in no class's subfolder"
    unlisted = sorted(set(files) - {entry.path for entry in entries})
    lists = {"Skipped, as no recording": [f for f in skipped if f not in manifests], f"Skipped, as {why}": unlisted}
    if not manifests:
        labels = {entry.label for entry in entries}
        lists["Skipped, as a folder without recordings"] = [
            f for f in sorted(path.glob("[!._]*/")) if f.name not in labels
        ]
    notes = [f"{title}: {', '.join(_name(f, path) for f in found)}." for title, found in lists.items() if found]
    return path, entries, notes


def _name(file: Path, root: Path) -> str:
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else file.as_posix()


def _read_entry(entry: Entry, root: Path, fs: float | None, channel: Channel) -> Recording:
    recording = read(entry.path, entry.fs, entry.channel or channel, default_fs=fs)
    unit = entry.unit and (known_unit(entry.unit) or entry.unit)
    if unit and recording.unit and unit != recording.unit:
        raise InputError(f"{entry.path} is in {recording.unit}, but the manifest says {unit}. Correct the wrong one.")
    return replace(
        recording,
        name=_name(entry.path, root),
        label=entry.label,
        unit=unit or recording.unit,
        shaft_hz=entry.shaft_hz or recording.shaft_hz,
    )


def same_channels(recordings: list[Recording], notes: list[str]) -> list[Recording]:
    """The same channels in the same order: by name where names are shared, else by position."""
    names = [list(r.sensors) for r in recordings]
    common = [name for name in names[0] if all(own.count(name) == 1 for own in names)]
    placed = {(name, i) for own in names for i, name in enumerate(own)}
    in_order = len(placed) == len(dict(placed))  # No name has two positions.
    if in_order and len({len(own) for own in names}) == 1 and len(common) < len(names[0]):
        namings = [str(list(own)) for own in dict.fromkeys(r.sensors for r in recordings) if own != ("0",)]
        if len(namings) > 1:
            notes.append(f"Channels are matched by position, since their names differ: {' and '.join(namings[:2])}.")
        return recordings
    if not common or (any(len(own) > len(common) for own in names) and all(name.isdigit() for name in common)):
        examples = list({r.sensors: f"{r.name} has {list(r.channels)}" for r in recordings}.values())[:4]
        raise InputError(f"The recordings differ in their channels: {'; '.join(examples)}. Choose a channel.")
    if dropped := sorted({name for own in names for name in own} - set(common)):
        notes.append(f"Channels that only some recordings have are left out: {', '.join(dropped)}.")
    return [
        r if own == common else r.pick([own.index(n) for n in common]) for r, own in zip(recordings, names, strict=True)
    ]


def _same_unit(recordings: list[Recording], notes: list[str]) -> list[Recording]:
    units = Counter(r.unit for r in recordings if r.unit)
    if not units:
        return recordings
    unit = units.most_common(1)[0][0]
    if unstated := [r.name for r in recordings if not r.unit]:
        if len(units) > 1:
            raise InputError(f"{unstated[0]} states no unit, and others are in {list(units)}. State it in a manifest.")
        notes.append(f"No unit is stated, so the values are taken as they are, beside {unit}: {', '.join(unstated)}.")
    if converted := [r.name for r in recordings if r.unit not in (None, unit)]:
        notes.append(f"Converted to {unit}: {', '.join(converted)}.")
    return [r.to_unit(unit) if r.unit else r for r in recordings]


def _same_rate(recordings: list[Recording], notes: list[str]) -> list[Recording]:
    lowest = min(r.fs for r in recordings)
    near = Counter(r.fs for r in recordings if r.fs / lowest - 1 < SAME_RATE)
    rate = max(near, key=lambda fs: (fs % 1 == 0, near[fs]))
    if changed := [f"{r.name} ({r.fs:g} Hz)" for r in recordings if abs(rate / r.fs - 1) >= SAME_RATE]:
        notes.append(f"Resampled to {rate:g} Hz: {', '.join(changed)}.")
    return [r.resample(rate) for r in recordings]


def _grouped(entries: list[Entry], recordings: list[Recording], notes: list[str]) -> list[Recording]:
    """Give one group to recordings that share a stated group, a file, a run or samples."""
    leader = list(range(len(entries)))

    def find(i: int) -> int:
        while leader[i] != i:
            leader[i] = i = leader[leader[i]]
        return i

    def join(i: int, j: int) -> None:
        first, second = sorted((find(i), find(j)))
        leader[second] = first

    names = {r.name for r in recordings}
    runs = [entry.group or _run(r.name, names) for entry, r in zip(entries, recordings, strict=True)]
    first: dict[object, int] = {}
    for i, (entry, run) in enumerate(zip(entries, runs, strict=True)):
        join(first.setdefault(entry.group or (run, entry.label), i), i)
        join(first.setdefault(entry.path.resolve(), i), i)
    if cuts := sum(
        count > 1 for count in Counter(r for r, e in zip(runs, entries, strict=True) if not e.group).values()
    ):
        notes.append(f"Files whose names differ only by a -k suffix are kept together as one run ({cuts} such runs).")
    for i, j in repeats(recordings):
        a, b = recordings[i], recordings[j]
        if a.label != b.label:
            raise InputError(
                f"{a.name} ({a.label}) and {b.name} ({b.label}) are duplicates: the same samples under two labels. "
                "Remove the wrong one."
            )
        notes.append(f"{b.name} is a duplicate: it holds the same samples as {a.name}, so they share a group.")
        join(i, j)
    return [replace(recording, group=runs[find(i)]) for i, recording in enumerate(recordings)]


def _run(name: str, names: set[str]) -> str:
    """A file's name without the -k that marks a cut: pump_007-2.csv, or pump-2.csv beside pump.csv. Dates stay."""
    cut = re.search(r"-\d\d?(?=[_.][^/]*$)", name)
    if not cut or re.search(r"\d{4}-\d\d-\d\d|\d\d-\d\d-\d{2,4}", name):
        return name
    whole = name[: cut.start()] + name[cut.end() :]
    return whole if name[cut.start() - 1].isdigit() or whole in names else name
