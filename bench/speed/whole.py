"""The sections that time whole processes."""

import filecmp
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench import data, peers
from bench.report import CHECKOUT, paragraphs
from bench.speed.processes import Bench, Timing, command, python
from bench.speed.targets import Figure, figures
from dualjit import Keyframe
from dualjit.io.keyframes import by_frame, entries_of, read_keyframes, write_keyframes
from dualjit.io.results import MASKS, TRACKS, RunInfo
from dualjit.io.sources import open_source

_SAMPLES, _SAMPLE_FRAMES = 8, 4
_TIMES_CSRT = {
    data.PETS: 10,
    data.CROSSING: 10,
    data.STADTMITTE: 10,
    data.STATIC: 10,
    data.MOVING: 5,
}
_SHORT = (data.CROSSING, data.STADTMITTE)
_MEGABYTES = {data.PETS: 500, data.STATIC: 1000}
_LOOPS = 10
_ROUNDS = 5
_API = """import dualjit, sys
for _ in dualjit.track(sys.argv[1], stop=int(sys.argv[2]), threads=2): pass
"""
_TWICE = """import sys
from dualjit.io.batch import use_one_library_thread
from dualjit.io.job import Job
from dualjit.io.run import run
use_one_library_thread()
for _ in range(2):
    run(Job(sys.argv[1], stop=int(sys.argv[2])), sys.argv[3], existing="overwrite")
"""


def csrt(bench: Bench) -> str:
    """Against CSRT."""
    rows = []
    for name, target in _TIMES_CSRT.items():
        run = bench.sequence(name)
        ours = _warm_fps(bench, name) if name in _SHORT else run.fps
        samples = 1 if bench.frames else _SAMPLES
        theirs = peers.csrt_rate(name, bench.scratch / "csrt", samples, _SAMPLE_FRAMES)
        rows.append(
            Figure(name, ours / theirs, "x", f"{ours:.1f} against {theirs:.1f} fps", target)
        )
    rows += [
        Figure(f"peak memory, {name}", bench.sequence(name).timing.megabytes, " MB", most=most)
        for name, most in _MEGABYTES.items()
    ]
    return paragraphs(
        figures(rows),
        "Ours is the whole process with a warm cache and masks written; on the two short TUD clips "
        "it is a second run in one process, which leaves start-up out. "
        "CSRT's rate is that of decoding and one tracker per target, on "
        f"{samples} evenly spread runs of {_SAMPLE_FRAMES} frames that start from true boxes, with "
        "no start-up counted. Both may use every core.",
    )


def ways(bench: Bench) -> str:
    """Threads, the motion detector and the Python API."""
    folder, frames = data.folder(data.PETS), bench.sequence(data.PETS).frames

    def track(name: str, *options: object) -> Timing:
        where = "--frames", f"1:{frames}", "-o", bench.scratch / name
        return command("track", folder, *where, *options, "--quiet", "--overwrite")

    def side_by_side() -> Timing:
        with ThreadPoolExecutor(2) as pool:
            return max(pool.map(lambda name: track(name, "--threads", 1), ("left", "right")))

    ways = [
        lambda: track("two", "--threads", 2),
        lambda: python("-c", _API, folder, frames),
        lambda: track("motion", "--threads", 2, "--detector", "motion"),
        lambda: track("one", "--threads", 1),
        side_by_side,
    ]
    seconds = [[way().seconds for way in ways] for _ in range(_ROUNDS)]
    two, api, motion, one, each = frames / np.median(seconds, axis=0)
    same = all(
        filecmp.cmp(bench.scratch / "one" / name, bench.scratch / "two" / name, shallow=False)
        for name in (TRACKS, MASKS)
    )
    threads = f"{two:.1f} against {one:.1f} fps; {'identical' if same else 'DIFFERENT'} output"
    rows = [
        Figure("motion detector / first boxes", motion / two, "x", f"{motion:.1f} fps", 0.6),
        Figure("Python API / command", api / two, "x", f"{api:.1f} fps", 1),
        Figure("two threads / one", two / one, "x", threads, 1.7),
    ]
    return paragraphs(
        figures(rows),
        f"Whole processes on {data.PETS}, by the medians of {_ROUNDS} runs that take turns. The "
        "API writes no files. Two one-thread processes side by side, which share nothing, reach "
        f"{2 * each / one:.2f}x the rate of one on this machine.",
    )


def startup(bench: Bench) -> str:
    """Start-up."""
    clip = (data.folder(data.PETS), "--frames", "1:20")
    cold = bench.track(*clip, NUMBA_CACHE_DIR=str(bench.scratch / "empty cache"))
    compiling = cold.timing.seconds - bench.track(*clip).timing.seconds
    first = bench.sequence(data.PETS).timing.first_output
    return figures(
        [
            Figure("`--help`", min(command("--help").seconds for _ in range(3)), " s", most=0.3),
            Figure("first results, warm", first, " s", data.PETS, most=2),
            Figure("compiling, once", compiling, " s", "cold minus warm, 20 frames", most=30),
        ]
    )


def tools(bench: Bench) -> str:
    """Scoring and drawing, against the tracking itself."""
    rows = []
    for name in (data.STADTMITTE, data.STATIC):
        run = bench.sequence(name)
        seconds = {
            "`eval`": command("eval", data.folder(name), run.folder).seconds,
            "`render`": command("render", run.folder, "-o", bench.scratch / f"{name}.mp4").seconds,
            "`--video`, extra": bench.sequence(name, "--video").timing.seconds - run.timing.seconds,
        }
        rows += [
            Figure(f"{tool}, {name}", taken / run.timing.seconds, "x", f"{taken:.1f} s", most=1)
            for tool, taken in seconds.items()
        ]
    return figures(rows)


def long(bench: Bench) -> str:
    """A video ten times as long."""
    once = bench.sequence(data.PETS)
    looped = bench.track(*_looped(data.PETS, once.frames, bench.scratch / "looped"))
    slowdown = once.fps_once_started / looped.fps_once_started
    before, after = once.timing.megabytes, looped.timing.megabytes
    rows = [
        Figure("time per frame", slowdown, "x", f"{looped.fps_once_started:.1f} fps", most=1),
        Figure(
            "peak memory", after / before, "x", f"{after:.0f} against {before:.0f} MB", most=1.1
        ),
    ]
    return paragraphs(figures(rows), f"{data.PETS} played {_LOOPS} times, with new ids each time.")


def kernels(_: Bench) -> str:
    """The kernels against compiled peers."""
    lines = []
    for script in sorted((CHECKOUT / "bench" / "kernels").glob("*.py")):
        if "# /// script" in script.read_text(encoding="utf-8"):
            run = subprocess.run(
                ["uv", "run", "--quiet", "--script", script], stdout=subprocess.PIPE, text=True
            )
            lines += [run.stdout.rstrip(), f"{script.name} FAILED" if run.returncode else ""]
    return "\n".join(["```text", *lines, "```"])


def _warm_fps(bench: Bench, name: str) -> float:
    folder = bench.scratch / f"twice {name}"
    python("-c", _TWICE, data.folder(name), bench.sequence(name).frames, folder)
    return RunInfo.load(folder).timings["fps"]


def _looped(name: str, length: int, folder: Path) -> tuple[object, ...]:
    """Write the sequence's first `length` frames over and over. Gives the arguments to track it."""
    folder.mkdir()
    images = sorted((data.folder(name) / "img1").iterdir())[:length]
    for number, image in enumerate(images * _LOOPS):
        shutil.copyfile(image, folder / f"{number:06d}{image.suffix}")
    with open_source(data.folder(name)) as source:
        firsts = read_keyframes(data.folder(name) / "init.txt", source.shape)
    entries = []
    for loop in range(_LOOPS):
        for frame, first in entries_of({n: firsts[n] for n in firsts if n < length}):
            target = loop * data.PER_CLASS + first.id
            entries.append((loop * length + frame, Keyframe(target, first.box)))
            entries.append(((loop + 1) * length, Keyframe(target, None, "end")))
    write_keyframes(folder / "init.txt", by_frame(entries), source.shape)
    return folder, "--fps", source.fps
