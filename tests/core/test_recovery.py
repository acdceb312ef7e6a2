"""Targets that go out of sight, on generated video."""

import numpy as np
import pytest

from dualjit import Config
from dualjit.joint.recovery import keep_behind
from dualjit.joint.shape import Shape
from dualjit.joint.target import Target, World
from dualjit.tracking.motion import Motion
from tests.core.driving import box_overlaps, frames_of, run, staged, walk


def vanishing(height, places):
    """Someone stands, is out of sight for two seconds, and then stands somewhere else."""
    looks = {"feet": 200, "height": height}
    scene = staged(walk(places, **looks), frames=50, shape=(240, 480))
    images = np.array(list(scene))
    images[10:30] = scene.background
    return scene, images


@pytest.mark.parametrize("recovery", [True, False])
def test_a_wide_search_finds_someone_who_turns_up_far_away(recovery):
    scene, images = vanishing(130, {0: 120, 10: 120, 30: 300, 49: 300})
    config = Config(recovery=recovery)
    results = run(images, scene.first_boxes(), config=config, background=scene.background)
    assert (box_overlaps(scene, results[40:]).min() > 0.6) == recovery


def test_someone_who_was_last_seen_at_the_border_is_not_sought_elsewhere():
    scene, images = vanishing(130, {0: 30, 6: 5, 10: 5, 30: 200, 49: 200})
    results = run(images, scene.first_boxes(), background=scene.background)
    assert max(frames_of(results, 1)) < 30


def test_a_hidden_walker_recedes_with_whoever_hides_them():
    def walker(number, foot):
        box = np.array([100, foot / 2, 100 + foot / 5, foot])
        return Target(number, None, Shape.person(), Motion.start(box, True))

    front, hidden = walker(1, 400), walker(2, 380)
    hidden.unseen_seconds, world = 0.5, World()
    for foot in range(200, 400, 10):
        world.heights.add(walker(0, foot).motion.box, 1.0)
    for foot in range(400, 299, -2):
        last_boxes = {target: target.motion.box for target in (front, hidden)}
        front.motion = walker(1, foot).motion
        keep_behind(world, last_boxes)
    _, top, _, foot = hidden.motion.box
    assert 290 < foot < 300
    assert top == pytest.approx(foot / 2, abs=2)
