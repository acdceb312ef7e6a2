"""The one decorator that compiles a loop, so that all share the same flags."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Not the blanket fastmath, under which isinf(inf) is false.
_FLAGS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and cache it where a folder can be written.

    Numba's cache only watches the kernel's own file: keep its callees and constants there.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_FLAGS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_FLAGS)(function))
