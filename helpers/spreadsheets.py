"""Writing cells that a spreadsheet will show as they are."""

from typing import Any

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def inert(cell: Any) -> Any:
    """`cell`, marked as text with an apostrophe if a spreadsheet would run it as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_SIGNS)
    return f"'{cell}" if is_formula else cell
