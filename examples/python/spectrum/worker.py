"""A rank beside main.ts. Its NumPy arrays are that program's typed arrays."""

import numpy as np
from rankwire import MPI

world = MPI.COMM_WORLD
samples = world.bcast(None, root=0)["samples"]
signal = np.empty(samples)
world.Scatter(None, signal, root=0)
world.Gather(np.abs(np.fft.rfft(signal))[: samples // 2], None, root=0)
