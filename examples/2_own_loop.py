"""Own the loop, and bring your own detector. Here it looks for dark animals on a bright floor."""

import cv2
import numpy as np

import dualjit
from dualjit.scenes import arena


def detect(image):
    """Rows of left, top, right, bottom. A fifth column could hold scores."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    _, _, blobs, _ = cv2.connectedComponentsWithStats((grey < 80).astype(np.uint8))
    return [(x, y, x + w, y + h) for x, y, w, h, area in blobs[1:] if 30 < area < 1000]


camera = arena(count=3, frames=50, shape=(320, 320))  # any iterable of RGB images

results = []
with dualjit.Tracker(fps=camera.fps) as tracker:
    for image in camera:
        # Results come a segment at a time, so most calls return none.
        results += tracker.update(image, detections=detect(image))
    results += tracker.flush()

for target, box in zip(results[-1].ids, results[-1].boxes, strict=True):
    print(f"animal {target} ends at {box.round()}")
