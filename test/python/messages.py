import array
import hashlib
from fractions import Fraction

import numpy as np
from prelude import MPI, finish, left, rank, right, show, size, world

status = MPI.Status()


def seen(datatype: MPI.Datatype = MPI.BYTE) -> tuple[int, int, int]:
    return status.Get_source(), status.tag, status.Get_count(datatype)


request = world.isend({"from": rank, "third": Fraction(1, 3), "set": {1, 2}}, dest=right, tag=11)
show("object", world.recv(source=MPI.ANY_SOURCE, tag=MPI.ANY_TAG, status=status), status.source, status.tag)
request.wait()
show("ended request", bool(request), request == MPI.REQUEST_NULL)
world.Barrier()
show("sendrecv", world.sendrecv(None if rank else "first", right, source=left))

for dtype in ["b", "B", "h", "H", "i", "I", "l", "L", "q", "f", "d", "F", "D", "?"]:
    sent, received = (np.arange(4) * 3 + rank).astype(dtype), np.zeros(6, dtype)
    world.Sendrecv(sent, right, 5, received, left, 5, status)
    show(f"dtype {dtype}", received, seen())

source = np.arange(10.0) + 100 * rank
specs = {
    "datatype": lambda buffer: [buffer, MPI.DOUBLE],
    "count": lambda buffer: [buffer, 3],
    "count and datatype": lambda buffer: (buffer, 3, MPI.DOUBLE),
    "displacement": lambda buffer: [buffer, (3, 2), MPI.DOUBLE],
    "to the end": lambda buffer: [buffer, (None, 7), MPI.DOUBLE],
    "type code": lambda buffer: [buffer, "d"],
    "as bytes": lambda buffer: [buffer, 16, MPI.BYTE],
    "empty": lambda buffer: [buffer, 0, MPI.DOUBLE],
    "none": lambda buffer: [None, 0, MPI.DOUBLE],
}
for name, spec in specs.items():
    received = np.zeros(10)
    world.Sendrecv(spec(source), right, recvbuf=spec(received), source=left, status=status)
    show(name, received, seen(MPI.DOUBLE))

columns, text, numbers = np.zeros((2, 3), order="F"), bytearray(5), array.array("i", [0, 0])
requests = [world.Irecv(buffer, left, tag) for tag, buffer in enumerate([columns, text, numbers])]
for tag, buffer in enumerate([np.asfortranarray(source[:6].reshape(2, 3)), b"hello", array.array("i", [rank, -1])]):
    requests.append(world.Isend(buffer, right, tag))
statuses = []
MPI.Request.Waitall(requests, statuses)
show("other buffers", columns, text, numbers, [(each.source, each.tag, each.count) for each in statuses[:3]])

large = np.random.default_rng(rank).random(1_200_001)
world.Sendrecv_replace(large, right, source=left)
show("large buffer", hashlib.sha1(large).hexdigest())
show("large object", hashlib.sha1(world.sendrecv([large], right, source=left)[0]).hexdigest())

untouched = np.ones(2)
world.Sendrecv(source, MPI.PROC_NULL, recvbuf=untouched, source=MPI.PROC_NULL, status=status)
show("null", untouched, status.source == MPI.PROC_NULL, status.tag == MPI.ANY_TAG, world.recv(source=MPI.PROC_NULL))

show("nothing to probe", world.Iprobe(tag=77))
world.barrier()
request = world.Issend(np.arange(rank + 1, dtype="i"), right, 77)
while not world.Iprobe(left, 77):
    pass
world.Probe(MPI.ANY_SOURCE, MPI.ANY_TAG, status)
sized = np.empty(status.Get_count(MPI.INT), "i")
world.Recv(sized, status.source, status.tag)
while not request.Test():
    pass
show("probed", sized, seen(MPI.INT))

request = world.Irecv(np.zeros(1), left, 99)
request.Cancel()
request.Wait(status)
show("cancelled", status.Is_cancelled())

world.Barrier()
requests = [world.irecv(source=left, tag=tag) for tag in (1, 2)]
world.send("second", right, 2)
show("waitany", MPI.Request.waitany(requests), MPI.Request.testall(requests)[0])
world.Barrier()
world.ssend("first", right, 1)
show("waitsome", MPI.Request.Waitsome(requests), MPI.Request.Waitany(requests) == MPI.UNDEFINED)

for tag in range(200):
    world.send(tag, right, tag % 3)
show("order", [world.recv(source=left) for _ in range(200)] == list(range(200)))

request = world.Isend(np.zeros(3), right)
for call, error_class in [
    (lambda: world.Recv(np.zeros(2), left), MPI.ERR_TRUNCATE),
    (lambda: world.send(1, size), MPI.ERR_RANK),
    (lambda: world.send(1, right, -5), MPI.ERR_TAG),
    (lambda: world.bcast(1, root=size), MPI.ERR_ROOT),
]:
    try:
        call()
    except MPI.Exception as error:
        show("error", error.Get_error_class() == error_class)
request.Wait()

half = world.Split(MPI.UNDEFINED if rank == 1 else 0, -rank)
show("split", half == MPI.COMM_NULL, (half and (half.rank, half.size, half.allgather(rank))) or None)
copy = world.Dup()
request = copy.isend("on the copy", right)
show("dup", world.sendrecv("on the world", right, source=left), copy.recv(source=left), copy == world)
request.wait()
copy.Free()
show("freed", bool(copy))
show("self", MPI.COMM_SELF.rank, MPI.COMM_SELF.size, MPI.COMM_SELF.allreduce(rank), MPI.COMM_SELF.sendrecv(rank, 0))
finish()
