import threading
import traceback

import cv2
import pytest

from dualjit import InputError
from dualjit.io import live
from dualjit.io.addresses import live_name, without_secrets
from dualjit.io.sources import open_source
from tests.footage import motion_jpeg, number_of, numbered, served, write_video

IMAGES = numbered(20)


def test_network_camera():
    with served(lambda: motion_jpeg(IMAGES)) as host, open_source(f"http://{host}/cam") as source:
        assert (source.length, source.shape, source.stated_fps) == (None, (48, 64), None)
        assert [number_of(frame.image) for frame in source.frames(5)] == list(range(5, 20))


def test_transport_stream(tmp_path):
    data = write_video(tmp_path / "v.ts", IMAGES).read_bytes()
    with served(lambda: [data]) as host, open_source(f"http://{host}/v.ts") as source:
        frames = list(source.frames())
    assert [number_of(frame.image) for frame in frames] == list(range(20))
    assert (source.stated_fps, frames[10].time) == (25, pytest.approx(0.4))


def test_a_stream_that_goes_silent_is_reported(monkeypatch):
    monkeypatch.setattr(live, "PATIENCE", 0.5)
    over = threading.Event()

    def chunks():
        yield from motion_jpeg(numbered(200))
        over.wait(20)

    with served(chunks) as host, pytest.raises(InputError, match=r"nothing came for 0\.5 seconds"):
        list(open_source(f"http://{host}/cam").frames())
    over.set()


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://me:hunter2@host/a",
        "rtsp://me:hun@ter2@host/a",
        "rtsp://me:hun/ter2#?@host/a",
        "http://host/video.cgi?user=me&pwd=hunter2",
        "http://host/video.cgi?pwd=hun@ter2",
        "rtsp://host/user=me_password=hunter2_channel=1",
    ],
)
def test_secrets_are_removed(address):
    shown = without_secrets(address) + live_name(address)
    assert "hun" not in shown
    assert "ter2" not in shown


def test_an_error_keeps_the_password_to_itself():
    with served(list) as host, pytest.raises(InputError, match="404") as caught:
        open_source(f"http://me:{'hunter' + '2'}@{host}/missing")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


class Camera:
    """OpenCV's capture, for a machine that has one camera, which is unplugged after a while."""

    def __init__(self, number):
        self.shots = [image[..., ::-1].copy() for image in IMAGES[:3]]
        self.isOpened = lambda: number == 0
        self.get = {cv2.CAP_PROP_FPS: 30.0}.get
        self.release = self.shots.clear

    def read(self):
        return (True, self.shots.pop(0)) if self.shots else (False, None)


def test_camera(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    source = open_source(0)
    frames = source.frames()
    assert (source.name, source.fps) == ("camera0", 30)
    assert all((next(frames).image == image).all() for image in IMAGES[:3])
    with pytest.raises(InputError, match="camera 0 stopped"):
        next(frames)
    with pytest.raises(InputError, match="cannot open camera 1"):
        open_source("1")
