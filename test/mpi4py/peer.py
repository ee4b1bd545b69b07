"""Runs FOLDER/cases.json under Open MPI, and writes each rank's results in hex to FOLDER/peer-RANK.json."""

import json
import sys

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size


def run(case: dict) -> object:
    dtype = np.dtype(case["type"].removesuffix("Array").removeprefix("Big").replace("Clamped", "").lower())
    data = np.frombuffer(bytes.fromhex(case["inputs"][rank]), dtype).copy()
    call, root = case["call"], case["root"]
    # counts[i][j] elements go from rank i to rank j.
    sent = case["counts"][rank]
    received = [row[rank] for row in case["counts"]]
    shares = case["counts"][0]

    def empty(length: int) -> np.ndarray:
        return np.zeros(length, dtype)

    if "op" in case:
        op = getattr(MPI, case["op"].upper())
        if case["op"].endswith("loc"):
            data = np.array(
                [(value, rank) for value in data], np.dtype([("value", dtype), ("index", "i4")], align=True)
            )
        out = np.zeros(shares[rank] if call == "reduceScatter" else len(data), data.dtype)
        if data.dtype.names:
            pair = {
                "float32": MPI.FLOAT_INT,
                "float64": MPI.DOUBLE_INT,
                "int16": MPI.SHORT_INT,
                "int32": MPI.INT_INT,
                "int64": MPI.LONG_INT,
            }[dtype.name]
            source, target = [data, pair], [out, pair]
        else:
            source, target = data, out
        if call == "reduce":
            world.Reduce(source, target, op, root)
        elif call == "reduceScatter":
            world.Reduce_scatter(source, target, shares, op)
        else:
            getattr(world, call.capitalize())(source, target, op)
        if (call == "reduce" and rank != root) or (call == "exscan" and rank == 0):
            return []
        return [out["value"], out["index"]] if out.dtype.names else [out]

    block = len(data) // size
    if call == "barrier":
        world.Barrier()
        return []
    if call == "bcast":
        world.Bcast(data, root)
        return [data]
    if call in ("gather", "allgather"):
        out = empty(size * len(data))
        world.Gather(data, out, root) if call == "gather" else world.Allgather(data, out)
    elif call in ("gatherv", "allgatherv"):
        out, own = empty(sum(shares)), data[: shares[rank]]
        world.Gatherv(own, [out, shares], root) if call == "gatherv" else world.Allgatherv(own, [out, shares])
    elif call == "scatter":
        world.Scatter(data, out := empty(block), root)
    elif call == "scatterv":
        world.Scatterv([data, shares], out := empty(shares[rank]), root)
    elif call == "alltoall":
        world.Alltoall(data, out := empty(len(data)))
    elif call == "alltoallv":
        world.Alltoallv([data, sent], [out := empty(sum(received)), received])
    elif call == "alltoallw":
        # Column r of a matrix with one column a rank goes to rank r.
        element = MPI._typedict[dtype.char]
        column = element.Create_vector(block, 1, size).Commit()
        starts = [peer * dtype.itemsize for peer in range(size)]
        out = empty(len(data))
        world.Alltoallw(
            [data, [1] * size, starts, [column] * size],
            [out, [block] * size, [block * start for start in starts], [element] * size],
        )
    return [] if call.startswith("gather") and rank != root else [out]


folder = sys.argv[1]
with open(f"{folder}/cases.json") as file:
    results = ["".join(part.tobytes().hex() for part in run(case)) for case in json.load(file)]
with open(f"{folder}/peer-{rank}.json", "w") as file:
    json.dump(results, file)
