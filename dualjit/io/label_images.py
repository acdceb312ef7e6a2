"""Label images as keyframes: each value but 0 marks the pixels of one target."""

from pathlib import Path

import numpy as np

from dualjit.errors import InputError
from dualjit.io.frames import Source, size_text
from dualjit.io.images import IMAGE_SUFFIXES, ImageFolder, files_in, number_in, open_image
from dualjit.io.keyframes import Keyframes, by_frame
from dualjit.limits import MAX_TARGETS
from dualjit.records import Keyframe, Mask

_DAVIS_VOID = 255
_MOTS_IGNORE = 10_000


def is_label_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


def read_label_images(
    path: Path, source: Source, start: int = 0, *, zero_based: bool = False
) -> Keyframes:
    """A folder of images named after their frames, or one image, by default for frame `start`."""
    paths = files_in(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
    if not paths:
        raise InputError(f"{path} holds no label images")
    files: dict[int, Path] = {}
    for file, frame in zip(paths, _frames_named(path, paths, source, zero_based), strict=True):
        if frame is None and (path.is_dir() or path.stem.isdigit()):
            raise InputError(
                f"{file} is named after no frame of {source.name}. The first is "
                f"{source.frame_name(0)}; for a video's labels that count from 0, use --zero-based"
            )
        other = files.setdefault(start if frame is None else frame, file)
        if other != file:
            raise InputError(f"{other} and {file.name} label the same frame. Remove one")
    colours: dict[int, int] = {}
    return by_frame(
        (frame, Keyframe(target, tuple(mask.box), mask=mask))
        for frame, file in files.items()
        for target, mask in _read_masks(file, source.shape, colours).items()
    )


def _frames_named(
    given: Path, paths: list[Path], source: Source, zero_based: bool
) -> list[int | None]:
    """The frame with each file's name, or else with its number."""
    numbers = [number_in(p) if given.is_dir() or p.stem.isdigit() else None for p in paths]
    if isinstance(source, ImageFolder):
        by_name = {path.stem: index for index, path in source.paths.items()}
        by_number = {number_in(path): index for index, path in source.paths.items()}
        by_number.pop(None, None)
        return [by_name.get(p.stem, by_number.get(n)) for p, n in zip(paths, numbers, strict=True)]
    frames = [-1 if number is None else number - (not zero_based) for number in numbers]
    return [frame if 0 <= frame < (source.length or np.inf) else None for frame in frames]


def _read_masks(path: Path, shape: tuple[int, int], colours: dict[int, int]) -> dict[int, Mask]:
    """Each target's mask. `colours` numbers the colours of RGB images as they turn up."""
    from scipy import ndimage  # slow to import, and most runs have no label image

    labels, coloured = _read_values(path)
    if labels.shape != shape:
        raise InputError(
            f"{path} is {size_text(labels.shape)}, but the frames are {size_text(shape)}"
        )
    values = np.union1d(labels[labels > 0], [0])
    if len(values) > MAX_TARGETS + 1:
        raise _not_labels(path, f"has {len(values)} different values")
    places = np.searchsorted(values, labels)
    masks = {
        int(values[place]): Mask(columns.start, rows.start, places[rows, columns] == place)
        for place, (rows, columns) in enumerate(ndimage.find_objects(places), 1)
    }
    # Blending leaves values that occur only as specks and lines along the edges.
    fringes = sum(map(_is_fringe, masks.values()))
    if fringes >= max(2, len(masks) / 2):
        raise _not_labels(path, f"looks anti-aliased: {fringes} of its values are mere fringes")
    if coloured:
        return {colours.setdefault(value, len(colours) + 1): mask for value, mask in masks.items()}
    if len(masks) > 1 and all(1000 <= value < 3000 or value == _MOTS_IGNORE for value in masks):
        masks.pop(_MOTS_IGNORE, None)
    return masks


def _read_values(path: Path) -> tuple[np.ndarray, bool]:
    """One whole number for each pixel, and whether it is a packed colour rather than an id."""
    with open_image(path) as image:
        if image.format in ("JPEG", "MPO"):
            raise _not_labels(path, "is a JPEG, whose compression blurs the labels")
        if len(image.getbands()) == 1:
            values = np.asarray(image).astype(np.int32).clip(0)
            return (values * (values != _DAVIS_VOID) if image.mode == "P" else values), False
        red, green, blue, alpha = np.asarray(image.convert("RGBA"), np.int32).transpose(2, 0, 1)
    opaque = alpha > alpha.max() // 2
    if (red == green).all() and (red == blue).all():
        return red * opaque, False
    return (red << 16 | green << 8 | blue) * opaque, True


def _is_fringe(mask: Mask) -> bool:
    pixels = mask.pixels
    solid = pixels[1:, 1:] & pixels[:-1, 1:] & pixels[1:, :-1] & pixels[:-1, :-1]
    return bool(4 * solid.sum() < pixels.sum())


def _not_labels(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} {cause}. Save it as a PNG with one flat value for each target and 0 elsewhere, "
        "without smoothing"
    )
