"""Public sets by name, and the choice between real and simulated data."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from helpers.errors import InputError
from helpers.io.datasets import bearings, machines
from helpers.io.datasets.sources import MissingDataError
from helpers.signals.dataset import Dataset

LOADERS: dict[str, Callable[..., Dataset]] = {
    "cwru": bearings.cwru,
    "hust": bearings.hust,
    "nln-emp": machines.nln_emp,
    "vbl": machines.vbl,
    "wuhan": machines.wuhan,
    "pronostia": bearings.pronostia,
}


def _options(name: str) -> list[str]:
    if name not in LOADERS:
        raise InputError(f"There is no public dataset {name!r}. Choose from {list(LOADERS)}.")
    return list(signature(LOADERS[name]).parameters)


def load(name: str, **selection: Any) -> Dataset:
    """A public set from ``PUMP_DATA``, with one channel unless several are asked for. Nothing is downloaded.

    `selection` goes to the set's loader in `bearings` or `machines`: ``load("cwru", loads=(0,))``,
    ``load("hust", speeds=(65,))``, ``load("vbl", channel=["x", "z"])``, ``load("pronostia", run="3_2")``.
    A partial set lists what it lacks in `notes`, and an absent one raises `MissingDataError`.
    """
    if unknown := set(selection) - set(options := _options(name)):
        raise InputError(f"{name} cannot be selected by {sorted(unknown)}. Its options are {options}.")
    return LOADERS[name](**selection)


def choose(dataset: str, real: str = "cwru", simulated: str = "bearing", **selection: Any) -> Dataset:
    """The data that a notebook's `dataset` parameter stands for.

    "auto" is the set `real` if it is on disk and else the simulated machine `simulated`; "simulated" is always the
    latter; a set's name is that set, or an error. Each set takes the part of `selection` that it knows, so
    ``loads=(0,), speeds=(65,)`` serves both CWRU and HUST. The simulator takes none of it.
    """
    if dataset not in ("auto", "simulated", *LOADERS):
        raise InputError(f"dataset must be 'auto', 'simulated' or one of {list(LOADERS)}, not {dataset!r}.")
    if unknown := set(selection).difference(*map(_options, LOADERS)):
        raise InputError(f"No dataset can be selected by {sorted(unknown)}. Check the spelling.")
    if dataset != "simulated":
        name = real if dataset == "auto" else dataset
        try:
            return load(name, **{key: value for key, value in selection.items() if key in _options(name)})
        except MissingDataError:
            if dataset != "auto":
                raise
    from helpers.signals.simulate import simulate

    return simulate(simulated)
