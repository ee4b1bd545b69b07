"""The messages of rankwire.v1. They are built from descriptors, as generated code ties itself to a protobuf version."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, struct_pb2

# A protobuf message. Its class exists only at run time.
Message = Any

ATTACHED_FROM_BYTES = 32 * 2**10
_PIECE_BYTES = 2**19
# Field 5, length-delimited: `attached`, in both directions.
_ATTACHED_TAG = 5 << 3 | 2


def _session_classes() -> tuple[Any, Any]:
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(struct_pb2.DESCRIPTOR.serialized_pb)
    serialized = resources.files("rankwire").joinpath("rank_service.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(serialized).file:
        pool.Add(file)
    # protobuf 4.22 added the function, and protobuf 6 dropped the method.
    class_of = getattr(message_factory, "GetMessageClass", None) or message_factory.MessageFactory(pool).GetPrototype
    request, response = (pool.FindMessageTypeByName(f"rankwire.v1.Session{kind}") for kind in ("Request", "Response"))
    return class_of(request), class_of(response)


SessionRequest, SessionResponse = _session_classes()


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def messages_of(request: Message, attachments: Sequence[memoryview]) -> Iterator[bytes]:
    """The messages that carry a request. An attachment is copied one piece at a time, as gRPC asks for it."""
    whole = request.SerializeToString()
    if len(whole) <= _PIECE_BYTES:
        yield whole
    else:
        for start in range(0, len(whole), _PIECE_BYTES):
            chunk = {"total_bytes": len(whole), "data": whole[start : start + _PIECE_BYTES]}
            yield SessionRequest(id=request.id, chunk=chunk).SerializeToString()
    for attachment in attachments:
        for start in range(0, len(attachment), _PIECE_BYTES):
            piece = attachment[start : start + _PIECE_BYTES]
            yield b"".join((bytes([_ATTACHED_TAG]), _varint(len(piece)), piece))


def read_response(first: bytes, messages: Iterator[bytes]) -> Message:
    """The response that begins with `first`, and goes on in `messages` if it is cut into chunks."""
    response = SessionResponse.FromString(first)
    if not response.HasField("chunk"):
        return response
    whole = bytearray(response.chunk.data)
    while len(whole) < response.chunk.total_bytes:
        whole += SessionResponse.FromString(next(messages)).chunk.data
    return SessionResponse.FromString(bytes(whole))


def read_attachment(messages: Iterator[bytes], into: memoryview) -> None:
    """Each message is a tag, a length and the bytes. Parsing it as protobuf would copy them twice more."""
    filled = 0
    while filled < len(into):
        message = memoryview(next(messages))
        start = 2
        while message[start - 1] >= 0x80:
            start += 1
        end = filled + len(message) - start
        into[filled:end] = message[start:]
        filled = end
