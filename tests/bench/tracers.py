"""Each profiler's command for a job, and one way to watch any of them at work."""
import contextlib
import os
import re
import time
from pathlib import Path
from typing import Iterator

from bench.measure import require
from bench.process import MB, Command, Measured, started, with_tracefs
from support.kernel_memory import map_bytes, ring_bytes
from support.program import PROGRAM

ATTACH_TIMEOUT = 60
POLL = 0.001
PROBE_FILES = {"anon_inode:bpf_link", "anon_inode:bpf-link", "anon_inode:[perf_event]"}


def ours(*options: object) -> Command:
    return [PROGRAM, "-K", *options]


def bpftrace(program: str) -> Command:
    return with_tracefs([require("bpftrace", "bpftrace"), "-e", program])


def perf_record(output: object, *options: object) -> Command:
    return with_tracefs([require("perf", "linux-perf"), "record", "--all-cpus", "-g",
                         "--kernel-callchains", "--no-buildid-cache", "-o", output, *options])


def offcputime() -> Command:
    return [require("offcputime", "libbpf-tools")]


def pid_of(running: Measured) -> int:
    """The profiler is the child of GNU time. 0 until there is one."""
    timer = running.process.pid
    return int(Path(f"/proc/{timer}/task/{timer}/children").read_text() or 0)


def is_attached(running: Measured) -> bool:
    """It holds a probe, and waits for time to pass or for events."""
    try:
        folder = Path(f"/proc/{pid_of(running)}")
        return bool(re.search("poll|nanosleep", (folder / "wchan").read_text())) and any(
            os.readlink(descriptor) in PROBE_FILES for descriptor in (folder / "fd").iterdir())
    except FileNotFoundError:
        return False


@contextlib.contextmanager
def attached(command: Command) -> Iterator[Measured]:
    with started(command) as running:
        deadline = time.monotonic() + ATTACH_TIMEOUT
        while not is_attached(running):
            if running.process.poll() is not None or time.monotonic() > deadline:
                raise running.failure()
            time.sleep(POLL)
        yield running


def kernel_megabytes(running: Measured) -> float:
    pid = pid_of(running)
    return (map_bytes(pid) + ring_bytes(pid)) / MB
