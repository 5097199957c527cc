"""What `compare` returns: a table of cells, and the intervals, contrasts and exports that follow from it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.spreadsheets import inert
from helpers.study.intervals import Interval, over_seeds_and_recordings
from helpers.study.predictions import unpack
from helpers.study.summary import provenance, source_of
from helpers.study.verdicts import verdict

CONTROL = "level only"
"""The label of the method that sees nothing but each window's RMS."""

SOLVED = 0.6
"""The level solves a task when the control gets this share of the way from chance to a perfect score."""

Tasks = str | Iterable[str] | None
_CELL = ["task", "method", "seed"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The results of `compare`. Join those of several calls with ``+``.

    Scores are balanced accuracies in percent unless `balanced` is False. Wherever `task` can be given, it is one
    task's name, several for their mean, or None for the mean of all.

    Attributes:
        cells: The rows as they are stored, with the predictions packed. `table` is the readable form.
        missing: The number of cells that were asked for, but are not stored or are outdated.
    """

    cells: pd.DataFrame
    missing: int = 0

    def __add__(self, other: "Comparison") -> "Comparison":
        cells = pd.concat([self.cells, other.cells], ignore_index=True)
        # Two calls on one task both hold its control.
        repeated = (cells["method"] == CONTROL) & cells.duplicated([*_CELL, "predictions"])
        cells = cells[~repeated].reset_index(drop=True)
        if cells.duplicated(_CELL).any():
            raise InputError("Both comparisons have the same task, method and seed. Give their tasks other names.")
        return Comparison(cells, self.missing + other.missing)

    @property
    def tasks(self) -> list[str]:
        return self.cells["task"].unique().tolist()

    @property
    def methods(self) -> list[str]:
        """The methods' labels, with the control last."""
        return sorted(self.cells["method"].unique().tolist(), key=lambda method: method == CONTROL)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each task, method and seed, with its scores in percent and its processor times in seconds."""
        table = self.cells.drop(columns=["predictions", "doubts"], errors="ignore")
        table.insert(table.columns.get_loc("accuracy") + 1, "balanced_accuracy", table["recall"])
        table.attrs["missing"] = self.missing
        return table

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test window of each cell, in time order within each recording.

        Its columns are task, method, seed, fold, recording, group, truth, predicted, and confidence in percent.
        """
        unpacked = [unpack(text) for text in self.cells["predictions"]]
        counts = [len(own["truth"]) for own in unpacked]
        cells = self.cells[_CELL].iloc[np.repeat(np.arange(len(counts)), counts)].reset_index(drop=True)
        return cells.assign(**{name: np.concatenate([own[name] for own in unpacked]) for name in unpacked[0]})

    @property
    def source(self) -> str:
        """The data that the results came from, such as "CWRU (real)", to stamp figures with."""
        return source_of(self.cells)

    @property
    def provenance(self) -> str:
        """A Markdown sentence on where the results came from, and on the cells that are missing."""
        return provenance(self.table)

    @cached_property
    def warnings(self) -> list[str]:
        """Reasons to doubt that the scores measure the diagnosis of faults."""
        controls = self.cells[self.cells["method"] == CONTROL]
        found = [doubt for doubts in controls.get("doubts", pd.Series()).dropna() for doubt in doubts]
        for task, own in controls.groupby("task", sort=False):
            score, chance = own["recall"].mean(), self.chance(task)
            if score - chance >= SOLVED * (100 - chance):
                found.append(
                    f"The level alone scores {score:.0f}% on {task!r}, where chance is {chance:.0f}%. A method can "
                    "do well there without seeing a fault. Give every window a random level with gain_db=6."
                )
        return list(dict.fromkeys(found))

    def chance(self, task: str) -> float:
        """The balanced accuracy of guessing, in percent."""
        first = self.select(task=task).cells["predictions"].iloc[0]
        return 100 / len(set(unpack(first)["truth"]))

    def select(self, methods: str | Iterable[str] | None = None, task: Tasks = None) -> "Comparison":
        """The part of the comparison that concerns some methods, some tasks or both."""
        kept = self.cells["method"].isin(_listed(methods, self.methods, "method"))
        kept &= self.cells["task"].isin(_listed(task, self.tasks, "task"))
        return replace(self, cells=self.cells[kept].reset_index(drop=True))

    def score(self, method: str, task: Tasks = None, *, balanced: bool = True) -> Interval:
        """A method's accuracy, with a 95% interval that covers the seed and the draw of test recordings."""
        found = over_seeds_and_recordings(self._tallies_of(method, task), "%", balanced=balanced)
        return _within(found, 0, 100)

    def lead(self, method: str, rival: str, task: Tasks = None, *, balanced: bool = True) -> Interval:
        """By how many points `method` beats `rival` on the same windows, in the seeds that both have."""
        ours, theirs = self._tallies_of(method, task), self._tallies_of(rival, task)
        pairs = ours.merge(theirs, on=["task", "seed", "group", "truth", "windows"], suffixes=("", "_rival"))
        if pairs["task"].nunique() < ours["task"].nunique():
            raise InputError(f"{method!r} and {rival!r} share no seed in some task. Run both with the same seeds.")
        pairs["value"] -= pairs["value_rival"]
        return _within(over_seeds_and_recordings(pairs, "points", balanced=balanced), -100, 100)

    def summary(self, *, balanced: bool = True) -> pd.DataFrame:
        """A row for each task and method: its number of seeds, its `score`, and the interval's `low` and `high`."""
        rows = []
        for (task, method), seeds in self._seed_counts.items():
            found = self.score(method, task, balanced=balanced)
            rows.append([task, method, seeds, found.value, found.low, found.high])
        return pd.DataFrame(rows, columns=["task", "method", "seeds", "score", "low", "high"])

    def contrasts(self, method: str | None = None, *, balanced: bool = True) -> pd.DataFrame:
        """The `lead` of `method` (by default the first) over each rival in each task, and whether "it is better"."""
        (method,) = _listed(method or self.methods[0], self.methods, "method")
        rows = []
        for task, rival in self._seed_counts:
            if rival != method and (task, method) in self._seed_counts:
                lead = self.lead(method, rival, task, balanced=balanced)
                rows.append([task, method, rival, lead.value, lead.low, lead.high, verdict(lead)])
        return pd.DataFrame(rows, columns=["task", "method", "rival", "lead", "low", "high", "verdict"])

    def confusion(self, method: str, task: Tasks = None) -> pd.DataFrame:
        """Counts of windows over all seeds, with a row for each true class and a column for each predicted one."""
        windows = self.select(method, task).predictions
        classes = pd.unique(pd.concat([windows["truth"], windows["predicted"]]))
        counts = pd.crosstab(windows["truth"], windows["predicted"])
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def scorecard(self, *, balanced: bool = True) -> pd.DataFrame:
        """Text such as "91.2% (88.0 to 94.4)", with a row for each method and a column for each task."""
        card = pd.DataFrame("", index=self.methods, columns=self.tasks)
        for task, method in self._seed_counts:
            card.loc[method, task] = str(self.score(method, task, balanced=balanced))
        return card

    def to_latex(self, path: str | os.PathLike[str] | None = None, *, balanced: bool = True) -> str:
        """The `scorecard` as a LaTeX table that needs the package booktabs. It is also written to `path`, if given."""
        styled = self.scorecard(balanced=balanced).style.format(escape="latex")
        styled = styled.format_index(escape="latex", axis=0).format_index(escape="latex", axis=1)
        text = styled.to_latex(hrules=True).replace("−", "$-$")
        if path is not None:
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
        return text

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write `table` to `path`, or return it as text. A spreadsheet will not take a label for a formula."""
        return self.table.map(inert).to_csv(path, index=False)

    def __repr__(self) -> str:
        return "\n".join([f"Balanced accuracy (95% interval) on {self.source}", self.scorecard().to_string()])

    def _repr_html_(self) -> str:
        return self.scorecard().to_html()

    @cached_property
    def _seed_counts(self) -> dict[tuple[str, str], int]:
        counts = self.cells.groupby(["task", "method"]).size()
        return {(t, m): int(counts[t, m]) for t in self.tasks for m in self.methods if (t, m) in counts}

    @cached_property
    def _tallies(self) -> pd.DataFrame:
        windows = self.predictions
        right = 100.0 * (windows["truth"] == windows["predicted"])
        by_group = right.groupby([windows[column] for column in (*_CELL, "group", "truth")], sort=False)
        return by_group.agg(windows="size", value="mean").reset_index()

    def _tallies_of(self, method: str, task: Tasks) -> pd.DataFrame:
        _listed(method, self.methods, "method")
        tasks = _listed(task, self.tasks, "task")
        if lacking := [name for name in tasks if (name, method) not in self._seed_counts]:
            raise InputError(f"{method!r} has no result for the task {lacking[0]!r}. Compute it, or name other tasks.")
        return self._tallies[(self._tallies["method"] == method) & self._tallies["task"].isin(tasks)]


def _listed(given: Any, known: list[str], kind: str) -> list[str]:
    """`given` as a list of `known` names. None stands for all."""
    names: list[Any] = known if given is None else [given] if np.isscalar(given) else list(given)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"The comparison has no {kind} {unknown[0]!r}. Choose from {known}.")
    return names


def _within(found: Interval, least: float, most: float) -> Interval:
    if not np.isfinite(found.low):
        return found
    return replace(found, low=max(found.low, least), high=min(found.high, most))
