#!/usr/bin/env python3
"""Times Pith and its peers in turns on the CPU, and prints the tables of docs/performance.md.

    [taskset -c 0,1] bench/speed.py [TABLE...]

`make bench` installs the peers and runs it. Run nothing else meanwhile. Of hyperthreads that share
a core, only one is used.
"""

import argparse
import importlib
import multiprocessing
import os
import sys
from pathlib import Path

from timing import CACHE, argument_parser

TABLES = {
    "main": ("throughput", "main_table"),
    "width": ("throughput", "width_table"),
    "mask": ("masks", "mask_table"),
    "footprint": ("whole", "footprint_table"),
    "photos": ("whole", "photos_table"),
}
HELD_TO_AVX2 = {
    "PITH_KERNELS": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def keep_to_whole_cores() -> None:
    """Siblings share their multipliers, and PyTorch by default takes one thread a core."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    os.sched_setaffinity(0, cores.values())


def print_table(name: str, args: argparse.Namespace) -> None:
    module, function = TABLES[name]
    getattr(importlib.import_module(module), function)(args)


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)}; default: all")
    add("--precision", choices=["fp32", "bf16"], help="of the floats; default: Pith's")
    add("--only", default="", metavar="REGEX", help="the rows of main or width to run")
    add("--rounds", type=int, default=3)
    add("--seconds", type=float, default=2, help="of each turn; at least one step is taken")
    add("--speedup", default="2", help="of the folded rows; 1 leaves them out")
    add("--compile", action=argparse.BooleanOptionalAction, default=True, help="PyTorch's model")
    add("--avx2", action="store_true", help="hold Pith and PyTorch to AVX2; for width")
    add("--photos", type=Path, metavar="FOLDER", help="of real JPEGs, beside the drawn ones")
    args = parser.parse_args()
    if not set(args.tables) <= set(TABLES):
        parser.error(f"the tables are {', '.join(TABLES)}")
    if args.avx2 and "main" in (args.tables or TABLES):
        parser.error("ONNX Runtime cannot be held to AVX2; name tables other than main")
    return args


def main() -> None:
    args = parse_arguments()
    keep_to_whole_cores()
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(CACHE / "inductor"))
    os.environ |= HELD_TO_AVX2 if args.avx2 else {}
    for name in args.tables or TABLES:  # each starts without the memory and threads of the last
        table = multiprocessing.get_context("spawn").Process(target=print_table, args=(name, args))
        table.start()
        table.join()
        if table.exitcode != 0:
            sys.exit(1)


if __name__ == "__main__":
    main()
