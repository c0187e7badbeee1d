"""Builds small programs for the tests of user stacks, and asks about their frames."""
import os
import subprocess
from pathlib import Path
from typing import Any

from support.program import ROOT, TIMEOUT, Profile

SOURCES = ROOT / "tests" / "workloads"
CHAIN = ("main", "outer", "inner")
# The ways of the workload change_code, and the frame that the new code should get.
CODE_CHANGES = {
    **dict.fromkeys(("move-memory", "grow-memory", "mprotect", "shmat", "sharer-moves"),
                    "[anonymous]"),
    **dict.fromkeys(("move-file", "grow-file", "fork", "vfork", "sharer-maps", "sharer-runs",
                     "sharer-execs"), "spin")}


def call(*command: Any, **options: Any) -> str:
    return str(subprocess.check_output([*map(str, command)], text=True, timeout=TIMEOUT, **options))


def build(output: Path, *flags: str, source: str = "call_chain.c") -> Path:
    """With frame pointers, unless the flags say otherwise."""
    output.parent.mkdir(parents=True, exist_ok=True)
    call("g++" if source.endswith(".cc") else "gcc", "-O2", "-fno-omit-frame-pointer", "-pthread",
         *flags, "-o", output, SOURCES / source)
    return output


def pinned() -> tuple[Any, ...]:
    """Keeps a command on one CPU, and so its records in one ring."""
    return ("taskset", "-c", min(os.sched_getaffinity(0)))


def overflow_ring() -> None:
    """Makes more mappings on that CPU than a stopped profiler's ring holds."""
    call(*pinned(), "/usr/bin/python3", "-c",
         "import mmap\nfor _ in range(8000): mmap.mmap(-1, 1, prot=mmap.PROT_EXEC).close()")


def of_thread(profile: Profile, name: str) -> dict[tuple[str, ...], int]:
    return {stack[1:]: count for stack, count in profile.stacks.items() if stack[0] == name}


def has_run(stack: tuple[str, ...], frames: tuple[str, ...]) -> bool:
    return any(stack[at:at + len(frames)] == frames for at in range(len(stack)))


def weight(profile: Profile, *frames: str) -> int:
    """Of the stacks in which these frames follow each other directly."""
    return sum(count for stack, count in profile.stacks.items() if has_run(stack, frames))


def assert_mostly(profile: Profile, *frames: str, share: float = 0.8) -> None:
    assert weight(profile, *frames) >= share * profile.stats["recorded"] > 0, profile.stacks


def assert_runs_only(profile: Profile, leaf: str) -> None:
    """For the workload change_code."""
    assert not profile.under("decoy"), profile.stacks
    assert profile.under("looping", leaf) >= 0.7 * profile.under("looping") > 0, profile.stacks
