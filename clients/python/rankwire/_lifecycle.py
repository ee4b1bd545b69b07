"""From the first call to the end of the process."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import threading
import traceback
from types import TracebackType
from typing import Any, NoReturn

from ._errors import ERR_PROC_ABORTED, ERR_PROC_FAILED, MpiError
from ._link import Link

_link: Link | None = None
_connecting = threading.Lock()
_is_finalized = False
_outer_hook = sys.excepthook


def link() -> Link:
    """Connects at the first call, so that a child process can import the program without joining the job."""
    global _link
    if _link:
        return _link
    address = os.environ.get("RANKWIRE_ADDRESS")
    if not address:
        raise MpiError(
            "MPI_ERR_OTHER: RANKWIRE_ADDRESS is not set: start the program with `rankwire run -n 4 --exec python3 FILE`"
        )
    with _connecting:
        _link = _link or Link(address, os.environ.get("RANKWIRE_TOKEN"))
    return _link


def Init() -> None:
    """Does nothing but connect, which any first call does."""
    link()


def Is_initialized() -> bool:
    return True


def Finalize() -> None:
    """Waits for every rank. A program need not call it."""
    global _is_finalized
    if not _is_finalized:
        link().start("finalize", {}).wait()
        _is_finalized = True
        link().close()


def Is_finalized() -> bool:
    return _is_finalized


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()


def _end_job(fields: dict[str, Any]) -> None:
    _flush()
    call = link().start("abort", fields)
    # The job may have failed already, and a rank that is at fault exits without an answer.
    with contextlib.suppress(MpiError):
        call.wait()
    link().close()


def abort(code: int) -> NoReturn:
    exit_code = code & 0xFF or 1
    with contextlib.suppress(MpiError):
        _end_job({"exit_code": exit_code})
    os._exit(exit_code)


def _is_brought_down(error: BaseException) -> bool:
    """The job that started this process has failed, and reports the cause itself."""
    has_failed = isinstance(error, MpiError) and error.Get_error_class() in (ERR_PROC_ABORTED, ERR_PROC_FAILED)
    return has_failed and "RANKWIRE_RANK" in os.environ


def _on_uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """The job prints the traceback of its first failure alone, and not those of the ranks that it brings down."""
    is_in_job = _link is not None and _link.pid == os.getpid() and not _link.ending
    is_reported = link().info.is_program if is_in_job else _is_brought_down(error)
    if not (is_reported and _outer_hook is sys.__excepthook__):
        _outer_hook(kind, error, trace)
    if is_in_job:
        stack = "".join(traceback.format_exception(kind, error, trace)).rstrip()
        texts = {"error": f"{kind.__name__}: {error}", "stack": stack}
        _end_job({name: text.encode(errors="backslashreplace").decode() for name, text in texts.items()})


def _on_exit() -> None:
    # Destructors run later, and ask this before they free a communicator.
    global _is_finalized
    _is_finalized = True
    if _link is None or _link.pid != os.getpid() or _link.ending:
        return
    _flush()
    # A rank that sees its program exit finalizes only if the exit code is 0, which cannot be known here. The
    # answer to Info shows that it has all earlier calls.
    with contextlib.suppress(MpiError):
        _link.start("info" if _link.info.is_program else "finalize", {}).wait()
    _link.close()


sys.excepthook = _on_uncaught
atexit.register(_on_exit)
