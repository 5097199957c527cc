"""`compare`: any methods on any labelled recordings, under one protocol and with the same windows for all."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError, require_count
from helpers.io.datasets.catalogue import LOADERS
from helpers.io.folder import read_folder
from helpers.models.classifier import WindowClassifier
from helpers.paths import project_folder
from helpers.signals.dataset import Dataset
from helpers.study.comparison import CONTROL, Comparison
from helpers.study.methods import as_method
from helpers.study.predictions import pack
from helpers.study.protocols import Fold, Protocol, as_protocol
from helpers.study.recipes import method_recipe, recipe
from helpers.study.runner import Plan, Row, grid, run_plans
from helpers.study.store import digest, fingerprint, is_projects_table, table_path
from helpers.study.summary import scores

VERSION = 1
"""Raised whenever a protocol would cut other windows or a cell score them otherwise. That outdates every cell."""

Record = Callable[[Any, Fold], Mapping[str, Any]]


def compare(
    data: Dataset | str | os.PathLike[str] | None,
    methods: Mapping[str, Any] | Iterable[str] | str,
    protocol: str | Protocol | Mapping[str, str | Protocol] = "runs",
    seeds: int | Iterable[int] = 10,
    *,
    record: Record | None = None,
    profile: str = "standard",
    store: str | os.PathLike[str] | None = None,
    recompute: bool = True,
    n_jobs: int = 1,
    scheduler: str | None = None,
    **options: Any,
) -> Comparison:
    """Train and test every method with every seed, beside a control that sees only the level.

    Args:
        data: Labelled recordings, or a folder or manifest for `read_folder`. Only reading `store` needs none.
        methods: ``{label: method}``, or a list of names. A method is a registered name, a scikit-learn estimator of
            windows, a function that builds one, or a torch network (see `torch_method`).
        protocol: "runs", "time", "condition", "few samples", "noise", a `Protocol`, or ``{task: protocol}``.
        seeds: How many, or which. A seed draws the split and the noise, and sets every `random_state` of a method.
        record: A function of (fitted estimator, `Fold`) that returns further columns for the table. Where a protocol
            has several folds, each column lists a value for each. It is not called for the control.
        profile: "quick", "standard" or "paper", which sizes the papers' methods.
        store: A CSV file that keeps each cell as it finishes, so that a later call computes only what is missing or
            has changed. Calls may share a file if their tasks have different names.
        recompute: With False, only read `store`.
        n_jobs: The number of local processes.
        scheduler: The address of a Dask scheduler, which replaces those processes.
        **options: Fields of `Protocol` to set in every task, such as ``window=1024`` or ``snr_db=-6``.

    Returns:
        The table, each window's prediction, and the intervals and contrasts that follow from them.

    Example:
        >>> import helpers as hp
        >>> result = hp.compare(hp.simulate("pump", duration=0.3), ["spectrum-lda"], "runs", seeds=2)
        >>> result.table[["method", "seed"]].values.tolist()
        [['spectrum-lda', 0], ['level only', 0], ['spectrum-lda', 1], ['level only', 1]]
    """
    reading = store is not None and not recompute
    data = None if data is None and reading else _labelled(data)
    methods, tasks = _methods(methods), _tasks(protocol, options)
    path = None if store is None else Path(store).expanduser()
    versions = {label: "" if path is None else _version(label, own, profile, record) for label, own in methods.items()}
    plans = []
    for task, own in tasks.items():
        source, data_hash = _data_of(own, data)
        task_version = "" if path is None else recipe([VERSION, own.settings])
        for row in grid(task=task, seed=_seeds(seeds), method=methods):
            row = {column: row[column] for column in ("task", "method", "seed")}
            plans.append(Plan(row, {}, [task_version, versions[row["method"]]], data_hash, source, data_hash))

    cell = partial(_cell, data, methods, tasks, profile, record)
    # Only the project's own tables speak for recordings that a reader may lack. A user's speak for the data given.
    stand_ins = path is not None and (data is None or is_projects_table(path))
    table = run_plans(cell, plans, path, recompute=recompute, stand_ins=stand_ins, n_jobs=n_jobs, scheduler=scheduler)
    result = Comparison(table, table.attrs["missing"])
    if not reading:
        for warning in result.warnings:
            warnings.warn(warning, stacklevel=2)
    return result


def is_users_data(dataset: str | os.PathLike[str]) -> bool:
    """Whether a notebook's `dataset` parameter is a path, rather than "auto", "simulated" or a public set's name."""
    return dataset not in ("auto", "simulated", *LOADERS)


def notebook_options(
    name: str, profile: str, dataset: str, recompute: bool, scheduler: str | None = None
) -> dict[str, Any]:
    """The options of `compare` that a notebook's parameters stand for.

    The quick profile stores nothing. A user's own data is always computed, and kept under ``output/results/``.
    Otherwise the project's table is read, and with `recompute` completed.

    Args:
        name: The name of the study's table.
        profile: "quick", "standard" or "paper". Each has a table of its own.
        dataset: "auto", "simulated", a public set's name, or a path.
        recompute: Compute the cells that the project's table lacks.
        scheduler: The address of a Dask scheduler.
    """
    options = {"profile": profile, "scheduler": scheduler}
    if profile == "quick":
        return options
    path = table_path(name if profile == "standard" else f"{name}_{profile}", writing=recompute)
    if is_users_data(dataset):
        return options | {"store": project_folder() / "output" / "results" / path.name}
    return options | {"store": path, "recompute": recompute}


def _labelled(data: Dataset | str | os.PathLike[str] | None) -> Dataset:
    if isinstance(data, str | os.PathLike):
        data = read_folder(data)
    if not isinstance(data, Dataset):
        raise InputError(f"Give a Dataset, a folder or a manifest, not {type(data).__name__}.")
    if unlabelled := [recording for recording in data if recording.label is None]:
        raise InputError(f"{unlabelled[0].name or 'A recording'} has no label. Label it, or leave it out.")
    if len(data.classes) < 2:
        raise InputError(f"There is only one class, {data.classes[0]}. Give recordings of at least two.")
    return data


def _methods(given: Mapping[str, Any] | Iterable[str] | str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        names = list(given) if isinstance(given, list | tuple | set) else [given]
        if not all(isinstance(name, str) for name in names):
            raise InputError('Give each of your own methods a label: {"mine": estimator}.')
        given = {str(name): name for name in names}
    if not given:
        raise InputError("There is no method to compare. Give at least one.")
    if given.get(CONTROL, "level") != "level":
        raise InputError(f"{CONTROL!r} is the label of the control. Give your method another.")
    return {label: as_method(method) for label, method in {**given, CONTROL: "level"}.items()}


def _tasks(given: str | Protocol | Mapping[str, str | Protocol], options: dict[str, Any]) -> dict[str, Protocol]:
    if isinstance(given, Mapping):
        return {task: as_protocol(own, options) for task, own in given.items()}
    protocol = as_protocol(given, options)
    name = given if isinstance(given, str) else protocol.split
    return {name if isinstance(name, str) else "own split": protocol}


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        require_count("seeds", seeds)
        return list(range(seeds))
    listed = list(seeds)
    for seed in listed:
        require_count("A seed", seed, least=0)
    return [int(seed) for seed in listed]


def _version(label: str, method: Any, profile: str, record: Record | None) -> str:
    return recipe([method_recipe(method, profile), None if label == CONTROL else record])


def _data_of(protocol: Protocol, data: Dataset | None) -> tuple[str, str]:
    """The caption and the fingerprint of all the data that a task can see."""
    if data is None:
        return "", ""
    source, seen = data.source, [fingerprint(data)]
    if protocol.split not in ("runs", "time"):
        seen.append(recipe([(r.name, sorted(r.meta.items()), str(r.taken_at)) for r in data]))
    if protocol.background is not None:
        source += f" with noise from {protocol.background.source}"
        seen.append(fingerprint(protocol.background))
    return source, digest(seen)


def _cell(
    data: Any, methods: dict[str, Any], tasks: dict[str, Protocol], profile: str, record: Record | None, row: Row
) -> dict[str, Any]:
    """Train and score one method on one task with one seed."""
    tested, validated, records, doubts, seconds = [], [], [], [], 0.0
    for number, fold in enumerate(tasks[row["task"]].folds(data, row["seed"])):
        train = fold.train
        model = WindowClassifier(
            methods[row["method"]], fs=data.fs, bearing=data.bearing, profile=profile, random_state=row["seed"]
        )
        start = time.process_time()
        model.fit(train.x.copy(), train.labels, train.groups, train.shaft_hz)
        seconds += time.process_time() - start
        tested.append(_predictions(model, fold).assign(fold=number))
        if (validation := fold.validation) is not None:
            validated.append(np.mean(model.predict(validation.x.copy(), validation.shaft_hz) == validation.labels))
        if row["method"] == CONTROL:
            doubts += _doubts(data, fold)
        elif record is not None:
            records.append(record(model.estimator_, fold))
    if not tested:
        raise InputError(f"The task {row['task']!r} has no fold. Let its function return a list of (train, test).")

    windows = pd.concat(tested)
    classes = list(dict.fromkeys([*windows["truth"], *windows["predicted"]]))
    scored = scores(windows["truth"], windows["predicted"])
    results = {name: scored[name] for name in ("accuracy", "precision", "recall", "f1")}
    if validated:
        results["validation_accuracy"] = round(100 * float(np.mean(validated)), 4)
    results |= {"fit_seconds": round(seconds, 3), "predictions": pack(windows, classes)}
    if doubts:
        results["doubts"] = list(dict.fromkeys(doubts))
    for column in records[0] if records else ():
        if column in (*results, "doubts", "balanced_accuracy"):
            raise InputError(f"The column {column!r} is taken by the comparison. Rename it in `record`.")
        results[column] = records[0][column] if len(records) == 1 else [own.get(column) for own in records]
    return results


def _predictions(model: WindowClassifier, fold: Fold) -> pd.DataFrame:
    test = fold.test
    probabilities = model.predict_proba(test.x.copy(), test.shaft_hz)
    names = np.array([recording.name for recording in fold.test_data])
    columns = {"recording": names[test.recordings], "group": test.groups, "truth": test.labels}
    columns |= {"predicted": model.classes_[probabilities.argmax(axis=1)]}
    return pd.DataFrame(columns | {"confidence": 100 * np.nan_to_num(probabilities.max(axis=1))})


def _doubts(data: Dataset, fold: Fold) -> list[str]:
    """What may flatter every method on this fold."""
    doubts = []
    n_groups = data.grouped().table.groupby("label", sort=False)["group"].nunique()
    if alone := [str(label) for label in n_groups.index[n_groups == 1] if label in fold.test_data.classes]:
        doubts.append(
            f"These classes have only one recording or run: {', '.join(alone)}. A method can score by recognising "
            "the recording rather than the fault. Add recordings from another run."
        )
    trained_on = {window.tobytes() for window in fold.train.x if np.ptp(window) > 0}
    if any(window.tobytes() in trained_on for window in fold.test.x):
        doubts.append("Some test windows are copies of training windows. Give copies of a recording one group.")
    return doubts
