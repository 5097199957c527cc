"""A digest of everything that decides a result: values, estimators, and the code that a user wrote.

Three kinds of code are told apart. A user's code counts by its syntax tree and by the values that it reads. This
package's counts by name, parameters and the `VERSION` of its module. An installed library's counts by name and by the
parameters that differ from their defaults, so that upgrading it outdates nothing.
"""

import dis
import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from helpers.models.registry import METHODS, make_estimator
from helpers.signals.dataset import Dataset, Windows
from helpers.signals.recording import Recording
from helpers.study.store import digest, fingerprint
from helpers.study.syntax import nested_code, syntax_of

MOST_SETTING_VALUES = 100
"""An array of more values than this is data. A smaller one is a setting, such as a list of noise levels."""

_HOW_IT_RUNS = ("memory", "n_jobs", "verbose")  # Parameters that change no result.
_ADDED_TO_CLASSES = re.compile(r"__\w+__|_abc_impl|_sklearn_\w+|set_\w+_request")  # By Python or scikit-learn.
_ANY_RATE_HZ = 10_000.0  # A method's settings are read at one rate, since the data's own is in its fingerprint.


def recipe(value: Any) -> str:
    """A digest of `value` that is the same in every process, and changes when its results could."""
    return digest(_Reader().read(value))


def recipe_and_inputs(value: Any) -> tuple[str, str]:
    """Two digests: of `value` without the recordings and large arrays that it refers to, and of those."""
    inputs: list[Any] = []
    return digest(_Reader(inputs).read(value)), digest(inputs)


def method_recipe(method: Any, profile: str) -> list[Any]:
    """What to hand to `recipe` for a method, which for a registered name is its version and all its parameters."""
    if not isinstance(method, str):
        return [method, profile]
    registered = METHODS[method]
    if _origin(registered.build) != "package":
        return [registered, profile]
    return [method, registered.version, make_estimator(method, fs=_ANY_RATE_HZ, profile=profile, random_state=0)]


def _module_name(thing: Any) -> str:
    """The module in which a function or class was written, or a module's own name."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, FunctionType):
        return thing.__globals__.get("__name__", "__main__")
    return getattr(thing, "__module__", None) or "__main__"


def _origin(thing: Any) -> str:
    """Who wrote a function, class or module: "package", "library" or "user"."""
    name = _module_name(thing)
    top = name.partition(".")[0]
    if top == "helpers":
        return "package"
    if top in sys.stdlib_module_names:
        return "library"
    installed = _is_installed(getattr(sys.modules.get(top), "__file__", None))
    return "library" if installed and top != "__main__" else "user"


def _is_installed(file: str | None) -> bool:
    return bool({"site-packages", "dist-packages"} & set(PurePath(file or "").parts))


def _name(thing: Any) -> list[Any]:
    """How the package's or a library's function or class counts. Moving it to another file changes nothing."""
    module = _module_name(thing)
    version = getattr(sys.modules.get(module), "VERSION", None) if _origin(thing) == "package" else None
    return [module.partition(".")[0], thing.__qualname__, version]


def _names_loaded(code: CodeType, *operations: str) -> list[str]:
    """The names that `code` and the functions inside it use in one of these bytecode operations."""
    steps = (step for inner in nested_code(code) for step in dis.get_instructions(inner))
    return sorted({step.argval for step in steps if step.opname in operations})


def _users_imports(code: CodeType) -> Iterator[ModuleType]:
    """The user's own modules that a function imports in its body."""
    for name in _names_loaded(code, "IMPORT_NAME"):
        top = name.partition(".")[0]
        if not top or top == "helpers" or top in sys.stdlib_module_names:
            continue
        found = importlib.util.find_spec(top)
        if found is not None and found.origin and not _is_installed(found.origin):
            yield importlib.import_module(name)


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # The variable has not been assigned yet.
            continue
    return values


class _Reader:
    """Turns any value into nested lists of plain values. Given a list of `inputs`, it sets data aside in that."""

    def __init__(self, inputs: list[Any] | None = None) -> None:
        self.inputs = inputs
        self.open: list[int] = []  # What is being read right now, since a function may refer to itself.

    def read(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if id(value) in self.open:
            return ["again", self.open.index(id(value))]
        self.open.append(id(value))
        plain = self._value(value)
        self.open.pop()
        return plain

    def _value(self, value: Any) -> Any:
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            return ["module", value.__name__]
        if isinstance(value, Dataset | Recording | Windows | np.ndarray):
            return self._data(value)
        if isinstance(value, dict):
            return ["dict", *([self.read(key), self.read(item)] for key, item in value.items())]
        if isinstance(value, list | tuple | range):
            return ["list", *map(self.read, value)]
        if isinstance(value, set | frozenset):
            return ["set", *sorted(digest(self.read(item)) for item in value)]
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, complex | PurePath):
            return str(value)
        if isinstance(value, partial):
            return ["partial", self.read(value.func), self.read(value.args), self._named(value.keywords)]
        if isinstance(value, MethodType):
            return [self.read(value.__func__), self.read(value.__self__)]
        if isinstance(value, property):
            return self.read([value.fget, value.fset])
        if isinstance(value, cached_property):
            return self.read(value.func)
        if hasattr(value, "__wrapped__") and not (isinstance(value, FunctionType) and _origin(value) == "user"):
            return self.read(value.__wrapped__)  # A library's decorator, such as a cache.
        if isinstance(value, FunctionType):
            return self._function(value)
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return self._data(value.detach().cpu().double().numpy())
        if hasattr(value, "get_params") and _origin(type(value)) != "user":
            return self._estimator(value)
        return self._object(value)

    def _named(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.read(values[name]) for name in sorted(values)}

    def _data(self, value: Dataset | Recording | Windows | np.ndarray) -> Any:
        if isinstance(value, Windows):
            arrays = (value.x, value.labels, value.groups, value.shaft_hz)
            plain: Any = [None if array is None else self._array(array) for array in arrays]
        elif isinstance(value, np.ndarray):
            plain = self._array(value)
            if value.size <= MOST_SETTING_VALUES:
                return plain
        else:
            plain = fingerprint(value if isinstance(value, Dataset) else Dataset((value,)))
        if self.inputs is None:
            return plain
        self.inputs.append(plain)
        return "data"

    def _array(self, array: np.ndarray) -> list[Any]:
        if array.dtype.kind == "O":
            return self.read(array.tolist())
        return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]

    def _function(self, function: FunctionType) -> list[Any]:
        if _origin(function) != "user":
            return [_name(function), self._named(_closure(function))]
        code = function.__code__
        syntax = syntax_of(code)
        reads = {
            name: function.__globals__[name]
            for name in _names_loaded(code, "LOAD_GLOBAL", "LOAD_NAME")
            if name in function.__globals__
        }
        reads |= _closure(function)
        reads |= {f"import {module.__name__}": module for module in _users_imports(code)}
        reads = {name: value for name, value in reads.items() if name not in syntax.tallies}
        attributes = _names_loaded(code, "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
        for name, value in list(reads.items()):
            if isinstance(value, ModuleType):
                reads |= _members(value, name, attributes)
        defaults = [self.read(function.__defaults__), self._named(function.__kwdefaults__ or {})]
        own = {name: value for name, value in vars(function).items() if name not in syntax.tallies}
        return [syntax.tree, self._named(reads), defaults, self._named(own)]

    def _class(self, cls: type) -> list[Any]:
        if _origin(cls) != "user":
            return _name(cls)
        members = {}
        tallies: set[str] = set()
        for name, member in vars(cls).items():
            if isinstance(member, FunctionType):
                code = inspect.unwrap(member).__code__
                if not code.co_qualname.startswith("__create_fn__"):  # Those are written by `dataclass`.
                    members[name] = member
                    tallies |= syntax_of(code).tallies
            elif not _ADDED_TO_CLASSES.fullmatch(name):
                members[name] = member
        members = {name: member for name, member in members.items() if name not in tallies}
        return [cls.__name__, self.read(cls.__bases__), self._named(members)]

    def _estimator(self, estimator: Any) -> list[Any]:
        """One of the package's or a library's estimators, with what it has learnt if it is fitted."""
        cls = type(estimator)
        given = estimator.get_params(deep=False)
        parameters = self._named({name: value for name, value in given.items() if name not in _HOW_IT_RUNS})
        if _origin(cls) == "library":
            signature = inspect.signature(cls).parameters
            defaults = self._named({name: signature[name].default for name in parameters if name in signature})
            parameters = {name: value for name, value in parameters.items() if value != defaults.get(name, ...)}
        elif isinstance(given.get("method"), str) and given["method"] in METHODS:  # A Diagnoser names its method.
            parameters["method"] = self.read(method_recipe(given["method"], given.get("profile", "standard")))
        learnt = {name: value for name, value in vars(estimator).items() if name.endswith("_")}
        return [_name(cls), parameters, self._named(learnt)]

    def _object(self, value: Any) -> Any:
        """Anything else counts as what `pickle` would write of it."""
        try:
            parts = value.__reduce_ex__(4)
        except TypeError:  # An open file or a lock has no state that a result depends on.
            return self.read(type(value))
        if isinstance(parts, str):
            return parts
        parts = [list(part) if isinstance(part, Iterator) else part for part in parts]
        state = parts[2] if len(parts) > 2 else None
        if isinstance(state, dict):
            parts[2] = {name: item for name, item in state.items() if name not in _HOW_IT_RUNS}
        return self.read(parts)


def _members(module: ModuleType, prefix: str, attributes: list[str]) -> dict[str, Any]:
    """What a function that uses `attributes` may take from the user's or the package's `module`."""
    if _origin(module) == "library":
        return {}
    members = {}
    for name in attributes:
        if hasattr(module, name):
            member = members[f"{prefix}.{name}"] = getattr(module, name)
            if isinstance(member, ModuleType):
                members |= _members(member, f"{prefix}.{name}", [other for other in attributes if other != name])
    return members
