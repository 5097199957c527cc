"""Fitted state as one safetensors file of plain arrays and JSON. Nothing in a file is ever run or imported."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from sklearn.base import BaseEstimator

from helpers.atomic import replacing
from helpers.errors import InputError
from helpers.models.intake import Intake
from helpers.signals.bearing import Bearing

FORMAT = "vmd-pump-diagnosis model"
FORMAT_VERSION = 1


def snapshot(estimator: BaseEstimator) -> dict[str, Any]:
    """The parameters of `estimator`, and what it has learnt: its public attributes that end in an underscore."""
    learnt = {name: value for name, value in vars(estimator).items() if _is_learnt(name)}
    return estimator.get_params(deep=False) | learnt


def restore(estimator: BaseEstimator, state: dict[str, Any]) -> None:
    """Undo `snapshot`. A file can set nothing else."""
    parameters = estimator.get_params(deep=False)
    vars(estimator).update({name: value for name, value in state.items() if name in parameters or _is_learnt(name)})


def _is_learnt(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def write(path: str | os.PathLike[str], state: dict[str, Any], *, overwrite: bool = False) -> None:
    """Store nested dicts, lists and tuples of arrays, numbers and strings, atomically."""
    if (path := Path(path).expanduser()).is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file, such as model.safetensors.")
    if path.exists() and path.stat().st_size and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass overwrite=True to replace it.")
    arrays: dict[str, np.ndarray] = {}
    text = json.dumps(_pack(state, arrays))
    metadata = {"format": FORMAT, "format_version": str(FORMAT_VERSION), "state": text, "sha256": _digest(text, arrays)}
    with replacing(path) as draft:
        draft.write_bytes(save(arrays, metadata))


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What `write` stored. Refuses a file that is damaged, of another kind, or in a newer format."""
    if not (path := Path(path).expanduser()).is_file():
        raise InputError(f"There is no model file at {path}. Check the path.")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path} is damaged or is no saved model ({error}). Restore it, or train again.") from error
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path} is no saved Diagnoser. Give a file that Diagnoser.save wrote.")
    if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
        raise InputError(
            f"{path} has format version {version}, and this release reads version {FORMAT_VERSION}. "
            "Upgrade to a newer release."
        )
    text = metadata.get("state", "")
    if _digest(text, arrays) != metadata.get("sha256"):
        raise InputError(f"{path} is damaged: its checksum does not match. Restore it, or train again.")
    return _unpack(json.loads(text), arrays)


def _digest(text: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as JSON, with numeric arrays moved into `arrays`. A key that starts with $ marks what JSON lacks."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"$objects" if value.dtype.kind == "O" else "$strings": _pack(value.tolist(), arrays)}
        name = str(len(arrays))
        arrays[name] = np.array(value, order="C")
        return {"$array": name}
    if isinstance(value, Bearing | Intake):
        return {f"${type(value).__name__}": _pack(asdict(value), arrays)}
    if isinstance(value, dict):
        return {key: _pack(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_pack(item, arrays) for item in value]
        return items if isinstance(value, list) else {"$tuple": items}
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case {"$array": name}:
            return arrays[name]
        case {"$strings": items}:
            return np.array(items, str)
        case {"$objects": items}:
            return np.array(items, object)
        case {"$tuple": items}:
            return tuple(_unpack(items, arrays))
        case {"$Bearing": fields}:
            return Bearing(**fields)
        case {"$Intake": fields}:
            return Intake(**_unpack(fields, arrays))
        case dict():
            return {key: _unpack(item, arrays) for key, item in value.items()}
        case list():
            return [_unpack(item, arrays) for item in value]
    return value
