"""Compiled solvers and image features: arrays in, arrays out."""

from dualjit.kernels.expansion import FORBIDDEN, Labelling, alpha_expansion, potts_energy
from dualjit.kernels.gmm import Gmm, component_densities, fit_gmm, log_density
from dualjit.kernels.graph import Graph, build_graph
from dualjit.kernels.histograms import box_histograms, integral_histogram, intersections
from dualjit.kernels.hog import hog
from dualjit.kernels.maxflow import Cut, max_flow
from dualjit.kernels.path import Path, shortest_path
from dualjit.kernels.slic import Superpixels, slic

__all__ = [
    "FORBIDDEN",
    "Cut",
    "Gmm",
    "Graph",
    "Labelling",
    "Path",
    "Superpixels",
    "alpha_expansion",
    "box_histograms",
    "build_graph",
    "component_densities",
    "fit_gmm",
    "hog",
    "integral_histogram",
    "intersections",
    "log_density",
    "max_flow",
    "potts_energy",
    "shortest_path",
    "slic",
]
