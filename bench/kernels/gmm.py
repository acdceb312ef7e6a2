#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["dualjit", "scikit-learn"]
#
# [tool.uv.sources]
# dualjit = { path = "../..", editable = true }
# ///
"""Gaussian mixtures against scikit-learn's: seeding and 20 rounds of EM, then scoring.

Both get float32 colours and a variance floor of 1. Quality is the mean log-likelihood of a quarter
of the pixels, over three seeds, and the largest gap between two scorings of one mixture.
"""

import warnings

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from stopwatch import best_time, report, street_frame

from dualjit.kernels import Gmm, fit_gmm, log_density


def compare(pixels: np.ndarray, count: int, components: int) -> None:
    samples = np.random.default_rng(0).choice(pixels, count)

    def fit_peer(seed: int = 0) -> GaussianMixture:
        peer = GaussianMixture(components, max_iter=20, tol=0, reg_covar=1, random_state=seed)
        return peer.fit(samples)

    seconds = best_time(lambda: fit_gmm(samples, components))
    task = f"GMM, {components} components"
    report(f"{task}, fit to {count}", seconds, "scikit-learn", best_time(fit_peer, 2), 10)
    peers = [fit_peer(seed) for seed in range(3)]
    theirs = [Gmm(peer.weights_, peer.means_, peer.covariances_) for peer in peers]
    ours = [fit_gmm(samples, components, seed=seed) for seed in range(3)]
    for name, gmms in (("ours", ours), ("scikit-learn", theirs)):
        likelihood = np.mean([log_density(gmm, pixels).mean() for gmm in gmms])
        print(f"  {name:12} log-likelihood {likelihood:.3f}")

    seconds = best_time(lambda: log_density(theirs[0], pixels))
    peer_seconds = best_time(lambda: peers[0].score_samples(pixels), 2)
    report(f"{task}, score {len(pixels)}", seconds, "scikit-learn", peer_seconds, 10)
    gap = np.abs(log_density(theirs[0], pixels) - peers[0].score_samples(pixels)).max()
    print(f"  largest gap in log density {gap:.1e}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    lab = cv2.cvtColor(street_frame(), cv2.COLOR_BGR2Lab).reshape(-1, 3)[::4].astype(np.float32)
    compare(lab, 2_000, 8)
    compare(lab, 10_000, 50)
