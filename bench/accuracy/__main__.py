"""`python -m bench.accuracy [SECTION...]`, over the sequences in DUALJIT_DATA."""

import json
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from typing import Any

from bench import data, report
from bench.accuracy import automatic, first_boxes, paper, sheets
from bench.accuracy.cases import FEW, VARIANTS
from bench.accuracy.runs import Bench
from dualjit import Config, InputError
from dualjit.io.batch import use_one_library_thread

SECTIONS = {
    "variants": first_boxes.variants,
    "agreement": first_boxes.agreement,
    "confidence": first_boxes.confidence,
    "keyframes": first_boxes.keyframes,
    "automatic": automatic.automatic,
    "peers": automatic.peers,
    "table2": paper.table2,
    "table1": paper.table1,
    "fig4": paper.fig4,
    "fig3": paper.fig3,
    "ablation": first_boxes.ablation,
    "failures": sheets.failures,
}
QUICK_SEQUENCES = (*data.WITH_BOXES, data.DOGS)


def setting(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    with suppress(ValueError):
        value = json.loads(value)
    return name, value


def main() -> None:
    parser = report.parser("accuracy", SECTIONS, "all, or with --quick only variants")
    parser.add_argument("--quick", action="store_true", help="fewer sequences and variants")
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--only", action="append", choices=data.SEQUENCES, metavar="SEQUENCE")
    parser.add_argument("--workers", type=int, default=2, help="processes, of one thread each")
    options = parser.parse_args()
    try:
        Config(**dict(options.set))
    except InputError as error:
        parser.error(str(error))
    sequences = options.only or (QUICK_SEQUENCES if options.quick else data.SEQUENCES)
    for sequence in sequences:
        data.folder(sequence)
    with ProcessPoolExecutor(options.workers, get_context("spawn"), use_one_library_thread) as pool:
        bench = Bench(
            folder=options.output,
            pool=pool,
            sequences=sequences,
            variants=FEW if options.quick else tuple(VARIANTS),
            few_variants=FEW[:1] if options.quick else FEW,
            settings=dict(options.set),
            frames=options.frames,
        )
        chosen = options.sections or (["variants"] if options.quick else SECTIONS)
        try:
            report.write("accuracy", SECTIONS, chosen, bench, options.output)
        finally:
            pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for every queued run


if __name__ == "__main__":
    main()
