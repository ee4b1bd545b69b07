"""A communicator's place in the job, and its point-to-point calls."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from ._buffers import Buffer, BufSpec, buffer_of
from ._errors import MpiError, Partial
from ._lifecycle import link
from ._link import Block, Call
from ._objects import object_in, pickled
from ._request import ANY_SOURCE, ANY_TAG, PROC_NULL, Request, Status

_MAX_TAG = 2**31 - 1


def checked_rank(rank: int, size: int, role: str, error_class: str = "MPI_ERR_RANK") -> int:
    if not 0 <= operator.index(rank) < size:
        raise MpiError(f"{error_class}: `{role}` must be from 0 to {size - 1}, not {rank}")
    return operator.index(rank)


def _checked_tag(tag: int) -> int:
    return checked_rank(tag, _MAX_TAG + 1, "tag", "MPI_ERR_TAG")


class Messages(Partial):
    def __init__(self, handle: str | None = None, place: tuple[int, int] | None = None) -> None:
        """The handle is None for COMM_NULL. The place, a rank and a size, is None for the world."""
        self._handle = handle
        self._place = place

    def Get_rank(self) -> int:
        self._live_handle()
        return self._place[0] if self._place else int(link().info.rank)

    def Get_size(self) -> int:
        self._live_handle()
        return self._place[1] if self._place else int(link().info.size)

    @property
    def rank(self) -> int:
        return self.Get_rank()

    @property
    def size(self) -> int:
        return self.Get_size()

    def _live_handle(self) -> str:
        if self._handle is None:
            raise MpiError("MPI_ERR_COMM: the communicator is COMM_NULL, or has been freed")
        return self._handle

    def _start(self, name: str, into: Sequence[memoryview] | None = None, **fields: Any) -> Call:
        return link().start(name, fields, self._live_handle(), into)

    def _send(self, block: Block, dest: int, tag: int, synchronous: bool = False) -> Request:
        if dest == PROC_NULL:
            return Request(active=True)
        dest = checked_rank(dest, self.size, "dest")
        return Request(self._start("send", data=block, dest=dest, tag=_checked_tag(tag), synchronous=synchronous))

    def _pattern(self, source: int, tag: int) -> dict[str, Any]:
        return {
            "source": None if source in (ANY_SOURCE, PROC_NULL) else checked_rank(source, self.size, "source"),
            "tag": None if tag == ANY_TAG else _checked_tag(tag),
        }

    def _receive(self, into: Buffer | None, source: int, tag: int) -> Request:
        if source == PROC_NULL:
            return Request(active=True)
        if into is None:
            return Request(self._start("recv", **self._pattern(source, tag)), object_in)
        return Request(self._start("recv", [into.view], **self._pattern(source, tag)))

    def _exchange(
        self,
        block: Block,
        dest: int,
        sendtag: int,
        into: Buffer | None,
        source: int,
        recvtag: int,
        status: Status | None,
    ) -> Any:
        # Nothing is sent if the receive would be refused.
        self._pattern(source, recvtag)
        sending = self._send(block, dest, sendtag)
        receiving = self._receive(into, source, recvtag)
        sending.wait()
        return receiving.wait(status)

    def _probe(self, source: int, tag: int, status: Status | None, timeout: float | None) -> bool:
        if source == PROC_NULL:
            return Request(active=True).Wait(status)
        call = self._start("probe", timeout_seconds=timeout, **self._pattern(source, tag))
        return not call.wait().timed_out and Request(call).Wait(status)

    def Isend(self, buf: BufSpec, dest: int, tag: int = 0) -> Request:
        return self._send(buffer_of(buf).block, dest, tag)

    def Issend(self, buf: BufSpec, dest: int, tag: int = 0) -> Request:
        return self._send(buffer_of(buf).block, dest, tag, synchronous=True)

    def Irecv(self, buf: BufSpec, source: int = ANY_SOURCE, tag: int = ANY_TAG) -> Request:
        return self._receive(buffer_of(buf, writable=True), source, tag)

    def Send(self, buf: BufSpec, dest: int, tag: int = 0) -> None:
        self.Isend(buf, dest, tag).wait()

    def Ssend(self, buf: BufSpec, dest: int, tag: int = 0) -> None:
        self.Issend(buf, dest, tag).wait()

    def Recv(self, buf: BufSpec, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None) -> None:
        self.Irecv(buf, source, tag).wait(status)

    def Sendrecv(
        self,
        sendbuf: BufSpec,
        dest: int,
        sendtag: int = 0,
        recvbuf: BufSpec = None,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
        status: Status | None = None,
    ) -> None:
        into = buffer_of(recvbuf, writable=True)
        self._exchange(buffer_of(sendbuf).block, dest, sendtag, into, source, recvtag, status)

    def Sendrecv_replace(
        self,
        buf: BufSpec,
        dest: int,
        sendtag: int = 0,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
        status: Status | None = None,
    ) -> None:
        # The rank has all of the send before it sees the receive, so the buffer is free in time.
        self.Sendrecv(buf, dest, sendtag, buf, source, recvtag, status)

    def Probe(self, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None) -> bool:
        return self._probe(source, tag, status, None)

    def Iprobe(self, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None) -> bool:
        return self._probe(source, tag, status, 0)

    probe = Probe
    iprobe = Iprobe

    def isend(self, obj: object, dest: int, tag: int = 0) -> Request:
        return self._send(pickled(obj), dest, tag)

    def issend(self, obj: object, dest: int, tag: int = 0) -> Request:
        return self._send(pickled(obj), dest, tag, synchronous=True)

    def irecv(self, buf: object = None, source: int = ANY_SOURCE, tag: int = ANY_TAG) -> Request:
        """An object of any size is received, so `buf` is not needed."""
        return self._receive(None, source, tag)

    def send(self, obj: object, dest: int, tag: int = 0) -> None:
        self.isend(obj, dest, tag).wait()

    def ssend(self, obj: object, dest: int, tag: int = 0) -> None:
        self.issend(obj, dest, tag).wait()

    def recv(
        self, buf: object = None, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None
    ) -> Any:
        return self.irecv(buf, source, tag).wait(status)

    def sendrecv(
        self,
        sendobj: object,
        dest: int,
        sendtag: int = 0,
        recvbuf: object = None,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
        status: Status | None = None,
    ) -> Any:
        return self._exchange(pickled(sendobj), dest, sendtag, None, source, recvtag, status)
