import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dualjit
from dualjit import InputError
from dualjit.io.results import FRAMES, MASKS, RUN, TRACKS, ResultWriter, RunInfo, result_files
from tests.results.saving import block, frame_of, save

FORMAT_1 = Path(__file__).with_name("format1")
RESULTS = [
    frame_of(8, {0: block(0, 0), 2**53: block(37, 27)}, ["car", 'a "dog"\n犬']),
    frame_of(9, {}),
    frame_of(10, {0: None, 7: block(5, 6)}, ["car", None]),
]
TIMES = [0.32, 0.4, 0.41]


def assert_same(found, expected):
    np.testing.assert_equal([asdict(r) for r in found], [asdict(r) for r in expected])


def test_a_result_of_format_1_opens():
    result = dualjit.load(FORMAT_1)
    assert_same(result, RESULTS)
    assert [result.time(frame) for frame in result.frames] == TIMES
    assert (result.info.fps, result.info.finished, result.notices) == (25, True, [])


def test_what_is_written_is_read(tmp_path):
    result = dualjit.load(save(tmp_path, RESULTS))
    assert result.frames == range(8, 11)
    assert_same([result[10], result[8]], [RESULTS[2], RESULTS[0]])
    with pytest.raises(IndexError, match="frame 0"):
        result[0]


def test_rows_count_from_one_and_masks_have_mots_classes(tmp_path):
    save(tmp_path, RESULTS)
    assert (tmp_path / TRACKS).read_bytes().startswith(b"9,0,1.00,1.00,4.00,3.00,0.750,-1,-1,-1\n")
    rows = [line.split()[:5] for line in (tmp_path / MASKS).read_text().splitlines()]
    assert [(row[0], row[2]) for row in rows] == [("9", "1"), ("9", "3"), ("11", "2")]


def test_access_by_id():
    result = dualjit.load(FORMAT_1)
    assert result.ids == [0, 7, 2**53]
    expected = 0, "car", [8, 10], [[0, 0, 4, 3], [1, 1, 3, 3]], [0.75, 0.75], [0.5, 0]
    np.testing.assert_equal(tuple(result.track(0)), expected)
    with pytest.raises(KeyError, match="no target 1"):
        result.track(1)


def test_a_writer_cut_back_to_its_sizes_gives_the_bytes_of_an_unbroken_one(tmp_path):
    whole, broken = save(tmp_path / "whole", RESULTS, times=TIMES), tmp_path / "broken"
    with ResultWriter(broken) as writer:
        writer.write([RESULTS[0]], [TIMES[0]])
        sizes = writer.sizes()
        writer.write([frame_of(9, {3: block(9, 9)})], [1])
    with ResultWriter(broken, sizes=sizes) as writer:
        assert writer.sizes() == sizes
        writer.write([RESULTS[1]], [TIMES[1]])
        writer.write([RESULTS[2]], [TIMES[2]])
    for name in (TRACKS, MASKS, FRAMES):
        assert (broken / name).read_bytes() == (whole / name).read_bytes()
    with pytest.raises(InputError, match="shorter"):
        ResultWriter(broken, sizes=sizes | {MASKS: 10**6})


def test_a_crash_at_any_byte_leaves_whole_frames(tmp_path):
    save(tmp_path, RESULTS, finished=False)
    content = (tmp_path / FRAMES).read_bytes()
    with (tmp_path / TRACKS).open("ab") as file:
        file.write(b"1")  # the start of frame 12
    for size in range(len(content) + 1):
        (tmp_path / FRAMES).write_bytes(content[:size])
        assert_same(dualjit.load(tmp_path), RESULTS[: content[:size].count(b"\n")])
    assert "unfinished" in dualjit.load(tmp_path).notices[0]


def test_a_run_that_has_only_just_begun_is_empty(tmp_path):
    RunInfo(source="clip", fps=1, shape=(2, 2)).save(tmp_path)
    assert (list(dualjit.load(tmp_path)), dualjit.load(tmp_path).ids) == ([], [])


def test_a_growing_result_can_be_followed(tmp_path):
    result = dualjit.load(save(tmp_path, [], finished=False))
    with ResultWriter(tmp_path) as writer:
        for count, ids in enumerate([[0, 2**53], [0, 2**53], [0, 7, 2**53]], 1):
            writer.write([RESULTS[count - 1]], [0])
            result.refresh()
            assert_same(result, RESULTS[:count])
            assert result.ids == ids


def test_crlf_and_blank_lines_change_nothing(tmp_path):
    for path in result_files(save(tmp_path, RESULTS)):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert_same(dualjit.load(tmp_path), RESULTS)


def test_rows_out_of_order_are_refused_by_line(tmp_path):
    path = save(tmp_path, RESULTS) / TRACKS
    path.write_text("\n".join(reversed(path.read_text().splitlines())))
    with pytest.raises(InputError, match=r"tracks\.txt, line 3"):
        dualjit.load(tmp_path)[8]


@given(
    name=st.sampled_from([RUN, TRACKS, MASKS, FRAMES]),
    at=st.integers(0, 200),
    cut=st.integers(0, 3),
    noise=st.binary(max_size=3) | st.sampled_from([b"nan", b"\n", b",", b"-", b"9" * 30]),
)
def test_damage_is_refused_or_gives_finite_rows(tmp_path_factory, name, at, cut, noise):
    folder = shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("damaged") / "result")
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[:at] + noise + content[at + cut :])
    try:
        assert all(np.isfinite(result.boxes).all() for result in dualjit.load(folder))
    except InputError as error:
        assert str(folder) in str(error)


def test_a_newer_format_and_a_foreign_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no run\.json"):
        dualjit.load(tmp_path)
    (tmp_path / RUN).write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="upgrade"):
        dualjit.load(tmp_path)


def test_only_our_files_are_listed(tmp_path):
    (save(tmp_path, RESULTS, masks=False) / "notes.txt").touch()
    assert {path.name for path in result_files(tmp_path)} == {RUN, TRACKS, FRAMES}
    assert dualjit.load(tmp_path)[8].masks == (None, None)
