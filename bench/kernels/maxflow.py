#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["dualjit", "PyMaxflow"]
#
# [tool.uv.sources]
# dualjit = { path = "../..", editable = true }
# ///
"""Max-flow against PyMaxflow's, on pixel grids and on the graphs of real clips.

Only solving is timed: building either graph is not. The grids part the bright from the dark in a
frame, ever more smoothly. The real graphs part the background from the best target.
"""

import sys

import cv2
import numpy as np
from recorded import CLIPS, edge_list, record
from stopwatch import best_time, report, street_frame

from dualjit.kernels.graph import Graph, build_graph
from dualjit.kernels.maxflow import max_flow

sys.path.append(sys.path.pop(0))  # or this script would hide the peer's module of the same name
import maxflow

Network = tuple[
    Graph, np.ndarray
]  # with each node's capacity from the source less that to the sink


def grid(smoothness: int) -> Network:
    grey = cv2.pyrDown(cv2.cvtColor(street_frame(), cv2.COLOR_BGR2GRAY)).astype(int)
    numbers, values = np.arange(grey.size).reshape(grey.shape), grey.ravel()
    pairs = (numbers[:, :-1], numbers[:, 1:]), (numbers[:-1], numbers[1:])
    edges = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2) for pair in pairs])
    contrast = np.square(values[edges[:, 0]] - values[edges[:, 1]])
    weights = (smoothness * np.exp(-contrast / (2 * contrast.mean()))).astype(int)
    return build_graph(grey.size, edges, weights), values - int(np.median(values))


def race(graph: Graph, excess: np.ndarray) -> tuple[float, float, bool]:
    """Our seconds, the peer's, and whether the flows are equal."""
    source, sink = excess.clip(0), (-excess).clip(0)
    first, second, weights = edge_list(graph)
    times = []
    for _ in range(3):
        peer = maxflow.Graph[int](graph.nodes, len(weights))
        nodes = peer.add_nodes(graph.nodes)
        peer.add_edges(first, second, weights, weights)
        peer.add_grid_tedges(nodes, source, sink)
        times.append(best_time(peer.maxflow, 1))
    same = max_flow(graph, source, sink).flow == peer.maxflow()
    return best_time(lambda: max_flow(graph, source, sink), 3), min(times), same


def compare(task: str, networks: list[Network]) -> None:
    ours, theirs, same = np.sum([race(*network) for network in networks], axis=0)
    report(f"max-flow, {task}", ours, "PyMaxflow", theirs, 1.5)
    print(f"  the same flow on {same:.0f} of {len(networks)} graphs")


if __name__ == "__main__":
    for smoothness in (30, 300, 3000):
        compare(f"grid of smoothness {smoothness}", [grid(smoothness)])
    for clip in CLIPS:
        cold = [problem for problem in record(clip) if problem.start is None]
        compare(clip, [(graph, costs[0] - costs[1:].min(axis=0)) for graph, costs, _ in cold])
