"""The time that tracing adds to each event."""
import functools
import os
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Mapping

from bench.measure import OURS, Results, interleave, require_root, target
from bench.process import Command
from bench.tracers import attached, bpftrace, offcputime, ours, perf_record
from support.program import PROGRAM, profile, workload

ADDED = "added ns"
UNCACHED = f"{OURS} --kernel-unwinder kernel"
ITERATIONS = 30_000
ROUNDS = 5


@dataclass
class Load:
    """A loop of tests/workloads/hot_events.c, and the tracepoint that it sets off."""
    kind: str
    event: str

    def command(self) -> list[str]:
        return [str(workload("hot_events")), self.kind, str(ITERATIONS)]

    def iteration_ns(self) -> float:
        return float(subprocess.run(self.command(), capture_output=True, check=True).stdout)

    @functools.cached_property
    def shape(self) -> tuple[int, float]:
        """Hits in an iteration, and the frames that each has."""
        taken = profile("-K", "-e", self.event, "--", *self.command(), stdout=subprocess.DEVNULL)
        frames = sum((len(stack) - 1) * count for stack, count in taken.stacks.items())
        return round(taken.total / ITERATIONS), frames / taken.total

    def added_by(self, tracer: Command) -> dict[str, float]:
        before = self.iteration_ns()
        with attached(tracer) as running:
            traced = self.iteration_ns()
            running.interrupt()
            running.wait()
        return {ADDED: (traced - (before + self.iteration_ns()) / 2) / self.shape[0]}

    def compare(self, title: str, tracers: Mapping[str, Command], rounds: int = ROUNDS) -> Results:
        results = interleave({name: functools.partial(self.added_by, tracer)
                              for name, tracer in tracers.items()}, rounds)
        results.show(f"{title}: {self.event}, {self.shape[1]:.0f} frames")
        return results


def counting_stacks(event: str, perf_data: str) -> dict[str, Command]:
    return {
        OURS: ours("-e", event),
        UNCACHED: ours("-e", event, "--kernel-unwinder", "kernel"),
        "bpftrace": bpftrace(f"tracepoint:{event} {{ @[comm, kstack] = count(); }}"),
        "perf": perf_record(perf_data, "-e", event),
    }


def rejecting(event: str, perf_data: str) -> dict[str, Command]:
    other = os.getpid()
    return {
        OURS: ours("-e", event, "--pid", other),
        "bpftrace": bpftrace(
            f"tracepoint:{event} /pid == {other}/ {{ @[comm, kstack] = count(); }}"),
        "perf": perf_record(perf_data, "-e", event, "--filter", f"common_pid == {other}"),
    }


def main() -> None:
    require_root()
    shallow = Load("open", "kmem:kmem_cache_alloc")
    deep = Load("datagram", "net:netif_rx")
    switches = Load("ping-pong", "sched:sched_switch")

    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        results = shallow.compare("Shallow", {
            **counting_stacks(shallow.event, data),
            f"{OURS} --where": ours("-e", shallow.event, "--where", "bytes_req > 0"),
            f"{OURS} as on Linux 6.1": ["setarch", "--uname-2.6", *ours("-e", shallow.event)],
        })
        target("Of bpftrace's", results.ratio(OURS, "bpftrace", ADDED), at_most=0.25)
        deep.compare("Deep", counting_stacks(deep.event, data), rounds=3)
        switches.compare("Switches", counting_stacks(switches.event, data), rounds=3)
        shallow.compare("Rejected", rejecting(shallow.event, data), rounds=3)

    results = switches.compare("Off-CPU", {
        OURS: ours("-e", "off-cpu"),
        f"{OURS}, with user stacks": [PROGRAM, "-e", "off-cpu"],
        "offcputime": offcputime(),
    })
    target("Of offcputime's", results.ratio(OURS, "offcputime", ADDED), at_most=0.5)
    target("With user stacks", results.ratio(f"{OURS}, with user stacks", "offcputime", ADDED),
           at_most=0.5)
