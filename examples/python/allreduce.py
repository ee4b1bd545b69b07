"""One rank of a least-squares fit: each has a share of the samples, and allreduce sums what they know.

Start one for each rank, with the token in RANKWIRE_TOKEN: python3 allreduce.py 127.0.0.1:7000
"""

import os
import sys

import numpy as np
from rankwire_client import Rank

if len(sys.argv) != 2 or "RANKWIRE_TOKEN" not in os.environ:
    sys.exit(__doc__)

world = Rank(sys.argv[1], os.environ["RANKWIRE_TOKEN"])

samples = np.random.default_rng(world.rank).normal(size=(10_000, 3))
targets = samples @ [2.0, -3.0, 0.5]

gram = world.allreduce(samples.T @ samples, label="gram")
moments = world.allreduce(samples.T @ targets, label="moments")
weights = np.linalg.solve(gram, moments)

# 8 MB, which is above gRPC's limit for one message, and so travels in chunks.
total = world.allreduce(np.full(1_000_000, world.rank + 1.0), label="large")

# In one write, as ranks may share a terminal, and an unbuffered print sends its newline apart.
sys.stdout.write(
    f"rank {world.rank} of {world.size}: weights {weights.round(6).tolist()}, large sum {total.sum():.0f}\n"
)
