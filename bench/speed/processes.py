"""Timing whole processes, as a user would start them."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from bench import data
from dualjit.io.results import FRAMES, RunInfo
from dualjit.io.saved import load

_POLL_SECONDS = 0.02


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # the most resident memory that was seen
    first_output: float | None  # seconds until the watched file held something


class Run(NamedTuple):
    folder: Path
    timing: Timing

    @property
    def frames(self) -> int:
        return len(load(self.folder))

    @property
    def fps(self) -> float:
        return self.frames / self.timing.seconds

    @property
    def fps_once_started(self) -> float:
        """By the run's own clock, which starts after the imports."""
        return RunInfo.load(self.folder).timings["fps"]


def python(
    *arguments: object, watched: Path | None = None, environment: Mapping[str, str] | None = None
) -> Timing:
    command = [sys.executable, *map(str, arguments)]
    began, peak, first_output = time.perf_counter(), 0, None
    env = {**os.environ, **(environment or {})}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, env=env) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            if watched and not first_output and watched.exists() and watched.stat().st_size:
                first_output = time.perf_counter() - began
            time.sleep(_POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Timing(time.perf_counter() - began, peak / 1e6, first_output)


def command(*arguments: object) -> Timing:
    return python("-m", "dualjit", *arguments)


class Bench:
    """Runs of `dualjit track`, each made once and shared by the sections."""

    def __init__(self, scratch: Path, frames: int | None) -> None:
        self.scratch, self.frames = scratch, frames
        self._runs: dict[tuple[object, ...], Run] = {}

    def warm_up(self) -> None:
        """Fill Numba's cache."""
        self.track(data.folder(data.MOVING), "--frames", "1:20")
        self.track(data.folder(data.PETS), "--frames", "1:20", "--detector", "motion")

    def sequence(self, name: str, *options: object) -> Run:
        clip = ("--frames", f"1:{self.frames}") if self.frames else ()
        return self.track(data.folder(name), *clip, *options)

    def track(self, *arguments: object, **environment: str) -> Run:
        key = (*arguments, *environment.items())
        if key not in self._runs:
            folder = self.scratch / f"run {len(self._runs)}"
            line = ("-m", "dualjit", "track", *arguments, "--quiet", "--overwrite", "-o", folder)
            timing = python(*line, watched=folder / FRAMES, environment=environment)
            self._runs[key] = Run(folder, timing)
        return self._runs[key]
