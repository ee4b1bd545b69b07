"""examples/conjugate-gradients.ts in mpi4py: the same matrix, partition, exchange and stopping rule.

Usage: conjugate-gradients.py GRID numpy|scipy, where the second argument says what multiplies the sparse rows.
"""

import sys

import numpy as np
from mpi4py import MPI

TOLERANCE = 1e-8

world = MPI.COMM_WORLD
grid = int(sys.argv[1])
order = grid * grid
bounds = np.array([rank * (order // world.size) + min(rank, order % world.size) for rank in range(world.size + 1)])
start, end = bounds[world.rank], bounds[world.rank + 1]
length = end - start

rows = np.arange(start, end)
left, right = np.where(rows % grid > 0, rows - 1, -1), np.where((rows + 1) % grid > 0, rows + 1, -1)
stencil = np.stack([rows - grid, left, rows, right, rows + grid], axis=1)
inside = (stencil >= 0) & (stencil < order)
starts = np.concatenate([[0], np.cumsum(inside.sum(axis=1))])
columns = stencil[inside]
values = np.where(stencil == rows[:, None], 4.0, -1.0)[inside]

is_own = (columns >= start) & (columns < end)
foreign = np.unique(columns[~is_own])
wanted = np.split(foreign, np.searchsorted(foreign, bounds[1:-1]))
owed = world.alltoall(wanted)
sources, destinations = ([rank for rank, part in enumerate(parts) if len(part)] for parts in (wanted, owed))
graph = world.Create_dist_graph_adjacent(sources, destinations)
columns = np.where(is_own, columns - start, length + np.searchsorted(foreign, columns))
vector = np.zeros(length + len(foreign))
picks = np.concatenate(owed) - start
send_counts = [len(owed[rank]) for rank in destinations]
incoming = [vector[length:], [len(wanted[rank]) for rank in sources]]

matrix = None
if sys.argv[2] == "scipy":
    from scipy.sparse import csr_matrix

    matrix = csr_matrix((values, columns, starts), shape=(length, len(vector)))


def multiply() -> np.ndarray:
    graph.Neighbor_alltoallv([vector[picks], send_counts], incoming)
    return np.add.reduceat(values * vector[columns], starts[:-1]) if matrix is None else matrix @ vector


def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = np.array([a @ b])
    world.Allreduce(MPI.IN_PLACE, total)
    return total[0]


direction = vector[:length]
known = 1 + (rows % 7) / 7
x = np.zeros(length)
direction[:] = known
residual = multiply()
direction[:] = residual

squared = dot(residual, residual)
began = MPI.Wtime()
goal = TOLERANCE**2 * squared
iterations = 0
while squared > goal:
    product = multiply()
    step = squared / dot(direction, product)
    x += step * direction
    product *= step
    residual -= product
    following = dot(residual, residual)
    direction *= following / squared
    direction += residual
    squared = following
    iterations += 1
seconds = MPI.Wtime() - began

error = world.reduce(np.abs(x - known).max(), MPI.MAX)
if world.rank == 0:
    print(f"{iterations} iterations, largest error {error:.2e}\nsolved in {seconds:.3f} s")
