"""Rankwire for Python. `from rankwire import MPI` gives mpi4py's names."""

import pkgutil

# Stubs that a user generates from the protos are the package rankwire.v1, in a folder of their own.
__path__ = pkgutil.extend_path(__path__, __name__)
