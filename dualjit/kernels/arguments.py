"""Checks on what a kernel is given. Compiled loops check no bounds, so their wrappers must."""

import numpy as np
from numpy.typing import ArrayLike

from dualjit.errors import InputError


def as_array(value: ArrayLike, name: str, dtype: type, shape: tuple[int | str, ...]) -> np.ndarray:
    """`value` as a contiguous, writable array, since every other layout would compile anew.

    A string in `shape` stands for any length. Nothing is converted to uint8, and no fraction to
    an integer, as either would silently change the values.
    """
    array = np.asarray(value)
    fits = array.ndim == len(shape)
    for length, wanted in zip(array.shape, shape, strict=False):
        fits = fits and (length == wanted or type(wanted) is str)
    if not fits:
        raise InputError(
            f"{name} must have shape ({', '.join(map(str, shape))}), not {array.shape}"
        )
    if array.dtype != dtype:
        if dtype is np.uint8 or not np.can_cast(array.dtype, dtype, "same_kind"):
            raise InputError(f"{name} must be {np.dtype(dtype)}, not {array.dtype}: convert it")
    elif array.flags.carray:
        return array
    return np.array(array, dtype, order="C")


def as_count(value: int, name: str, least: int = 1) -> int:
    if not isinstance(value, (int, np.integer)) or value < least:
        raise InputError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def as_positive(value: float, name: str) -> float:
    if not 0 < value < np.inf:
        raise InputError(f"{name} must be positive and finite, not {value!r}")
    return float(value)
