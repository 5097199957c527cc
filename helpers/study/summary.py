"""Scores for one cell, and tables and sentences about many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from helpers.errors import InputError


def scores(truth: Any, predicted: Any, classes: Sequence[Any] | None = None) -> dict[str, Any]:
    """Accuracy and macro precision, recall and F1 in percent, and the confusion counts (a row per true class).

    The averages run over the classes in `truth`, so "recall" is the balanced accuracy.

    Args:
        truth: The true class of each window, (count,).
        predicted: The class that a method gave it, (count,).
        classes: The order of the confusion matrix, which is otherwise sorted.

    Example:
        >>> scores(["good", "good", "good", "bad"], ["good"] * 4)["recall"]
        50.0
    """
    seen = np.union1d(truth, predicted).tolist()
    classes = seen if classes is None else list(classes)
    if unlisted := set(seen) - set(classes):
        raise InputError(f"The labels {sorted(unlisted)} are not among the classes. List them too.")
    macro = precision_recall_fscore_support(truth, predicted, labels=np.unique(truth), average="macro", zero_division=0)
    shares = (np.mean(np.asarray(truth) == np.asarray(predicted)), *macro[:3])
    names = ("accuracy", "precision", "recall", "f1")
    percent = {name: round(100 * float(share), 4) for name, share in zip(names, shares, strict=True)}
    return percent | {"classes": classes, "confusion": confusion_matrix(truth, predicted, labels=classes).tolist()}


def summarise(
    table: pd.DataFrame,
    by: str | Sequence[str],
    values: str | Sequence[str] = ("accuracy", "precision", "recall", "f1"),
    *,
    columns: str | None = None,
    digits: int = 1,
) -> pd.DataFrame:
    """Text such as "94.1 ± 0.8" (mean and sample standard deviation) for each group, in order of first appearance.

    This is the spread of the rows, and no test of a difference. For that, see `Comparison.lead` and `interval`.

    Args:
        table: A study's table.
        by: The columns whose values make a group.
        values: The columns to summarise.
        columns: With one of `values`, give each entry of this column a column of its own.
        digits: Decimals to show.
    """

    def spread(numbers: pd.Series) -> str:
        mean = f"{numbers.mean():.{digits}f}" if numbers.count() else ""
        return f"{mean} ± {numbers.std():.{digits}f}" if numbers.count() > 1 else mean

    keys = [by] if isinstance(by, str) else list(by)
    values = [values] if isinstance(values, str) else list(values)
    if columns is None:
        return table.groupby(keys, sort=False, dropna=False)[values].agg(spread)
    if len(values) != 1:
        raise InputError(f"With `columns`, give one score to show, not {values}.")
    parts = table.groupby(columns, sort=False, dropna=False)
    wide = pd.concat({name: summarise(part, keys, values, digits=digits)[values[0]] for name, part in parts}, axis=1)
    return wide.fillna("").rename_axis(columns=columns)


def source_of(table: pd.DataFrame) -> str:
    """The data that a study's rows came from, such as "CWRU (real)", to stamp their figures with."""
    return ", ".join(table["data_source"].unique())


def provenance(table: pd.DataFrame) -> str:
    """A Markdown sentence on where a study's table came from, and on the cells that it lacks."""
    text = f"These {len(table)} results were computed on **{source_of(table)}**."
    if missing := table.attrs.get("missing"):
        text += f" **{missing} more are missing or outdated**: run with `recompute=True`."
    return text
