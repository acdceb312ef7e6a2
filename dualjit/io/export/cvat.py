"""The two archives that CVAT imports as tracks."""

from pathlib import Path

from dualjit.errors import InputError
from dualjit.io.export.job import Export
from dualjit.io.export.label_images import write_instances
from dualjit.io.results import box_row
from dualjit.limits import MAX_ID

MAX_CLASSES = 64  # 1000 x class + instance must fit 16 bits


def write_boxes(job: Export, root: Path) -> None:
    folder = _with_labels(job, root / "gt")
    numbers = job.fit_ids(job.result.ids, MAX_ID)  # an id of 0 would mean "not a track"
    with (folder / "gt.txt").open("w", encoding="ascii", newline="\n") as file:
        for frame in job.result.frames:
            result = job.result.read(frame, masks=False)
            # Unlike MOTChallenge, CVAT counts pixels from 0.
            rows = zip(result.ids.tolist(), result.boxes - 1, result.visibility, strict=True)
            for target, box, visibility in rows:
                start = box_row(frame, numbers[target], box)
                file.write(f"{start},1,{job.class_index(target) + 1},{visibility:.3f}\n")


def write_masks(job: Export, root: Path) -> None:
    if len(job.classes) > MAX_CLASSES:
        raise InputError(
            f"cvat-mots holds at most {MAX_CLASSES} labels, and {job.result.folder} has "
            f"{len(job.classes)}. Export as coco"
        )
    classes = {target: job.class_index(target) + 1 for target in job.result.ids}
    # CVAT finds a frame by its name, and its own names for a video's frames count from 0.
    stem = job.stem if job.image_files else "frame_{:06d}".format
    write_instances(job, _with_labels(job, root / "default" / "instances"), classes, stem)


def _with_labels(job: Export, folder: Path) -> Path:
    folder.mkdir(parents=True)
    (folder / "labels.txt").write_text("\n".join(job.classes), encoding="utf-8", newline="\n")
    return folder
