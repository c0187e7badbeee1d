"""What a test does with a guest. It mirrors support.program, which does the same on the host."""
import contextlib
import json
import shlex
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

from support.kernels import Kernel
from support.program import Profile, parse_folded
from support.qemu import TIMEOUT, Emulator

# A poll returns as soon as its job ends, so the long one delays nothing.
LONG_POLL, SHORT_POLL = 10, 0.05
BLOCKED_STACKS = ("for task in $(grep -l '^State:.D' /proc/[0-9]*/status); do "
                  "cat ${task%/*}/comm ${task%/*}/stack; done")


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


class Job:
    """A script that runs under `sh -e` in a guest, as a process group of its own."""

    def __init__(self, guest: "Guest", script: str, data: bytes = b""):
        self.guest, self.script = guest, script
        self.number, self.pid = guest.emulator.start(script.encode(), data)
        self.status: int | None = None
        self.output = self.errors = b""

    def poll(self, seconds: float = 0) -> int | None:
        if self.status is None:
            self.status, self.output, self.errors = self.guest.emulator.poll(self.number, seconds)
        return self.status

    def describe(self) -> str:
        return f"{self.guest.name}: {self.script}\nstatus {self.status}\n{as_text(self.errors)}"

    def wait_for(self, text: str) -> None:
        """Waits until the text is in the job's output or errors."""
        deadline = time.monotonic() + TIMEOUT
        while text.encode() not in self.output + self.errors:
            assert self.status is None and time.monotonic() < deadline, \
                f"no '{text}' from {self.describe()}"
            self.poll(SHORT_POLL)

    def wait(self, status: int | None = 0, timeout: float = TIMEOUT) -> int:
        """Waits for the end, and requires that exit status unless it is None."""
        deadline = time.monotonic() + timeout
        while (ended := self.poll(min(LONG_POLL, timeout))) is None:
            if time.monotonic() >= deadline:
                blocked = self.guest.run(BLOCKED_STACKS, status=None).stdout
                self.kill()
                raise TimeoutError(f"{self.describe()}\nblocked in the kernel:\n{blocked}")
        assert status in (None, ended), self.describe()
        return ended

    def send_signal(self, number: int) -> None:
        self.guest.run(f"kill -{int(number)} {self.pid}")

    def kill(self) -> None:
        """Ends the job, if it still runs, with its children."""
        if self.status is None and self.guest.emulator.is_running():
            self.guest.run(f"kill -KILL {self.pid} -{self.pid}", status=None)
            self.wait(status=None)


class Recording:
    """A profiler that runs in the background of a guest."""

    def __init__(self, job: Job, folder: str):
        self.job, self.folder = job, folder

    def finish(self, stop_with: int | None = None, status: int = 0) -> Profile:
        if stop_with:
            self.job.send_signal(stop_with)
        self.job.wait(status)
        folded, stats = (as_text(self.job.guest.get(f"{self.folder}/{name}"))
                         for name in ("out.folded", "stats.json"))
        return Profile(parse_folded(folded), json.loads(stats), as_text(self.job.errors))

    def stop(self) -> Profile:
        return self.finish(signal.SIGINT)


class Guest:
    """A booted kernel with busybox, the program and the workloads. Scripts start in /tmp."""

    def __init__(self, kernel: Kernel, folder: Path):
        self.kernel, self.name = kernel, kernel.name
        self.emulator = Emulator(kernel, folder)

    def run(self, script: str, *, status: int | None = 0, stdin: bytes | str = b"",
            text: bool = True, timeout: float = TIMEOUT) -> subprocess.CompletedProcess:
        """Runs the script under `sh -e`, and requires that exit status unless it is None."""
        job = Job(self, script, stdin.encode() if isinstance(stdin, str) else stdin)
        ended = job.wait(status, timeout)
        return subprocess.CompletedProcess(
            script, ended, as_text(job.output) if text else job.output, as_text(job.errors))

    def put(self, path: str, content: bytes | str | Path) -> None:
        """Writes an executable file, and any folders above it."""
        self.run(f'path={shlex.quote(path)}; mkdir -p "$(dirname "$path")"; cat >"$path"; '
                 'chmod 755 "$path"',
                 stdin=content.read_bytes() if isinstance(content, Path) else content)

    def get(self, path: str) -> bytes:
        return bytes(self.run(f"cat {shlex.quote(path)}", text=False).stdout)

    def put_module(self, name: str) -> None:
        """Adds one of the kernel's modules as /modules/NAME.ko."""
        module = self.kernel.module(name)
        assert module, f"{self.name} has no module {name}"
        self.put(f"/modules/{name}.ko", module)

    @contextlib.contextmanager
    def without_btf(self) -> Iterator[None]:
        self.run("mount -t tmpfs none /sys/kernel/btf")
        try:
            yield
        finally:
            self.run("umount /sys/kernel/btf")

    @contextlib.contextmanager
    def modules(self, *loads: str) -> Iterator[None]:
        """Loads each "NAME [OPTION...]" that this kernel has as a module, for the block."""
        with contextlib.ExitStack() as loaded:
            for load in loads:
                name, _, options = load.partition(" ")
                if self.kernel.module(name):
                    self.put_module(name)
                    self.run(f"insmod /modules/{name}.ko {options}")
                    loaded.callback(self.run, f"rmmod {name}")
            yield

    @contextlib.contextmanager
    def background(self, script: str) -> Iterator[Job]:
        """A job that is ended, with its children, when the block is left."""
        job = Job(self, script)
        try:
            yield job
        finally:
            job.kill()

    @contextlib.contextmanager
    def recording(self, *arguments: Any, without: str = "") -> Iterator[Recording]:
        """Gives a profiler that has attached all its probes, with that KPROBE_PROF_WITHOUT."""
        folder = self.run("mktemp -d").stdout.strip()
        command = ["kprobe-prof", "-o", f"{folder}/out.folded", "--stats", f"{folder}/stats.json",
                   *map(str, arguments)]
        with self.background(f"KPROBE_PROF_WITHOUT={without} exec {shlex.join(command)}") as job:
            job.wait_for("kprobe-prof: profiling")
            yield Recording(job, folder)

    def profile(self, *arguments: Any, status: int = 0, without: str = "") -> Profile:
        """Profiles to the end of the duration or command."""
        with self.recording(*arguments, without=without) as running:
            return running.finish(status=status)
