"""An allreduce of float64 values, on mpi4py or on Rankwire's Python package. Arguments: allreduce:BYTES ..."""

import functools
import os
import sys

import numpy as np
from method import report

if "RANKWIRE_ADDRESS" in os.environ:
    from rankwire import MPI
else:
    from mpi4py import MPI  # type: ignore[no-redef]

world = MPI.COMM_WORLD
for name in sys.argv[1:]:
    values = np.ones(int(name.split(":")[1]) // 8)
    once = functools.partial(world.Allreduce, values, np.empty_like(values))
    report(name, once, world.Barrier, lambda time: world.allreduce(time, MPI.MAX), world.rank)
