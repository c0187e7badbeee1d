"""Reading an hour at 99 Hz on 64 CPUs, whole and in part."""
import functools
import tempfile
from pathlib import Path

from bench.busy_hour import write_busy_hour
from bench.measure import interleave
from bench.process import cost
from support.program import PROGRAM

REPORTS = {
    "all, as a table": ("--format", "table"),
    "all, as pprof": ("--format", "pprof"),
    "a second, as a table": ("--format", "table", "--from", "30m", "--to", "1801"),
    "half, as pprof": ("--format", "pprof", "--from", "30m"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        hour = Path(folder) / "hour.pb.gz"
        samples = write_busy_hour(hour)
        interleave({name: functools.partial(cost, [PROGRAM, "report", hour, *options, "-o",
                                                   "/dev/null"])
                    for name, options in REPORTS.items()},
                   rounds=3).show(f"{samples:,} samples in {hour.stat().st_size / 1e6:.0f} MB")
