"""Each correction, as a change of keyframes."""

from dataclasses import replace
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from dualjit import boxes
from dualjit.errors import InputError
from dualjit.limits import MAX_ID, MAX_SIDE, MAX_TARGETS
from dualjit.records import Keyframe, Mask
from dualjit.viewer.plan import Entry, Plan
from dualjit.viewer.tracks import Tracks

Id = Annotated[int, Field(ge=0, le=MAX_ID)]
Pixel = Annotated[float, Field(ge=-100 * MAX_SIDE, le=100 * MAX_SIDE)]


class Edit(BaseModel):
    """What the page sends. `action` names a method of `Editor`, which uses the fields it needs."""

    model_config = ConfigDict(extra="forbid")

    action: Literal[
        "add", "box", "stroke", "label", "hide", "pin", "end", "delete", "swap", "merge"
    ]
    frame: int
    id: Id = 0
    other: Id = 0
    box: tuple[Pixel, Pixel, Pixel, Pixel] = (0, 0, 0, 0)
    label: str = Field("", max_length=200, pattern=r"^[^\x00-\x1f]*$")
    points: list[tuple[Pixel, Pixel]] = Field([], max_length=100_000)
    width: int = Field(1, ge=1, le=MAX_SIDE)
    foreground: bool = True


class Editor:
    """Turns one edit into a new plan. `target` is the id that the edit leaves selected."""

    def __init__(self, edit: Edit, plan: Plan, tracks: Tracks, shape: tuple[int, int]) -> None:
        self._edit, self._plan, self._tracks, self._shape = edit, plan, tracks, shape
        self._frame, self.target = edit.frame, edit.id

    def apply(self) -> Plan:
        if self._edit.action != "add":
            self._first_frame(self.target)  # refuses a target that does not exist
        return getattr(self, self._edit.action)()

    def add(self) -> Plan:
        self.target = max([0, *self._plan.by_id, *self._tracks.lives]) + 1
        if self.target > MAX_ID or len(self._plan.keyframes.get(self._frame, ())) >= MAX_TARGETS:
            raise InputError(
                f"The limit is {MAX_TARGETS} targets at once, with ids up to {MAX_ID}."
            )
        return self._put(Keyframe(self.target, self._drawn_box(), label=self._typed_label()))

    def box(self) -> Plan:
        old = self._plan.of(self.target).get(self._frame)
        if old is None or old.state == "end":
            old = Keyframe(self.target, None, label=self._label_of(self.target))
        return self._put(replace(old, box=self._drawn_box(), mask=None))

    def stroke(self) -> Plan:
        old, edit = self._shown(), self._edit
        canvas = np.zeros(self._shape, np.uint8)
        if edit.points:
            points = np.floor([edit.points[0], *edit.points]).astype(np.int32)
            cv2.polylines(canvas, [points], False, 1, edit.width)
        painted = canvas > 0

        def mended(mask: Mask | None, inside: bool) -> Mask | None:
            pixels = np.zeros(self._shape, bool)
            if mask is not None:
                pixels[mask.region] = mask.pixels
            pixels[painted] = inside
            return Mask.tight(pixels)

        new = replace(
            old,
            state="visible",
            mask=old.mask and mended(old.mask, edit.foreground),
            foreground=mended(old.foreground, edit.foreground),
            background=mended(old.background, not edit.foreground),
        )
        if new.foreground and old.box:  # a box covers the whole object
            corners = np.reshape([old.box, new.foreground.box], (4, 2))
            new = replace(new, box=(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()))
        return self._put(new)

    def label(self) -> Plan:
        own = self._plan.of(self.target)
        entries = [(frame, key) for frame, key in own.items() if key.state != "end"]
        entries = entries or [(self._frame, self._shown())]
        return self._plan.changed(
            (f, replace(key, label=self._typed_label())) for f, key in entries
        )

    def hide(self) -> Plan:
        old = self._shown()
        return self._put(replace(old, state="visible" if old.state == "hidden" else "hidden"))

    def pin(self) -> Plan:
        """Make a keyframe of the box that is shown, or remove the keyframe that is there."""
        if self._frame in self._plan.of(self.target):
            return self._plan.changed(drop=[(self._frame, self.target)])
        return self._put(self._shown())

    def end(self) -> Plan:
        if self._frame <= self._first_frame(self.target):
            raise InputError(f"Target {self.target} only starts here or later. Delete it instead.")
        ending = self._frame, Keyframe(self.target, None, "end")
        return self._plan.changed(
            [ending, *self._past(self.target)], self._keyframes_from(self.target, self._frame)
        )

    def delete(self) -> Plan:
        return self._plan.changed(drop=self._keyframes_from(self.target, 0))

    def swap(self) -> Plan:
        first, second = self._pair()
        put = [*self._handed_over(first, second), *self._handed_over(second, first)]
        put += [*self._past(first), *self._past(second)]
        drop = [
            *self._keyframes_from(first, self._frame),
            *self._keyframes_from(second, self._frame),
        ]
        return self._plan.changed(put, drop)

    def merge(self) -> Plan:
        """The younger target takes the older one's id, from where it next appears."""
        older, younger = sorted(
            self._pair(), key=lambda target: (self._first_frame(target), target)
        )
        later = [frame for frame in self._frames_of(younger) if frame >= self._frame]
        if not later:
            raise InputError(f"Target {younger} is gone by now. Go back to where it appears.")
        self._frame, self.target = min(later), older
        put = [*self._handed_over(younger, older), *self._past(younger), *self._past(older)]
        if self._first_frame(younger) < self._frame:
            put.append((self._frame, Keyframe(younger, None, "end")))
        ends = [f for f, key in self._plan.of(older).items() if key.state == "end"]
        drop = [(frame, older) for frame in ends if frame >= self._edit.frame]
        return self._plan.changed(put, [*drop, *self._keyframes_from(younger, self._frame)])

    def _handed_over(self, giver: int, taker: int) -> list[Entry]:
        """The giver's place in this frame and its later keyframes, under the taker's id."""
        later = {f: key for f, key in self._plan.of(giver).items() if f > self._frame}
        label = self._label_of(taker)
        entries = {self._frame: self._shown(giver), **later}.items()
        return [(frame, replace(key, id=taker, label=label)) for frame, key in entries]

    def _past(self, target: int) -> list[Entry]:
        """A keyframe that keeps the frames before this one, if they hang on a later keyframe."""
        last = self._tracks.keyframe(target, self._frame - 1)
        hangs = self._plan.backward and min(self._plan.of(target), default=-1) >= self._frame
        return [(self._frame - 1, last)] if last and hangs else []

    def _put(self, keyframe: Keyframe) -> Plan:
        return self._plan.changed([(self._frame, keyframe)])

    def _shown(self, target: int | None = None) -> Keyframe:
        """The target as the user sees it in this frame: its keyframe, or else its tracked box."""
        target = self.target if target is None else target
        key = self._plan.of(target).get(self._frame) or self._tracks.keyframe(target, self._frame)
        if key is None or key.state == "end":
            raise InputError(f"Target {target} is not in this frame. Draw its box here first.")
        return replace(key, label=self._label_of(target))

    def _pair(self) -> tuple[int, int]:
        if self._edit.other == self.target:
            raise InputError("Choose two different targets.")
        return self.target, self._edit.other

    def _keyframes_from(self, target: int, start: int) -> list[tuple[int, int]]:
        """The target's keyframes from `start` on, as `Plan.changed` drops them."""
        return [(frame, target) for frame in self._plan.of(target) if frame >= start]

    def _frames_of(self, target: int) -> list[int]:
        drawn = [frame for frame, key in self._plan.of(target).items() if key.state != "end"]
        life = self._tracks.lives.get(target)
        return drawn + (life.frames.tolist() if life else [])

    def _first_frame(self, target: int) -> int:
        if not (frames := self._frames_of(target) or list(self._plan.of(target))):
            raise InputError(f"There is no target {target}. Select another.")
        return min(frames)

    def _label_of(self, target: int) -> str | None:
        return label_of(target, self._plan, self._tracks)

    def _typed_label(self) -> str | None:
        return " ".join(self._edit.label.split()) or None

    def _drawn_box(self) -> tuple[float, float, float, float]:
        box = boxes.clip(np.round(self._edit.box, 1), self._shape)
        if boxes.size(box).min() < 1:
            raise InputError("That box has no area in the image. Drag across the object.")
        return tuple(box.tolist())


def label_of(target: int, plan: Plan, tracks: Tracks) -> str | None:
    drawn = [key.label for key in plan.of(target).values() if key.state != "end"]
    return next(filter(None, reversed(drawn)), None) if drawn else tracks.names.get(target)
