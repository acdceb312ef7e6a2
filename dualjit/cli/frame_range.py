"""The value of `--frames`."""

import re
import sys

from dualjit.errors import InputError


def parse_frames(text: str | None) -> range | None:
    """From "A:B", which counts from 1 and includes both ends, to a range that counts from 0."""
    if text is None:
        return None
    if match := re.fullmatch(r" *([0-9]{0,15}) *: *([0-9]{0,15}) *", text):
        first, last = int(match[1] or 1), int(match[2] or sys.maxsize)
        if 1 <= first <= last:
            return range(first - 1, last)
    raise InputError(f"--frames {text}: give the first and last frame from 1, as in 1:100 or 50:")
