"""What lets one program run under mpirun and under Rankwire, and print the same."""

import os
import sys
from typing import Any

if "RANKWIRE_ADDRESS" in os.environ:
    from rankwire import MPI
else:
    from mpi4py import MPI  # type: ignore[no-redef]

world = MPI.COMM_WORLD
rank, size = world.Get_rank(), world.Get_size()
left, right = (rank - 1) % size, (rank + 1) % size
lines: list[str] = []


def show(label: str, *values: Any) -> None:
    lines.append(f"{rank} {label}: {[value.tolist() if hasattr(value, 'tolist') else value for value in values]}\n")


def finish() -> None:
    """One rank prints, as mpirun may cut the lines of several."""
    everyone = world.gather("".join(lines))
    if rank == 0:
        sys.stdout.write("".join(everyone))
