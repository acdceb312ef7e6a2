"""A segment's frames. The later ones are prepared while the first are being searched."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from dualjit.imaging.flow import optical_flow
from dualjit.imaging.frame import Frame, halve, prepare_frame
from dualjit.workers import Task, Workers


def prepare_frames(
    images: Iterable[tuple[int, np.ndarray]],
    halvings: int,
    roi: np.ndarray | None,
    last_grey: np.ndarray | None,
    workers: Workers,
    *,
    detailed_flow: bool,
) -> Iterator[Frame]:
    """`images` come with their numbers. `last_grey` is the smallest grey of the frame before."""
    before, flowing = Task(lambda: last_grey), []
    for number, image in images:
        prepared = workers.submit(prepare_frame, number, image, halvings, roi)
        flowing.append(workers.submit(_add_flow, prepared, before, detailed_flow))
        before = Task(partial(_smallest_grey, prepared))
    return map(Task.result, flowing)


def _smallest_grey(prepared: Task[Frame]) -> np.ndarray:
    return prepared.result().pyramid[-1]


def _add_flow(prepared: Task[Frame], before: Task[np.ndarray | None], detailed: bool) -> Frame:
    frame, earlier = prepared.result(), before.result()
    if earlier is not None:
        greys = earlier, frame.pyramid[-1]
        first, second = greys if detailed else map(halve, greys)
        frame.flow = optical_flow(first, second, frame.shape)
    return frame
