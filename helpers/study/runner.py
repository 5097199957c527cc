"""Running the cells of a grid, here or on a Dask cluster. The package's docstring shows the usage."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from itertools import product
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from helpers.errors import InputError
from helpers.paths import project_folder
from helpers.progress import progress
from helpers.signals.dataset import Dataset
from helpers.study.store import FORMAT, RECORD, add_cell, digest, fingerprint, read_cells, table_path, to_json

Row = dict[str, Any]
Cell = Callable[[Row], Mapping[str, Any]]
Stored = dict[str, str]

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "torch", "aeon")


def grid(**axes: Iterable[Any] | str) -> list[Row]:
    """Every combination of the axes, the last varying fastest. A single string is an axis of one value."""
    values = [[axis] if isinstance(axis, str) else axis for axis in axes.values()]
    return [dict(zip(axes, row, strict=True)) for row in product(*values)]


def shared_cache() -> joblib.Memory:
    """A disk cache for decompositions that several cells need. Editing the code behind them starts a new one."""
    package = Path(__file__).parents[1]
    parts = ("optimize/*.py", "decompose/*.py", "images/*.py", "models/stages.py")
    sources = [path.read_text(encoding="utf-8") for part in parts for path in sorted(package.glob(part))]
    return joblib.Memory(project_folder() / ".cache" / digest(sources), verbose=0)


def run_study(
    name: str,
    cell: Cell,
    grid: Iterable[Row],
    *,
    settings: Mapping[str, Any],
    data: Dataset | Mapping[str, Dataset],
    versions: Any,
    recompute: bool = False,
    store: bool = True,
    n_jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """One row per cell, in the grid's order: the grid's columns, the results, `data_source` and `cell_seconds` (CPU).

    `versions` maps each row's "method" to any JSON value, or is one value for all rows. With `recompute`, cells that
    are not stored for these settings, this data and this version are computed, and each is stored as it finishes.
    Without it nothing is computed: cells from other data stand in where there are more of those, and cells with other
    settings or another version are left out and counted in ``attrs["missing"]``. ``store=False`` computes every cell
    and touches no file. `scheduler` is the address of a Dask scheduler, which then replaces the `n_jobs` processes.
    """
    path, rows = table_path(name), list(grid)
    sets = {key: (own.source, fingerprint(own)) for key, own in _named(data).items()}
    roles = [None if isinstance(data, Dataset) else row.get("dataset") for row in rows]
    if unknown := set(roles) - set(sets):
        raise InputError(f"The grid's datasets {unknown} are not in `data`, which has {list(sets)}.")
    plans = [_plan(row, settings, versions, *sets[role]) for row, role in zip(rows, roles, strict=True)]
    if not rows or len({plan["cell_id"] for plan in plans}) < len(rows):
        raise InputError("The grid is empty or holds a row twice. List each cell once.")

    stored = {_key(old): old for old in (read_cells(path) if store else [])}
    if recompute or not store:
        todo = [(row, plan) for row, plan in zip(rows, plans, strict=True) if _key(plan) not in stored]
        for done in progress(_compute(cell, todo, n_jobs, scheduler), name, len(todo)):
            stored[_key(done)] = done
            if store:
                add_cell(path, done)
    else:
        plans = _stand_ins(plans, roles, stored.values())

    found = [_decode(row, stored[_key(plan)]) for row, plan in zip(rows, plans, strict=True) if _key(plan) in stored]
    if not found:
        raise InputError(f"{path.name} holds no result for these settings and versions. Run with recompute=True.")
    table = pd.DataFrame(found)
    table.attrs["missing"] = len(rows) - len(found)
    return table


def _named(data: Dataset | Mapping[str, Dataset]) -> Mapping[Any, Dataset]:
    return {None: data} if isinstance(data, Dataset) else data


def _key(cell: Stored) -> tuple[str, str, str]:
    return cell["cell_id"], cell["method_version"], cell["data_fingerprint"]


def _plan(row: Row, settings: Mapping[str, Any], versions: Any, source: str, data_hash: str) -> Stored:
    """What is known of a cell before it runs, as it will be stored."""
    if isinstance(versions, Mapping) and row.get("method") not in versions:
        raise InputError(f"The method {row.get('method')!r} has no version. Add it to `versions`.")
    return {column: value if isinstance(value, str) else to_json(value) for column, value in row.items()} | {
        "data_source": source,
        "data_fingerprint": data_hash,
        "method_version": to_json(versions[row["method"]] if isinstance(versions, Mapping) else versions),
        "settings": to_json(dict(settings)),
        "cell_id": digest([row, dict(settings)]),
        "format": FORMAT,
    }


def _stand_ins(plans: list[Stored], roles: list[Any], stored: Iterable[Stored]) -> list[Stored]:
    """Point each dataset's cells at the one fingerprint that has most of them. Ties go to the data at hand."""
    role_of = {_key(plan)[:2]: role for plan, role in zip(plans, roles, strict=True)}
    counts = {role: Counter({plan["data_fingerprint"]: 0}) for plan, role in zip(plans, roles, strict=True)}
    for old in stored:
        if _key(old)[:2] in role_of:
            counts[role_of[_key(old)[:2]]][old["data_fingerprint"]] += 1
    best = {role: count.most_common(1)[0][0] for role, count in counts.items()}
    return [plan | {"data_fingerprint": best[role]} for plan, role in zip(plans, roles, strict=True)]


def _compute(cell: Cell, todo: list[tuple[Row, Stored]], n_jobs: int, scheduler: str | None) -> Iterator[Stored]:
    """Finished cells, in the order in which they finish."""
    with ExitStack() as stack:
        if scheduler and todo:
            from distributed import Client

            stack.enter_context(Client(scheduler))
            stack.enter_context(joblib.parallel_config(backend="dask"))
            n_jobs = -1
        # The cell travels inside the function. As an argument, Dask would keep it on one worker, which may die.
        run = joblib.delayed(partial(_run_cell, cell))
        yield from joblib.Parallel(n_jobs, batch_size=1, return_as="generator_unordered")(run(*job) for job in todo)


def _run_cell(cell: Cell, row: Row, plan: Stored) -> Stored:
    start = time.process_time()
    results = cell(dict(row))
    if taken := ({*row, *RECORD} & set(results)) | (set(row) & set(RECORD)):
        raise InputError(f"The columns {sorted(taken)} are taken by the grid or by the study's record. Rename them.")
    record = {
        "cell_seconds": f"{time.process_time() - start:.3f}",
        "computed_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "libraries": " ".join(filter(None, map(_library, LIBRARIES))),
    }
    return plan | {column: to_json(value) for column, value in results.items()} | record


@cache
def _library(name: str) -> str:
    try:
        return f"{name}={version(name)}"
    except PackageNotFoundError:
        return ""


def _decode(row: Row, cell: Stored) -> Row:
    results = {column: json.loads(text) for column, text in cell.items() if column not in (*row, *RECORD)}
    return row | results | {"data_source": cell["data_source"], "cell_seconds": float(cell["cell_seconds"])}
