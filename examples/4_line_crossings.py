"""Plot trajectories, and count who crosses a line. It needs pandas and matplotlib."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Plot

import dualjit
from dualjit.scenes import Figure, street

LINE = 160  # x
MARGIN = 5  # pixels; someone who lingers on the line is not counted again and again

people = [
    Figure({0: (60, 165, 90), 59: (250, 170, 92)}),
    Figure({0: (260, 140, 72), 59: (90, 135, 70)}, shirt=(30, 170, 60), trousers=(220, 220, 90)),
    Figure({0: (20, 125, 62), 59: (50, 120, 60)}, shirt=(240, 240, 250)),
]
scene = street(frames=60, people=people, shape=(180, 320))
first_boxes = scene.first_boxes()

results = []
with dualjit.Tracker(fps=scene.fps) as tracker:
    for frame, image in enumerate(scene):
        results += tracker.update(image, boxes=first_boxes.get(frame))
    results += tracker.flush()

# For a result folder: dualjit.to_table(dualjit.load("runs/clip"))
table = pd.DataFrame(dualjit.to_table(results, fps=scene.fps))

plot = Plot(layout="constrained")
axes = plot.subplots()
axes.imshow(scene.background)
axes.axvline(LINE, color="white", linestyle="--")
rightward = leftward = 0
for target, rows in table.groupby("id"):
    x, feet = (rows.x1 + rows.x2) / 2, rows.y2
    axes.plot(x, feet, label=f"id {target}")
    steps = np.diff(np.sign(x - LINE)[abs(x - LINE) > MARGIN])
    rightward += (steps > 0).sum()
    leftward += (steps < 0).sum()
axes.legend()
axes.set_title(f"{rightward} crossed to the right, {leftward} to the left")

path = Path("runs/examples/trajectories.png")
path.parent.mkdir(parents=True, exist_ok=True)
plot.savefig(path)
print(f"{axes.get_title()}: see {path}")
