"""On Linux, large arrays reach a rank on the same machine through a file in memory, and not through gRPC."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator, Sequence

from ._wire import SessionRequest

# Calls beyond this many at once use the stream.
_MOST_FILES = 16
# A file that has grown past this gives its memory back after the call.
_KEPT_BYTES = 32 * 2**20


class MemoryFile:
    def __init__(self) -> None:
        key = os.urandom(16).hex()
        self._descriptor = os.memfd_create(f"rankwire-{key}")
        fields = {"pid": os.getpid(), "descriptor": self._descriptor, "key": key}
        self.message = SessionRequest(memory_file=fields).memory_file
        self._mapped = memoryview(b"")

    def write(self, views: Sequence[memoryview]) -> None:
        for view, place in self._places(views):
            place[:] = view

    def read(self, views: Sequence[memoryview]) -> None:
        for view, place in self._places(views):
            view[:] = place

    def trim(self) -> None:
        if os.fstat(self._descriptor).st_size > _KEPT_BYTES:
            self._mapped = memoryview(b"")
            os.ftruncate(self._descriptor, 0)

    def _places(self, views: Sequence[memoryview]) -> Iterator[tuple[memoryview, memoryview]]:
        """Where each lies in the file. A mapping that is kept is faster to copy through than read and write."""
        size = sum(len(view) for view in views)
        if size > len(self._mapped):
            os.posix_fallocate(self._descriptor, 0, size)
            flags = mmap.MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0)
            self._mapped = memoryview(mmap.mmap(self._descriptor, size, flags))
        start = 0
        for view in views:
            yield view, self._mapped[start : start + len(view)]
            start += len(view)


class MemoryFiles:
    """Each serves one call at a time."""

    def __init__(self) -> None:
        self._free: list[MemoryFile] = []
        self._unmade = _MOST_FILES if hasattr(os, "memfd_create") else 0

    def take(self) -> MemoryFile | None:
        if self._free:
            return self._free.pop()
        if self._unmade == 0:
            return None
        self._unmade -= 1
        return MemoryFile()

    def give_back(self, file: MemoryFile) -> None:
        file.trim()
        self._free.append(file)

    def give_up(self) -> None:
        """The rank cannot reach them."""
        self._free.clear()
        self._unmade = 0
