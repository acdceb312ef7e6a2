#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["dualjit", "opencv-python-headless<5"]
#
# [tool.uv.sources]
# dualjit = { path = "../..", editable = true }
# ///
"""HOG against OpenCV 4's, with 8-pixel cells, 9 bins and blocks of 2x2 cells.

The features are akin, not equal: OpenCV also spreads a vote over nearby cells, keeps the four
normalisations apart, and centres its bins half a bin later. Quality is therefore the cosine
between the two, cell by cell, after averaging OpenCV's blocks and shifting its bins.
"""

import cv2
import numpy as np
from stopwatch import best_time, report, street_frame

from dualjit.kernels import hog

if __name__ == "__main__":
    grey = cv2.cvtColor(street_frame(), cv2.COLOR_BGR2GRAY)
    peer = cv2.HOGDescriptor(grey.shape[::-1], (16, 16), (8, 8), (8, 8), 9)
    seconds = best_time(lambda: hog(grey), 30)
    report("HOG, 768x576", seconds, "OpenCV", best_time(lambda: peer.compute(grey), 30), 2)

    ours = hog(grey)[1:-1, 1:-1]
    # OpenCV orders blocks, and the cells in a block, by column first.
    blocks = peer.compute(grey).reshape(ours.shape[1] + 1, ours.shape[0] + 1, 2, 2, 9)
    cells = blocks[1:, 1:, 0, 0] + blocks[:-1, 1:, 1, 0]
    cells += blocks[1:, :-1, 0, 1] + blocks[:-1, :-1, 1, 1]
    theirs = (cells + np.roll(cells, 1, axis=2)).swapaxes(0, 1)
    lengths = np.linalg.norm(ours, axis=2) * np.linalg.norm(theirs, axis=2)
    cosines = (ours * theirs).sum(axis=2)[lengths > 0] / lengths[lengths > 0]
    print(f"  mean cosine between the two, per cell: {cosines.mean():.3f}")
