"""Both cases of the paper's Fig. 1 on generated video: each half mends the other's mistake."""

import numpy as np

from dualjit import Config
from dualjit.scenes import Figure
from tests.core.driving import RED, box_overlaps, mask_overlap, run, staged, walk


def test_tracking_repairs_a_mask_that_leaks_into_an_object_of_the_same_colour():
    scene = staged(walk({0: 40, 30: 140}), frames=20)
    images = np.array(list(scene))
    for frame in range(4, 20):  # a red cart that keeps just ahead
        right = int(scene.truth(frame).boxes[0, 2])
        images[frame, 45:75, right : right + 15] = RED
    seg, joint = (
        mask_overlap(scene, run(images, scene.first_boxes(), config=Config(mode=mode))[4:])
        for mode in ("seg", "joint")
    )
    assert joint > max(seg + 0.05, 0.8)


def test_segmentation_repairs_a_track_that_falls_behind_a_change_of_size():
    approaching = Figure({0: (40, 100, 50), 29: (130, 108, 72)})

    def final_overlap(mode, seed):
        scene = staged(approaching, seed=seed)
        results = run(scene, scene.first_boxes(), config=Config.preset("paper", mode=mode))
        return box_overlaps(scene, results[-10:]).mean()

    gains = [final_overlap("joint", seed) - final_overlap("track", seed) for seed in range(3)]
    assert np.mean(gains) > 0.02
