import pytest

from tests.core.driving import staged, walk


@pytest.fixture(scope="session")
def scene():
    """One walker, for two seconds."""
    return staged(walk({0: 40, 30: 140}), frames=20)
