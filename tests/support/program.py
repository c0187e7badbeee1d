"""Runs the built program, and reads what it writes."""
import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
PROGRAM = BUILD / "kprobe-prof"
TIMEOUT = 120

Stacks = dict[tuple[str, ...], int]


def workload(name: str) -> Path:
    return BUILD / "workloads" / name


def run(*arguments: Any, status: int | None = 0, **options: Any) -> subprocess.CompletedProcess:
    """Runs the program, and requires that exit status unless it is None."""
    options = {"text": True, "timeout": TIMEOUT, **options}
    done = subprocess.run([str(PROGRAM), *map(str, arguments)], capture_output=True, check=False,
                          **options)
    assert status is None or done.returncode == status, (done.returncode, done.stderr)
    return done


def parse_folded(text: str) -> Stacks:
    stacks: Stacks = {}
    for line in text.splitlines():
        frames, _, count = line.rpartition(" ")
        stack = tuple(frames.split(";"))
        assert stack not in stacks, f"not merged: {line}"
        stacks[stack] = int(count)
    return stacks


@dataclass
class Profile:
    stacks: Stacks
    stats: dict[str, Any]
    stderr: str

    def __post_init__(self) -> None:
        assert "refused its code" not in self.stderr, "the verifier refused the cached unwinder"
        assert self.stats["seen"] == self.stats["recorded"] + self.lost, self.stats
        assert "unaccounted" not in self.stats["lost"], self.stats
        assert "more events arrived" not in self.stderr, self.stderr

    @property
    def total(self) -> int:
        return sum(self.stacks.values())

    @property
    def lost(self) -> int:
        return sum(self.stats["lost"].values())

    def under(self, *frames: str) -> int:
        """The weight of the stacks that have all these frames."""
        return sum(count for stack, count in self.stacks.items() if set(frames) <= set(stack))


class Recording:
    """A profiler that runs in the background."""

    def __init__(self, folder: Path, arguments: tuple[Any, ...], **options: Any):
        self.folded, self.stats = folder / "out.folded", folder / "stats.json"
        self.process = subprocess.Popen(
            [PROGRAM, "-o", self.folded, "--stats", self.stats, *map(str, arguments)],
            stderr=subprocess.PIPE, text=True, **options)
        assert self.process.stderr
        self.errors, self.said = self.process.stderr, ""

    def wait_until_attached(self) -> None:
        for line in self.errors:
            self.said += line
            if line.startswith("kprobe-prof: profiling"):
                return
        raise AssertionError(f"never attached: {self.said}")

    def wait_for(self, text: str) -> None:
        """Until a line on standard error has this text."""
        while text not in self.said:
            line = self.errors.readline()
            assert line, f"never said '{text}': {self.said}"
            self.said += line

    def wait_until_idle(self) -> None:
        """Until it has done what it was doing, and waits for more."""
        deadline = time.monotonic() + TIMEOUT
        while "poll" not in Path(f"/proc/{self.process.pid}/wchan").read_text():
            assert time.monotonic() < deadline, f"never idle: {self.said}"
            time.sleep(0.01)

    def finish(self, stop_with: int | None = None, status: int = 0) -> Profile:
        if stop_with:
            self.process.send_signal(stop_with)
        self.said += self.errors.read()
        assert self.process.wait(TIMEOUT) == status, self.said
        return Profile(parse_folded(self.folded.read_text()), json.loads(self.stats.read_text()),
                       self.said)

    def stop(self) -> Profile:
        return self.finish(signal.SIGINT)


@contextlib.contextmanager
def recording(*arguments: Any, **options: Any) -> Iterator[Recording]:
    """Gives a profiler that has attached all its probes."""
    with tempfile.TemporaryDirectory() as folder:
        running = Recording(Path(folder), arguments, **options)
        with running.process:
            try:
                running.wait_until_attached()
                yield running
            finally:
                running.process.kill()


def profile(*arguments: Any, status: int = 0, **options: Any) -> Profile:
    """Profiles to the end of the duration or command."""
    with recording(*arguments, **options) as running:
        return running.finish(status=status)


@contextlib.contextmanager
def background(*command: Any, **options: Any) -> Iterator[subprocess.Popen]:
    """A process that is ended, with its children, when the block is left."""
    with subprocess.Popen([*map(str, command)], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
