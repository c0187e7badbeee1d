"""What the profiler itself costs, for 10 s of the stress-ng mix."""
import functools
import tempfile
import time

from bench.measure import OURS, interleave, require, require_root, target
from bench.process import CPU, RSS, Command, cost, with_tracefs
from bench.stress import stress_mix
from bench.tracers import attached, bpftrace, kernel_megabytes, ours, perf_record
from support.program import PROGRAM

SECONDS = 10
FREQUENCY, DEFAULT_FREQUENCY = 999, 99
PERF = "perf record, perf script"
MAPS, ATTACH, OUTPUT = "maps MB", "attach s", "stop to output s"


def profile_with(tracer: Command, printer: Command | None = None) -> dict[str, float]:
    """`printer` names the stacks, for a tracer that only saves them."""
    with attached(tracer) as running:
        attach = time.monotonic() - running.started
        with stress_mix():
            time.sleep(SECONDS)
            maps = kernel_megabytes(running)
            stopped = time.monotonic()
            running.interrupt()
            costs = [running.wait()] + ([cost(printer)] if printer else [])
            output = time.monotonic() - stopped
    return {CPU: sum(part[CPU] for part in costs), RSS: max(part[RSS] for part in costs),
            MAPS: maps, ATTACH: attach, OUTPUT: output}


def start_up(tracer: Command) -> dict[str, float]:
    with attached(tracer) as running:
        figures = {ATTACH: time.monotonic() - running.started, MAPS: kernel_megabytes(running)}
        running.interrupt()
        return {**figures, RSS: running.wait()[RSS]}


def default_profile() -> None:
    """With no options: both halves of each stack, and so every process's mappings."""
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        record = [require("perf", "linux-perf"), "record", "-a", "-g", "-F", DEFAULT_FREQUENCY,
                  "--no-buildid-cache", "-o", data]
        results = interleave({
            OURS: lambda: profile_with([PROGRAM]),
            PERF: lambda: profile_with(with_tracefs(record), ["perf", "script", "-i", data]),
        })
    results.show("Default")
    target("CPU time, of perf's", results.ratio(OURS, PERF, CPU), at_most=0.4)


def main() -> None:
    require_root()
    default_profile()
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        results = interleave({
            OURS: lambda: profile_with(ours("-F", FREQUENCY)),
            "bpftrace": lambda: profile_with(
                bpftrace(f"profile:hz:{FREQUENCY} {{ @[comm, kstack] = count(); }}")),
            PERF: lambda: profile_with(
                perf_record(data, "-e", "cpu-clock", "-F", FREQUENCY),
                ["perf", "script", "-i", data, "-F", "comm,ip,sym"]),
        }, rounds=3)
    results.show("Clock")
    target(RSS, results.median(OURS, RSS), at_most=16)

    events = ("cpu", "kmem:kmem_cache_alloc", "off-cpu")
    results = interleave({f"{OURS} -e {event}": functools.partial(start_up, ours("-e", event))
                          for event in events})
    results.show("Start")
    target(MAPS, max(results.median(name, MAPS) for name in results.values), at_most=32)
