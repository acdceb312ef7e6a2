"""A generated scene as a sequence folder, with first boxes and ground truth."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from dualjit.io.keyframes import entries_of
from dualjit.io.results import FRAMES, TRACKS, ResultWriter, box_row
from dualjit.scenes import Scene


def write_scene(scene: Scene, folder: Path) -> None:
    """Create `folder`, which must not exist yet. It appears when it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as temporary:
        draft = Path(temporary, folder.name)
        images, truth = draft / "img1", draft / "gt"
        images.mkdir(parents=True)
        with ResultWriter(truth) as writer:
            for frame, image in enumerate(scene):
                Image.fromarray(image).save(images / f"{frame + 1:06d}.jpg", quality=92)
                writer.write([scene.truth(frame)], [frame / scene.fps])
        (truth / FRAMES).unlink()
        (truth / TRACKS).rename(truth / "gt.txt")  # a confidence of 1 is the flag "scored"
        (draft / "init.txt").write_text(
            "".join(
                f"{box_row(frame, first.id, list(first.box or ()))},1,-1,-1,-1\n"
                for frame, first in entries_of(scene.first_boxes())
            ),
            encoding="utf-8",
        )
        (draft / "seqinfo.ini").write_text(
            f"[Sequence]\nname={folder.name}\nimDir=img1\nframeRate={scene.fps:g}\n"
            f"seqLength={scene.length}\nimWidth={scene.shape[1]}\nimHeight={scene.shape[0]}\n"
            "imExt=.jpg\n",
            encoding="utf-8",
        )
        draft.rename(folder)
