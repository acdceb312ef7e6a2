"""The tracker's state as plain data, so that it can be stored without pickling."""

from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np


def flatten(value: Any) -> Any:
    """Dicts and lists of JSON values and copied arrays. Private fields are caches, and left out."""
    if is_dataclass(value):
        names = [field.name for field in fields(value) if not field.name.startswith("_")]
        return {name: flatten(getattr(value, name)) for name in names}
    if isinstance(value, list | tuple):
        return [flatten(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.copy()
    return value.item() if isinstance(value, np.generic) else value


def revive(kind: Any, data: Any) -> Any:
    """The inverse of `flatten`, for a value of the type `kind`."""
    if data is None:
        return None
    if isinstance(data, np.ndarray):
        return data.copy()
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType or type(None) in arguments:
        return revive(arguments[0], data)
    if origin in (list, tuple):
        return origin(revive(arguments[0], item) for item in data)
    if isinstance(data, dict):
        hints = get_type_hints(kind)
        return kind(**{name: revive(hints[name], item) for name, item in data.items()})
    if isinstance(data, list):
        return kind(*map(revive, get_type_hints(kind).values(), data))
    return data
