"""Objects travel as pickles, in arrays of bytes. What a rank in another language sends becomes its nearest object."""

from __future__ import annotations

import array
import pickle
from typing import Any

from ._datatypes import BYTE, WIRE_TYPES
from ._errors import MpiError
from ._link import Block, Call
from ._wire import Message

_CODES = {wire_type: code for code, wire_type in WIRE_TYPES.items()}


def pickled(value: object) -> Block:
    return Block(BYTE.wire_type, memoryview(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))


def objects_in(call: Call) -> list[Any]:
    return [
        pickle.loads(call.bytes_of(data.raw)) if data.raw.type == BYTE.wire_type else _from_data(data, call)
        for data in call.data
    ]


def object_in(call: Call) -> Any:
    return objects_in(call)[0] if call.data else None


def _from_data(data: Message, call: Call) -> Any:
    kind = data.WhichOneof("kind")
    if kind == "raw":
        return _array_of(_CODES[data.raw.type], call.bytes_of(data.raw))
    if kind == "record":
        return {field.name: _from_data(field.data, call) for field in data.record.fields}
    if kind == "tuple":
        return [_from_data(item, call) for item in data.tuple.items]
    if kind == "bigint":
        return int(data.bigint)
    if kind == "opaque":
        raise MpiError("MPI_ERR_TYPE: a TypeScript rank sent a value, such as a Map, that only TypeScript can read")
    return _from_json(data.value)


def _from_json(value: Message) -> Any:
    kind = value.WhichOneof("kind")
    if kind == "struct_value":
        return {name: _from_json(part) for name, part in value.struct_value.fields.items()}
    if kind == "list_value":
        return [_from_json(item) for item in value.list_value.values]
    # As json.loads would read it.
    if kind == "number_value" and value.number_value.is_integer() and abs(value.number_value) < 2**53:
        return int(value.number_value)
    return None if kind in (None, "null_value") else getattr(value, kind)


def _array_of(code: str, view: memoryview) -> Any:
    try:
        import numpy
    except ImportError:
        return array.array(code, bytes(view))
    return numpy.frombuffer(view, code).copy()
