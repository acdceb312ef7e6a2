"""Follow two people from one box each, and write an overlay video."""

from pathlib import Path

from PIL import Image

import dualjit
from dualjit.scenes import street

# A folder of frames to work on. The path of your own video does as well.
clip = Path("runs/examples/clip")
clip.mkdir(parents=True, exist_ok=True)
scene = street(frames=40, people=2, shape=(180, 320))
for frame, image in enumerate(scene):
    Image.fromarray(image).save(clip / f"{frame + 1}.png")

# {frame: {id: (left, top, right, bottom)}}. A file of boxes does as well.
first, second = scene.truth(0).boxes
init = {0: {1: first, 2: second}}

# Results one by one...
for result in dualjit.track(clip, init=init):
    print(f"frame {result.frame}: ids {result.ids}, boxes {result.boxes.round().tolist()}")

# ...or into a result folder, as `dualjit track --video` does.
job = dualjit.Job(clip, init=init)
outcome = dualjit.run(job, "runs/examples/first-track", existing="overwrite", video=True)
print(f"Watch {outcome.folder / 'overlay.mp4'}")
