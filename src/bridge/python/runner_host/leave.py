"""Ends a fork sooner than Python would. Taking the inherited modules apart copies most of the server's memory."""

import atexit
import contextlib
import gc
import io
import sys
from typing import Callable, Set


def run_and_leave(work: Callable[[], None]) -> None:
    """Anything but a plain exit is left to Python."""
    inherited = set(sys.modules)
    try:
        work()
        return
    except SystemExit as ending:
        if type(ending.code) is not int or "ctypes" not in inherited:
            raise
        status = ending.code
    finish(inherited)
    # Unlike os._exit, this lets C libraries tidy up.
    sys.modules["ctypes"].PyDLL(None).exit(status)


def finish(inherited: Set[str]) -> None:
    """What a program can rely on at its exit: threads are awaited, handlers run, files flushed and objects freed."""
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    flush_files()
    for name in set(sys.modules) - inherited:
        # A package refers to its modules too.
        package, _, member = name.rpartition(".")
        if package in inherited:
            vars(sys.modules[package]).pop(member, None)
        del sys.modules[name]
    gc.collect()
    flush_files()


def flush_files() -> None:
    buffered = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
    for file in [sys.stdout, sys.stderr, *(one for one in gc.get_objects() if type(one) in buffered)]:
        with contextlib.suppress(Exception):
            file.flush()
