"""CPU time of DWARF unwinding, beside perf record and perf script."""
import sys
import tempfile
from pathlib import Path

from bench.measure import OURS, Sample, interleave, require, require_root, target
from bench.process import CPU, RSS, Command, cost
from support.program import PROGRAM, parse_folded, workload

FREQUENCY = 999
ROUNDS = 3
PEER = "perf"
SAMPLES = "samples"
# Neither has frame pointers. One has a few stacks, and the other thousands, in a large binary.
WORK: dict[str, Command] = {
    "40 runs of 50 ms": ["sh", "-c", f"for i in $(seq 40); do {workload('call_chain_bare')} "
                                     "read 50; done"],
    "compiling Python": [sys.executable, "-c", "import argparse, time\n"
                         "text = open(argparse.__file__).read()\n"
                         "while time.process_time() < 2: compile(text, '', 'exec')"],
}


def timed(work: Command, folder: Path) -> Command:
    return [require("time", "time"), "-f", "%U %S", "-o", folder / "work", *work]


def work_seconds(folder: Path) -> float:
    return sum(map(float, (folder / "work").read_text().split()))


def ours(work: Command, folder: Path) -> Sample:
    output = folder / "out.folded"
    spent = cost([PROGRAM, "-F", FREQUENCY, "--user-unwinder", "dwarf", "-o", output, "--",
                  *timed(work, folder)])
    return {CPU: spent[CPU] - work_seconds(folder), RSS: spent[RSS],
            SAMPLES: sum(parse_folded(output.read_text()).values())}


def perf(work: Command, folder: Path) -> Sample:
    """Without what we do not do either: inlined frames, and copying binaries to a cache."""
    program, data, text = require("perf", "linux-perf"), folder / "perf.data", folder / "perf.txt"
    record = cost([program, "record", "-e", "cpu-clock", "-F", FREQUENCY, "--call-graph", "dwarf",
                   "--no-buildid", "--no-buildid-cache", "-o", data, "--", *timed(work, folder)])
    with text.open("w") as output:
        script = cost([program, "script", "--no-inline", "-i", data], stdout=output)
    return {CPU: record[CPU] - work_seconds(folder) + script[CPU],
            RSS: max(record[RSS], script[RSS]), SAMPLES: text.read_text().count("cpu-clock")}


def compare(name: str, work: Command, folder: Path) -> None:
    results = interleave({OURS: lambda: ours(work, folder), PEER: lambda: perf(work, folder)},
                         ROUNDS)
    results.show(f"DWARF: {name}")
    target(f"CPU time beside perf, {name}", results.ratio(OURS, PEER, CPU), at_most=0.5)


def main() -> None:
    require_root()
    with tempfile.TemporaryDirectory() as folder:
        for name, work in WORK.items():
            compare(name, work, Path(folder))
