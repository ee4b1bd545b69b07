import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
from prelude import MPI, finish, rank, show, size, world

root = size - 1
is_root = rank == root

show("bcast", world.bcast({"key": (1, 2.5)} if is_root else None, root=root))
show("gather", world.gather((rank, "x" * rank), root), world.allgather(None if rank else 0))
show("scatter", world.scatter([[each] * each for each in range(size)] if is_root else None, root))
show("alltoall", world.alltoall([f"{rank} to {each}" for each in range(size)]))
show("lists", world.reduce([rank], root=root), world.allreduce([rank]), world.scan([rank]), world.exscan([rank]))
for name in ["SUM", "PROD", "MIN", "MAX", "LAND", "LOR", "LXOR", "BAND", "BOR", "BXOR"]:
    result = np.zeros(3, "i")
    world.Allreduce(np.array([rank + 2, -rank, 7], "i"), result, getattr(MPI, name))
    show(name, result, world.allreduce(rank + 2, op=getattr(MPI, name)))
show("located", world.allreduce((rank % 2, rank), MPI.MINLOC), world.allreduce((rank % 2, rank), MPI.MAXLOC))
show("function", world.allreduce(str(rank), op=lambda first, second: f"{first}{second}"))

for dtype in ["b", "B", "h", "H", "I", "l", "L", "f", "d", "F", "D"]:
    values = (np.arange(3) + rank).astype(dtype) * np.array(1j if dtype in "FD" else 1, dtype)
    world.Allreduce(MPI.IN_PLACE, values)
    show(f"in place {dtype}", values)
for dtype in "FD":
    factors = np.array([rank + 1j, 2 - 3j], dtype)
    world.Scan(MPI.IN_PLACE, factors, MPI.PROD)
    show(f"product {dtype}", factors)
flags = np.array([True, rank == 0, False])
world.Allreduce(MPI.IN_PLACE, flags, MPI.LOR)
show("flags", flags)


def append_digit(first: Any, second: Any, datatype: MPI.Datatype) -> None:
    """Associative, and not commutative: each element is a number and a power of ten."""
    first, second = np.frombuffer(first, "l"), np.frombuffer(second, "l")
    second[:] = [first[0] * second[1] + second[0], first[1] * second[1]]


digits = MPI.Op.Create(append_digit, commute=False)
for name in ["Reduce", "Allreduce", "Scan", "Exscan"]:
    result = np.zeros(2, "l")
    getattr(world, name)(np.array([rank + 1, 10], "l"), result, digits)
    show(f"own operator {name}", result if rank > 0 or name != "Exscan" else None)
digits.Free()

counts = [each + 1 for each in range(size)]
gapped = [2 * sum(counts[:each]) + 1 for each in range(size)]
total = sum(counts)


def blocking(name: str, *arguments: Any) -> None:
    getattr(world, name)(*arguments)


def non_blocking(name: str, *arguments: Any) -> None:
    getattr(world, f"I{name.lower()}")(*arguments).Wait()


def mine(length: int) -> np.ndarray:
    return np.arange(length, dtype="d") + 100 * rank


for call in (blocking, non_blocking):

    def check(
        name: str,
        sent: Any,
        length: int,
        spec: Callable[..., Any] = lambda buffer: buffer,
        *rest: Any,
        start: Callable[[int], Any] = np.zeros,
        call: Callable[..., None] = call,
    ) -> None:
        received = start(length)
        call(name, sent, spec(received), *rest)
        show(f"{call.__name__} {name}", received if name != "Exscan" or rank > 0 else None)

    call("Barrier")
    shared = mine(3)
    call("Bcast", shared, root)
    show("Bcast", shared)
    check("Gather", mine(2), 2 * size, lambda buffer: buffer if is_root else None, root)
    check("Gather", MPI.IN_PLACE if is_root else mine(2), 2 * size, lambda buffer: [buffer, 2], root, start=mine)
    check("Allgather", mine(2), 2 * size)
    check("Allgather", MPI.IN_PLACE, 2 * size, start=mine)
    check("Scatter", mine(2 * size) if is_root else None, 2, lambda buffer: buffer, root)
    check("Scatter", mine(2 * size), 2, lambda buffer: MPI.IN_PLACE if is_root else buffer, root)
    check("Alltoall", mine(2 * size), 2 * size)
    check("Alltoall", MPI.IN_PLACE, 2 * size, start=mine)
    check("Gatherv", mine(rank + 1), total, lambda buffer: (buffer, counts), root)
    check("Gatherv", mine(rank + 1), 2 * total, lambda buffer: [buffer, counts, gapped, MPI.DOUBLE], root)
    check("Allgatherv", mine(rank + 1), 2 * total, lambda buffer: [buffer, (np.array(counts), gapped), MPI.DOUBLE])
    check("Allgatherv", MPI.IN_PLACE, total, lambda buffer: [buffer, counts, MPI.DOUBLE], start=mine)
    check("Allgatherv", mine(2 + (rank == 0)), 2 * size + 1)
    check("Scatterv", [mine(2 * total), counts, gapped, MPI.DOUBLE], rank + 1, lambda buffer: buffer, root)
    check("Alltoallv", [mine(2 * total), (counts, gapped)], size * (rank + 1), lambda buffer: [buffer, rank + 1])
    layout = ([1] * size, [8 * each for each in reversed(range(size))])
    types = [MPI.DOUBLE] * size
    check("Alltoallw", [mine(size), layout, types], size, lambda buffer, rest=(*layout, types): [buffer, *rest])
    check("Reduce", mine(2), 2, lambda buffer: buffer if is_root else None, MPI.MAX, root)
    check("Reduce", MPI.IN_PLACE if is_root else mine(2), 2, lambda buffer: buffer, MPI.SUM, root, start=mine)
    check("Allreduce", mine(0), 0)
    check("Scan", mine(2), 2)
    check("Exscan", mine(2), 2)
    check("Reduce_scatter", mine(total), rank + 1, lambda buffer: buffer, counts)
    check("Reduce_scatter_block", mine(2 * size), 2)

# An empty list makes an array of floats, beside the other ranks' integers.
for idle in (0, root):
    lengths = [0 if each == idle else 2 for each in range(size)]
    found = np.array([rank + 1] * lengths[rank])
    for name, sent, *rest in [("Gatherv", found, root), ("Allgatherv", found), ("Alltoallv", np.tile(found, size))]:
        joined = np.zeros(sum(lengths), "l")
        getattr(world, name)(sent, [joined, lengths], *rest)
        show(f"{name} with nothing from {idle}", joined)

large, gathered = np.arange(700_000.0) * (rank + 1), np.empty(700_000 * size)
summed = np.empty_like(large)
MPI.Request.Waitall([world.Iallreduce(large, summed), world.Iallgather(large, gathered)])
world.Bcast(large, root)
show("large", *(hashlib.sha1(each).hexdigest() for each in (summed, gathered, large)))
huge = np.arange(4_500_000.0) + rank
for length in (len(huge), 5000, len(huge)):
    world.Allreduce(MPI.IN_PLACE, huge[:length])
show("huge", hashlib.sha1(huge).hexdigest())
finish()
