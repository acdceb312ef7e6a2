from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualjit import Config, InputError
from dualjit.io.settings import SequenceInfo, read_config, read_seqinfo

INI = "[Sequence]\nname=100%\nimDir=img1\nframeRate=29.97\nseqLength=5\n"
TOML = 'mode = "seg"\ncount = 3\n'


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "file"

    def write(text):
        path.write_bytes(text.encode())
        return path

    return write


def test_options_beat_the_file_which_beats_the_preset(save):
    path = save("\ufeff" + (TOML + "occlusion = true\n").replace("\n", "\r\n"))
    expected = Config.preset("paper", mode="track", count=3, occlusion=True)
    assert read_config(path, "paper", mode="track") == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [("moed = 1", "no setting 'moed'"), ("agreement = 7", "agreement = 7"), ("a = b", "TOML")],
)
def test_a_bad_setting_is_refused_by_line(save, line, message):
    with pytest.raises(InputError, match=message) as caught:
        read_config(save(TOML + line))
    assert "line 3" in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + INI.replace("\n", "\r\n"),
        INI.lower().replace("=", " = "),
        INI.replace("\n", "\n  ").replace("img1", '"img1"'),
        INI.replace("29.97", "29,97 ; NTSC"),
    ],
)
def test_seqinfo_as_people_save_it(save, text):
    assert read_seqinfo(save(text)) == SequenceInfo("img1", 29.97, 5)


@pytest.mark.parametrize("rate", ["0", "fast", "nan", "1,000", "25\nframeRate=30"])
def test_a_bad_frame_rate_is_refused(save, rate):
    with pytest.raises(InputError, match=r"(?i)framerate"):
        read_seqinfo(save(INI.replace("29.97", rate)))


@given(st.integers(0, 60), st.integers(0, 9), st.text("[]=\n\"'#;.,0-e\0 ", max_size=4))
def test_damaged_settings_are_refused_or_sound(save, place, length, scrap):
    with suppress(InputError):
        fps = read_seqinfo(save(INI[:place] + scrap + INI[place + length :])).fps
        assert fps is None or fps > 0
    with suppress(InputError):
        config = read_config(save(TOML[:place] + scrap + TOML[place + length :]))
        assert config.mode in ("joint", "seg")
