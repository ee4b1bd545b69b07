"""The method of cli/bench/method.ts, for the peers in Python."""

import json
import statistics
import time
from collections.abc import Callable


def report(
    name: str,
    once: Callable[[], object],
    barrier: Callable[[], object],
    slowest: Callable[[float], float],
    rank: int,
    operations: int = 1,
) -> None:
    def time_batch(repetitions: int) -> float:
        barrier()
        start = time.perf_counter()
        for _ in range(repetitions):
            once()
        return slowest(time.perf_counter() - start)

    repetitions, spent = 1, 0.0
    while spent < 0.6:
        seconds = time_batch(repetitions)
        spent += seconds
        if seconds < 0.04:
            repetitions *= 2
    seconds = statistics.median(time_batch(repetitions) / repetitions for _ in range(9))
    if rank == 0:
        print(json.dumps({"case": name, "microseconds": seconds / operations * 1e6}), flush=True)
