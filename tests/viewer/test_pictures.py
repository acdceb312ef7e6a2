"""Whichever way a picture is kept, it is the very frame that the tracker gets."""

import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import av
import numpy as np
import pytest

from dualjit import InputError
from dualjit.io.sources import open_source
from dualjit.io.video import Cursor
from dualjit.viewer import pictures, stores
from dualjit.viewer.pictures import open_pictures, to_jpeg
from tests.footage import numbered, write_video

IMAGES = numbered(60, (48, 70))  # so that the decoder pads its rows
GROUPS = {"x264-params": "keyint=12:scenecut=0:bframes=3:b-adapt=0"}
ORDER = np.random.default_rng(0).permutation(60).tolist()


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(pictures, "BLOCK_FRAMES", 7)


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "v.mp4", IMAGES, options=GROUPS)


def check(path, frames=range(60)):
    with open_source(path) as source, closing(open_pictures(source, frames)) as kept:
        expected = [to_jpeg(frame.image) for frame in source.frames()]
        asked = [frame for frame in ORDER if frame in frames] + [*frames, *reversed(frames)]
        assert [frame for frame in asked if kept.jpeg(frame) != expected[frame]] == []
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(kept.jpeg, asked)) == [expected[frame] for frame in asked]


@pytest.mark.parametrize("blocks", [1, 3, 100])
@pytest.mark.parametrize(("spool", "size"), [("BYTES", 0), ("FRAMES", 2), ("FRAMES", 1000)])
def test_with_stores_of_any_size(video, monkeypatch, blocks, spool, size):
    monkeypatch.setattr(pictures, "MAX_BLOCKS", blocks)
    monkeypatch.setattr(stores, f"SPOOL_{spool}", size)
    check(video)


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("one-keyframe.h264", "libx264", "yuv420p", {}),
        ("hd.mp4", "libx264", "yuv422p10le", {"x264-params": "colormatrix=bt709:range=pc"}),
        ("camera.avi", "mjpeg", "yuvj420p", {}),
        ("screen.mkv", "ffv1", "bgr0", {}),
        ("thermal.mkv", "ffv1", "gray16le", {}),
    ],
)
def test_in_any_format(tmp_path, name, codec, pixels, options):
    check(write_video(tmp_path / name, IMAGES, codec, pixels=pixels, options=options))


def test_in_part_of_a_rotated_video(video):
    data = bytearray(video.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    video.write_bytes(data)
    check(video, range(17, 45))


def test_with_a_full_disk(video, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(stores._File, "_write", fail)
    check(video)


def test_however_the_user_seeks_no_frame_is_decoded_twice(video, monkeypatch):
    monkeypatch.setattr(pictures, "KEPT_CURSORS", 5)  # one for each keyframe
    decoded, advance = [], Cursor.advance
    monkeypatch.setattr(Cursor, "advance", lambda c: decoded.append(c.position) or advance(c))
    with open_source(video) as source, closing(open_pictures(source, range(60))) as kept:
        for frame in ORDER:
            kept.jpeg(frame)
    assert sorted(decoded) == list(range(60))


def test_damage_is_reported_and_spares_the_other_frames(video):
    with open_source(video) as source:
        expected = {frame: to_jpeg(source.read(frame)) for frame in (5, 36, 50)}
    with av.open(str(video)) as opened:
        packet = list(opened.demux())[24]
    data = bytearray(video.read_bytes())
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    video.write_bytes(data)
    with open_source(video) as source, closing(open_pictures(source, range(60))) as kept:
        with pytest.raises(InputError, match="damaged"):
            kept.jpeg(24)
        assert {frame: kept.jpeg(frame) for frame in expected} == expected
