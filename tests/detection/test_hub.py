"""Tests marked `detect` need that extra, and download facebook/detr-resnet-50 (170 MB)."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from dualjit import DualjitError, Hooks, InputError, Job, boxes
from dualjit.detection.hub import HubDetector, _without_duplicates
from dualjit.evaluation import read_truth
from dualjit.io.inputs import Inputs
from dualjit.io.sources import open_source
from tests.footage import numbered, write_images

DETR = "facebook/detr-resnet-50"


@pytest.fixture(scope="module")
def transformers():
    pytest.importorskip("timm")
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def data():
    if "DUALJIT_DATA" not in os.environ:
        pytest.skip("needs DUALJIT_DATA")
    return Path(os.environ["DUALJIT_DATA"])


def first_image(sequence):
    with open_source(sequence) as source:
        return source.read(0)


def save_constant_detector(transformers, folder, logits):
    """A tiny model that sees the middle of any image five times over, as a cat or a dog.

    With a third logit, for "no object", it is a DETR. Without, it has a sigmoid for each class.
    """
    import torch

    family = "Detr" if len(logits) == 3 else "ConditionalDetr"
    config = getattr(transformers, f"{family}Config")(
        backbone_config=transformers.ResNetConfig(
            embedding_size=8, hidden_sizes=[8], depths=[1], out_indices=[1]
        ),
        id2label={0: "Cat", 1: "Dog"},
        num_queries=5,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
    )
    network = transformers.AutoModelForObjectDetection.from_config(config)
    with torch.no_grad():
        for weights in network.parameters():
            weights.zero_()
        network.class_labels_classifier.bias[:] = torch.tensor(logits)
    network.save_pretrained(folder)
    size = {"shortest_edge": 32, "longest_edge": 64}
    getattr(transformers, f"{family}ImageProcessor")(size=size).save_pretrained(folder)
    return str(folder)


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(DualjitError, match=r'pip install "\.\[detect\]"'):
        HubDetector(DETR, None)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent is neither a folder nor"):
        HubDetector(str(tmp_path / "absent"), None)


def test_a_box_is_dropped_only_for_a_better_one_that_is_kept():
    chain = np.array([[left, 0, left + 100, 100] for left in (0, 12, 24)], float)
    assert _without_duplicates(chain, [0, 1, 2]) == [0, 2]
    assert _without_duplicates(chain, [1, 0, 2]) == [1]


@pytest.mark.detect
def test_detr_finds_each_person_once(transformers, data):
    found = HubDetector(DETR, ["Person"])(first_image(data / "PETS09-S2L1"))
    truth = read_truth(data / "PETS09-S2L1")[0].boxes[0].boxes
    assert found.labels == ("person",) * len(truth)
    assert boxes.iou(truth[:, None], found.boxes).max(axis=1).min() > 0.5
    assert found.scores.tolist() == sorted(found.scores, reverse=True)


@pytest.mark.detect
def test_detr_labels_every_class_by_default(transformers, data):
    found = HubDetector(DETR, None)(first_image(data / "DAVIS-dogs-jump"))
    assert {"dog", "person"} <= set(found.labels)


@pytest.mark.detect
def test_an_unknown_class_is_refused_with_the_known_ones(transformers):
    with pytest.raises(InputError, match=r"no class 'people'\. Choose from airplane, .* person, "):
        HubDetector(DETR, ["car", "people"])


@pytest.mark.detect
@pytest.mark.parametrize(
    ("logits", "classes", "labels"),
    [
        ([0.0, 4.0, 0.0], None, ("Dog",)),
        ([0.0, 4.0, 0.0], ["cat"], ()),
        ([0.0, 2.0, 0.0], None, ()),  # 0.79 is little for a softmax
        ([0.5, 1.0], None, ("Dog",)),  # 0.73 is enough for a sigmoid
        ([0.5, 1.0], ["cat"], ("Cat",)),
        ([-1.0, -1.0], None, ()),
    ],
)
def test_a_local_folder(transformers, tmp_path, logits, classes, labels):
    detector = HubDetector(save_constant_detector(transformers, tmp_path, logits), classes)
    found = detector(np.zeros((40, 80, 3), np.uint8)[..., ::-1])
    assert found.labels == labels
    assert found.boxes.tolist() == [[20, 10, 60, 30]] * len(labels)


@pytest.mark.detect
def test_a_job_finds_its_folder_from_anywhere(transformers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_constant_detector(transformers, tmp_path / "mine", [0.0, 4.0, 0.0])
    write_images(tmp_path / "clip", numbered(2))
    job = Job("clip", detector="hf:mine", classes=["dog"]).located()
    monkeypatch.chdir(tmp_path / "clip")
    with open_source(job.source) as source:
        assert Inputs(job, source, Hooks()).detector(source.read(0)).labels == ("Dog",)


@pytest.mark.detect
def test_a_model_without_a_trained_head_is_refused(transformers, tmp_path):
    folder = save_constant_detector(transformers, tmp_path / "whole", [0.0, 4.0, 0.0])
    transformers.AutoModel.from_pretrained(folder).save_pretrained(tmp_path / "headless")
    with pytest.raises(InputError, match="has no weights for bbox_predictor"):
        HubDetector(str(tmp_path / "headless"), None)


@pytest.mark.detect
def test_code_that_comes_with_a_model_is_not_run(transformers, tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.OwnConfig"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(InputError, match=r"cannot load the detector .* custom code"):
        HubDetector(str(tmp_path), None)
    assert not (tmp_path / "ran").exists()
