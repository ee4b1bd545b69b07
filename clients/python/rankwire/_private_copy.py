"""The memory of a window in this process. The public copy, which operations reach, is in the window service."""

from __future__ import annotations

from typing import Any

from ._datatypes import Datatype
from ._link import Block, Call

_BLOCK_BYTES = 32 * 2**10


class PrivateCopy:
    def __init__(self, memory: memoryview, datatype: Datatype) -> None:
        self.memory = memory
        self._datatype = datatype
        # What the rank knows of it.
        self._shadow = bytearray(memory)

    def take_stores(self) -> dict[str, Any]:
        """The fields of a Sync request: the pieces in which the program has stored since the last one."""
        runs: list[list[int]] = []
        for start in range(0, len(self.memory), _BLOCK_BYTES):
            block = self.memory[start : start + _BLOCK_BYTES]
            if self._shadow.startswith(block, start):
                continue
            self._shadow[start : start + len(block)] = block
            if runs and runs[-1][1] == start:
                runs[-1][1] += len(block)
            else:
                runs.append([start, start + len(block)])
        return {
            "blocks": [Block(self._datatype.wire_type, self.memory[start:end]) for start, end in runs],
            "offsets": [start // self._datatype.size for start, _ in runs],
        }

    def refresh(self, call: Call) -> None:
        """Takes in the changes that a Sync or a FreeWindow answers with."""
        for offset, data in zip(call.wait().offsets, call.data):
            piece = call.bytes_of(data.raw)
            place = slice(offset * self._datatype.size, offset * self._datatype.size + len(piece))
            self.memory[place] = self._shadow[place] = piece
