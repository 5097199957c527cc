"""Running the cells of a grid, here or on a Dask cluster, and reusing those that are stored."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from itertools import product
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from helpers.errors import InputError
from helpers.progress import progress
from helpers.signals.dataset import Dataset
from helpers.study.recipes import recipe_and_inputs
from helpers.study.store import FORMAT, RECORD, add_cell, digest, fingerprint, read_cells, table_path, to_json

Row = dict[str, Any]
Cell = Callable[[Row], Mapping[str, Any]]
Stored = dict[str, str]

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "torch")


@dataclass(frozen=True)
class Plan:
    """A cell before it runs.

    Attributes:
        row: Its place in the grid.
        settings: With `row`, what tells it from the table's other cells.
        version: Any JSON value. A stored cell of another version is outdated.
        dataset: Any name that the cells of one dataset share.
        source: The caption of that dataset.
        fingerprint: Its hash.
        code: A digest of the cell's function, where `version` does not cover that.
        inputs: A digest of the arrays and recordings that the function refers to.
    """

    row: Row
    settings: Mapping[str, Any]
    version: Any
    dataset: str | None
    source: str
    fingerprint: str
    code: str = ""
    inputs: str = ""

    @property
    def cell_id(self) -> str:
        return digest([self.row, dict(self.settings)])

    @property
    def columns(self) -> Stored:
        """The plan as the table holds it."""
        row = {column: value if isinstance(value, str) else to_json(value) for column, value in self.row.items()}
        return row | {
            "data_source": self.source,
            "data_fingerprint": self.fingerprint,
            "method_version": to_json(self.version),
            "settings": to_json(dict(self.settings)),
            "cell_code": self.code,
            "cell_inputs": self.inputs,
            "cell_id": self.cell_id,
            "format": FORMAT,
        }

    def accepts(self, cell: Stored) -> bool:
        """Whether a stored cell of this `cell_id` is up to date. Its code counts if the table recorded that."""
        same_code = cell.get("cell_code", self.code) == self.code
        same_inputs = not self.inputs or cell.get("cell_inputs", self.inputs) == self.inputs
        return cell["method_version"] == to_json(self.version) and same_code and same_inputs


def grid(**axes: Iterable[Any] | str) -> list[Row]:
    """Every combination of the axes, the last varying fastest. A single string is an axis of one value.

    Example:
        >>> grid(method="lda", seed=range(2))
        [{'method': 'lda', 'seed': 0}, {'method': 'lda', 'seed': 1}]
    """
    values = [[axis] if isinstance(axis, str) else axis for axis in axes.values()]
    return [dict(zip(axes, row, strict=True)) for row in product(*values)]


def run_study(
    name: str,
    cell: Cell,
    grid: Iterable[Row],
    *,
    settings: Mapping[str, Any],
    data: Dataset | Mapping[str, Dataset] | None,
    versions: Any,
    recompute: bool = False,
    store: bool = True,
    n_jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run any function over a grid, and keep its results. To compare classifiers, `compare` is shorter.

    Args:
        name: The table is ``data/results/<name>.csv``.
        cell: Maps a row of the grid to ``{column: JSON value}``. Editing it, or a value that it reads, outdates its
            stored cells.
        grid: The rows, such as `grid` makes. Join several with ``+``.
        settings: What all cells share. Cells of other settings stay in the table beside these.
        data: The recordings that the cells use, or several sets by name, picked by each row's "dataset".
            Only reading the table needs none.
        versions: Any JSON value, or one for each row's "method". Changing it outdates the stored cells.
        recompute: Compute what is missing or outdated for this data, and store each cell as it finishes. Without
            it, nothing is computed, and cells of other data stand in where there are more of those.
        store: With False, every cell is computed and no file is touched.
        n_jobs: The number of local processes.
        scheduler: The address of a Dask scheduler, which replaces those processes.

    Returns:
        A row for each cell, in the grid's order, with the grid's columns, the results, `data_source`, and
        `cell_seconds` of processor time. ``attrs["missing"]`` counts the cells left out as missing or outdated.
    """
    if data is None and (recompute or not store):
        raise InputError("Computing cells needs recordings. Give them as `data`.")
    sets: Mapping[Any, Dataset] = {None: data} if isinstance(data, Dataset) else data or {}
    known = {key: (own.source, fingerprint(own)) for key, own in sets.items()}
    code, inputs = recipe_and_inputs(cell) if store else ("", "")
    plans = []
    for row in grid:
        key = None if isinstance(data, Dataset) else row.get("dataset")
        if data is not None and key not in sets:
            raise InputError(f"The grid's dataset {key!r} is not in `data`, which has {list(sets)}.")
        if isinstance(versions, Mapping) and row.get("method") not in versions:
            raise InputError(f"The method {row.get('method')!r} has no version. Add it to `versions`.")
        own_version = versions[row["method"]] if isinstance(versions, Mapping) else versions
        source, data_hash = known.get(key, ("", ""))
        plans.append(Plan(row, settings, own_version, key, source, data_hash, code, inputs))
    path = table_path(name, writing=recompute) if store else None
    return run_plans(cell, plans, path, recompute=recompute, stand_ins=True, n_jobs=n_jobs, scheduler=scheduler)


def run_plans(
    cell: Cell,
    plans: list[Plan],
    path: Path | None,
    *,
    recompute: bool,
    stand_ins: bool,
    n_jobs: int,
    scheduler: str | None,
) -> pd.DataFrame:
    """The table of `plans`, from the file `path` and from `cell`. See `run_study`."""
    if not plans or len({plan.cell_id for plan in plans}) < len(plans):
        raise InputError("The grid is empty or holds a row twice. List each cell once.")
    stored = {_key(old): old for old in ([] if path is None else read_cells(path))}

    def look_up(plan: Plan) -> Stored | None:
        old = stored.get((plan.cell_id, plan.fingerprint))
        return old if old is not None and plan.accepts(old) else None

    if recompute or path is None:
        todo = [plan for plan in plans if look_up(plan) is None]
        for done in progress(_compute(cell, todo, n_jobs, scheduler), "Cells", len(todo)):
            stored[_key(done)] = done
            if path is not None:
                add_cell(path, done)
    elif stand_ins:
        plans = _on_best_data(plans, {data for _, data in stored}, look_up)

    found = [_decode(plan.row, old) for plan in plans if (old := look_up(plan)) is not None]
    if not found:
        raise InputError(f"{path} holds no up-to-date result of this study. Run with recompute=True.")
    table = pd.DataFrame(found)
    table.attrs["missing"] = len(plans) - len(found)
    return table


def _key(cell: Stored) -> tuple[str, str]:
    return cell["cell_id"], cell["data_fingerprint"]


def _on_best_data(plans: list[Plan], fingerprints: set[str], look_up: Callable[[Plan], Stored | None]) -> list[Plan]:
    """Point each dataset's cells at the one fingerprint that has most of them. Ties go to the data at hand."""

    def moved(plan: Plan, other: str) -> Plan:
        return plan if other == plan.fingerprint else replace(plan, fingerprint=other, inputs="")

    counts = {plan.dataset: Counter({plan.fingerprint: 0}) for plan in plans}
    for plan in plans:
        counts[plan.dataset].update(other for other in sorted(fingerprints) if look_up(moved(plan, other)))
    best = {dataset: count.most_common(1)[0][0] for dataset, count in counts.items()}
    return [moved(plan, best[plan.dataset]) for plan in plans]


def _compute(cell: Cell, todo: list[Plan], n_jobs: int, scheduler: str | None) -> Iterator[Stored]:
    """Finished cells, in the order in which they finish."""
    with ExitStack() as stack:
        if scheduler and todo:
            from distributed import Client

            stack.enter_context(Client(scheduler))
            stack.enter_context(joblib.parallel_config(backend="dask"))
            n_jobs = -1
        # The cell travels inside the function. As an argument, Dask would keep it on one worker, which may die.
        run = joblib.delayed(partial(_run_cell, cell))
        yield from joblib.Parallel(n_jobs, batch_size=1, return_as="generator_unordered")(run(plan) for plan in todo)


def _run_cell(cell: Cell, plan: Plan) -> Stored:
    start = time.process_time()
    results = cell(dict(plan.row))
    if taken := [column for column, count in Counter([*plan.row, *results, *RECORD]).items() if count > 1]:
        raise InputError(f"The columns {taken} are taken by the grid or by the study's record. Rename them.")
    record = {
        "cell_seconds": f"{time.process_time() - start:.3f}",
        "computed_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "libraries": " ".join(filter(None, map(_library, LIBRARIES))),
    }
    return plan.columns | {column: to_json(value) for column, value in results.items()} | record


@cache
def _library(name: str) -> str:
    try:
        return f"{name}={version(name)}"
    except PackageNotFoundError:
        return ""


def _decode(row: Row, cell: Stored) -> Row:
    results = {column: json.loads(text) for column, text in cell.items() if column not in (*row, *RECORD)}
    return row | results | {"data_source": cell["data_source"], "cell_seconds": float(cell["cell_seconds"])}
