"""A function's code without its comments, docstrings and layout, in a form that Python versions agree on."""

import ast
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from typing import Any


@dataclass(frozen=True)
class Syntax:
    """`tree` is nested lists. `tallies` names what the function logs to or counts up, which is no setting of it."""

    tree: list[Any]
    tallies: frozenset[str] = frozenset()


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and the code of every function and class that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def syntax_of(code: CodeType) -> Syntax:
    """The syntax of the function that has this `code`.

    Its source may be unknown, as after ``exec``, or may have been edited since it was imported. The bytecode then
    stands in, which is as safe but differs between Python versions.
    """
    linecache.checkcache(code.co_filename)
    module, compilations = _parsed("".join(linecache.getlines(code.co_filename)))
    for compiled in compilations:
        # Several lambdas may share a line. All of them count, with this one's place among them.
        neighbours = [other for other in compiled if _place(other) == _place(code)]
        if code in neighbours:
            nodes = [node for node in ast.walk(module) if _place_of_node(node) == _place(code)]
            return Syntax([_plain(nodes), neighbours.index(code)], frozenset(_tallies(nodes)))
    return Syntax([_bytecode(inner) for inner in nested_code(code)])


@lru_cache(maxsize=64)
def _parsed(source: str) -> tuple[ast.Module, list[list[CodeType]]]:
    """The tree of `source`, and its code when compiled whole, as a file is, or by statement, as in a notebook."""

    def compiled(statements: list[ast.stmt]) -> list[CodeType]:
        return list(nested_code(compile(ast.Module(statements, []), "", "exec", dont_inherit=True)))

    try:
        with warnings.catch_warnings(action="ignore"):  # Python showed them when it first read the code.
            module = ast.parse(source)
            return module, [compiled(module.body), [code for one in module.body for code in compiled([one])]]
    except SyntaxError:  # The file is being edited.
        return ast.Module([], []), []


def _place(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def _place_of_node(node: ast.AST) -> tuple[str, int] | None:
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return node.name, min(part.lineno for part in (node, *node.decorator_list))
    return None


def _plain(node: Any) -> Any:
    """A syntax tree as lists. Empty fields are left out, since each Python version adds some."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.JoinedStr):  # Python 3.12 puts empty strings between the parts of some f-strings.
        return ["f-string", [part for part in _plain(node.values) if part != repr("")]]
    if isinstance(node, ast.AST):
        return [type(node).__name__, {name: _plain(value) for name, value in ast.iter_fields(node) if value}]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _bytecode(code: CodeType) -> list[Any]:
    constants = [
        sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)
        for constant in code.co_consts
        if not isinstance(constant, CodeType)
    ]
    return [code.co_code.hex(), code.co_names, code.co_varnames, constants]


def _tallies(nodes: list[ast.AST]) -> Iterator[str]:
    """The names in ``calls.append(row)``, ``count += 1``, ``counts["fit"] += 1`` and ``Model.fits += 1``."""
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(target, "append"))) | ast.AugAssign(
                target, ast.Add(), ast.Constant(1)
            ):
                if isinstance(target, ast.Subscript):
                    target = target.value
                if isinstance(target, ast.Name):
                    yield target.id
                elif isinstance(target, ast.Attribute) and getattr(target.value, "id", None) != "self":
                    yield target.attr
