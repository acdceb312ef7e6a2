#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["dualjit", "gco-wrapper"]
#
# [tool.uv.sources]
# dualjit = { path = "../..", editable = true }
# ///
"""Alpha-expansion against GCO's, on the graphs of real clips, each run until it converges.

Only solving is timed: building either graph is not. Both get the same start where there is one.
"""

import gco
import numpy as np
from recorded import CLIPS, Problem, edge_list, record
from stopwatch import best_time, report

from dualjit.kernels.expansion import alpha_expansion, potts_energy

PROBLEMS = 6  # per clip and kind, evenly spread


def solve_with_gco(problem: Problem) -> tuple[float, np.ndarray]:
    graph, costs, start = problem
    # GCO refuses large terms. A cost that no edges can repay bars a label just as well.
    costs = np.minimum(costs - costs.min(axis=0), graph.strengths + 1)
    peer = gco.GCO()
    peer.create_general_graph(graph.nodes, len(costs))
    peer.set_data_cost(np.ascontiguousarray(costs.T, np.int32))
    peer.set_all_neighbors(*edge_list(graph))
    peer.set_smooth_cost(1 - np.eye(len(costs), dtype=np.int32))
    for node, label in enumerate((costs.argmin(axis=0) if start is None else start).tolist()):
        peer.init_label_at_site(node, label)
    seconds = best_time(peer.expansion, 1)
    labels = peer.get_labels()
    peer.destroy_graph()
    return seconds, labels


def compare(task: str, problems: list[Problem]) -> None:
    ours = theirs = 0.0
    gaps = []
    for problem in problems:
        graph, costs, start = problem
        ours += best_time(lambda p=problem: alpha_expansion(p.graph, p.costs, start=p.start), 2)
        seconds, labels = solve_with_gco(problem)
        theirs += seconds
        # Measured from the cheapest labels, so that an offset in the costs hides nothing.
        floor = int(costs.min(axis=0).sum())
        peer_energy = potts_energy(graph, costs, labels)
        gap = alpha_expansion(graph, costs, start=start).energy - peer_energy
        gaps.append(gap / max(peer_energy - floor, 1))
    sizes = [problem.graph.nodes for problem in problems]
    report(
        f"{task}, {len(sizes)} graphs of {min(sizes)}-{max(sizes)} nodes", ours, "GCO", theirs, 2
    )
    print(f"  energy against GCO's: {min(gaps):+.3%} to {max(gaps):+.3%} (target: within 0.1%)")


if __name__ == "__main__":
    for clip in CLIPS:
        recorded = record(clip)
        for kind, warm in (("cold", False), ("warm", True)):
            if problems := [p for p in recorded if (p.start is not None) == warm]:
                compare(f"expansion, {clip}, {kind}", problems[:: -(-len(problems) // PROBLEMS)])
