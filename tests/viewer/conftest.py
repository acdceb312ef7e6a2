from types import SimpleNamespace

import pytest
from PIL import Image

from dualjit.scenes import street
from tests.viewer.driving import CHROMIUM, chromium


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """A short generated scene as a folder of images."""
    scene = street(frames=50, people=2, shape=(180, 320))
    folder = tmp_path_factory.mktemp("sources") / "street & café"
    folder.mkdir()
    for frame, image in enumerate(scene):
        Image.fromarray(image).save(folder / f"{frame + 1}.png", compress_level=0)
    return SimpleNamespace(folder=folder, scene=scene)


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH")
    with chromium() as browser:
        yield browser
