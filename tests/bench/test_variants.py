import numpy as np
import pytest

from bench.accuracy.cases import VARIANTS, Case, SceneSource, View
from dualjit import Config, FrameResult, Mask
from dualjit.scenes import Figure, street

BLUE = dict.fromkeys(("shirt", "trousers", "skin", "hair"), (0, 0, 255))
SCENE = street(
    frames=70, people=[Figure({0: (20, 50, 30), 69: (70, 55, 40)}, **BLUE)], shape=(60, 101)
)


@pytest.mark.parametrize("variant", VARIANTS)
def test_what_is_found_in_a_variant_maps_back_onto_the_truth(variant):
    view = View(SceneSource(SCENE, "scene"), Case("scene", Config(), variant, start=2))
    seen = []
    for index, _, image in view.frames():
        assert np.array_equal(image, view.read(index))
        mask, one = Mask.tight(image[..., 0] <= 3), np.ones(1, int)
        found = FrameResult(index, SCENE.shape, one, mask.box[None], one, one, (mask,), (None,))
        result = view.restore(found)
        truth = SCENE.truth(result.frame)
        assert np.array_equal(result.labels, truth.labels)
        assert np.array_equal(result.boxes, truth.boxes)
        seen.append(result.frame)
    assert seen == sorted(range(2, 70), reverse=variant == "reversed")
