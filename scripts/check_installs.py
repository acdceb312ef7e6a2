"""Install the last commit as users do, away from the checkout, and run `demo` and `track` there.

    python scripts/check_installs.py [PYTHON_VERSION ...]

It needs git and uv, which finds or fetches each Python. Every environment compiles the kernels
anew, so there are only as many as it takes to cover each Python, origin and OpenCV once.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
LEAST_IDF1 = 80  # far enough below the demo's scores to pass wherever tracking works at all

# With these, an environment would run another copy of the package, or another's compiled kernels.
INHERITED = ("PYTHONPATH", "VIRTUAL_ENV", "NUMBA_CACHE_DIR")
VERSIONS = (
    "import av, cv2, numba, numpy, platform; print('Python', platform.python_version(), "
    "*(f'{m.__name__} {m.__version__}' for m in (cv2, numba, numpy, av)))"
)


class Install(NamedTuple):
    origin: str  # "wheel" or "git"
    opencv: int  # the major version
    lowest: bool = False  # every dependency at the lowest version that we declare


INSTALLS = {
    "3.11": Install("wheel", opencv=4, lowest=True),
    "3.12": Install("git", opencv=4),
    "3.13": Install("wheel", opencv=5),
}


def run(*command: object, cwd: Path) -> str:
    """The command's standard output. If it fails, the check ends with all that it printed."""
    words = [str(word) for word in command]
    variables = {name: value for name, value in os.environ.items() if name not in INHERITED}
    done = subprocess.run(
        words, cwd=cwd, env=variables, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}Failed ({done.returncode}): {' '.join(words)}")
    return done.stdout.strip()


def build_wheel(clone: Path) -> Path:
    run("uv", "build", cwd=clone)  # by way of the source archive, which checks that as well
    (wheel,) = (clone / "dist").glob("*.whl")
    if not wheel.name.endswith("-py3-none-any.whl"):
        sys.exit(f"{wheel.name} is not a wheel for every platform")
    return wheel


def install(python: str, clone: Path, wheel: Path, folder: Path) -> Path:
    """Make an environment in `folder`, and give the place of its programs."""
    wanted = INSTALLS[python]
    packages = [wheel if wanted.origin == "wheel" else f"dualjit @ git+{clone.as_uri()}"]
    packages += [f"opencv-python-headless=={wanted.opencv}.*"]
    if wanted.lowest:  # the wheel's dependencies count as direct only if they are named as well
        packages += ["--resolution", "lowest-direct", "--requirements", clone / "pyproject.toml"]
    run("uv", "venv", "--python", python, ".venv", cwd=folder)
    run("uv", "pip", "install", "--python", ".venv", *packages, cwd=folder)
    return folder / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def use(programs: Path, folder: Path) -> None:
    """Track the demo's images from their first boxes, and its video with the motion detector."""
    dualjit, scene = programs / "dualjit", "demo/scene"
    run(dualjit, "demo", "-o", "demo", cwd=folder)
    run(dualjit, "track", "demo/overlay.mp4", "-o", "track", cwd=folder)
    for result in ("demo", "track"):
        scores = json.loads(run(dualjit, "eval", scene, result, "--json", cwd=folder))
        idf1 = scores["boxes"]["IDF1"]
        print(f"  {result}: IDF1 {idf1}", flush=True)
        if idf1 < LEAST_IDF1:
            sys.exit(f"That is below {LEAST_IDF1}")


def main(pythons: list[str]) -> None:
    if not set(pythons) <= set(INSTALLS):
        sys.exit(f"Name any of the Python versions {', '.join(INSTALLS)}, or none for all")
    with TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        run("git", "clone", ROOT, clone, cwd=ROOT)
        wheel = build_wheel(clone)
        print(f"{wheel.name}, of commit {run('git', 'rev-parse', '--short', 'HEAD', cwd=clone)}")
        for python in pythons or INSTALLS:
            folder = Path(scratch, python)
            folder.mkdir()
            programs = install(python, clone, wheel, folder)
            versions = run(programs / "python", "-c", VERSIONS, cwd=folder)
            print(f"From {INSTALLS[python].origin}: {versions}", flush=True)
            use(programs, folder)
    print("Every install works")


if __name__ == "__main__":
    main(sys.argv[1:])
