"""The sections that time whole processes."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import data, peers
from bench.report import CHECKOUT, paragraphs
from bench.speed.processes import Bench, command, python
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
_API = "import dualjit, sys\nfor _ in dualjit.track(sys.argv[1], stop=int(sys.argv[2])): pass"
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
    motion = bench.sequence(data.PETS, "--detector", "motion")
    plain = bench.sequence(data.PETS, "--mode", "joint")  # a run of its own, close in time
    api = plain.frames / python("-c", _API, data.folder(data.PETS), plain.frames).seconds
    one, two = (bench.sequence(data.PETS, "--threads", count) for count in (1, 2))
    same = all(
        (one.folder / n).read_bytes() == (two.folder / n).read_bytes() for n in (TRACKS, MASKS)
    )
    threads = (
        f"{two.fps:.1f} against {one.fps:.1f} fps; {'identical' if same else 'DIFFERENT'} output"
    )
    rows = [
        Figure(
            "motion detector / first boxes",
            motion.fps / plain.fps,
            "x",
            f"{motion.fps:.1f} fps",
            0.6,
        ),
        Figure("Python API / command", api / plain.fps, "x", f"{api:.1f} fps", 1),
        Figure("two threads / one", two.fps / one.fps, "x", threads, 1.7),
    ]
    ceiling = _side_by_side(bench, plain.frames) / one.fps
    started = two.fps_once_started / one.fps_once_started
    return paragraphs(
        figures(rows),
        f"Whole processes on {data.PETS}. The API writes no files. Without the imports, two "
        f"threads give {started:.2f}x. Two one-thread processes side by side, "
        f"which share nothing, reach {ceiling:.2f}x the rate of one on this machine.",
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


def _side_by_side(bench: Bench, frames: int) -> float:
    """The rate of two processes together, each on one thread."""

    def track(copy: int) -> float:
        options = "--frames", f"1:{frames}", "--threads", 1, "--quiet"
        folder = bench.scratch / f"side {copy}"
        return frames / command("track", data.folder(data.PETS), *options, "-o", folder).seconds

    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(track, range(2)))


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
