import av
import numpy as np
import pytest

import dualjit
from dualjit import InputError
from dualjit.cli import main
from dualjit.io.drawing import colour_of, draw
from dualjit.io.sources import open_source
from tests.results.saving import block, frame_of, save


def test_a_mask_is_tinted_and_the_input_is_untouched():
    image = np.zeros((90, 90, 3), np.uint8)
    drawn = draw(image, frame_of(0, {7: block(30, 40, 20, 20)}, shape=(90, 90)))
    np.testing.assert_allclose(drawn[50, 40], np.multiply(colour_of(7), 0.45), atol=1)
    assert tuple(drawn[59, 49]) == colour_of(7)
    assert not drawn[61:].any() and not image.any()


def test_the_video_is_h264_for_browsers_and_shows_each_frame(saved, tmp_path):
    path = dualjit.render(saved.folder, tmp_path / "new" / "out.mp4")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(path) as video, open_source(saved.clip) as source:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == (
            "h264",
            "yuv420p",
            162,
            122,
        )
        drawn = np.array([draw(source.read(r.frame), r) for r in saved.truth], float)
        errors = [
            np.abs(frame.to_ndarray(format="rgb24")[:121, :161] - drawn).mean(axis=(1, 2, 3))
            for frame in video.decode(video=0)
        ]
    assert np.argmin(errors, axis=1).tolist() == list(range(6))
    assert np.diag(errors).max() < 8


def test_true_times_are_kept_and_a_moved_source_is_found(saved, tmp_path):
    save(tmp_path, saved.truth[2:5], times=[1, 1.5, 1.6])
    with pytest.raises(InputError, match="--source"):
        dualjit.render(tmp_path)
    with av.open(dualjit.render(tmp_path, source=saved.clip)) as video:
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx([0, 0.5, 0.6])


def test_other_frames_and_live_sources_are_refused(saved, tmp_path):
    with pytest.raises(InputError, match="41x30"):
        dualjit.render(save(tmp_path, [frame_of(0, {})], source=saved.clip))
    with pytest.raises(InputError, match="camera or stream"):
        dualjit.render(save(tmp_path, [frame_of(0, {})], source="0"))


def test_the_command_replaces_a_file_only_when_told(saved, tmp_path):
    path = tmp_path / "holiday.mp4"
    path.write_bytes(b"mine")
    for options, status in ([], 2), (["--overwrite"], 0):
        with pytest.raises(SystemExit, match=str(status)):
            main(["render", str(saved.folder), "-o", str(path), *options])
        assert (path.read_bytes() == b"mine") == bool(status)


def test_so_does_the_function(saved, tmp_path):
    for name, message in ("holiday.mp4", "--overwrite"), ("notes.txt", "end the name"):
        (tmp_path / name).write_bytes(b"mine")
        with pytest.raises(InputError, match=message):
            dualjit.render(saved.folder, tmp_path / name)
        assert (tmp_path / name).read_bytes() == b"mine"
