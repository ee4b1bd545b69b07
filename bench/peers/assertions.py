"""The epochs of sections/assertions-ranks.ts, on mpi4py. Arguments: ASSERTION:off or ASSERTION:on ..."""

import sys
from array import array

import mpi4py
from method import report

# Open MPI's windows over TCP refuse mpi4py's default level.
mpi4py.rc.thread_level = "single"
from mpi4py import MPI

world = MPI.COMM_WORLD
info = MPI.Info.Create()
info.Set("no_locks", "true")
one = array("d", [1])
for name in sys.argv[1:]:
    assertion, state = name.split(":")
    asserted = getattr(MPI, f"MODE_{assertion.upper()}") if state == "on" else 0
    is_at_opening = assertion in ("noPrecede", "noPut")
    part = array("d", [0]) * (1 if is_at_opening else 2**20)
    window = MPI.Win.Create(part, 8, info, world)

    def epoch() -> None:
        window.Fence(asserted if is_at_opening else 0)
        if assertion == "noPut":
            window.Get(one, world.rank)
        else:
            window.Put(one, (world.rank + 1) % world.size)
        window.Fence(0 if is_at_opening else asserted)

    report(name, epoch, world.Barrier, lambda time: world.allreduce(time, MPI.MAX), world.rank)
    window.Free()
