"""Communicators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NoReturn

from ._collectives import Collectives
from ._errors import MpiError
from ._lifecycle import abort
from ._request import UNDEFINED

# The `Sync` of each open window.
window_syncs: list[Callable[[], None]] = []


class Comm(Collectives):
    def __bool__(self) -> bool:
        return self._handle is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Comm) and self._handle == other._handle

    def __hash__(self) -> int:
        return hash(self._handle)

    def Barrier(self) -> None:
        """Programs written for shared memory expect a barrier to order their loads and stores in windows too."""
        for sync in window_syncs:
            sync()
        self.Ibarrier().wait()
        for sync in window_syncs:
            sync()

    barrier = Barrier

    def Dup(self, info: None = None) -> Comm:
        return Comm(self._start("dup").wait().communicator, (self.rank, self.size))

    Clone = Dup

    def Split(self, color: int = 0, key: int = 0) -> Comm:
        if color < 0 and color != UNDEFINED:
            raise MpiError(f"MPI_ERR_ARG: `color` must be 0 or more, or MPI.UNDEFINED, not {color}")
        membership = None if color == UNDEFINED else operator.index(color)
        part = self._start("split", color=membership, key=operator.index(key)).wait()
        return Comm(part.communicator or None, (part.rank, part.size))

    def Free(self) -> None:
        self._start("free").wait()
        self._handle = None

    def Abort(self, errorcode: int = 0) -> NoReturn:
        abort(errorcode)


COMM_WORLD = Comm("")
COMM_SELF = Comm("self", (0, 1))
COMM_NULL = Comm()
