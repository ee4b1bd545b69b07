import hashlib

import numpy as np
from prelude import MPI, finish, left, rank, right, show, size, world

field = np.zeros(size + 2)
win = MPI.Win.Create(field, field.itemsize, comm=world)
for step in range(2):
    field[-1] = 10 * rank + step
    win.Fence()
    win.Put(np.array([rank + 0.5 + step]), right, target=rank)
    win.Accumulate(np.array([rank + 1.0]), 0, target=[size, 1, MPI.DOUBLE])
    win.Put(np.ones(1), MPI.PROC_NULL)
    fetched = np.zeros(1)
    win.Get(fetched, left, target=size + 1)
    win.Fence()
    show("fence", field, fetched)
win.Free()


def count_and_swap(label: str, win: MPI.Win, dtype: str) -> None:
    """Every rank draws tickets from rank 0, and one rank wins a swap there."""
    one, ticket, tickets = np.ones(1, dtype), np.zeros(1, dtype), []
    for _ in range(5):
        win.Lock(0, MPI.LOCK_SHARED)
        win.Fetch_and_op(one, ticket, 0, 0, MPI.SUM)
        win.Unlock(0)
        tickets.append(ticket.item())
    win.Lock_all()
    win.Compare_and_swap(-one, np.zeros(1, dtype), ticket, 0, 1)
    win.Flush(0)
    win.Unlock_all()
    world.Barrier()
    both = np.zeros(2, dtype)
    win.Lock(0)
    win.Get_accumulate(np.zeros(2, dtype), both, 0, op=MPI.NO_OP)
    win.Unlock(0)
    show(label, sorted(world.allreduce(tickets)), sorted(world.allgather(ticket.item())), both)
    win.Free()


for dtype in "il":
    width = np.dtype(dtype).itemsize
    count_and_swap(f"typed {dtype}", MPI.Win.Create(None if rank else np.zeros(2, dtype), width, comm=world), dtype)
    win = MPI.Win.Allocate(0 if rank else 2 * width, width, comm=world)
    if rank == 0:
        win.Lock(0)
        np.frombuffer(win.tomemory(), dtype)[:] = 0
        win.Unlock(0)
    world.Barrier()
    count_and_swap(f"allocated {dtype}", win, dtype)

length = 700_000
win = MPI.Win.Allocate(8 * length, comm=world)
memory = np.frombuffer(win.tomemory(), "d")
memory[:] = np.arange(length) + rank
world.Barrier()
copy = np.empty(length)
win.Lock(right, MPI.LOCK_SHARED)
win.Get([copy, MPI.DOUBLE], right)
win.Unlock(right)
win.Fence()
memory[1] = -1
win.Put(np.array([-2.0]), right, target=16)
win.Accumulate(np.full(5000, rank + 0.25), 0, target=800, op=MPI.SUM)
win.Fence(MPI.MODE_NOSUCCEED)
show("bytes", memory[:4], memory[99:102], hashlib.sha1(copy).hexdigest(), hashlib.sha1(memory).hexdigest())
win.Free()

last = np.zeros(1, "i")
win = MPI.Win.Create(last, comm=world)
win.Lock(right)
win.Rput(np.array([rank + 1], "i"), right).Wait()
win.Unlock(right)
win.Free()
show("after free", last)
finish()
