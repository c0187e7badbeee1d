"""The time that tracers add to a loop, on a machine that is busy and whose speed varies.

A virtual CPU has one steady speed, and is slower by a varying amount while something else uses its
core. Different code slows differently, so no reference can correct for that to within a few
percent. So the loop is timed in very short batches, and only those at full speed count.
"""
import contextlib
import math
import os
import statistics
import subprocess
import time
from typing import Iterator, Mapping, NamedTuple

from bench.measure import CannotRun, require
from bench.process import Command
from bench.tracers import attached
from support.program import workload

BURSTS_IN_BATCH = 11
BATCHES_IN_READING = 8
# At full speed, the reference takes at most this many times its best time.
FULL_SPEED = 1.12
# The rest are in seconds.
CALIBRATION = 2
PATIENCE = 2
PAUSE = 0.002


class Batch(NamedTuple):
    """`cost` is the time of an iteration, in units of the reference work beside it."""
    cost: float
    reference_ns: float
    slow_reference_ns: float


Reading = list[Batch]


class Speed:
    """Tells the batches that ran at the best speed seen so far."""

    def __init__(self) -> None:
        self.best_ns = math.inf

    def note(self, batch: Batch) -> None:
        self.best_ns = min(self.best_ns, batch.reference_ns)

    def at_full(self, reading: Reading) -> Reading:
        return [batch for batch in reading if batch.slow_reference_ns < FULL_SPEED * self.best_ns]

    def good(self, readings: list[Reading]) -> list[Reading]:
        """The full-speed part of each reading that has enough of one."""
        return [part for part in map(self.at_full, readings)
                if len(part) >= BATCHES_IN_READING // 2]


class Loop:
    """A running `hot_events KIND -`."""

    def __init__(self, process: subprocess.Popen, speed: Speed) -> None:
        assert process.stdin and process.stdout
        self.requests, self.answers, self.speed = process.stdin, process.stdout, speed

    def batch(self) -> Batch:
        print(BURSTS_IN_BATCH, file=self.requests, flush=True)
        times = [float(word) for word in self.answers.readline().split()]
        if not times:
            raise CannotRun("hot_events has ended; it needs real-time priority")
        iterations, references = times[::2], times[1::2]
        _, middle, slow = statistics.quantiles(references, n=4)
        batch = Batch(statistics.median(iteration / reference for iteration, reference
                                        in zip(iterations, references)), middle, slow)
        self.speed.note(batch)
        return batch

    def calibrate(self) -> None:
        deadline = time.monotonic() + CALIBRATION
        while time.monotonic() < deadline:
            self.batch()
            time.sleep(PAUSE)

    def read(self, patience: float) -> Reading:
        """Runs batches until enough were at full speed, or that many seconds have passed."""
        deadline = time.monotonic() + patience
        reading = [self.batch() for _ in range(BATCHES_IN_READING)]
        while (len(self.speed.at_full(reading)) < BATCHES_IN_READING
               and time.monotonic() < deadline):
            if not self.speed.at_full(reading[-1:]):
                time.sleep(PAUSE)
            reading.append(self.batch())
        return reading

    def read_under(self, tracer: Command) -> Reading:
        with attached(tracer) as running:
            reading = self.read(PATIENCE)
            running.interrupt()
            running.wait()
        return reading


@contextlib.contextmanager
def looping(kind: str, speed: Speed) -> Iterator[Loop]:
    """On one CPU and at real-time priority, so that no other task runs during a batch."""
    command = [require("chrt", "util-linux"), "--fifo", "1", "taskset", "--cpu-list",
               str(max(os.sched_getaffinity(0))), str(workload("hot_events")), kind, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        loop = Loop(process, speed)
        if speed.best_ns == math.inf:
            loop.calibrate()
        yield loop


class Tracer(NamedTuple):
    command: Command
    readings: int


class Added(NamedTuple):
    """Nanoseconds for an iteration, by reading."""
    ns: list[float]
    at_full_speed: bool


def cost_of(reading: Reading) -> float:
    return statistics.median(batch.cost for batch in reading)


def take_readings(loop: Loop, tracers: Mapping[str, Tracer]) -> tuple[list[Reading],
                                                                      dict[str, list[Reading]]]:
    """Untraced readings, and each tracer's. Two spare rounds replace those that were too slow."""
    untraced: list[Reading] = []
    traced: dict[str, list[Reading]] = {name: [] for name in tracers}
    rounds = max(tracer.readings for tracer in tracers.values())
    for number in range(rounds + 2):
        if len(loop.speed.good(untraced)) <= min(number, rounds):
            untraced.append(loop.read(PATIENCE))
        for name, tracer in tracers.items():
            if len(loop.speed.good(traced[name])) < tracer.readings:
                traced[name].append(loop.read_under(tracer.command))
                untraced.append(loop.read(patience=0))
    return untraced, traced


def added_by(loop: Loop, tracers: Mapping[str, Tracer]) -> dict[str, Added]:
    untraced, traced = take_readings(loop, tracers)
    added = {}
    for name, readings in traced.items():
        under, bare = loop.speed.good(readings), loop.speed.good(untraced)
        at_full_speed = bool(under and bare)
        if not at_full_speed:
            under, bare = readings, untraced
        bare_cost = statistics.median(map(cost_of, bare))
        added[name] = Added([(cost_of(reading) - bare_cost) * loop.speed.best_ns
                             for reading in under], at_full_speed)
    return added
