"""The time that tracing adds to each event."""
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Mapping, NamedTuple

from bench.event_cost import Speed, Tracer, added_by, looping
from bench.measure import OURS, CannotRun, Results, require_root, target
from bench.process import Command
from bench.tracers import bpftrace, offcputime, ours, perf_record
from support.program import PROGRAM, profile, workload

ADDED = "added ns"
BASELINE = "baseline"
UNCACHED = f"{OURS} --kernel-unwinder kernel"
NO_DIRECT_LOADS = f"{OURS} without direct loads"
USER_STACKS = f"{OURS}, with user stacks"
OUTSIDE_CALLS = f"{OURS}, outside the calls"
WITHOUT_DURING = f"{OURS} without --during"
WAKERS = f"{OURS} --wakers"
TIMELINE = f"{OURS} --timeline"
# These only give the others a scale, so they get a third of the readings.
FOR_SCALE = {UNCACHED, "perf"}
DEFAULT_ROUNDS = 3
ITERATIONS = 5000
LEAST_SHARE = 0.9

Contenders = dict[str, Command]


class Shape(NamedTuple):
    hits_in_iteration: int
    frames: float


@dataclass
class Load:
    """A loop of tests/workloads/hot_events.c, its tracepoint, and frames that its stacks have."""
    kind: str
    event: str
    through: tuple[str, ...] = ()

    def shape(self) -> Shape:
        taken = profile("-K", "-e", self.event, "--", workload("hot_events"), self.kind, ITERATIONS,
                        stdout=subprocess.DEVNULL)
        if taken.under(*self.through) < LEAST_SHARE * max(taken.total, ITERATIONS):
            raise CannotRun(f"{ITERATIONS} iterations of 'hot_events {self.kind}' gave only "
                            f"{taken.under(*self.through)} of the stacks that it is meant to")
        frames = sum((len(stack) - 1) * count for stack, count in taken.stacks.items())
        return Shape(round(taken.total / ITERATIONS), frames / taken.total)


def counting(event: str, perf_data: str) -> Contenders:
    return {
        OURS: ours("-e", event),
        UNCACHED: ours("-e", event, "--kernel-unwinder", "kernel"),
        "bpftrace": bpftrace(f"tracepoint:{event} {{ @[comm, kstack] = count(); }}"),
        "perf": perf_record(perf_data, "-e", event),
    }


def counting_every_way(event: str, perf_data: str) -> Contenders:
    return {
        **counting(event, perf_data),
        f"{OURS} --where": ours("-e", event, "--where", "bytes_req > 0"),
        NO_DIRECT_LOADS: ["env", "KPROBE_PROF_WITHOUT=direct-loads", *ours("-e", event)],
    }


def with_and_without_times(event: str, _perf_data: str) -> Contenders:
    return {OURS: ours("-e", event), TIMELINE: ours("-e", event, "--timeline")}


def rejecting(event: str, perf_data: str) -> Contenders:
    other = os.getpid()
    return {
        OURS: ours("-e", event, "--pid", other),
        "bpftrace": bpftrace(
            f"tracepoint:{event} /pid == {other}/ {{ @[comm, kstack] = count(); }}"),
        "perf": perf_record(perf_data, "-e", event, "--filter", f"common_pid == {other}"),
    }


def timing_sleeps(_event: str, _perf_data: str) -> Contenders:
    return {
        OURS: ours("-e", "off-cpu"),
        USER_STACKS: [PROGRAM, "-e", "off-cpu"],
        WAKERS: ours("-e", "off-cpu", "--wakers"),
        "offcputime": offcputime(),
    }


def pairing_allocations(_event: str, _perf_data: str) -> Contenders:
    return {
        OURS: ours("-e", "kmem-live"),
        "bpftrace": bpftrace("""
            tracepoint:kmem:kmalloc, tracepoint:kmem:kmem_cache_alloc {
                @stack[args->ptr] = kstack; @bytes[args->ptr] = args->bytes_alloc;
            }
            tracepoint:kmem:kfree, tracepoint:kmem:kmem_cache_free /@bytes[args->ptr]/ {
                delete(@stack[args->ptr]); delete(@bytes[args->ptr]);
            }"""),
    }


def choosing_calls(event: str, _perf_data: str) -> Contenders:
    """No call is slow enough, so every stack is held and then dropped."""
    return {
        OURS: ours("-e", event, "--during", "syscall:openat,syscall:close", "--slower", "10s"),
        OUTSIDE_CALLS: ours("-e", event, "--during", "syscall:fsync"),
        WITHOUT_DURING: ours("-e", event),
    }


def timing_calls(_event: str, _perf_data: str) -> Contenders:
    return {
        OURS: ours("-e", "syscall:openat"),
        "bpftrace": bpftrace(
            "tracepoint:syscalls:sys_enter_openat { @began[tid] = nsecs; } "
            "tracepoint:syscalls:sys_exit_openat /@began[tid]/ { "
            "@[comm, kstack] = sum(nsecs - @began[tid]); delete(@began[tid]); }"),
    }


@dataclass
class Row:
    """`goals` has the most that a contender may cost, as a share of what the peer does."""
    load: Load
    contenders: Callable[[str, str], Contenders] = counting
    goals: Mapping[str, float] = field(default_factory=dict)
    peer: str = "bpftrace"


# The loop "open", timed against work that makes no system call.
CALLS = "calls"
ALLOCATIONS = Load("open", "kmem:kmem_cache_alloc")
SWITCHES = Load("ping-pong", "sched:sched_switch")
ROWS = {
    "shallow": Row(ALLOCATIONS, counting_every_way, {OURS: 0.13, NO_DIRECT_LOADS: 0.25}),
    "deep": Row(Load("datagram", "net:netif_rx")),
    "softirq": Row(Load("packet", "net:netif_receive_skb", ("do_softirq", "net_rx_action")),
                   goals={OURS: 0.15}),
    "interrupt": Row(Load("timer", "timer:hrtimer_expire_entry",
                          ("do_timerfd_settime", "hrtimer_interrupt"))),
    "switches": Row(SWITCHES),
    "timeline": Row(ALLOCATIONS, with_and_without_times, {TIMELINE: 1.25}, peer=OURS),
    "syscall": Row(Load(CALLS, "syscalls:sys_enter_openat"), timing_calls, {OURS: 0.3}),
    "rejected": Row(ALLOCATIONS, rejecting),
    "during": Row(Load(CALLS, ALLOCATIONS.event), choosing_calls, peer=WITHOUT_DURING),
    "kmem-live": Row(ALLOCATIONS, pairing_allocations, {OURS: 0.3}),
    "off-cpu": Row(SWITCHES, timing_sleeps, {OURS: 0.2, USER_STACKS: 0.5, WAKERS: 0.4},
                   peer="offcputime"),
}


def chosen_rows() -> list[str]:
    names = os.environ.get("ROWS", "").split() or list(ROWS)
    for name in names:
        if name not in ROWS:
            raise CannotRun(f"no row '{name}'; there are: {', '.join(ROWS)}")
    return names


def chosen_rounds() -> int:
    rounds = os.environ.get("ROUNDS") or str(DEFAULT_ROUNDS)
    if not rounds.isdecimal() or not int(rounds):
        raise CannotRun(f"ROUNDS is '{rounds}'; give a number above 0")
    return int(rounds)


def with_baseline(contenders: Contenders) -> Contenders:
    """Adds the build that BASELINE names, with the options of this one."""
    other = os.environ.get("BASELINE")
    if not other:
        return contenders
    if not os.access(other, os.X_OK):
        raise CannotRun(f"BASELINE is '{other}'; give the path of another build of {OURS}")
    return {OURS: contenders[OURS], BASELINE: [Path(other).absolute(), *contenders[OURS][1:]],
            **contenders}


def measure(title: str, row: Row, speed: Speed, perf_data: str) -> None:
    rounds = chosen_rounds()
    contenders = with_baseline(row.contenders(row.load.event, perf_data))
    tracers = {name: Tracer(command, max(1, rounds // 3) if name in FOR_SCALE else rounds)
               for name, command in contenders.items()}
    shape = row.load.shape()
    with looping(row.load.kind, speed) as loop:
        added = added_by(loop, tracers)

    results = Results(list(added))
    for name, each in added.items():
        for ns in each.ns:
            results.add(name, {ADDED: ns / shape.hits_in_iteration})
    for name in added:
        if name != row.peer:
            results.add(name, {f"of {row.peer}'s": results.ratio(name, row.peer, ADDED)})
    results.show(f"{title}: {row.load.event}, {shape.frames:.0f} frames")

    for name, each in added.items():
        if not each.at_full_speed:
            print(f"{name}: rough, since the machine never reached full speed")
    for name, goal in row.goals.items():
        target(f"{name}, of {row.peer}'s", results.ratio(name, row.peer, ADDED), at_most=goal)


def main() -> None:
    require_root()
    speed, speed_without_calls = Speed(), Speed()
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen_rows():
            row = ROWS[name]
            measure(name, row, speed_without_calls if row.load.kind == CALLS else speed,
                    f"{folder}/perf.data")
