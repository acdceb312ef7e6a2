"""The session as the page gets it, in JSON values."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from dualjit import boxes
from dualjit.io import rle
from dualjit.io.drawing import colour_of
from dualjit.records import Mask
from dualjit.viewer import downloads
from dualjit.viewer.edits import label_of
from dualjit.viewer.session import Session
from dualjit.viewer.tracks import HIDDEN_BELOW, Life

DOUBTFUL_BELOW = 0.5  # confidence
TRAIL_SECONDS = 2
TRAIL_POINTS = 25


def overview(session: Session) -> dict[str, Any]:
    project, plan, attempt = session.project, session.plan, session.attempt
    ids = sorted(plan.by_id.keys() | {i for i in session.tracks.lives if _exists(session, i)})
    return {
        "revision": session.revision,
        "name": project.source.name,
        "folder": str(project.folder),
        "shape": project.source.shape,
        "fps": project.fps,
        "start": project.frames.start,
        "stop": project.frames.stop,
        "formats": downloads.TITLES,
        "hasFirstBoxes": project.first_boxes.is_file(),
        "hasOwnDetector": project.has_own_detector,
        "detect": plan.detect,
        "backward": plan.backward,
        "canUndo": bool(session.undoable),
        "canRedo": bool(session.redoable),
        "busy": session.busy,
        "done": session.done,
        "hasResult": bool(session.tracks.written),
        "freshUntil": max(session.fresh_until, project.frames.start),
        "run": attempt
        and {
            "progress": attempt.progress and attempt.progress._asdict(),
            "stopping": attempt.stop.is_set(),
            "remark": attempt.remark,
            "warnings": attempt.warnings[:],
            "error": attempt.error,
        },
        "lanes": [lane(session, target) for target in ids],
    }


def frame_view(session: Session, frame: int) -> dict[str, Any]:
    """The targets in `frame`. A keyframe shows at once, before the tracker has got to it."""
    tracks, fresh = session.tracks, frame < session.fresh_until
    places, masks = tracks.at(frame), tracks.masks(frame)
    keyframes = {keyframe.id: keyframe for keyframe in session.plan.keyframes.get(frame, ())}
    span = max(round(TRAIL_SECONDS * session.project.fps), 1)
    past = range(frame, frame - span - 1, -max(span // TRAIL_POINTS, 1))
    targets = []
    for target in sorted(places.keys() | keyframes.keys()):
        key, place = keyframes.get(target), places.get(target)
        if not _exists(session, target) or (key and key.state == "end"):
            continue
        targets.append(
            {
                **_identity(session, target),
                "box": key.box if key else places[target].box,
                "kind": place and _kind(place.confidence, place.visibility),
                "confidence": place and place.confidence,
                "visibility": place and place.visibility,
                "keyframe": key and key.state,
                "mask": _runs(masks.get(target)),
                "foreground": key and _runs(key.foreground),
                "background": key and _runs(key.background),
                "trail": tracks.trail(target, past),
            }
        )
    return {"frame": frame, "fresh": fresh, "revision": session.revision, "targets": targets}


def _exists(session: Session, target: int) -> bool:
    """A deleted target lingers in the frames that are not redone yet."""
    return session.plan.detect or target in session.plan.by_id


def _identity(session: Session, target: int) -> dict[str, Any]:
    label = label_of(target, session.plan, session.tracks)
    return {"id": target, "label": label, "colour": colour_of(target)}


def _kind(confidence: float, visibility: float) -> str:
    if visibility < HIDDEN_BELOW:
        return "hidden"
    return "doubtful" if confidence < DOUBTFUL_BELOW else "seen"


def lane(session: Session, target: int) -> dict[str, Any]:
    life, keyframes = session.tracks.lives.get(target), session.plan.of(target)
    spans = list(_spans(life)) if life else []
    doubts = _doubts(session, life, spans) if life else []
    return {
        **_identity(session, target),
        "spans": spans,
        "keyframes": [(frame, keyframe.state) for frame, keyframe in keyframes.items()],
        "doubts": [(frame, why) for frame, why in doubts if frame not in keyframes],
    }


def _spans(life: Life) -> Iterator[tuple[int, int, str]]:
    """Start, stop and kind of each stretch of frames that are alike."""
    offsets = (life.frames - np.arange(len(life.frames))).tolist()  # they change at each gap
    kinds = map(_kind, life.confidence.tolist(), life.visibility.tolist())
    stop = 0
    for (offset, kind), group in groupby(zip(offsets, kinds, strict=True)):
        start, stop = stop, stop + len(list(group))
        yield offset + start, offset + stop, kind


def _doubts(
    session: Session, life: Life, spans: list[tuple[int, int, str]]
) -> list[tuple[int, str]]:
    """Where a target becomes uncertain, at most once a second, and where it is lost."""
    doubts, last = [], -np.inf
    for start, stop, kind in spans:
        if kind == "doubtful":
            if start - last > session.project.fps:
                doubts.append((start, "is uncertain"))
            last = stop
    box, gone = life.boxes[-1], int(life.frames[-1]) + 1
    near = boxes.around(boxes.centre(box), 2 * boxes.size(box))
    at_border = (boxes.clip(near, session.project.source.shape) != near).any()
    if gone < session.fresh_until and not at_border:
        doubts.append((gone, "is lost away from the border"))
    return doubts


def _runs(mask: Mask | None) -> dict[str, Any] | None:
    """A mask's box, and the runs of unset and set pixels in it, row by row."""
    if mask is None:
        return None
    height, width = mask.pixels.shape
    return {"box": mask.box.tolist(), "runs": rle.runs(Mask(0, 0, mask.pixels.T), (width, height))}
