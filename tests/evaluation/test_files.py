import json
import shutil

import pytest

import dualjit
from dualjit import InputError
from dualjit.cli import main
from dualjit.evaluation import score
from dualjit.io.results import ResultWriter, RunInfo
from dualjit.scenes import street

SCENE = street(frames=20, people=3, shape=(90, 160))
TRUTH = [SCENE.truth(n) for n in range(20)]
ROW = "1,1,10,10,20,40,1,-1,-1,-1\n"


def write(folder, results, **run):
    with ResultWriter(folder) as writer:
        for result in results:
            writer.write([result], [0])
    RunInfo(source="scene", fps=25, shape=SCENE.shape, **{"finished": True} | run).save(folder)
    return folder


@pytest.fixture
def sequence(tmp_path):
    truth = write(tmp_path / "data" / "walk" / "gt", TRUTH)
    (truth / "tracks.txt").rename(truth / "gt.txt")
    return truth.parent


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["eval", *map(str, arguments)])
    return stop.value.code, capsys.readouterr()


def files(folder, truth, found):
    (folder / "truth.txt").write_text(truth, encoding="utf-8")
    (folder / "found.txt").write_text(found, encoding="utf-8")
    return folder / "truth.txt", folder / "found.txt"


def test_files_score_as_results_in_memory_do(sequence, tmp_path):
    other = street(1, frames=20, people=3, shape=SCENE.shape)
    results = TRUTH[:8] + [other.truth(n) for n in range(8, 20)]
    from_files = dualjit.evaluate(sequence, write(tmp_path / "out", results))
    in_memory = score(TRUTH, results)
    assert (from_files.boxes, from_files.masks) == (in_memory.boxes, in_memory.masks)
    assert from_files.rules == "MOT15" and from_files.notes == ()


def test_a_part_is_scored_on_its_frames_and_says_so(sequence, tmp_path):
    scores = dualjit.evaluate(sequence, write(tmp_path / "out", TRUTH[5:10], start=5, stop=10))
    assert scores.boxes["MOTA"] == 100
    assert scores.notes == ("Only frames 6 to 10 of 20 are scored.",)
    assert dualjit.evaluate(sequence, tmp_path / "out", frames=range(99)).boxes["MOTA"] == 25


def test_an_unfinished_result_with_a_torn_row_is_scored_and_marked(sequence, tmp_path, capsys):
    result = write(tmp_path / "out", TRUTH[:10], finished=False)
    with (result / "tracks.txt").open("a") as file:
        file.write("11,1,3")
    report = json.loads(run(capsys, sequence, result, "--json")[1].out)
    assert report["boxes"]["MOTA"] == report["masks"]["sMOTSA"] == 100
    assert "unfinished" in report["notes"][0]
    assert "unfinished" in run(capsys, sequence, result)[1].out


def test_a_data_set_gives_a_row_each_and_names_what_is_left_out(sequence, tmp_path, capsys):
    for name in ("run", "stand"):
        shutil.copytree(sequence, sequence.with_name(name))
    write(tmp_path / "out" / "walk", TRUTH)
    (tmp_path / "out" / "run.txt").write_text("")
    status, output = run(capsys, sequence.parent, tmp_path / "out", "--errors")
    rows = [line.split() for line in output.out.splitlines()]
    assert status == 0
    assert [(row[0], row[2]) for row in rows[:4]] == [
        ("Boxes", "MOTA"),
        ("run", "0.0"),
        ("walk", "100.0"),
        ("together", "50.0"),
    ]
    assert "frames 1-20: true id 3 is missed" in output.out
    assert rows[-1][:2] == ["Left", "out,"] and rows[-1][-1] == "stand"


def test_frames_are_chosen_from_one_on_the_command_line(sequence, tmp_path, capsys):
    result = write(tmp_path / "out", TRUTH[:10])
    report = json.loads(run(capsys, sequence, result, "--json", "--frames", "10:11")[1].out)
    assert (report["boxes"]["TP"], report["boxes"]["FN"]) == (3, 3)


def test_a_spreadsheets_file_scores_as_the_clean_one(tmp_path):
    saved = "\ufeffframe;id;x;y;w;h\r\n\r\n1.0;7;10;10;20;40\r\n"
    assert dualjit.evaluate(*files(tmp_path, ROW, saved)).boxes["HOTA"] == 100


def test_the_rules_follow_the_truth_unless_named(tmp_path):
    paths = files(tmp_path, "1,1,10,10,20,40,1,1,1\n1,2,90,10,20,40,1,6,1\n", "1,5,90,10,20,40\n")
    outcomes = [dualjit.evaluate(*paths, rules=rules) for rules in (None, "MOT20", "MOT15")]
    assert [(s.rules, s.boxes["TP"], s.boxes["FP"]) for s in outcomes] == [
        ("MOT17", 0, 1),
        ("MOT20", 0, 0),
        ("MOT15", 1, 0),
    ]


def test_truth_that_counts_from_zero_lines_up_with_our_results(sequence, tmp_path):
    rows = (row.split(" ", 1) for row in (sequence / "gt/masks.txt").read_text().splitlines())
    kitti = tmp_path / "0000.txt"
    kitti.write_text("".join(f"{int(frame) - 1} {rest}\n" for frame, rest in rows))
    result = write(tmp_path / "out", TRUTH)
    assert dualjit.evaluate(kitti, result, zero_based=True).masks["idIoU"] == 100
    with pytest.raises(InputError, match=r"line 1: .*--zero-based"):
        dualjit.evaluate(kitti, result)


def test_frames_after_the_last_truth_count_if_the_sequence_has_them(sequence, tmp_path):
    (sequence / "seqinfo.ini").write_text("[Sequence]\nseqLength=30\n")
    (tmp_path / "late.txt").write_text("25" + ROW[1:])
    scores = dualjit.evaluate(sequence, tmp_path / "late.txt")
    assert scores.boxes["FP"] == 1 and "truth ends at frame 20" in scores.notes[0]


@pytest.mark.parametrize(
    ("truth", "found", "message"),
    [
        (ROW, ROW + "9" + ROW[1:], "has frames 1 to 9, but .* has 1 to 1"),
        (ROW, ROW + ROW, "found.txt, line 2: the id 1 is in this frame twice"),
        (ROW, "0" + ROW[1:], "found.txt, line 1: .*--zero-based"),
        (ROW, "1,1,nan,1,1,1\n", "found.txt, line 1: .*not a number"),
        ("", ROW, "truth.txt is empty"),
        ("1,1,10,10,20,40,0,-1,-1,-1\n", ROW, "no object to find"),
        ("1 1 2 4 4 0`0\n", ROW, "only boxes, .* only true masks"),
        ("1 1 2 4 4 0`0\n", "1 1 2 2 8 0`0\n", r"\(2, 8\), but the true ones \(4, 4\)"),
        ("1 1 2 4 4 0`0\n", "1 1 2 4 4 0`1\n", "found.txt, line 1: .*not the run-length code"),
        ("1 1 2 4 4 0`0\n", "1 1 2 4 4 0`0\n1 2 2\n", "found.txt, line 2: expected frame"),
    ],
)
def test_bad_files_are_refused_with_their_cause(tmp_path, truth, found, message):
    with pytest.raises(InputError, match=message):
        dualjit.evaluate(*files(tmp_path, truth, found))


def test_missing_truth_is_named_with_status_2(tmp_path, capsys):
    status, output = run(capsys, tmp_path, write(tmp_path / "out", TRUTH))
    assert status == 2 and str(tmp_path / "gt" / "gt.txt") in output.err
