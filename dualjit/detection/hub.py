"""An object detector from the Hugging Face hub or a local folder. It needs the extra `detect`."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from dualjit import boxes
from dualjit.errors import InputError, missing_extra
from dualjit.records import Detections

# A softmax against "no object" (DETR, YOLOS) scores far higher than a sigmoid for each class.
_CONFIDENT_SOFTMAX, _CONFIDENT_SIGMOID = 0.9, 0.5
_DUPLICATE_IOU = 0.7
_UNUSED_CLASS = "N/A"  # the gaps in COCO's numbering
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


class HubDetector:
    """Gives the confident detections in an RGB image, best first, each with its label.

    `model` is a name on the hub or a folder; code that comes with it is never run. `classes` keeps
    only these labels, in any letter case. `threads` sets torch's number, for the whole process.
    """

    def __init__(
        self, model: str, classes: Sequence[str] | None = None, threads: int | None = None
    ) -> None:
        if not (_HUB_NAME.fullmatch(model) or Path(model).is_dir()):
            raise InputError(f"{model} is neither a folder nor a hub model's name, OWNER/NAME")
        if not all(map(find_spec, ("torch", "timm", "transformers"))):
            raise missing_extra(f"the detector hf:{model}", "detect")
        import torch
        from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection

        if threads is not None:
            torch.set_num_threads(threads)
        # The names first, so that a mistyped one does not wait for the weights.
        self._names = _wanted_names(model, _load(AutoConfig, model).id2label, classes)
        self._network, loading = _load(
            AutoModelForObjectDetection, model, dtype=torch.float32, output_loading_info=True
        )
        if missing := loading["missing_keys"]:  # they would be filled with random numbers
            raise InputError(f"{model} has no weights for {min(missing)}. Name a trained detector")
        self._processor = _load(AutoImageProcessor, model)

    def __call__(self, image: np.ndarray) -> Detections:
        import torch

        inputs = self._processor(
            images=np.array(image), input_data_format="channels_last", return_tensors="pt"
        )
        with torch.inference_mode():
            outputs = self._network(**inputs)
        is_softmax = outputs.logits.shape[-1] > self._network.config.num_labels
        [found] = self._processor.post_process_object_detection(
            outputs,
            threshold=_CONFIDENT_SOFTMAX if is_softmax else _CONFIDENT_SIGMOID,
            target_sizes=[image.shape[:2]],
        )
        corners, scores = found["boxes"].double().numpy(), found["scores"].double().numpy()
        labels = [self._names.get(number) for number in found["labels"].tolist()]
        best_first = [n for n in np.argsort(-scores, kind="stable") if labels[n] is not None]
        kept = _without_duplicates(corners, best_first)
        return Detections(corners[kept], scores[kept], tuple(labels[n] for n in kept))


def _load(kind: Any, model: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(model, trust_remote_code=False, **options)
    except Exception as error:  # the hub's client and each file format have their own kinds
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot load the detector {model}: {reason}\nName an object detection model that "
            "transformers knows, such as hf:facebook/detr-resnet-50, or a folder that holds one"
        ) from error


def _wanted_names(
    model: str, names: dict[int, str], classes: Sequence[str] | None
) -> dict[int, str]:
    """The labels to keep, by the model's class number."""
    names = {number: name for number, name in names.items() if name != _UNUSED_CLASS}
    known = {name.casefold() for name in names.values()}
    if unknown := [name for name in classes or () if name.casefold() not in known]:
        raise InputError(
            f"{model} has no class {', '.join(map(repr, unknown))}. "
            f"Choose from {', '.join(sorted(set(names.values())))}"
        )
    wanted = {name.casefold() for name in classes} if classes else known
    return {number: name for number, name in names.items() if name.casefold() in wanted}


def _without_duplicates(corners: np.ndarray, best_first: list[int]) -> list[int]:
    """Whatever their labels: a van that is found as a car and as a truck is one target."""
    kept: list[int] = []
    for index in best_first:
        if (boxes.iou(corners[index], corners[kept]) <= _DUPLICATE_IOU).all():
            kept.append(index)
    return kept
