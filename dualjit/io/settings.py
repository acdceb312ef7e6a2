"""Settings files: a config in TOML, and a sequence's seqinfo.ini."""

import configparser
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from dualjit.config import Config
from dualjit.errors import InputError
from dualjit.io.frames import check_fps
from dualjit.io.tables import read_text


def read_config(path: Path | str | None, preset: str = "default", **settings: Any) -> Config:
    """The preset, then the file's settings if there is a file, then `settings`."""
    stored = {} if path is None else _read_toml(Path(path))
    return Config.preset(preset, **stored | settings)


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write lines such as mode = "seg" or count = 3'
        ) from None
    for name, value in settings.items():
        found = re.search(rf"^[ \t\[\"']*{re.escape(name)}\b", text, re.MULTILINE)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        if name not in Config.model_fields:
            known = ", ".join(Config.model_fields)
            raise InputError(f"{path}, line {line}: there is no setting {name!r}. Use {known}")
        try:
            Config(**{name: value})
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return settings


class SequenceInfo(NamedTuple):
    image_folder: str = "img1"
    fps: float | None = None
    length: int | None = None


def read_seqinfo(path: Path) -> SequenceInfo:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    # Stripped, as an indented line would count as the rest of the value above it.
    lines = [line.strip() for line in read_text(path).split("\n")]
    try:
        parser.read_file(lines, str(path))
    except configparser.Error as error:
        raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from None
    sections = [name for name in parser.sections() if name.strip().lower() == "sequence"]
    if not sections:
        raise InputError(f"{path} has no [Sequence] section")
    values = {key: value.strip("\"'") for key, value in parser[sections[0]].items()}

    def number(key: str) -> float | None:
        text = values.get(key.lower())
        if not text:
            return None
        # "29,97" is a decimal, but "1,000" could be either.
        if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]*|,[0-9]{1,2})?", text):
            raise InputError(f"{path}: {key} is {text!r}. Write a plain number such as 30 or 29.97")
        return float(text.replace(",", "."))

    fps, length = number("frameRate"), number("seqLength")
    return SequenceInfo(
        values.get("imdir", "").replace("\\", "/") or "img1",
        None if fps is None else check_fps(fps, f"{path}: frameRate"),
        None if length is None else int(length),
    )
