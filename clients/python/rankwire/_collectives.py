"""The collectives. Each is one call to the rank, which chooses the algorithm."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ._buffers import IN_PLACE, Buffer, BufSpec, Vector, blocks_of, buffer_of, typed_blocks_of, vector_of
from ._errors import MpiError
from ._link import Block, Call
from ._messages import Messages, checked_rank
from ._objects import object_in, objects_in, pickled
from ._ops import SUM, Op
from ._request import Request


def _views(buffers: Iterable[Buffer]) -> list[memoryview]:
    return [buffer.view for buffer in buffers]


def _block_for(into: Vector, sent: Buffer) -> Block:
    """In MPI no elements match any type, and `numpy.array([])` is of floats. The rank wants the result's type."""
    return sent.block if sent.view or not into.whole.view else Buffer(sent.view, into.whole.datatype).block


def _spread(into: Vector, call: Call) -> None:
    """Gives each rank's block of a joined result its place. A block may be shorter than its room."""
    joined = call.bytes_of(call.response.data.raw)
    counts = call.response.counts
    element_bytes = len(joined) // (sum(counts) or 1)
    start = 0
    for rank, (part, count) in enumerate(zip(into.parts, counts)):
        size = count * element_bytes
        if size > len(part.view):
            raise MpiError(f"MPI_ERR_TRUNCATE: rank {rank} sent {size} bytes, but its part holds {len(part.view)}")
        part.view[:size] = joined[start : start + size]
        start += size


class Collectives(Messages):
    def _root(self, root: int) -> int:
        return checked_rank(root, self.size, "root", "MPI_ERR_ROOT")

    def _joining(self, name: str, into: Vector, **fields: Any) -> Request:
        return Request(self._start(name, **fields), functools.partial(_spread, into))

    def _reduction(
        self, name: str, operand: Buffer, into: Buffer | None, op: Op, start: int = 0, **fields: Any
    ) -> Request:
        """`start` is where `into` lies within the whole result, in bytes."""
        function = op.function_for(operand.datatype)
        if function is None:
            wire_op = op.wire_name(operand.datatype)
            return Request(self._start(name, into and [into.view], data=operand.block, op=wire_op, **fields))

        def combine(left: memoryview, right: memoryview) -> memoryview:
            function(left, right, operand.datatype)
            return right

        def finish(call: Call) -> None:
            blocks = [memoryview(bytearray(call.bytes_of(data.raw))) for data in call.data][: self._operands(name)]
            if into and blocks:
                result = functools.reduce(combine, blocks)[start : start + len(into.view)]
                into.view[: len(result)] = result

        return Request(self._collect(operand.block, fields.get("root")), finish)

    def _collect(self, block: Block, root: int | None) -> Call:
        """For an operator that only Python can apply."""
        return self._start("allgather", data=block) if root is None else self._start("gather", data=block, root=root)

    def _operands(self, name: str) -> int:
        """How many ranks' contributions this rank's result combines."""
        return {"scan": self.rank + 1, "exscan": self.rank}.get(name, self.size)

    def _unrooted(self, name: str, sendbuf: BufSpec, recvbuf: BufSpec, op: Op) -> Request:
        into = buffer_of(recvbuf, writable=True)
        return self._reduction(name, into if sendbuf is IN_PLACE else buffer_of(sendbuf), into, op)

    def Ibarrier(self) -> Request:
        return Request(self._start("barrier"))

    def Ibcast(self, buf: BufSpec, root: int = 0) -> Request:
        if self._root(root) == self.rank:
            return Request(self._start("bcast", data=buffer_of(buf).block, root=self.rank, no_echo=True))
        return Request(self._start("bcast", [buffer_of(buf, writable=True).view], root=self._root(root)))

    def Igather(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> Request:
        if self._root(root) != self.rank:
            return Request(self._start("gather", data=buffer_of(sendbuf).block, root=self._root(root)))
        into = blocks_of(recvbuf, self.size, writable=True)
        own = into[self.rank] if sendbuf is IN_PLACE else buffer_of(sendbuf)
        return Request(self._start("gather", _views(into), data=own.block, root=self.rank))

    def Igatherv(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> Request:
        if self._root(root) != self.rank:
            return Request(self._start("gatherv", data=buffer_of(sendbuf).block, root=self._root(root)))
        into = vector_of(recvbuf, self.size, writable=True)
        own = into.parts[self.rank] if sendbuf is IN_PLACE else buffer_of(sendbuf)
        return self._joining("gatherv", into, data=_block_for(into, own), root=self.rank)

    def Iallgather(self, sendbuf: BufSpec, recvbuf: BufSpec) -> Request:
        into = blocks_of(recvbuf, self.size, writable=True)
        own = into[self.rank] if sendbuf is IN_PLACE else buffer_of(sendbuf)
        return Request(self._start("allgather", _views(into), data=own.block))

    def Iallgatherv(self, sendbuf: BufSpec, recvbuf: BufSpec) -> Request:
        into = vector_of(recvbuf, self.size, writable=True)
        own = into.parts[self.rank] if sendbuf is IN_PLACE else buffer_of(sendbuf)
        return self._joining("allgatherv", into, data=_block_for(into, own))

    def _scattered(self, recvbuf: BufSpec, root: int) -> list[memoryview] | None:
        return None if recvbuf is IN_PLACE and root == self.rank else [buffer_of(recvbuf, writable=True).view]

    def Iscatter(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> Request:
        blocks = [part.block for part in blocks_of(sendbuf, self.size)] if self._root(root) == self.rank else []
        return Request(self._start("scatter", self._scattered(recvbuf, root), blocks=blocks, root=self._root(root)))

    def Iscatterv(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> Request:
        into = self._scattered(recvbuf, root)
        if self._root(root) != self.rank:
            return Request(self._start("scatterv", into, root=self._root(root)))
        sent = vector_of(sendbuf, self.size)
        return Request(self._start("scatterv", into, data=sent.packed().block, counts=sent.wire_counts, root=self.rank))

    def _swap(self, name: str, parse: Callable[..., list[Buffer]], sendbuf: BufSpec, recvbuf: BufSpec) -> Request:
        into = parse(recvbuf, self.size, writable=True)
        sent = into if sendbuf is IN_PLACE else parse(sendbuf, self.size)
        return Request(self._start(name, _views(into), blocks=[part.block for part in sent]))

    def Ialltoall(self, sendbuf: BufSpec, recvbuf: BufSpec) -> Request:
        return self._swap("alltoall", blocks_of, sendbuf, recvbuf)

    def Ialltoallw(self, sendbuf: BufSpec, recvbuf: BufSpec) -> Request:
        return self._swap("alltoallw", typed_blocks_of, sendbuf, recvbuf)

    def Ialltoallv(self, sendbuf: BufSpec, recvbuf: BufSpec) -> Request:
        into = vector_of(recvbuf, self.size, writable=True)
        sent = into if sendbuf is IN_PLACE else vector_of(sendbuf, self.size)
        return self._joining("alltoallv", into, data=_block_for(into, sent.packed()), counts=sent.wire_counts)

    def Ireduce(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM, root: int = 0) -> Request:
        into = buffer_of(recvbuf, writable=True) if self._root(root) == self.rank else None
        operand = into if into and sendbuf is IN_PLACE else buffer_of(sendbuf)
        return self._reduction("reduce", operand, into, op, root=self._root(root))

    def Iallreduce(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> Request:
        return self._unrooted("allreduce", sendbuf, recvbuf, op)

    def Iscan(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> Request:
        return self._unrooted("scan", sendbuf, recvbuf, op)

    def Iexscan(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> Request:
        return self._unrooted("exscan", sendbuf, recvbuf, op)

    def Ireduce_scatter(
        self, sendbuf: BufSpec, recvbuf: BufSpec, recvcounts: Sequence[int] | None = None, op: Op = SUM
    ) -> Request:
        into = buffer_of(recvbuf, writable=True)
        operand = into if sendbuf is IN_PLACE else buffer_of(sendbuf)
        if recvcounts is None:
            recvcounts = self.allgather(len(into.view) // into.datatype.size)
        sent = vector_of([operand.view, list(recvcounts), operand.datatype], self.size)
        return self._reduce_scatter(sent.packed(), sent.parts, into, op)

    def Ireduce_scatter_block(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> Request:
        operand = buffer_of(recvbuf if sendbuf is IN_PLACE else sendbuf, blocks=self.size)
        parts = blocks_of([operand.view, operand.datatype], self.size)
        return self._reduce_scatter(operand, parts, buffer_of(recvbuf, writable=True), op)

    def _reduce_scatter(self, operand: Buffer, parts: list[Buffer], into: Buffer, op: Op) -> Request:
        own = Buffer(into.view[: len(parts[self.rank].view)], into.datatype)
        start = sum(len(part.view) for part in parts[: self.rank])
        return self._reduction("reduce_scatter", operand, own, op, start, counts=[part.wire_count for part in parts])

    def Bcast(self, buf: BufSpec, root: int = 0) -> None:
        self.Ibcast(buf, root).wait()

    def Gather(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> None:
        self.Igather(sendbuf, recvbuf, root).wait()

    def Gatherv(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> None:
        self.Igatherv(sendbuf, recvbuf, root).wait()

    def Allgather(self, sendbuf: BufSpec, recvbuf: BufSpec) -> None:
        self.Iallgather(sendbuf, recvbuf).wait()

    def Allgatherv(self, sendbuf: BufSpec, recvbuf: BufSpec) -> None:
        self.Iallgatherv(sendbuf, recvbuf).wait()

    def Scatter(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> None:
        self.Iscatter(sendbuf, recvbuf, root).wait()

    def Scatterv(self, sendbuf: BufSpec, recvbuf: BufSpec, root: int = 0) -> None:
        self.Iscatterv(sendbuf, recvbuf, root).wait()

    def Alltoall(self, sendbuf: BufSpec, recvbuf: BufSpec) -> None:
        self.Ialltoall(sendbuf, recvbuf).wait()

    def Alltoallv(self, sendbuf: BufSpec, recvbuf: BufSpec) -> None:
        self.Ialltoallv(sendbuf, recvbuf).wait()

    def Alltoallw(self, sendbuf: BufSpec, recvbuf: BufSpec) -> None:
        self.Ialltoallw(sendbuf, recvbuf).wait()

    def Reduce(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM, root: int = 0) -> None:
        self.Ireduce(sendbuf, recvbuf, op, root).wait()

    def Allreduce(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> None:
        self.Iallreduce(sendbuf, recvbuf, op).wait()

    def Scan(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> None:
        self.Iscan(sendbuf, recvbuf, op).wait()

    def Exscan(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> None:
        self.Iexscan(sendbuf, recvbuf, op).wait()

    def Reduce_scatter(
        self, sendbuf: BufSpec, recvbuf: BufSpec, recvcounts: Sequence[int] | None = None, op: Op = SUM
    ) -> None:
        self.Ireduce_scatter(sendbuf, recvbuf, recvcounts, op).wait()

    def Reduce_scatter_block(self, sendbuf: BufSpec, recvbuf: BufSpec, op: Op = SUM) -> None:
        self.Ireduce_scatter_block(sendbuf, recvbuf, op).wait()

    def bcast(self, obj: object, root: int = 0) -> Any:
        """The root gets a copy too, as in mpi4py."""
        data = pickled(obj) if self._root(root) == self.rank else None
        return Request(self._start("bcast", data=data, root=self._root(root)), object_in).wait()

    def gather(self, sendobj: object, root: int = 0) -> list[Any] | None:
        return Request(self._collect(pickled(sendobj), self._root(root)), objects_in).wait() or None

    def allgather(self, sendobj: object) -> list[Any]:
        return list(Request(self._collect(pickled(sendobj), None), objects_in).wait())

    def _one_for_each(self, objects: Iterable[object] | None) -> list[Block]:
        blocks = [pickled(item) for item in ([None] * self.size if objects is None else objects)]
        if len(blocks) != self.size:
            raise ValueError(f"{len(blocks)} items were given for {self.size} ranks")
        return blocks

    def scatter(self, sendobj: Iterable[object] | None, root: int = 0) -> Any:
        blocks = self._one_for_each(sendobj) if self._root(root) == self.rank else []
        return Request(self._start("scatter", blocks=blocks, root=self._root(root)), object_in).wait()

    def alltoall(self, sendobj: Iterable[object] | None) -> list[Any]:
        return list(Request(self._start("alltoall", blocks=self._one_for_each(sendobj)), objects_in).wait())

    def reduce(self, sendobj: object, op: Callable[[Any, Any], Any] = SUM, root: int = 0) -> Any:
        return _fold(op, self.gather(sendobj, root))

    def allreduce(self, sendobj: object, op: Callable[[Any, Any], Any] = SUM) -> Any:
        return _fold(op, self.allgather(sendobj))

    def scan(self, sendobj: object, op: Callable[[Any, Any], Any] = SUM) -> Any:
        return _fold(op, self.allgather(sendobj)[: self.rank + 1])

    def exscan(self, sendobj: object, op: Callable[[Any, Any], Any] = SUM) -> Any:
        return _fold(op, self.allgather(sendobj)[: self.rank])


def _fold(op: Callable[[Any, Any], Any], operands: list[Any] | None) -> Any:
    return functools.reduce(op, operands) if operands else None
