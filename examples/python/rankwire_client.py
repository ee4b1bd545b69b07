"""A small Rankwire client on grpcio. docs/grpc.md says how to generate the stubs that it imports."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import grpc
import numpy as np
from numpy.typing import ArrayLike, NDArray
from rankwire.v1 import collectives_pb2, communicators_pb2, data_pb2, options_pb2, rank_service_pb2_grpc, session_pb2

CHUNK_BYTES = 2**20


class MpiError(Exception):
    """A failed call. `mpi_class` is such as "MPI_ERR_NOT_SAME"."""

    def __init__(self, mpi_class: str, message: str) -> None:
        super().__init__(message)
        self.mpi_class = mpi_class


def to_data(array: NDArray[Any]) -> data_pb2.Data:
    element_type = data_pb2.ElementType.Value(f"ELEMENT_TYPE_{array.dtype.name.upper()}")
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return data_pb2.Data(raw=data_pb2.RawArray(type=element_type, data=little_endian.tobytes()))


def from_data(data: data_pb2.Data) -> NDArray[Any]:
    name = data_pb2.ElementType.Name(data.raw.type).removeprefix("ELEMENT_TYPE_").lower()
    return np.frombuffer(data.raw.data, np.dtype(name).newbyteorder("<")).copy()


def chunks_of(request: session_pb2.SessionRequest) -> Iterator[session_pb2.SessionRequest]:
    whole = request.SerializeToString()
    for start in range(0, len(whole), CHUNK_BYTES):
        chunk = session_pb2.Chunk(total_bytes=len(whole), data=whole[start : start + CHUNK_BYTES])
        yield session_pb2.SessionRequest(id=request.id, chunk=chunk)


def only_response(stream: Iterable[session_pb2.SessionResponse]) -> session_pb2.SessionResponse:
    messages = list(stream)
    if not messages[0].HasField("chunk"):
        return messages[0]
    return session_pb2.SessionResponse.FromString(b"".join(message.chunk.data for message in messages))


class Rank:
    """Drives one rank. Its calls are refused once the world has formed anew: make a new Rank then."""

    def __init__(self, address: str, token: str, connect_seconds: float = 60) -> None:
        channel = grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)])
        self.stub = rank_service_pb2_grpc.RankServiceStub(channel)
        self.metadata = [("authorization", f"Bearer {token}")]
        request = communicators_pb2.InfoRequest()
        self.info = self.stub.Info(request, metadata=self.metadata, timeout=connect_seconds, wait_for_ready=True)
        self.rank, self.size = self.info.rank, self.info.size

    def allreduce(
        self,
        array: ArrayLike,
        op: str = "sum",
        label: str = "",
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> NDArray[Any]:
        """MPI_Allreduce on an array of any shape and size. After a timeout, repeat it with its `request_id`."""
        array = np.asarray(array)
        options = options_pb2.CallOptions(
            label=label, request_id=request_id or uuid.uuid4().hex, generation=self.info.generation
        )
        call = collectives_pb2.AllreduceRequest(data=to_data(array), op=f"OP_{op.upper()}", options=options)
        # A session carries any size. Below 4 MiB, self.stub.Allreduce(call, ...) would do as well.
        chunks = chunks_of(session_pb2.SessionRequest(allreduce=call))
        response = only_response(self.stub.Session(chunks, metadata=self.metadata, timeout=timeout))
        if response.HasField("error"):
            raise MpiError(response.error.mpi_class, response.error.message)
        return from_data(response.allreduce.data).reshape(array.shape)
