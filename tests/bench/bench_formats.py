"""Reading 100,000 and 1,000,000 distinct stacks and writing them, in every format."""
import functools
import tempfile
from pathlib import Path

from bench.measure import Sample, interleave, target
from bench.process import CPU, WALL, cost
from bench.stacks import write_stacks
from support.program import PROGRAM

USUAL, TENFOLD = 100_000, 1_000_000
# What n log n allows for ten times the stacks.
TENFOLD_GROWTH = 12
FORMATS = ("folded", "table", "pprof", "svg", "html")


def converted(source: Path, name: str) -> Sample:
    return cost([PROGRAM, "report", source, "--format", name, "-o", "/dev/null"])


def cost_by_format(folder: Path, stacks: int, rounds: int) -> list[Sample]:
    folded, pprof = folder / "stacks.folded", folder / "stacks.pb.gz"
    write_stacks(folded, stacks)
    cost([PROGRAM, "report", folded, "-o", pprof])
    results = interleave({name: functools.partial(converted, pprof, name) for name in FORMATS},
                         rounds=rounds)
    results.show(f"Reading {stacks:,} stacks from pprof, and writing them")
    return [{metric: results.median(name, metric) for metric in (WALL, CPU)} for name in FORMATS]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        usual = cost_by_format(Path(folder), USUAL, rounds=3)
        tenfold = cost_by_format(Path(folder), TENFOLD, rounds=1)
    target("Seconds for the slowest format", max(one[WALL] for one in usual), at_most=1)
    target("Growth in CPU time for ten times the stacks",
           sum(one[CPU] for one in tenfold) / sum(one[CPU] for one in usual),
           at_most=TENFOLD_GROWTH)
