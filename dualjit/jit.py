"""The decorators that compile a loop, so that all share the same flags."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Not the blanket fastmath, under which isinf(inf) is false.
_FLAGS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and cache it where a folder can be written.

    Numba's cache only watches the kernel's own file: keep its callees and constants there.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_FLAGS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_FLAGS)(function))


def subroutine(function: Function) -> Function:
    """A part of a kernel, pasted into each caller. Kernels call only these.

    A callee that is compiled apart has two copies, which round differently. The process that
    compiled them would run one, and those that load the cache the other.
    """
    return cast(Function, numba.njit(inline="always", **_FLAGS)(function))
