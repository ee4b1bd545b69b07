"""The one Session stream to this process's rank. Calls start in the order made, and a thread takes their answers."""

from __future__ import annotations

import itertools
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from ._errors import MpiError
from ._memory_file import MemoryFile, MemoryFiles
from ._wire import ATTACHED_FROM_BYTES, Message, SessionRequest, messages_of, read_attachment, read_response

_ENCODING_ATTACHED = 3
_CANCELLED = 1
_CONNECT_SECONDS = 120
# A wait that lasts this long is told to the rank, which looks for deadlocks.
_REPORT_SECONDS = 0.2


class Block(NamedTuple):
    """An array: its rankwire.v1.ElementType, and its bytes."""

    type: int
    view: memoryview


class Call:
    """One request, and in time its answer."""

    def __init__(self, link: Link, name: str, into: Sequence[memoryview] | None) -> None:
        self.link = link
        self.name = name
        self.id = 0
        self.is_done = False
        self.is_cancelled = False
        self.error: MpiError | None = None
        self.response: Message = None
        # The response's `data`, or its `blocks`.
        self.data: Sequence[Message] = ()
        self.file: MemoryFile | None = None
        self.used_file = False
        self._into = into
        self._attachments: list[memoryview] = []

    def wait(self) -> Message:
        self.link.wait_until(lambda: self.is_done)
        if self.error:
            raise self.error
        return self.response

    def bytes_of(self, raw: Message) -> memoryview:
        """The elements of a RawArray in the response."""
        return self._attachments[raw.attachment - 1] if raw.attachment else memoryview(raw.data)

    def take(self, answer: Message, messages: Iterator[bytes]) -> None:
        """Reads what follows the answer, and puts each array where the caller wants it."""
        if answer.HasField("error"):
            self.is_cancelled = answer.error.status == _CANCELLED
            self.error = None if self.is_cancelled else MpiError(answer.error.message)
            return
        self.response = response = getattr(answer, self.name)
        fields = response.DESCRIPTOR.fields_by_name
        if "blocks" in fields:
            self.data = response.blocks
        elif "data" in fields and response.HasField("data"):
            self.data = (response.data,)
        places: dict[int, memoryview] = {}
        for data, into in zip(self.data, self._into or ()):
            raw = data.raw
            inline = raw.data
            size = answer.attachments[raw.attachment - 1] if raw.attachment else len(inline)
            if not data.HasField("raw"):
                self.error = MpiError("MPI_ERR_TYPE: a plain value came, and no array: use the lower-case method")
            elif size > len(into):
                self.error = MpiError(f"MPI_ERR_TRUNCATE: {size} bytes came, but the buffer holds {len(into)}")
            elif raw.attachment:
                places[raw.attachment] = into[:size]
            else:
                into[:size] = inline
        for number, size in enumerate(answer.attachments, start=1):
            self._attachments.append(places.get(number) or memoryview(bytearray(size)))
        self.used_file = answer.in_memory_file
        if self.file and self.used_file:
            self.file.read(self._attachments)
        else:
            for attachment in self._attachments:
                read_attachment(messages, attachment)
        self._into = None


def _open_channel(address: str) -> grpc.Channel:
    options: list[tuple[str, Any]] = [
        ("grpc.enable_http_proxy", 0),
        ("grpc.enable_retries", 0),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.default_authority", os.environ.get("RANKWIRE_TLS_SERVER_NAME") or address),
    ]
    paths = [os.environ.get(f"RANKWIRE_TLS_{name}") for name in ("CA", "KEY", "CERT")]
    if not any(paths):
        return grpc.insecure_channel(address, options)
    authority, key, certificate = (Path(path).read_bytes() if path else None for path in paths)
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(authority, key, certificate), options)


def _traceparent() -> str | None:
    """Of the current span, if the program uses OpenTelemetry."""
    trace = sys.modules.get("opentelemetry.trace")
    context = trace.get_current_span().get_span_context() if trace else None
    if context is None or not context.is_valid:
        return None
    return f"00-{context.trace_id:032x}-{context.span_id:016x}-{context.trace_flags:02x}"


def _program_line() -> str:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == "rankwire":
        frame = frame.f_back
    return f"{frame.f_code.co_filename.removeprefix(os.getcwd() + os.sep)}:{frame.f_lineno}"


def _awaits_signal() -> bool:
    names = ("SIGALRM", "SIGUSR1", "SIGUSR2")
    return any(callable(signal.getsignal(getattr(signal, name))) for name in names if hasattr(signal, name))


class Link:
    def __init__(self, address: str, token: str | None) -> None:
        self.pid = os.getpid()
        # Set once no call can be made any more.
        self.ending: str | None = None
        self._address = address
        self._ids = itertools.count(1)
        self._calls: dict[int, Call] = {}
        self._answers = 0
        self._files = MemoryFiles()
        self._changed = threading.Condition(threading.RLock())
        self._outgoing: queue.SimpleQueue[Iterator[bytes] | None] = queue.SimpleQueue()
        self._waiting_threads: dict[threading.Thread, Callable[[], bool]] = {}
        self._channel = _open_channel(address)
        others = set(threading.enumerate())
        self._stream = self._channel.stream_stream("/rankwire.v1.RankService/Session")(
            itertools.chain.from_iterable(iter(self._outgoing.get, None)),
            metadata=[("authorization", f"Bearer {token.strip()}")] if token else [],
            wait_for_ready=True,
        )
        self._reader = threading.Thread(target=self._read, name="rankwire", daemon=True)
        self._reader.start()
        self._own_threads = set(threading.enumerate()) - others
        self._post(SessionRequest(waiting={}))
        info = self.start("info", {})
        with self._changed:
            if not self._changed.wait_for(lambda: info.is_done, _CONNECT_SECONDS):
                self.close()
                raise MpiError(f"MPI_ERR_OTHER: no rank has answered at {address} in {_CONNECT_SECONDS} s")
        self.info = info.wait()
        if not info.used_file:
            self._files.give_up()

    def start(
        self,
        name: str,
        fields: dict[str, Any],
        communicator: str = "",
        into: Sequence[memoryview] | None = None,
    ) -> Call:
        """`fields` may hold Blocks, which are lent until the answer, as is `into`: a place for each array in it."""
        if self.pid != os.getpid():
            raise MpiError("MPI_ERR_OTHER: a forked process cannot make its parent's MPI calls")
        attachments: list[memoryview] = []

        def data_of(block: Block) -> dict[str, Any]:
            if len(block.view) < ATTACHED_FROM_BYTES:
                return {"raw": {"type": block.type, "data": bytes(block.view)}}
            attachments.append(block.view)
            return {"raw": {"type": block.type, "attachment": len(attachments)}}

        body = {**fields, "options": {"communicator": communicator, "encoding": _ENCODING_ATTACHED}}
        if isinstance(fields.get("data"), Block):
            body["data"] = data_of(fields["data"])
        if "blocks" in fields:
            body["blocks"] = [data_of(block) for block in fields["blocks"]]
        call = Call(self, name, into)
        call.id = next(self._ids)
        request = SessionRequest(id=call.id, attachments=[len(view) for view in attachments], **{name: body})
        if parent := _traceparent():
            request.headers.add(name="traceparent", value=parent)
        may_be_large = into is None or any(len(view) >= ATTACHED_FROM_BYTES for view in into)
        with self._changed:
            if self.ending:
                raise MpiError(self.ending)
            self._calls[call.id] = call
            call.file = self._files.take() if attachments or may_be_large else None
        if call.file:
            call.file.write(attachments)
            request.memory_file.MergeFrom(call.file.message)
        self._post(request, () if call.file else attachments)
        return call

    def cancel(self, call: Call) -> None:
        self._post(SessionRequest(id=call.id, cancel={}))

    def wait_until(self, is_over: Callable[[], bool]) -> None:
        with self._changed:
            if self._changed.wait_for(is_over, _REPORT_SECONDS):
                return
            thread = threading.current_thread()
            self._waiting_threads[thread] = is_over
            reported = None
            try:
                while not is_over():
                    report = {"answers": self._answers, "may_wake": not self._is_blocked()}
                    if report != reported:
                        reported = report
                        self._post(SessionRequest(waiting={**report, "site": _program_line()}))
                    self._changed.wait(_REPORT_SECONDS)
            except BaseException:
                # Such as KeyboardInterrupt, after which the program goes on without an answer.
                self._post(SessionRequest(waiting={}))
                raise
            finally:
                self._waiting_threads.pop(thread, None)

    def close(self) -> None:
        self.ending = self.ending or "MPI_ERR_OTHER: this rank has finalized: make every call before that"
        self._outgoing.put(None)
        self._stream.cancel()
        self._reader.join()
        self._channel.close()

    def _post(self, request: Message, attachments: Sequence[memoryview] = ()) -> None:
        self._outgoing.put(messages_of(request, attachments))

    def _is_blocked(self) -> bool:
        """Only an answer can make this process go on: no other thread runs, and it expects no signal."""
        waits = self._waiting_threads
        # The main thread stays in the list after its end.
        threads = [thread for thread in threading.enumerate() if thread not in self._own_threads and thread.is_alive()]
        return all(thread in waits and not waits[thread]() for thread in threads) and not _awaits_signal()

    def _read(self) -> None:
        cause = "it ended the session"
        try:
            for first in self._stream:
                answer = read_response(first, self._stream)
                call = self._calls[answer.id]
                call.take(answer, self._stream)
                with self._changed:
                    del self._calls[answer.id]
                    if call.file:
                        self._files.give_back(call.file)
                    call.is_done = True
                    self._answers += 1
                    self._changed.notify_all()
                # They would keep the caller's buffers alive until the next answer.
                del call, answer
        except Exception as error:
            cause = error.details() if isinstance(error, grpc.RpcError) else repr(error)
        with self._changed:
            lost = f"MPI_ERR_PROC_FAILED: lost the rank at {self._address}: {cause}"
            self.ending = self.ending or (cause if cause.startswith("MPI_ERR_") else lost)
            for call in self._calls.values():
                call.error, call.is_done = MpiError(self.ending), True
            self._changed.notify_all()
