import numpy as np
import pytest
from PIL import Image

from dualjit import InputError
from dualjit.io.sources import find_sequences, open_source
from tests.footage import number_of, numbered, write_image, write_images, write_video
from tests.results.saving import save


def numbers(path):
    with open_source(path) as source:
        return [number_of(frame.image) for frame in source.frames()]


@pytest.mark.parametrize("name", ["{}.jpg", "cam2_frame{}.JPG", "IMG ({}).Png", "кадр é {}.tif"])
def test_natural_order_and_stray_files(tmp_path, name):
    folder = tmp_path / "vidéo 映像"
    for number, image in enumerate(numbered(12), 1):
        write_image(folder / name.format(number), image)
    for stray in ("Thumbs.db", "notes.txt", "._1.jpg", ".DS_Store"):
        (folder / stray).write_bytes(b"\0")
    write_image(folder / "background.png", numbered(1)[0])
    assert numbers(folder) == list(range(12))
    source = open_source(folder)
    assert source.frame_name(9) == name.format(10).rsplit(".", 1)[0]
    assert "background.png" in source.notices[0]


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "LA", "1"])
def test_every_pixel_format_becomes_rgb(tmp_path, mode):
    image = Image.fromarray(numbered(6)[5]).convert(mode)
    image.save(tmp_path / "1.png")
    np.testing.assert_array_equal(open_source(tmp_path).read(0), image.convert("RGB"))


@pytest.mark.parametrize(("dtype", "suffix"), [(np.uint16, "png"), (np.float32, "tif")])
def test_deep_images_share_one_scale(tmp_path, dtype, suffix):
    for number, value in enumerate([1000, 1200, 2000]):
        write_image(tmp_path / f"{number}.{suffix}", np.full((8, 8), value, dtype))
    source = open_source(tmp_path)
    assert [source.read(index)[0, 0].tolist() for index in (1, 0, 2)] == [
        [51] * 3,
        [0] * 3,
        [255] * 3,
    ]


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(numbered(6)[5])).save(tmp_path / "1.jpg", exif=exif)
    assert numbers(tmp_path) == [5]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b""), r"4\.\w+ is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-300]), r"4\.\w+ is damaged"),
        (lambda path: path.unlink(), "frame 4 is missing"),
        (lambda path: write_image(path, np.zeros((9, 7), np.uint8)), r"4\.\w+ is 7x9.*64x48"),
    ],
)
def test_a_bad_frame_is_named_when_its_turn_comes(tmp_path, suffix, spoil, message):
    for number, image in enumerate(numbered(6), 1):
        write_image(tmp_path / f"{number}.{suffix}", image)
    spoil(tmp_path / f"4.{suffix}")
    source = open_source(tmp_path)
    assert [number_of(source.read(index)) for index in (2, 4)] == [2, 4]
    with pytest.raises(InputError, match=message):
        list(source.frames())


@pytest.mark.parametrize("names", [(0, 5, 10, 15), (1700, 1733, 1767, 1800), (58, 59, 100, 101)])
def test_strides_and_clock_times_are_not_gaps(tmp_path, names):
    for name, image in zip(names, numbered(4), strict=True):
        write_image(tmp_path / f"{name}.png", image)
    assert numbers(tmp_path) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "names",
    [
        [f"{n / 25}" for n in range(30)],
        [f"t{n / 100}s" for n in range(1, 14)],
        [f"{n / 4:g}" for n in range(9)],
        [f"take1.{n}" for n in range(1, 13)],
        [f"{take}.{n}" for take in (1, 2) for n in range(1, 13)],
    ],
    ids=lambda names: names[-1],
)
def test_seconds_go_by_their_value_and_dotted_counters_do_not(tmp_path, names):
    for name, image in zip(names, numbered(len(names)), strict=True):
        write_image(tmp_path / f"{name}.png", image)
    assert numbers(tmp_path) == list(range(len(names)))


def test_a_frame_saved_twice_is_refused(tmp_path):
    write_image(write_images(tmp_path, numbered(4)) / "000002.jpg", numbered(1)[0])
    with pytest.raises(InputError, match="same number"):
        open_source(tmp_path)


def test_oversized_frames_are_refused(tmp_path):
    write_image(tmp_path / "1.png", np.zeros((2, 8193), np.uint8))
    with pytest.raises(InputError, match="8193x2, above the limit"):
        open_source(tmp_path)


def test_sequence_folder(tmp_path):
    write_images(tmp_path / "frames", numbered(3))
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nimDir=frames\nframeRate=7\nseqLength=9\n")
    source = open_source(tmp_path)
    assert (source.name, source.length, source.shape) == (tmp_path.name, 3, (48, 64))
    assert source.timestamp(2) == 2 / 7
    assert "gives 9 frames, but there are 3" in source.notices[0]
    assert open_source(tmp_path, fps=10).fps == 10


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_bad_frame_rate(tmp_path, fps):
    with pytest.raises(InputError, match="frame rate"):
        open_source(write_images(tmp_path, numbered(1)), fps)


def test_sequences_are_found_under_a_root(tmp_path):
    images = numbered(2)
    write_images(tmp_path / "train" / "a" / "img1", images)
    write_images(tmp_path / "train" / "b", images)
    write_images(tmp_path / "c" / "labels", images)
    for video in ("c/video.mp4", "d.mp4"):
        write_video(tmp_path / video, images)
    expected = {str(tmp_path / name) for name in ("train/a", "train/b", "c", "d.mp4")}
    assert set(find_sequences(tmp_path)) == expected
    assert all(find_sequences(path) == [path] and numbers(path) == [0, 1] for path in expected)


def test_stills_named_after_videos_are_not_frames(tmp_path):
    videos = [write_video(tmp_path / f"cam{n}.mp4", numbered(2)) for n in (1, 2)]
    for video in videos:
        write_image(video.with_suffix(".jpg"), numbered(1)[0])
    assert find_sequences(tmp_path) == list(map(str, videos))


def test_a_video_that_loses_to_the_images_beside_it_is_named(tmp_path):
    write_video(write_images(tmp_path, numbered(2)) / "clip.mp4", numbered(5))
    source = open_source(tmp_path)
    assert source.length == 2 and "clip.mp4" in source.notices[0]


def test_only_a_result_is_passed_over_for_its_run_json(tmp_path):
    write_images(tmp_path / "tracked in place" / "img1", numbered(2))
    for name in ("lab/clip.mp4", "result/overlay.mp4", "result/talk.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_video(tmp_path / name, numbered(2))
    (tmp_path / "lab" / "run.json").write_text('{"animal": 7}')
    for name in ("tracked in place", "result"):
        save(tmp_path / name, [])
    assert find_sequences(tmp_path) == [str(tmp_path / n) for n in ("lab", "tracked in place")]
