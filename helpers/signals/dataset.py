"""Labelled recordings, their leak-free splits, and the windows cut from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from helpers.errors import InputError
from helpers.result import Result
from helpers.signals.bearing import Bearing
from helpers.signals.recording import Recording

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Result):
    """Windows that were cut from a dataset. All but `x` hold one entry for each window.

    Attributes:
        x: The samples, (count, n), or (count, channels, n) for several channels.
        labels: The class of each window.
        groups: Its run or machine.
        shaft_hz: Its speed in Hz, if every recording states one.
        recordings: The position in the dataset of the recording that it was cut from.
    """

    x: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    shaft_hz: np.ndarray | None = None
    recordings: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Any) -> "Windows":
        speeds = None if self.shaft_hz is None else self.shaft_hz[rows]
        recordings = None if self.recordings is None else self.recordings[rows]
        return Windows(self.x[rows], self.labels[rows], self.groups[rows], speeds, recordings)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Result):
    """Recordings at one rate, with what is known about them as a set.

    Args:
        recordings: The recordings, each with its label and group where those are known.
        name: What captions call the set.
        simulated: Whether a model made the recordings.
        bearing: The geometry of the bearing that they share, if known.
        citation: Whom to credit.
        licence: The terms of use.
        caveat: The set's weak point, to be stated wherever it is used.
        notes: Sentences on what was skipped or changed while it was read or split.

    Example:
        >>> data = Dataset([Recording(np.zeros(1000), fs=100, label=label) for label in ("good", "bad")])
        >>> train, test = data.split((0.7, 0.3), by="time")
        >>> test.windows(100).x.shape
        (10, 100)
    """

    recordings: tuple[Recording, ...]
    name: str = ""
    simulated: bool = False
    bearing: Bearing | None = None
    citation: str = ""
    licence: str = ""
    caveat: str = ""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "recordings", tuple(self.recordings))
        object.__setattr__(self, "notes", tuple(self.notes))
        if not self.recordings:
            raise InputError(f"No recording is left in {self.name or 'the dataset'}. Check the selection.")
        if len(rates := {r.fs for r in self.recordings}) > 1:
            raise InputError(f"A dataset has one rate, not {sorted(rates)} Hz. Resample its recordings first.")

    def __len__(self) -> int:
        return len(self.recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    def __getitem__(self, index: int) -> Recording:
        return self.recordings[index]

    @property
    def fs(self) -> float:
        return self.recordings[0].fs

    @property
    def classes(self) -> list[str]:
        """The labels, in order of first appearance."""
        return list(dict.fromkeys(r.label for r in self if r.label is not None))

    @property
    def source(self) -> str:
        """A caption that says whether the data is real."""
        return f"{self.name} ({'simulated' if self.simulated else 'real'})".strip()

    @property
    def table(self) -> "pd.DataFrame":
        """One row per recording."""
        import pandas as pd

        rows = [(r.name, r.label, r.group, r.duration, r.shaft_hz, r.unit) for r in self]
        return pd.DataFrame(rows, columns=["name", "label", "group", "seconds", "shaft_hz", "unit"])

    def where(self, predicate: Callable[[Recording], bool]) -> "Dataset":
        """The recordings of which `predicate` is true."""
        return replace(self, recordings=tuple(filter(predicate, self)))

    def map(self, function: Callable[[Recording], Recording]) -> "Dataset":
        """The set with each recording replaced by what `function` makes of it."""
        return replace(self, recordings=tuple(function(r) for r in self))

    def of(self, label: str) -> Recording:
        """The first recording of a class."""
        if label not in self.classes:
            raise InputError(f"There is no class {label!r}. Choose from {self.classes}.")
        return next(r for r in self if r.label == label)

    def _groups(self) -> list[str]:
        """Each recording's group. One that has none is a group of its own."""
        return [f"recording {i}" if r.group is None else r.group for i, r in enumerate(self)]

    def grouped(self) -> "Dataset":
        """The same recordings, with a group of its own for each that has none."""
        named = (replace(r, group=group) for r, group in zip(self, self._groups(), strict=True))
        return replace(self, recordings=tuple(named))

    def split(
        self, shares: Sequence[float] = (0.7, 0.15, 0.15), by: str = "auto", seed: int = 0
    ) -> tuple["Dataset", ...]:
        """One dataset per share, with no sample in two of them.

        Args:
            shares: The size of each part. They sum to 1.
            by: "recording" deals out whole groups, and "time" cuts every recording's timeline. "auto" deals out
                groups, but cuts the timeline for a class with fewer groups than shares, and says so in `notes`.
            seed: Draws the deal.
        """
        if by not in ("auto", "time", "recording"):
            raise InputError(f"by must be 'auto', 'time' or 'recording', not {by!r}.")
        if min(shares) <= 0 or not np.isclose(sum(shares), 1):
            raise InputError(f"Shares must be positive and sum to 1, not {tuple(shares)}.")
        labels, groups = [r.label for r in self], self._groups()
        side, scarce = _deal(labels, groups, shares, np.random.default_rng(seed))
        if scarce and by == "recording":
            raise InputError(f"{scarce} have too few independent recordings. Add some, or split with by='auto'.")
        edges = np.cumsum([0, *shares])
        parts: list[list[Recording]] = [[] for _ in shares]
        for recording, group in zip(self, groups, strict=True):
            recording = replace(recording, group=group)
            if by == "time" or recording.label in scarce:
                for part, (start, stop) in zip(parts, pairwise(np.rint(edges * recording.n)), strict=True):
                    part.append(recording.cut(int(start), int(stop)))
            else:
                parts[side[group]].append(recording)
        notes = self.notes
        if scarce and by == "auto":
            names = ", ".join(map(str, scarce))
            notes += (f"Held-out time stands in for held-out recordings where a class has too few: {names}.",)
        return tuple(replace(self, recordings=tuple(part), notes=notes) for part in parts)

    def windows(self, length: int, step: int | None = None, most: int | None = None) -> Windows:
        """Windows in time order. Split the dataset first, since neighbours share samples.

        Args:
            length: Samples in a window.
            step: Samples from one window to the next. By default half a window.
            most: At most this many windows of each class, spread evenly.
        """
        if len({len(r.channels) for r in self}) > 1:
            raise InputError("The recordings differ in their number of channels. Pick the same ones in each.")
        views = [r.windows(length, step) for r in self]
        owner = np.concatenate([np.full(len(view), i) for i, view in enumerate(views)])
        place = np.concatenate([np.arange(len(view)) for view in views])
        labels = np.array([r.label for r in self])[owner]
        kept = np.ones(len(owner), bool)
        for label in {r.label for r in self}:
            rows = np.flatnonzero(labels == label)
            if most is not None and len(rows) > most:
                kept[rows] = False
                kept[rows[np.rint(np.linspace(0, len(rows) - 1, most)).astype(int)]] = True
        owner = owner[kept]
        x = np.stack([views[i][j] for i, j in zip(owner, place[kept], strict=True)])
        speeds = [r.shaft_hz for r in self]
        return Windows(
            x[:, 0] if x.shape[1] == 1 else x,
            labels[kept],
            np.array(self._groups())[owner],
            None if None in speeds else np.array(speeds)[owner],
            owner,
        )


def _groups_of_classes(labels: Iterable[Any], groups: Iterable[Any]) -> dict[Any, list[Any]]:
    """For each class, its groups in order of first appearance."""
    members: dict[Any, list[Any]] = {}
    for label, group in dict.fromkeys(zip(labels, groups, strict=True)):
        members.setdefault(label, []).append(group)
    return members


def _count_by_side(groups: list[Any], side_of: dict[Any, int], n_sides: int) -> np.ndarray:
    """How many of `groups` each side has so far."""
    return np.bincount([side_of[group] for group in groups if group in side_of], minlength=n_sides)


def _deal(
    labels: Sequence[Any], groups: Sequence[Any], shares: Sequence[float], rng: np.random.Generator
) -> tuple[dict[Any, int], list[Any]]:
    """Give each group a side, so that every class meets every side. Also list the classes for which that fails."""
    members = _groups_of_classes(labels, groups)
    side_of: dict[Any, int] = {}
    scarce = set()
    # A group may hold several classes, so the classes with the least choice are served first.
    for label, own in sorted(members.items(), key=lambda item: len(item[1])):
        if len(own) < len(shares):
            scarce.add(label)
            continue
        for group in (own[i] for i in rng.permutation(len(own))):
            if group not in side_of:
                counts = _count_by_side(own, side_of, len(shares))
                owed = np.multiply(shares, len(own)) - counts
                owed[counts == 0] += len(own)  # A side that has none of this class comes before any other.
                side_of[group] = int(owed.argmax())
        if not _count_by_side(own, side_of, len(shares)).all():
            scarce.add(label)
    return side_of, [label for label in members if label in scarce]


def inner_folds(
    labels: np.ndarray, groups: np.ndarray | None = None, n_folds: int = 3, gap: int = 1
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds for tuning inside `fit`, over windows in time order. Nothing is shuffled.

    A class with two groups or more is held out by whole groups, and any other in contiguous blocks. Every class stays
    in training in every fold, so a class with very few windows may never be held out.

    Args:
        labels: The class of each window, (count,).
        groups: Its run or machine, (count,). By default all windows are of one group.
        n_folds: The number of folds. Those that hold out nothing are dropped.
        gap: The windows on either side of a block that overlap it, and are left out of training.

    Returns:
        The training rows and the held-out rows of each fold.
    """
    labels = np.asarray(labels)
    groups = np.zeros(len(labels)) if groups is None else np.asarray(groups)
    if len(groups) != len(labels):
        raise InputError(f"There are {len(labels)} labels but {len(groups)} groups. Give one of each per window.")
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    fold_of_window = _fold_of_each_window(classes, groups, n_folds)
    folds = []
    for fold in range(n_folds):
        train, held = np.ones(len(labels), bool), np.zeros(len(labels), bool)
        for rows in classes:
            if len(set(fold_of_window[rows])) > 1:
                block = near = rows[fold_of_window[rows] == fold]
            else:
                start, stop = len(rows) * fold // n_folds, len(rows) * (fold + 1) // n_folds
                block, near = rows[start:stop], rows[max(start - gap, 0) : stop + gap]
            if len(block) and len(near) < len(rows):
                held[block], train[near] = True, False
        if held.any():
            folds.append((np.flatnonzero(train), np.flatnonzero(held)))
    return folds


def _fold_of_each_window(classes: list[np.ndarray], groups: np.ndarray, n_folds: int) -> np.ndarray:
    """The fold that holds out each window's group, or -1 where the group is the only one of its class."""
    fold_of: dict[Any, int] = {}
    for rows in classes:
        own = list(dict.fromkeys(groups[rows].tolist()))
        if len(own) > 1:
            for group in own:
                emptiest = int(_count_by_side(own, fold_of, n_folds).argmin())
                fold_of.setdefault(group, emptiest)
    return np.array([fold_of.get(group, -1) for group in groups.tolist()])
