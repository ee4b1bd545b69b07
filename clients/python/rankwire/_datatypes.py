"""The basic datatypes."""

from __future__ import annotations

import struct

from ._errors import MpiError, Partial

# rankwire.v1.ElementType, by the struct module's standard codes.
WIRE_TYPES = {"d": 1, "f": 2, "b": 3, "h": 4, "i": 5, "q": 6, "B": 7, "H": 8, "I": 9, "Q": 10, "e": 11}


class Datatype(Partial):
    def __init__(self, name: str, code: str, parts: int = 1) -> None:
        """A complex number is two `parts`, each of the type with this struct `code`."""
        self.name = f"MPI_{name}"
        self.code = code
        self.wire_type = WIRE_TYPES[code]
        self.is_complex = parts == 2
        self.size = self.extent = parts * struct.calcsize(f"<{code}")

    def Get_size(self) -> int:
        return self.size

    def Get_extent(self) -> tuple[int, int]:
        return 0, self.size

    def Get_name(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name


_LONG = "q" if struct.calcsize("l") == 8 else "i"

BYTE = Datatype("BYTE", "B")
CHAR = Datatype("CHAR", "b")
SIGNED_CHAR = Datatype("SIGNED_CHAR", "b")
UNSIGNED_CHAR = Datatype("UNSIGNED_CHAR", "B")
SHORT = Datatype("SHORT", "h")
UNSIGNED_SHORT = Datatype("UNSIGNED_SHORT", "H")
INT = INTEGER = Datatype("INT", "i")
UNSIGNED = UNSIGNED_INT = Datatype("UNSIGNED", "I")
LONG = Datatype("LONG", _LONG)
UNSIGNED_LONG = Datatype("UNSIGNED_LONG", _LONG.upper())
LONG_LONG = Datatype("LONG_LONG", "q")
UNSIGNED_LONG_LONG = Datatype("UNSIGNED_LONG_LONG", "Q")
INT8_T = Datatype("INT8_T", "b")
INT16_T = Datatype("INT16_T", "h")
INT32_T = Datatype("INT32_T", "i")
INT64_T = Datatype("INT64_T", "q")
UINT8_T = Datatype("UINT8_T", "B")
UINT16_T = Datatype("UINT16_T", "H")
UINT32_T = Datatype("UINT32_T", "I")
UINT64_T = Datatype("UINT64_T", "Q")
FLOAT16_T = Datatype("FLOAT16_T", "e")
FLOAT = REAL = Datatype("FLOAT", "f")
DOUBLE = DOUBLE_PRECISION = Datatype("DOUBLE", "d")
BOOL = C_BOOL = Datatype("C_BOOL", "B")
COMPLEX = C_COMPLEX = C_FLOAT_COMPLEX = Datatype("C_FLOAT_COMPLEX", "f", parts=2)
DOUBLE_COMPLEX = C_DOUBLE_COMPLEX = Datatype("C_DOUBLE_COMPLEX", "d", parts=2)

_BY_CODE = {
    "?": BOOL,
    "c": CHAR,
    "b": SIGNED_CHAR,
    "B": UNSIGNED_CHAR,
    "h": SHORT,
    "H": UNSIGNED_SHORT,
    "i": INT,
    "I": UNSIGNED,
    "l": LONG,
    "L": UNSIGNED_LONG,
    "q": LONG_LONG,
    "Q": UNSIGNED_LONG_LONG,
    "e": FLOAT16_T,
    "f": FLOAT,
    "d": DOUBLE,
    "F": COMPLEX,
    "Zf": COMPLEX,
    "D": DOUBLE_COMPLEX,
    "Zd": DOUBLE_COMPLEX,
}


def find_datatype(code: str) -> Datatype | None:
    """From a buffer's format, or a type code of NumPy's."""
    return _BY_CODE.get(code.lstrip("@=<"))


def datatype_of(given: Datatype | str) -> Datatype:
    if isinstance(given, Datatype):
        return given
    found = find_datatype(given) if isinstance(given, str) else None
    if found is None:
        raise MpiError(f"MPI_ERR_TYPE: {given!r} is no basic datatype: name one, as in [buffer, MPI.BYTE]")
    return found
