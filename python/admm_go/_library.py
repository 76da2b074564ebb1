"""Loads the C library and calls it. ctypes releases the GIL for each call."""

import ctypes
import functools
import os
import sys
import threading
from pathlib import Path
from typing import Any, Literal

from . import _header

Status = Literal[
    "optimal", "infeasible", "unbounded", "iteration_limit", "time_limit", "numerical_error", "interrupted"
]

_STATUSES: dict[int, Status] = {
    _header.OK: "optimal",
    3: "infeasible",
    4: "unbounded",
    5: "iteration_limit",
    6: "time_limit",
    7: "numerical_error",
    8: "interrupted",
}


class Cancellation:
    """Stops the calls that were given it as `cancel`, from any thread. They end with the status "interrupted"."""

    def __init__(self) -> None:
        self._flag = ctypes.pointer(ctypes.c_int())

    def set(self) -> None:
        """Stops the running calls, and later ones until `clear`."""
        self._flag[0] = 1

    def clear(self) -> None:
        """Lets calls run again."""
        self._flag[0] = 0


_forked = False  # after the library was loaded, which leaves Go's threads behind in the parent


def _after_fork() -> None:
    global _forked
    _forked = True


@functools.cache
def _load() -> ctypes.CDLL:
    """Loading at first use lets a process fork until then."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_after_fork)
    library = ctypes.CDLL(str(Path(__file__).with_name("libadmm.so")))
    for name, arguments in _header.FUNCTIONS.items():
        getattr(library, name).argtypes = [*arguments, ctypes.POINTER(_header.Call)]
    for name, arguments in _header.DESTRUCTORS.items():
        getattr(library, name).argtypes, getattr(library, name).restype = arguments, None
    return library


def call(name: str, *arguments: Any, cancel: Cancellation | None = None, brief: bool = False) -> tuple[Status, str]:
    """Returns a function's status and message, or raises its error. Ctrl-C waits for a brief one, which is cheaper."""
    if _forked:
        raise RuntimeError(
            "admm_go cannot run in a process that was forked after its parent used it; "
            'start processes with multiprocessing.get_context("spawn") or "forkserver"'
        )
    # Python raises KeyboardInterrupt in the main thread alone, as soon as the call returns.
    catch_sigint = not brief and threading.get_ident() == threading.main_thread().ident
    outcome = _header.Call(cancel and cancel._flag, catch_sigint)
    code = getattr(_load(), name)(*arguments, outcome)
    message = outcome.message.decode()
    if code == _header.INVALID:
        raise ValueError(message.removeprefix("invalid input: "))
    if code == _header.INTERNAL_ERROR:
        raise RuntimeError(message)
    return _STATUSES[code], message


def complete(name: str, *arguments: Any, cancel: Cancellation | None = None) -> None:
    """Calls a function that has nothing to show if it is stopped."""
    status, message = call(name, *arguments, cancel=cancel)
    if status != "optimal":
        raise InterruptedError(message)


def free(name: str, thing: Any) -> None:
    if not _forked:
        getattr(_load(), name)(thing)
