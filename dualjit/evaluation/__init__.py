"""Tracking and segmentation measures: `evaluate` for files, `score` for results in memory."""

from dualjit.evaluation.annotation import Annotation
from dualjit.evaluation.clear import Error
from dualjit.evaluation.folders import evaluate, read_truth
from dualjit.evaluation.scores import Scores, combine, score

__all__ = ["Annotation", "Error", "Scores", "combine", "evaluate", "read_truth", "score"]
