"""Targets that go out of sight, on generated video."""

from dataclasses import replace

import numpy as np
import pytest

from dualjit import Config, Keyframe
from dualjit.imaging.colours import channels
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import prepare_frame
from dualjit.joint.belief import LOST, is_leaving
from dualjit.joint.keyframes import sight_keyframe
from dualjit.joint.recovery import keep_behind
from dualjit.joint.shape import Shape
from dualjit.joint.stage import Stage
from dualjit.joint.target import Target, World
from dualjit.segmentation.background_loops import TRUST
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


def stage_of(*boxes):
    """A blank frame, and a walker on each box."""
    frame = prepare_frame(0, np.full((240, 480, 3), 128, np.uint8), 0, None)
    places = np.array(boxes, float)
    targets = [Target(n, None, Shape.person(), Motion.start(b, True)) for n, b in enumerate(places)]
    stage = Stage(World(targets=targets), Config(), 0.1, frame, STILL)
    stage.world.background.follow(frame, STILL)
    stage.arrange(dict(zip(targets, places, strict=True)))
    return stage, targets


@pytest.mark.parametrize(("childs_feet", "first"), [(196, 1), (180, 0)])
def test_the_smaller_is_in_front_only_where_feet_are_about_level(childs_feet, first):
    stage, _ = stage_of((100, 50, 155, 200), (110, childs_feet - 70, 136, childs_feet))
    assert stage.targets[0].id == first


@pytest.mark.parametrize(("belief", "yields"), [(0.6, True), (0.95, False)])
def test_only_a_target_in_doubt_yields_to_a_first_box_on_its_place(belief, yields):
    box = (100, 50, 155, 200)
    stage, (old, new) = stage_of((100, 50, 158, 210), box)
    old.belief = belief
    sight_keyframe(stage, new, Keyframe(1, box), fresh=True)
    assert (old.belief < LOST) == yields


@pytest.mark.parametrize(
    ("inside", "speed", "leaves"), [(20, 50, True), (20, 10, False), (8, 10, True), (8, -10, False)]
)
def test_the_less_remains_in_the_image_the_less_speed_means_leaving(inside, speed, leaves):
    stage, (target,) = stage_of((480 - inside, 50, 535 - inside, 200))
    target.motion = replace(target.motion, velocity=np.array([speed, 0.0, 0, 0]))
    assert is_leaving(target, stage.frame) == leaves


def test_a_walker_who_recedes_unseen_slows_down_in_the_image():
    start = Motion.start(np.array([100.0, 50, 155, 200]), True)
    level, receding = (replace(start, velocity=np.array([100, 0, g, 0])) for g in (0, -0.3))
    for _ in range(100):
        level, receding = (motion.predict(0.01, STILL, True) for motion in (level, receding))
    shrunk = np.exp(receding.pose[2] - start.pose[2])
    assert receding.velocity[0] / level.velocity[0] == pytest.approx(shrunk**2, rel=0.01)


@pytest.mark.parametrize(("state", "distrusted"), [("first frame", True), ("later", False)])
def test_the_background_is_distrusted_under_one_who_is_hidden_from_the_start(state, distrusted):
    box = (102, 50, 150, 180)
    stage, (front, hidden) = stage_of((95, 40, 160, 215), box)
    front.colours.observe(np.arange(60), np.arange(60) % 6, 1.0, anchor=True)
    front.colours.fit()
    stage.world.underway = state == "later"
    channels(stage.world.background.pixels)[..., TRUST] = 255
    sight_keyframe(stage, hidden, Keyframe(1, box), fresh=True)
    assert (channels(stage.world.background.pixels)[100, 125, TRUST] == 0) == distrusted
