"""The alltoall of small objects, on mpi4py. Arguments: objects:COUNT ..."""

import sys

from method import report
from mpi4py import MPI

world = MPI.COMM_WORLD
for name in sys.argv[1:]:
    each = -(-int(name.split(":")[1]) // world.size)
    blocks = [[{"id": id, "name": f"item {id}", "weight": id / 3} for id in range(each)] for _ in range(world.size)]
    report(name, lambda: world.alltoall(blocks), world.Barrier, lambda time: world.allreduce(time, MPI.MAX), world.rank)
