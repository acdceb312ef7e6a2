"""`python -m bench.speed [SECTION...]`, over the sequences in DUALJIT_DATA, on an idle machine."""

from pathlib import Path
from tempfile import TemporaryDirectory

from bench import report
from bench.speed import inside, whole
from bench.speed.processes import Bench
from dualjit.io.batch import use_one_library_thread

SECTIONS = {
    "csrt": whole.csrt,
    "ways": whole.ways,
    "startup": whole.startup,
    "tools": whole.tools,
    "scaling": inside.scaling,
    "profile": inside.profile,
    "long": whole.long,
    "kernels": whole.kernels,
}
SLOW = ("long", "kernels")


def main() -> None:
    options = report.parser("speed", SECTIONS, f"all but {' and '.join(SLOW)}").parse_args()
    chosen = options.sections or [name for name in SECTIONS if name not in SLOW]
    use_one_library_thread()
    options.output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=options.output) as scratch:
        bench = Bench(Path(scratch), options.frames)
        bench.warm_up()
        report.write("speed", SECTIONS, chosen, bench, options.output)


if __name__ == "__main__":
    main()
