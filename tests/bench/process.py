"""What a command costs: wall time, CPU time and peak memory, its children's included."""
import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from typing import IO, Any, Iterator, Sequence

from bench.measure import CannotRun, require

WALL, CPU, RSS = "wall s", "CPU s", "peak RSS MB"
MB = 1e6
KIB = 1024
LAST_WORDS = 500
SECONDS_BETWEEN_SIGNALS = 5

Command = Sequence[object]


class Measured:
    """A running command. GNU time starts it, as a child of Python would inherit Python's peak."""

    def __init__(self, command: Command, peak: IO[str], log: IO[str], **options: Any) -> None:
        self.name, self.peak, self.log = " ".join(map(str, command)), peak, log
        timed = [require("time", "time"), "-q", "-f", "%M", "-o", peak.name, *map(str, command)]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
        self.started = time.monotonic()
        self.process = subprocess.Popen(timed, start_new_session=True, stderr=log, **options)

    def said(self) -> str:
        """Its standard error so far."""
        with open(self.log.name, encoding="utf-8", errors="replace") as log:
            return log.read()

    def failure(self) -> CannotRun:
        return CannotRun(f"'{self.name}' failed: {self.said()[-LAST_WORDS:].strip()}")

    def interrupt(self) -> None:
        """Returns when it has ended. bpftrace sometimes misses a signal."""
        with open(os.pidfd_open(self.process.pid), "rb") as ended:
            os.killpg(self.process.pid, signal.SIGINT)
            while not select.select([ended], [], [], SECONDS_BETWEEN_SIGNALS)[0]:
                os.killpg(self.process.pid, signal.SIGINT)

    def wait(self) -> dict[str, float]:
        _, status, usage = os.wait4(self.process.pid, 0)
        wall = time.monotonic() - self.started
        self.process.returncode = os.waitstatus_to_exitcode(status)
        if self.process.returncode not in (0, 128 + signal.SIGINT):
            raise self.failure()
        return {WALL: wall, CPU: usage.ru_utime + usage.ru_stime,
                RSS: int(self.peak.read()) * KIB / MB}


@contextlib.contextmanager
def started(command: Command, **options: Any) -> Iterator[Measured]:
    """Takes Popen's options. What still runs when the block is left is killed."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.NamedTemporaryFile("a") as log:
        running = Measured(command, peak, log, **options)
        try:
            yield running
        finally:
            if running.process.poll() is None:
                os.killpg(running.process.pid, signal.SIGKILL)
                running.process.wait()


def cost(command: Command, **options: Any) -> dict[str, float]:
    """Runs a command to its end. Its output is dropped, unless `stdout` is given."""
    with started(command, **options) as running:
        return running.wait()


def with_tracefs(command: Command) -> Command:
    """For peers that need tracefs: mounts it where only that command sees it."""
    script = ("mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing;"
              'exec "$@"')
    return ["unshare", "--mount", "--propagation", "private", "sh", "-c", script, "sh", *command]
