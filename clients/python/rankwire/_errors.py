"""MPI's errors, and the one for a name of mpi4py's that is missing here."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

SUCCESS = 0
ERR_BUFFER = 1
ERR_COUNT = 2
ERR_TYPE = 3
ERR_TAG = 4
ERR_COMM = 5
ERR_RANK = 6
ERR_REQUEST = 7
ERR_ROOT = 8
ERR_OP = 10
ERR_ARG = 13
ERR_TRUNCATE = 15
ERR_OTHER = 16
ERR_INTERN = 17
ERR_PENDING = 19
ERR_ASSERT = 22
ERR_NO_MEM = 39
ERR_NOT_SAME = 40
ERR_RMA_SYNC = 47
ERR_WIN = 53
ERR_RMA_RANGE = 68
ERR_PROC_ABORTED = 74
ERR_PROC_FAILED = 75
ERR_REVOKED = 77

_CLASSES: dict[str, int] = {
    f"MPI_{name}": number for name, number in dict(globals()).items() if name.startswith("ERR_")
}


class MpiError(RuntimeError):
    """A failed call: MPI.Exception. The message starts with MPI's error class."""

    def Get_error_class(self) -> int:
        return _CLASSES.get(str(self).partition(":")[0], ERR_OTHER)

    def Get_error_string(self) -> str:
        return str(self)

    Get_error_code = Get_error_class
    error_class = error_code = property(Get_error_class)
    error_string = property(Get_error_string)


def lacks(owner: str, name: str) -> NoReturn:
    """It is an AttributeError, so that a program can ask with `hasattr`."""
    raise AttributeError(f"Rankwire has no {owner}.{name}: its Python page lists the parts of mpi4py that it has")


class _PartialClass(type):
    if not TYPE_CHECKING:

        def __getattr__(cls, name: str) -> NoReturn:
            lacks(f"MPI.{cls.__name__}", name)


class Partial(metaclass=_PartialClass):
    """A class that has only some of the methods of its namesake in mpi4py. Type checkers see which."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            lacks(f"MPI.{type(self).__name__}", name)
