"""Builds small programs for the tests of user stacks, and asks about their frames."""
import subprocess
from pathlib import Path
from typing import Any

from support.program import ROOT, TIMEOUT, Profile

SOURCES = ROOT / "tests" / "workloads"
CHAIN = ("main", "outer", "inner")


def call(*command: Any, **options: Any) -> str:
    return str(subprocess.check_output([*map(str, command)], text=True, timeout=TIMEOUT, **options))


def build(output: Path, *flags: str, source: str = "call_chain.c") -> Path:
    """With frame pointers, unless the flags say otherwise."""
    output.parent.mkdir(parents=True, exist_ok=True)
    call("g++" if source.endswith(".cc") else "gcc", "-O2", "-fno-omit-frame-pointer", "-pthread",
         *flags, "-o", output, SOURCES / source)
    return output


def of_thread(profile: Profile, name: str) -> dict[tuple[str, ...], int]:
    return {stack[1:]: count for stack, count in profile.stacks.items() if stack[0] == name}


def has_run(stack: tuple[str, ...], frames: tuple[str, ...]) -> bool:
    return any(stack[at:at + len(frames)] == frames for at in range(len(stack)))


def weight(profile: Profile, *frames: str) -> int:
    """Of the stacks in which these frames follow each other directly."""
    return sum(count for stack, count in profile.stacks.items() if has_run(stack, frames))


def assert_mostly(profile: Profile, *frames: str, share: float = 0.8) -> None:
    assert weight(profile, *frames) >= share * profile.stats["recorded"] > 0, profile.stacks
