"""Ending a command, and all that it started, when run.py is killed."""

import contextlib
import os
import threading
import time

import psutil

SECONDS_BETWEEN_LOOKS = 0.3


def end_with_the_starter() -> None:
    """Watch the process that `HELPERS_STARTED_BY` names. A killed process cannot pass the signal on itself."""
    if starter := os.environ.pop("HELPERS_STARTED_BY", None):
        threading.Thread(target=_watch, args=(int(starter),), daemon=True).start()


def _watch(pid: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        starter = psutil.Process(pid)
        while starter.status() != psutil.STATUS_ZOMBIE:
            time.sleep(SECONDS_BETWEEN_LOOKS)
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    os._exit(1)
