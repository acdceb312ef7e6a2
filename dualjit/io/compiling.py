"""Explaining the pause when a kernel is not in Numba's cache."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from numba.core import event


def announced_compiling(tell: Callable[[str], None]) -> AbstractContextManager[object]:
    """While it is entered, `tell` hears of the first kernel that has to be compiled."""
    return event.install_listener("numba:compile", _FirstCompile(tell))


class _FirstCompile(event.Listener):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._told = tell, False

    def on_start(self, _: object) -> None:
        if not self._told:
            self._told = True
            self._tell("Compiling for this machine. The next run of this kind starts sooner.")

    def on_end(self, _: object) -> None:
        pass
