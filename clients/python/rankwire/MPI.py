"""The names of mpi4py's MPI module, on a Rankwire rank."""

from __future__ import annotations

import socket
import time
from typing import TYPE_CHECKING, NoReturn

from ._buffers import IN_PLACE as IN_PLACE
from ._comm import COMM_NULL as COMM_NULL, COMM_SELF as COMM_SELF, COMM_WORLD as COMM_WORLD, Comm as Comm
from ._datatypes import (
    BOOL as BOOL,
    BYTE as BYTE,
    C_BOOL as C_BOOL,
    C_COMPLEX as C_COMPLEX,
    C_DOUBLE_COMPLEX as C_DOUBLE_COMPLEX,
    C_FLOAT_COMPLEX as C_FLOAT_COMPLEX,
    CHAR as CHAR,
    COMPLEX as COMPLEX,
    DOUBLE as DOUBLE,
    DOUBLE_COMPLEX as DOUBLE_COMPLEX,
    DOUBLE_PRECISION as DOUBLE_PRECISION,
    FLOAT as FLOAT,
    FLOAT16_T as FLOAT16_T,
    INT as INT,
    INT8_T as INT8_T,
    INT16_T as INT16_T,
    INT32_T as INT32_T,
    INT64_T as INT64_T,
    INTEGER as INTEGER,
    LONG as LONG,
    LONG_LONG as LONG_LONG,
    REAL as REAL,
    SHORT as SHORT,
    SIGNED_CHAR as SIGNED_CHAR,
    UINT8_T as UINT8_T,
    UINT16_T as UINT16_T,
    UINT32_T as UINT32_T,
    UINT64_T as UINT64_T,
    UNSIGNED as UNSIGNED,
    UNSIGNED_CHAR as UNSIGNED_CHAR,
    UNSIGNED_INT as UNSIGNED_INT,
    UNSIGNED_LONG as UNSIGNED_LONG,
    UNSIGNED_LONG_LONG as UNSIGNED_LONG_LONG,
    UNSIGNED_SHORT as UNSIGNED_SHORT,
    Datatype as Datatype,
)
from ._errors import (
    ERR_ARG as ERR_ARG,
    ERR_ASSERT as ERR_ASSERT,
    ERR_BUFFER as ERR_BUFFER,
    ERR_COMM as ERR_COMM,
    ERR_COUNT as ERR_COUNT,
    ERR_INTERN as ERR_INTERN,
    ERR_NO_MEM as ERR_NO_MEM,
    ERR_NOT_SAME as ERR_NOT_SAME,
    ERR_OP as ERR_OP,
    ERR_OTHER as ERR_OTHER,
    ERR_PENDING as ERR_PENDING,
    ERR_PROC_ABORTED as ERR_PROC_ABORTED,
    ERR_PROC_FAILED as ERR_PROC_FAILED,
    ERR_RANK as ERR_RANK,
    ERR_REQUEST as ERR_REQUEST,
    ERR_REVOKED as ERR_REVOKED,
    ERR_RMA_RANGE as ERR_RMA_RANGE,
    ERR_RMA_SYNC as ERR_RMA_SYNC,
    ERR_ROOT as ERR_ROOT,
    ERR_TAG as ERR_TAG,
    ERR_TRUNCATE as ERR_TRUNCATE,
    ERR_TYPE as ERR_TYPE,
    ERR_WIN as ERR_WIN,
    SUCCESS as SUCCESS,
    MpiError,
    lacks,
)
from ._lifecycle import (
    Finalize as Finalize,
    Init as Init,
    Is_finalized as Is_finalized,
    Is_initialized as Is_initialized,
)
from ._ops import (
    BAND as BAND,
    BOR as BOR,
    BXOR as BXOR,
    LAND as LAND,
    LOR as LOR,
    LXOR as LXOR,
    MAX as MAX,
    MAXLOC as MAXLOC,
    MIN as MIN,
    MINLOC as MINLOC,
    NO_OP as NO_OP,
    PROD as PROD,
    REPLACE as REPLACE,
    SUM as SUM,
    Op as Op,
)
from ._request import (
    ANY_SOURCE as ANY_SOURCE,
    ANY_TAG as ANY_TAG,
    PROC_NULL as PROC_NULL,
    REQUEST_NULL as REQUEST_NULL,
    UNDEFINED as UNDEFINED,
    Request as Request,
    Status as Status,
)
from ._window import (
    LOCK_EXCLUSIVE as LOCK_EXCLUSIVE,
    LOCK_SHARED as LOCK_SHARED,
    MODE_NOCHECK as MODE_NOCHECK,
    MODE_NOPRECEDE as MODE_NOPRECEDE,
    MODE_NOPUT as MODE_NOPUT,
    MODE_NOSTORE as MODE_NOSTORE,
    MODE_NOSUCCEED as MODE_NOSUCCEED,
    Win as Win,
)

Exception = MpiError
Intracomm = Comm
INFO_NULL = None

THREAD_SINGLE = 0
THREAD_FUNNELED = 1
THREAD_SERIALIZED = 2
THREAD_MULTIPLE = 3


def Init_thread(required: int = THREAD_MULTIPLE) -> int:
    Init()
    return THREAD_MULTIPLE


def Query_thread() -> int:
    return THREAD_MULTIPLE


def Wtime() -> float:
    return time.perf_counter()


def Wtick() -> float:
    return time.get_clock_info("perf_counter").resolution


def Get_processor_name() -> str:
    return socket.gethostname()


if not TYPE_CHECKING:

    def __getattr__(name: str) -> NoReturn:
        lacks("MPI", name)
