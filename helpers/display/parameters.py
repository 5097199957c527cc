"""What users type into a notebook's parameters cell."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from IPython import get_ipython

from helpers.errors import InputError
from helpers.paths import typed_path as typed_path

if TYPE_CHECKING:
    from helpers.survey import Job


def take_job(namespace: dict[str, Any]) -> "Job":
    """Move the parameters of notebook 00 out of its variables, and into a `Job`.

    JupyterLab runs on after a cell that fails at once, as one with a syntax error does. Were the last run's values
    still there, it would then show the answer for the wrong files. It may also skip any of the cells in between, so
    from now on a failed cell sets the notebook's `job` and `run` to None.

    Args:
        namespace: The notebook's ``globals()``.
    """
    from helpers.survey import Job  # The other notebooks need no survey.

    if shell := get_ipython():
        shell.events.register("post_run_cell", _forget_the_job_after_a_failure)  # A second time changes nothing.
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


def _forget_the_job_after_a_failure(result: Any) -> None:
    if result is not None and not result.success and (shell := get_ipython()):
        shell.user_ns.update(job=None, run=None)
