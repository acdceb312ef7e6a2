"""Turn a box annotation into masks: every box is a keyframe, so only the pixels are left to find.

For files: dualjit track SEQ_DIR --init gt/gt.txt --end-at-last-box
"""

import dualjit
from dualjit.evaluation import score
from dualjit.scenes import street

scene = street(frames=20, people=3, shape=(270, 480))
truth = [scene.truth(frame) for frame in range(scene.length)]

results = []
with dualjit.Tracker(fps=scene.fps) as tracker:
    for image, annotation in zip(scene, truth, strict=True):
        boxes = dict(zip(annotation.ids, annotation.boxes, strict=True))
        results += tracker.update(image, boxes=boxes)
    results += tracker.flush()

last = results[-1]
for target in last.ids:
    print(f"id {target} covers {(last.labels == target).sum()} pixels of the last frame")

overlap = score(truth, results).masks["idIoU"]
print(f"Mean IoU with the true masks: {overlap:.0f}%")
