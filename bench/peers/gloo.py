"""The cases that Gloo offers, on two ranks. Arguments: KIND:AMOUNT ..."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable

import torch
import torch.distributed as dist
from method import report


def workload(rank: int, kind: str, amount: int) -> Callable[[], object] | None:
    peer = 1 - rank
    if kind == "pingpong":
        data, into = torch.ones(amount, dtype=torch.uint8), torch.zeros(amount, dtype=torch.uint8)
        if rank == 0:
            return lambda: (dist.send(data, peer), dist.recv(into, peer))
        return lambda: (dist.recv(into, peer), dist.send(data, peer))
    if kind == "burst":
        arrays = [torch.zeros(8, dtype=torch.uint8) for _ in range(amount)]
        start, reply = (dist.isend, dist.recv) if rank == 0 else (dist.irecv, dist.send)
        return lambda: (
            [request.wait() for request in [start(array, peer) for array in arrays]],
            reply(arrays[0], peer),
        )
    if kind == "barrier":
        return dist.barrier
    if kind == "allreduce":
        # Gloo reduces only in place, so zeros keep the values finite.
        data = torch.zeros((amount + 7) // 8, dtype=torch.float64)
        return lambda: dist.all_reduce(data)
    if kind == "alltoall":
        data, into = torch.ones(2 * amount, dtype=torch.uint8), torch.zeros(2 * amount, dtype=torch.uint8)
        return lambda: dist.all_to_all_single(into, data)
    return None


def slowest(seconds: float) -> float:
    times = torch.tensor([seconds], dtype=torch.float64)
    dist.all_reduce(times, dist.ReduceOp.MAX)
    return times.item()


with tempfile.TemporaryDirectory() as folder:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    child = os.fork()
    rank = 0 if child else 1
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=f"file://{folder}/store", rank=rank, world_size=2)
    for name in sys.argv[1:]:
        kind, amount = name.split(":")
        once = workload(rank, kind, int(amount))
        if once:
            report(name, once, dist.barrier, slowest, rank, 2 if kind == "pingpong" else 1)
    dist.barrier()
    if not child:
        os._exit(0)
    os.waitpid(child, 0)
