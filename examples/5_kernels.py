"""SLIC and a graph cut on their own: cut a person out of a picture, given two scribbles."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from dualjit import kernels
from dualjit.scenes import Figure, street

SMOOTHNESS = 1  # what a pixel of boundary costs, in nats
SCALE = 10  # capacities are integers

scene = street(frames=2, people=[Figure({0: (80, 170, 150), 1: (82, 170, 150)})], shape=(180, 160))
image = scene.image(0)
lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)

# A colour model from each scribble: down the person, and down both edges of the picture.
person = kernels.fit_gmm(lab[25:130, 77:84].reshape(-1, 3), 5)
rest = kernels.fit_gmm(lab[:, np.r_[:40, -40:0]].reshape(-1, 3), 10)
pixels = lab.reshape(-1, 3)
odds = (kernels.log_density(person, pixels) - kernels.log_density(rest, pixels)).clip(-3, 3)

# A node for each superpixel, and an edge for each two pixels that touch across a boundary.
superpixels, count = kernels.slic(lab, 4)
across = np.column_stack([superpixels[:, :-1].ravel(), superpixels[:, 1:].ravel()])
down = np.column_stack([superpixels[:-1].ravel(), superpixels[1:].ravel()])
pairs = np.vstack([across, down])
edges = pairs[pairs[:, 0] != pairs[:, 1]]
graph = kernels.build_graph(count, edges, np.full(len(edges), SCALE * SMOOTHNESS))

pull = np.rint(SCALE * np.bincount(superpixels.ravel(), odds)).astype(int)
cut = kernels.max_flow(graph, source=pull.clip(0), sink=(-pull).clip(0))
mask = cut.source_side[superpixels]

path = Path("runs/examples/cutout.png")
path.parent.mkdir(parents=True, exist_ok=True)
Image.fromarray(np.hstack([image, image * mask[..., None]])).save(path)
print(f"{cut.source_side.sum()} of {count} superpixels are the person: see {path}")
