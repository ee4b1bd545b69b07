"""Operators. The rank applies the built-in ones to buffers; only Python can apply one to objects, or run a function."""

from __future__ import annotations

import array
import operator
from collections.abc import Callable
from typing import Any

from ._datatypes import Datatype
from ._errors import MpiError, Partial


class Op(Partial):
    def __init__(self, name: str | None, combine: Callable[[Any, Any], Any]) -> None:
        self._name = name
        self._combine = combine
        # The function of `Create`.
        self.function: Callable[[Any, Any, Datatype | None], Any] | None = None

    @classmethod
    def Create(cls, function: Callable[[Any, Any, Datatype | None], Any], commute: bool = False) -> Op:
        """`function(left, right, datatype)` stores its result in `right` for buffers, and returns it for objects."""
        op = cls(None, lambda left, right: function(left, right, None))
        op.function = function
        return op

    def Free(self) -> None:
        """An operator holds nothing of the rank's."""

    def __call__(self, left: Any, right: Any) -> Any:
        return self._combine(left, right)

    def function_for(self, datatype: Datatype) -> Callable[[Any, Any, Datatype], Any] | None:
        """What Python must run to reduce such buffers, if the rank cannot."""
        return _multiply_complex if self is PROD and datatype.is_complex else self.function

    def wire_name(self, datatype: Datatype) -> str:
        if self._name is None:
            raise MpiError("MPI_ERR_OP: a window takes only the built-in operators")
        if self in (MINLOC, MAXLOC):
            raise MpiError(
                f"MPI_ERR_OP: {self._name} is for objects, as in allreduce((value, rank), op=MPI.{self._name})"
            )
        if datatype.is_complex and self not in (SUM, REPLACE, NO_OP):
            fitting = "MPI.SUM, and outside windows MPI.PROD"
            raise MpiError(f"MPI_ERR_OP: buffers of complex numbers take {fitting}, but not MPI.{self._name}")
        return f"OP_{self._name}"

    def apply(self, old: memoryview, operand: memoryview, datatype: Datatype) -> memoryview:
        """Combines two buffers element by element, where the rank does not know their type."""
        if self in (NO_OP, REPLACE):
            return old if self is NO_OP else operand
        code = datatype.code
        if code == "e" or (code in "fd" and self not in (SUM, PROD, MIN, MAX)):
            raise MpiError(f"MPI_ERR_OP: a window of bytes cannot apply MPI.{self._name} to {datatype.name}")
        results = map(self._combine, array.array(code, bytes(old)), array.array(code, bytes(operand)))
        if code in "fd":
            return memoryview(array.array(code, results).tobytes())
        # Integers wrap, as in C.
        mask = 256**datatype.size - 1
        return memoryview(array.array(code.upper(), (result & mask for result in results)).tobytes())


def _multiply_complex(left: Any, right: Any, datatype: Datatype) -> None:
    first: array.array[Any] = array.array(datatype.code, bytes(left))
    second: array.array[Any] = array.array(datatype.code, bytes(right))
    for at in range(0, len(second), 2):
        product = complex(first[at], first[at + 1]) * complex(second[at], second[at + 1])
        second[at], second[at + 1] = product.real, product.imag
    right[:] = second.tobytes()


def _located(is_better: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def combine(left: Any, right: Any) -> Any:
        (value, index), (rival, rival_index) = left, right
        wins = is_better(rival, value) or (not is_better(value, rival) and rival_index < index)
        return (rival, rival_index) if wins else (value, index)

    return combine


SUM = Op("SUM", operator.add)
PROD = Op("PROD", operator.mul)
MIN = Op("MIN", min)
MAX = Op("MAX", max)
LAND = Op("LAND", lambda left, right: bool(left) and bool(right))
LOR = Op("LOR", lambda left, right: bool(left) or bool(right))
LXOR = Op("LXOR", lambda left, right: bool(left) != bool(right))
BAND = Op("BAND", operator.and_)
BOR = Op("BOR", operator.or_)
BXOR = Op("BXOR", operator.xor)
MINLOC = Op("MINLOC", _located(operator.lt))
MAXLOC = Op("MAXLOC", _located(operator.gt))
REPLACE = Op("REPLACE", lambda left, right: right)
NO_OP = Op("NOOP", lambda left, right: left)
