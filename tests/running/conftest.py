import subprocess
import sys
import time

import pytest

import dualjit
from dualjit.cli import main
from dualjit.io.keyframes import write_keyframes
from dualjit.scenes import Figure, street
from tests.footage import write_images


@pytest.fixture(scope="session")
def scene():
    """Two people who pass each other."""
    people = [
        Figure({0: (30, 85, 60), 64: (130, 85, 60)}),
        Figure({0: (130, 75, 50), 64: (30, 75, 50)}, shirt=(30, 170, 60), trousers=(220, 220, 90)),
    ]
    return street(frames=65, people=people, shape=(96, 160))


@pytest.fixture(scope="session")
def sequence(scene, tmp_path_factory):
    """The scene as a sequence folder. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("data") / "walk é"
    write_images(folder / "img1", scene)
    write_keyframes(folder / "init.txt", scene.first_boxes(), scene.shape)
    return folder


@pytest.fixture(scope="session")
def contents():
    def read(folder):
        return [
            (folder / name).read_bytes() for name in ("tracks.txt", "masks.txt", "frames.jsonl")
        ]

    return read


@pytest.fixture(scope="session")
def unbroken(sequence, contents, tmp_path_factory):
    """The files of a run that nothing disturbs."""
    return contents(dualjit.run(dualjit.Job(sequence), tmp_path_factory.mktemp("unbroken")).folder)


@pytest.fixture
def cli(capsys):
    """Run `dualjit track` in this process. Gives its status, and all that it printed."""

    def call(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["track", *map(str, arguments)])
        return stopped.value.code or 0, "".join(capsys.readouterr())

    return call


@pytest.fixture
def spawn():
    """Start `dualjit track` as a process of its own."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "dualjit", "track", *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture(scope="session")
def wait_for_rows():
    def wait(folder):
        path, deadline = folder / "frames.jsonl", time.monotonic() + 300
        while not (path.exists() and path.stat().st_size):
            assert time.monotonic() < deadline
            time.sleep(0.002)

    return wait
