"""A job's source and files, read and checked before the long work begins."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dualjit.arguments import checked_keyframes
from dualjit.errors import InputError
from dualjit.io.detections import DetectionFile
from dualjit.io.frames import Source, size_text, to_8_bits
from dualjit.io.images import read_image
from dualjit.io.job import GivenKeyframes, Hooks, Job
from dualjit.io.keyframes import (
    Keyframes,
    by_frame,
    ends_after_last,
    entries_of,
    first_keyframes,
    read_keyframes,
)
from dualjit.io.label_images import is_label_images, read_label_images
from dualjit.records import Keyframe


class Inputs:
    def __init__(self, job: Job, source: Source, hooks: Hooks) -> None:
        self.job = job = _with_default_targets(job.located())
        self.source, self.hooks = source, hooks
        self.live = source.length is None
        self.stop = self._stop()
        self._announce()
        # Rows past the end are a sign of the wrong file, unless the user stops short of it anyway.
        self._length = None if job.stop and job.stop == self.stop else source.length
        self.keyframes = self._keyframes()
        self.detections = self._detections()
        self.detector = self._detector()
        self.roi, self.background = self._roi(), self._background()

    @property
    def total(self) -> int | None:
        return None if self.stop is None else self.stop - self.job.start

    @property
    def known_frames(self) -> range:
        """The frames to track that can be read at any time: none of a live source."""
        return range(self.job.start, 0 if self.live else self.stop or 0)

    def identity(self) -> dict[str, Any]:
        """What decides the result, besides the source, the settings and the keyframes."""
        job, detector = self.job, self.job.detector
        if callable(detector):
            detector = getattr(detector, "__qualname__", type(detector).__qualname__)
        return {
            "first image": None if self.live else digest(self.source.read(job.start)),
            "detections": None if self.detections is None else self.detections.digest(),
            "detector": detector,
            "classes": sorted(job.classes),
            "first-only": job.first_only,
            "end-at-last-box": job.end_at_last_box,
            "backward": job.backward,
            "zero-based": job.zero_based,
            "roi": None if self.roi is None else digest(self.roi),
            "background": None if self.background is None else digest(self.background),
        }

    def why_no_targets(self) -> str:
        if self.detector is not None:
            return "the detector found nothing to follow. Give first boxes with --init"
        if self.detections is not None:
            return f"no target is detected confidently and repeatedly in {self.job.detections}"
        where = self.job.init if isinstance(self.job.init, Path) else "init"
        return f"{where} has no box in these frames"

    def _stop(self) -> int | None:
        job, length = self.job, self.source.length
        if length is None:
            if job.backward:
                raise InputError("--backward needs a file: a live source cannot be played back")
            return job.stop
        if job.start >= length:
            raise InputError(
                f"{self.source.location} has {length} frames, so tracking cannot start at frame "
                f"{job.start + 1}. Lower --frames"
            )
        return min(job.stop or length, length)

    def _announce(self) -> None:
        job = self.job
        origins = []
        if job.init is not None:
            origins.append(
                f"the keyframes in {job.init}" if isinstance(job.init, Path) else "keyframes"
            )
        elif job.first_only or job.end_at_last_box or job.backward:
            raise InputError("--first-only, --end-at-last-box and --backward need --init")
        if job.detections is not None:
            origins.append(f"the detections in {job.detections}")
        if job.detector is not None:
            origins.append(
                f"the {job.detector if isinstance(job.detector, str) else 'given'} detector"
            )
        self.hooks.tell(f"Starting from {' and '.join(origins)}")
        if self.source.stated_fps is None:
            self.hooks.tell(
                f"{self.source.name} states no frame rate: assuming {self.source.fps:g} fps "
                "(set it with --fps)"
            )
        for notice in self.source.notices:
            self.hooks.warn(notice)

    def _keyframes(self) -> Keyframes:
        job, given = self.job, self._given_keyframes()
        ends = [entry for entry in entries_of(given) if entry[1].state == "end"]
        if job.end_at_last_box:
            ends += ends_after_last(given)
        stop = self.stop or np.inf
        boxes = [(f, k) for f, k in entries_of(given) if k.state != "end" and job.start <= f < stop]
        if job.first_only:
            boxes = list(entries_of(first_keyframes(by_frame(boxes))))
        missed = {k.id for frame, k in entries_of(given) if frame < job.start}
        missed -= {k.id for _, k in boxes} | {k.id for frame, k in ends if frame <= job.start}
        if missed:
            self.hooks.warn(
                f"Not tracked, having boxes only before frame {job.start + 1}: "
                f"id {', '.join(map(str, sorted(missed)[:20]))}"
            )
        return by_frame(boxes + [(frame, k) for frame, k in ends if job.start < frame < stop])

    def _given_keyframes(self) -> Keyframes:
        init, source, zero_based = self.job.init, self.source, self.job.zero_based
        if isinstance(init, Mapping):
            return by_frame(_from_python(init, source.shape, self._length))
        if init is None:
            return {}
        if is_label_images(Path(init)):
            return read_label_images(Path(init), source, self.job.start, zero_based=zero_based)
        return read_keyframes(
            Path(init), source.shape, self._length, zero_based=zero_based, warn=self.hooks.tell
        )

    def _detections(self) -> DetectionFile | None:
        job = self.job
        if job.detections is None:
            return None
        return DetectionFile(
            Path(job.detections),
            self.source.shape,
            self._length,
            zero_based=job.zero_based,
            classes=job.classes,
        )

    def _detector(self) -> Any:
        name = self.job.detector
        if not isinstance(name, str) or name == "motion":
            return name
        from dualjit.detection.hub import HubDetector

        return HubDetector(name.removeprefix("hf:"), self.job.classes, self.job.threads)

    def _roi(self) -> np.ndarray | None:
        if self.job.roi is None or isinstance(self.job.roi, np.ndarray):
            return self.job.roi
        brightness = self._image(Path(self.job.roi)).max(axis=2)
        if not brightness.any():
            raise InputError(f"{self.job.roi} is all black. Paint the region to track in white")
        return brightness > brightness.max() / 2

    def _background(self) -> np.ndarray | None:
        if self.job.background is None or isinstance(self.job.background, np.ndarray):
            return self.job.background
        image = self._image(Path(self.job.background))
        if (image.dtype != np.uint8) != self.source.deep:
            raise InputError(f"{self.job.background} must have the bit depth of the frames")
        return to_8_bits(image, self.source.levels) if self.source.deep else image

    def _image(self, path: Path) -> np.ndarray:
        image = read_image(path)
        if image.shape[:2] != self.source.shape:
            raise InputError(
                f"{path} is {size_text(image.shape)}, but the frames are "
                f"{size_text(self.source.shape)}"
            )
        return image


def digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()[:16]


def _with_default_targets(job: Job) -> Job:
    if any(origin is not None for origin in (job.init, job.detections, job.detector)):
        return job
    if isinstance(job.source, Path):
        if (job.source / "init.txt").is_file():
            return replace(job, init=job.source / "init.txt")
        if (job.source / "det" / "det.txt").is_file():
            return replace(job, detections=job.source / "det" / "det.txt")
    return replace(job, detector="motion")


def _from_python(
    init: GivenKeyframes, shape: tuple[int, int], length: int | None
) -> Iterator[tuple[int, Keyframe]]:
    for frame, group in init.items():
        try:
            keyframes = checked_keyframes(group, shape, frame)
        except InputError as error:
            raise InputError(f"init, which is {{frame: boxes}}: {error}") from None
        for keyframe in keyframes:
            if frame < 0 or frame - (keyframe.state == "end") >= (length or np.inf):
                raise InputError(f"init has frame {frame}, outside the source's {length} frames")
            yield frame, keyframe
