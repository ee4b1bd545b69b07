"""Windows. A rank's window has one element type, while mpi4py's are bytes that each call gives a type."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

from ._buffers import Buffer, BufSpec, buffer_of, bytes_of
from ._comm import COMM_SELF, Comm, window_syncs
from ._datatypes import BYTE, Datatype, datatype_of, find_datatype
from ._errors import MpiError, Partial
from ._lifecycle import link
from ._link import Block, Call
from ._messages import checked_rank
from ._ops import NO_OP, SUM, Op
from ._private_copy import PrivateCopy
from ._request import PROC_NULL, Request

LOCK_EXCLUSIVE = 1
LOCK_SHARED = 2
# Assertions are hints, and none is used.
MODE_NOCHECK = 1
MODE_NOPRECEDE = 2
MODE_NOPUT = 4
MODE_NOSTORE = 8
MODE_NOSUCCEED = 16

# A displacement, or a list of it with a count and a datatype.
TargetSpec = Any

# Past this many unfinished operations, the next one waits for them.
_MOST_PENDING = 1024


class Win(Partial):
    def __init__(self, comm: Comm, memory: memoryview, disp_unit: int, code: str | None) -> None:
        """Use `Create` or `Allocate`. `code` is the struct code of the elements, where the memory shows one."""
        if disp_unit < 1:
            raise MpiError(f"MPI_ERR_ARG: `disp_unit` must be 1 or more, not {disp_unit}")
        self._rank, self._size = comm.rank, comm.size
        parts = comm.allgather((operator.index(disp_unit), code, len(memory)))
        self._units = [unit for unit, _, _ in parts]
        codes = {code for _, code, size in parts if size > 0}
        self._type = datatype_of((codes.pop() if len(codes) == 1 else None) or BYTE)
        self._copy = PrivateCopy(memory, self._type)
        self._pending: list[Request] = []
        data = Block(self._type.wire_type, memory)
        self._handle: str | None = comm._start("create_window", data=data, private_copy=True).wait().window
        # The rank cannot combine wider elements in a window of bytes. Ranks do that here, one at a time, under the
        # locks of this empty window.
        self._guard: str | None = None
        if self._type.size == 1:
            self._guard = comm._start("allocate_window", type=BYTE.wire_type).wait().window
        window_syncs.append(self.Sync)

    @classmethod
    def Create(cls, memory: Any, disp_unit: int = 1, info: None = None, comm: Comm = COMM_SELF) -> Win:
        memory = bytearray() if memory is None else memory
        view = bytes_of(memory, writable=True)
        datatype = find_datatype(memoryview(memory).format)
        return cls(comm, view, disp_unit, datatype.code if datatype else None)

    @classmethod
    def Allocate(cls, size: int, disp_unit: int = 1, info: None = None, comm: Comm = COMM_SELF) -> Win:
        return cls(comm, memoryview(bytearray(operator.index(size))), disp_unit, None)

    def tomemory(self) -> memoryview:
        return self._copy.memory

    def __buffer__(self, flags: int) -> memoryview:
        return self._copy.memory

    def __bool__(self) -> bool:
        return self._handle is not None

    def _start(self, name: str, into: Sequence[memoryview] | None = None, **fields: Any) -> Call:
        if self._handle is None:
            raise MpiError("MPI_ERR_WIN: the window has been freed")
        return link().start(name, {"window": self._handle, **fields}, into=into)

    def _begin(self, call: Call, finish: Callable[[Call], None] | None = None) -> Request:
        if len(self._pending) >= _MOST_PENDING:
            self._complete()
        self._pending.append(Request(call, finish))
        return Request(call, finish)

    def _complete(self) -> None:
        """Waits until the operations are done with their buffers. An operation's error is raised here."""
        pending, self._pending = self._pending, []
        Request.waitall(pending)

    def _place(self, buffer: Buffer, target_rank: int, target: TargetSpec) -> dict[str, Any]:
        """The `target` and `offset` of a request that moves this buffer."""
        rank = checked_rank(target_rank, self._size, "target_rank")
        displacement, *shape = target if isinstance(target, (list, tuple)) else (target or 0,)
        if shape and shape[0] * datatype_of(shape[1] if shape[1:] else buffer.datatype).size != len(buffer.view):
            raise MpiError(f"MPI_ERR_COUNT: the target {target} differs in size from the {len(buffer.view)} bytes here")
        offset, rest = divmod(operator.index(displacement) * self._units[rank], self._type.size)
        if offset < 0:
            raise MpiError(f"MPI_ERR_RMA_RANGE: the displacement must be 0 or more, not {displacement}")
        if rest or len(buffer.view) % self._type.size:
            raise MpiError(f"MPI_ERR_TYPE: this would cut one of the window's {self._type.name}: check `disp_unit`")
        return {"target": rank, "offset": offset}

    def _put(self, view: memoryview, place: dict[str, Any]) -> Call:
        return self._start("put", data=Block(self._type.wire_type, view), **place)

    def _get(self, view: memoryview, place: dict[str, Any]) -> Call:
        return self._start("get", [view], count=len(view) // self._type.size, **place)

    def Rput(self, origin: BufSpec, target_rank: int, target: TargetSpec = None) -> Request:
        if target_rank == PROC_NULL:
            return Request(active=True)
        sent = buffer_of(origin)
        return self._begin(self._put(sent.view, self._place(sent, target_rank, target)))

    def Rget(self, origin: BufSpec, target_rank: int, target: TargetSpec = None) -> Request:
        if target_rank == PROC_NULL:
            return Request(active=True)
        into = buffer_of(origin, writable=True)
        return self._begin(self._get(into.view, self._place(into, target_rank, target)))

    def Put(self, origin: BufSpec, target_rank: int, target: TargetSpec = None) -> None:
        self.Rput(origin, target_rank, target)

    def Get(self, origin: BufSpec, target_rank: int, target: TargetSpec = None) -> None:
        self.Rget(origin, target_rank, target)

    def Accumulate(self, origin: BufSpec, target_rank: int, target: TargetSpec = None, op: Op = SUM) -> None:
        self._accumulate(buffer_of(origin), None, target_rank, target, op)

    def Get_accumulate(
        self, origin: BufSpec, result: BufSpec, target_rank: int, target: TargetSpec = None, op: Op = SUM
    ) -> None:
        into = buffer_of(result, writable=True)
        self._accumulate(into if op is NO_OP else buffer_of(origin), into, target_rank, target, op)

    def Fetch_and_op(
        self, origin: BufSpec, result: BufSpec, target_rank: int, target_disp: int = 0, op: Op = SUM
    ) -> None:
        into = buffer_of(result, writable=True).part(0, 1)
        self._accumulate(into if op is NO_OP else buffer_of(origin).part(0, 1), into, target_rank, target_disp, op)

    def Compare_and_swap(
        self, origin: BufSpec, compare: BufSpec, result: BufSpec, target_rank: int, target_disp: int = 0
    ) -> None:
        if target_rank == PROC_NULL:
            return
        new, expected = (buffer_of(spec).part(0, 1) for spec in (origin, compare))
        into = buffer_of(result, writable=True).part(0, 1)
        place = self._place(new, target_rank, target_disp)
        if not self._is_native(new.datatype):
            self._update(new, into, place, lambda old: new.view if old == expected.view else old)
            return
        layout = struct.Struct(f"<{new.datatype.code}")
        is_wide = new.datatype.code in "qQ"

        def element(buffer: Buffer) -> dict[str, Any]:
            (number,) = layout.unpack(buffer.view)
            return {"bigint": str(number)} if is_wide else {"value": {"number_value": number}}

        def finish(call: Call) -> None:
            old = call.response.data
            number = int(old.bigint) if is_wide else old.value.number_value
            layout.pack_into(into.view, 0, number if new.datatype.code in "efd" else int(number))

        self._begin(self._start("compare_and_swap", data=element(new), expected=element(expected), **place), finish)

    def _is_native(self, datatype: Datatype) -> bool:
        """Whether the window service can combine such elements itself."""
        if datatype.code != self._type.code and self._guard is None:
            raise MpiError(f"MPI_ERR_TYPE: the window holds {self._type.name}, and this is {datatype.name}")
        return datatype.code == self._type.code

    def _accumulate(self, operand: Buffer, into: Buffer | None, target_rank: int, target: TargetSpec, op: Op) -> None:
        if target_rank == PROC_NULL:
            return
        place = self._place(operand, target_rank, target)
        wire_op = op.wire_name(operand.datatype)
        if not self._is_native(operand.datatype):
            self._update(operand, into, place, lambda old: op.apply(old, operand.view, operand.datatype))
        elif into is None:
            self._begin(self._start("accumulate", data=operand.block, op=wire_op, **place))
        else:
            self._begin(self._start("get_accumulate", [into.view], data=operand.block, op=wire_op, **place))

    def _update(
        self, operand: Buffer, into: Buffer | None, place: dict[str, Any], change: Callable[[memoryview], memoryview]
    ) -> None:
        guard = {"window": self._guard, "target": place["target"]}
        old = memoryview(bytearray(len(operand.view)))
        link().start("lock", guard).wait()
        try:
            self._get(old, place).wait()
            new = change(old)
            if new is not old:
                # A rank's operations apply in order, so the get's answer shows that the put is done.
                Request.waitall([Request(self._put(new, place)), Request(self._get(memoryview(bytearray(1)), place))])
        finally:
            link().start("unlock", guard).wait()
        if into:
            into.view[: len(old)] = old

    def Sync(self) -> None:
        """Publishes the stores to this rank's memory, and brings other ranks' writes into it."""
        self._complete()
        if self._copy.memory:
            self._copy.refresh(self._start("sync", **self._copy.take_stores()))

    def _publish(self) -> None:
        self._complete()
        stores = self._copy.take_stores()
        if stores["blocks"]:
            self._copy.refresh(self._start("sync", **stores))

    def _synchronize(self, name: str, rank: int | None = None, **fields: Any) -> None:
        """`rank` is the one target, if there is one. Only a call that concerns this rank's part compares its memory."""
        if rank == PROC_NULL:
            return
        is_own = rank in (None, self._rank)
        if rank is not None:
            fields["target"] = checked_rank(rank, self._size, "rank")
        if is_own:
            self._publish()
        self._pending.append(Request(self._start(name, **fields)))
        self._complete()
        if is_own:
            self.Sync()

    def Fence(self, assertion: int = 0) -> None:
        self._synchronize("fence")

    def Lock(self, rank: int, lock_type: int = LOCK_EXCLUSIVE, assertion: int = 0) -> None:
        if lock_type not in (LOCK_EXCLUSIVE, LOCK_SHARED):
            raise MpiError("MPI_ERR_ARG: `lock_type`, the second argument, must be LOCK_EXCLUSIVE or LOCK_SHARED")
        self._synchronize("lock", rank, shared=lock_type == LOCK_SHARED)

    def Unlock(self, rank: int) -> None:
        self._synchronize("unlock", rank)

    def Lock_all(self, assertion: int = 0) -> None:
        self._synchronize("lock_all")

    def Unlock_all(self) -> None:
        self._synchronize("unlock_all")

    def Flush(self, rank: int) -> None:
        self._synchronize("flush", rank)

    def Flush_all(self) -> None:
        self._synchronize("flush_all")

    def Flush_local(self, rank: int) -> None:
        self._complete()

    def Flush_local_all(self) -> None:
        self._complete()

    def Free(self) -> None:
        self._publish()
        self._copy.refresh(self._start("free_window"))
        self._handle = None
        window_syncs.remove(self.Sync)
        if self._guard:
            link().start("free_window", {"window": self._guard}).wait()
