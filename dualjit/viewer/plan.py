"""What the user has asked for. It alone decides the result, so undoing is going back to one."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from dualjit.io.keyframes import Keyframes, by_frame, entries_of
from dualjit.records import Keyframe

Entry = tuple[int, Keyframe]


@dataclass(frozen=True, eq=False)
class Plan:
    keyframes: Keyframes = field(default_factory=dict)
    detect: bool = False
    backward: bool = False

    @cached_property
    def by_id(self) -> dict[int, dict[int, Keyframe]]:
        """Each target's keyframes, by frame in rising order."""
        by_id: dict[int, dict[int, Keyframe]] = {}
        for frame, keyframe in entries_of(self.keyframes):
            by_id.setdefault(keyframe.id, {})[frame] = keyframe
        return by_id

    def of(self, target: int) -> dict[int, Keyframe]:
        return self.by_id.get(target, {})

    def changed(self, put: Iterable[Entry] = (), drop: Iterable[tuple[int, int]] = ()) -> "Plan":
        """Without the keyframes at `drop` (frame, id), and then with those of `put`."""
        table = {(frame, key.id): key for frame, key in entries_of(self.keyframes)}
        for place in drop:
            table.pop(place, None)
        table |= {(frame, key.id): key for frame, key in put}
        return replace(self, keyframes=by_frame((frame, key) for (frame, _), key in table.items()))
