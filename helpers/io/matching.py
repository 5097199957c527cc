"""Give the recordings of one set the same channels, unit and rate, and say what that changed."""

from collections import Counter, defaultdict

from helpers.errors import InputError
from helpers.io.columns import listed
from helpers.signals.recording import SAME_RATE, Recording


def reading_notes(recordings: list[Recording]) -> list[str]:
    """What was guessed or repaired in the files, with each note once, after the names that it concerns."""
    names = defaultdict(list)
    for recording in recordings:
        for note in recording.notes:
            names[note].append(recording.name)
    return [f"{listed(own, 5)}: {note}" for note, own in names.items()]


def same_channels(recordings: list[Recording], notes: list[str]) -> list[Recording]:
    """The same channels in the same order: by name where names are shared, else by position."""
    namings = list(dict.fromkeys(recording.sensors for recording in recordings))
    common = [name for name in namings[0] if all(names.count(name) == 1 for names in namings)]
    places = {(name, i) for names in namings for i, name in enumerate(names)}
    no_name_moves = len(places) == len({name for name, _ in places})
    if no_name_moves and len(set(map(len, namings))) == 1 and len(common) < len(namings[0]):
        titled = [str(list(names)) for names in namings if names != ("0",)]
        if len(titled) > 1:
            notes.append(f"Channels are matched by position, since their names differ: {' and '.join(titled[:2])}.")
        return recordings
    dropped = sorted({name for name, _ in places} - set(common))
    if not common or (dropped and all(name.isdigit() for name in common)):
        examples = list({r.sensors: f"{r.name} has {list(r.channels)}" for r in recordings}.values())[:4]
        raise InputError(f"The recordings differ in their channels: {'; '.join(examples)}. Choose a channel.")
    if dropped:
        notes.append(f"Channels that only some recordings have are left out: {', '.join(dropped)}.")
    return [r if list(r.sensors) == common else r.pick([r.sensors.index(name) for name in common]) for r in recordings]


def same_unit(recordings: list[Recording], notes: list[str]) -> list[Recording]:
    """The recordings in their commonest unit."""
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


def same_rate(recordings: list[Recording], notes: list[str]) -> list[Recording]:
    """The recordings at their lowest rate. Among rates that are nearly that, a whole and common one is taken."""
    lowest = min(r.fs for r in recordings)
    near = Counter(r.fs for r in recordings if r.fs / lowest - 1 < SAME_RATE)
    rate = max(near, key=lambda fs: (fs.is_integer(), near[fs]))
    if changed := [f"{r.name} ({r.fs:g} Hz)" for r in recordings if abs(rate / r.fs - 1) >= SAME_RATE]:
        notes.append(f"Resampled to {rate:g} Hz: {', '.join(changed)}.")
    return [r.resample(rate) for r in recordings]
