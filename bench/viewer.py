"""`python -m bench.viewer`: how long a user of the viewer waits, timed inside a real browser.

It drives the page as the tests do, so it needs the extra `test`, and Chromium on PATH.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from playwright.sync_api import Page

from bench import data, report
from dualjit.io.batch import use_one_library_thread
from dualjit.io.job import Job
from dualjit.io.run import run
from dualjit.viewer.session import CHECKPOINT_BYTES, CHECKPOINT_FRAMES
from tests.viewer.driving import User, chromium, served

SEEK_TARGET_MS = 200
CORRECTION_TARGET_S = 3
PAUSE_S = 0.1  # between a frame's showing and the next seek
SETTLED_S = 10  # after opening
REPEATS = 30  # of the video, to make one that the cache cannot hold
SEEK_HEAD = "", "seeks", "median ms", "worst ms", f"over {SEEK_TARGET_MS} ms"

# Both give the milliseconds until the browser paints what was asked for.
SEEK = """async (frame) => {
  const [{ seek }, { state }] = [await import("./player.js"), await import("./state.js")];
  const began = performance.now();
  seek(frame);
  do await new Promise(requestAnimationFrame); while (state.shown.frame !== frame);
  return performance.now() - began;
}"""
CORRECT = """async () => {
  const [{ edit }, { state }] = [await import("./api.js"), await import("./state.js")];
  const [began, { id, box }] = [performance.now(), state.shown.targets[0]];
  if (!(await edit("box", { id, box: box.map((edge) => edge + 2) }))) throw state.message.text;
  const { revision } = state.overview;
  do await new Promise(requestAnimationFrame);
  while (state.shown.revision < revision || !state.shown.fresh);
  return performance.now() - began;
}"""


def seeking(frames: int | None) -> str:
    """Seeking at 1080p."""
    with opened(data.folder(data.STATIC)) as (page, length):
        began = time.perf_counter()
        chosen = np.random.default_rng(0).permutation(frames or length)
        early, slow_until = [], 0.0
        for frame in chosen[:20]:
            early.append(seek(page, frame))
            if early[-1] > SEEK_TARGET_MS:
                slow_until = time.perf_counter() - began - PAUSE_S
        time.sleep(max(began + SETTLED_S - time.perf_counter(), 0))
        late = [seek(page, frame) for frame in chosen[20:40]]
    rows = summary("from the page's first picture on", early), summary("later", late)
    return report.paragraphs(
        report.table(SEEK_HEAD, rows),
        f"Random frames of {data.STATIC}, {PAUSE_S} s apart. The last of the early seeks to miss "
        f"the target ended {slow_until:.1f} s after the first picture.",
    )


def long(frames: int | None) -> str:
    """Seeking in a 1080p video that is too long for the cache."""
    with TemporaryDirectory() as scratch:
        video = repeated(data.folder(data.STATIC) / "video.mp4", Path(scratch, "long.mp4"))
        with opened(video) as (page, length):
            jumps, steps = [], []
            for frame in np.random.default_rng(0).integers(1, frames or length, 6):
                jumps.append(seek(page, frame))
                steps.append(seek(page, frame - 1))
    rows = summary("a jump", jumps), summary("then one frame back", steps)
    return report.paragraphs(report.table(SEEK_HEAD, rows), f"{data.STATIC}, {REPEATS} times over.")


def correction(frames: int | None) -> str:
    """The time for a correction to show."""
    sequence, rows = data.folder(data.PETS), []
    job = Job(sequence, init=sequence / "init.txt", stop=frames)
    with TemporaryDirectory() as result:
        run(job, result, checkpoint_frames=CHECKPOINT_FRAMES, checkpoint_bytes=CHECKPOINT_BYTES)
        with opened(result) as (page, length):
            for share in 0.75, 0.5, 0.25:
                frame = max(int(share * length / CHECKPOINT_FRAMES), 1) * CHECKPOINT_FRAMES - 1
                seek(page, frame)
                rows.append((frame + 1, page.evaluate(CORRECT) / 1000, CORRECTION_TARGET_S))
    return report.paragraphs(
        report.table(("frame", "seconds", "target"), rows),
        f"{data.PETS}: from moving a box, just before a checkpoint, until that frame is tracked "
        "again. The first correction loads the kernels, and the others interrupt a run.",
    )


@contextmanager
def opened(location: str | Path) -> Iterator[tuple[Page, int]]:
    """The page as soon as it shows a picture, in a browser that was running, and the length."""
    with chromium() as browser, TemporaryDirectory() as output:
        user = User(browser, shape=None)
        with served(location, "-o", output) as address:
            user.open(address)
            yield user.page, int(user.page.get_attribute("#frame", "max"))


def seek(page: Page, frame: int) -> float:
    milliseconds = page.evaluate(SEEK, int(frame))
    time.sleep(PAUSE_S)
    return milliseconds


def summary(name: str, times: list[float]) -> tuple[object, ...]:
    slow = sum(milliseconds > SEEK_TARGET_MS for milliseconds in times)
    return name, len(times), round(np.median(times)), round(max(times)), slow


def repeated(video: Path, path: Path) -> Path:
    """Write `video` over and over, without encoding it again."""
    with av.open(str(video)) as source, av.open(str(path), "w") as copy:
        original = source.streams.video[0]
        stream = copy.add_stream_from_template(original)
        for repeat in range(REPEATS):
            source.seek(0)
            for packet in source.demux(original):
                if packet.size:
                    packet.pts += repeat * original.duration
                    packet.dts += repeat * original.duration
                    packet.stream = stream
                    copy.mux(packet)
    return path


def main() -> None:
    sections = {"seeking": seeking, "long": long, "correction": correction}
    default = "seeking", "correction"
    options = report.parser("viewer", sections, " ".join(default)).parse_args()
    use_one_library_thread()
    report.write("viewer", sections, options.sections or default, options.frames, options.output)


if __name__ == "__main__":
    main()
