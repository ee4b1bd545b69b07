"""Milliseconds for trivial items on MPIPoolExecutor, at its best chunk size. Argument: the number of items."""

import statistics
import sys
import time

from mpi4py.futures import MPIPoolExecutor


def double(item: int) -> int:
    return 2 * item


def milliseconds(pool: MPIPoolExecutor, count: int, chunksize: int) -> float:
    start = time.perf_counter()
    total = sum(pool.map(double, range(count), chunksize=chunksize))
    assert total == count * (count - 1)
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    with MPIPoolExecutor() as executor:
        items = int(sys.argv[1])
        sizes = (100, 1000, 3000, 10_000, 34_000)
        print(min(statistics.median(milliseconds(executor, items, size) for _ in range(9)) for size in sizes))
