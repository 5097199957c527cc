"""What users type into a notebook's parameters cell."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from helpers.errors import InputError
from helpers.paths import typed_path as typed_path

if TYPE_CHECKING:
    from helpers.survey import Job


def take_job(namespace: dict[str, Any]) -> "Job":
    """Move the parameters of notebook 00 out of its variables, and into a `Job`.

    JupyterLab runs on after a cell that fails at once, as one with a syntax error does. Were the last run's values
    still there, it would then show the answer for the wrong files.

    Args:
        namespace: The notebook's ``globals()``.
    """
    from helpers.survey import Job  # The other notebooks need no survey.

    names = [parameter.name for parameter in fields(Job)]
    given = {name: namespace.pop(name) for name in names if name in namespace}
    missing = [name for name in names if name not in given]
    if missing:
        how_far = f"stopped at {missing[0]}" if given else "has an error, or has not been run again"
        raise InputError(
            f"The parameters cell {how_far}. Put text and paths in quotes, write a Windows path with forward slashes, "
            'as in recordings = "C:/data/pump.csv", and run all cells.'
        )
    return Job(**given)
