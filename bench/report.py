"""What both benchmarks share: choosing sections, and writing them as Markdown."""

import argparse
import os
import platform
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

Sections = Mapping[str, Callable[[Any], str]]

CHECKOUT = Path(__file__).parent.parent


def parser(name: str, sections: Sections, default: str) -> argparse.ArgumentParser:
    def known(text: str) -> str:
        if text not in sections:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(sections)}")
        return text

    listed = (f"  {key:12} {section.__doc__.splitlines()[0]}" for key, section in sections.items())
    options = argparse.ArgumentParser(
        prog=f"python -m bench.{name}",
        epilog="\n".join(["sections:", *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    options.add_argument("sections", nargs="*", type=known, help=f"default: {default}")
    options.add_argument("-o", "--output", type=Path, default=Path("runs", "bench"))
    options.add_argument("--frames", type=int, help="a trial run on each sequence's first frames")
    return options


def write(name: str, sections: Sections, chosen: Iterable[str], bench: Any, folder: Path) -> None:
    """Write NAME-SECTION.md for each chosen section. One that fails does not stop the others."""
    folder.mkdir(parents=True, exist_ok=True)
    origin, failed = _origin(name), []
    for key in chosen:
        began, path = time.perf_counter(), folder / f"{name}-{key}.md"
        path.unlink(missing_ok=True)
        try:
            body = sections[key](bench)
        except Exception:
            traceback.print_exc()
            failed.append(key)
            continue
        text = f"## {sections[key].__doc__.splitlines()[0].rstrip('.')}\n\n{body}\n"
        path.write_text(f"{text}\n{origin}\n", encoding="utf-8")
        print(f"{text}\n({path}, {time.perf_counter() - began:.0f} s)\n", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get one decimal, and None a dash."""
    lines = [head, ["---"] * len(head), *([cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def cell(value: object) -> str:
    return "-" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)


def paragraphs(*blocks: str) -> str:
    return "\n\n".join(blocks)


def _origin(name: str) -> str:
    describe = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, cwd=CHECKOUT, capture_output=True, text=True).stdout.strip()
    command = " ".join([f"python -m bench.{name}", *sys.argv[1:]])
    return (
        f"`{command}` at {commit or 'an unknown commit'}; {os.cpu_count()} {platform.machine()} "
        f"cores, {platform.system()}, Python {platform.python_version()}."
    )
