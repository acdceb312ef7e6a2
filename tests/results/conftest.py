from types import SimpleNamespace

import pytest

from tests.results.saving import save_scene


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("résultat 犬")
    return SimpleNamespace(truth=save_scene(root), folder=root / "result", clip=root / "clip")
