# /// script
# requires-python = ">=3.11"
# dependencies = ["trackers==2.6.1"]
# ///
"""ByteTrack or BoT-SORT from Roboflow's `trackers`, with their defaults and the true frame rate.

    by_detection.py JOB.json RESULT_DIR

The job has `sequence`, `tracker`, `fps` and `detections`: for each frame, rows of `xyxy` and score.
"""

import json
import sys
from pathlib import Path

import footage
import numpy as np
from supervision import Detections
from trackers import BoTSORTTracker, ByteTrackTracker


def main(job: dict, result: Path) -> None:
    sees_images = job["tracker"] == "BoT-SORT"  # to follow the camera
    tracker = (BoTSORTTracker if sees_images else ByteTrackTracker)(frame_rate=job["fps"])
    images = footage.read(job["sequence"], range(len(job["detections"])))
    tracks = []
    for frame, listed in enumerate(job["detections"]):
        rows = np.reshape(listed, (-1, 5))
        detections = Detections(rows[:, :4], confidence=rows[:, 4])
        found = tracker.update(detections, next(images)[1] if sees_images else None)
        tracks += [
            footage.mot_row(frame, target + 1, *box[:2], *(box[2:] - box[:2]))
            for box, target in zip(found.xyxy, found.tracker_id, strict=True)
            if target >= 0
        ]
    (result / "tracks.txt").write_text("".join(tracks))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
