"""The manual's examples, run as they stand on a small generated video."""

import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from typer.main import get_command

import dualjit
from dualjit.cli import app, main
from dualjit.evaluation import score
from dualjit.io.render import video_writer
from dualjit.io.results import box_row
from dualjit.scenes import Figure, street

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def truth(tmp_path, monkeypatch):
    """Work in a folder with the clip.mp4 and boxes.csv that the pages speak of."""
    people = [
        Figure({0: (60, 165, 90), 49: (130, 170, 92)}),
        Figure({0: (260, 140, 72), 49: (200, 135, 70)}, shirt=(30, 170, 60)),
    ]
    scene = street(frames=50, people=people, shape=(180, 320))
    monkeypatch.chdir(tmp_path)
    with video_writer(Path("clip.mp4"), scene.shape, scene.fps) as write:
        for frame, image in enumerate(scene):
            write(image, frame / scene.fps)
    Path("boxes.csv").write_text(blocks("docs/usage.md", "csv")[0])
    return [scene.truth(frame) for frame in range(scene.length)]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_python_examples(page, truth):
    variables = {}
    exec("\n".join(blocks(page, "python")), variables)
    assert (variables["result"].frame, variables["result"].ids.tolist()) == (49, [1, 2])


@pytest.mark.parametrize(
    ("page", "claim"),
    [
        ("docs/evaluation.md", "scores.boxes['Prcn'] == 100"),
        ("docs/formats.md", "len(table) == 100 and track.label == 'person'"),
        ("docs/inputs.md", "(number, seconds) == (49, 49 / 25)"),
        ("docs/runs.md", "outcome[1:4] == (True, 50, 2)"),
    ],
)
def test_python_examples_of_the_other_pages(page, claim, truth):
    code, variables = "\n".join(blocks(page, "python")), {}
    if "runs/clip" in code:
        dualjit.run(dualjit.Job("clip.mp4", init="boxes.csv"), "runs/clip")
    exec(code, variables)
    assert eval(claim, variables)


def test_usage_commands(truth):
    rows = [box_row(t.frame, n, box) for t in truth for n, box in zip(t.ids, t.boxes, strict=True)]
    Path("annotation.txt").write_text("\n".join(rows))
    for line in "".join(blocks("docs/usage.md", "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "dualjit"
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        assert not stop.value.code, line
    assert score(truth, dualjit.load("runs/clip")).boxes["IDF1"] > 90
    assert score(truth, dualjit.load("runs/masks")).masks["idIoU"] > 70
    assert dualjit.load("runs/two").ids == [1, 2]


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in dualjit.__all__ if not re.search(rf"[`.]{name}\b", page)] == []


@pytest.mark.parametrize(
    ("command", "page"),
    {
        **dict.fromkeys(("demo", "track"), "cli"),
        **dict.fromkeys(("render", "export"), "formats"),
        "eval": "evaluation",
        "view": "viewer",
    }.items(),
)
def test_every_option_is_in_the_manual(command, page):
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    options = [p.opts for p in get_command(app).commands[command].params if p.opts[0][0] == "-"]
    assert [o for o in options if not re.search(rf"[ `\[]({'|'.join(o)})[^\w-]", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = map(urlsplit, re.findall(r"\]\(([^) ]+)\)", page.read_text(encoding="utf-8")))
    assert [x.path for x in links if not x.scheme and not (page.parent / x.path).exists()] == []
