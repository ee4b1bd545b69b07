"""Non-blocking calls, and what a receive learns of its message."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from ._datatypes import BYTE, WIRE_TYPES, Datatype
from ._errors import SUCCESS, MpiError, Partial
from ._lifecycle import link
from ._link import Call

ANY_SOURCE = -1
ANY_TAG = -1
PROC_NULL = -2
UNDEFINED = -32766

_ELEMENT_BYTES = {wire_type: Datatype("", code).size for code, wire_type in WIRE_TYPES.items()}


class Status(Partial):
    def __init__(self) -> None:
        self.describe()

    def describe(self, source: int = ANY_SOURCE, tag: int = ANY_TAG, count: int = 0, cancelled: bool = False) -> None:
        self.source = source
        self.tag = tag
        # In bytes.
        self.count = count
        self.cancelled = cancelled
        self.error = SUCCESS

    def describe_call(self, call: Call) -> None:
        response = call.response
        if call.is_cancelled or call.name not in ("recv", "probe"):
            self.describe(cancelled=call.is_cancelled)
        elif call.name == "probe":
            self.describe(response.source, response.tag, response.count * _ELEMENT_BYTES.get(response.type, 0))
        else:
            self.describe(response.source, response.tag, len(call.bytes_of(response.data.raw)))

    def Get_source(self) -> int:
        return self.source

    def Get_tag(self) -> int:
        return self.tag

    def Get_error(self) -> int:
        return self.error

    def Get_count(self, datatype: Datatype = BYTE) -> int:
        count, rest = divmod(self.count, datatype.size)
        return UNDEFINED if rest else count

    Get_elements = Get_count

    def Is_cancelled(self) -> bool:
        return self.cancelled


class Request(Partial):
    def __init__(
        self, call: Call | None = None, finish: Callable[[Call], Any] | None = None, *, active: bool = False
    ) -> None:
        """`finish` gives the result, in the thread that waits. An active request with no call is one with PROC_NULL."""
        self._call = call
        self._finish = finish
        self._is_active = active or call is not None

    def __bool__(self) -> bool:
        return self._is_active

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Request) and not self and not other)

    __hash__ = object.__hash__

    @property
    def _is_done(self) -> bool:
        return self._call is None or self._call.is_done

    def wait(self, status: Status | None = None) -> Any:
        call, finish, was_active = self._call, self._finish, self._is_active
        if call is None:
            self.Free()
            if status is not None:
                status.describe(PROC_NULL if was_active else ANY_SOURCE)
            return None
        call.link.wait_until(lambda: call.is_done)
        self.Free()
        if call.error:
            raise call.error
        if status is not None:
            status.describe_call(call)
        return finish(call) if finish and not call.is_cancelled else None

    def test(self, status: Status | None = None) -> tuple[bool, Any]:
        return (True, self.wait(status)) if _look(self._is_done) else (False, None)

    def Wait(self, status: Status | None = None) -> bool:
        self.wait(status)
        return True

    def Test(self, status: Status | None = None) -> bool:
        return self.test(status)[0]

    def Cancel(self) -> None:
        """Withdraws a receive that has no message yet. Any other call goes on, as MPI allows."""
        if not self:
            raise MpiError("MPI_ERR_REQUEST: the request has ended already")
        if self._call and self._call.name == "recv":
            self._call.link.cancel(self._call)

    def Free(self) -> None:
        self._call = self._finish = None
        self._is_active = False

    cancel = Cancel
    free = Free

    @classmethod
    def waitall(cls, requests: Sequence[Request], statuses: list[Status] | None = None) -> list[Any]:
        return [request.wait(status) for request, status in zip(requests, _filled(statuses, len(requests)))]

    @classmethod
    def testall(
        cls, requests: Sequence[Request], statuses: list[Status] | None = None
    ) -> tuple[bool, list[Any] | None]:
        is_done = _look(all(request._is_done for request in requests))
        return (True, cls.waitall(requests, statuses)) if is_done else (False, None)

    @classmethod
    def testany(cls, requests: Sequence[Request], status: Status | None = None) -> tuple[int, bool, Any]:
        for index in _ended(requests):
            return index, True, requests[index].wait(status)
        return UNDEFINED, _look(not any(requests)), None

    @classmethod
    def waitany(cls, requests: Sequence[Request], status: Status | None = None) -> tuple[int, Any]:
        _await_one(requests)
        index, _, result = cls.testany(requests, status)
        return index, result

    @classmethod
    def testsome(
        cls, requests: Sequence[Request], statuses: list[Status] | None = None
    ) -> tuple[list[int] | None, list[Any] | None]:
        if not any(requests):
            return None, None
        indices = _ended(requests)
        _look(bool(indices))
        return indices, cls.waitall([requests[index] for index in indices], statuses)

    @classmethod
    def waitsome(
        cls, requests: Sequence[Request], statuses: list[Status] | None = None
    ) -> tuple[list[int] | None, list[Any] | None]:
        _await_one(requests)
        return cls.testsome(requests, statuses)

    @classmethod
    def Waitall(cls, requests: Sequence[Request], statuses: list[Status] | None = None) -> bool:
        cls.waitall(requests, statuses)
        return True

    @classmethod
    def Testall(cls, requests: Sequence[Request], statuses: list[Status] | None = None) -> bool:
        return cls.testall(requests, statuses)[0]

    @classmethod
    def Waitany(cls, requests: Sequence[Request], status: Status | None = None) -> int:
        return cls.waitany(requests, status)[0]

    @classmethod
    def Testany(cls, requests: Sequence[Request], status: Status | None = None) -> tuple[int, bool]:
        return cls.testany(requests, status)[:2]

    @classmethod
    def Waitsome(cls, requests: Sequence[Request], statuses: list[Status] | None = None) -> list[int] | None:
        return cls.waitsome(requests, statuses)[0]

    @classmethod
    def Testsome(cls, requests: Sequence[Request], statuses: list[Status] | None = None) -> list[int] | None:
        return cls.testsome(requests, statuses)[0]


REQUEST_NULL = Request()


def _look(has_ended: bool) -> bool:
    """After a miss, lets the threads run that send calls and take answers."""
    if not has_ended:
        time.sleep(0)
    return has_ended


def _ended(requests: Sequence[Request]) -> list[int]:
    return [index for index, request in enumerate(requests) if request and request._is_done]


def _await_one(requests: Sequence[Request]) -> None:
    active = [request for request in requests if request]
    if active:
        link().wait_until(lambda: any(request._is_done for request in active))


def _filled(statuses: list[Status] | None, count: int) -> Sequence[Status | None]:
    if statuses is None:
        return [None] * count
    statuses.extend(Status() for _ in range(count - len(statuses)))
    return statuses
