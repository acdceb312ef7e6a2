"""When kernels are not in Numba's cache: explaining the pause, and shortening it."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from numba.core import event

from dualjit import kernels


@contextmanager
def announced_compiling(tell: Callable[[str], None], *, spare_core: bool) -> Iterator[None]:
    """While it is entered, `tell` hears of the first kernel that has to be compiled.

    Numba compiles one kernel at a time in a process, so a `spare_core` takes a second process.
    """
    with ExitStack() as stack:

        def begin() -> None:
            tell("Compiling for this machine. The next run of this kind starts sooner.")
            if spare_core:
                command = [sys.executable, "-P", "-m", __name__]
                helper = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
                stack.callback(helper.kill)

        with event.install_listener("numba:compile", _FirstCompile(begin)):
            yield


class _FirstCompile(event.Listener):
    def __init__(self, begin: Callable[[], None]) -> None:
        self._begin, self._begun = begin, False

    def on_start(self, _: object) -> None:
        if not self._begun:
            self._begun = True
            self._begin()

    def on_end(self, _: object) -> None:
        pass


def _fill_cache() -> None:
    """Call the kernels that a run comes to later, in its order.

    Each has one signature, so two processes that save it at once do no harm.
    """
    chain = kernels.build_graph(3, [(0, 1), (1, 2)], [5, 5])
    kernels.alpha_expansion(chain, [(0, 1, 0), (1, 0, 1)], start=[0, 1, 0])
    image = np.zeros((8, 8, 3), np.uint8)
    kernels.hog(image[..., 0])
    counts = kernels.box_histograms(kernels.integral_histogram(image[..., 0], 2), [(0, 0, 1, 1)])
    kernels.slic(image, 4)
    kernels.shortest_path(np.zeros((2, 1)), kernels.intersections(counts, counts)[None])


if __name__ == "__main__":
    _fill_cache()
