from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualjit import InputError, Keyframe, Mask
from dualjit.io import tables
from dualjit.io.detections import DetectionFile
from dualjit.io.keyframes import KeyframeHistory, read_keyframes, write_keyframes

SHAPE = (100, 200)
CLEAN = "1,3,11.5,21,30,40,1,-1,-1,-1\n2,70000,51,61,10,20.25,1,-1,-1,-1\n"
EXPECTED = {0: [Keyframe(3, (10.5, 20, 40.5, 60))], 1: [Keyframe(70000, (50, 60, 60, 80.25))]}
MOT_HEADER = "<frame>, <id>, <bb_left>, <bb_top>, <bb_width>, <bb_height>, <conf>, <x>, <y>, <z>\n"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("boxes") / "boxes.txt"

    def write(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\n,,,\n").strip(),
        *(CLEAN.replace(",", delimiter) for delimiter in (" ", "\t", ";", ", ", "   ", " ; ")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",3,", ",3.0,").replace("70000", "7.0e+04"),
        CLEAN.replace(",1,-1,-1,-1", ""),
        CLEAN.replace("\n", ",\n"),
        CLEAN + CLEAN,
        "".join(reversed(CLEAN.splitlines(keepends=True))),
        "# drawn on 3 May\n" + CLEAN,
        MOT_HEADER + CLEAN,
        MOT_HEADER + ",,px,px,px,px\n" + CLEAN,
        "# " + MOT_HEADER + CLEAN,
        "sep=,\nMy boxes, 2024\n\n" + MOT_HEADER + CLEAN,
        'Frame,Track ID,X,Y,W,H\n"1","3","11.5","21","30","40"\n2,70000,51,61,10,20.25',
        ",id,frame,x1,y1,x2,y2\n0,3,1,11.5,21,41.5,61\n1,70000,2,51,61,61,81.25",
        "frame,id,x,y,w,h,conf,class,visibility\n" + CLEAN.replace("-1,-1,-1", "1,0.5"),
    ],
)
def test_every_spelling_reads_the_same(save, text):
    assert read_keyframes(save(text), SHAPE, 2) == EXPECTED


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,2,5,5,0,9", "has no area"),
        ("2,2,5,5,9,-9", "has no area"),
        ("2,2,201,5,9,9", "outside the 200x100 image"),
        ("2,2,-8,5,9,9", "outside"),
        ("2,2,5,5,1e300,9", "far larger"),
        ("2,2,nan,5,9,9", "left is 'nan', which is not a number"),
        ("2,2,5,five,9,9", "top is 'five'"),
        ("2,2,5,5,9", "height .* is missing"),
        ("11,2,5,5,9,9", "past the last, 10"),
        ("0,2,5,5,9,9", "--zero-based"),
        ("2,2.5,5,5,9,9", "not a whole number"),
        ("2,-1,5,5,9,9", "--detections"),
        (f"2,{2**53 + 1},5,5,9,9", "beyond the limit"),
        ("1,1,6,5,9,9", "already in this frame, on line 1"),
        ('2,2,5,5,"1,000",9', "ambiguous"),
        ("2,2,5,5,5,5,9,5,9,5,1,1", "12 columns"),
    ],
)
def test_a_bad_row_is_refused_by_file_and_line(save, row, message):
    with pytest.raises(InputError, match=rf"boxes\.txt, line 3: .*{message}"):
        read_keyframes(save(f"1,1,5,5,9,9\n\n{row}\n"), SHAPE, 10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        ("frame,id,cx,cy,w,h\n1,1,5,5,9,9", "no column for the left"),
        ("frame,id,x,y,w,h,state\n1,1,5,5,9,9,gone", "line 2: the state is 'gone'"),
        ("1,1,0.5,0.25,0.1,0.2", "fractions of the image"),
        ("a,b,c,d,e,f\n", "no column for the frame"),
        ("1,x,y,5,9,9\n2,1,5,5,9,9", "line 1: the id is 'x'"),
        ("just some words", "line 1"),
        ("1;1;5,5;5;9;9\n1.000;1;5;5;9;9", "line 2: the frame '1.000' is ambiguous"),
        ('frame,id,x,y,w,h,label\n1,1,5,5,9,9,"dog\n2,1,5,5,9,9,dog', "line 2: a quote"),
        ("".join(f"1,{i},5,5,9,9\n" for i in range(1001)), "more than 1000 targets"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        read_keyframes(save(text), SHAPE)


def test_a_file_past_the_limit_is_not_read(save, monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_keyframes(save(CLEAN), SHAPE)


def test_zero_based_shifts_frames_only(save):
    shifted = read_keyframes(save(CLEAN), SHAPE, zero_based=True)
    assert shifted == {frame + 1: group for frame, group in EXPECTED.items()}


@pytest.mark.parametrize(
    ("ends", "kept"),
    [(("1,7,0.5", "0,1,1", "1,1,0"), [2]), (("1,7,0.5,0", "0,1,1,0", "1,-4.2,3,0"), [0, 2])],
    ids=["MOT17", "MOT15"],
)
def test_rows_that_truth_does_not_score_are_skipped(save, ends, kept):
    text = "".join(f"1,{target},5,5,9,9,{end}\n" for target, end in enumerate(ends))
    assert [keyframe.id for keyframe in read_keyframes(save(text), SHAPE)[0]] == kept


@pytest.mark.parametrize("label", ["=1+1", "'=x", '<b>, "é"; 犬', "-3", "7", "# no", None])
def test_written_keyframes_read_back(tmp_path, label):
    noise = np.random.default_rng(0).random((3, 80, 150)) < 0.1
    mask, foreground, background = (Mask.tight(pixels, 7, 9) for pixels in noise)
    keyframes = {
        0: [Keyframe(0, (0.1, -3, 20.3, 9), "visible", label, mask, foreground, background)],
        4: [Keyframe(0, None, "end"), Keyframe(2**53, (1, 2, 3, 4), "hidden")],
    }
    write_keyframes(tmp_path / "k.csv", keyframes, SHAPE)
    back = read_keyframes(tmp_path / "k.csv", SHAPE, 5)
    first = back[0][0]
    assert (first.box, first.label, back[4]) == ((0.1, -3, 20.3, 9), label, keyframes[4])
    np.testing.assert_equal(first.mask, mask)
    np.testing.assert_equal((first.foreground, first.background), (foreground, background))
    assert KeyframeHistory(back, SHAPE).whole == KeyframeHistory(keyframes, SHAPE).whole
    assert ",=" not in (tmp_path / "k.csv").read_text("utf-8")


def test_no_keyframes_read_back(tmp_path):
    write_keyframes(tmp_path / "k.csv", {}, SHAPE)
    assert read_keyframes(tmp_path / "k.csv", SHAPE) == {}


def test_detections_in_any_order_and_with_a_stride(save):
    file = DetectionFile(
        save("16,-1,1,1,9,9,-3\n1,-1,5,5,9,9,0\n1,-1,2,2,9,9,140\n6,-1,1,1,9,9"), SHAPE
    )
    assert file.at(0).boxes.tolist() == [[1, 1, 10, 10], [4, 4, 13, 13]]
    assert [file.at(frame).scores.tolist() for frame in (0, 5, 10, 15)] == [[140, 0], [1], [], [-3]]
    assert file.at(1) is None


@pytest.mark.parametrize(
    ("given", "empty"),
    [
        ([0, 7, 15, 22, 30, 37], []),
        ([10, 15, 30], [0, 5, 20, 25, 35]),
        ([0, 1, 4], [2, 3, *range(5, 40)]),
    ],
    ids=["uneven", "every fifth", "every frame"],
)
def test_a_frame_is_empty_only_where_the_detector_would_have_looked(save, given, empty):
    file = DetectionFile(save("".join(f"{frame + 1},-1,1,1,9,9\n" for frame in given)), SHAPE)
    assert [frame for frame in range(40) if file.at(frame) is not None] == sorted(given + empty)


def test_detections_by_class(save):
    path = save("frame,xmin,ymin,xmax,ymax,score,class\n1,1,1,9,9,.5,Dog\n1,2,2,9,9,.9,cat\n")
    assert DetectionFile(path, SHAPE, classes=["dog"]).at(0).labels == ("Dog",)
    with pytest.raises(InputError, match="Its labels: Dog, cat"):
        DetectionFile(path, SHAPE, classes=["cow"])


SCRAPS = st.sampled_from([*',;\t \n"#.-e\0', "", "nan", "1e999", "9" * 30, "end", "_", "٣"])


@given(
    st.sampled_from([CLEAN, MOT_HEADER + CLEAN, "frame,id,x,y,w,h,state,mask\n1,1,,,,,,04la`c0"]),
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 4), SCRAPS | st.text(max_size=3))),
)
def test_damaged_text_is_refused_or_gives_sound_boxes(save, text, edits):
    for place, length, scrap in edits:
        text = text[:place] + scrap + text[place + length :]
    boxes = []
    with suppress(InputError):
        boxes += [k.box for group in read_keyframes(save(text), SHAPE).values() for k in group]
    with suppress(InputError):
        detections = DetectionFile(save(text), SHAPE).at(0)
        boxes += detections.boxes.tolist() if detections else []
    for box in filter(None, boxes):
        assert np.isfinite(box).all()
        assert box[2] > box[0]
        assert box[3] > box[1]
