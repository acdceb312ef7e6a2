"""The labelling problems that the tracker poses on real clips."""

from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from stopwatch import data_path

from dualjit import Tracker
from dualjit.io.box_rows import read_box_rows
from dualjit.io.sources import open_source
from dualjit.kernels.expansion import alpha_expansion
from dualjit.kernels.graph import Graph

CLIPS = ("PETS09-S2L1", "TUD-Stadtmitte")
FRAMES = 30


class Problem(NamedTuple):
    graph: Graph
    costs: np.ndarray
    start: np.ndarray | None


def record(clip: str) -> list[Problem]:
    """The arguments of every `alpha_expansion` while the clip's first frames are tracked."""
    problems = []

    def solve(graph, costs, *, start=None):
        problems.append(Problem(graph, costs.copy(), None if start is None else start.copy()))
        return alpha_expansion(graph, costs, start=start)

    rows = read_box_rows(data_path(f"{clip}/init.txt"))
    with (
        patch("dualjit.segmentation.crf.alpha_expansion", solve),
        open_source(data_path(clip)) as source,
        Tracker(fps=source.fps, threads=1) as tracker,
    ):
        for index in range(FRAMES):
            new = rows.frames() == index
            boxes = dict(zip(rows.ids()[new].tolist(), rows.boxes()[new], strict=True))
            tracker.update(source.read(index), boxes)
        tracker.flush()
    return problems


def edge_list(graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each edge's lower node, its higher node and its weight, as the peers take them."""
    tails = np.repeat(np.arange(graph.nodes), np.diff(graph.offsets))
    once = tails < graph.heads
    return tails[once], graph.heads[once].astype(int), graph.capacities[once]
