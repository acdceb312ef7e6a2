"""Generated videos with exact ground truth, for the demo, the tests and the benchmarks."""

from dualjit.scenes.animals import arena
from dualjit.scenes.figure import Figure
from dualjit.scenes.scene import Scene
from dualjit.scenes.walkers import street

__all__ = ["Figure", "Scene", "arena", "street"]
