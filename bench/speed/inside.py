"""The sections that time the tracker in this process, on one thread."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType

import dualjit
from bench import data
from bench.report import paragraphs, table
from bench.speed.processes import Bench
from bench.speed.targets import Figure, figures
from dualjit.io.job import Job
from dualjit.io.run import run
from dualjit.io.sources import open_source
from dualjit.scenes import Scene, street

_SCENE_FRAMES = 60
_CROWDS = (5, 10, 20, 50)
_PROFILE_FRAMES = {data.PETS: 200, data.STATIC: 60}
_SAMPLE_SECONDS = 0.001
_SMALL_SHARE = 0.015
_HELPERS = ("kernels", "boxes", "records", "jit")  # their time belongs to whoever calls them


def scaling(bench: Bench) -> str:
    """More targets, and more pixels."""
    frames = bench.frames or _SCENE_FRAMES
    _milliseconds(street(frames=12))  # loads the kernels
    crowds = {
        count: _milliseconds(street(frames=frames, people=count, shape=(720, 1280), size=0.18))
        for count in _CROWDS
    }
    fewest = _CROWDS[0]
    rows = [
        Figure(
            f"{count} targets / {fewest}",
            taken / crowds[fewest],
            "x",
            f"{taken:.1f} against {crowds[fewest]:.1f} ms a frame",
            most=count / fewest,
        )
        for count, taken in crowds.items()
        if count != fewest
    ]
    hd, uhd = (_milliseconds(street(frames=frames, shape=(1080 * k, 1920 * k))) for k in (1, 2))
    rows.append(
        Figure("4K / 1080p", uhd / hd, "x", f"{uhd:.1f} against {hd:.1f} ms a frame", most=1.5)
    )
    return paragraphs(
        figures(rows), f"{frames} frames of the generated street: the tracker alone, on one thread."
    )


def profile(bench: Bench) -> str:
    """Where the time goes."""
    columns, floors = [], []
    for name, frames in _PROFILE_FRAMES.items():
        frames, folder = bench.frames or frames, data.folder(name)
        run(Job(folder, stop=12, threads=1), bench.scratch / f"warm {name}")
        with _sampled() as seconds:
            run(Job(folder, stop=frames, threads=1), bench.scratch / f"profile {name}")
        columns.append(Counter({stage: 1000 * taken / frames for stage, taken in seconds.items()}))
        with open_source(folder) as source:
            began = time.perf_counter()
            decoded = sum(1 for _ in source.frames(0, frames))
        floors.append(1000 * (time.perf_counter() - began) / decoded)
    large = [
        stage
        for stage, _ in sum(columns, Counter()).most_common()
        if any(column[stage] > _SMALL_SHARE * column.total() for column in columns)
    ]
    rows = [[f"`{stage}`", *(float(column[stage]) for column in columns)] for stage in large]
    rows.append(["the rest", *(c.total() - sum(c[stage] for stage in large) for c in columns)])
    rows += [["all", *(c.total() for c in columns)], ["the floor: decoding alone", *floors]]
    lengths = " and ".join(str(bench.frames or frames) for frames in _PROFILE_FRAMES.values())
    return paragraphs(
        table(["module", *_PROFILE_FRAMES], rows),
        f"Milliseconds a frame on one thread, over the first {lengths} frames with their "
        "look-ahead, by sampling the stack. Kernels and libraries count towards their caller.",
    )


def _milliseconds(scene: Scene) -> float:
    """For each frame, without the time for rendering it."""
    firsts, taken = scene.first_boxes(), 0.0
    with dualjit.Tracker(fps=scene.fps, threads=1, background=scene.background) as tracker:
        for frame, image in enumerate(scene):
            began = time.perf_counter()
            tracker.update(image, firsts.get(frame))
            if frame == scene.length - 1:
                tracker.flush()
            taken += time.perf_counter() - began
    return 1000 * taken / scene.length


@contextmanager
def _sampled() -> Iterator[Counter[str]]:
    """Seconds by module. A profiler's hooks would inflate the parts that make many small calls."""
    seconds: Counter[str] = Counter()
    done = threading.Event()

    def sample() -> None:
        before = time.perf_counter()
        while not done.wait(_SAMPLE_SECONDS):
            now, stacks = time.perf_counter(), sys._current_frames()
            waiting_last = sorted(
                stacks, key=lambda thread: thread == threading.main_thread().ident
            )
            stages = filter(None, (_stage(stacks[thread]) for thread in waiting_last))
            seconds[next(stages, "other")] += now - before
            before = now

    interval, sampler = sys.getswitchinterval(), threading.Thread(target=sample)
    sys.setswitchinterval(
        _SAMPLE_SECONDS / 20
    )  # or the samples would fall only where the GIL is free
    sampler.start()
    try:
        yield seconds
    finally:
        done.set()
        sampler.join()
        sys.setswitchinterval(interval)


def _stage(innermost: FrameType) -> str | None:
    for frame, _ in walk_stack(innermost):
        package, _, module = frame.f_globals.get("__name__", "").partition(".")
        if package == "dualjit" and not module.startswith(_HELPERS):
            return module
    return None
