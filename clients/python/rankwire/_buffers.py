"""mpi4py's buffer specifications: a buffer alone, or a list of it with a count, a displacement and a datatype."""

from __future__ import annotations

import itertools
import operator
import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._datatypes import BYTE, Datatype, datatype_of
from ._errors import MpiError
from ._link import Block

# A buffer, or a list that starts with one.
BufSpec = Any


class _InPlace:
    def __repr__(self) -> str:
        return "MPI.IN_PLACE"


IN_PLACE = _InPlace()


class Buffer(NamedTuple):
    """The bytes that a specification selects."""

    view: memoryview
    datatype: Datatype

    @property
    def block(self) -> Block:
        return Block(self.datatype.wire_type, self.view)

    @property
    def wire_count(self) -> int:
        """In the rank's elements, of which a complex number is two."""
        return len(self.view) // self.datatype.size * (2 if self.datatype.is_complex else 1)

    def part(self, start: int, count: int) -> Buffer:
        size = self.datatype.size
        if start < 0 or count < 0 or (count > 0 and (start + count) * size > len(self.view)):
            whole = f"a buffer of {len(self.view) // size} {self.datatype.name}"
            raise MpiError(f"MPI_ERR_COUNT: {count} elements from {start} do not lie within {whole}")
        return Buffer(self.view[start * size : (start + count) * size], self.datatype)


class Vector(NamedTuple):
    """One part of a buffer for each rank."""

    whole: Buffer
    parts: list[Buffer]
    # All parts in one, if they follow each other with no gaps.
    joined: Buffer | None

    @property
    def wire_counts(self) -> list[int]:
        return [part.wire_count for part in self.parts]

    def packed(self) -> Buffer:
        return self.joined or Buffer(memoryview(b"".join(part.view for part in self.parts)), self.whole.datatype)


def bytes_of(buffer: Any, *, writable: bool) -> memoryview:
    try:
        view = pickle.PickleBuffer(buffer).raw()
    except TypeError:
        raise TypeError(f"{type(buffer).__name__} is no buffer: for objects, use the lower-case method") from None
    except BufferError:
        raise ValueError("the buffer is not contiguous: pass a copy, as from numpy.ascontiguousarray") from None
    if writable and view.readonly:
        raise BufferError("the buffer is read-only, so nothing can be received into it")
    return view


def _parse(spec: BufSpec, writable: bool, pair_types: tuple[type[Sequence[Any]], ...]) -> tuple[Buffer, Any, Any]:
    """Gives the whole buffer, and the count and the displacement as they were given."""
    if spec is IN_PLACE:
        raise MpiError("MPI_ERR_BUFFER: MPI.IN_PLACE cannot stand for this buffer")
    buffer, *rest = spec if isinstance(spec, (list, tuple)) and spec else (spec,)
    datatype = count = displacement = None
    if len(rest) > 3:
        raise ValueError("a buffer specification has at most 4 items: buffer, count, displacement and datatype")
    if len(rest) > 1 or (rest and isinstance(rest[0], (Datatype, str))):
        datatype = rest.pop()
    if len(rest) == 2:
        count, displacement = rest
    elif rest:
        count, displacement = rest[0] if isinstance(rest[0], pair_types) else (rest[0], None)
    if buffer is None:
        return Buffer(memoryview(bytearray()), datatype_of(datatype or BYTE)), count, displacement
    view = bytes_of(buffer, writable=writable)
    return Buffer(view, datatype_of(datatype or memoryview(buffer).format)), count, displacement


def _length(whole: Buffer, blocks: int = 1) -> int:
    length, rest = divmod(len(whole.view), whole.datatype.size * blocks)
    if rest:
        what = whole.datatype.name if blocks == 1 else f"{blocks} equal blocks of {whole.datatype.name}"
        raise ValueError(f"a buffer of {len(whole.view)} bytes does not divide into {what}: give a count")
    return length


def buffer_of(spec: BufSpec, *, writable: bool = False, blocks: int = 1) -> Buffer:
    """With `blocks`, as for a gather, the count is that of one block."""
    whole, count, displacement = _parse(spec, writable, (tuple, list))
    start = operator.index(displacement or 0)
    if count is None:
        count = _length(whole.part(start, _length(whole) - start), blocks)
    return whole.part(start, operator.index(count) * blocks)


def blocks_of(spec: BufSpec, size: int, *, writable: bool = False) -> list[Buffer]:
    whole = buffer_of(spec, writable=writable, blocks=size)
    count = _length(whole, size)
    return [whole.part(rank * count, count) for rank in range(size)]


def _for_each_rank(given: Any, size: int, what: str) -> list[int]:
    numbers = [operator.index(number) for number in given]
    if len(numbers) != size:
        raise ValueError(f"{len(numbers)} {what} were given for {size} ranks")
    return numbers


def vector_of(spec: BufSpec, size: int, *, writable: bool = False) -> Vector:
    whole, counts, displacements = _parse(spec, writable, (tuple,))
    if counts is None:
        each, extra = divmod(_length(whole), size)
        counts = [each + (rank < extra) for rank in range(size)]
    counts = _for_each_rank(counts if hasattr(counts, "__len__") else [counts] * size, size, "counts")
    gapless = [0, *itertools.accumulate(counts[:-1])]
    if displacements is None:
        displacements = gapless
    elif not hasattr(displacements, "__len__"):
        displacements = [rank * displacements for rank in range(size)]
    starts = _for_each_rank(displacements, size, "displacements")
    parts = [whole.part(start, count) for start, count in zip(starts, counts)]
    return Vector(whole, parts, whole.part(0, sum(counts)) if starts == gapless else None)


def typed_blocks_of(spec: BufSpec, size: int, *, writable: bool = False) -> list[Buffer]:
    """For Alltoallw: a datatype for each rank, and displacements in bytes."""
    buffer, *layout, datatypes = spec
    view = bytes_of(buffer, writable=writable)
    types = [datatype_of(datatype) for datatype in datatypes]
    counts, displacements = layout[0] if len(layout) == 1 else layout or (None, None)
    counts = _for_each_rank([1] * size if counts is None else counts, size, "counts")
    if displacements is None:
        displacements = [0, *itertools.accumulate(count * each.size for count, each in zip(counts, types[:-1]))]
    starts: Sequence[int] = _for_each_rank(displacements, size, "displacements")
    return [Buffer(view[starts[rank] :], types[rank]).part(0, counts[rank]) for rank in range(size)]
