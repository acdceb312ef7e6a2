"""COCO's JSON, with one annotation per target and frame, and YouTube-VIS's, with one per track."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from dualjit import boxes
from dualjit.io import rle
from dualjit.io.export.job import Export
from dualjit.records import Mask

_NO_PIXELS = Mask(0, 0, np.zeros((0, 0), bool))


def write_coco(job: Export, path: Path) -> None:
    height, width = shape = job.result.info.shape
    images, annotations = [], list[dict[str, Any]]()
    for result in job.result:
        number, name = result.frame + 1, job.file_name(result.frame)
        images.append({"id": number, "file_name": name, "height": height, "width": width})
        for n, target in enumerate(result.ids.tolist()):
            annotation = {
                "id": len(annotations) + 1,
                "image_id": number,
                "track_id": target,
                "category_id": job.class_index(target) + 1,
                "bbox": _xywh(result.boxes[n]),
                "area": round(float(boxes.area(result.boxes[n])), 2),
                "iscrowd": 0,
                "score": result.confidence[n],
                "visibility": result.visibility[n],
            }
            if job.result.has_masks:
                mask = result.masks[n] or _NO_PIXELS
                annotation["area"] = int(mask.pixels.sum())
                annotation["segmentation"] = {"size": shape, "counts": rle.encode(mask, shape)}
            annotations.append(annotation)
    _save(job, path, images=images, annotations=annotations)


def write_ytvis(job: Export, path: Path) -> None:
    height, width = shape = job.result.info.shape
    length = len(job.result)
    size = {"height": height, "width": width, "length": length}
    tracks: dict[int, dict[str, Any]] = {
        target: {"id": target, "video_id": 1, "category_id": job.class_index(target) + 1}
        | {"iscrowd": 0, **size}
        | {key: [None] * length for key in ("segmentations", "bboxes", "areas")}
        for target in job.result.ids
    }
    for place, result in enumerate(job.result):
        for target, box, mask in zip(result.ids.tolist(), result.boxes, result.masks, strict=True):
            if mask is not None:
                track = tracks[target]
                # This format's readers take only the uncompressed code in an annotation.
                track["segmentations"][place] = {"size": shape, "counts": rle.runs(mask, shape)}
                track["bboxes"][place] = _xywh(box)
                track["areas"][place] = int(mask.pixels.sum())
    name = (job.source or job.result.folder.absolute()).name
    files = [f"{name}/{job.file_name(frame)}" for frame in job.result.frames]
    _save(
        job, path, videos=[{"id": 1, "file_names": files, **size}], annotations=[*tracks.values()]
    )


def _xywh(box: np.ndarray) -> list[float]:
    return np.round([*box[:2], *boxes.size(box)], 2).tolist()


def _save(job: Export, path: Path, **sections: list[dict[str, Any]]) -> None:
    categories = [
        {"id": number, "name": name, "supercategory": ""}
        for number, name in enumerate(job.classes, 1)
    ]
    content = {"info": {}, "licenses": [], "categories": categories, **sections}
    path.write_text(json.dumps(content, separators=(",", ":")), encoding="ascii")
