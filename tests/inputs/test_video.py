import struct

import av
import numpy as np
import pytest

from dualjit import InputError
from dualjit.io.sources import open_source
from tests.footage import number_of, numbered, write_video

IMAGES = numbered(60)
GROUPS = {"g": "12", "bf": "2", "sc_threshold": "1000000000", "qmax": "8"}
H264 = {"x264-params": "keyint=12:scenecut=0:bframes=3:b-adapt=0"}
OPEN_H264 = {"x264-params": H264["x264-params"] + ":open-gop=1"}


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        *((suffix, "libx264", H264) for suffix in ("mp4", "mkv", "ts", "avi", "flv", "h264")),
        *((suffix, "libx264", OPEN_H264) for suffix in ("mp4", "ts")),
        ("mp4", "libx265", {"x265-params": "keyint=12:log-level=none:pools=1"}),
        ("avi", "mpeg4", GROUPS),
        ("mpg", "mpeg2video", GROUPS),
        ("webm", "libvpx-vp9", {"g": "12", "cpu-used": "8"}),
        ("avi", "ffv1", {}),
    ],
)
def test_any_frame_is_exactly_the_one_decoded_in_order(tmp_path, suffix, codec, options):
    path = write_video(tmp_path / f"é 映像.{suffix}", IMAGES, codec, options=options)
    with open_source(path) as source:
        frames = list(source.frames())
        assert [number_of(frame.image) for frame in frames] == list(range(60))
        assert (source.length, source.fps, source.notices) == (60, 25, ())
        np.testing.assert_allclose(np.diff([frame.time for frame in frames])[:-2], 0.04)
        for index in np.random.default_rng(0).permutation(60):
            np.testing.assert_array_equal(source.read(index), frames[index].image)
        assert [frame.number for frame in source.frames(37, 40)] == [37, 38, 39]


def test_variable_frame_rate_keeps_true_times(tmp_path):
    stamps = [0, 4, 8, 50, 52, 54, 200, 204]
    source = open_source(write_video(tmp_path / "v.mp4", IMAGES[:8], stamps=stamps))
    frames = list(source.frames())
    assert [number_of(frame.image) for frame in frames] == list(range(8))
    assert [frame.time for frame in frames] == pytest.approx(np.divide(stamps, 100))


@pytest.mark.parametrize("claimed", [5, 500])
def test_wrong_frame_count_in_the_header(tmp_path, claimed):
    path = write_video(tmp_path / "v.avi", IMAGES, "ffv1")
    data = bytearray(path.read_bytes())
    for tag, offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(tag) + offset, claimed)
    path.write_bytes(data)
    assert [number_of(frame.image) for frame in open_source(path).frames()] == list(range(60))


@pytest.mark.parametrize(
    ("matrix", "turns"), [((0, 1, -1, 0), 1), ((-1, 0, 0, -1), 2), ((0, -1, 1, 0), 3)]
)
def test_rotation_metadata(tmp_path, matrix, turns):
    """(0, 1, -1, 0) is an upright phone's: the stored frames are to be turned clockwise."""
    stored = [np.ascontiguousarray(np.rot90(image, turns)) for image in IMAGES[:6]]
    path = write_video(tmp_path / "phone.mp4", stored)
    data = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    source = open_source(path)
    assert source.shape == (48, 64)
    assert number_of(source.read(5)) == 5


def test_odd_size_is_kept(tmp_path):
    images = numbered(3, (47, 65))
    source = open_source(write_video(tmp_path / "v.mkv", images, "ffv1", pixels="bgr0"))
    np.testing.assert_array_equal(source.read(2), images[2])


def test_deep_grey_video_is_scaled_by_the_range_in_use(tmp_path):
    images = [np.full((16, 16), value, np.uint16) for value in (1000, 1200, 2000)]
    source = open_source(write_video(tmp_path / "v.mkv", images, "ffv1", pixels="gray16le"))
    assert [frame.image[0, 0, 0] for frame in source.frames()] == [0, 51, 255]


def test_recording_that_begins_between_keyframes(tmp_path):
    path = write_video(tmp_path / "v.ts", IMAGES, options=H264)
    with av.open(str(path)) as container:
        place = [packet.pos for packet in container.demux()][5]
    path.write_bytes(path.read_bytes()[place:])
    source = open_source(path)
    assert [number_of(frame.image) for frame in source.frames()] == list(range(12, 60))
    assert number_of(source.read(20)) == 32


@pytest.mark.parametrize("suffix", ["mp4", "avi", "mkv"])
def test_cut_off_video_gives_its_good_frames_and_a_message(tmp_path, suffix):
    container = {"movflags": "faststart"} if suffix == "mp4" else {}
    path = write_video(tmp_path / f"v.{suffix}", IMAGES, options=H264, container=container)
    with av.open(str(path)) as opened:
        packet = list(opened.demux())[38]
    path.write_bytes(path.read_bytes()[: packet.pos + packet.size // 2])
    source, seen = open_source(path), []
    message = " ".join(source.notices)
    try:
        seen.extend(number_of(frame.image) for frame in source.frames())
    except InputError as error:
        message = str(error)
    assert len(seen) >= 34
    assert seen[:-1] == list(range(len(seen) - 1))  # the last may be stored ahead of its turn
    assert path.name in message
    assert "cut off" in message


@pytest.mark.parametrize("threads", [1, 4])
def test_damage_in_the_middle_is_never_passed_on(tmp_path, threads):
    path = write_video(tmp_path / "v.mp4", IMAGES, options=H264)
    with av.open(str(path)) as opened:
        packet = list(opened.demux())[24]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(data)
    source, seen = open_source(path, threads=threads), []
    with pytest.raises(InputError, match=r"v\.mp4 is damaged or cut off at frame 2\d"):
        seen.extend(number_of(frame.image) for frame in source.frames())
    assert seen == list(range(len(seen)))
    assert number_of(source.read(50)) == 50


@pytest.mark.parametrize(
    ("name", "data"), [("a.mp4", b""), ("b.mp4", b"junk" * 99), ("c.txt", b"1,1,5,5,9,9\n" * 999)]
)
def test_what_is_no_video_is_refused(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=name):
        open_source(tmp_path / name)
