"""The cases of sections/files-ranks.ts, on mpi4py. Arguments: FOLDER CALL:LAYOUT ..."""

import json
import statistics
import sys
from pathlib import Path

import numpy as np
from mpi4py import MPI

SHAPES = {"square": (4096, 8192), "narrow": (2**22, 8)}
REPETITIONS = 3

world = MPI.COMM_WORLD
path = Path(sys.argv[1]) / "open-mpi.bin"


def access(call: str, box: MPI.Datatype, block: np.ndarray) -> None:
    """Like writeArray, "replace" writes a second file, syncs it and renames it."""
    target = path.with_suffix(".partial") if call == "replace" else path
    mode = MPI.MODE_RDONLY if call == "read" else MPI.MODE_CREATE | MPI.MODE_WRONLY
    file = MPI.File.Open(world, str(target), mode)
    file.Set_view(0, MPI.DOUBLE, box)
    if call == "read":
        file.Read_all(block)
    else:
        file.Write_all(block)
    if call == "replace":
        file.Sync()
    file.Close()
    if call == "replace" and world.rank == 0:
        target.replace(path)


def measure(name: str) -> float:
    call, layout = name.split(":")
    shape = SHAPES[layout]
    subshape = [length // 2 for length in shape]
    start = [(world.rank >> 1) * subshape[0], (world.rank & 1) * subshape[1]]
    block = np.full(subshape, float(world.rank))
    box = MPI.DOUBLE.Create_subarray(shape, subshape, start).Commit()
    starts_afresh = call in ("write", "array")
    if not starts_afresh:
        access("replace", box, block)
    times = []
    for _ in range(REPETITIONS):
        if starts_afresh and world.rank == 0:
            path.unlink(missing_ok=True)
        world.Barrier()
        began = MPI.Wtime()
        access(call, box, block)
        times.append(world.allreduce(MPI.Wtime() - began, MPI.MAX))
    return statistics.median(times)


for case in sys.argv[2:]:
    seconds = measure(case)
    if world.rank == 0:
        print(json.dumps({"case": case, "microseconds": seconds * 1e6}), flush=True)
if world.rank == 0:
    path.unlink()
