"""Compiled solvers and image features: arrays in, arrays out."""

from dualjit.kernels.gmm import Gmm, component_densities, fit_gmm, log_density
from dualjit.kernels.histograms import box_histograms, integral_histogram, intersections
from dualjit.kernels.hog import hog
from dualjit.kernels.path import Path, shortest_path
from dualjit.kernels.slic import Superpixels, slic

__all__ = [
    "Gmm",
    "Path",
    "Superpixels",
    "box_histograms",
    "component_densities",
    "fit_gmm",
    "hog",
    "integral_histogram",
    "intersections",
    "log_density",
    "shortest_path",
    "slic",
]
